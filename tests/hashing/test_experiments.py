"""Hashing a fitted model's items."""

import pytest

import qviz
from qviz.hashing.experiments import Grid, corner_trials, item_index, loneliness
from tests.planted import four_kinds


@pytest.fixture(scope="module")
def data():
    return four_kinds()


@pytest.fixture(scope="module")
def model(data):
    return qviz.fit(data)


def test_a_fine_grid_says_that_every_item_is_alone(model):
    assert loneliness(model, Grid(width=1e-5)).startswith("Every item has its corners to itself")
    assert item_index(model, Grid(width=1e-5)).quality[0] == 0


def test_corners_of_a_fine_grid_cluster_like_the_points(model):
    trials = corner_trials(model, 1e-5)
    assert trials.table["Agreement with the points"].min() > 0.95
    assert trials.shift < 0.001 < 1 < corner_trials(model, 1.0).shift
