"""How far two items are liked by the same people, counted in the data with no model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits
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
        return np.bincount(self.by_user[fans].indices, minlength=len(self.counts))

    def correlations(self, row: int) -> Array:
        """For every item, the correlation over people (φ) of liking it with liking this one, shrunk toward 0."""
        shares = self.counts / self.people
        spreads = np.sqrt(self.counts * (1 - shares) + PRIOR_LIKES)
        return np.asarray((self.shared(row) - self.counts[row] * shares) / (spreads[row] * spreads))


@remembered_across_edits
def likes(data: Dataset) -> Likes:
    """The ratings that count as likes."""
    kept = data.subset(liked(data.values, data.scale))
    by_user = kept.matrix(np.ones(len(kept)))
    return Likes(by_user, by_user.T.tocsr(), kept.item_counts, max(int(np.count_nonzero(data.user_counts)), 1))
