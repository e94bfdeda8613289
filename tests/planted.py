"""Small simulated data sets whose answer is known."""

import numpy as np
import pandas as pd

import qviz
from qviz.dataset import Dataset, Scale

STARS = Scale("ratings", 1, 5, 1)
GROUPS = 4


def from_matrix(values, scale=STARS, **details):
    """NaN marks an unrated pair. Ids sort in the order of the rows and columns."""
    values = np.asarray(values, float)
    users, items = np.nonzero(np.isfinite(values))
    user_ids, item_ids = [f"u{n:04}" for n in range(len(values))], [f"i{n:04}" for n in range(values.shape[1])]
    return Dataset.build(user_ids, item_ids, users, items, values[users, items], scale, **details)


def tastes(n_users=400, n_items=120, seed=0):
    """User u loves the items i with i ≡ u (mod 4), rates them more often, and dislikes the next group."""
    rng = np.random.default_rng(seed)
    gap = (np.arange(n_items) - np.arange(n_users)[:, None]) % GROUPS
    stars = np.array([4.6, 1.6, 3, 3])[gap] + rng.normal(0, 0.3, (n_users, 1)) + rng.normal(0, 0.4, gap.shape)
    rated = rng.random(gap.shape) < np.array([0.5, 0.15, 0.1, 0.1])[gap]
    return from_matrix(np.where(rated, np.rint(stars).clip(1, 5), np.nan))


DEGENERATE = {
    "one user": from_matrix([[1, 2, 3, 4, 5, 4]]),
    "one item": from_matrix([[1], [2], [5], [4], [4]]),
    "one rating": from_matrix([[4]], Scale("ratings", 4, 4)),
    "all equal": from_matrix(np.where(np.add.outer(range(12), range(9)) % 3, 3, np.nan), Scale("ratings", 3, 3)),
    "full and equal": from_matrix(np.ones((8, 6)), Scale("counts", 1, 1)),
}
KINDS = ["jazz", "folk", "punk", "soul"]


def four_kinds():
    """Four kinds of item, each loved by its own users, with uneven popularity and activity."""
    rng = np.random.default_rng(0)
    same = np.arange(600)[:, None] % 4 == np.arange(200) % 4
    chances = np.where(same, 0.4, 0.04) * rng.uniform(0.3, 2, (600, 1)) * rng.uniform(0.3, 2, 200)
    users, items = np.nonzero(rng.random(same.shape) < chances)
    stars = np.clip(np.where(same[users, items], 4, 2) + rng.integers(-1, 2, len(users)), 1, 5)
    ratings = pd.DataFrame(
        {"user": [f"person{u}" for u in users], "item": [f"i{i:03}" for i in items], "rating": stars}
    )
    tags = pd.DataFrame({"item": [f"i{i:03}" for i in range(200)], "tag": KINDS * 50})
    return qviz.read(ratings, item_tags=tags)
