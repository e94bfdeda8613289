"""Simulated people in segments, each of which likes its own mixture of the same few kinds of item."""

from itertools import combinations

import numpy as np

from qviz.dataset import Dataset, Scale

RECIPES = ("pairs", "triples", "ring", "random")


def mixtures(recipe, segments, kinds, rng):
    """Each segment's shares of the kinds. No kind belongs to one segment alone."""
    if recipe == "random":
        return rng.dirichlet(np.full(kinds, 0.35), segments) + 0.005
    if recipe == "ring":
        kinds = max(segments, 3)
        liked = [(number, (number + 1) % kinds) for number in range(segments)]
    else:
        liked = rng.permutation(list(combinations(range(kinds), 2 if recipe == "pairs" else 3)))[:segments]
    shares = np.full((segments, kinds), 0.1 / kinds)
    for number, own in enumerate(liked):
        shares[number, list(own)] = 1 / len(own)
    return shares


def planted(segments, recipe, *, kinds=6, users=1500, items=600, ratings=30, uneven=False, stars=False, seed=0):
    """The data, each user's segment, and the best guess at it by someone who knows the recipe.

    `uneven` makes the largest segment eight times the smallest, and gives many users only a few ratings.
    """
    rng = np.random.default_rng(seed)
    shares = mixtures(recipe, segments, kinds, rng)
    kind = np.arange(items) % shares.shape[1]
    sizes = rng.permutation(np.geomspace(1, 8 if uneven else 1, segments))
    truth = rng.choice(segments, users, p=sizes / sizes.sum())
    chances = shares[:, kind] * rng.lognormal(0, 0.7, items)
    chances /= chances.sum(axis=1, keepdims=True)
    activity = rng.lognormal(np.log(ratings), 0.8 if uneven else 0.3, users).clip(3, items // 4)
    ranks = (-np.log(chances[truth]) - rng.gumbel(size=(users, items))).argsort(axis=1).argsort(axis=1)
    who, what = np.nonzero(ranks < activity[:, None])
    if stars:
        liking = shares[truth[who], kind[what]] / shares.max(axis=1)[truth[who]]
        values, scale = np.rint(2.3 + 2.1 * liking + rng.normal(0, 0.8, len(who))).clip(1, 5), Scale("ratings", 1, 5, 1)
    else:
        values = rng.geometric(0.5, len(who))
        scale = Scale("counts", 1, float(values.max()), 1)
    ids = [f"u{n:05}" for n in range(users)], [f"i{n:04}" for n in range(items)]
    data = Dataset.build(*ids, who, what, values, scale, simulated=True)
    return data, truth, (data.matrix(np.ones(len(data))) @ np.log(chances).T + np.log(sizes)).argmax(axis=1)
