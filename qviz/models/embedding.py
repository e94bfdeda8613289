"""From a model's factors to the unit vectors that maps and clusters use.

Items are measured through the users: the dot product of two item vectors is the correlation, over users, of
the scores that the two items get. That leaves out popularity, which shifts all of an item's scores alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array, Dataset
from qviz.numerics.svd import principal_axes, transform, unit_rows

LEAST_SPREAD = 1e-3  # of the first axis' spread; weaker axes add length to the vectors but next to no distance


@dataclass(frozen=True, eq=False)
class Embedding:
    centre: Array  # the mean user
    item_axes: Array
    user_axes: Array

    @classmethod
    def of(cls, data: Dataset, users: Array, items: Array) -> "Embedding":
        """The embedding for a model's user factors (users, K) and item factors (items, K)."""
        weights = np.sqrt(data.user_counts, dtype=np.float32)  # users with more ratings are better known
        centre = weights @ users / weights.sum()
        spread, axes = principal_axes((users - centre) * np.sqrt(weights)[:, None])
        kept = max(2, np.count_nonzero(spread > LEAST_SPREAD * spread[0]))
        spread, axes = spread[:kept], axes[:, :kept]
        return cls(centre, axes * spread, axes * transform(items, axes).std(axis=0))

    def narrowed(self, width: int) -> "Embedding":
        """With at most this many axes: the strongest."""
        return Embedding(self.centre, self.item_axes[:, :width], self.user_axes[:, :width])

    def turned_onto(self, factors: Array, target: Array, weights: Array) -> "Embedding":
        """Rotated so that the vectors of items with these factors come closest to `target`. No distance changes.

        The narrower of the two is filled up with zeros. `weights` says how much each item counts.
        """
        width = self.item_axes.shape[1]
        extra = target.shape[1] - width
        vectors = np.pad(self.items(factors) * weights[:, None].astype(np.float32), ((0, 0), (0, max(extra, 0))))
        turn = orthogonal_procrustes(vectors, np.pad(target, ((0, 0), (0, max(-extra, 0)))))[0][:width]
        return Embedding(self.centre, self.item_axes @ turn, self.user_axes @ turn)

    def items(self, factors: Array) -> Array:
        """Unit vectors (n, d) for item factors (n, K)."""
        return unit_rows(transform(factors, self.item_axes))

    def users(self, factors: Array) -> Array:
        """Unit vectors (n, d) for user factors (n, K), toward the items they favour more than others do."""
        return unit_rows(transform(factors - self.centre, self.user_axes))
