"""Graphs, matrices and data from users' files."""
