"""Quantum + neighbours, the default for ranking: operators for the broad tastes, and a regression for what they miss.

Let x be a user's shares of preference and l their affinities, which follow from tr(ρE). The score of item j is

    (l_j + Σ_k (x_k − l_k) · B_kj) · (n_j + 1)^tilt.

Column j of the sparse B is a nonnegative ridge regression of j on its neighbours: the items whose covariance with j
is largest once the operators' patterns are taken off. There is nothing quantum about B. The ridge and the tilt are
chosen on ratings set aside.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import Model
from qviz.models.kind import ModelKind, side_dimensions
from qviz.models.neighbours import NeighbourModel, Neighbours
from qviz.models.operator_model import OperatorModel
from qviz.models.patterns import Patterns
from qviz.models.preferences import scaled
from qviz.models.ranking import Search, affordable_side, earlier_rule, operators
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.validation import Validation, popularity_weights, summit
from qviz.numerics.parallel import product
from qviz.numerics.partners import strongest_partners
from qviz.operators.space import Space
from qviz.progress import Progress

NEIGHBOURS = 96  # of each item; twice as many gained under 1% on any of seven data sets
TRIAL_NEIGHBOURS = 48  # the settings that suit them are the same, at a third of the cost
# These three did best over ratings set aside from the training parts of those data sets.
USER_DAMPING = 0.22  # see `patterns.py`; a regression has more use for heavy users than the patterns alone do
ITEM_DAMPING = 0.25  # the regression weighs an item by (n + 1) to minus this power
SHARPNESS = 1.25  # the power that weights are raised to, keeping their sum: a ridge spreads a sequel's weight too thin
NOISES = (1.0, 0.8, 1.25)  # see `Search.noise`; the neighbours make up for a rough choice
RIDGES = (2.0, 6.0, 18.0, 54.0)  # that are tried, in units of the mean weighted variance
TILTS = (-0.2, -0.075, 0.05)  # that are tried: powers of an item's number of ratings
USUAL_RIDGE = 8.0  # this and the next stand unless the ratings set aside speak against them
USUAL_TILT = -0.075


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HybridModel(NeighbourModel, OperatorModel):
    """Valid states and effects, which feed maps and tag trees, and neighbours, which only add to the scores."""

    ridge: float
    tilt: float


def fit_hybrid(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """Fit the operators and the regression on neighbours, as the module's docstring describes."""
    settings = start.pinned(settings) if start else settings
    space = Space(settings.dimension or affordable_side(data))
    search = Search(data, settings, USER_DAMPING, lambda share, doing: progress(0.4 * share, doing))
    if start and isinstance(start.model, HybridModel) and (earlier := earlier_rule(start)):
        patterns = search.carried_on(start, earlier)
        noise, ridge, tilt = earlier.noise, start.model.ridge, start.model.tilt
    else:
        patterns, noise, ridge, tilt = _tuned(search, space, lambda share, doing: progress(0.4 + share / 4, doing))
    (weights,) = _regressions(
        data, patterns, noise, NEIGHBOURS, [ridge], lambda share, doing: progress(0.65 + share / 5, doing)
    )

    progress(0.85, "Turning the patterns into states and effects")
    # No user is trimmed to a valid state: those furthest out are the niches, whose lists would suffer.
    found = operators(data, settings, space, patterns, noise, search.rng, start=start)
    tilts = popularity_weights(data, tilt)
    affinities = found.span * found.effects + found.lowest * space.identity
    score_factors = _corrected(affinities, weights) * tilts[:, None]
    weights.data *= tilts[weights.indices]
    progress(0.9, "Solving each user's state")
    return HybridModel(
        data,
        settings,
        space.dimension,
        found.rule.place(data.matrix()),
        found.effects,
        found.rule,
        history=tuple(search.history),
        score_factors=score_factors,
        neighbours=Neighbours.of(weights, patterns.popularity @ weights, data.scale),
        ridge=ridge,
        tilt=tilt,
    )


def _tuned(search: Search, space: Space, progress: Progress) -> tuple[Patterns, float, float, float]:
    """The patterns, and the level of noise, the ridge and the tilt as the ratings set aside choose them."""
    trial = search.trial(space.size)
    noise = search.noise(trial, NOISES)
    patterns = search.final(trial)
    if not search.validation:
        return patterns, noise, USUAL_RIDGE, USUAL_TILT
    return patterns, noise, *_choose(search.validation, trial, noise, progress)


def _regressions(
    data: Dataset, patterns: Patterns, noise: float, most: int, ridges: Sequence[float], progress: Progress
) -> Iterator[sparse.csr_array]:
    """B for each of the ridges, with at most this many neighbours for an item."""
    item_weights = popularity_weights(data, -ITEM_DAMPING)
    weighted = scaled(patterns.liking, patterns.user_weights, item_weights)
    left, right = (factor * item_weights[:, None] for factor in patterns.explained(noise))
    partners = strongest_partners(
        weighted, most, (left, right), lambda share: progress(share, "Finding each item's neighbours")
    )
    variances = np.bincount(weighted.indices, weighted.data**2, data.n_items)
    unit = max(variances[data.item_counts > 0].mean(), 1e-9)
    unexplained = np.maximum(variances - np.einsum("ik,ik->i", left, right), 0)
    for weights in partners.regress(np.array([unexplained + ridge * unit for ridge in ridges])):
        sharp = weights**SHARPNESS
        sharp *= (weights.sum(axis=1) / np.maximum(sharp.sum(axis=1), 1e-30) / item_weights)[:, None]
        yield partners.matrix(sharp * item_weights[partners.columns])


def _corrected(factors: Array, weights: sparse.csr_array) -> Array:
    """The item factors that give l − lB, from those that give l."""
    return np.asarray(factors - product(weights.T.tocsr(), factors))


def _choose(validation: Validation, trial: Patterns, noise: float, progress: Progress) -> tuple[float, float]:
    """The ridge and the tilt that rank the likes set aside best."""
    users, items = trial.factors(noise, validation.users)
    scale, ratings = validation.rest.scale, validation.ratings

    def merits(weights: sparse.csr_array) -> Array:
        corrected, neighbours = _corrected(items, weights), Neighbours.of(weights, trial.popularity @ weights, scale)
        return validation.merits(lambda block: neighbours.add_votes(users[block] @ corrected.T, ratings[block]), TILTS)

    tried = [
        merits(weights) for weights in _regressions(validation.rest, trial, noise, TRIAL_NEIGHBOURS, RIDGES, progress)
    ]
    log_ridge, tilt = summit(np.array(tried), np.log(RIDGES), np.array(TILTS), (np.log(USUAL_RIDGE), USUAL_TILT))
    return float(np.exp(log_ridge)), tilt


def _floats_per_row(data: Dataset, settings: Settings) -> int:
    """A few copies of each factor and, for the items alone, of their neighbours."""
    neighbours = 8 * NEIGHBOURS * data.n_items // (data.n_users + data.n_items)
    return 6 * (settings.dimension or affordable_side(data)) ** 2 + neighbours


HYBRID = ModelKind(
    name="hybrid",
    title="Quantum + neighbours",
    about=(
        "The quantum model finds the broad tastes, and an ordinary regression on each item's neighbours adds the "
        "sequels and niches that it misses."
    ),
    goals=("ranking",),
    fit=fit_hybrid,
    carry_on=fit_hybrid,
    dimensions=side_dimensions,
    floats_per_row=_floats_per_row,
    operators="full",
    saved_types={"hybrid model": HybridModel, "neighbours": Neighbours},
)
