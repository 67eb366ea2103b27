"""Weights and new links for a short transient. `search.py` is the place to start."""

MAX_NEW_LINKS = 100
