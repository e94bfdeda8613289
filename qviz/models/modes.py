"""The pure states, or modes, that a state mixes, and the items that a state favours.

A mode is a direction in the model. It can favour items that the person has never liked, so it is no taste of theirs.
"""

import numpy as np

from qviz.catalogue.well_rated import well_rated
from qviz.dataset import Array
from qviz.memo import remembered
from qviz.models.operator_model import OperatorModel

POPULARITY_POWER = 0.25  # of an item's number of ratings; mild, so that neither hits nor rarities fill the lists


@remembered
def mean_state(model: OperatorModel) -> Array:
    """The coordinates (K,) of the mean state of the users who have ratings."""
    return np.asarray(model.user_factors[model.data.user_counts > 0].mean(axis=0))


def modes_of(model: OperatorModel, state: Array) -> tuple[Array, Array, Array]:
    """ρ = Σ λ v v†, strongest first: each mode's number, its weight λ, and the coordinates of v v†.

    In a nonnegative model the modes are the axes, and keep the axes' numbers for everyone.
    """
    space = model.space
    matrix = space.matrices(state)
    if space.diagonal:
        weights, vectors = matrix.diagonal().real, np.eye(len(matrix))
    else:
        weights, vectors = np.linalg.eigh(matrix)
    order = np.argsort(-weights, kind="stable")
    states = np.array([space.coordinates(np.outer(v, v.conj())) for v in vectors.T[order]], np.float32)
    numbers = order if space.diagonal else np.arange(len(order))
    return numbers + 1, weights[order].clip(0), states


def favourites(model: OperatorModel, states: Array, count: int) -> Array:
    """For a state, or for each of several, the well rated items that it likes most beyond the average user."""
    rows = well_rated(model.data)
    lead = (states - mean_state(model)).astype(np.float32) @ model.item_factors[rows].T
    # Without the division, every list would be of the same few hits.
    lead /= model.data.item_counts[rows] ** (
        POPULARITY_POWER if model.settings.goal == "ranking" else -POPULARITY_POWER
    )
    return np.asarray(rows[np.argsort(-lead, kind="stable")[..., :count]])
