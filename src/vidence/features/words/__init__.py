"""Codebooks, which turn descriptors into words."""
