"""The goal "ranking": every unrated pair counts as a known zero, so all users share one G.

With the constraints off, ridge least squares has a closed form in the patterns of `patterns.py`, so the fit starts
there. That solution is only fixed up to a rotation and a scale. The rotation is chosen to bring the users close to
valid states, which is what gives eigenvectors and axes a meaning; the scale is the largest that keeps every effect,
and most users, valid. Every user's constrained problem is then solved against those effects.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array, Dataset, Scale
from qviz.models.base import Model
from qviz.models.kind import largest_side
from qviz.models.operator_model import StateRule, model_class
from qviz.models.patterns import CROWD_RATINGS, Patterns, find_patterns
from qviz.models.preferences import CHOICES, PLAIN, Curve, preferences
from qviz.models.settings import Settings
from qviz.models.tag_matches import placed_by_tags
from qviz.models.validation import Validation, popularity_weights, surest
from qviz.numerics.parallel import product
from qviz.numerics.svd import transform
from qviz.operators.feasible import States
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space
from qviz.progress import Progress

USER_DAMPING = 0.35  # see `patterns.py`, also for how it was chosen
USUAL_SIDE = 10  # of the operators: 99 patterns, beyond which dense data gains little
ROWS_PER_PATTERN = 4  # on the table's shorter side; more patterns would only copy the ratings back
TRIAL_PASSES = 5  # of subspace iteration from a random start, without the ratings that are set aside
PASSES = 3  # with all ratings, starting from the trial's result
NOISES = (1.0, 0.7, 0.85, 1.1, 1.25, 1.5)  # see `Search.noise`; the first is the default
TILTS = (0.0, -0.15, -0.3)  # powers of an item's number of ratings, which multiply its scores; likewise
WORTH_GROWING = 1.05  # if the weaker half of the patterns multiplies accuracy by this, further ones will add to it
ROTATIONS = 12  # rounds of projecting onto valid states and turning toward the result
ROTATION_SAMPLE = 512  # users; several times the coordinates that the rotation has to settle
ROTATION_RADIUS = 0.8  # the length that users are stretched to; a pure state has nearly 1
TRIMMED = 0.05  # of the users, whose free solution is left outside the valid states, so that the rest fill them


@dataclass(frozen=True, eq=False)
class Affinity(StateRule):
    scale: Scale
    gram: Array  # (K − 1, K − 1)
    pulls: Array  # (items, K − 1): what a unit of preference for each item adds to b
    crowd: Array  # (K − 1,): what a typical rating adds
    curve: Curve = PLAIN  # files of version 1 name none

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        counts = np.diff(ratings.indptr).astype(np.float32)[:, None]
        linear = product(preferences(ratings, self.scale, self.curve), self.pulls) - counts * self.crowd
        return RowProblems(self.gram, (linear / (counts + CROWD_RATINGS))[:, None])


def affordable_side(data: Dataset, most: int = USUAL_SIDE) -> int:
    """The largest side of the operators, up to `most`, whose patterns the data can pay for."""
    return int(np.clip(math.isqrt(data.shorter_side // ROWS_PER_PATTERN + 1), 2, most))


class Search:
    """Finds the patterns twice: in a trial without some ratings, which choose the settings, and then with them all."""

    def __init__(self, data: Dataset, settings: Settings, damping: float, progress: Progress) -> None:
        self.data, self.damping, self.progress = data, damping, progress
        self.rng = np.random.default_rng(settings.seed)
        self.passes = settings.sweeps or PASSES
        self.validation = Validation.of(data, settings.seed)
        self.history: list[float] = []

    def trial(self, count: int, start: Patterns | None = None) -> Patterns:
        """The patterns of the ratings that are not set aside."""
        rest = self.validation.rest if self.validation else self.data
        return find_patterns(rest, count, self.damping, self.rng, TRIAL_PASSES, self._passed, start)

    def final(self, trial: Patterns) -> Patterns:
        """The patterns of all ratings."""
        return find_patterns(self.data, len(trial.values), self.damping, self.rng, self.passes, self._passed, trial)

    def merits(self, trial: Patterns, noise: float, tilts: tuple[float, ...] = (0.0,)) -> Array:
        """How well the trial's affinities rank each user's likes that were set aside: (tilts, users)."""
        if self.validation is None:
            return np.zeros((len(tilts), 0))
        users, items = trial.factors(noise, self.validation.users)
        return self.validation.merits(lambda block: users[block] @ items.T, tilts)

    def noise(self, trial: Patterns, levels: tuple[float, ...] = NOISES) -> float:
        """The level of noise, in units of the first singular value left out, at which the trial ranks best."""
        return levels[surest(np.vstack([self.merits(trial, noise) for noise in levels]))]

    def wants_more(self, trial: Patterns, noise: float) -> bool:
        """Whether even the trial's weaker patterns matter, as they do where there are many niches."""
        half = len(trial.values) // 2 + 1
        fewer = replace(trial, users=trial.users[:, :half], values=trial.values[:half], items=trial.items[:, :half])
        return surest(np.vstack([WORTH_GROWING * self.merits(fewer, noise), self.merits(trial, noise)])) == 1

    def _passed(self, unexplained: float) -> None:
        self.history.append(unexplained)
        done = len(self.history)
        self.progress(1 - 0.85**done, f"Finding patterns of taste, pass {done}")  # their number is not known yet


@dataclass(frozen=True)
class Operators:
    """Effects, with the rule that gives states. An affinity is lowest + span · tr(ρE)."""

    effects: Array
    rule: Affinity
    lowest: float
    span: float


def fit_ranking(data: Dataset, settings: Settings, space: Space, progress: Progress) -> Model:
    """Fit states and effects in `space` to the data's preferences, as the module's docstring describes.

    Unless `settings` give the dimension, the space grows where the data has more patterns than it holds.
    """
    search = Search(data, settings, USER_DAMPING, lambda share, doing: progress(0.8 * share, doing))
    trial = search.trial(space.size)
    noise = search.noise(trial)
    side = affordable_side(data, largest_side("ranking"))
    if settings.dimension is None and side**2 > space.size and search.wants_more(trial, noise):
        space = Space(side**2 if space.diagonal else side, space.diagonal)
        trial = search.trial(space.size, trial)
        noise = search.noise(trial)
    tilt = TILTS[surest(search.merits(trial, noise, TILTS))]
    patterns = search.final(trial)

    progress(0.8, "Turning the patterns into states and effects")
    found = operators(data, settings, space, patterns, noise, search.rng, tilt=tilt, trimmed=TRIMMED)
    progress(0.9, "Solving each user's state")
    users = found.rule.place(data.matrix())
    history = tuple(search.history)
    return model_class(settings)(data, settings, space.dimension, users, found.effects, found.rule, history=history)


def operators(
    data: Dataset,
    settings: Settings,
    space: Space,
    patterns: Patterns,
    noise: float,
    rng: np.random.Generator,
    *,
    tilt: float = 0.0,
    trimmed: float = 0.0,
) -> Operators:
    """Rotate and scale the patterns into valid effects. An item with no ratings is placed by its tags.

    `tilt` is as in TILTS, and `trimmed` as in TRIMMED.
    """
    roots = np.sqrt(patterns.gains(noise))
    rotation, stretch = _orientation(patterns.users[data.user_counts > 0, :-1] * roots, space, rng, trimmed)
    items = placed_by_tags(data, transform(patterns.items[:, :-1] * roots, rotation))
    pulls = items * (stretch * patterns.item_weights[:, None] ** 2)
    gram = ((rotation.T * patterns.values[:-1]) @ rotation).astype(np.float32)
    constrained, crowd = bool(settings.model_kind.operators), patterns.popularity @ pulls
    rule = Affinity(space, constrained, data.scale, gram, pulls, crowd, CHOICES)

    effects = np.outer(patterns.popularity, space.identity)
    effects[:, 1:] = items / stretch
    effects *= popularity_weights(data, tilt)[:, None]
    spectrum = space.eigenvalues(effects)
    lowest = float(min(spectrum.min(), 0))
    span = max(float(max(spectrum.max(), 0)) - lowest, 1e-12)
    return Operators((effects - lowest * space.identity) / span, rule, lowest, span)


def _orientation(users: Array, space: Space, rng: np.random.Generator, trimmed: float) -> tuple[Array, np.float32]:
    """A rotation and a factor that bring the users' free coordinates close to valid states."""
    sample = users[rng.choice(len(users), min(ROTATION_SAMPLE, len(users)), replace=False)]
    # Nearly pure states are few, so pulling long vectors toward them leaves the rotation little choice.
    long = sample * (ROTATION_RADIUS / np.maximum(np.linalg.norm(sample, axis=1, keepdims=True), 1e-20))
    states = States(space)
    rotation = np.eye(users.shape[1], dtype=np.float32)
    for _ in range(ROTATIONS):
        rotation = orthogonal_procrustes(long, states.project(long @ rotation))[0]
    depth = 1 - space.dimension * space.eigenvalues(states.whole(transform(users, rotation))).min(axis=1)
    return rotation, np.float32(1 / max(np.quantile(depth, 1 - trimmed), 1e-4))
