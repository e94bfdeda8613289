import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.neighbors import NearestNeighbors

import qviz
from qviz.hashing.corners import cube_corners, simplex_corners

points = st.integers(1, 40).flatmap(lambda d: arrays(float, d, elements=st.floats(-1000, 1000)))
widths = st.floats(0.01, 50)


@given(points, widths)
def test_a_point_lies_inside_its_simplex(point, width):
    corners = simplex_corners(point[None], width)[0]
    weights = np.linalg.solve(np.vstack([(corners - point).T / width, np.ones(len(corners))]), np.eye(len(corners))[-1])
    assert weights.min() > -1e-7


@given(points, widths)
def test_a_point_lies_inside_its_cube(point, width):
    offsets = (point - cube_corners(point, width)) / width
    assert offsets.min() > -1e-9
    assert offsets.max() < 1 + 1e-9


def test_negative_coordinates_round_down():
    assert cube_corners(np.array([-0.1, 0.1, -2.0]), 0.5).tolist() == [-0.5, 0, -2]


@pytest.mark.parametrize("d", [2, 3])
def test_simplices_are_nearly_regular(d):
    edges = pdist(simplex_corners(np.full((1, d), -0.3), 1)[0])
    assert edges.max() / edges.min() == pytest.approx({2: 1, 3: np.sqrt(4 / 3)}[d])


@pytest.mark.parametrize("shape", ["simplex", "cube"])
def test_candidates_are_exactly_those_that_share_a_corner(shape):
    index = qviz.corner_index(np.random.default_rng(0).normal(size=(300, 4)), 0.6, 4, shape=shape, grids=1)
    corners = simplex_corners(index.reduced, 0.6) if shape == "simplex" else cube_corners(index.reduced, 0.6)[:, None]
    owned = [set(map(tuple, each.round(6))) for each in corners]
    for row in range(0, 300, 7):
        assert index.candidates(row).tolist() == [other for other in range(300) if owned[row] & owned[other]]


def measured(vectors, index):
    true = NearestNeighbors(n_neighbors=10, metric=index.metric).fit(vectors).kneighbors()[1]
    found = [index.candidates(row) for row in range(0, len(vectors), 3)]
    recall = np.mean([np.isin(wanted, got) for wanted, got in zip(true[::3], found, strict=True)])
    return recall, np.mean([len(got) for got in found]) / len(vectors)


@pytest.mark.parametrize(
    ("vectors", "metric"),
    [
        (make_blobs(2000, 100, centers=40, cluster_std=3, random_state=0)[0], "euclidean"),
        (make_swiss_roll(2000, random_state=0)[0] * 1e-6 - 1, "euclidean"),
        (np.random.default_rng(0).random((2000, 4)) * 1e5, "manhattan"),
    ],
)
def test_defaults_find_neighbours_and_report_it_truly(vectors, metric):
    index = qviz.corner_index(vectors, metric=metric)
    recall, scanned = measured(vectors, index)
    assert recall > 0.9
    assert scanned < 0.08
    assert index.quality == pytest.approx((recall, scanned), abs=0.02)


def test_ml_1m_items(datasets):
    vectors = qviz.fit(qviz.read(datasets / "ml-1m")).item_vectors()
    recall, scanned = measured(vectors.to_numpy(), qviz.corner_index(vectors))
    assert recall >= 0.9
    assert scanned <= 0.08


def test_one_hyperplane_halves_a_symmetric_cloud():
    index = qviz.corner_index(np.random.default_rng(1).normal(size=(1000, 3)))
    assert index.measure_hyperplanes(1, 1)[1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("vectors", [[[1.0, 2.0]], np.ones((5, 3))])
def test_equal_points_share_their_corners(vectors):
    assert qviz.corner_index(vectors).candidates(0).tolist() == list(range(len(vectors)))


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"width": np.nan}, {"dimensions": 4}, {"shape": "ball"}, {"grids": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(qviz.InputError, match=next(iter(options))):
        qviz.corner_index(np.eye(3), **options)


def test_an_unknown_row_is_refused():
    with pytest.raises(qviz.InputError, match="from 0 to 2"):
        qviz.corner_index(np.eye(3)).candidates(3)
