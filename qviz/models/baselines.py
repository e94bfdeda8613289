"""The usual models, for comparison: popularity, user and item means, PureSVD, and Surprise's SVD++."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset, InputError, Scale
from qviz.models.base import Constant, Model, Rule
from qviz.models.preferences import liked, unsigned
from qviz.models.settings import Settings
from qviz.models.variational import Beliefs, Evidence, Prior, row_problems
from qviz.numerics.parallel import in_blocks, product
from qviz.numerics.svd import leading
from qviz.operators.solver import solve
from qviz.progress import Progress

WEAKEST_PRIOR, STRONGEST_PRIOR = 0.1, 1e6  # in ratings; the bounds only keep the sums finite
MOST_FOR_SVDPP = 2 * 10**9  # Σ (a user's ratings)², to which its time is proportional


@dataclass(frozen=True, eq=False)
class Ridge(Rule):
    """Ridge regression of a user's ratings on item factors (the item's mean, 1, its tastes…)."""

    items: Beliefs
    penalties: Array

    @classmethod
    def on(cls, items: Array, taste_penalty: float, bias_penalty: float = 5) -> "Ridge":
        penalties = np.array([bias_penalty, *[taste_penalty] * (items.shape[1] - 2)], np.float32)
        return cls(Beliefs.certain(items), penalties)

    def place(self, ratings: sparse.csr_array) -> Array:
        prior = Prior(np.zeros((0, len(self.penalties)), np.float32), np.diag(self.penalties), 1.0, 1.0)

        def regress(block: slice) -> Array:
            sums = Evidence(ratings, ratings).sums(self.items, block)
            return solve(row_problems(*sums, prior, np.zeros((len(sums[0]), 0), np.float32)), None, 0)[0][:, 0]

        return np.insert(np.concatenate(in_blocks(regress, ratings.shape[0])), 0, 1, axis=1)


@dataclass(frozen=True, eq=False)
class OntoAxes(Rule):
    scale: Scale
    axes: Array  # (items, K)

    def place(self, ratings: sparse.csr_array) -> Array:
        return product(unsigned(ratings, self.scale), self.axes)


def shrunken_means(rows: Array, departures: Array, n: int) -> tuple[Array, float]:
    """Each row's mean departure, shrunk as far as the data asks, and that prior in ratings' worth.

    The prior is the noise's variance over that of the true means (empirical Bayes, by moments). On pure noise
    the second is nil, so all means shrink to zero and a baseline made of them cannot overfit.
    """
    sums, counts = np.bincount(rows, departures, n), np.bincount(rows, minlength=n)
    rated = counts > 0
    between = float(np.sum(sums[rated] ** 2 / counts[rated]))
    spare = len(rows) - rated.sum()
    noise = max(float(departures @ departures) - between, 0) / spare if spare else np.inf
    signal = (between - noise * rated.sum()) / len(rows)
    prior = float(np.clip(noise / signal, WEAKEST_PRIOR, STRONGEST_PRIOR)) if signal > 0 else STRONGEST_PRIOR
    return sums / (counts + prior), prior


def fit_popularity(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """Everyone gets the items with the most likes to be expected: their ratings times their shrunken share of likes."""
    likes = liked(data.values, data.scale).astype(float)
    share = likes.mean() + shrunken_means(data.item_rows, likes - likes.mean(), data.n_items)[0]
    items = (data.item_counts * share / np.count_nonzero(data.user_counts)).astype(np.float32)[:, None]
    rule = Constant(np.ones(1, np.float32))
    return Model(data, settings, 1, rule.place(data.matrix()), items, rule)


def regress_on(data: Dataset, settings: Settings, tastes: Array, penalty: float) -> Model:
    """The item's shrunken mean, plus the user's bias and their fitted response to the items' `tastes`."""
    departures = data.values - data.values.mean()
    item_means = shrunken_means(data.item_rows, departures, data.n_items)[0]
    user_prior = shrunken_means(data.user_rows, departures - item_means[data.item_rows], data.n_users)[1]
    items = np.column_stack([data.values.mean() + item_means, np.ones(data.n_items), tastes]).astype(np.float32)
    rule = Ridge.on(items, penalty, user_prior)
    return Model(data, settings, max(tastes.shape[1], 1), rule.place(data.matrix()), items, rule)


def fit_means(data: Dataset, settings: Settings, progress: Progress) -> Model:
    return regress_on(data, settings, np.zeros((data.n_items, 0)), 0)


def fit_puresvd(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """A truncated SVD of the ratings with zeros for the unknown ones."""
    # It has no regulariser but its rank, whose best value grows about as the root of the data's size.
    rank = settings.dimension or int(np.clip(min(np.sqrt(len(data)) / 25, data.shorter_side / 20), 1, 64))
    ratings = unsigned(data.matrix(), data.scale)
    axes = leading(ratings, ratings.T.tocsr(), rank, np.random.default_rng(settings.seed), passes=8)[2]
    rule = OntoAxes(data.scale, np.ascontiguousarray(axes))
    return Model(data, settings, rank, rule.place(data.matrix()), rule.axes, rule)


def fit_svdpp(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """Surprise's SVD++ with its defaults. Newcomers are placed by ridge regression on its item factors."""
    try:
        import surprise
    except ImportError:
        raise InputError("SVD++ needs Surprise. Install it with: pip install scikit-surprise") from None
    if np.square(data.user_counts).sum() > MOST_FOR_SVDPP:
        raise InputError("SVD++ would take hours on this many ratings. Leave it out, or use a sample.")
    progress(0.1, "Fitting SVD++, which cannot report progress")
    # Stochastic gradient descent does badly on ratings that come sorted.
    order = np.random.default_rng(settings.seed).permutation(len(data))
    frame = pd.DataFrame({"user": data.user_rows, "item": data.item_rows, "rating": data.values}).iloc[order]
    reader = surprise.Reader(rating_scale=(data.scale.low, data.scale.high))
    train = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    rank = settings.dimension or 20
    fitted = surprise.SVDpp(n_factors=rank, random_state=settings.seed, cache_ratings=True).fit(train)
    if not np.isfinite(fitted.qi).all():
        raise InputError("Surprise's SVD++ diverged on this scale. Leave it out of the comparison.")
    user_rows = [train.to_raw_uid(inner) for inner in train.all_users()]
    item_rows = [train.to_raw_iid(inner) for inner in train.all_items()]
    users, items = (np.zeros((n, rank + 2), np.float32) for n in (data.n_users, data.n_items))
    items[item_rows, 2:] = fitted.yj
    users[:, 2:] = product(data.matrix(), items[:, 2:], weighted=False) / np.sqrt(data.user_counts.clip(1))[:, None]
    users[user_rows, 1:] += np.column_stack([fitted.bu, fitted.pu])
    items[item_rows] = np.column_stack([fitted.bi, fitted.bi, fitted.qi])
    users[:, 0], items[:, 1] = 1, 1
    items[:, 0] += train.global_mean
    return Model(data, settings, rank, users, items, Ridge.on(items, 10))
