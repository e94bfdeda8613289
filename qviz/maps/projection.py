"""Flat pictures of vectors: metric MDS, with or without ties between neighbours, classical MDS and t-SNE."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orthogonal_procrustes

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, InputError
from qviz.maps.trust import Trust, measure_trust
from qviz.numerics.distances import METRICS, Vectors, checked, near_origin
from qviz.numerics.layouts import lay_out
from qviz.numerics.placing import interpolate
from qviz.progress import Progress, quiet

METHODS = {
    "tied": "Metric MDS, neighbours tied",
    "mds": "Metric MDS, distances only",
    "classical": "Classical MDS",
    "tsne": "t-SNE",
}


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    vectors: Array  # (n, d)
    points: Array  # (n, 2) or (n, 3), in the unit of the vectors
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
        method: "mds" for metric MDS; "tied" to go on and put every point among its own neighbours; "classical" for
            the leading principal axes; or "tsne", which follows the neighbours alone.
        seed: The same seed gives the same points.
        metric: "euclidean" or "manhattan": what a neighbour is. MDS itself always follows Euclidean distance.
        start: The points (n, dimensions) of an earlier map, with NaN in the rows that are new. The map stays in place,
            but for the points whose vectors now belong elsewhere.
        progress: Called with the share done and a message.

    Returns:
        The map: its `points` (n, dimensions), its `stress` and `trust`, and `place` for new vectors.

    Raises:
        InputError: If the vectors are empty or not finite, `start` does not match them, or an option is out of range.
    """
    array = checked(vectors)
    check_whole("dimensions", dimensions, 2, 3)
    check_choice("method", method, METHODS)
    check_whole("seed", seed, 0, 2**32 - 1)
    check_choice("metric", metric, METRICS)
    scaled, size = near_origin(array)
    if start is None:
        points = lay_out(scaled, dimensions, method, seed, metric, None, progress).astype(np.float64) * size
        return Projection(array, points, method, metric)
    earlier = _checked_start(start, (len(array), dimensions))
    known = np.isfinite(earlier[:, 0])
    centre = earlier[known].mean(axis=0) if known.any() else 0.0
    points = lay_out(scaled, dimensions, method, seed, metric, earlier - centre, progress).astype(np.float64) * size
    if known.any():
        points -= points[known].mean(axis=0)
        points = points @ orthogonal_procrustes(points[known], earlier[known] - centre)[0] + centre
    return Projection(array, points, method, metric)


def _checked_start(start: Vectors, shape: tuple[int, int]) -> Array:
    """A float array of this shape, whose rows are each finite or all NaN."""
    try:
        points = np.asarray(start, np.float64)
    except (TypeError, ValueError):
        raise InputError("start must be a table of numbers: the points of an earlier map.") from None
    if points.shape != shape:
        raise InputError(f"start must have shape {shape}, with NaN in the rows that are new, but has {points.shape}.")
    whole = np.isfinite(points).all(axis=1) | np.isnan(points).all(axis=1)
    if not whole.all():
        raise InputError(f"Row {whole.argmin()} of start is neither a finite point nor all NaN.")
    return points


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


def warm_up() -> None:
    """Lay out a toy map, so that compiling is done before the first real one."""
    project(np.random.default_rng(0).normal(size=(30, 4)), method="tied")
