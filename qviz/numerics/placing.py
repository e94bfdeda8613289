"""Putting points on a map that exists already, each among its own nearest neighbours."""

import numpy as np

from qviz.dataset import Array
from qviz.numerics.distances import nearest, standardised
from qviz.numerics.nearest_search import QUERIES_AT_ONCE, search
from qviz.numerics.parallel import in_blocks
from qviz.progress import Progress, quiet

ANCHORS = 8  # neighbours that place a new vector; more give a steadier place, but a less local one
MEDIAN_STEPS = 10  # of Weiszfeld's iteration; a place on a map needs no more than a rough median
BLUR = 0.5  # anchors nearer than this are averaged rather than chosen among; in the map's standard deviation over √n
POINTS_AT_ONCE = 4096  # for one task

NEARBY = 0.25  # of the map's root mean square radius: a neighbour this far away counts as half near
STRANDED = 0.45  # a point moves if it would be near this much more of its neighbours elsewhere; less reshuffles the map
MOVING_ROUNDS = 3  # points that are neighbours of each other follow one another


def interpolate(
    new: Array,
    vectors: Array,
    points: Array,
    metric: str = "euclidean",
    anchors: int = ANCHORS,
    progress: Progress = quiet,
) -> Array:
    """A weighted geometric median of the points of each new vector's nearest neighbours.

    A mean would put something with two kinds of neighbour in the gap between them.

    The `anchors` neighbours of `new` (m, d) are sought among `vectors` (n, d), which lie at `points` (n, 2 or 3).
    """
    if len(new) <= QUERIES_AT_ONCE:
        rows, apart = nearest(new, vectors, anchors, metric)
    else:
        both = standardised(np.concatenate([new, vectors]), overwrite=True)[0]
        rows, apart = search(both[: len(new)], both[len(new) :], anchors, metric, progress)
    # The farthest anchor counts for nothing, so a point glides rather than jumps as its anchors change.
    ratios = apart / np.maximum(apart[:, -1:], 1e-30)
    return _medians(points, rows, (1.001 - ratios) / (ratios + 1e-3))


def rejoined(points: Array, rows: Array) -> Array:
    """`points`, with those moved that lie far from their neighbours `rows` (n, k) while these lie together.

    Forces that fade with distance would never bring such a point across the map.
    """
    points = points.copy()
    for _ in range(MOVING_ROUNDS):
        needed = nearness(points, points, rows) + STRANDED
        loose = np.flatnonzero(needed < 1)
        middles = _medians(points, rows[loose], np.ones(rows[loose].shape, np.float32))
        stranded = nearness(middles, points, rows[loose]) > needed[loose]
        points[loose[stranded]] = middles[stranded]
    return points


def nearness(spots: Array, points: Array, rows: Array) -> Array:
    """Roughly the share of each point's neighbours `rows` (n, k) that are near its spot."""
    # On a small map, even the k nearest points reach farther than NEARBY.
    reach = max(NEARBY, np.sqrt(rows.shape[1] / len(points))) ** 2 * points.var(axis=0).sum() + 1e-30

    def share(block: slice) -> Array:
        gaps = points[rows[block]] - spots[block, None]
        return np.asarray((reach / (reach + np.einsum("nkd,nkd->nk", gaps, gaps))).mean(axis=1))

    return np.concatenate([np.zeros(0), *in_blocks(share, len(rows), POINTS_AT_ONCE)])


def _medians(points: Array, rows: Array, weights: Array) -> Array:
    blur = BLUR * np.sqrt(points.var(axis=0).mean() / len(points)) + 1e-30
    spots = np.empty((len(rows), points.shape[1]), points.dtype)

    def find(block: slice) -> None:
        around, pull = points[rows[block]], weights[block]
        for _ in range(MEDIAN_STEPS):
            spot = (pull / pull.sum(axis=1, keepdims=True))[:, None] @ around
            gaps = around - spot
            pull = weights[block] * blur / (np.sqrt(np.einsum("nkd,nkd->nk", gaps, gaps)) + blur)
        spots[block] = spot[:, 0]

    in_blocks(find, len(rows), POINTS_AT_ONCE)
    return spots
