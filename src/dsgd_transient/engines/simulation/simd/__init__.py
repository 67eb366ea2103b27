"""Numba types for SIMD: vectors of runs, `exp` and the random generator. The kernel uses them like floats."""
