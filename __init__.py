"""kintag tags photos by their kin."""
