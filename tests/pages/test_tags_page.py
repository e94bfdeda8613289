import numpy as np
import pandas as pd
import pytest

import qviz
from benchmarks.tag_answers import planted
from qviz.models.settings import Settings


def control(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def every_view_and_card(tab):
    for view, card in zip(
        ["Nested", "Graph", "Matrix", "Tree"], ["The tag", "Stereotypes", "Export", "The link"], strict=True
    ):
        tab.session_state["tag view"], tab.session_state["tag card"] = view, card
        assert not tab.run().exception
        assert tab.get("plotly_chart") or tab.problems


def test_finding_a_tag_shows_its_evidence(open_page):
    tab = open_page("tags")
    control(tab.selectbox, "Find").select("Thai").run()
    assert "People drawn to Thai are nearly all drawn to Southeast Asia" in tab.words
    assert "13 of the 13 items" in tab.words and "coolest toward Southeast Asia" in tab.words
    control(tab.selectbox, "Compare with").select("Europe").run()
    assert "Not linked" in tab.words
    every_view_and_card(tab)
    assert not tab.problems


def test_strictness_and_measure_change_the_tree(open_page):
    tab = open_page("tags")
    usual = qviz.tag_tree(qviz.fit(qviz.demo())).summary
    assert usual in tab.words
    assert usual not in control(tab.slider, "Exceptions").set_value(0.0).run().words
    control(tab.selectbox, "Measure").select("worst").run()
    assert not tab.exception and "within another" in tab.words


@pytest.mark.parametrize("settings", [Settings("semantic"), Settings(goal="rating"), Settings(goal="distribution")])
def test_an_unsuited_model_is_replaced_in_a_click(open_page, settings):
    tab = open_page("tags", planted("stars", (3, 2), users=400)[0], settings)
    assert tab.get("plotly_chart")
    assert ("no states and effects" in tab.words) == (settings.kind == "semantic")
    control(tab.button, "Use a quantum ranking").click().run()
    assert "6 of 9 tags lie within another" in tab.words and not tab.button


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize(("users", "items"), [(1, 6), (6, 1), (12, 12)])
def test_degenerate_data_is_not_ordered(open_page, users, items, tagged):
    who, what = np.divmod(np.arange(users * items), items)
    tags = pd.DataFrame({"item": np.arange(items), "tag": [f"=<b>{item % 2}" for item in range(items)]})
    ratings = pd.DataFrame({"user": who, "item": what, "rating": 3})
    tab = open_page("tags", qviz.read(ratings, **({"item_tags": tags} if tagged else {})))
    assert "too alike to order" in tab.words or "nothing to order" in tab.words
    every_view_and_card(tab)
    assert "<b>" not in tab.words
