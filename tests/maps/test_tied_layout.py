"""The default layout: from nothing, from an earlier map, and of a model's rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import NearestNeighbors

import qviz
from qviz.maps.map_layout import map_layout
from qviz.models.earlier import Earlier, EarlierMap, EarlierSide
from qviz.numerics import nearest_search, parallel, repulsion, ties
from tests.planted import four_kinds

BLOBS, BLOB_OF = make_blobs(900, 40, centers=30, cluster_std=5, random_state=0)
DIGITS = load_digits().data[:800]


def tied(vectors, dimensions=2, **options):
    return qviz.project(vectors, dimensions, method="tied", **options)


def kept(vectors, points):
    true = NearestNeighbors(n_neighbors=10).fit(vectors).kneighbors()[1]
    drawn = NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1]
    return (true[:, :, None] == drawn[:, None]).any(axis=2).mean()


def moves(points, earlier):
    return np.linalg.norm(points - earlier, axis=1) / np.ptp(earlier[:, 0])


def beside(points):
    return KDTree(points).query(points, 2)[1][:, 1]


@pytest.fixture(scope="module")
def digits():
    return tied(DIGITS)


@pytest.fixture(scope="module")
def blobs():
    return tied(BLOBS)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_ties_keep_far_more_neighbours_for_little_stress(dimensions):
    plain, found = qviz.project(DIGITS, dimensions), tied(DIGITS, dimensions)
    assert kept(DIGITS, found.points) > max(kept(DIGITS, plain.points) + 0.15, 0.6)
    assert found.stress < plain.stress + 0.025


def test_tsne_follows_the_neighbours_alone():
    vectors = np.random.default_rng(0).normal(size=(600, 3)) * [9, 9, 1]
    vectors[:100] *= 0.02  # a dense spot, which distances keep small and t-SNE opens up
    shares = {}
    for method in ("mds", "tsne"):
        points = qviz.project(vectors, method=method).points
        shares[method] = points[:100].std(axis=0).mean() / points.std()
    assert shares["tsne"] > 4 * shares["mds"]
    assert kept(DIGITS, qviz.project(DIGITS, method="tsne").points) > 0.6


def test_dots_are_apart_and_none_is_far_flung_on_a_landscape_map(digits):
    points = digits.points - digits.points.mean(axis=0)
    even = points.std() / np.sqrt(len(points))
    assert (KDTree(points).query(points, 2)[0][:, 1] < even).mean() < 0.1
    radii = np.linalg.norm(points, axis=1)
    assert radii.max() < 1.5 * np.quantile(radii, 0.9)
    assert points[:, 0].std() > 1.05 * points[:, 1].std()


def test_equal_vectors_get_dots_of_their_own_side_by_side():
    points = tied(np.concatenate([DIGITS[:300], DIGITS[[0] * 40]])).points
    copies = points[300:]
    assert KDTree(copies).query(copies, 2)[0][:, 1].min() > 0.002 * np.ptp(points[:, 0])
    assert np.ptp(copies, axis=0).max() < 0.35 * np.ptp(points[:, 0])


def test_the_metric_decides_what_a_neighbour_is():
    # Differing in `few` is 1.4 away by Euclid and 2 by blocks; differing in `many` is about 1 and 10.
    few, many = np.divmod(np.arange(225), 15)
    vectors = np.hstack([np.eye(15)[few], np.random.default_rng(0).choice([-0.05, 0.05], (15, 200))[many]])
    for metric, shared in [("euclidean", few), ("manhattan", many)]:
        assert (shared[beside(tied(vectors, metric=metric).points)] == shared).mean() > 0.8


@pytest.mark.parametrize("n", [3, 10, 29, 30, 31, 50])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_few_points_keep_their_distances_nearly_as_mds_does(n, dimensions):
    assert tied(DIGITS[:n], dimensions).stress < qviz.project(DIGITS[:n], dimensions).stress + 0.03


def test_a_large_map_is_right_and_the_same_on_any_number_of_threads(monkeypatch):
    smaller = [(nearest_search, "EXACT", 100), (nearest_search, "CELL", 20), (ties, "POINTS_AT_ONCE", 200)]
    for module, name, value in smaller:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(repulsion, "NODES_AT_ONCE", 8)
    monkeypatch.setattr(ties, "MOST_STEPS", ties.FEWEST_STEPS)
    maps = []
    for threads in (1, 3):
        with ThreadPoolExecutor(threads, thread_name_prefix="qviz-kernel") as pool:
            monkeypatch.setattr(parallel, "_pool", lambda process, pool=pool: pool)
            maps.append(tied(BLOBS).points)
    np.testing.assert_array_equal(*maps)
    assert (BLOB_OF[beside(maps[0])] == BLOB_OF).mean() > 0.97


@pytest.mark.parametrize("method", ["tied", "tsne"])
def test_progress_only_rises_and_can_cancel(method):
    shares = []

    def cancel(share, doing):
        shares.append(share)
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        qviz.project(BLOBS, method=method, progress=cancel)
    assert shares == sorted(shares)
    assert shares[-1] < 0.62


def test_turning_and_nudging_the_vectors_does_not_flip_the_map(digits):
    rng = np.random.default_rng(0)
    turned = (DIGITS + rng.normal(0, 0.05, DIGITS.shape)) @ np.linalg.qr(rng.normal(size=(64, 64)))[0]
    assert np.median(moves(tied(turned).points, digits.points)) < 0.06


def test_week_after_week_the_map_stays_in_place_and_stays_good(digits):
    rng, points = np.random.default_rng(0), digits.points
    for _ in range(8):
        vectors = DIGITS + rng.normal(0, 0.5, DIGITS.shape)
        earlier, points = points, tied(vectors, start=points).points
        assert moves(points, earlier).mean() < 0.015
    assert moves(points, digits.points).mean() < 0.04
    assert kept(vectors, points) > kept(vectors, tied(vectors).points) - 0.03


def test_changed_and_new_rows_go_to_their_neighbours_and_the_others_stay(blobs):
    vectors, labels = BLOBS.copy(), BLOB_OF.copy()
    vectors[:8], labels[:8] = BLOBS[-8:] + np.random.default_rng(0).normal(size=(8, 40)), BLOB_OF[-8:]
    start = blobs.points[:, ::-1] + 500  # a map may stand anywhere, and any way up
    start[8:40] = np.nan
    points = tied(vectors, start=start).points
    assert (labels[beside(points)] == labels)[:40].mean() > 0.9
    assert (labels[beside(points)] == labels)[:8].sum() >= 7
    assert moves(points[40:], start[40:]).mean() < 0.015


@pytest.mark.parametrize("method", ["mds", "classical", "tsne"])
def test_the_other_methods_stay_in_place_too(method):
    start = 7 - qviz.project(DIGITS, method=method).points
    assert moves(qviz.project(DIGITS, method=method, start=start).points, start).mean() < 0.02


@pytest.mark.parametrize("fill", [np.nan, 0.0, np.random.default_rng(0).normal(size=(800, 2))])
def test_a_useless_start_still_gives_a_good_map(digits, fill):
    assert tied(DIGITS, start=np.zeros((800, 2)) + fill).trust.kept > digits.trust.kept - 0.03


@pytest.mark.parametrize(
    ("start", "cause"),
    [(np.zeros((2, 2)), "shape"), ([[0, 0], [1, np.nan], [2, 2]], "Row 1"), ([["a", "b"]] * 3, "numbers")],
)
def test_a_bad_start_is_refused_with_the_cause(start, cause):
    with pytest.raises(qviz.InputError, match=cause):
        tied(np.eye(3), start=start)


def test_many_new_vectors_are_placed_in_their_own_blob():
    found = tied(BLOBS[:500])
    nearest_dots = KDTree(found.points).query(found.place(BLOBS[500:]))[1]
    assert (BLOB_OF[nearest_dots] == BLOB_OF[500:]).mean() > 0.95


@pytest.fixture(scope="module")
def model():
    return qviz.fit(four_kinds())


def test_some_rows_are_laid_out_by_themselves(model):
    rows = np.flatnonzero(np.arange(model.data.n_items) % 4 < 2)
    flat = map_layout(model, only=frozenset(rows))
    np.testing.assert_array_equal(np.flatnonzero(np.isfinite(flat.points[:, 0])), rows)
    assert (rows[beside(flat.points[rows])] % 4 == rows % 4).all()
    for bad in (frozenset(), frozenset({model.data.n_items})):
        with pytest.raises(qviz.InputError, match="rows 0 to"):
            map_layout(model, only=bad)


def test_rows_that_changed_together_leave_their_place_on_the_earlier_map(model):
    points, n = map_layout(model).points, model.data.n_items
    changed = np.flatnonzero(np.arange(n) % 4 == 0)[: n // 6]
    before = points.copy()
    before[changed] += 1.3 * points[1::4].mean(axis=0) - points[changed].mean(axis=0)
    side = EarlierSide(np.ones(n, int), np.isin(np.arange(n), changed) * 1.4, (EarlierMap("tied", before),))
    after = map_layout(replace(model, earlier=Earlier(side, side))).points
    assert moves(after, points)[changed].mean() < 0.4 * moves(before, points)[changed].mean()
