"""What a map shows: items, users or both, with their clusters.

Points are numbered as *entries*: the item rows first, then the user rows. One number then names a point in a
click, a lasso or a search, whichever side it is on.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.catalogue.directory import directory
from qviz.catalogue.display_names import full_names, short_names
from qviz.catalogue.well_rated import fewest_ratings, rare_note, well_rated
from qviz.checks import check_choice
from qviz.clustering.clusters import find_clusters
from qviz.clustering.kmeans import assign
from qviz.dataset import Array, Dataset, Side
from qviz.maps.map_layout import MapLayout, map_layout
from qviz.maps.projection import aligned
from qviz.maps.trust import local_errors
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.numerics.distances import distances
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet
from qviz.vocabulary.in_use import tags_in_use

SIDES: dict[str, tuple[Side, ...]] = {"items": ("items",), "users": ("users",), "both": ("items", "users")}
DENSITY_BANDWIDTH = 0.25  # of the map's standard deviation; narrower finds chance clumps, and wider only the mean
DENSITY_SAMPLE = 300  # points of a cluster; its density costs the square of this


def first_entry(data: Dataset, side: Side) -> int:
    """The entry of a side's row 0."""
    return 0 if side == "items" else data.n_items


def rows_of(data: Dataset, entries: Array, side: Side) -> Array:
    """The rows of one side among some entries."""
    return np.asarray(entries[(entries < data.n_items) == (side == "items")] - first_entry(data, side))


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    model: Model
    layout: MapLayout  # of the side that shapes the map
    sides: tuple[Side, ...]
    points: Array  # for every entry; NaN on a side that is not shown
    solid: Array  # the well rated entries: items before users, the most rated first
    rare: Array  # the others
    clusters: Array  # for every entry; a user's is the item cluster nearest to them
    cluster_names: tuple[str, ...]
    colours: tuple[int, ...]  # each cluster's place in the palette

    @property
    def data(self) -> Dataset:
        return self.model.data

    @property
    def rare_note(self) -> str:
        """Words that count the rarely rated entries; empty if there are none."""
        notes = (rare_note(s, len(rows_of(self.data, self.rare, s)), fewest_ratings(self.data, s)) for s in self.sides)
        return " and ".join(filter(None, notes))

    def locate(self, entry: int) -> tuple[Side, int]:
        """An entry's side, and its row there."""
        return ("items", entry) if entry < self.data.n_items else ("users", entry - self.data.n_items)

    @cached_property
    def names(self) -> Array:
        """Each entry's full name."""
        return np.concatenate([full_names(self.data), "User " + self.data.names("users")])

    @cached_property
    def short_names(self) -> Array:
        """Each entry's name for tight spaces."""
        return np.concatenate([short_names(self.data), self.names[self.data.n_items :]])

    @cached_property
    def counts(self) -> Array:
        """Each entry's number of ratings."""
        return np.concatenate([self.data.item_counts, self.data.user_counts])

    @cached_property
    def cold(self) -> Array:
        """A mask of the entries that are items with tags and no ratings."""
        return np.concatenate([self.data.cold_items, np.zeros(self.data.n_users, bool)])

    @cached_property
    def errors(self) -> Array:
        """Each entry's own stress."""
        entries = np.sort(np.concatenate([self.solid, self.rare]))
        errors = np.full(len(self.points), np.nan)
        vectors = np.concatenate([self.model.vectors(side) for side in self.sides])
        errors[entries] = local_errors(vectors, self.points[entries])
        return errors

    @cached_property
    def cluster_centres(self) -> dict[int, Array]:
        """Where each cluster is densest. Its mean could fall between two of its parts."""
        own = rows_of(self.data, self.solid, self.layout.side) + first_entry(self.data, self.layout.side)
        bandwidth = DENSITY_BANDWIDTH * self.points[own].std(axis=0).mean() or 1.0
        centres = {}
        for number in np.unique(self.clusters[own]):
            spots = self.points[own[self.clusters[own] == number]]
            spots = spots[sample(len(spots), DENSITY_SAMPLE)]
            kernel = np.exp(-((distances(spots, spots) / bandwidth) ** 2) / 2)
            peak = kernel[kernel.sum(axis=1).argmax()]
            centres[int(number)] = peak @ spots / peak.sum()
        return centres

    def search(self, text: str) -> Array:
        """Entries with the name or id `text`, then those with its words in their name, then those with that tag."""
        named = []
        tagged = np.zeros(len(self.points), bool)
        for side in self.sides:
            named.append(directory(self.data, side).search(text) + first_entry(self.data, side))
            tags, known = tags_in_use(self.data, side), directory(self.data, f"tags of {side}")
            wanted = tags.names.get_indexer(known.ids[known.exactly(text)])
            tagged[tags.carried[wanted].indices + first_entry(self.data, side)] = True
        entries = np.flatnonzero(tagged)
        return np.asarray(
            pd.unique(np.concatenate([*named, entries[np.argsort(-self.counts[entries], kind="stable")]]))
        )

    def neighbours(self, entry: int, count: int = 10) -> tuple[Array, Array]:
        """The nearest entries in the full space, and their distances. Among both, a user's neighbours are items."""
        side, row = self.locate(entry)
        if side != self.layout.side:
            return self.layout.near(self.model.vectors(side)[row], count)
        rows, apart = self.layout.neighbours(row, count)
        return rows + first_entry(self.data, side), apart


@remembered
def scene(
    model: Model, show: str = "items", method: str = "tied", dimensions: int = 2, progress: Progress = quiet
) -> Scene:
    """The map that shows a model's "items", "users" or "both". `method` and `dimensions` are as for `project`.

    With "both", the items shape the map and each user is placed among the items they favour.
    """
    check_choice("show", show, SIDES)
    data, sides = model.data, SIDES[show]
    base = map_layout(model, sides[0], method, dimensions, progress=progress)
    found = find_clusters(model)
    points = np.full((data.n_items + data.n_users, dimensions), np.nan)
    clusters = np.concatenate([found.labels, np.full(data.n_users, -1)])
    if "items" in sides:
        points[: data.n_items] = base.points
    if "users" in sides:
        progress(0.9, "Placing the users")
        users = model.vectors("users")
        points[data.n_items :] = base.place(users) if show == "both" else base.points
        clusters[data.n_items :] = assign(users, found.centers)
    solid = np.concatenate([well_rated(data, side) + first_entry(data, side) for side in sides])
    rare = np.setdiff1d(np.flatnonzero(np.isfinite(points[:, 0])), solid)
    cluster_names = tuple(f"Fans: {name}" for name in found.names) if show == "users" else found.names
    return Scene(model, base, sides, points, solid, rare, clusters, cluster_names, found.colours)


def beside(first: Scene, second: Scene) -> tuple[Scene, float]:
    """Another model's scene turned to match the first and given its clusters, and the Procrustes disparity."""
    points = second.points.copy()
    entries = np.concatenate([first.solid, first.rare])
    points[entries], disparity = aligned(second.points[entries], first.points[first.solid])
    return replace(
        second, points=points, clusters=first.clusters, cluster_names=first.cluster_names, colours=first.colours
    ), disparity
