"""Varied lists as a table: for Python, the command and the Recommend page's download."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, InputError
from qviz.ids import Ids, as_ids
from qviz.models.base import MOST_RECOMMENDATIONS, Model
from qviz.numerics.parallel import single_threaded_blas
from qviz.recommend.taste_names import taste_names
from qviz.recommend.variety import USUAL_VARIETY, VARIETIES, candidates
from qviz.vocabulary.in_use import items_with


def varied_lists(
    model: Model,
    users: Ids | None = None,
    n: int = 10,
    *,
    variety: str = USUAL_VARIETY,
    tag: str | None = None,
    ratings: Mapping[Any, float] | None = None,
) -> pd.DataFrame:
    """The Recommend page's lists, which cover each person's tastes and are not filled by one series.

    Args:
        model: Any kind of model.
        users: One user id, several, or None for everyone. An unknown user counts as a newcomer with no ratings.
        n: The length of each list. A list is shorter where too few items are left.
        variety: "none" for the model's own order, "some" or "much".
        tag: If given, only items with this tag are listed.
        ratings: In place of `users`, the values by item id of someone outside the data, as for `model.fold_in`.

    Returns:
        A table with the columns user (unless `ratings` is given), rank (from 1), item, score and taste. The taste is
            the name of the one that the item is for, or empty. Left out are the items that a person rated, and others
            of the same name.

    Raises:
        InputError: If an argument is invalid, both `users` and `ratings` are given, or the lists would hold over 100
            million items.
    """
    data = model.data
    among = None if tag is None else items_with(data, tag)
    if ratings is not None:
        if users is not None:
            raise InputError("Give either users or a newcomer's ratings, not both.")
        given = model.as_ratings(ratings)
        return list_table(model, pd.Index([""]), model.rule.place(given), given, n, variety, among).drop(columns="user")
    if not data.n_users:
        raise InputError("This model has no users. Give a newcomer's ratings instead.")
    ids = data.users.index if users is None else as_ids(users)
    rows = data.look_up("users", ids)
    ids = ids.where(rows < 0, data.users.index.take(rows))  # as the data writes them
    return list_table(model, ids, model.users_at(rows), model.ratings_at(rows), n, variety, among)


def list_table(
    model: Model, ids: pd.Index, factors: Array, ratings: sparse.csr_array, n: int, variety: str, among: Array | None
) -> pd.DataFrame:
    """`varied_lists` for the people with these ids, factors and ratings. `among` masks the items that may be listed."""
    check_whole("n", n, 1, 2**30)
    check_choice("variety", variety, VARIETIES)
    data, n = model.data, min(n, model.data.n_items)
    if len(ids) * n > MOST_RECOMMENDATIONS:
        raise InputError(f"That is over {MOST_RECOMMENDATIONS:,} recommendations. Ask for fewer at a time.")
    items, scores = np.full((len(ids), n), -1, np.int32), np.zeros((len(ids), n), np.float32)
    tastes: list[str] = []
    with single_threaded_blas():  # one person's products are too small to share out
        for who, found in enumerate(candidates(model, factors, ratings, n, among)):
            picked = found.pick(n, variety)
            items[who, : len(picked)], scores[who, : len(picked)] = found.items[picked], found.scores[picked]
            names = [*map(str, taste_names(data, found.tastes)), ""]
            tastes += [names[taste] for taste in found.taste_of[picked]]
    people, ranks = np.nonzero(items >= 0)
    return pd.DataFrame(
        {
            "user": ids.take(people),
            "rank": ranks + 1,
            "item": data.items.index.take(items[people, ranks]),
            "score": model.read_out(scores[people, ranks]),
            "taste": pd.array(tastes, "str"),
        }
    )
