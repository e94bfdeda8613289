import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.models.settings import Settings
from tests.tags.answers import planted


def every_view_and_card(tab):
    for view, card in zip(
        ["Nested", "Graph", "Matrix", "Tree"], ["The tag", "Stereotypes", "Export", "The link"], strict=True
    ):
        tab.go(tag_view=view, tag_card=card)
        assert tab.get("plotly_chart"), view
        assert not tab.problems, (view, card)


def test_finding_a_tag_shows_its_evidence(open_page):
    tab = open_page("tags")
    tab.control("selectbox", "Find").select("Thai").run()
    assert "of the people drawn to Thai are drawn to Southeast Asia" in tab.words
    assert "13 of the 13 items" in tab.words and "coolest toward Southeast Asia" in tab.words
    tab.control("selectbox", "Compare with").select("Europe").run()
    assert "Not linked" in tab.words
    every_view_and_card(tab)


def test_strictness_and_measure_change_the_tree(open_page):
    tab = open_page("tags")
    usual = qviz.tag_tree(qviz.fit(qviz.demo())).summary
    assert usual in tab.words
    assert usual not in tab.control("slider", "Exceptions").set_value(0.0).run().words
    tab.control("selectbox", "Measure").select("worst").run()
    assert not tab.exception and "within another" in tab.words


@pytest.mark.parametrize("settings", [Settings("semantic"), Settings(goal="rating"), Settings(goal="distribution")])
def test_the_ranking_model_stands_in_for_an_unsuited_one_and_is_named(open_page, settings):
    tab = open_page("tags", planted("stars", (3, 2), users=400)[0], settings)
    assert "6 of 9 tags lie within another" in tab.words
    assert "This tree is that of Quantum · ranking" in tab.words


def test_a_tag_that_the_tree_lacks_is_found_and_no_other_is_shown_for_it(open_page):
    tab = open_page("tags", tag="Thai", most_tags="5")
    assert "not among the 5 most used" in tab.problems[0]
    assert "drawn to" not in tab.words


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
