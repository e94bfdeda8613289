"""Seeded samples, which keep the cost of a figure or a check from growing with the data."""

import numpy as np

from qviz.dataset import Array


def sample(n: int, most: int, seed: int = 0) -> Array:
    """Up to `most` of n row numbers, in order."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(seed).choice(n, most, replace=False))
