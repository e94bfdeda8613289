"""An item's best prospects: the people who have not rated it and are the most likely to want it.

A ranking model's scores order one person's items, and say nothing of how much that person takes. So there

    prospect = (their score for the item − their median score) · their number of ratings / the mean number.

Other goals predict an answer, which compares between people as it is.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qviz.checks import check_whole
from qviz.dataset import Array, InputError
from qviz.models.similar import item_row
from qviz.models.tag_matches import stand_ins, unplaced
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample

if TYPE_CHECKING:
    from qviz.models.base import Model

USUAL_ITEMS = 100  # sampled for each person's median score, which needs no more
USERS_AT_ONCE = 256  # a model may work out every item's score on the way to one


def audience_rows(model: Model, row: int, n: int, among: Array | None = None) -> tuple[Array, Array]:
    """The rows of the n best prospects for the item in this row, best first, and their scores.

    Among people with equal scores, those with the most ratings come first. `among` is a mask of the people to
    choose from; by default all.
    """
    check_whole("n", n, 1, 2**31 - 1)
    data, ratings = model.data, model.data.matrix()
    if not data.n_users:
        raise InputError("This model has no users, so an item has no audience. Give it users' vectors or ratings.")
    items, weights = _scored_as(model, row)
    by_activity = model.settings.goal == "ranking" and len(data) > 0
    usual = sample(data.n_items, USUAL_ITEMS if by_activity else 0)
    activity = data.user_counts * (data.n_users / max(len(data), 1))

    def score(block: slice) -> Array:
        raw = model.scores(model.user_factors[block], ratings[block], np.concatenate([items, usual]))
        own = raw[:, : len(items)] @ weights
        if by_activity:
            return np.asarray(model.slope * (own - np.median(raw[:, len(items) :], axis=1)) * activity[block])
        return np.asarray(model.offset + model.slope * own)

    scores = np.concatenate(in_blocks(score, data.n_users, USERS_AT_ONCE))
    order = np.lexsort((-data.user_counts, -scores))
    eligible = np.ones(data.n_users, bool) if among is None else among.copy()
    eligible[data.user_rows[data.item_rows == row]] = False
    users = order[eligible[order]][:n]
    return users, scores[users].clip(data.scale.low, data.scale.high) if model.gives_ratings else scores[users]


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
