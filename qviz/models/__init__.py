"""Recommenders behind one interface: operator models, semantic vectors and baselines."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from qviz.dataset import Dataset, InputError, Scale
from qviz.models import baselines, derived
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel, OperatorModel, answers_of
from qviz.models.published import fit_published
from qviz.models.ranking import fit_ranking, most_patterns
from qviz.models.rating import fit_variational
from qviz.models.semantic import DIMENSION, fit_semantic
from qviz.models.settings import Settings
from qviz.numerics.parallel import single_threaded_blas
from qviz.operators.space import Space
from qviz.progress import Progress, quiet

MOST_MEMORY = 8 * 2**30


def goals_for(data: Dataset) -> list[str]:
    """The goals that make sense for this data's scale."""
    goals = ["ranking", "rating"] if data.scale.kind == "ratings" else ["ranking"]
    try:
        answers_of(data)
    except InputError:
        return goals
    return [*goals, "distribution"]


def check_goal(data: Dataset, goal: str) -> None:
    if goal not in (goals := goals_for(data)):
        needs = "a rating scale" if goal == "rating" else "2 to 21 possible answers"
        raise InputError(
            f"The goal {goal!r} needs {needs}, but the data has {data.scale.describe()}. "
            f"Use {' or '.join(map(repr, goals))}."
        )


@cache
def warm_up(kind: str, goal: str) -> None:
    """Fit a toy, so that compiling and importing are done before a fit is timed."""
    users, items = np.divmod(np.arange(0, 144, 2) + np.arange(72) // 6 % 2, 12)
    ids = [str(number) for number in range(12)]
    fit_model(Dataset.build(ids, ids, users, items, users * items % 3, Scale("ratings", 0, 2, 1)), Settings(kind, goal))


def fit_model(data: Dataset, settings: Settings, progress: Progress = quiet) -> Model:
    if not len(data):
        raise InputError("There are no ratings to fit.")
    check_goal(data, settings.goal)
    _check_memory(data, settings)
    with single_threaded_blas():
        return _FITS.get(settings.kind, _fit_operators)(data, settings, progress)


def default_dimension(data: Dataset, settings: Settings) -> int:
    """The dimension of an operator model: what the data can pay for. The priors prune what it does not need."""
    if settings.method == "published":
        side = 6 if settings.goal == "ranking" else 2
    elif settings.goal == "ranking":
        side = math.isqrt(most_patterns(data) + 1)
    else:
        per_row = len(data) / (np.count_nonzero(data.user_counts) + np.count_nonzero(data.item_counts))
        side = int(np.clip(round(2.2 + 0.75 * math.log(per_row)), 2, 5))
        if settings.goal == "distribution":  # habits of answering take up room, and each answer costs time
            side = 4
    return side**2 if settings.kind == "nonnegative" else side


def _source(settings: Settings) -> Settings:
    """The model that a derived one is made from."""
    kind = {"kolmogorov": "nonnegative", "recovered": "quantum"}.get(settings.method)
    return replace(settings, kind=kind, method="default") if kind else settings


def _space(data: Dataset, settings: Settings) -> Space:
    return Space(settings.dimension or default_dimension(data, settings), settings.kind == "nonnegative")


def _fit_operators(data: Dataset, settings: Settings, progress: Progress) -> Model:
    if settings.method in ("kolmogorov", "recovered"):
        source = _fit_operators(data, _source(settings), progress)
        assert isinstance(source, OperatorModel)
        return (derived.kolmogorov if settings.method == "kolmogorov" else derived.recovered)(source, settings)
    space = _space(data, settings)
    default = fit_ranking if settings.goal == "ranking" else fit_variational
    fitted = (fit_published if settings.method == "published" else default)(data, settings, space, progress)
    kind = CategoricalModel if settings.goal == "distribution" else OperatorModel
    return (Model if settings.kind == "unconstrained" else kind)(data, settings, space.dimension, **fitted)


def _check_memory(data: Dataset, settings: Settings) -> None:
    if settings.kind in _FITS:
        floats = 5 * (settings.dimension or (settings.dimension_range[1] if settings.epsilon else DIMENSION))
    else:
        size = _space(data, _source(settings)).size
        floats = 6 * size if settings.goal == "ranking" else size * size + 300
    needed = 4 * floats * (data.n_users + data.n_items)
    if needed > MOST_MEMORY:
        raise InputError(
            f"This fit would need about {needed / 2**30:.0f} GB, and the limit is {MOST_MEMORY // 2**30} GB. "
            "Choose a smaller dimension, or leave out users and items with few ratings."
        )


_FITS = {
    "semantic": fit_semantic,
    "popularity": baselines.fit_popularity,
    "means": baselines.fit_means,
    "puresvd": baselines.fit_puresvd,
    "svd++": baselines.fit_svdpp,
}
