import io

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.models.preferences import thumbs
from qviz.recommend import onboarding
from qviz.recommend.explanations import advise, influences
from qviz.recommend.person import Person
from qviz.spreadsheets import to_csv
from tests.planted import GROUPS, tastes

DATA = tastes()
MODELS = [("quantum", "ranking"), ("nonnegative", "ranking"), ("quantum", "rating"), ("semantic", "ranking")]


@pytest.fixture(scope="module", params=MODELS, ids=" ".join)
def model(request):
    return qviz.fit(DATA, *request.param)


def test_an_influence_is_the_score_lost_without_that_rating(model):
    person, items = Person.fitted(model, 7), np.array([3, 40])
    tried, moved = influences(model, person, items)
    own = dict(zip(DATA.items.index[person.ratings.indices], person.ratings.data, strict=True))
    for column in (0, len(tried) - 1):
        without = {item: value for number, (item, value) in enumerate(own.items()) if number != tried[column]}
        lost = model.slope * model.item_factors[items] @ (model.fold_in(own) - model.fold_in(without))
        assert moved[:, column] == pytest.approx(lost, abs=1e-4)


def test_the_reason_is_the_liked_item_of_the_same_taste(model):
    advice = advise(model, Person.new(model, {"i0002": 5, "i0003": 1}), 3)
    assert (advice.items % GROUPS == 2).all()
    assert all("liking i0002" in reason or "disliking i0003" in reason for reason in advice.reasons)
    assert ("★" in advice.badges[0]) == model.gives_ratings


def test_the_first_questions_cover_different_tastes(model):
    assert len(set(onboarding.questions(model)[:4] % GROUPS)) >= 3


def test_every_answer_moves_the_point_and_a_thumbs_down_pushes_similar_items_away(model):
    people = onboarding.steps(model, {0: True, 5: None, 2: True, 4: False})
    assert np.linalg.norm(np.diff(onboarding.trail(model, people), axis=0), axis=1).min() > 0
    before, after = (model.item_factors @ person.factor for person in people[-2:])
    assert (after - before)[8::GROUPS].mean() < (after - before).mean()
    assert "down from" in onboarding.last_effect(model, people)


def test_a_thumbs_down_works_on_counts_too():
    counts = qviz.read(DATA.ratings.query("rating > 3")[["user", "item"]])
    model = qviz.fit(counts)
    change = model.item_factors @ (model.fold_in({"i0000": thumbs(counts.scale)[0]}) - model.fold_in({}))
    assert change[GROUPS::GROUPS].mean() < min(0, change.mean())


def test_downloads_are_inert_in_a_spreadsheet():
    risky = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\tx", " =1"]
    safe = ["-3", "Crème", "a=b", "007"]
    table = pd.DataFrame({"=name": risky + safe, "kind": pd.Categorical(risky + safe), "n": -1.5}).set_index("kind")
    back = pd.read_csv(io.BytesIO(to_csv(table)), dtype=str)
    assert list(back.columns) == ["kind", "'=name", "n"]
    assert back["'=name"].tolist() == back["kind"].tolist() == [f"'{text}" for text in risky] + safe
    assert set(back["n"]) == {"-1.5"}
