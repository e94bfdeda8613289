import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import smacof, trustworthiness
from sklearn.neighbors import NearestNeighbors

import qviz
from qviz.maps.projection import METHODS, aligned
from qviz.maps.trust import local_errors
from qviz.numerics.distances import neighbours

rng = np.random.default_rng(0)
BLOBS = make_blobs(900, 40, centers=30, cluster_std=5, random_state=0)[0]


def stress(vectors, points):
    true, drawn = pdist(vectors), pdist(points)
    return np.sqrt(1 - min((true @ drawn) ** 2 / (true @ true) / (drawn @ drawn), 1))


@pytest.mark.parametrize(
    "vectors",
    [BLOBS[:600], BLOBS[:80], rng.normal(size=(500, 6)) * [5, 4, 3, 2, 1, 1], rng.exponential(size=(450, 10)) ** 2],
    ids=["blobs", "few", "gaussian", "heavy tails"],
)
def test_stress_is_within_a_percent_of_scikit_learn(vectors):
    apart = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    theirs = smacof(apart, init=PCA(2).fit_transform(vectors), n_init=1, eps=1e-6)[0]
    assert stress(vectors, qviz.project(vectors).points) < 1.01 * stress(vectors, theirs)


@pytest.mark.parametrize("method", ["mds", "tied", "classical"])
@pytest.mark.parametrize(("dimensions", "unit", "offset"), [(2, 1, 0), (3, 1e-12, 0), (2, 1e3, 1e11)])
def test_flat_data_keeps_its_distances_in_any_unit(method, dimensions, unit, offset):
    flat = np.random.default_rng(1).normal(size=(500, dimensions)) * unit
    vectors = flat @ np.linalg.qr(np.random.default_rng(2).normal(size=(9, dimensions)))[0].T + offset
    points = qviz.project(vectors, dimensions, method=method).points
    np.testing.assert_allclose(pdist(points), pdist(flat), atol=5e-3 * unit)


@pytest.mark.parametrize("vectors", [pd.DataFrame(BLOBS), (BLOBS / 10 + 0.3).astype(np.float32)])
def test_classical_mds_is_pca(vectors):
    points = qviz.project(vectors, method="classical").points
    np.testing.assert_allclose(np.abs(points), np.abs(PCA(2).fit_transform(vectors)), atol=1e-2)


@pytest.mark.parametrize("method", METHODS)
def test_the_same_seed_gives_the_same_picture(method):
    first, again = (qviz.project(BLOBS[:500], method=method, seed=3).points for _ in range(2))
    np.testing.assert_array_equal(first, again)


def test_trust_figures_match_their_definitions():
    vectors = BLOBS[:300]
    found = qviz.project(vectors)
    assert found.stress == pytest.approx(stress(vectors, found.points))
    assert found.trust.trustworthiness == pytest.approx(trustworthiness(vectors, found.points, n_neighbors=10))
    true, drawn = (NearestNeighbors(n_neighbors=10).fit(x).kneighbors()[1] for x in (vectors, found.points))
    assert found.trust.kept == pytest.approx(np.mean([np.isin(a, b) for a, b in zip(true, drawn, strict=True)]))


def test_local_error_singles_out_a_misplaced_point():
    vectors = np.random.default_rng(3).normal(size=(200, 2))
    points = vectors.copy()
    points[17] += 4
    assert local_errors(vectors, points).argmax() == 17


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_neighbours_are_exact(metric):
    expected = NearestNeighbors(n_neighbors=10, metric=metric).fit(BLOBS).kneighbors()[1]
    np.testing.assert_array_equal(neighbours(BLOBS, np.arange(900), 10, metric), expected)


def test_a_mapped_vector_is_placed_on_its_own_point():
    found = qviz.project(BLOBS)
    np.testing.assert_allclose(found.place(BLOBS[:20]), found.points[:20], atol=0.01 * found.points.std())


def test_procrustes_undoes_a_mirror_and_agrees_with_scipy():
    target = BLOBS[:100, :2]
    turned, disparity = aligned(3 * target[:, ::-1] + 7, target)
    np.testing.assert_allclose(turned, target, atol=1e-9)
    assert disparity == pytest.approx(0, abs=1e-9)
    assert aligned(BLOBS[:100, 2:4], target)[1] == pytest.approx(procrustes(target, BLOBS[:100, 2:4])[2])


def test_memory_is_linear_in_the_points():
    vectors = np.random.default_rng(4).normal(size=(30_000, 20))
    qviz.project(vectors[:500])
    tracemalloc.start()
    qviz.project(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * vectors.nbytes


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "vectors", [[[1.0, 2.0]], [[0], [3]], np.ones((30, 4)), np.eye(3), np.eye(2)[[0, 1] * 20], np.arange(40)[:, None]]
)
def test_degenerate_vectors_give_finite_points(vectors, method):
    found = qviz.project(vectors, method=method)
    assert found.points.shape == (len(vectors), 2)
    assert np.isfinite([*found.points.ravel(), found.stress, found.trust.trustworthiness]).all()
    assert np.isfinite(qviz.project(vectors, method=method, start=found.points).points).all()


@pytest.mark.parametrize("call", [qviz.project, qviz.canopies, qviz.corner_index])
@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        ([[0, 1], [np.nan, 2]], "Row 1"),
        (np.zeros((0, 3)), "shape"),
        ([1, 2, 3], "shape"),
        (pd.DataFrame({"name": ["a", "b"], "x": [1, 2]}), "real numbers"),
        (np.eye(2) * 1j, "real numbers"),
    ],
)
def test_bad_vectors_are_refused_with_the_cause(call, vectors, cause):
    with pytest.raises(qviz.InputError, match=cause):
        call(vectors)
