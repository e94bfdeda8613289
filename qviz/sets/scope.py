"""A set of items or people, and the part of the data that it is seen against."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from qviz.clustering.clusters import Clustering, find_clusters
from qviz.columns.filters import Filter, kept
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered, remembered_property
from qviz.models.base import Model
from qviz.models.preferences import liked
from qviz.progress import Progress, quiet

NO_FILTER = Filter()


@dataclass(frozen=True)
class Subset:
    """Some items or some people under a name. Two with the same members and name are equal."""

    side: Side
    name: str
    length: int  # of the whole side
    bits: bytes = field(repr=False)
    chosen_by: tuple[str, ...] = ()  # columns, tags, "cluster" or "segment"; to stand out for these is no finding

    @classmethod
    def of(cls, data: Dataset, side: Side, rows: Array, name: str, chosen_by: tuple[str, ...] = ()) -> "Subset":
        """The set of these rows, given as numbers or as a mask."""
        mask = np.zeros(len(data.ids(side)), bool)
        mask[rows] = True
        return cls(side, name, len(mask), np.packbits(mask).tobytes(), chosen_by)

    @cached_property
    def mask(self) -> Array:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=self.length).astype(bool)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.mask))


@dataclass(frozen=True, eq=False, repr=False)
class Scope:
    """The data under a filter, and the clusters and segments that sets are described by. `scope_of` makes one."""

    data: Dataset
    filter: Filter
    clusterings: tuple[Clustering, ...]  # at most one for each side

    def clustering(self, side: Side) -> Clustering | None:
        return next((found for found in self.clusterings if found.side == side), None)

    @remembered_property
    def rated(self) -> Dataset:
        """The ratings that the filter keeps. Tags and columns are to be read from `data`, which has them ready."""
        return self.data.subset(kept(self.data, self.filter).ratings) if self.filter else self.data

    def everyone(self, side: Side) -> Array:
        """A mask of the rows that pass the filter."""
        return kept(self.data, self.filter).mask(side)

    def share_of_ratings(self, subset: Subset) -> float:
        return float(self.rated.counts(subset.side)[subset.mask].sum() / max(len(self.rated), 1))

    def around(self, subset: Subset) -> "Scope":
        """This scope, but without the conditions on a set's own side if they leave nobody outside it."""
        return self if (self.everyone(subset.side) & ~subset.mask).any() else self.without(subset.side)

    def without(self, side: Side) -> "Scope":
        """This scope without the filter's conditions on one side."""
        wider = tuple(part for part in self.filter.parts if not part[0].startswith(f"{side}."))
        return scope_of(self.data, Filter(wider), self.clusterings)

    @remembered_property
    def likes(self) -> sparse.csr_array:
        """People × items, 1 for a like."""
        rated = self.rated
        is_like = liked(rated.values, rated.scale)
        starts = np.concatenate([[0], np.cumsum(is_like, dtype=np.int32)], dtype=np.int32)[rated.user_starts]
        ones = np.ones(starts[-1], np.float32)
        return sparse.csr_array((ones, rated.item_rows[is_like], starts), (rated.n_users, rated.n_items))

    @remembered_property
    def like_counts(self) -> Array:
        """Each item's likes."""
        return np.bincount(self.likes.indices, minlength=self.data.n_items)


@remembered
def scope_of(data: Dataset, wanted: Filter = NO_FILTER, clusterings: tuple[Clustering, ...] = ()) -> Scope:
    """The same Scope each time, so that its results are kept."""
    return Scope(data, wanted, clusterings)


def both_clusterings(model: Model, progress: Progress = quiet) -> tuple[Clustering, ...]:
    """The model's clusters and segments. A side with no rows has none."""
    sides: tuple[Side, ...] = ("items", "users")
    return tuple(find_clusters(model, side, progress=progress) for side in sides if len(model.data.ids(side)))
