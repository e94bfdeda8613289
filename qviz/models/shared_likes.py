"""How far two items are liked by the same people, counted in the data with no model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits, remembered_property
from qviz.models.preferences import liked

PRIOR_LIKES = 5  # imagined for each item and shared with no other, so that one common fan makes no strong tie


@dataclass(frozen=True, eq=False)
class Likes:
    by_user: sparse.csr_array  # users × items, 1 for a like
    by_item: sparse.csr_array  # its transpose
    counts: Array  # of each item
    people: int  # who rated anything

    def shared(self, row: int) -> Array:
        """For every item, the number of people who liked both it and the item in this row."""
        fans = self.by_item.indices[self.by_item.indptr[row] : self.by_item.indptr[row + 1]]
        # Plain slices, since SciPy's row indexing costs more than the count itself for an item with few fans.
        items, starts = self.by_user.indices, self.by_user.indptr
        theirs = [items[start:stop] for start, stop in zip(starts[fans], starts[fans + 1], strict=True)]
        return np.bincount(np.concatenate([items[:0], *theirs]), minlength=len(self.counts))

    def correlations(self, row: int) -> Array:
        """For every item, the correlation over people (φ) of liking it with liking this one, shrunk toward 0."""
        return self._correlations(row, slice(None), self.shared(row))

    def companions(self, row: int) -> tuple[Array, Array]:
        """The rows of the other items that share a fan with this one, and their `correlations`. No other is over 0."""
        shared = self.shared(row)
        shared[row] = 0
        others = np.flatnonzero(shared > 0)
        return others, self._correlations(row, others, shared[others])

    def _correlations(self, row: int, others: Array | slice, shared: Array) -> Array:
        expected, spreads = self.counts[row] * (self.counts[others] / self.people), self._spreads
        return np.asarray((shared - expected) / (spreads[row] * spreads[others]))

    @remembered_property
    def _spreads(self) -> Array:
        return np.asarray(np.sqrt(self.counts * (1 - self.counts / self.people) + PRIOR_LIKES))


@remembered_across_edits
def likes(data: Dataset) -> Likes:
    """The ratings that count as likes."""
    kept = data.subset(liked(data.values, data.scale))
    by_user = kept.matrix(np.ones(len(kept)))
    return Likes(by_user, by_user.T.tocsr(), kept.item_counts, max(int(np.count_nonzero(data.user_counts)), 1))


def like_verb(data: Dataset) -> str:
    """What people did to the items that count as their likes, in the past tense."""
    if data.scale.kind == "answers":
        return "answered"
    return "liked" if data.scale.kind == "ratings" and data.scale.high > data.scale.low else "chose"
