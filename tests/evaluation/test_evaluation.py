from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle

import qviz
from qviz.dataset import Dataset
from qviz.evaluation import metrics
from qviz.evaluation.capacity import error_by_dimension, overfitting
from qviz.evaluation.comparison import Comparison, Result
from qviz.evaluation.metrics import Estimate
from qviz.evaluation.splits import Split
from tests.planted import from_matrix, tastes

DATA = tastes()
TRAIN, TEST = next(Split().parts(DATA))


def pairs(data):
    return set(zip(data.user_rows, data.item_rows, strict=True))


def test_folds_hold_every_rating_out_once():
    held = []
    for train, test in Split("kfold", folds=4).parts(DATA):
        assert pairs(train) | pairs(test) == pairs(DATA)
        assert len(train) + len(test) == len(DATA)
        held += pairs(test)
    assert sorted(held) == sorted(pairs(DATA))


def test_a_split_by_time_trains_on_the_past():
    train, test = next(Split("time").parts(replace(DATA, times=np.random.default_rng(0).random(len(DATA)))))
    assert train.times.max() < test.times.min()
    assert len(test) / len(DATA) == pytest.approx(0.2, abs=0.01)
    with pytest.raises(qviz.InputError, match="needs a time column"):
        next(Split("time").parts(DATA))


@pytest.mark.parametrize("goal", ["ranking", "rating", "distribution"])
def test_nothing_of_the_held_out_ratings_reaches_a_fit(goal):
    DATA.user_counts, DATA.item_counts, DATA.user_starts  # noqa: B018 - cached on the whole, to see if it leaks
    train = next(Split().parts(DATA))[0]
    never_saw_them = Dataset.build(
        train.users.index, train.items.index, train.user_rows, train.item_rows, train.values, train.scale
    )
    assert np.array_equal(qviz.fit(train, goal=goal).user_factors, qviz.fit(never_saw_them, goal=goal).user_factors)


def test_pure_noise_cannot_be_predicted():
    rng = np.random.default_rng(0)
    noise = from_matrix(np.where(rng.random((400, 150)) < 0.2, rng.integers(1, 6, (400, 150)), np.nan))
    error = qviz.evaluate(noise, ["quantum"], goal="rating").results[0].main.value
    assert 0.98 < error / noise.values.std() < 1.04


def test_metrics_match_scikit_learn():
    model = qviz.fit(TRAIN, goal="distribution")
    predictions, chances = (
        model.predict_rows(TEST.user_rows, TEST.item_rows),
        model.chances(TEST.user_rows, TEST.item_rows),
    )
    errors = metrics.rating_errors(predictions, TEST)
    assert errors["RMSE"].value == pytest.approx(oracle.root_mean_squared_error(TEST.values, predictions))
    assert errors["MAE"].value == pytest.approx(oracle.mean_absolute_error(TEST.values, predictions))
    assert metrics.log_loss(chances, TEST).value == pytest.approx(oracle.log_loss(TEST.values, chances), rel=1e-5)

    scores = model.user_factors @ model.item_factors.T - 10 * (TRAIN.matrix().toarray() > 0)
    relevant = TEST.matrix().toarray() >= 4
    scores, relevant = scores[relevant.any(axis=1)], relevant[relevant.any(axis=1)]
    top = np.argsort(-scores)[:, :10]
    ranking = metrics.ranking_scores(model, TEST, 10, 20)
    assert ranking.ndcg.value == pytest.approx(oracle.ndcg_score(relevant, scores, k=10), abs=1e-4)
    recall = (np.take_along_axis(relevant, top, 1).sum(axis=1) / relevant.sum(axis=1)).mean()
    assert (ranking.recall.value, ranking.recall_curve[9]) == pytest.approx((recall, recall), abs=1e-3)
    assert ranking.coverage == len(np.unique(top)) / TRAIN.n_items


def test_the_interval_matches_a_bootstrap_over_users():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 40, 500)
    totals = counts * rng.gamma(2, size=500)
    draws = rng.integers(0, 500, (4000, 500))
    spread = np.sqrt(totals[draws].sum(axis=1) / counts[draws].sum(axis=1)).std()
    assert Estimate(totals, counts, root=True).margin == pytest.approx(1.96 * spread, rel=0.06)


def test_the_verdict_names_a_winning_baseline_and_tells_chance_from_real():
    rng = np.random.default_rng(0)
    base, jitter = rng.random(300), rng.normal(0, 0.1, 300)

    def result(name, baseline, totals):
        return Result(name, baseline, 0, {"nDCG@10": Estimate(totals, np.ones(300))}, impersonal=name == "Popularity")

    results = (
        result("PureSVD", True, base),
        result("Quantum", False, base + jitter - jitter.mean() - 0.001),
        result("Semantic", False, base - 0.01),
    )
    verdict = Comparison("ranking", Split(), results, False).verdict
    assert verdict.startswith("PureSVD (a baseline) and Quantum are level at the top")
    assert verdict.endswith(f"the lead over Semantic ({base.mean() - 0.01:.3f}) is real.")
    assert Comparison("ranking", Split(), results[::2], False).verdict.startswith("PureSVD (a baseline) comes first")
    unbeaten = (results[0], result("Popularity", True, results[1].main.totals), results[2])
    assert Comparison("ranking", Split(), unbeaten, False).verdict.startswith("No model does better than")
    # A noisy model below one that is beaten is not level at the top.
    noisy = result("Noisy", False, base + 3 * (jitter - jitter.mean()) - 0.011)
    assert "Noisy" not in Comparison("ranking", Split(), (*results, noisy), False).verdict


@pytest.mark.parametrize(("goal", "last"), [("ranking", "Popularity"), ("rating", "User and item means")])
def test_the_leaderboard_puts_the_simple_baseline_last_on_planted_tastes(goal, last):
    comparison = qviz.evaluate(DATA, goal=goal, split="kfold", folds=2)
    assert comparison.table["Model"].iloc[-1] == last
    assert comparison.results[0].main.differs_from(comparison.results[-1].main)


def test_cross_validation_and_the_size_curve_see_that_four_tastes_need_room():
    assert qviz.fit(DATA, "nonnegative", "rating", dimension="cv").dimension >= 4
    errors = error_by_dimension(DATA, "rating").set_index(["Model", "Dimension"])
    assert errors.loc[("Nonnegative", 2), "Held out"] > 1.3 * errors.loc[("Quantum", 3), "Held out"]
    assert errors.loc[("Quantum", 3), "Parameters"] == errors.loc[("Nonnegative", 9), "Parameters"] == 400 * 8 + 120 * 9


def test_without_a_regulariser_sparse_ratings_are_fitted_and_nothing_is_learnt(datasets):
    errors, guess = overfitting(qviz.read(datasets / "ml-100k"))
    published, default = (rows.iloc[-1] for _, rows in errors.groupby("Model", sort=False))
    assert published["Training"] < 0.1
    assert default["Held out"] < guess < published["Held out"]


@pytest.mark.parametrize("goal", ["ranking", "rating", "distribution"])
@pytest.mark.parametrize("kind", ["quantum", "nonnegative"])
def test_a_fit_checks_out_against_cvxpy_and_a_spoilt_one_does_not(kind, goal):
    model = qviz.fit(DATA, kind, goal)
    assert qviz.check_fit(model, 6)["Relative gap"].abs().max() < 1e-4
    spoilt = replace(model, user_factors=model.user_factors[::-1])
    assert qviz.check_fit(spoilt, 6)["Relative gap"].max() > 1e-2


def test_the_categorical_model_beats_both_kinds_of_frequencies_on_real_ratings(datasets):
    comparison = qviz.evaluate(qviz.read(datasets / "ml-100k"), ["quantum"], goal="distribution")
    best, *baselines = comparison.results
    assert best.name == "Quantum"
    assert [best.main.differs_from(baseline.main) for baseline in baselines] == [True, True]
    count, predicted, happened = best.calibration
    assert np.abs(predicted - happened).sum() / count.sum() < 0.03
