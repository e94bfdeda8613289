"""The map of a model's items or users: who is on it, where, and how far to trust it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qviz.catalogue.well_rated import FEWEST_SHOWN, fewest_ratings, rare_note, well_rated
from qviz.dataset import Array, InputError, Side
from qviz.maps.projection import Projection, project
from qviz.maps.trust import Trust
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.numerics.distances import nearest
from qviz.numerics.placing import interpolate
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet, span

ANCHORS = 16  # neighbours that place a new vector; more give a steadier place, but a less local one
LAID_OUT = 0.85  # the share of the work that is done once the well rated rows are laid out
CHANGED = 0.7  # of the vectors' spread; a row that has moved this far has left its neighbourhood, and is placed afresh
UNUSUAL = 2.0  # it must also have moved this many times as far as most rows, since a new tuning moves them all
SPREAD_SAMPLE = 2000  # rows: enough to know that spread
FEWEST_FOR_ADVICE = 10  # points; among fewer, the nearest tenth of the map is less than one point
# Where the sentence's advice changes. Both are a judgement, so the sentence gives the figures too.
LOW_STRESS = 0.15
MOSTLY_NEARBY = 0.7


@dataclass(frozen=True, eq=False, repr=False)
class MapLayout:
    """The well rated rows shape the map. The others are then placed on it, among their neighbours."""

    side: Side
    vectors: Array  # every row of that side
    points: Array  # (rows, 2 or 3), every row; NaN for one that was left out by `only`
    rows: Array  # the well rated, most rated first
    fewest: int  # the ratings it takes to be one of them
    projection: Projection  # of `rows`

    @cached_property
    def shown(self) -> Array:
        """A mask of the well rated rows."""
        return np.isin(np.arange(len(self.points)), self.rows)

    @property
    def trust(self) -> Trust:
        return self.projection.trust

    @property
    def sentence(self) -> str:
        """How far to trust the map, in plain words."""
        trust = self.trust
        one = self.side.removesuffix("s")
        if len(self.rows) < 3 or not trust.true_distances.any():
            return f"There are too few different {self.side} for a map to say anything."
        if len(self.rows) < FEWEST_FOR_ADVICE:
            return f"Distances on this map are typically off by {trust.stress:.0%}."
        if trust.stress < LOW_STRESS and trust.nearby >= MOSTLY_NEARBY:
            advice = "Trust both the neighbourhoods and the distances"
        elif trust.nearby >= MOSTLY_NEARBY:
            advice = "Trust the neighbourhoods more than the distances"
        else:
            advice = "Read this map as a rough sketch"
        return (
            f"{advice}: {trust.nearby:.0%} of each {one}'s closest matches lie in the tenth of the map around it, "
            f"and distances are typically off by {trust.stress:.0%}."
        )

    @property
    def rare_note(self) -> str:
        """Counts those left out; empty if there are none."""
        return rare_note(self.side, int(np.isfinite(self.points[:, 0]).sum()) - len(self.rows), self.fewest)

    def neighbours(self, row: int, count: int = 10) -> tuple[Array, Array]:
        """The well rated rows nearest to a row in the full space, and their distances."""
        rows, apart = self.near(self.vectors[row], count + 1)
        return rows[rows != row][:count], apart[rows != row][:count]

    def near(self, vector: Array, count: int = 10) -> tuple[Array, Array]:
        """The well rated rows nearest to any vector (d,) in the full space, and their distances."""
        found, apart = nearest(vector[None], self.projection.vectors, count, self.projection.metric)
        return self.rows[found[0]], apart[0]

    def place(self, vectors: Array) -> Array:
        """Points (n, 2 or 3) for new vectors, such as `model.embed("users", factors)`. The map does not move."""
        return _place(np.atleast_2d(vectors), self.projection)


def _place(vectors: Array, projection: Projection, progress: Progress = quiet) -> Array:
    anchors = int(np.clip(len(projection.points) // 8, 2, ANCHORS))
    return interpolate(vectors, projection.vectors, projection.points, projection.metric, anchors, progress)


def _earlier_points(model: Model, side: Side, method: str, dimensions: int, rows: Array) -> Array | None:
    """Where these rows were on the earlier model's map; NaN for one that is new, or has changed past knowing."""
    if model.earlier is None:
        return None
    earlier = model.earlier.of(side)
    points = earlier.points(method, dimensions)
    if points is None:
        return None
    # Rows that have changed together are still each other's neighbours, so no force would tell them to move.
    spread = np.sqrt(model.vectors(side)[rows[sample(len(rows), SPREAD_SAMPLE)]].var(axis=0).sum())
    shifts = earlier.shifts[rows]
    usual = np.median(shifts[np.isfinite(shifts)]) if np.isfinite(shifts).any() else 0.0
    changed = shifts > max(CHANGED * spread, UNUSUAL * usual)
    return np.where(changed[:, None], np.nan, points[rows])


@remembered_across_edits
def map_layout(
    model: Model,
    side: Side = "items",
    method: str = "tied",
    dimensions: int = 2,
    seed: int = 0,
    progress: Progress = quiet,
    *,
    only: frozenset[int] | None = None,
) -> MapLayout:
    """The map of a model's items or users. `method`, `dimensions` and `seed` are as for `project`.

    A model that carries on from an earlier one keeps that one's map in place, unless another seed is asked for.
    With `only`, those rows are laid out by themselves, and the points of all others are NaN.

    Raises:
        InputError: If `only` is empty or holds a row that the side does not have.
    """
    vectors = model.vectors(side)
    rows, fewest = well_rated(model.data, side), fewest_ratings(model.data, side)
    wanted = np.ones(len(vectors), bool)
    if only is not None:
        wanted = np.isin(np.arange(len(vectors)), np.fromiter(only, np.int64))
        if not only or wanted.sum() < len(only):
            raise InputError(f"A map of some {side} needs one or more of the rows 0 to {len(vectors) - 1:,}.")
        rows = rows[wanted[rows]]
        if len(rows) < min(FEWEST_SHOWN, len(only)):  # too few to place the others among, so all shape the map
            by_ratings = model.data.most_rated(side)
            rows, fewest = by_ratings[wanted[by_ratings]], 0
    projection = project(
        vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows],  # they may be too many to copy
        dimensions,
        method=method,
        seed=seed,
        metric=model.settings.metric,
        start=_earlier_points(model, side, method, dimensions, rows) if only is None and seed == 0 else None,
        progress=lambda share, doing: progress(LAID_OUT * share, doing),
    )
    points = np.full((len(vectors), dimensions), np.nan)
    points[rows] = projection.points
    rare = wanted & np.isnan(points[:, 0])
    points[rare] = _place(vectors[rare], projection, span(progress, LAID_OUT, 1, "Placing the rarely rated"))
    return MapLayout(side, vectors, points, rows, fewest, projection)
