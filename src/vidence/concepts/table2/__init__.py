"""The runs of Columbia374's Table 2."""
