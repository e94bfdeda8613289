"""Recommending what is popular: the yardstick for ranking."""

import numpy as np

from qviz.dataset import Dataset
from qviz.models.base import Constant, Model
from qviz.models.kind import ModelKind, no_dimensions
from qviz.models.means import shrunken_means
from qviz.models.preferences import liked
from qviz.models.settings import Settings
from qviz.progress import Progress


def fit_popularity(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """Everyone gets the items with the most likes to be expected: their ratings times their shrunken share of likes."""
    likes = liked(data.values, data.scale).astype(float)
    share = likes.mean() + shrunken_means(data.item_rows, likes - likes.mean(), data.n_items)[0]
    items = (data.item_counts * share / np.count_nonzero(data.user_counts)).astype(np.float32)[:, None]
    rule = Constant(np.ones(1, np.float32))
    return Model(data, settings, 1, rule.place(data.matrix()), items, rule)


POPULARITY = ModelKind(
    name="popularity",
    title="Popularity",
    about="Everyone gets the items that most people like.",
    goals=("ranking",),
    fit=fit_popularity,
    role="yardstick",
    dimensions=no_dimensions,
)
