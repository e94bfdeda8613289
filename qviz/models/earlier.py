"""What a model keeps of the one that it carried on from, so that maps and clusters stay in place.

Every array follows the rows of the new model's data. So it holds no ids, and nothing of any model further back.
"""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array, Dataset, Side
from qviz.models.embedding import Embedding


@dataclass(frozen=True, eq=False)
class EarlierMap:
    method: str
    points: Array  # (rows, 2 or 3); NaN for a row that is new


@dataclass(frozen=True, eq=False)
class EarlierClusters:
    """One clustering, as it was before the user's edits, which travel with the data."""

    choice: str  # the options that it was found with, as text
    labels: Array  # (rows,): each row's cluster number; −1 for a row that is new
    numbers: tuple[int, ...]  # the clusters, which `names` and `colours` follow
    names: tuple[str, ...]
    colours: tuple[int, ...]
    finer: "EarlierClusters | None" = None  # the fine level
    made_of: tuple[str, ...] = ()  # what each automatic name was made of, so that it can be checked again
    used: tuple[int, ...] = ()  # every number that a computed cluster has or once had
    fixed: bool = False  # the vectors are the very same, so nobody moves


@dataclass(frozen=True, eq=False)
class EarlierSide:
    """The users or the items, as the earlier model had them."""

    counts: Array  # (rows,): the ratings that each had; −1 for a row that is new
    shifts: Array  # (rows,): how far each vector has moved since; NaN for a row that is new
    maps: tuple[EarlierMap, ...] = ()
    clusterings: tuple[EarlierClusters, ...] = ()  # the one that was in view comes first
    repeats: Array | None = None  # (rows,): each one's `Dataset.repeats`; None if the earlier data had none

    def points(self, method: str, dimensions: int) -> Array | None:
        """The points (rows, dimensions) of this kind of map, or None if it was not kept."""
        kept = (each.points for each in self.maps if (each.method, each.points.shape[1]) == (method, dimensions))
        return next(kept, None)

    def clusters(self, choice: str) -> EarlierClusters | None:
        """The clustering that was found with these options, or None if it was not kept."""
        return next((each for each in self.clusterings if each.choice == choice), None)


@dataclass(frozen=True, eq=False)
class Earlier:
    items: EarlierSide
    users: EarlierSide
    changed: int = 0  # ratings that are new since, or have another value
    untuned: int = 0  # the same, since the last fit that tuned itself
    embedding: Embedding | None = None  # the new model's, turned so that its vectors lie on the earlier ones
    sized_for: int = 0  # the number of ratings when the dimension was chosen

    def of(self, side: Side) -> EarlierSide:
        return self.items if side == "items" else self.users


def carried(values: Array, old: Dataset, new: Dataset, side: Side, missing: float) -> Array:
    """Values for the rows of `old`, in the rows of `new`. A row that `old` lacks gets `missing`."""
    rows = old.rows(side, new.ids(side))
    out = values[rows]
    out[rows < 0] = missing
    return np.asarray(out)
