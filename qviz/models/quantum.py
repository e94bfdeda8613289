"""The operator models: quantum, its classical special case, and the same fit with no constraints."""

import math
from dataclasses import replace

import numpy as np

from qviz.dataset import Dataset
from qviz.models import derived
from qviz.models.base import Model
from qviz.models.features import Features
from qviz.models.kind import GOALS, Dimensions, Method, ModelKind, side_dimensions, vector_dimensions
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.models.preferences import Curve
from qviz.models.published import LeastSquares, fit_published
from qviz.models.ranking import Affinity, affordable_side, fit_ranking
from qviz.models.rating import Posterior, Targets, fit_variational
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.variational import Beliefs, Prior
from qviz.operators.space import Space
from qviz.progress import Progress

# Methods that make a nonnegative model from a fitted one: the kind of that source, and the step.
_DERIVED = {"kolmogorov": ("nonnegative", derived.kolmogorov), "recovered": ("quantum", derived.recovered)}


def default_dimension(data: Dataset, settings: Settings) -> int:
    """The dimension that the data can pay for. The priors prune what it does not need."""
    if settings.method == "published":
        side = 6 if settings.goal == "ranking" else 2
    elif settings.goal == "ranking":
        side = affordable_side(data)
    elif settings.goal == "distribution":  # habits of answering take up room, and each answer costs time
        side = 4
    else:
        per_row = len(data) / (np.count_nonzero(data.user_counts) + np.count_nonzero(data.item_counts))
        side = int(np.clip(round(2.2 + 0.75 * math.log(per_row)), 2, 5))
    return side**2 if settings.model_kind.operators == "diagonal" else side


def fit_operators(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """Fit states and effects to the data, by the method and for the goal that `settings` name."""
    settings = start.pinned(settings) if start else settings
    if settings.method in _DERIVED:
        source = fit_operators(data, _source(settings), progress, start)
        assert isinstance(source, OperatorModel)
        _, derive = _DERIVED[settings.method]
        return derive(source, settings)
    space = _space(data, settings)
    if settings.method == "published":
        return fit_published(data, settings, space, progress, start)
    if settings.goal == "ranking":
        return fit_ranking(data, settings, space, progress, start)
    return fit_variational(data, settings, space, progress, start)


def _source(settings: Settings) -> Settings:
    """The model that a derived one is made from; any other is its own source."""
    if settings.method not in _DERIVED:
        return settings
    return replace(settings, kind=_DERIVED[settings.method][0], method="default")


def _space(data: Dataset, settings: Settings) -> Space:
    dimension = settings.dimension or default_dimension(data, settings)
    return Space(dimension, diagonal=settings.model_kind.operators == "diagonal")


def _floats_per_row(data: Dataset, settings: Settings) -> int:
    """A ranking fit keeps a few copies of each factor; the others a covariance, and the row's features."""
    size = _space(data, _source(settings)).size
    return 6 * size if settings.goal == "ranking" else size * size + 300


def _nonnegative_dimensions(settings: Settings) -> Dimensions:
    """A recovered model has the dimension of the quantum model that it comes from."""
    return side_dimensions(settings) if settings.method == "recovered" else vector_dimensions(settings)


_METHODS = {"default": Method("default"), "published": Method("Algorithm 1 as published", ("ranking", "rating"))}

QUANTUM = ModelKind(
    name="quantum",
    title="Quantum",
    about=(
        "Each person is a mixture of tastes, held in a small matrix, and each item a question put to it. "
        "It runs on an ordinary computer; “quantum” names only its mathematics."
    ),
    goals=GOALS,
    fit=fit_operators,
    carry_on=fit_operators,
    methods=_METHODS,
    dimensions=side_dimensions,
    floats_per_row=_floats_per_row,
    operators="full",
    saved_types={
        "operator model": OperatorModel,
        "categorical model": CategoricalModel,
        "space": Space,
        "affinity": Affinity,
        "preference curve": Curve,
        "posterior": Posterior,
        "least squares": LeastSquares,
        "targets": Targets,
        "features": Features,
        "beliefs": Beliefs,
        "prior": Prior,
    },
)
NONNEGATIVE = ModelKind(
    name="nonnegative",
    title="Nonnegative",
    about="Each person is a mixture of fixed stereotypes. It is the quantum model's classical special case.",
    goals=GOALS,
    fit=fit_operators,
    carry_on=fit_operators,
    methods=_METHODS | {"kolmogorov": Method("rounded to 0 and 1"), "recovered": Method("recovered from quantum")},
    dimensions=_nonnegative_dimensions,
    floats_per_row=_floats_per_row,
    operators="diagonal",
    saved_types={"imitation": derived.Imitation},
)
UNCONSTRAINED = ModelKind(
    name="unconstrained",
    title="Unconstrained",
    about=(
        "It is the quantum fit with the rules for states and effects switched off: where the two are level, the "
        "accuracy comes from the fitting method, and the quantum structure adds only meaning."
    ),
    goals=("ranking", "rating"),
    fit=fit_operators,
    carry_on=fit_operators,
    role="baseline",
    dimensions=side_dimensions,
    floats_per_row=_floats_per_row,
)
