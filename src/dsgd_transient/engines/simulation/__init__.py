"""The Monte Carlo engine: a compiled kernel and its random streams."""

LANES = 8
"""Runs advance in blocks of this many."""
