"""Which items the same people rate. Tags are judged against this rather than a model, so every model has the same."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.numerics.distances import nearest
from qviz.numerics.parallel import product
from qviz.numerics.sampling import sample
from qviz.numerics.svd import truncated_svd, unit_rows

PATTERNS = 47  # singular vectors of who rated what: enough for a catalogue's main subjects, and a whole SVD width
PASSES = 4  # of subspace iteration; neighbours hardly change with more
MOST_RATINGS = 1_000_000  # those of a sample of the users stand in for more, which bounds the cost
FEWEST_RATINGS = 3  # with fewer, an item's place only echoes one or two raters, who may be its taggers too
MOST_ITEMS = 3000  # the most rated tagged ones get neighbours, at a cost of the square of this
NEIGHBOURS = 10  # of each item; few enough to stay within a small subject
MARGIN = 2  # standard errors between an estimate and its bounds
TINY = 1e-12  # keeps divisions finite


@dataclass(frozen=True, eq=False, repr=False)
class Focus:
    """Bounds on how far each tag keeps to one part of the catalogue: 0 if it is anywhere, near 1 for a closed niche."""

    low: Array
    high: Array

    @property
    def estimate(self) -> Array:
        """Midway between the bounds, so that it is middling where there is little evidence."""
        return np.asarray((self.low + self.high) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class Raters:
    vectors: Array  # (items, patterns), centred; zero for an item with too few ratings
    rows: Array  # the items that have neighbours
    neighbours: sparse.csr_array  # rows × rows, each row summing to 1
    lengths: Array  # the number of tags on each of `rows`

    @classmethod
    def of(cls, data: Dataset, lengths: Array) -> "Raters":
        """Place the items by their raters. `lengths` has each item's number of tags."""
        users = sample(data.n_users, max(1, int(data.n_users * MOST_RATINGS / max(len(data), 1))))
        weights = 1 / np.sqrt((data.user_counts[data.user_rows] + 1.0) * (data.item_counts[data.item_rows] + 1.0))
        rated = data.matrix(weights)[users]
        counts = np.bincount(rated.indices, minlength=data.n_items)
        rank = int(np.clip(data.shorter_side // 4, 2, PATTERNS))
        _, values, axes = truncated_svd(rated, rated.T.tocsr(), rank, np.random.default_rng(0), passes=PASSES)
        placed = (counts >= FEWEST_RATINGS) & (lengths > 0)
        vectors = unit_rows(axes * values.astype(np.float32))
        vectors = (vectors - placed @ vectors / max(placed.sum(), 1)) * placed[:, None]
        rows = np.argsort(-counts * placed, kind="stable")[: min(placed.sum(), MOST_ITEMS)]
        found = nearest(vectors[rows], vectors[rows], NEIGHBOURS, own=np.arange(len(rows)))[0]
        count = found.shape[1]
        entries = (np.full(found.size, 1 / max(count, 1), np.float32), found.ravel(), np.arange(len(rows) + 1) * count)
        return cls(vectors.astype(np.float32), rows, sparse.csr_array(entries, (len(rows), len(rows))), lengths[rows])

    def focus(self, amounts: sparse.csr_array) -> Focus:
        """The focus of each row of a matrix of tags × items.

        A tag's *lift* is how much of it the neighbours of its items carry, over what their numbers of tags would give
        them by chance. So 1 / lift is the share of the catalogue that it covers, however seldom people bother to
        apply it. Focus is log(lift) / (1 + log(the lift of the tag with itself)), which suits tags of any size.
        """
        roots = np.sqrt(self.lengths, dtype=np.float32)
        own = sparse.csr_array(amounts[:, self.rows] @ sparse.diags_array(1 / roots))  # a long list says less
        totals, squares = own.sum(axis=1) + TINY, own.multiply(own).sum(axis=1) + TINY
        dense = own.T.toarray(order="C")
        seen = np.einsum("it,it->t", dense, self.neighbours @ dense)
        expected = own @ (self.neighbours @ roots) * totals / (roots.sum() + TINY) + TINY
        unit = np.square(squares / totals) / NEIGHBOURS * 2  # what one pair of mutual neighbours adds
        error = MARGIN * np.sqrt(unit * (seen + unit))
        scale = 1 + np.log(np.maximum(len(self.rows) * squares / totals**2, 1))
        bounds = (np.log(np.maximum(amount / expected, 1)) / scale for amount in (seen - error, seen + error))
        return Focus(*(np.minimum(bound, 1) for bound in bounds))

    def likeness(self, amounts: sparse.csr_array) -> tuple[Array, Array]:
        """Tags × tags: the cosine between their items' mean vectors, and the most that it could be without noise."""
        sums = product(amounts, self.vectors)
        noise = amounts.multiply(amounts) @ np.square(self.vectors).sum(axis=1)
        signal = np.sqrt(np.maximum(1 - noise / (np.square(sums).sum(axis=1) + TINY), TINY))
        cosines = unit_rows(sums) @ unit_rows(sums).T
        signal = signal.astype(np.float32)
        return cosines, cosines + 1 - np.outer(signal, signal)
