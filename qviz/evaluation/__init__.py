"""Splits, metrics and comparisons on held-out ratings."""
