"""What a map shows: items, users or both, with their clusters.

Points are numbered as *entries*: the item rows first, then the user rows. One number then names a point in a
click, a lasso or a search, whichever side it is on.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qviz.catalogue.display_names import full_names, short_names
from qviz.catalogue.well_rated import fewest_ratings, rare_note, well_rated
from qviz.checks import check_choice
from qviz.clustering.clusters import Clustering, find_clusters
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
    found: Clustering  # of the side that shapes the map: clusters of items, or segments of users
    clusters: Array  # for every entry, or −1; among both, a user has the item cluster nearest to them
    fine_clusters: Array  # the same at the fine level, which only the side that shapes the map has

    @property
    def cluster_names(self) -> tuple[str, ...]:
        return self.found.names

    @property
    def colours(self) -> tuple[int, ...]:
        """Each cluster's place in the palette."""
        return self.found.colours

    @property
    def fine_names(self) -> tuple[str, ...]:
        return self.found.fine.names

    @property
    def fine_parents(self) -> Array:
        """The cluster that each fine one lies in."""
        return self.found.fine.parents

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
        """Where each cluster on the map is densest, by its position in `cluster_names`."""
        return self._densest(self.clusters)

    @cached_property
    def fine_centres(self) -> dict[int, Array]:
        """The same for the fine level, but for the parts that are all of their cluster."""
        parts = np.bincount(self.fine_parents)[self.fine_parents]
        return {part: centre for part, centre in self._densest(self.fine_clusters).items() if parts[part] > 1}

    def _densest(self, labels: Array) -> dict[int, Array]:
        """A cluster's mean could fall between two of its parts."""
        own = rows_of(self.data, self.solid, self.layout.side) + first_entry(self.data, self.layout.side)
        bandwidth = DENSITY_BANDWIDTH * self.points[own].std(axis=0).mean() or 1.0
        centres = {}
        for label in np.unique(labels[own]):
            spots = self.points[own[labels[own] == label]]
            spots = spots[sample(len(spots), DENSITY_SAMPLE)]
            kernel = np.exp(-((distances(spots, spots) / bandwidth) ** 2) / 2)
            peak = kernel[kernel.sum(axis=1).argmax()]
            centres[int(label)] = peak @ spots / peak.sum()
        return centres

    def neighbours(self, entry: int, count: int = 10) -> tuple[Array, Array]:
        """The nearest entries in the full space, and their distances. Among both, a user's neighbours are items."""
        side, row = self.locate(entry)
        if side != self.layout.side:
            return self.layout.near(self.model.vectors(side)[row], count)
        rows, apart = self.layout.neighbours(row, count)
        return rows + first_entry(self.data, side), apart


@remembered
def scene(
    model: Model,
    show: str = "items",
    method: str = "tied",
    dimensions: int = 2,
    only: frozenset[int] | None = None,
    progress: Progress = quiet,
) -> Scene:
    """The map that shows a model's "items", "users" or "both". `method` and the rest are as for `map_layout`.

    With "both", the items shape the map and each user is placed among the items they favour.
    """
    check_choice("show", show, SIDES)
    data, sides = model.data, SIDES[show]
    base = map_layout(model, sides[0], method, dimensions, progress=progress, only=only)
    found = find_clusters(model, sides[0])
    points = np.full((data.n_items + data.n_users, dimensions), np.nan)
    clusters, fine_clusters = np.full((2, len(points)), -1)
    own = first_entry(data, sides[0]) + np.arange(len(found.labels))
    points[own], clusters[own], fine_clusters[own] = base.points, found.labels, found.fine.labels
    if show == "both":
        progress(0.9, "Placing the users")
        users = model.vectors("users")
        points[data.n_items :] = base.place(users)
        clusters[data.n_items :] = assign(users, found.centers)
    shown = np.isfinite(points[:, 0])
    solid = base.rows + first_entry(data, sides[0])
    if show == "both":
        solid = np.concatenate([solid, well_rated(data, "users") + data.n_items])
    return Scene(
        model, base, sides, points, solid, np.setdiff1d(np.flatnonzero(shown), solid), found, clusters, fine_clusters
    )


def beside(first: Scene, second: Scene) -> tuple[Scene, float]:
    """Another model's scene turned to match the first and given its clusters, and the Procrustes disparity."""
    points = second.points.copy()
    entries = np.concatenate([first.solid, first.rare])
    points[entries], disparity = aligned(second.points[entries], first.points[first.solid])
    turned = replace(
        second, points=points, found=first.found, clusters=first.clusters, fine_clusters=first.fine_clusters
    )
    return turned, disparity
