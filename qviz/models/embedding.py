"""From a model's factors to the unit vectors that maps and clusters use.

Items are measured through the users: the dot product of two item vectors is the correlation, over users, of
the scores that the two items get. That leaves out popularity, which shifts all of an item's scores alike.
"""

from dataclasses import dataclass

import numpy as np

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

    def items(self, factors: Array) -> Array:
        """Unit vectors (n, d) for item factors (n, K)."""
        return unit_rows(transform(factors, self.item_axes))

    def users(self, factors: Array) -> Array:
        """Unit vectors (n, d) for user factors (n, K), toward the items they favour more than others do."""
        return unit_rows(transform(factors - self.centre, self.user_axes))
