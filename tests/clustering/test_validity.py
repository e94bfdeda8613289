"""The test of whether the clusters on screen are real, and its charts."""

import numpy as np
import pytest

import qviz
from qviz.clustering.charts import validity_chart
from qviz.clustering.clusters import find_clusters
from qviz.clustering.halves import rewired
from qviz.clustering.validity import NONE, REAL, REAL_GAIN, validity
from qviz.models import fit_model
from qviz.models.settings import Settings

SIDES = ("items", "users")


def test_rewiring_keeps_every_count_and_little_else(data):
    mixed = rewired(data)
    np.testing.assert_array_equal(mixed.user_counts, data.user_counts)
    np.testing.assert_array_equal(mixed.item_counts, data.item_counts)
    assert len(mixed.ratings.merge(data.ratings, on=["user", "item"])) < 0.3 * len(data)


@pytest.mark.parametrize("settings", [Settings(), Settings("semantic"), Settings("nonnegative", "rating")], ids=str)
def test_the_verdict_tells_planted_from_rewired(data, settings):
    real, noise = fit_model(data, settings), fit_model(rewired(data), settings)
    for side in SIDES:
        assert validity(real, side).real
        assert validity(noise, side).verdict == NONE and REAL not in validity(noise, side).verdicts


@pytest.mark.parametrize("side", SIDES)
def test_one_cluster_and_random_clusters_are_not_real(model, side):
    assert qviz.clusters(model, side, 1).verdicts()[0] == NONE
    for count in (2, 7):
        found = qviz.clusters(model, side)
        lots = np.random.default_rng(count).integers(count, size=len(found.labels))
        for lot in range(count):
            found = found.make(found.labels.index[lots == lot])
        whole, each = found.verdicts()
        assert whole == NONE and len(each) == count and REAL not in each.values()


def test_each_cluster_is_judged_by_itself(model):
    found = qviz.clusters(model)
    found = found.make(found.labels.index[:24], "Lucky dip")
    whole, each = found.verdicts()
    assert whole == REAL
    assert [found.names[number] for number, verdict in each.items() if verdict != REAL] == ["Lucky dip"]


def test_the_charts_agree_with_the_verdict(model):
    real, scrambled = validity(model), validity(model, scrambled=True)
    bars = [validity_chart(find_clusters(model), test).figure.data[0].x for test in (real, scrambled)]
    assert min(bars[0]) > 2 * REAL_GAIN and max(bars[1]) < REAL_GAIN
    shifts = [test.table["Shift of the centres"] for test in (real, scrambled)]
    assert shifts[0][1] < shifts[0][2] / 2 and shifts[1][1] > 0.8 * shifts[1][2]
    assert list(real.points) == ["Training", "Test", "Random", "Canopies"]


def test_real_ratings_pass_and_fail_once_rewired(datasets):
    model = qviz.fit(qviz.read(datasets / "ml-100k"))
    assert validity(model).real and not find_clusters(model).computed.distinct
    assert validity(model, scrambled=True).verdict == NONE
