"""Which points lie in a lasso. The browser sends only its outline, so points count whether they were drawn or not."""

import numpy as np

from qviz.dataset import Array


def inside(points: Array, outline: Array) -> Array:
    """A mask of the points (n, 2) within the outline (corners, 2), by the even-odd rule.

    A ray from a point inside crosses the outline an odd number of times. With the points sorted by height, each edge
    looks only at those beside it.
    """
    near = np.flatnonzero(((points >= outline.min(axis=0)) & (points <= outline.max(axis=0))).all(axis=1))
    near = near[np.argsort(points[near, 1])]
    x, y = points[near].T
    odd = np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            beside = slice(*np.searchsorted(y, sorted((y0, y1))))
            odd[beside] ^= x[beside] < x0 + (y[beside] - y0) * (x1 - x0) / (y1 - y0)
    mask = np.zeros(len(points), bool)
    mask[near[odd]] = True
    return mask
