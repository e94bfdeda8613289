"""Corner hashing of a model's well rated items: the index, how it compares, and the posts' two experiments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import well_rated
from qviz.clustering.canopy import canopies
from qviz.clustering.clusters import find_clusters
from qviz.clustering.halves import FEWEST_ROWS, MOST_ROWS, halves
from qviz.clustering.kmeans import kmeans, usual_count
from qviz.clustering.quality import agreement, counterparts
from qviz.dataset import Array, InputError
from qviz.hashing.corners import cube_corners
from qviz.hashing.index import GRIDS, NEIGHBOURS, CornerIndex, corner_index
from qviz.memo import remembered, remembered_across_edits
from qviz.models.base import Model
from qviz.numerics.distances import neighbours, paired
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet
from qviz.words import counted

SCHEMES = {"simplex": "Simplex corners", "cube": "Cube corners"}
# Hyperplanes in a key, from the finest buckets down. The steps shrink, since one bit matters more among few.
BITS = (60, 44, 34, 27, 22, 19, 16, 14, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1)
MOST_SCANNED = 0.6  # a curve ends here, where hashing saves little over exact search
LEAST_RECALL = 0.4  # its other end, where most neighbours are missed
WIDTH_RATIO = 1.2  # between the widths on a curve; closer ones draw it more smoothly, but each is a measurement
MOST_WIDTHS = 25  # in each direction, for data on which a curve never reaches its end
MOST_TABLES = 128  # of hyperplanes, which bounds the time that the comparison takes


@dataclass(frozen=True)
class Grid:
    """What to hash with. None is chosen by trial."""

    shape: str = "simplex"
    width: float | None = None
    dimensions: int | None = None
    grids: int = GRIDS


AUTOMATIC = Grid()


@remembered_across_edits
def item_index(model: Model, grid: Grid = AUTOMATIC) -> CornerIndex:
    """The index of the model's well rated items. Its row r is the item `well_rated(model.data)[r]`."""
    vectors, metric = model.vectors("items")[well_rated(model.data)], model.settings.metric
    return corner_index(vectors, grid.width, grid.dimensions, shape=grid.shape, grids=grid.grids, metric=metric)


@remembered_across_edits
def recall_curves(model: Model, grid: Grid = AUTOMATIC, progress: Progress = quiet) -> pd.DataFrame:
    """Scheme, Setting, Recall and Scanned, as the width or the number of hyperplanes varies."""
    index = item_index(model, grid)
    # A simplex files each item under many keys, so hyperplanes also get a turn with as many tables.
    tables = (index.grids, min(index.grids * (index.dimensions + 1), MOST_TABLES))
    curves = [*(_widths(index, shape) for shape in SCHEMES), *(_hyperplanes(index, count) for count in tables)]
    progress(0.4, "Measuring other widths, and random hyperplanes")
    measurements = chain.from_iterable(in_blocks(lambda at: list(curves[at.start]), len(curves), 1))
    return pd.DataFrame(measurements, columns=["Scheme", "Setting", "Recall", "Scanned"])


def _widths(index: CornerIndex, shape: str) -> Iterator[tuple[str, str, float, float]]:
    """From the index's own width down, and then up, until the curve has reached each of its ends."""
    for widening in (False, True):
        steps = range(1, MOST_WIDTHS) if widening else range(0, -MOST_WIDTHS, -1)
        for step in steps:
            width = index.width * WIDTH_RATIO**step
            recall, scanned = index.measure(width, shape)
            yield SCHEMES[shape], f"width {width:.3g}", recall, scanned
            at_end = scanned > MOST_SCANNED if widening else recall < LEAST_RECALL
            if at_end:
                break


def _hyperplanes(index: CornerIndex, tables: int) -> Iterator[tuple[str, str, float, float]]:
    for bits in BITS:
        recall, scanned = index.measure_hyperplanes(bits, tables)
        yield f"Hyperplanes, {counted(tables, 'tables')}", f"{bits} bits", recall, scanned
        if scanned > MOST_SCANNED:
            break


@remembered_across_edits
def loneliness(model: Model, grid: Grid = AUTOMATIC) -> str:
    """How many items share no corner, here and with the posts' single grid of cubes in the full space."""
    index = item_index(model, grid)
    n, full = index.vectors.shape
    alone = int((index.buckets.sizes[index.buckets.of_point].max(axis=1) == 1).sum())
    why = "two items share a cube only if they agree on every single axis, and each further axis can part them"
    if n < 2:
        return "There is only one item, so it has no neighbours to find."
    if alone == n:
        return (
            f"Every item has its corners to itself, so no neighbour is found: with {index.dimensions} axes at this "
            "width there are far more cells than items. Use a wider grid or fewer axes."
        )
    corners = pd.util.hash_pandas_object(pd.DataFrame(cube_corners(index.vectors, index.width) + 0.0), index=False)
    own = int((~corners.duplicated(keep=False)).sum())
    here = f"{alone:,} of {n:,} items share no corner with another." if alone else "Every item shares some corner."
    if own < n / 2:
        return here
    who = "every item" if own == n else f"{own:,} of the {n:,} items"
    return f"{here} One grid of cubes in all {full} dimensions would give {who} a corner of its own: {why}."


@dataclass(frozen=True, eq=False)
class CornerTrials:
    """KMeans on lower-left cube corners in the full space, against KMeans on the points themselves."""

    rows: Array  # the items
    labels: dict[str, Array]  # for each run, with the colour of the matching cluster on the map
    table: pd.DataFrame
    shift: float  # how far snapping moves the points' mean, in units of their spread


@remembered
def corner_trials(model: Model, width: float, progress: Progress = quiet) -> CornerTrials:
    """Cluster the training vectors and their corners in cubes of this `width`, afresh and from canopies."""
    rows, points = _trial_vectors(model, progress)
    if len(rows) < FEWEST_ROWS:
        raise InputError("There are too few items with several ratings each for these experiments.")
    corners = cube_corners(points, width)
    start = canopies(points, metric=model.settings.metric, wanted=usual_count(len(points))).centers
    fresh, seeded = kmeans(points, len(start)).labels, kmeans(points, start).labels
    runs = {
        "Points": (fresh, fresh),
        "Corners": (kmeans(corners, len(start)).labels, fresh),
        "Points, from canopies": (seeded, seeded),
        "Corners, from canopies": (kmeans(corners, start).labels, seeded),
    }
    table = pd.DataFrame(
        {
            "KMeans on": name,
            "Agreement with the points": round(agreement(labels, reference), 3),
            "Largest cluster's share": np.bincount(labels).max() / len(labels),
        }
        for name, (labels, reference) in runs.items()
    )
    found = find_clusters(model)
    usual = np.array(found.colours)[found.labels[rows]]
    shift = np.linalg.norm((corners - points).mean(axis=0)) / (np.sqrt(points.var(axis=0).sum()) or 1.0)
    renumbered = {name: counterparts(labels, usual)[labels] for name, (labels, _) in runs.items()}
    return CornerTrials(rows, renumbered, table, float(shift))


def _trial_vectors(model: Model, progress: Progress) -> tuple[Array, Array]:
    """Some item rows with their training vectors or, where the model cannot be fitted again, with its own."""
    if model.settings.model_kind.role == "imported":
        rows = well_rated(model.data)
        rows = rows[sample(len(rows), MOST_ROWS)]
        return rows, model.vectors("items")[rows]
    split = halves(model, progress=progress)["items"]
    return split.rows, split.training


@dataclass(frozen=True, eq=False)
class LookUp:
    """One item's search."""

    sentence: str
    table: pd.DataFrame  # its candidates, nearest first, indexed by item row
    buckets: dict[str, Array]  # positions in the table: all of them, and those at each of its corners


@remembered
def look_up(model: Model, grid: Grid, item: int) -> LookUp:
    """What the index finds for the item in row `item` of the data, which must be well rated."""
    index = item_index(model, grid)
    rows = well_rated(model.data)
    row = int(np.flatnonzero(rows == item)[0])
    found = index.candidates(row)
    apart = paired(index.vectors[found], index.vectors[row], index.metric)
    found = found[np.argsort(apart, kind="stable")]
    true = neighbours(index.vectors, np.array([row]), NEIGHBOURS, index.metric)[0]
    columns = {"Item": model.data.names("items")[rows[found]], "Distance": np.sort(apart)}
    table = pd.DataFrame(columns | {"True neighbour": np.isin(found, true)}, rows[found])
    buckets = {"All its candidates": np.arange(len(found))}
    corners = index.buckets.of_point[row].reshape(index.grids, -1)[0]
    for number, members in enumerate(index.buckets.members[corners].toarray()):
        name = f"Corner {number + 1} of the first grid: {counted(members.sum(), 'items')}"
        buckets[name] = np.flatnonzero(members[found])
    sentence = (
        f"It shares a corner with {counted(len(found) - 1, 'others')}, "
        f"and so finds {np.isin(true, found).sum()} of its {counted(len(true), 'true neighbours')}."
    )
    return LookUp(sentence, table, buckets)
