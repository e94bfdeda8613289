"""Scores on held-out ratings. Each is kept as sums for each user, since users, not ratings, are independent."""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array, Dataset, InputError
from qviz.models.base import Model
from qviz.models.operator_model import answer_numbers, answers_of
from qviz.models.preferences import liked
from qviz.models.validation import hits_in, ndcg
from qviz.numerics.sampling import sample

MOST_RANKED_USERS = 10_000  # each costs a ranking of the whole catalogue, and more would barely narrow the interval
LONGEST_LIST = 50  # as far as the recall curve goes, and the longest list on the Recommend page
Z95 = 1.96  # standard errors in half of a 95% interval
Z99 = 2.58  # for a claim, since a leaderboard gives chance several tries
NEGLIGIBLE = 0.005  # a lead of under half a percent is a tie, however surely it is measured
FEWEST_USERS = 10  # with fewer, the normal approximation behind the intervals fails


@dataclass(frozen=True)
class Estimate:
    """Σ totals / Σ weights over users, or its square root."""

    totals: Array
    weights: Array
    root: bool = False

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.totals + other.totals, self.weights + other.weights, self.root)

    def among(self, users: Array) -> "Estimate":
        """The same score for only the users that this mask marks."""
        return Estimate(self.totals[users], self.weights[users], self.root)

    @property
    def value(self) -> float:
        return float((self.totals.sum() / self.weights.sum()) ** (0.5 if self.root else 1))

    @property
    def influence(self) -> Array:
        """How far each user moves the value (the delta method)."""
        mean = self.totals.sum() / self.weights.sum()
        slope = 0.5 / max(np.sqrt(mean), 1e-12) if self.root else 1
        return np.asarray(slope * (self.totals - mean * self.weights) / self.weights.sum())

    @property
    def margin(self) -> float:
        """Half the width of the 95% confidence interval."""
        return Z95 * float(np.linalg.norm(self.influence))

    def differs_from(self, other: "Estimate") -> bool:
        """Whether the difference, paired by user, is both beyond chance and large enough to matter."""
        chance = Z99 * np.linalg.norm(self.influence - other.influence)
        least = max(chance + 1e-9, NEGLIGIBLE * max(self.value, other.value))
        return bool(np.count_nonzero(self.weights) >= FEWEST_USERS and abs(self.value - other.value) > least)


def _by_user(test: Dataset, losses: Array, root: bool = False) -> Estimate:
    return Estimate(np.bincount(test.user_rows, losses, test.n_users), test.user_counts, root)


def rating_errors(predictions: Array, test: Dataset) -> dict[str, Estimate]:
    """The RMSE and MAE of predictions that are in the order of the test ratings."""
    errors = np.abs(predictions - test.values)
    return {"RMSE": _by_user(test, errors**2, root=True), "MAE": _by_user(test, errors)}


@dataclass(frozen=True)
class Ranking:
    ndcg: Estimate
    recall: Estimate
    recall_curve: Array  # the mean recall of lists of 1, 2, … items
    coverage: float  # the share of the catalogue that is in somebody's list


def likes_of(ratings: Dataset) -> Dataset:
    """The ratings that count as relevant."""
    return ratings.subset(liked(ratings.values, ratings.scale))


def ranked_users(test: Dataset) -> Array:
    """The rows of the users whose lists are scored: those with a held-out like, or a sample of them."""
    users = np.flatnonzero(likes_of(test).user_counts)
    if not len(users):
        raise InputError("No held-out rating is a like, so there is nothing to rank. Use the goal 'rating'.")
    return users[sample(len(users), MOST_RANKED_USERS)]


def ranking_scores(model: Model, test: Dataset, n: int, longest: int = 0, *, hide_rated: bool = True) -> Ranking:
    """Every item that a user has not rated in training is a candidate; the held-out likes are the relevant ones."""
    users = ranked_users(test)
    seen = model.data.matrix()[users]
    barred = seen if hide_rated else type(seen)(seen.shape)
    top = model.top(model.user_factors[users], seen, max(n, longest), barred=barred)[0]
    return judge_lists(top, users, likes_of(test), n)


def judge_lists(top: Array, users: Array, relevant: Dataset, n: int) -> Ranking:
    """Score lists of item rows (users, length), padded with −1, against each user's relevant items."""
    hits = hits_in(top, users, relevant)
    counts, n = relevant.user_counts[users], min(n, top.shape[1])
    recalls = hits.cumsum(axis=1) / counts[:, None]

    def over_users(values: Array) -> Estimate:
        return Estimate(np.bincount(users, values, relevant.n_users), np.bincount(users, minlength=relevant.n_users))

    return Ranking(
        ndcg=over_users(ndcg(hits[:, :n], counts)),
        recall=over_users(recalls[:, n - 1]),
        recall_curve=recalls.mean(axis=0),
        coverage=len(np.setdiff1d(top[:, :n], [-1])) / relevant.n_items,
    )


def log_loss(chances: Array, test: Dataset) -> Estimate:
    """The mean of −ln(the chance given to the true answer), where no chance counts as under one in a million."""
    given = answer_numbers(test.values, answers_of(test))
    return _by_user(test, -np.log(np.maximum(chances[np.arange(len(test)), given], 1e-6)))


def calibration(chances: Array, test: Dataset, bins: int = 10) -> Array:
    """For each band of predicted chance: how many predictions, their sum, and how many came true. Shape (3, bins)."""
    happened = answer_numbers(test.values, answers_of(test))[:, None] == np.arange(chances.shape[1])
    band = np.minimum(chances * bins, bins - 1).astype(int).ravel()
    return np.array([np.bincount(band, weights, bins) for weights in (None, chances.ravel(), happened.ravel())])
