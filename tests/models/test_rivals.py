"""EASE and ALS against their definitions, and EASE's limit."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import qviz
from qviz.dataset import Scale
from qviz.evaluation.charts import leaderboard_chart
from qviz.models import als, ease
from qviz.models.preferences import CHOICES, PLAIN, preferences
from qviz.models.validation import Validation, climb
from tests.planted import tastes


@pytest.mark.parametrize("shape", [(90, 24), (24, 60)], ids=["more users", "more items"])
def test_ease_is_a_ridge_regression_of_each_item_on_the_others(shape):
    data = tastes(*shape)
    data = data.subset((data.user_rows != 3) & (data.item_rows != 5))
    model, liking = qviz.fit(data, "ease"), preferences(data.matrix(), data.scale, CHOICES).toarray()
    assert liking.min() < 0
    people = liking.copy()
    people[3] = liking.mean(axis=0)  # a newcomer is the average user
    for item in range(0, data.n_items, 5):
        others = np.arange(data.n_items) != item
        ridge = Ridge(model.regressions.ridge, fit_intercept=False).fit(liking[:, others], liking[:, item])
        predicted = model.predict(data.users.index, data.items.index[item])
        assert predicted == pytest.approx(ridge.predict(people[:, others]), abs=1e-4)


def test_ease_ignores_counts_that_are_noise(monkeypatch):
    monkeypatch.setattr(ease, "CHOICES", PLAIN)  # with a floor under the counts, the two readings hardly differ
    data = tastes()
    noise = np.random.default_rng(0).choice([1.0, 10**6], len(data), p=[0.9, 0.1])
    assert (
        qviz.fit(replace(data, values=noise, scale=Scale("counts", 1, 10**6)), "ease").regressions.scale == ease.PAIRS
    )


def test_the_search_finds_the_peak_on_either_side_and_stops_at_its_bound():
    for peak, found in ((0.25, 0.25), (1, 1), (8, 8), (1000, 16)):
        assert climb(lambda value, peak=peak: -abs(np.log(value / peak)), 1, 2, 4) == found


def test_what_is_set_aside_is_no_part_of_a_trial():
    validation = Validation.of(tastes(), 0)
    assert validation.likes.values.min() >= 4
    assert validation.likes.ratings.merge(validation.rest.ratings, on=["user", "item"]).empty


def test_past_its_limit_ease_is_left_out_in_words_or_refused(monkeypatch):
    data = tastes(60, 24)
    monkeypatch.setattr(ease, "LONGEST_SIDE", 20)
    comparison = qviz.evaluate(data)
    assert "EASE" not in comparison.table["Model"].tolist()
    assert "Left out: EASE." in leaderboard_chart(comparison).caption
    for call in (lambda: qviz.fit(data, "ease"), lambda: qviz.evaluate(data, ["popularity", "ease"])):
        with pytest.raises(qviz.InputError, match="24 rows, and the limit is 20"):
            call()


def test_als_places_a_user_by_weighted_least_squares():
    pytest.importorskip("implicit", reason="it is an optional extra")
    data = tastes(60, 24)
    model = qviz.fit(data, "als", dimension=4)
    liking = preferences(data.matrix(), data.scale).toarray()[7]
    ridge = (model.rule.gram - model.item_factors.T @ model.item_factors)[0, 0]
    weights = 1 + model.rule.alpha * np.abs(liking)
    expected = Ridge(ridge, fit_intercept=False).fit(model.item_factors, liking > 0, weights).coef_
    assert model.user_factors[7] == pytest.approx(expected, abs=1e-3)


def test_als_without_its_library_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(type(als.ALS), "is_installed", False)
    with pytest.raises(qviz.InputError, match="pip install implicit"):
        qviz.fit(tastes(60, 24), "als")


def test_puresvd_takes_a_newcomer_for_the_average_user_unless_its_file_has_none():
    data = tastes(90, 24)
    model = qviz.fit(data, "puresvd")
    assert model.fold_in({}) == pytest.approx(model.user_factors.mean(axis=0), abs=1e-5)
    first_version = type(model.rule)(model.rule.scale, model.rule.axes)
    assert not first_version.place(model.as_ratings({})).any()
