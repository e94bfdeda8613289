"""`qviz.fit`: settings by keyword, and a dimension chosen by cross-validation on request."""

from dataclasses import fields
from typing import Any, Literal

from qviz.checks import check_choice
from qviz.dataset import Dataset, InputError
from qviz.evaluation.capacity import cross_validate
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress, quiet


def fit(
    data: Dataset,
    model: str = "quantum",
    goal: str = "ranking",
    seed: int = 0,
    *,
    dimension: int | Literal["cv"] | None = None,
    swap: bool = False,
    progress: Progress = quiet,
    **options: Any,
) -> Model:
    """Fit a recommender. `options` are the other fields of `Settings`; `swap` exchanges users and items first."""
    if not isinstance(data, Dataset):
        raise InputError(f"fit needs a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    for name in options:
        check_choice("An option of fit", name, [field.name for field in fields(Settings) if field.name != "kind"])
    data = data.transposed() if swap else data
    settings = Settings(model, goal, seed, None if dimension == "cv" else dimension, **options)
    return fit_model(data, cross_validate(data, settings, progress) if dimension == "cv" else settings, progress)
