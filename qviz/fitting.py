"""`qviz.fit`: settings by keyword, and a dimension chosen by cross-validation on request."""

from typing import Literal

from qviz.dataset import Dataset, InputError
from qviz.evaluation.capacity import cross_validate
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress, quiet


def fit(
    data: Dataset,
    model: str = "auto",
    goal: str = "ranking",
    seed: int = 0,
    *,
    dimension: int | Literal["cv"] | None = None,
    method: str = "default",
    sweeps: int | None = None,
    positions: str = "normal",
    metric: str = "euclidean",
    epsilon: float | None = None,
    swap: bool = False,
    progress: Progress = quiet,
) -> Model:
    """Fit a recommender.

    Args:
        data: The ratings, from `qviz.read`.
        model: The kind of model, such as "quantum" or "semantic". By default it is "hybrid" (quantum + neighbours) for
            ranking, and otherwise "quantum". An unknown name gets a list of the others.
        goal: "ranking" for good lists, "rating" for predicted ratings, "distribution" for each answer's chance.
        seed: The same seed gives the same model.
        dimension: The model's size. None lets it follow from the data, and "cv" cross-validates it.
        method: Another way to fit the same kind of model, where it has one.
        sweeps: The number of passes over the data. None lets the fit stop by itself.
        positions: For semantic vectors, how the random positions are drawn: "normal" or "uniform".
        metric: For semantic vectors, the distance: "euclidean" or "manhattan".
        epsilon: For semantic vectors, the distortion of distances to allow. It chooses the dimension.
        swap: Exchange users and items first.
        progress: Called with the share that is done and a few words. It may raise to stop the fit.

    Returns:
        The fitted model, which holds its data.

    Raises:
        InputError: If an option is invalid, or the data cannot serve the goal.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"fit needs a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    if swap:
        data = data.transposed()
    given_dimension = None if dimension == "cv" else dimension
    settings = Settings(model, goal, seed, given_dimension, method, sweeps, positions, metric, epsilon)
    if dimension == "cv":
        settings = cross_validate(data, settings, progress)
    return fit_model(data, settings, progress)
