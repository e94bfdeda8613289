"""`qviz.fit`: settings by keyword, a dimension chosen by cross-validation, or carrying on from an earlier model."""

from dataclasses import replace
from typing import Any, Literal

from qviz.dataset import Dataset, InputError
from qviz.evaluation.capacity import cross_validate
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress, quiet
from qviz.updating.previous import carry_on


def fit(
    data: Dataset,
    model: str = "auto",
    goal: str | None = None,
    seed: int | None = None,
    *,
    dimension: int | Literal["cv"] | None = None,
    method: str | None = None,
    sweeps: int | None = None,
    positions: str | None = None,
    metric: str | None = None,
    epsilon: float | None = None,
    swap: bool | None = None,
    previous: Model | None = None,
    progress: Progress = quiet,
) -> Model:
    """Fit a recommender.

    Args:
        data: The ratings, from `qviz.read`.
        model: The kind of model, such as "quantum" or "semantic". By default it is "hybrid" (quantum + neighbours) for
            ranking, and otherwise "quantum". An unknown name gets a list of the others.
        goal: "ranking" (the default) for good lists, "rating" for predicted ratings, "distribution" for each answer's
            chance.
        seed: The same seed gives the same model. The default is 0.
        dimension: The model's size. None lets it follow from the data, and "cv" cross-validates it.
        method: Another way to fit the same kind of model, where it has one.
        sweeps: The number of passes over the data. None lets the fit stop by itself.
        positions: For semantic vectors, how the random positions are drawn: "normal" (the default) or "uniform".
        metric: For semantic vectors, the distance: "euclidean" (the default) or "manhattan".
        epsilon: For semantic vectors, the distortion of distances to allow. It chooses the dimension.
        swap: Exchange users and items first.
        previous: A model of earlier data, to carry on from. Vectors, maps and clusters then stay in place, but for
            what the new ratings move. Options that are left out are that model's, and so are the edits if `data`
            has none.
        progress: Called with the share that is done and a few words. It may raise to stop the fit.

    Returns:
        The fitted model, which holds its data.

    Raises:
        InputError: If an option is invalid, or the data cannot serve the goal, or `previous` is another kind of
            model or has other items.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"fit needs a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    if previous is not None and not isinstance(previous, Model):
        raise InputError(f"previous must be a model from qviz.fit or qviz.load, not a {type(previous).__name__}.")
    if swap is None and previous is not None:
        swap = previous.data.swapped != data.swapped
    if swap:
        data = data.transposed()
    options = {
        "kind": None if model == "auto" else model,
        "goal": goal,
        "seed": seed,
        "dimension": None if dimension == "cv" else dimension,
        "method": method,
        "sweeps": sweeps,
        "positions": positions,
        "metric": metric,
        "epsilon": epsilon,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if previous is None:
        settings = Settings(**given)
        return fit_model(data, cross_validate(data, settings, progress) if dimension == "cv" else settings, progress)
    if dimension == "cv":
        raise InputError('With previous, the dimension is the earlier model\'s. Leave out either it or dimension="cv".')
    settings = _carried_settings(previous.settings, given)
    return carry_on(data if data.edits else data.with_edits(previous.data.edits), settings, previous, (), progress)


def _carried_settings(earlier: Settings, given: dict[str, Any]) -> Settings:
    """Another kind or goal takes nothing over, so that the refusal names that difference and no other."""
    is_same = given.get("kind", earlier.kind) == earlier.kind and given.get("goal", earlier.goal) == earlier.goal
    return replace(earlier, **given) if is_same else Settings(**given)
