import functools

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.models.settings import Settings
from qviz.ui.server import projects
from tests.tags.answers import applied, planted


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
    assert f"This tree is that of {Settings().label}" in tab.words


def test_a_tag_that_the_tree_lacks_is_added_and_can_be_kept(open_page):
    tab = open_page("tags", tag="Thai", most_tags="5")
    assert "of 6 tags" in tab.words and "drawn to Thai" in tab.words
    assert "of 6 tags" in tab.press("Keep in the tree").go(tag=None).words
    assert "drawn to" not in tab.go(tag="No such tag").words and tab.problems


def test_a_parents_card_is_about_its_child_within_it(open_page):
    tab = open_page("tags", tag="Europe")
    assert "Not linked" not in tab.words and "are drawn to Europe too" in tab.words


def answer(tab, label, value, verb):
    tab.control("text_input" if label == "New name" else "selectbox", label).set_value(value)
    return tab.press(f"{verb} it")


def test_edits_are_made_marked_kept_and_undone(open_page):
    tab = open_page("tags", applied(tail=False)[0], tag="Krimis")
    assert "Krimi: a root" in tab.words
    answer(tab, "New name", "**Crime**", "Rename")
    assert "**Crime**" in " ".join(tab.go("clusters").dataframe[0].value["Share of its ratings"])
    answer(tab.go("tags", tag="Cyberpunk"), "Under", "**Crime**", "Move")
    assert "Cyberpunk: within **Crime**, by your edit" in tab.words
    assert "“gelesen” is set aside. It is on nearly every item" in tab.go(tag="gelesen").words
    assert "of 21 tags" in tab.press("Restore it").words
    assert "You hid it" in tab.press("Hide").words

    projects._open.clear()  # as after a restart
    tab = open_page("tags", tag="Cyberpunk", tag_card="Your edits")
    assert "by your edit" in tab.words and len(tab.dataframe[0].value) == 4
    answer(tab, "Edit", "2. Moved “Cyberpunk” under “**Crime**”", "Undo")
    assert "Cyberpunk: within Science Fiction" in tab.words
    assert "Put “gelesen” in the tree" in tab.press(key="undo edit").words
    for card in ("Set aside", "Merged"):
        assert len(tab.go(tag_card=card).dataframe[0].value) >= 4


def test_hiding_every_tag_is_no_dead_end(open_page):
    data = planted("crowds", (2, 2), users=200)[0]
    edits = functools.reduce(qviz.Edits.hide_tag, data.common_tags(), qviz.Edits())
    tab = open_page("tags", data.with_edits(edits))
    assert "Every tag is hidden" in tab.problems[0]
    assert "only one tag" in tab.press("Undo it").words


def test_edits_are_carried_over_to_a_new_reading(open_page):
    data = planted("crowds", (2, 2), users=200)[0]
    tab = open_page("data", data.with_edits(qviz.Edits().rename_tag("t000", "Mine")))
    tab.upload(("items.csv", "item,title\n" + "".join(f"{item},Title {item}\n" for item in data.items.index)))
    assert tab.view.data != data.digest and "Mine: " in tab.go("tags", tag="Mine").words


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
