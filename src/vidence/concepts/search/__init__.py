"""Search by concepts."""
