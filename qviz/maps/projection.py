"""Flat pictures of vectors: metric MDS, with or without ties between neighbours, classical MDS and t-SNE."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orthogonal_procrustes

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, InputError
from qviz.maps.trust import Trust, measure_trust
from qviz.numerics.distances import METRICS, Vectors, checked, nearest, standardised
from qviz.numerics.mds import smacof, tie_neighbours
from qviz.numerics.parallel import single_threaded_blas
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_components
from qviz.progress import Progress, part, quiet

METHODS = {
    "tied": "Metric MDS, neighbours tied",
    "mds": "Metric MDS, distances only",
    "classical": "Classical MDS",
    "tsne": "t-SNE",
}
LANDMARKS = 6000  # the slow "tied" and "tsne" lay out this many, and place the others among their neighbours
ANCHORS = 8  # neighbours that place a new vector; more give a steadier place, but a less local one
MEDIAN_STEPS = 10  # of Weiszfeld's iteration; a place on a map needs no more than a rough median


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    vectors: Array  # (n, d)
    points: Array  # (n, 2) or (n, 3); for MDS in the unit of the vectors
    method: str = "mds"
    metric: str = "euclidean"  # what "neighbour" means in the full space

    def __repr__(self) -> str:
        return f"<Projection of {len(self.points):,} points by {METHODS[self.method]}>"

    @cached_property
    def trust(self) -> Trust:
        """How faithful the map is, measured on first use."""
        return measure_trust(self.vectors, self.points, self.metric)

    @property
    def stress(self) -> float:
        """√(Σ(d − s·d̂)² / Σd²) at the best scale s: 0 where every distance is kept."""
        return self.trust.stress

    def place(self, vectors: Vectors) -> Array:
        """Points (m, 2 or 3) for new vectors (m, d), among their nearest neighbours. The map does not move."""
        new = checked(vectors)
        if new.shape[1] != self.vectors.shape[1]:
            raise InputError(f"The map is of vectors of length {self.vectors.shape[1]}, not {new.shape[1]}.")
        return interpolate(new, self.vectors, self.points, self.metric)


def project(
    vectors: Vectors,
    dimensions: int = 2,
    *,
    method: str = "mds",
    seed: int = 0,
    metric: str = "euclidean",
    start: Vectors | None = None,
    progress: Progress = quiet,
) -> Projection:
    """Lay vectors out as a map.

    Args:
        vectors: An array or DataFrame (n, d).
        dimensions: 2 or 3.
        method: "mds" for metric MDS; "tied" to go on and draw true neighbours together; "classical" for the leading
            principal axes; or "tsne".
        seed: The same seed gives the same points.
        metric: "euclidean" or "manhattan": what a neighbour is. MDS itself always follows Euclidean distance.
        start: The points (n, dimensions) of an earlier map, with NaN in the rows that are new. The map stays in place.
        progress: Called with the share done and a message.

    Returns:
        The map: its `points` (n, dimensions), its `stress` and `trust`, and `place` for new vectors.

    Raises:
        InputError: If the vectors are empty or not finite, or an option is out of range.
    """
    array = checked(vectors)
    check_whole("dimensions", dimensions, 2, 3)
    check_choice("method", method, METHODS)
    check_whole("seed", seed, 0, 2**32 - 1)
    check_choice("metric", metric, METRICS)
    centred, size = standardised(array)
    laid = sample(len(array), LANDMARKS if method in ("tied", "tsne") else len(array), seed)
    points = _lay_out(centred if len(laid) == len(array) else centred[laid], dimensions, method, seed, metric, progress)
    if len(laid) < len(array):
        progress(0.95, "Placing the other points")
        landmarks = points
        points = interpolate(centred, centred[laid], landmarks, metric)
        points[laid] = landmarks
    points = points.astype(np.float64) * size
    if start is not None:
        earlier = np.asarray(start)
        known = np.isfinite(earlier).all(axis=1)
        if known.sum() > dimensions:
            points = aligned(np.concatenate([points[known], points]), earlier[known])[0][known.sum() :]
    return Projection(array, points, method, metric)


def interpolate(new: Array, vectors: Array, points: Array, metric: str = "euclidean", anchors: int = ANCHORS) -> Array:
    """A weighted geometric median of the points of each new vector's nearest neighbours.

    A mean would put something with two kinds of neighbour in the gap between them.

    The `anchors` neighbours of `new` (m, d) are sought among `vectors` (n, d), which lie at `points` (n, 2 or 3).
    """
    rows, apart = nearest(new, vectors, anchors, metric)
    around = points[rows]
    # The farthest anchor counts for nothing, so a point glides rather than jumps as its anchors change.
    ratios = apart / np.maximum(apart[:, -1:], 1e-30)
    weights = (1.001 - ratios) / (ratios + 1e-3)
    blur = 0.02 * float(points.std()) + 1e-30
    pull = weights
    for _ in range(MEDIAN_STEPS):
        spot = np.einsum("nk,nkd->nd", pull / pull.sum(axis=1, keepdims=True), around)
        pull = weights * blur / (np.linalg.norm(around - spot[:, None], axis=2) + blur)
    return np.asarray(spot)


def aligned(points: Array, target: Array) -> tuple[Array, float]:
    """`points` moved, turned, mirrored and scaled onto `target`, and the Procrustes disparity (0 to 1) left.

    Points past the length of `target` come along.
    """
    moving, fixed = points - points[: len(target)].mean(axis=0), target - target.mean(axis=0)
    sizes = np.linalg.norm(moving[: len(target)]), np.linalg.norm(fixed)
    if not all(sizes):
        return moving + target.mean(axis=0), float(any(sizes))
    turn, match = orthogonal_procrustes(moving[: len(target)] / sizes[0], fixed / sizes[1])
    # Both get the same size: the least-squares scale would shrink a map for being different.
    return moving @ turn * (sizes[1] / sizes[0]) + target.mean(axis=0), float(max(1 - match**2, 0))


def _lay_out(centred: Array, dimensions: int, method: str, seed: int, metric: str, progress: Progress) -> Array:
    with single_threaded_blas():
        points = principal_components(centred, dimensions)
        if method == "classical" or not points.any():
            return np.asarray(points)
        if method == "tsne" and len(points) > 4:
            progress(0.1, "Running t-SNE")
            return _tsne(centred, points, seed, metric)
        rng = np.random.default_rng(seed)
        points = smacof(centred, points, rng, part(progress, 0, 2, "Laying out the map"))
        if method == "tied":
            points = tie_neighbours(centred, points, metric, rng, part(progress, 1, 2, "Tying neighbours together"))
        points = points - points.mean(axis=0)
        return np.asarray(principal_components(points, dimensions))


def _tsne(vectors: Array, start: Array, seed: int, metric: str) -> Array:
    from sklearn.manifold import TSNE

    tsne = TSNE(
        start.shape[1],
        perplexity=min(30, (len(vectors) - 1) / 3),
        init=start * (1e-4 / start.std()),
        metric=metric,
        max_iter=500,
        angle=0.7,
        random_state=seed,
    )
    return np.asarray(tsne.fit_transform(vectors))
