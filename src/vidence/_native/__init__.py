"""Compilation with Numba, and the vector instructions that it has no words for."""
