"""The two approximations that large maps rest on, against exact answers."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors

from qviz.numerics import distances, nearest_search
from qviz.numerics.mds import padded
from qviz.numerics.repulsion import CORE, Tree

DIGITS = distances.standardised(load_digits().data + np.random.default_rng(0).normal(0, 0.1, (1797, 64)))[0]


@pytest.fixture
def small_cells(monkeypatch):
    """So small that the cells' centres are themselves filed in cells."""
    for name, value in {"EXACT": 100, "CELL": 12, "LARGEST_CELL": 48}.items():
        monkeypatch.setattr(nearest_search, name, value)


def recall(rows, metric):
    true = NearestNeighbors(n_neighbors=10, metric=metric).fit(DIGITS).kneighbors()[1]
    return (true[:, :, None] == rows[:, None]).any(axis=2).mean()


def test_a_search_among_few_is_exact():
    assert recall(nearest_search.search_within(DIGITS, 10, "euclidean")[0], "euclidean") > 0.999


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_search_by_cells_finds_nearly_all_neighbours(small_cells, metric):
    rows, apart = nearest_search.search_within(DIGITS, 10, metric)
    assert recall(rows, metric) > 0.95
    true = cdist(DIGITS, DIGITS, metric.replace("manhattan", "cityblock"))
    np.testing.assert_allclose(apart, np.take_along_axis(true, rows, 1), rtol=1e-3)


def test_equal_vectors_are_each_others_neighbours_and_never_their_own(small_cells):
    rows, apart = nearest_search.search_within(np.concatenate([DIGITS[[0] * 600], DIGITS[1:300]]), 10, "euclidean")
    assert (rows != np.arange(len(rows))[:, None]).all()
    assert (np.diff(np.sort(rows), axis=1) > 0).all()
    assert (rows[:600] < 600).all()
    assert apart[:600].max() < 0.01


def test_distances_to_many_rows_are_taken_in_pieces(monkeypatch):
    monkeypatch.setattr(distances, "ROWS_AT_ONCE", 500)
    np.testing.assert_allclose(distances.distances(DIGITS[:3], DIGITS[3:]), cdist(DIGITS[:3], DIGITS[3:]), rtol=1e-4)


@pytest.mark.parametrize(("n", "dimensions"), [(2, 2), (7, 2), (700, 2), (700, 3)])
def test_the_tree_gives_nearly_the_sums_over_all_pairs_as_the_points_move(n, dimensions):
    rng, tree = np.random.default_rng(0), Tree(n)
    points = 12 * rng.normal(size=(9, dimensions))[rng.integers(9, size=n)]
    for shake in (2, 0.3, 5):
        points = points + shake * rng.normal(size=points.shape)
        gaps = points[:, None] - points
        squares = (gaps**2).sum(axis=2)
        weights = 1 / (1 + squares) ** 2 + 3 * np.maximum(1 - squares, 0) / (CORE + squares)
        exact = np.einsum("ij,ijk->ik", weights, gaps)
        pushes, total = tree.repulsion(padded(points), 3)
        assert np.linalg.norm(pushes[:, :dimensions] - exact) < 0.1 * np.linalg.norm(exact)
        assert total == pytest.approx((1 / (1 + squares)).sum() - n, rel=0.06)
