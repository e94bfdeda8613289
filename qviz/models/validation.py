"""How a ranking model tunes itself: on some training ratings that it sets aside, by the leaderboard's own measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import best_unseen, users_at_once
from qviz.models.preferences import liked
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample

MOST_USERS = 2000  # whose ratings are set aside; enough to tell neighbouring settings apart, and quick to rank
MOST_SCORES = 4 * 10**7  # users × items for each setting tried, so that a large catalogue gets fewer users
FEWEST_USERS = 200  # however large it is
SHARE = 0.15  # of those users' ratings; with more, the rest would favour the settings of a smaller data set
FEWEST_LIKES = 50  # set aside; a choice made on fewer is noise, so the first guess stands
SURFACE_STEPS = 11  # along each setting; finer ones make no difference to a ranking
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
        most = int(np.clip(MOST_SCORES // np.count_nonzero(data.item_counts), FEWEST_USERS, MOST_USERS))
        chosen[able[sample(len(able), most, seed)]] = True
        aside = chosen[data.user_rows] & (np.random.default_rng([seed, 2]).random(len(data)) < SHARE)
        likes = data.subset(aside & liked(data.values, data.scale))
        return cls(data.subset(~aside), likes) if len(likes) >= FEWEST_LIKES else None

    @cached_property
    def users(self) -> Array:
        """The rows of the users who have likes set aside."""
        return np.flatnonzero(self.likes.user_counts)

    @cached_property
    def ratings(self) -> sparse.csr_array:
        """The rest of those users' ratings."""
        return self.rest.matrix()[self.users]

    def score(self, scores_of: Callable[[Array, sparse.csr_array], Array]) -> float:
        """The mean nDCG of a trial. `scores_of` takes some users' rows and ratings, and scores every item for them."""
        return float(self.merits(lambda block: scores_of(self.users[block], self.ratings[block])).mean())

    def merits(self, scores_of: Callable[[slice], Array], tilts: Sequence[float] = (0.0,)) -> Array:
        """Each user's nDCG (tilts, users), with the scores multiplied by `popularity_weights` for each of the tilts.

        `scores_of` scores every item for a slice of `users`.
        """
        users, ratings = self.users, self.ratings
        weights = [popularity_weights(self.rest, tilt) for tilt in tilts]

        def rank(block: slice) -> list[Array]:
            scores, seen = scores_of(block), ratings[block]
            return [best_unseen((scores * each).__getitem__, seen, LIST_LENGTH)[0] for each in weights]

        tops = np.concatenate(in_blocks(rank, len(users), users_at_once(self.rest.n_items)), axis=1)
        return np.array([ndcg(hits_in(top, users, self.likes), self.likes.user_counts[users]) for top in tops])


def popularity_weights(data: Dataset, tilt: float) -> Array:
    """Each item's number of ratings, plus one, to this power."""
    return np.asarray((data.item_counts + 1.0) ** tilt, np.float32)


def surest(merits: Array) -> int:
    """Which row of `merits` (settings, users) leads the first by most, less a standard error."""
    if not merits.shape[1]:
        return 0
    leads = merits - merits[0]
    return int(np.argmax(leads.mean(axis=1) - leads.std(axis=1) / np.sqrt(merits.shape[1])))


def summit(merits: Array, firsts: Array, seconds: Array, usual: tuple[float, float]) -> tuple[float, float]:
    """The `surest` pair of two settings, against the usual one, from their merits (firsts, seconds, users).

    It is read off a quadratic surface through all the trials, since the best single trial owes much to luck.
    """

    def pairs(xs: Array, ys: Array) -> Array:
        return np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2)

    def terms(points: Array) -> Array:
        x, y = points.T
        return np.column_stack([np.ones(len(points)), x, y, x * x, x * y, y * y])

    surfaces = np.linalg.pinv(terms(pairs(firsts, seconds))) @ merits.reshape(-1, merits.shape[-1])
    finer = [np.linspace(values.min(), values.max(), SURFACE_STEPS) for values in (firsts, seconds)]
    candidates = np.vstack([usual, pairs(*finer)])
    first, second = candidates[surest(terms(candidates) @ surfaces)]
    return float(first), float(second)


def climb(score: Callable[[float], float], start: float, ratio: float, most_steps: int) -> float:
    """The value start · ratioᵏ at which the score stops rising, going up or down by at most `most_steps`."""
    at_step = cache(lambda step: score(start * ratio**step))
    direction = 1 if at_step(0) < at_step(1) else -1
    step = 0
    while abs(step) < most_steps and at_step(step + direction) > at_step(step):
        step += direction
    return start * ratio**step
