"""The stages of each kind of layout, from nothing or from an earlier map.

Vectors are as from `near_origin`. Points come out in the same unit.
"""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array
from qviz.numerics.mds import sampled_stress, smacof
from qviz.numerics.nearest_search import search_within
from qviz.numerics.parallel import single_threaded_blas
from qviz.numerics.placing import interpolate, nearness
from qviz.numerics.sampling import sample
from qviz.numerics.svd import AXES_SAMPLE, principal_axes
from qviz.numerics.ties import Forces, tie_count, tie_neighbours, tied_forces
from qviz.progress import Progress, span

LEAST_KNOWN = 0.25  # of the rows; a start with fewer would squeeze all the others in among them
LEAST_NEARNESS = 0.17  # of neighbours on a start, on average; random points have 0.1, and a map of mere noise 0.23
# A map that is longer than it is wide by less than this share of its variance has no long axis to speak of. Following
# that axis would spin it at the least change, so it keeps the directions of the vectors' own principal axes.
ROUND = 0.2


def lay_out(
    vectors: Array, dimensions: int, method: str, seed: int, metric: str, start: Array | None, progress: Progress
) -> Array:
    """Points (n, dimensions) by a method of `project`. `start` has NaN in new rows, and is centred on the others."""
    with single_threaded_blas():
        classical = _classical(vectors, dimensions)
        if method == "classical" or not classical.any():
            return classical
        rng = np.random.default_rng(seed)
        earlier = _completed(start, vectors, metric, span(progress, 0, 0.05, "Placing what is new"))
        count = tie_count(len(vectors))
        if method == "mds" or not count:
            progress = span(progress, 0.05, 1, "Laying out the map")
            if earlier is not None:
                return smacof(vectors, earlier, rng, progress, settled=True)
            return _upright(smacof(vectors, classical, rng, progress), classical)
        neighbours = search_within(vectors, count, metric, span(progress, 0.05, 0.3, "Finding neighbours"))
        if earlier is not None and nearness(earlier, earlier, neighbours[0]).mean() >= LEAST_NEARNESS:
            points = earlier
            forces = _forces(method, vectors, points).holding(points)
        else:
            points = smacof(vectors, classical, rng, span(progress, 0.3, 0.4, "Laying out the map"), rough=True)
            points = _upright(points, classical)
            forces = _forces(method, vectors, points)
        tying = span(progress, 0.4, 1, "Bringing neighbours together")
        points = tie_neighbours(vectors, points, neighbours, forces, rng, tying)
        return np.asarray(points * sampled_stress(vectors, points)[1])


def _forces(method: str, vectors: Array, points: Array) -> Forces:
    return tied_forces(len(points), sampled_stress(vectors, points)[0]) if method == "tied" else Forces()


def _classical(vectors: Array, dimensions: int) -> Array:
    """The principal components, each with its long tail on the positive side, so that no turn of the vectors shows."""
    centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    axes = principal_axes(vectors[sample(len(vectors), AXES_SAMPLE)] - centre, dimensions)[1]
    axes = np.pad(axes, ((0, 0), (0, dimensions - axes.shape[1]))).astype(np.float32)
    points = vectors @ axes - centre @ axes  # which spares a centred copy of them all
    return np.where((points.astype(np.float64) ** 3).sum(axis=0) < 0, -points, points)


def _upright(points: Array, classical: Array) -> Array:
    """`points` turned to face as the classical map does, and then so that their long axis is the first."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    centred = centred @ orthogonal_procrustes(centred, classical)[0]
    moments = centred.T @ centred
    leaning = np.diag(np.arange(len(moments), 0, -1)) * ROUND * moments.diagonal().mean()
    axes = np.linalg.eigh(moments + leaning)[1][:, ::-1]
    return np.asarray(centred @ (axes * np.where(axes.diagonal() < 0, -1, 1)), np.float32)


def _completed(start: Array | None, vectors: Array, metric: str, progress: Progress) -> Array | None:
    """`start` in the unit of the vectors, with its new rows among their neighbours. None if it is of no use."""
    if start is None:
        return None
    known = np.isfinite(start[:, 0])
    # A start with no spread along some axis could never gain any.
    if known.mean() < LEAST_KNOWN or np.linalg.matrix_rank(start[known]) < start.shape[1]:
        return None
    points = (start / np.abs(start[known]).max()).astype(np.float32)
    if not known.all():
        points[~known] = interpolate(vectors[~known], vectors[known], points[known], metric, progress=progress)
    return np.asarray(points * sampled_stress(vectors, points)[1])
