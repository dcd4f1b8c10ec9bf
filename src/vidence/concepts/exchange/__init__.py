"""Columbia374's files, written and read."""
