"""How a baseline tunes itself: on some training ratings that it sets aside, by the leaderboard's own measure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import best_unseen
from qviz.models.preferences import liked
from qviz.numerics.sampling import sample

MOST_USERS = 2000  # whose ratings are set aside; enough to tell neighbouring settings apart, and quick to rank
SHARE = 0.15  # of those users' ratings; with more, the rest would favour the settings of a smaller data set
FEWEST_LIKES = 50  # set aside; a choice made on fewer is noise, so the first guess stands
LIST_LENGTH = 20  # between the lengths that are usually scored


def hits_in(top: Array, users: Array, relevant: Dataset) -> Array:
    """1 where lists of item rows (users, length), padded with −1, hold one of that user's relevant items, else 0."""
    wanted = relevant.matrix(np.ones(len(relevant)))
    return np.asarray(wanted[np.repeat(users, top.shape[1]), top.ravel()].reshape(top.shape) * (top >= 0))


def ndcg(hits: Array, counts: Array) -> Array:
    """Each user's nDCG, from their hits (users, length) and their number of relevant items."""
    discounts = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return np.asarray(hits @ discounts / discounts.cumsum()[np.minimum(counts, len(discounts)) - 1])


@dataclass(frozen=True, eq=False)
class Validation:
    """The ratings to fit a trial on, and the likes to score it on."""

    rest: Dataset
    likes: Dataset

    @classmethod
    def of(cls, data: Dataset, seed: int) -> "Validation | None":
        """A share of some users' ratings set aside, or None if that gives too few likes."""
        able = np.flatnonzero(data.user_counts > 1)
        chosen = np.zeros(data.n_users, bool)
        chosen[able[sample(len(able), MOST_USERS, seed)]] = True
        aside = chosen[data.user_rows] & (np.random.default_rng([seed, 2]).random(len(data)) < SHARE)
        likes = data.subset(aside & liked(data.values, data.scale))
        return cls(data.subset(~aside), likes) if len(likes) >= FEWEST_LIKES else None

    def score(self, scores_of: Callable[[Array, sparse.csr_array], Array]) -> float:
        """The mean nDCG of a trial. `scores_of` takes some users' rows and ratings, and scores every item for them."""
        users = np.flatnonzero(self.likes.user_counts)
        ratings = self.rest.matrix()[users]
        top = best_unseen(lambda block: scores_of(users[block], ratings[block]), ratings, LIST_LENGTH)[0]
        return float(ndcg(hits_in(top, users, self.likes), self.likes.user_counts[users]).mean())


def climb(score: Callable[[float], float], start: float, ratio: float, most_steps: int) -> float:
    """The value start · ratioᵏ at which the score stops rising, going up or down by at most `most_steps`."""
    at_step = cache(lambda step: score(start * ratio**step))
    direction = 1 if at_step(0) < at_step(1) else -1
    step = 0
    while abs(step) < most_steps and at_step(step + direction) > at_step(step):
        step += direction
    return start * ratio**step
