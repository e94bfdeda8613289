"""The strongest patterns in who likes what, which every ranking fit of operators starts from.

With p the signed preference, n_u and n_i the user's and the item's number of ratings, and μ_i the item's total
preference over the number of all ratings, the patterns are the leading singular vectors of

    A_ui = (p_ui − n_u μ_i) · (n_u + 1)^−damping · (n_i + 10)^−0.45.

That is how each user departs from the crowd, nearly in units of the item's own noise. A small, close community then
stands out as much as a large one, while the 10 keeps an item with a rater or two from becoming a pattern by itself.
The damping stops heavy users from drowning the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.preferences import CHOICES, preferences, scaled
from qviz.numerics.svd import truncated_svd

# These two did best over ratings set aside from the training parts of seven data sets, dense and long-tailed.
ITEM_DAMPING = 0.45
ITEM_PRIOR = 10
CROWD_RATINGS = 3  # a user starts out as this many of the crowd's ratings


@dataclass(frozen=True)
class Patterns:
    """A's singular triplets, with the weights undone.

    An affinity, μ_i + Σ_k gain_k · users_uk · items_ik, estimates the share of a user's preference that goes to an
    item. The last pattern only marks the level of noise.
    """

    liking: sparse.csr_array  # p
    users: Array
    values: Array
    items: Array
    axes: Array  # the right singular vectors themselves
    user_weights: Array
    item_weights: Array
    popularity: Array  # μ

    def gains(self, noise: float) -> Array:
        """Each singular value s, less a ridge of (noise · the last value)² / s. The last is left out.

        Where that leaves nothing, as in a tiny or perfectly regular table, there is no ridge.
        """
        gains = np.maximum(self.values - (noise * self.values[-1]) ** 2 / self.values, 0)[:-1]
        return np.asarray(gains if gains.any() else self.values[:-1], np.float32)

    def factors(self, noise: float, users: Array) -> tuple[Array, Array]:
        """Factors of some users and of all items, whose products are affinities."""
        own = np.column_stack([self.users[users, :-1] * self.gains(noise), np.ones(len(users), np.float32)])
        return own, np.column_stack([self.items[:, :-1], self.popularity])

    def explained(self, noise: float) -> tuple[Array, Array]:
        """Two factors (items, patterns + 2) of what the crowd and the patterns explain of Σ_u weight_u² · p_u p_uᵀ."""
        sizes = np.diff(self.liking.indptr) * self.user_weights
        with_crowd = (sizes * self.user_weights).astype(np.float32) @ self.liking
        with_crowd -= np.float32(sizes @ sizes / 2) * self.popularity
        items = self.items[:, :-1] * np.sqrt(self.gains(noise) * self.values[:-1])
        return (
            np.column_stack([items, with_crowd, self.popularity]),
            np.column_stack([items, self.popularity, with_crowd]),
        )


def noise_weights(data: Dataset) -> Array:
    """The items' factors in A."""
    return np.asarray((data.item_counts.astype(np.float32) + ITEM_PRIOR) ** -ITEM_DAMPING)


def find_patterns(
    data: Dataset,
    count: int,
    damping: float,
    rng: np.random.Generator,
    passes: int,
    each_pass: Callable[[float], None],
    start: Array | None = None,
) -> Patterns:
    """The `count` strongest patterns, by subspace iteration from random axes or from the axes `start` (items, any).

    `each_pass` is told how much of A is left unexplained.
    """
    liking = preferences(data.matrix(), data.scale, CHOICES)
    counts = data.user_counts.astype(np.float32)
    user_weights = (counts + 1) ** -damping
    item_weights = noise_weights(data)
    popularity = (np.bincount(data.item_rows, liking.data, data.n_items) / max(len(data), 1)).astype(np.float32)
    weighted = scaled(liking, user_weights, item_weights)
    rows, columns = counts * user_weights, popularity * item_weights
    total = weighted.data @ weighted.data - 2 * rows @ (weighted @ columns) + (rows @ rows) * (columns @ columns)
    left, values, right = truncated_svd(
        weighted,
        weighted.T.tocsr(),
        count,
        rng,
        passes=passes,
        minus=(rows, columns),
        start=start,
        each_pass=lambda found: each_pass(float(np.sqrt(max(1 - found @ found / max(total, 1e-12), 0)))),
    )
    left /= (user_weights * (counts + CROWD_RATINGS))[:, None]
    values = np.maximum(values, 1e-3 * values[0] + 1e-9).astype(np.float32)
    items = right / item_weights[:, None]
    return Patterns(liking, left, values, items, right, user_weights, item_weights, popularity)
