"""Measurements behind the paper's bridges: how classical a model is, and what compression costs."""

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.memo import remembered
from qviz.models.operator_model import OperatorModel
from qviz.operators.bridges import common_basis, compress
from qviz.progress import Progress, quiet

PLANTED_SIZE = 1000  # the planted model's dimension: far above those that it is compressed to


@remembered
def off_diagonal(model: OperatorModel) -> tuple[float, float]:
    """The share of the model's variation that no basis makes diagonal, and that share for random operators."""
    dimension = model.space.dimension
    return common_basis(model.space, model.user_factors, model.all_effects, 0)[1], dimension / (dimension + 1)


def sparse_nonnegative(size: int, sparsity: int, rows: int, seed: int = 0) -> tuple[Array, Array]:
    """Simulated states and effects (rows, size). Each user leans to one item's axes, so that scores span 0 to 1."""
    rng = np.random.default_rng(seed)
    effects = rng.permuted(np.tile(np.arange(size) < sparsity, (rows, 1)), axis=1).astype(float)
    lean = rng.random((rows, 1))
    return lean * effects / sparsity + (1 - lean) * rng.dirichlet(np.full(size, 0.01), rows), effects


def compression_errors(sparsity: int, progress: Progress = quiet) -> pd.DataFrame:
    """For each dimension, how far compressing a planted model of this sparsity moves its probabilities."""
    states, effects = sparse_nonnegative(PLANTED_SIZE, sparsity, 100)
    rows = []
    for dimension in (4, 8, 16, 32, 64):
        progress(dimension / 128, f"Compressing to dimension {dimension}")
        small_states, small_effects = (side.reshape(len(side), -1) for side in compress(states, effects, dimension))
        errors = np.abs((small_states @ small_effects.conj().T).real - states @ effects.T)
        rows.append((dimension, errors.mean(), errors.max()))
    return pd.DataFrame(rows, columns=["Dimension", "Mean error", "Largest error"])
