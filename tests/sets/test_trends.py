"""Shares over time: a planted drift is found, bulk raters are not, and the steps suit the span."""

from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.sets.scope import scope_of
from qviz.sets.time_steps import time_steps
from qviz.sets.trend_charts import trend_chart
from qviz.sets.trends import trends_of
from tests.planted import tastes

DAY = 86_400
START = 1_577_836_800  # the first second of 2020


@pytest.fixture(scope="module")
def model():
    return qviz.fit(tastes(800), "puresvd")


def trends(model, days, side="items"):
    data = replace(model.data, times=START + DAY * days)
    return trends_of(scope_of(data, clusterings=(find_clusters(model, side),)), side)


@pytest.mark.parametrize("side", ["items", "users"])
def test_a_taste_that_arrives_late_rises_and_one_that_leaves_falls(model, side):
    kinds, rng = np.arange(800) % 4, np.random.default_rng(0)
    days = 365 * rng.beta(np.where(kinds == 0, 3, 1), np.where(kinds == 1, 3, 1))
    found, labels = trends(model, days[model.data.user_rows], side), find_clusters(model, side).labels
    assert found.changes["trend"][labels[:4]].tolist() == [1, -1, 0, 0]
    assert found.finding.startswith(f"Rising: “{found.changes['name'][labels[0]]}”")
    assert found.steps.unit == "month" and found.shares.sum(axis=1) == pytest.approx(1)
    assert len(trend_chart(found).table) == found.shares.size


def test_bursts_of_ratings_at_random_times_are_no_trend(model):
    rng = np.random.default_rng(0)
    runs = [trends(model, rng.uniform(0, 365, 800)[model.data.user_rows]) for _ in range(30)]
    assert sum(found.changes["trend"].any() for found in runs) <= 1


def test_a_few_who_rate_in_bulk_are_no_trend(model):
    """Most people rate one item, at any time. Five rate all theirs in the last week, which sways a count of ratings."""
    data, rng = model.data, np.random.default_rng(0)
    bulk = np.isin(data.user_rows, np.arange(0, 20, 4))
    single = np.isin(np.arange(len(data)), data.user_starts[:-1] + rng.integers(0, data.user_counts))
    days = np.where(bulk, 360, np.where(single, rng.uniform(0, 365, len(data)), np.nan))
    kind = data.item_rows % 4 == 0
    assert kind[days > 243].mean() > 1.25 * kind[days < 122].mean()
    found = trends(model, days)
    assert not found.changes["trend"].any()
    assert f"{np.isnan(days).sum():,} ratings with no time" in trend_chart(found).caption


@pytest.mark.parametrize(
    ("days", "unit", "first"),
    [
        (1, "hour", "01 Jan 2020 00:00"),
        (10, "day", "1 Jan 2020"),
        (120, "week", "30 Dec 2019"),
        (700, "month", "Jan 2020"),
        (2000, "quarter", "Q1 2020"),
        (9000, "year", "2020"),
        (36_000, "five-year span", "2020–2024"),
        (70_000, "decade", "2020s"),
    ],
)
def test_steps_suit_the_span(days, unit, first):
    times = START + np.linspace(0, days * DAY - 1, 5000)
    steps, places = time_steps(times, np.arange(5000))
    assert (steps.unit, steps.labels[0]) == (unit, first)
    seconds = [ends.as_unit("s").asi8[places] for ends in (steps.starts, steps.stops)]
    assert ((seconds[0] <= times) & (times < seconds[1])).all()


def test_dates_without_a_time_of_day_are_not_called_hours():
    assert time_steps(START + DAY * (np.arange(900.0) % 3), np.arange(900))[0].unit == "day"
