"""From a model's factors to the unit vectors that maps and clusters use.

Items are measured through the users: the dot product of two item vectors is the correlation, over users, of
the scores that the two items get. That leaves out popularity, which shifts all of an item's scores alike.
"""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array, Dataset
from qviz.numerics.svd import principal_axes, transform, unit_rows


@dataclass(frozen=True, eq=False)
class Embedding:
    centre: Array  # the mean user
    item_axes: Array
    user_axes: Array

    @classmethod
    def of(cls, data: Dataset, users: Array, items: Array) -> "Embedding":
        weights = np.sqrt(data.user_counts, dtype=np.float32)  # users with more ratings are better known
        centre = weights @ users / weights.sum()
        spread, axes = principal_axes((users - centre) * np.sqrt(weights)[:, None])
        kept = max(2, np.count_nonzero(spread > 1e-3 * spread[0]))
        spread, axes = spread[:kept], axes[:, :kept]
        return cls(centre, axes * spread, axes * transform(items, axes).std(axis=0))

    def items(self, factors: Array) -> Array:
        return unit_rows(transform(factors, self.item_axes))

    def users(self, factors: Array) -> Array:
        """Each user points toward the items they favour more than others do."""
        return unit_rows(transform(factors - self.centre, self.user_axes))
