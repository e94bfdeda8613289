"""An item's similar items and best prospects, with their evidence, as the Recommend page shows and exports them."""

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import full_names, short_names
from qviz.dataset import Array
from qviz.models.audience import audience_rows
from qviz.models.base import Model
from qviz.models.shared_likes import like_verb, likes
from qviz.models.similar import similar_rows
from qviz.recommend.overlap import overlaps

COMPARED = 30  # similar items that a prospect's likes are looked for among; further ones would prove little
NAMED = 3  # of those likes: as many as fit in a cell


def neighbour_table(model: Model, row: int, n: int, among: Array | None = None) -> pd.DataFrame:
    """The n items most like the one in this row, indexed by their rows, with the counts behind each.

    `among` is a mask of the items to choose from; by default all.
    """
    data = model.data
    rows, scores = similar_rows(model, row, n if among is None or among.all() else data.n_items)
    if among is not None:
        rows, scores = rows[among[rows]][:n], scores[among[rows]][:n]
    found, verb = overlaps(data, row, rows), like_verb(data)
    columns = {
        "Item": full_names(data)[rows],
        "Id": data.items.index[rows],
        "Similarity": scores,
        "Ratings": data.item_counts[rows],
        f"{verb.title()} both": [overlap.both for overlap in found],
        f"Of those who {verb} the first": [overlap.fans for overlap in found],
        "Share of everyone": [overlap.usual for overlap in found],
        "Evidence": [overlap.sentence for overlap in found],
    }
    return pd.DataFrame(columns, rows)


def prospect_table(model: Model, row: int, n: int, among: Array | None = None) -> pd.DataFrame:
    """The n best prospects for the item in this row, each with the similar items that they liked.

    `among` is a mask of the people to choose from; by default all.
    """
    data = model.data
    users, scores = audience_rows(model, row, n, among)
    similar = similar_rows(model, row, COMPARED)[0]
    liked = likes(data).by_user[users][:, similar].toarray() > 0
    names = short_names(data)[similar]
    return pd.DataFrame(
        {
            "Rank": np.arange(len(users)) + 1,
            "User": data.users.index[users],
            "Score": scores,
            "Ratings": data.user_counts[users],
            f"Of the {len(similar)} most similar, {like_verb(data)}": liked.sum(axis=1),
            "Such as": ["; ".join(names[own][:NAMED]) for own in liked],
            "Prospect for": data.items.index[row],
        }
    )
