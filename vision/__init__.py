"""From a file's bytes to vectors."""
