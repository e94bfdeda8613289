"""Recommenders behind one interface (`base.Model`). `registry.py` lists the kinds."""

from functools import cache

import numpy as np

from qviz.dataset import Dataset, InputError, Scale
from qviz.models.base import Model
from qviz.models.operator_model import MOST_ANSWERS, answers_of
from qviz.models.settings import Settings
from qviz.numerics.parallel import single_threaded_blas
from qviz.progress import Progress, quiet

MOST_MEMORY = 8 * 2**30  # bytes; half of what a good laptop has


def goals_for(data: Dataset) -> list[str]:
    """The goals that make sense for this data's scale."""
    goals = ["ranking", "rating"] if data.scale.kind == "ratings" else ["ranking"]
    try:
        answers_of(data)
    except InputError:
        return goals
    return [*goals, "distribution"]


def check_goal(data: Dataset, goal: str) -> None:
    """Raise an InputError, with the goals that would do, unless the data's scale allows this one."""
    if goal not in (goals := goals_for(data)):
        needs = "a rating scale" if goal == "rating" else f"2 to {MOST_ANSWERS} possible answers"
        raise InputError(
            f"The goal {goal!r} needs {needs}, but the data has {data.scale.describe()}. "
            f"Use {' or '.join(map(repr, goals))}."
        )


@cache
def warm_up(kind: str, goal: str) -> None:
    """Fit a toy model of this kind and goal, so that compiling and importing are done before a fit is timed."""
    users, items = np.divmod(np.arange(0, 144, 2) + np.arange(72) // 6 % 2, 12)
    ids = [str(number) for number in range(12)]
    fit_model(Dataset.build(ids, ids, users, items, users * items % 3, Scale("ratings", 0, 2, 1)), Settings(kind, goal))


def fit_model(data: Dataset, settings: Settings, progress: Progress = quiet) -> Model:
    """The model that `settings` describe, fitted to `data`. It raises what `check_fittable` does, before any work."""
    check_fittable(data, settings)
    with single_threaded_blas():
        return settings.model_kind.fit(data, settings, progress)


def check_fittable(data: Dataset, settings: Settings) -> None:
    """Find what stands in the way of a fit.

    Raises:
        InputError: If there are no ratings, the data's scale does not allow the goal, the kind refuses the data, or
            the fit would not fit in memory.
    """
    if not len(data):
        raise InputError("There are no ratings to fit.")
    check_goal(data, settings.goal)
    if reason := settings.model_kind.refusal(data):
        raise InputError(reason)
    needed = 4 * settings.model_kind.floats_per_row(data, settings) * (data.n_users + data.n_items)
    if needed > MOST_MEMORY:
        raise InputError(
            f"This fit would need about {needed / 2**30:.0f} GB, and the limit is {MOST_MEMORY // 2**30} GB. "
            "Choose a smaller dimension, or leave out users and items with few ratings."
        )
