"""The corners of a grid's cells: a cube's lower-left corner, or the d + 1 corners of a simplex.

The simplex grid is T. Neylon's ("A locality-sensitive hash for real vectors", SODA 2010): a cubic grid, skewed
so that the d! simplices into which each cube falls are nearly regular.
"""

import numpy as np

from qviz.dataset import Array


def cube_corners(vectors: Array, width: float) -> Array:
    """The lower-left corner of each vector's cube. Floor, since truncation would merge the cells around 0."""
    return np.asarray(np.floor(vectors / width) * width)


def skew(points: Array) -> Array:
    """y = z/√(d+1) + μ·Σz, with μ = (1 − 1/√(d+1))/d."""
    d = points.shape[-1]
    return np.asarray(points / np.sqrt(d + 1) + (1 - 1 / np.sqrt(d + 1)) / d * points.sum(axis=-1, keepdims=True))


def unskew(points: Array) -> Array:
    """The inverse of `skew`, for points (…, d)."""
    d = points.shape[-1]
    return np.asarray(np.sqrt(d + 1) * (points - (1 - 1 / np.sqrt(d + 1)) / d * points.sum(axis=-1, keepdims=True)))


def _walk(cells: Array) -> tuple[Array, Array]:
    """A simplex as its first corner, and the order in which coordinates go up by 1: largest remainder first."""
    skewed = skew(cells)
    first = np.floor(skewed)
    return first.astype(np.int64), np.argsort(first - skewed, axis=1)


def simplex_corners(vectors: Array, width: float) -> Array:
    """(n, d + 1, d): the corners of the simplex around each vector."""
    first, order = _walk(vectors / width)
    steps = np.arange(vectors.shape[1] + 1)[:, None] > order.argsort(axis=1)[:, None, :]
    return unskew(first[:, None] + steps) * width


def corner_keys(cells: Array, shape: str, salts: Array) -> Array:
    """A 64-bit name for each corner of points given in cell widths: (n, 1) for cubes, (n, d + 1) for simplices.

    The name is the corner's dot product with the random `salts`, so a step along one axis adds that axis' salt.
    """
    if shape == "cube":
        return np.asarray(np.floor(cells).astype(np.int64) @ salts)[:, None]
    first, order = _walk(cells)
    return np.cumsum(np.column_stack([first @ salts, salts[order]]), axis=1)
