"""Hermitian coordinates, projections, compiled kernels and the cvxpy reference."""
