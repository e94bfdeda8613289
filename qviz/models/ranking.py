"""The goal "ranking": every unrated pair counts as a known zero, so all users share one G.

With the constraints off, ridge least squares has a closed form in the patterns of `patterns.py`, so the fit starts
there. That solution is only fixed up to a rotation and a scale. The rotation is chosen to bring the users close to
valid states, which is what gives eigenvectors and axes a meaning; the scale is the largest that keeps every effect,
and most users, valid. Every user's constrained problem is then solved against those effects.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array, Dataset, Scale
from qviz.models.base import Model
from qviz.models.derived import source_rule
from qviz.models.kind import largest_side
from qviz.models.operator_model import StateRule, model_class
from qviz.models.patterns import CROWD_RATINGS, Patterns, find_patterns, noise_weights
from qviz.models.preferences import CHOICES, PLAIN, Curve, preferences
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.tag_matches import placed_by_tags
from qviz.models.validation import Validation, popularity_weights, surest
from qviz.numerics.parallel import product
from qviz.numerics.svd import principal_axes, transform, unit_rows
from qviz.operators.feasible import States
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space
from qviz.progress import Progress

USER_DAMPING = 0.35  # see `patterns.py`, also for how it was chosen
USUAL_SIDE = 10  # of the operators: 99 patterns, beyond which dense data gains little
ROWS_PER_PATTERN = 4  # on the table's shorter side; more patterns would only copy the ratings back
TRIAL_PASSES = 5  # of subspace iteration from a random start, without the ratings that are set aside
PASSES = 3  # with all ratings, starting from the trial's result
# From an earlier model. Among the weakest patterns every pass moves something, so a small change gets few.
CARRIED_PASSES = 1
CHANGE_PER_PASS = 0.02  # the share of changed ratings that earns one more, up to TRIAL_PASSES
WEAKEST = 10  # patterns, whose mean follows the level of noise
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
    noise: float = 0.0  # as tuned, for a later fit to keep; 0 in older files
    tilt: float = 0.0  # likewise
    floor: float = 0.0  # likewise: the first singular value left out

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        counts = np.diff(ratings.indptr).astype(np.float32)[:, None]
        linear = product(preferences(ratings, self.scale, self.curve), self.pulls) - counts * self.crowd
        return RowProblems(self.gram, (linear / (counts + CROWD_RATINGS))[:, None])


def affordable_side(data: Dataset, most: int = USUAL_SIDE) -> int:
    """The largest side of the operators, up to `most`, whose patterns the data can pay for."""
    return int(np.clip(math.isqrt(data.shorter_side // ROWS_PER_PATTERN + 1), 2, most))


def earlier_rule(start: Start | None) -> Affinity | None:
    """The earlier model's rule, if it records what was tuned and that still stands."""
    if start is None or not start.keeps_choices:
        return None
    rule = source_rule(start.model)
    return rule if isinstance(rule, Affinity) and rule.noise else None


def earlier_items(start: Start) -> Array:
    """The earlier model's patterns (items, K − 1) as it turned them, but for a factor. Unrated items have zeros."""
    rule = source_rule(start.model)
    assert isinstance(rule, Affinity)
    items = start.rows("items", rule.pulls / noise_weights(start.model.data)[:, None] ** 2)
    return np.asarray(items * start.known("items")[:, None])


class Search:
    """Finds the patterns twice: in a trial without some ratings, which choose the settings, and then with them all."""

    def __init__(self, data: Dataset, settings: Settings, damping: float, progress: Progress) -> None:
        self.data, self.settings, self.damping, self.progress = data, settings, damping, progress
        self.rng = np.random.default_rng(settings.seed)
        self.history: list[float] = []

    @cached_property
    def validation(self) -> Validation | None:
        return Validation.of(self.data, self.settings.seed)

    def trial(self, count: int, start: Patterns | None = None) -> Patterns:
        """The patterns of the ratings that are not set aside."""
        rest = self.validation.rest if self.validation else self.data
        axes = start.axes if start else None
        return find_patterns(rest, count, self.damping, self.rng, TRIAL_PASSES, self._passed, axes)

    def final(self, trial: Patterns) -> Patterns:
        """The patterns of all ratings."""
        passes = self.settings.sweeps or PASSES
        return find_patterns(self.data, len(trial.values), self.damping, self.rng, passes, self._passed, trial.axes)

    def carried_on(self, start: Start, earlier: Affinity) -> Patterns:
        """The patterns of all ratings, from those of an earlier model and with no trial."""
        weighted = earlier_items(start) * start.rows("items", noise_weights(start.model.data))[:, None]
        axes = unit_rows(transform(weighted, principal_axes(weighted)[1]).T).T
        passes = min(CARRIED_PASSES + int(start.changed / len(self.data) / CHANGE_PER_PASS), TRIAL_PASSES)
        found = find_patterns(self.data, earlier.space.size, self.damping, self.rng, passes, self._passed, axes)
        # The pattern that marks the noise was not kept, and so few passes would find too weak a one.
        before = np.linalg.eigvalsh(earlier.gram)[::-1]
        weakest = np.flatnonzero(before > earlier.noise * earlier.floor)[-WEAKEST:]
        if not len(weakest):
            return found
        floor = max(earlier.floor * found.values[weakest].sum() / before[weakest].sum(), found.values[-1])
        return replace(found, values=np.append(found.values[:-1], np.float32(floor)))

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


def fit_ranking(
    data: Dataset, settings: Settings, space: Space, progress: Progress, start: Start | None = None
) -> Model:
    """Fit states and effects in `space` to the data's preferences, as the module's docstring describes.

    Unless `settings` give the dimension, the space grows where the data has more patterns than it holds.
    """
    search = Search(data, settings, USER_DAMPING, lambda share, doing: progress(0.8 * share, doing))
    if start and (earlier := earlier_rule(start)):
        patterns, noise, tilt = search.carried_on(start, earlier), earlier.noise, earlier.tilt
    else:
        space, patterns, noise, tilt = _tuned(search, space)

    progress(0.8, "Turning the patterns into states and effects")
    found = operators(data, settings, space, patterns, noise, search.rng, tilt=tilt, trimmed=TRIMMED, start=start)
    progress(0.9, "Solving each user's state")
    users = found.rule.place(data.matrix())
    history = tuple(search.history)
    return model_class(settings)(data, settings, space.dimension, users, found.effects, found.rule, history=history)


def _tuned(search: Search, space: Space) -> tuple[Space, Patterns, float, float]:
    """The space, the patterns, the level of noise and the tilt, as the ratings set aside choose them."""
    trial = search.trial(space.size)
    noise = search.noise(trial)
    side = affordable_side(search.data, largest_side("ranking"))
    if search.settings.dimension is None and side**2 > space.size and search.wants_more(trial, noise):
        space = Space(side**2 if space.diagonal else side, space.diagonal)
        trial = search.trial(space.size, trial)
        noise = search.noise(trial)
    tilt = TILTS[surest(search.merits(trial, noise, TILTS))]
    return space, search.final(trial), noise, tilt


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
    start: Start | None = None,
) -> Operators:
    """Rotate and scale the patterns into valid effects. An item with no ratings is placed by its tags.

    `tilt` is as in TILTS, and `trimmed` as in TRIMMED. The effects keep the orientation of `start`.
    """
    roots = np.sqrt(patterns.gains(noise))
    users, items = patterns.users[data.user_counts > 0, :-1] * roots, patterns.items[:, :-1] * roots
    rotation = np.eye(len(roots), dtype=np.float32)
    if start and (before := earlier_items(start)).shape == items.shape:
        rotation = orthogonal_procrustes(items, before)[0]
    if not (start and start.keeps_dimension):
        rotation = _toward_states(users, rotation, space, rng)
    stretch = _stretch(transform(users, rotation), space, trimmed)
    items = placed_by_tags(data, transform(items, rotation))
    pulls = items * (stretch * patterns.item_weights[:, None] ** 2)
    gram = ((rotation.T * patterns.values[:-1]) @ rotation).astype(np.float32)
    constrained, crowd = bool(settings.model_kind.operators), patterns.popularity @ pulls
    rule = Affinity(
        space, constrained, data.scale, gram, pulls, crowd, CHOICES, noise, tilt, float(patterns.values[-1])
    )

    effects = np.outer(patterns.popularity, space.identity)
    effects[:, 1:] = items / stretch
    effects *= popularity_weights(data, tilt)[:, None]
    spectrum = space.eigenvalues(effects)
    lowest = float(min(spectrum.min(), 0))
    span = max(float(max(spectrum.max(), 0)) - lowest, 1e-12)
    return Operators((effects - lowest * space.identity) / span, rule, lowest, span)


def _toward_states(users: Array, rotation: Array, space: Space, rng: np.random.Generator) -> Array:
    """From this rotation on, one that brings the users' free coordinates close to valid states."""
    sample = users[rng.choice(len(users), min(ROTATION_SAMPLE, len(users)), replace=False)]
    # Nearly pure states are few, so pulling long vectors toward them leaves the rotation little choice.
    long = sample * (ROTATION_RADIUS / np.maximum(np.linalg.norm(sample, axis=1, keepdims=True), 1e-20))
    states = States(space)
    for _ in range(ROTATIONS):
        rotation = orthogonal_procrustes(long, states.project(long @ rotation))[0]
    return rotation


def _stretch(users: Array, space: Space, trimmed: float) -> np.float32:
    """The largest factor on the users' free coordinates that leaves all but a share `trimmed` of them valid."""
    depth = 1 - space.dimension * space.eigenvalues(States(space).whole(users)).min(axis=1)
    return np.float32(1 / max(np.quantile(depth, 1 - trimmed), 1e-4))
