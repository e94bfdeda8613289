"""Someone to recommend to: a user in the data, or a newcomer."""

from collections.abc import Mapping
from dataclasses import dataclass

from scipy import sparse

from qviz.dataset import Array
from qviz.models.base import Model


@dataclass(frozen=True, eq=False)
class Person:
    factor: Array  # (K,)
    ratings: sparse.csr_array  # 1 × items
    thumbs: bool = False  # whether the ratings were given as thumbs

    @classmethod
    def fitted(cls, model: Model, row: int) -> "Person":
        """The user in this row of the model's data."""
        return cls(model.user_factors[row], model.data.matrix()[[row]])

    @classmethod
    def new(cls, model: Model, ratings: Mapping[str, float]) -> "Person":
        """A newcomer who gave these thumbs, as values by item id."""
        given = model.as_ratings(ratings)
        return cls(model.rule.place(given)[0], given, thumbs=True)
