"""The goal "ranking": every unrated pair counts as a known zero, so all users share one G.

With p the signed preference, n_u the user's number of ratings and μ_i the item's total preference over the
number of all ratings, the fit explains how each user departs from the crowd,

    A_ui = (p_ui − n_u μ_i) · (n_u + 1)^−0.3 · (n_i + 5)^−0.25,

where the weights stop heavy users and hits from drowning the rest. With the constraints off, ridge least
squares has a closed form in A's singular vectors, so the fit starts there. That solution is only fixed up to
a rotation and a scale. The rotation is chosen to bring the users close to valid states, which is what gives
eigenvectors and axes a meaning; the scale is the largest that keeps every effect, and most users, valid.
Every user's constrained problem is then solved against those effects.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array, Dataset, Scale
from qviz.models.base import Model, best_unseen
from qviz.models.operator_model import StateRule, model_class
from qviz.models.preferences import preferences, scaled, with_entries
from qviz.models.settings import Settings
from qviz.numerics.parallel import product
from qviz.numerics.svd import transform, truncated_svd
from qviz.operators.feasible import States
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space
from qviz.progress import Progress

# The weights' exponents did best on ratings set aside from MovieLens and Last.fm.
USER_DAMPING = 0.3
ITEM_DAMPING = 0.25
CROWD_RATINGS = 3  # a user starts out as this many of the crowd's ratings
MOST_PATTERNS = 99  # the free coordinates of a quantum model of dimension 10; more gained little
TRIAL_PASSES = 5  # of subspace iteration from a random start, without the ratings that choose the ridge
PASSES = 4  # with all ratings, starting from the trial's result
RIDGES = (1.0, 0.6, 0.8, 0.9, 1.1, 1.25)  # in units of the first singular value left out; the first is the default
HIDDEN_SHARE = 0.1  # of the ratings, which choose the ridge; with more, the trial would be less like the real fit
FEWEST_TRIAL_USERS = 30  # with fewer, a lead's standard error is itself too unsure, so the default ridge stays
TRIAL_USERS = 1500  # on whom the ridges are compared, which bounds the cost
TRIAL_SCORES = 2 * 10**7  # users × items scored for each ridge, so that a large catalogue gets fewer users
TRIAL_LIST = 30  # longer than the lists that are shown, so that more hidden likes count
ROTATIONS = 12  # rounds of projecting onto valid states and turning toward the result
ROTATION_SAMPLE = 512  # users; several times the coordinates that the rotation has to settle
ROTATION_RADIUS = 0.8  # the length that users are stretched to; a pure state has nearly 1
TRIMMED = 0.25  # the share of users whose free solution is left outside the valid states


@dataclass(frozen=True, eq=False)
class Affinity(StateRule):
    scale: Scale
    gram: Array  # (K − 1, K − 1)
    pulls: Array  # (items, K − 1): what a unit of preference for each item adds to b
    crowd: Array  # (K − 1,): what a typical rating adds

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        counts = np.diff(ratings.indptr).astype(np.float32)[:, None]
        linear = product(preferences(ratings, self.scale), self.pulls) - counts * self.crowd
        return RowProblems(self.gram, (linear / (counts + CROWD_RATINGS))[:, None])


@dataclass(frozen=True)
class _Patterns:
    """A's singular triplets, with the weights undone: an affinity is μ_i + Σ_k gain_k · users_uk · items_ik."""

    users: Array
    values: Array
    items: Array
    axes: Array  # the right singular vectors themselves
    item_weights: Array
    popularity: Array

    def gains(self, ridge: float) -> Array:
        """Each singular value s, less a ridge of noise² / s. The last one only marks the level of noise."""
        return np.asarray(np.maximum(self.values - (ridge * self.values[-1]) ** 2 / self.values, 0), np.float32)[:-1]


def most_patterns(data: Dataset) -> int:
    """More patterns than a quarter of the shorter side would only copy the ratings back."""
    return int(np.clip(data.shorter_side // 4, 3, MOST_PATTERNS))


def fit_ranking(data: Dataset, settings: Settings, space: Space, progress: Progress) -> Model:
    """Fit states and effects in `space` to the data's preferences, as the module's docstring describes."""
    rng = np.random.default_rng(settings.seed)
    passes = settings.sweeps or PASSES
    history: list[float] = []

    def each_pass(unexplained: float) -> None:
        history.append(unexplained)
        progress(0.75 * len(history) / (TRIAL_PASSES + passes), f"Finding patterns of taste, pass {len(history)}")

    # The first passes run without a tenth of the ratings, which then choose the ridge.
    liking = preferences(data.matrix(), data.scale)
    hidden = np.random.default_rng(0).random(len(data), np.float32) < HIDDEN_SHARE
    shown = liking.copy()
    shown.data[hidden] = 0
    shown.eliminate_zeros()
    trial = _patterns(shown, space.size, rng, TRIAL_PASSES, each_pass, None)
    ridge = _choose_ridge(trial, shown, with_entries(liking, liking.data.clip(0) * hidden))
    del shown
    patterns = _patterns(liking, space.size, rng, passes, each_pass, trial.axes)

    progress(0.8, "Turning the patterns into states and effects")
    gains = patterns.gains(ridge)
    if not gains.any():  # every pattern is as weak as the noise, as in a tiny or perfectly regular table
        gains = patterns.gains(0)
    roots = np.sqrt(gains)
    rotation, stretch = _orientation(patterns.users[data.user_counts > 0, :-1] * roots, space, rng)
    items = transform(patterns.items[:, :-1] * roots, rotation)
    pulls = items * (stretch * patterns.item_weights[:, None] ** 2)
    gram = ((rotation.T * patterns.values[:-1]) @ rotation).astype(np.float32)
    rule = Affinity(space, bool(settings.model_kind.operators), data.scale, gram, pulls, patterns.popularity @ pulls)

    effects = np.outer(patterns.popularity, space.identity)
    effects[:, 1:] = items / stretch
    spectrum = space.eigenvalues(effects)
    lowest, highest = min(spectrum.min(), 0), max(spectrum.max(), 0)
    effects = (effects - lowest * space.identity) / max(highest - lowest, 1e-12)

    progress(0.9, "Solving each user's state")
    users = rule.place(data.matrix())
    return model_class(settings)(data, settings, space.dimension, users, effects, rule, history=tuple(history))


def _patterns(
    liking: sparse.csr_array,
    count: int,
    rng: np.random.Generator,
    passes: int,
    each_pass: Callable[[float], None],
    start: Array | None,
) -> _Patterns:
    by_item = liking.T.tocsr()
    counts = np.diff(liking.indptr).astype(np.float32)
    user_weights = (counts + 1) ** -USER_DAMPING
    item_weights = (np.diff(by_item.indptr).astype(np.float32) + 5) ** -ITEM_DAMPING
    popularity = by_item.sum(axis=1) / np.float32(max(liking.nnz, 1))
    weighted = scaled(liking, user_weights, item_weights)
    by_item = scaled(by_item, item_weights, user_weights)
    rows, columns = counts * user_weights, popularity * item_weights
    total = weighted.data @ weighted.data - 2 * rows @ (weighted @ columns) + (rows @ rows) * (columns @ columns)
    left, values, right = truncated_svd(
        weighted,
        by_item,
        count,
        rng,
        passes=passes,
        minus=(rows, columns),
        start=start,
        each_pass=lambda found: each_pass(float(np.sqrt(max(1 - found @ found / max(total, 1e-12), 0)))),
    )
    left /= (user_weights * (counts + CROWD_RATINGS))[:, None]
    values = np.maximum(values, 1e-3 * values[0] + 1e-9)
    return _Patterns(left, values, right / item_weights[:, None], right, item_weights, popularity)


def _choose_ridge(trial: _Patterns, shown: sparse.csr_array, hidden: sparse.csr_array) -> float:
    """The ridge that ranks the hidden likes best, unless its lead over the default could be chance."""
    testable = np.flatnonzero(hidden.sum(axis=1) > 0)
    most = int(np.clip(TRIAL_SCORES // shown.shape[1], 100, TRIAL_USERS))
    users = testable[:: len(testable) // most + 1]
    if len(users) < FEWEST_TRIAL_USERS:
        return RIDGES[0]
    seen, wanted = shown[users], hidden[users]
    items = np.column_stack([trial.items[:, :-1], trial.popularity])
    length = min(TRIAL_LIST, len(items))

    def merit(ridge: float) -> Array:
        factors = np.insert(trial.users[users, :-1] * trial.gains(ridge), len(items.T) - 1, 1, axis=1)
        top = best_unseen(lambda block: factors[block] @ items.T, seen, length)[0]
        found = wanted[np.repeat(np.arange(len(users)), length), top.ravel()].reshape(top.shape) * (top >= 0)
        return np.asarray(found @ (1 / np.log2(np.arange(length) + 2)) / np.sqrt(wanted.sum(axis=1)))

    leads = np.array([merit(ridge) for ridge in RIDGES])
    leads -= leads[0].copy()
    return RIDGES[int(np.argmax(leads.mean(axis=1) - leads.std(axis=1) / np.sqrt(len(users))))]


def _orientation(users: Array, space: Space, rng: np.random.Generator) -> tuple[Array, np.float32]:
    """A rotation and a factor that bring the users' free coordinates close to valid states."""
    sample = users[rng.choice(len(users), min(ROTATION_SAMPLE, len(users)), replace=False)]
    # Nearly pure states are few, so pulling long vectors toward them leaves the rotation little choice.
    long = sample * (ROTATION_RADIUS / np.maximum(np.linalg.norm(sample, axis=1, keepdims=True), 1e-20))
    states = States(space)
    rotation = np.eye(users.shape[1], dtype=np.float32)
    for _ in range(ROTATIONS):
        rotation = orthogonal_procrustes(long, states.project(long @ rotation))[0]
    depth = 1 - space.dimension * space.eigenvalues(states.whole(sample @ rotation)).min(axis=1)
    return rotation, np.float32(1 / max(np.quantile(depth, 1 - TRIMMED), 1e-4))
