"""How error changes with a model's size: for choosing the dimension, and for seeing overfitting happen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.dataset import Dataset, InputError
from qviz.evaluation import metrics
from qviz.evaluation.comparison import compare
from qviz.evaluation.splits import Split
from qviz.models import check_goal, fit_model
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel
from qviz.models.settings import Settings
from qviz.progress import Progress, part, quiet

ERRORS = {"ranking": "1 − nDCG@10", "rating": "RMSE", "distribution": "Log-loss"}
SPARSE_USERS = 1000  # in the overfitting experiment, which fits eight models while someone waits
SPARSE_PER_USER = 5  # ratings; fewer than even a model of dimension 3 has parameters


def cross_validate(data: Dataset, settings: Settings, progress: Progress = quiet) -> Settings:
    """These settings with the dimension that does best in three-fold cross-validation."""
    if not settings.dimensions.trials:
        raise InputError(f"The {settings.kind} model has no dimension to choose.")
    candidates = [replace(settings, dimension=dimension) for dimension in settings.dimensions.trials]
    ranked = compare(data, candidates, Split("kfold", folds=3, seed=settings.seed), progress=progress).results
    by_title = {candidate.title: candidate for candidate in candidates}
    return next(by_title[result.name] for result in ranked if result.name in by_title)


def error_by_dimension(data: Dataset, goal: str, progress: Progress = quiet) -> pd.DataFrame:
    """Training and held-out error of quantum and nonnegative models of growing size."""
    kinds = [Settings("quantum", goal), Settings("nonnegative", goal)]
    tried = [replace(settings, dimension=dimension) for settings in kinds for dimension in settings.dimensions.trials]
    return _errors(*next(Split().parts(data)), tried, progress)


def overfitting(data: Dataset, progress: Progress = quiet) -> tuple[pd.DataFrame, float]:
    """The warning of the paper's §8, on a few ratings from each of some users.

    Gives the errors of Algorithm 1 and of the default fit, and the held-out error of always guessing the mean.
    """
    check_goal(data, "rating")
    rng = np.random.default_rng(0)
    able = np.flatnonzero(data.user_counts > 1)
    some = data.subset(np.isin(data.user_rows, rng.choice(able, min(len(able), SPARSE_USERS), replace=False)))
    order = np.lexsort((rng.random(len(some)), some.user_rows))
    shown = np.empty(len(some), bool)
    quota = np.minimum(SPARSE_PER_USER, some.user_counts - 1)
    shown[order] = np.arange(len(some)) - some.user_starts[some.user_rows] < quota[some.user_rows]
    train = some.subset(shown)
    test = some.subset(~shown & (train.item_counts[some.item_rows] > 0))
    if not len(test):
        raise InputError("This needs users who rated several items that others rated too.")
    methods = ("published", "default")
    tried = [Settings("quantum", "rating", dimension=d, method=method) for method in methods for d in (2, 3, 4, 5)]
    guess = metrics.rating_errors(np.full(len(test), train.values.mean()), test)["RMSE"].value
    return _errors(train, test, tried, progress), guess


def _errors(train: Dataset, test: Dataset, tried: Sequence[Settings], progress: Progress) -> pd.DataFrame:
    rows = []
    for number, settings in enumerate(tried):
        model = fit_model(train, settings, part(progress, number, len(tried), settings.title))
        name = replace(settings, dimension=None).title
        rows.append((name, model.dimension, model.parameters, _error(model, train), _error(model, test)))
    return pd.DataFrame(rows, columns=["Model", "Dimension", "Parameters", "Training", "Held out"])


def _error(model: Model, ratings: Dataset) -> float:
    if isinstance(model, CategoricalModel):
        return metrics.log_loss(model.chances(ratings.user_rows, ratings.item_rows), ratings).value
    if model.settings.goal == "rating":
        return metrics.rating_errors(model.predict_rows(ratings.user_rows, ratings.item_rows), ratings)["RMSE"].value
    return 1 - metrics.ranking_scores(model, ratings, 10, hide_rated=ratings is not model.data).ndcg.value
