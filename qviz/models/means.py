"""User and item means, the yardstick for ratings, and the ridge regression that other rating models add to them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import Model, Rule
from qviz.models.kind import ModelKind, no_dimensions
from qviz.models.settings import Settings
from qviz.models.variational import Beliefs, Evidence, Prior, row_problems
from qviz.numerics.parallel import in_blocks
from qviz.operators.solver import solve
from qviz.progress import Progress

WEAKEST_PRIOR = 0.1  # in ratings; above 0, so that a row with no ratings is not divided by zero
STRONGEST_PRIOR = 1e6  # in ratings; as good as infinite, while the sums stay finite


@dataclass(frozen=True, eq=False)
class Ridge(Rule):
    """Ridge regression of a user's ratings on item factors (the item's mean, 1, its tastes…)."""

    items: Beliefs
    penalties: Array

    @classmethod
    def on(cls, items: Array, taste_penalty: float, bias_penalty: float = 5) -> "Ridge":
        """The rule for item factors (items, K), with one ridge for the user's bias and one for each taste."""
        penalties = np.full(items.shape[1] - 1, taste_penalty, np.float32)
        penalties[0] = bias_penalty
        return cls(Beliefs.certain(items), penalties)

    def place(self, ratings: sparse.csr_array) -> Array:
        prior = Prior(np.zeros((0, len(self.penalties)), np.float32), np.diag(self.penalties), 1.0, 1.0)

        def regress(block: slice) -> Array:
            sums = Evidence(ratings, ratings).sums(self.items, block)
            return solve(row_problems(*sums, prior, np.zeros((len(sums[0]), 0), np.float32)), None, 0)[0][:, 0]

        return np.insert(np.concatenate(in_blocks(regress, ratings.shape[0])), 0, 1, axis=1)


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


def regress_on(data: Dataset, settings: Settings, tastes: Array, penalty: float) -> Model:
    """The item's shrunken mean, plus the user's bias and their fitted response to the items' `tastes`."""
    departures = data.values - data.values.mean()
    item_means = shrunken_means(data.item_rows, departures, data.n_items)[0]
    user_prior = shrunken_means(data.user_rows, departures - item_means[data.item_rows], data.n_users)[1]
    items = np.column_stack([data.values.mean() + item_means, np.ones(data.n_items), tastes]).astype(np.float32)
    rule = Ridge.on(items, penalty, user_prior)
    return Model(data, settings, max(tastes.shape[1], 1), rule.place(data.matrix()), items, rule)


def fit_means(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """Predict each item's shrunken mean plus the user's bias."""
    return regress_on(data, settings, np.zeros((data.n_items, 0)), 0)


MEANS = ModelKind(
    name="means",
    title="User and item means",
    about="It predicts the item's mean rating, moved by how generous the person is.",
    goals=("rating",),
    fit=fit_means,
    role="yardstick",
    dimensions=no_dimensions,
    saved_types={"ridge": Ridge},
)
