"""What every model promises."""

from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.evaluation.splits import Split
from qviz.models import fit_model, goals_for
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.models.registry import kinds
from qviz.models.settings import Settings
from tests.planted import DEGENERATE, GROUPS, tastes

EVERY = [
    Settings(kind.name, goal, method=method)
    for kind in kinds().values()
    if kind.role != "imported"  # which is never fitted; see test_imported.py
    for goal in kind.goals
    for method in kind.methods_for(goal)
] + [Settings("semantic", positions="uniform", metric="manhattan")]
LEARNERS = [s for s in EVERY if s.method in ("default", "one-pass") and s.model_kind.role != "yardstick"]
TRAIN, TEST = next(Split().parts(tastes()))
_fitted = {}


def fitted(settings, data=TRAIN):
    if settings.model_kind.needs:
        pytest.importorskip(settings.model_kind.needs, reason="it is an optional extra")
    if (settings, data) not in _fitted:
        _fitted[settings, data] = fit_model(data, settings)
    return _fitted[settings, data]


def each(which):
    return pytest.mark.parametrize("settings", which, ids=lambda settings: settings.label)


def assert_valid(model):
    for factors in (model.user_factors, model.item_factors, model.vectors("items"), model.vectors("users")):
        assert np.isfinite(factors).all()
    if isinstance(model, OperatorModel):
        for matrices in (model.states, model.effects, model.space.matrices(model.all_effects)):
            assert np.iscomplexobj(matrices)
            assert np.abs(matrices - matrices.conj().swapaxes(-1, -2)).max() < 1e-5
            spectrum = np.linalg.eigvalsh(matrices)
            assert -1e-5 < spectrum.min() <= spectrum.max() < 1 + 1e-5
        assert np.trace(model.states, axis1=1, axis2=2) == pytest.approx(1, abs=1e-5)
    if isinstance(model, CategoricalModel):
        assert np.abs(model.outcome_effects.sum(axis=1) - np.eye(model.dimension)).max() < 1e-5


@each(EVERY)
def test_operators_are_valid_and_predictions_are_their_trace(settings):
    model = fitted(settings)
    assert_valid(model)
    if isinstance(model, OperatorModel) and settings.kind != "hybrid":  # test_hybrid.py has its formula
        traces = np.einsum("nab,nba->n", model.states[TEST.user_rows], model.effects[TEST.item_rows]).real
        expected = model.offset + model.slope * traces
        expected = expected.clip(1, 5) if model.gives_ratings else traces
        assert model.predict(TEST.ratings["user"], TEST.ratings["item"]) == pytest.approx(expected, abs=1e-4)


@each(EVERY)
def test_recommendations_are_the_best_unrated_items(settings):
    model = fitted(settings)
    table = model.recommend(["u0003", "u0001"], n=7)
    assert list(table.columns) == ["user", "rank", "item", "score"]
    assert table["user"].tolist() == ["u0003"] * 7 + ["u0001"] * 7
    assert table["rank"].tolist() == [*range(1, 8)] * 2
    assert table.merge(TRAIN.ratings).empty
    assert table["score"].to_numpy() == pytest.approx(model.predict(table["user"], table["item"]), rel=1e-4, abs=1e-4)
    unrated = TRAIN.items.index.difference(TRAIN.ratings.query("user == 'u0003'")["item"])
    best = np.sort(model.predict("u0003", unrated))[::-1]
    assert table["score"][:7].to_numpy() == pytest.approx(best[:7], rel=1e-4, abs=1e-4)
    assert len(model.recommend("u0003", n=10**6)) == len(unrated)


@each(EVERY)
@pytest.mark.filterwarnings("ignore:.*not in the data")
def test_unknown_ids_fall_back_and_say_so(settings):
    model = fitted(settings)
    users, items = ["u0000", "who", "u0000", "who"], ["i0000", "i0000", "what", "what"]
    assert np.isfinite(model.predict(users, items)).all()
    assert model.fallbacks(users, items).tolist() == ["", "unknown user", "unknown item", "unknown user and item"]
    assert model.recommend("who")["item"].tolist() == model.recommend_new({})["item"].tolist()
    assert len(model.predict([], [])) == len(model.recommend([])) == 0


@each(EVERY)
def test_the_same_seed_gives_the_same_model_and_a_file_keeps_it(settings, tmp_path):
    model = fitted(settings)
    qviz.save(tmp_path / "work.qviz", TRAIN, model)
    ratings = {"i0000": 5, "i0001": 1}
    for other in (fit_model(TRAIN, settings), qviz.load(tmp_path / "work.qviz")[1]):
        assert type(other) is type(model)
        assert other.recommend().equals(model.recommend())
        assert other.item_vectors().equals(model.item_vectors())
        assert np.array_equal(other.fold_in(ratings), model.fold_in(ratings))


@each(EVERY)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_data_gives_a_valid_model(settings):
    for data in DEGENERATE.values():
        if settings.goal in goals_for(data):
            model = fitted(settings, data)
            assert_valid(model)
            assert np.isfinite(model.recommend_new({})["score"]).all()


@each(LEARNERS)
def test_planted_tastes_are_found_for_fitted_and_new_users(settings):
    model = fitted(settings)
    if model.gives_ratings:
        error = model.predict_rows(TEST.user_rows, TEST.item_rows) - TEST.values
        assert np.sqrt(np.mean(error**2)) < 0.75 * TEST.values.std()
    table = model.recommend(n=5)
    assert (TRAIN.rows("users", table["user"]) % GROUPS == TRAIN.rows("items", table["item"]) % GROUPS).mean() > 0.85
    newcomer = model.recommend_new({f"i{n:04}": 5 for n in range(2, 30, GROUPS)} | {"i0003": 1, "i0007": 2}, n=5)
    assert (TRAIN.rows("items", newcomer["item"]) % GROUPS == 2).all()


@each([s for s in LEARNERS if s.kind != "svd++"])
def test_a_fitted_user_folds_in_to_their_own_place(settings):
    model = fitted(settings)
    own = TRAIN.ratings.query("user == 'u0005'")
    assert model.fold_in(dict(zip(own["item"], own["rating"], strict=True))) == pytest.approx(
        model.user_factors[5], abs=1e-3
    )


@each([Settings(), Settings(goal="rating"), Settings(method="published"), Settings("semantic")])
def test_a_fit_reports_progress_and_can_be_stopped(settings):
    shares = []

    def stop_on_the_second(share, doing):
        shares.append(share)
        if len(shares) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_model(TRAIN, replace(settings, seed=1), stop_on_the_second)
    assert 0 <= shares[0] < shares[1] < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qviz.fit(TRAIN, "magic"), "model must be one of 'hybrid', 'quantum'"),
        (lambda: qviz.fit(TRAIN, goal="profit"), "goal of a quantum model"),
        (lambda: qviz.fit(TRAIN, dimension=500), "from 2 to 16"),
        (lambda: qviz.fit(TRAIN, method="magic"), "method of a quantum model"),
        (lambda: qviz.fit(TRAIN.ratings), "qviz.read"),
        (lambda: qviz.fit(DEGENERATE["full and equal"], goal="rating"), "needs a rating scale"),
        (lambda: fitted(Settings()).predict(["u0000"] * 2, ["i0000"] * 3), "2 users and 3 items"),
        (lambda: fitted(Settings()).fold_in({"what": 5}), "no item with the id 'what'"),
        (lambda: fitted(Settings()).fold_in({"i0000": 99}), "99 is not among"),
        (lambda: fitted(Settings()).recommend(n=0), "n must be"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    with pytest.raises(qviz.InputError, match=message):
        call()
