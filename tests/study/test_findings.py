from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.report import render
from qviz.study import findings
from tests.planted import DEGENERATE, from_matrix, tastes


def test_planted_structure_is_reported():
    model = qviz.fit(tastes())
    assert findings.taste_groups(model).headline == "The items fall into 4 taste groups"
    assert findings.accuracy(model).headline == "The model beats recommending what is popular"


@pytest.mark.parametrize("goal", ["ranking", "rating"])
def test_nothing_is_claimed_of_noise(goal):
    rng = np.random.default_rng(0)
    noise = from_matrix(np.where(rng.random((400, 120)) < 0.2, rng.integers(1, 6, (400, 120)), np.nan))
    tags = pd.DataFrame({"item": noise.items.index, "tag": rng.choice(list("abcdef"), 120)})
    model = qviz.fit(replace(noise, item_tags=tags), goal=goal)
    assert findings.taste_groups(model).headline == "No taste groups stand out beyond popularity"
    assert "No relation" in findings.tag_relations(model).detail
    if goal == "ranking":
        assert "beats" not in findings.accuracy(model).headline


def test_the_report_holds_no_user_unless_asked():
    data = tastes()
    people = pd.DataFrame({"user": data.users.index[:3], "tag": "Job: astronaut"})
    model = qviz.fit(replace(data, notes=("Line 7 repeats u0007.",), user_tags=people))
    body = render(model).partition("<body>")[2]
    assert not [word for word in (*data.users.index, "astronaut") if word in body.replace("\\u00", "")]
    assert "u0399" in render(model, with_users=True).partition("<body>")[2]


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_report_on_a_handful_of_people_has_to_be_asked_for(name):
    model = qviz.fit(DEGENERATE[name])
    if model.data.n_users < 10:
        with pytest.raises(qviz.InputError, match="fewer than 10 people"):
            render(model)
    assert "too little data" in render(model, with_users=True)


def test_swapped_data_may_name_people_so_its_report_has_to_be_asked_for():
    with pytest.raises(qviz.InputError, match="may be people"):
        render(qviz.fit(tastes(), swap=True))
