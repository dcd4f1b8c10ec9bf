"""Columbia374's three features of a whole frame."""
