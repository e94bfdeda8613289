"""The goals "rating" and "distribution": targets, starting point and stopping rule for the variational fit."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes

from qviz.dataset import Array, Dataset, Scale
from qviz.models.base import Model
from qviz.models.derived import source_rule, source_states
from qviz.models.features import Features, describe_rows, tag_features
from qviz.models.operator_model import (
    WATCHED,
    CategoricalModel,
    StateRule,
    answer_frequencies,
    answer_numbers,
    answers_of,
    model_class,
)
from qviz.models.preferences import biases, preferences, scaled, with_entries
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.variational import Beliefs, Evidence, Prior, Rows, row_problems
from qviz.numerics.sampling import sample
from qviz.numerics.svd import truncated_svd
from qviz.operators.feasible import Effects, Measurements, States
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space
from qviz.progress import Progress

# The share of [0, 1] that the rating scale takes up. Spread over all of it, the effects of well-liked items
# press against E ⪯ I and cannot tell users apart.
BAND = 1 / 3
# The starting states' distance from I/D, in units of 1/√D. Chances cannot be squeezed into a band, so for a
# distribution the states must spread as far as they can.
RATING_RADIUS = 0.5
DISTRIBUTION_RADIUS = 2.0
SETTLED = 0.01  # the fit stops when a sweep moves predictions by less than this share of the targets' spread
MOST_SWEEPS = 40  # four times what a fit usually takes to settle
STEPS = 3  # of ADMM in a sweep; the next sweep changes the problems anyway
CAUTION = 0.02  # the share of a distribution that goes to the overall frequencies, so no answer is impossible


@dataclass(frozen=True, eq=False)
class Targets:
    """A rating is one outcome with target (value − offset) / slope. A distribution has 1 for the answer given."""

    answers: Array  # empty for ratings
    offset: float
    slope: float

    def evidence(self, ratings: sparse.csr_array) -> Evidence:
        """The targets of these ratings (users × items), with a column for each item and outcome."""
        if not len(self.answers):
            return Evidence(ratings, with_entries(ratings, (ratings.data - self.offset) / self.slope))
        outcomes = len(self.answers)
        columns = ratings.indices * outcomes + answer_numbers(ratings.data, self.answers)
        shape = (ratings.shape[0], ratings.shape[1] * outcomes)
        return Evidence(ratings, sparse.csr_array((np.ones_like(ratings.data), columns, ratings.indptr), shape))


@dataclass(frozen=True, eq=False)
class Posterior(StateRule):
    scale: Scale
    targets: Targets
    features: Features
    items: Beliefs
    prior: Prior

    def user_tags(self, data: Dataset) -> Array:
        return tag_features(data, "users")

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        sums = self.targets.evidence(ratings).sums(self.items, slice(0, ratings.shape[0]))
        return row_problems(*sums, self.prior, self.features.of(preferences(ratings, self.scale), tags))


def fit_variational(
    data: Dataset, settings: Settings, space: Space, progress: Progress, earlier: Start | None = None
) -> Model:
    """Fit states and effects in `space` to the data's values, by alternating variational updates of items and users."""
    rng = np.random.default_rng(settings.seed)
    categorical = settings.goal == "distribution"
    constrained = bool(settings.model_kind.operators)
    slope = (data.scale.high - data.scale.low or 1.0) / BAND
    answers = answers_of(data) if categorical else np.zeros(0)
    targets = Targets(answers, float(data.values.mean() - slope / 2), slope)
    outcomes = max(len(answers), 1)

    progress(0.02, "Studying who rated what")
    by_user = targets.evidence(data.matrix())
    transposed = by_user.targets.T.tocsr()
    by_item = Evidence(by_user.rated.T.tocsr() if categorical else transposed, transposed)
    features, user_features, item_features = describe_rows(data, by_user.rated, by_item.rated, rng, _patterns(earlier))
    make_start = _start_distribution if categorical else _start_rating
    start = make_start(data, by_user, space, rng)
    if earlier and earlier.model.dimension == space.dimension:
        states = earlier.rows("users", source_states(earlier.model)[:, 1:])
        if not categorical:  # the usual guess, turned: from the earlier states themselves, a chain of fits overfits
            states = start.states @ orthogonal_procrustes(start.states, states)[0]
        start = replace(start, states=states)
    user_prior, item_prior = start.priors(space, user_features.shape[1], item_features.shape[1])
    users = Rows(by_user, user_features, user_prior, States(space) if constrained else None)
    effects = Measurements(space) if categorical else Effects(space)
    items = Rows(by_item, item_features, item_prior, effects if constrained else None)

    freedom = len(data) * max(outcomes - 1, 1)
    most = settings.sweeps or MOST_SWEEPS
    watched = sample(len(data), WATCHED)
    watched_users = np.searchsorted(data.user_starts, watched, side="right") - 1
    watched_columns, wanted = by_user.targets.indices[watched], by_user.targets.data[watched]
    user_beliefs = Beliefs.certain(States(space).whole(start.states))
    tolerance = SETTLED * np.sqrt(start.variance / outcomes)
    before = np.zeros(len(watched))
    history = []
    for sweep in range(1, most + 1):
        progress(0.1 + 0.85 * max(sweep / most, sweep / (sweep + 5)), f"Sweep {sweep}")
        item_beliefs = items.update(user_beliefs, freedom, 2 * STEPS if categorical else STEPS)
        now = np.vecdot(user_beliefs.means[watched_users], item_beliefs.means[watched_columns])
        history.append(_root_mean_square(now - wanted) * (1 if categorical else slope))
        settled = not settings.sweeps and _root_mean_square(now - before) < tolerance
        if settled or sweep == most:
            break
        user_beliefs = users.update(item_beliefs, freedom, STEPS)
        before = now

    rule = Posterior(space, constrained, data.scale, targets, features, item_beliefs, users.prior)
    states = rule.place(by_user.rated, rule.user_tags(data))
    model = model_class(settings)(
        data, settings, space.dimension, states, item_beliefs.means, rule, targets.offset, slope, tuple(history)
    )
    if not categorical:
        return model
    cautious = np.outer(answer_frequencies(data), space.identity)
    mixed = (1 - CAUTION) * item_beliefs.means.reshape(data.n_items, outcomes, -1) + CAUTION * cautious
    return CategoricalModel.with_effects(model, mixed.astype(np.float32))


def _patterns(earlier: Start | None) -> Array | None:
    """The earlier model's patterns of who rated what, for each item."""
    rule = source_rule(earlier.model) if earlier else None
    return earlier.rows("items", rule.features.patterns) if earlier and isinstance(rule, Posterior) else None


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


@dataclass(frozen=True)
class _Guess:
    states: Array  # (users, K − 1)
    typical_item: Array  # (Z, K)
    variance: float  # of the targets
    radius: float

    def priors(self, space: Space, user_features: int, item_features: int) -> tuple[Prior, Prior]:
        free = space.size - 1
        reach = self.radius**2 / space.dimension
        noise = 0.7 * self.variance
        user_precision = np.eye(free, dtype=np.float32) * (free / reach)
        user_prior = Prior(np.zeros((user_features, free), np.float32), user_precision, noise, float(space.mixed[0]))
        # At first an item's level, and its taste term, may each explain a small part of the variance.
        item_precision = np.diag([1 / (0.15 * space.dimension), *[reach / 0.1] * free]) / self.variance
        coefficients = np.zeros((item_features, self.typical_item.size), np.float32)
        coefficients[0] = self.typical_item.ravel()
        return user_prior, Prior(coefficients, item_precision.astype(np.float32), noise, 0.0)


def _tastes(data: Dataset, residuals: Array, count: int, rng: np.random.Generator) -> Array:
    """The users' leading singular coordinates in what the means leave unexplained."""
    user_weights, item_weights = (data.user_counts + 10.0) ** -0.25, (data.item_counts + 10.0) ** -0.25
    matrix = scaled(data.matrix(residuals), user_weights, item_weights)
    return np.asarray(truncated_svd(matrix, matrix.T.tocsr(), count, rng, passes=3)[0] * user_weights[:, None])


def _spread(columns: Array, data: Dataset, space: Space, radius: float) -> Array:
    wanted = radius / np.sqrt(space.dimension * (space.size - 1))
    return np.asarray(columns * wanted / (columns[data.user_counts > 0].std(axis=0) + 1e-6), np.float32)


def _start_rating(data: Dataset, evidence: Evidence, space: Space, rng: np.random.Generator) -> _Guess:
    """The first free coordinate starts as the user's generosity, to which every item responds alike."""
    values = evidence.targets.data
    generosity, _, residuals = biases(data, values)
    states = _spread(
        np.column_stack([generosity, _tastes(data, residuals, space.size - 2, rng)]),
        data,
        space,
        RATING_RADIUS,
    )
    typical = values.mean() * space.identity
    typical[1] = generosity.std() / (states[:, 0].std() + 1e-9)
    return _Guess(states, typical[None], max(float(values.var()), 1e-4), RATING_RADIUS)


def _start_distribution(data: Dataset, evidence: Evidence, space: Space, rng: np.random.Generator) -> _Guess:
    """The diagonal starts as the user's habit of answering, and the effect of each answer as its share of the axes."""
    answers = answers_of(data)
    dim = space.dimension
    frequencies = answer_frequencies(data)
    given = answer_numbers(data.values, answers)
    # The axes divide the cumulative frequency evenly, so I/D is the average user.
    edges = np.concatenate([[0], np.cumsum(frequencies)]) * dim
    shares = np.diff(np.clip(edges[:, None] - np.arange(dim), 0, 1), axis=0)
    habits = sparse.csr_array((np.ones(len(data)), (data.user_rows, given)), (data.n_users, len(answers))).toarray()
    habits = (habits + 10 * frequencies) / (data.user_counts + 10)[:, None]
    states = ((habits / frequencies / dim) @ shares @ space.axes)[:, 1:]
    # Tastes take the coordinates that the habits leave empty.
    taken = min(len(answers), dim) - 1
    spare = np.linalg.svd(shares @ space.axes[:, 1:])[2][taken:]
    values = data.values if data.scale.kind == "ratings" else rng.standard_normal(len(answers))[given]
    states += _spread(_tastes(data, biases(data, values)[2], len(spare), rng), data, space, DISTRIBUTION_RADIUS) @ spare
    variance = (1 - frequencies @ frequencies) / (len(answers) - 1)
    return _Guess(states.astype(np.float32), shares @ space.axes, float(variance), DISTRIBUTION_RADIUS)
