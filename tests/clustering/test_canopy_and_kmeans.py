import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples

import qviz
from qviz.clustering import quality
from qviz.clustering.counting import are_distinct, natural_centers
from qviz.clustering.kmeans import kmeans
from qviz.clustering.quality import agreement, silhouettes

MAHOUT = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 3), (4, 4), (5, 4), (4, 5), (5, 5)]


@pytest.mark.parametrize(
    ("metric", "sizes", "centres"),
    [("manhattan", [4, 4, 3], [1.5, 4, 14 / 3]), ("euclidean", [5, 5, 3], [1.8, 4.2, 14 / 3])],
)
def test_mahouts_example(metric, sizes, centres):
    found = qviz.canopies(pd.DataFrame(MAHOUT), 3.1, 2.1, metric=metric)
    assert found.sizes.tolist() == sizes
    np.testing.assert_allclose(found.centers, np.column_stack([centres, centres]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("metric", "order"), [("euclidean", 2), ("manhattan", 1)])
def test_canopies_equal_the_literal_one_pass(seed, metric, order):
    # Whole coordinates put some distances exactly on the thresholds.
    points, literal = np.random.default_rng(seed).integers(0, 7, (120, 3)), []
    for point in points:
        apart = [np.linalg.norm(point - members[0], order) for members in literal]
        for members, distance in zip(literal, apart, strict=True):
            if distance < 5:
                members.append(point)
        if min(apart, default=np.inf) >= 3:
            literal.append([point])
    np.testing.assert_allclose(qviz.canopies(points, 5, 3, metric).centers, [np.mean(m, axis=0) for m in literal])


@pytest.mark.parametrize(
    ("options", "cause"),
    [((1, 2), "at least"), ((1, 0), "positive"), ((np.nan, 1), "positive"), ((2,), "both"), ((2, 1, "cos"), "metric")],
)
def test_bad_thresholds_are_refused(options, cause):
    with pytest.raises(qviz.InputError, match=cause):
        qviz.canopies(MAHOUT, *options)


@pytest.mark.parametrize("wanted", [3, 12, 40])
def test_thresholds_reach_a_wanted_number_in_150_dimensions(wanted):
    found = qviz.canopies(np.random.default_rng(0).normal(size=(800, 150)), wanted=wanted)
    assert abs(len(found.centers) - wanted) <= 1
    assert found.t1 > found.t2


def test_kmeans_from_canopies_recovers_planted_clusters():
    points, planted = make_blobs(600, 30, centers=7, random_state=1)
    assert agreement(kmeans(points, qviz.canopies(points, wanted=7).centers).labels, planted) == 1


def test_the_number_of_clusters_follows_clear_clumps_but_not_a_long_cloud():
    for count in (2, 4, 19):
        blobs = make_blobs(600, 30, centers=count, cluster_std=3, random_state=2)[0]
        assert len(centers := natural_centers(blobs)) == count and are_distinct(blobs, centers)
    cloud = np.random.default_rng(0).normal(size=(600, 10)) * [6, *[1] * 9]
    assert not are_distinct(cloud, natural_centers(cloud))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_silhouettes_match_scikit_learn(metric, monkeypatch):
    points, labels = make_blobs(700, 8, centers=5, cluster_std=4, random_state=3)
    labels[0] = 9
    expected = silhouette_samples(points, labels, metric=metric)
    np.testing.assert_allclose(silhouettes(points, labels, metric), expected, atol=1e-6)
    monkeypatch.setattr(quality, "SILHOUETTE_POINTS", 400)
    assert silhouettes(points, labels, metric).mean() == pytest.approx(expected.mean(), abs=0.02)
