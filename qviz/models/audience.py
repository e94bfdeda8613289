"""An item's best prospects: the people who have not rated it and whom the model expects to like it most."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qviz.checks import check_whole
from qviz.dataset import Array, InputError
from qviz.models.similar import item_row
from qviz.models.tag_matches import stand_ins, unplaced
from qviz.numerics.parallel import in_blocks

if TYPE_CHECKING:
    from qviz.models.base import Model

USERS_AT_ONCE = 256  # a model may work out every item's score on the way to one


def audience_rows(model: Model, row: int, n: int) -> tuple[Array, Array]:
    """The rows of the n best prospects for the item in this row, best first, and their scores as `predict` gives them.

    Among people with equal scores, those with the most ratings come first.
    """
    check_whole("n", n, 1, 2**31 - 1)
    data, ratings = model.data, model.data.matrix()
    if not data.n_users:
        raise InputError("This model has no users, so an item has no audience. Give it users' vectors or ratings.")
    items, weights = _scored_as(model, row)

    def score(block: slice) -> Array:
        return np.asarray(model.scores(model.user_factors[block], ratings[block], items) @ weights)

    raw = np.concatenate(in_blocks(score, data.n_users, USERS_AT_ONCE))
    order = np.lexsort((-data.user_counts, -raw))
    users = order[~np.isin(order, data.user_rows[data.item_rows == row])][:n]
    return users, model.read_out(raw[users])


def _scored_as(model: Model, row: int) -> tuple[Array, Array]:
    """Item rows and weights: the item itself, or its stand-ins if it has no ratings and the fit did not place it."""
    data, own = model.data, np.array([row])
    if data.cold_items[row] and unplaced(data, model.settings, model.embed("items", model.item_factors))[row]:
        items, weights = stand_ins(data, own)
        if weights.any():
            return items[0], weights[0]
    return own, np.ones(1)


def audience_table(model: Model, item: object, n: int) -> pd.DataFrame:
    """`Model.audience`."""
    users, scores = audience_rows(model, item_row(model.data, item), n)
    return pd.DataFrame({"user": model.data.users.index.take(users), "score": scores})
