"""On random and on shuffled ratings, no page and no report claims a win or a structure."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.models.settings import Settings
from qviz.report.document import render
from tests.planted import from_matrix

CLAIMS = r"model beats|comes first|is real\.|fall into|holds? up when|lies? within another,|Verdict: (real|weak)"


def random_ratings():
    rng = np.random.default_rng(0)
    noise = from_matrix(np.where(rng.random((400, 120)) < 0.2, rng.integers(1, 6, (400, 120)), np.nan))
    return replace(noise, item_tags=pd.DataFrame({"item": noise.items.index, "tag": rng.choice(list("abcdef"), 120)}))


def shuffled_demo():
    """Popularity, quality and tags stay; only who gave each rating is dealt afresh."""
    demo = qviz.demo()
    ratings = demo.ratings.sample(40_000, random_state=0)
    ratings = ratings.assign(user=np.random.default_rng(0).permutation(ratings["user"]))
    return qviz.read(ratings.drop_duplicates(["user", "item"]), item_tags=demo.item_tags)


@pytest.mark.parametrize("goal", ["ranking", "rating", "distribution"])
@pytest.mark.parametrize("make", [random_ratings, shuffled_demo])
def test_nothing_is_claimed(open_page, make, goal):
    data = make()
    tab = open_page("overview", data, Settings(goal=goal))
    texts = {page: tab.go(page).words for page in ("overview", "models", "map", "clusters", "tags")}
    texts["report"] = render(qviz.fit(data, goal=goal)).partition("<body>")[2]
    assert {page: re.findall(CLAIMS, html.unescape(text)) for page, text in texts.items()} == {
        page: [] for page in texts
    }
    assert "No model does better" in texts["models"]
    assert "No clusters stand out" in texts["overview"]


def test_the_same_words_are_found_where_there_is_structure(open_page):
    tab = open_page("overview")
    assert all(re.search(CLAIMS, tab.go(page).words) for page in ("overview", "models", "clusters", "tags"))
