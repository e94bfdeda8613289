"""What the items and their raters say about each pair of the most used tags."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics.sampling import sample
from qviz.vocabulary.raters import Raters
from qviz.vocabulary.uses import TagUses, marks, with_values, without_strays

MOST_COMPARED = 2000  # tags; every pair is compared, and rarer tags have too few items to tell much
MOST_PRODUCTS = 60_000_000  # pairs of tags on one item that are counted; a sample of the items stands in for more
IMAGINED_ITEMS = 2  # added to a tag's own, so that an overlap of a few items proves nothing


@dataclass(frozen=True, eq=False, repr=False)
class TagPairs:
    """Each matrix is `rows` × `rows`."""

    rows: Array  # the tags compared, the most used first
    likeness: Array  # of their raters: see `Raters.likeness`
    at_most: Array  # the likeness, were it not for noise
    carrying: Array  # (s, t): the share of s's items that carry t
    correlation: Array  # over the tagged items
    together: Array  # the same with stray votes counted, which show a minor tag beside its subject

    @classmethod
    def of(cls, strengths: sparse.csr_array, raters: Raters, first: Array) -> "TagPairs":
        """Compare the rows of a matrix of tags × items. Those in the mask `first` come before all others."""
        count = min(MOST_COMPARED, np.count_nonzero(np.diff(strengths.indptr)))
        totals = strengths.sum(axis=1)
        rows = np.lexsort((-totals, ~(first & (totals > 0))))[:count]
        chosen = strengths[rows]
        firm = without_strays(chosen)
        likeness, at_most = raters.likeness(with_values(firm, np.sqrt(firm.data)))
        carrying, correlation = _overlaps(firm)
        together = correlation if firm.nnz == chosen.nnz else _overlaps(chosen)[1]
        return cls(rows, likeness, at_most, carrying, correlation, together)

    def extensions(self, uses: TagUses, heads: Array) -> tuple[Array, Array]:
        """Pairs of positions in `rows`: a head, and a spelling of another tag, all of whose words it has and more."""
        of_tags = uses.words[2][self.rows]
        lengths, own_heads = np.diff(of_tags.indptr), heads[self.rows]
        shared = (of_tags @ of_tags.T).tocoo()
        longer, shorter = shared.row, shared.col
        extends = (shared.data == lengths[shorter]) & (lengths[longer] > lengths[shorter])
        extends &= (own_heads == self.rows)[longer] & (own_heads[longer] != own_heads[shorter])
        return longer[extends], shorter[extends]


def _overlaps(strengths: sparse.csr_array) -> tuple[Array, Array]:
    """For each pair of rows, the share of the first's items that carry the second, and their correlation."""
    lengths = np.bincount(strengths.indices)
    items = np.flatnonzero(lengths)
    items = items[sample(len(items), int(len(items) * MOST_PRODUCTS / np.square(lengths).sum()) + 1)]
    carried = marks(strengths[:, items])
    sizes = np.diff(carried.indptr).astype(np.float32)
    shared = (carried @ carried.T).toarray()
    shares = sizes / np.float32(len(items))
    spread = np.sqrt(sizes * (1 - shares) + IMAGINED_ITEMS)
    return shared / (sizes[:, None] + IMAGINED_ITEMS), (shared - np.outer(sizes, shares)) / np.outer(spread, spread)
