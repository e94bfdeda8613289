"""Clusters of fitted models, their names, and the test of whether they are real."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.clustering.clusters import find_clusters, supported
from qviz.clustering.quality import agreement
from qviz.clustering.validity import rewired, validity
from qviz.models import fit_model
from qviz.models.settings import Settings
from tests.planted import KINDS, four_kinds


@pytest.fixture(scope="module")
def data():
    return four_kinds()


@pytest.fixture(scope="module")
def model(data):
    return qviz.fit(data)


def test_planted_clusters_are_found_named_and_borne_out(model):
    found = find_clusters(model)
    assert [found.names[label] for label in found.labels] == KINDS * 50
    assert supported(model).all()
    test = validity(model)
    leads = pd.Series(test.leads(found.labels[test.rows])).groupby(found.labels[test.rows]).mean()
    assert leads.min() > 0.5  # chance keeps a quarter of the items in place, so 0.75 is perfect
    assert all((found.labels[rows] == number).all() for number, rows in enumerate(found.typical))


@pytest.mark.parametrize("method", ["canopy", "canopy-kmeans"])
def test_canopies_find_them_too(model, method):
    assert agreement(find_clusters(model, method, 4).labels, np.arange(200) % 4) > 0.9


def test_without_tags_a_cluster_is_named_after_its_members(data):
    found = find_clusters(qviz.fit(replace(data, item_tags=data.item_tags[:0])))
    assert [name.split(", ") for name in found.names] == [list(data.names("items")[rows[:2]]) for rows in found.typical]


def test_rewiring_keeps_every_count_and_little_else(data):
    mixed = rewired(data)
    np.testing.assert_array_equal(mixed.user_counts, data.user_counts)
    np.testing.assert_array_equal(mixed.item_counts, data.item_counts)
    assert len(mixed.ratings.merge(data.ratings, on=["user", "item"])) < 0.3 * len(data)


@pytest.mark.parametrize("settings", [Settings(), Settings("semantic"), Settings("nonnegative", "rating")], ids=str)
def test_the_verdict_tells_planted_from_rewired(data, settings):
    test = validity(fit_model(data, settings))
    assert test.verdict == "real structure"
    assert list(test.points) == ["Training", "Test", "Random", "Canopies"]
    scrambled = fit_model(rewired(data), settings)
    assert validity(scrambled).verdict == "no real structure"
    assert not supported(scrambled).any()


def test_rewired_real_ratings_have_no_structure(datasets):
    model = qviz.fit(qviz.read(datasets / "ml-100k"))
    assert validity(model).verdict == "real structure"
    assert validity(model, scrambled=True).verdict == "no real structure"
