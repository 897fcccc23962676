"""The starter corpus: words and scenes that stand in for captioned photos."""
