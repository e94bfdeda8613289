"""An item's most similar items.

    score = support · (0.3 · cosine of the model's vectors + 0.7 · correlation of who likes the two)

The vectors see likeness where few people know both items, and the correlation sees niches that are too small for the
vectors. The support n / (n + 5) of an item with n ratings keeps out those that match by the luck of a rater or two.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qviz.checks import check_whole
from qviz.dataset import Array, Dataset, InputError
from qviz.models.shared_likes import likes
from qviz.models.tag_matches import tag_cosines
from qviz.numerics.svd import unit_rows

if TYPE_CHECKING:
    from qviz.models.base import Model

VECTOR_WEIGHT = 0.3  # more suits small dense data and less a long tail; this is near the best on both
HALF_SUPPORT = 5  # ratings at which a neighbour counts for half; more would leave only the hits
TAG_SUPPORT = 3  # ratings that its tags are worth to an item with none: it can be listed, and seldom leads


def item_row(data: Dataset, item: object) -> int:
    """The row of one item id. Several ids, or an unknown one, raise an InputError."""
    if pd.api.types.is_list_like(item):
        raise InputError(f"item must be one id, such as {data.items.index[0]!r}, but is a {type(item).__name__}.")
    row = int(data.rows("items", [item])[0])
    if row < 0:
        named = data.items.index[data.items["name"] == str(item)]
        remedy = f". The item with that name has the id {named[0]!r}" if len(named) else "; see data.items"
        raise InputError(f"There is no item with the id {item!r}{remedy}.")
    return row


def similar_rows(model: Model, row: int, n: int) -> tuple[Array, Array]:
    """The rows of the n items most like the one in this row, best first, and their scores.

    For an item with no ratings, the match of the tags takes the place of the correlation.
    """
    check_whole("n", n, 1, 2**31 - 1)
    data, vectors = model.data, unit_rows(model.vectors("items"))
    scores = vectors @ vectors[row].astype(np.float64)
    if len(data):  # vectors that were brought in may come with no ratings
        observed = tag_cosines(data, np.array([row]))[0] if data.cold_items[row] else likes(data).correlations(row)
        ratings = np.where(data.cold_items, TAG_SUPPORT, data.item_counts)
        scores = ratings / (ratings + HALF_SUPPORT) * (VECTOR_WEIGHT * scores + (1 - VECTOR_WEIGHT) * observed)
    order = np.argsort(-scores, kind="stable")
    rows = order[order != row][:n]
    return rows, scores[rows]


def similar_table(model: Model, item: object, n: int) -> pd.DataFrame:
    """`Model.similar`."""
    rows, scores = similar_rows(model, item_row(model.data, item), n)
    return pd.DataFrame({"item": model.data.items.index.take(rows), "score": scores})
