"""The sparse search and regression, against dense NumPy and SciPy's nonnegative least squares."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import nnls

from qviz.numerics import partners
from qviz.numerics.partners import strongest_partners


def signed(shape, density, seed):
    rng = np.random.default_rng(seed)
    return sparse.csr_array((rng.uniform(-0.3, 1, shape) * (rng.random(shape) < density)).astype(np.float32))


@pytest.mark.parametrize("density", [0.004, 0.3], ids=["retraced", "scanned"])
@pytest.mark.parametrize("rank", [0, 3])
def test_the_partners_are_the_largest_entries_of_the_residual(density, rank):
    matrix = signed((400, 600), density, 0)
    left = np.random.default_rng(1).uniform(0, 0.2, (600, rank))
    gram = (matrix.T @ matrix).toarray()
    residual = np.where(gram > 0, gram - left @ left.T, 0).clip(0) * ~np.eye(600, dtype=bool)
    found = strongest_partners(matrix, 5, (left, left))
    assert np.count_nonzero(found.values) > 1000
    assert np.sort(found.values) == pytest.approx(np.sort(residual)[:, -5:], abs=1e-4)
    assert np.take_along_axis(residual, found.columns, 1) == pytest.approx(found.values, abs=1e-4)


def test_with_every_partner_the_regression_is_nonnegative_ridge():
    matrix, ridges = abs(signed((200, 12), 0.3, 2)), (15, 60)
    dense, found = matrix.toarray(), strongest_partners(matrix, 11)
    weights = found.regress(np.array([(dense**2).sum(axis=0) + ridge for ridge in ridges]))
    for ridge, fitted in zip(ridges, weights, strict=True):
        for j in range(12):
            design = np.vstack([np.delete(dense, j, axis=1), np.sqrt(ridge) * np.eye(11)])
            exact = nnls(design, np.append(dense[:, j], np.zeros(11)))[0]
            assert found.matrix(fitted).toarray()[:, j] == pytest.approx(np.insert(exact, j, 0), abs=5e-3)


def test_where_the_work_would_explode_the_rarest_columns_are_left_out(monkeypatch):
    monkeypatch.setattr(partners, "PRODUCTS_ANYWAY", 0)
    monkeypatch.setattr(partners, "PRODUCTS_PER_ENTRY", 40)
    chances = np.where(np.arange(400) < 20, 0.9, 0.2)
    matrix = sparse.csr_array((np.random.default_rng(0).random((30, 400)) < chances).astype(np.float32))
    paired = strongest_partners(matrix, 3).values.any(axis=1)
    assert paired[:20].all()
    assert 0 < paired.sum() < 300
    assert matrix[:, paired].sum(axis=0).min() >= matrix[:, ~paired].sum(axis=0).max()
