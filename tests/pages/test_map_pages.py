from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.models.settings import Settings
from tests.pages.lists import names

PAGES = ("map", "clusters", "hashing")


def table(users, items, rating=None, **options):
    rng = np.random.default_rng(0)
    pairs = [(f"u{u}", f"i{i}") for u in range(users) for i in range(items) if rng.random() < 0.7 or not u * i]
    frame = pd.DataFrame(pairs, columns=["user", "item"]).assign(rating=rating or rng.integers(1, 6, len(pairs)))
    return qviz.read(frame, user="user", item="item", rating="rating", **options)


@pytest.mark.parametrize(
    "data",
    [table(1, 1), table(1, 30), table(30, 1), table(3, 2), table(40, 20, rating=3), table(60, 40)],
    ids=["one rating", "one user", "one item", "two items", "all equal", "noise"],
)
def test_odd_data_gives_a_picture_or_a_plain_message(open_page, data):
    tab = open_page("map", data)
    for show in ("users", "both"):
        for colour in ("Popularity", "Map error"):
            assert not tab.go(show=show, colour=colour, map_trust="open", map_downloads="open").problems
    assert "Verdict: real" not in tab.go("clusters", cluster_method="canopy", cluster_tab="Are they real?").words
    assert not tab.problems
    assert "Verdict: real" not in tab.go(clustered="users", segment_count="5").words
    assert "true neighbours" in tab.go("hashing").words
    assert all("too few items with several ratings" in problem for problem in tab.problems)


def test_every_colouring_and_view_of_the_demo(open_page):
    tab = open_page("map")
    offered = tab.control("selectbox", "Colour by").options
    assert {"Cluster", "Tag", "Popularity", "Mean rating", "Map error", "Age (users)"} <= set(offered)
    for colour in offered:
        assert not tab.control("selectbox", "Colour by").select(colour).run().exception
    assert "Procrustes disparity" in tab.go(show="both", three="on", beside="semantic,ranking").words


def test_search_ignores_accents_and_finds_tags(open_page):
    tab = open_page("map", find="creme brulee")
    assert names(tab, "What was found") == ["Crème brûlée"]
    tab.text_input(key="find").set_value("dessert").run()
    assert f"{qviz.demo().tagged('Dessert').sum()} found" in tab.words
    assert "0 found" in tab.text_input(key="find").set_value("(.*").run().words


def test_a_selection_carries_to_other_pages_but_not_to_other_data(open_page):
    other = open_page("map", table(60, 40)).view.data
    tab = open_page("map", None, Settings(), find="curry").press("Select all")
    count = qviz.demo().items["name"].str.contains("curry", case=False).sum()
    for name in PAGES:
        assert f"{count} items selected" in tab.go(name).words
    tab.go("data", data_tab="Saved work").press(key=f"open {other}")
    assert "selected" not in tab.go("clusters").words


def test_thresholds_set_by_hand(open_page):
    tab = open_page("clusters", cluster_method="canopy", cluster_settings="open")
    tab.slider[0].set_range(tab.slider[0].max, tab.slider[0].max).run()
    assert len(tab.dataframe[0].value) == 1
    tab.slider[0].set_range(0.05, 0.06).run()
    assert "automatic ones are used" in tab.problems[0]
    assert not tab.press("Back to automatic").problems


def test_scrambled_ratings_fail_the_test_that_the_demo_passes(open_page):
    tab = open_page("clusters", cluster_tab="Are they real?")
    assert "Verdict: real structure" in tab.words
    assert "Verdict on scrambled ratings: no real structure" in tab.toggle(key="scrambled").set_value(True).run().words


@pytest.mark.parametrize("settings", [Settings("semantic", method="average"), Settings("popularity")], ids=str)
def test_models_with_unusual_vectors(open_page, settings):
    tab = open_page("map", table(60, 40), settings)
    assert not any(tab.go(name).problems for name in PAGES)


def test_names_stay_text(open_page):
    data = table(60, 40)
    data = replace(data, items=data.items.assign(name=[f"<b>{n}</b> ![x](y) $x$" for n in range(40)]))
    tab = open_page("map", data, map_item="i0")
    assert "&lt;b&gt;0&lt;/b&gt; ![x](y) $x$" in tab.words
    for name in PAGES:
        tab.go(name)
        assert "</b>" not in tab.words
        assert not any("![x]" in element.value for element in [*tab.markdown, *tab.caption])
