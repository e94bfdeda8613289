"""Findings are true of the data, and a report holds nothing about any one person."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.hashing.charts import corner_chart
from qviz.hashing.experiments import Grid, item_index
from qviz.report import findings
from qviz.report.document import render
from qviz.resources import ROOT
from qviz.tags.inclusion import fans
from tests.planted import DEGENERATE, from_matrix, tastes


def body(model, **options):
    return html.unescape(render(model, **options).partition("<body>")[2])


@pytest.fixture(scope="module")
def dishes():
    return qviz.fit(qviz.demo())


def test_planted_structure_is_reported():
    model = qviz.fit(tastes())
    assert findings.taste_clusters(model).headline == "The items fall into 4 clusters, which all hold up when tested"
    assert findings.accuracy(model).headline == "The model beats recommending what is popular"


def test_a_lead_that_needs_the_future_is_not_claimed():
    data = tastes()
    by_user = replace(data, times=data.user_rows.astype(float))  # the latest ratings are all newcomers'
    assert "beats" not in findings.accuracy(qviz.fit(by_user)).headline


def test_known_people_get_a_figure_of_their_own_where_many_are_new():
    data = tastes()
    times = np.random.default_rng(0).random(len(data)) + (data.user_rows < data.n_users // 8)
    found = findings.accuracy(qviz.fit(replace(data, times=times)))
    assert re.search(r"of the people tested were new.* For the other \d+, nDCG@10 .* a real difference", found.detail)
    assert "were new" not in findings.accuracy(qviz.fit(data)).detail


def test_a_links_sentence_gives_the_head_count_beside_the_weighted_share(dishes):
    tree = qviz.tag_tree(dishes)
    rows = [tree.tags.row(tag) for tag in ("South Asia", "Spicy")]
    responses = tree.tags.profiles.responses[rows]
    drawn = responses > fans(responses)[1]
    sentence = tree.sentence(*rows)
    assert sentence.startswith(f"{(drawn[0] & drawn[1]).sum() / drawn[0].sum():.0%} of the people drawn to South Asia")
    assert f"Weighted by keenness it is {tree.scores[*rows]:.0%}" in sentence


def test_a_given_width_gets_good_dimensions_and_shows_in_the_picture(dishes):
    chosen = item_index(dishes, Grid("cube", 0.3)).quality
    others = [item_index(dishes, Grid("cube", 0.3, axes)).quality for axes in (5, 10, 18)]
    assert chosen[0] - chosen[1] > max(recall - scanned for recall, scanned in others) - 0.05
    narrow, wide = (corner_chart(dishes, Grid(width=width)).table["Shares a corner"] for width in (0.001, 100))
    assert (narrow.sum(), wide.all(), len(wide) > 10) == (1, True, True)


def test_the_docs_keep_the_condition_of_the_papers_theorem():
    texts = [
        path.read_text("utf-8") for path in (ROOT / "docs" / "paper.md", ROOT / "qviz" / "evaluation" / "charts.py")
    ]
    assert not any("any sparse table" in text for text in texts)


def test_the_report_holds_no_user_unless_asked():
    data = tastes()
    people = pd.DataFrame({"user": data.users.index[:3], "tag": "Job: astronaut"})
    model = qviz.fit(replace(data, notes=("Line 7 repeats u0007.",), user_tags=people))
    text = body(model).replace("\\u00", "")
    assert not [word for word in (*data.users.index, "astronaut") if word in text]
    assert "u0399" in body(model, with_users=True)


def test_no_id_reaches_the_report_through_a_tag_a_name_or_the_title():
    data = tastes()
    users = pd.Index([f"c.{number}@example.com" for number in range(data.n_users)], name="user")
    names = [f"Mug by <{users[n % 4].upper()}>, {n}" if n % 2 else users[n] for n in range(data.n_items)]
    tags = [f"Author: {users[n % 4]}" if n % 4 < 2 else users[n % 4] for n in range(data.n_items)]
    ratings = data.ratings.assign(user=users[data.user_rows], name=np.array(names)[data.item_rows])
    data = qviz.read(ratings, item_name="name", item_tags=pd.DataFrame({"item": data.items.index, "tag": tags}))
    text = body(qviz.fit(replace(data, name=f"Export for {users[9]}")))
    assert "example" not in text.lower()
    assert "4 of the 4 tags are left out" in text


def test_a_report_draws_no_item_that_few_people_rated():
    rng = np.random.default_rng(0)
    data = from_matrix(np.where(rng.random((300, 400)) < np.where(np.arange(400) < 30, 0.1, 0.012), 5.0, np.nan))
    named = set(re.findall(r"i0\d{3}", body(qviz.fit(data))))
    assert named == set(data.items.index[data.item_counts >= 10])


def test_a_report_names_the_model_of_its_tree():
    data = tastes()
    data = replace(data, item_tags=pd.DataFrame({"item": data.items.index, "tag": list("abcd") * 30}))
    assert body(qviz.fit(data, goal="rating")).count("This tree is that of Quantum + neighbours · ranking") == 2


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_report_on_a_handful_of_people_has_to_be_asked_for(name):
    model = qviz.fit(DEGENERATE[name])
    with pytest.raises(qviz.InputError, match=r"fewer than 10 people|No item has 10 ratings"):
        render(model)
    assert "too little data" in render(model, with_users=True)


def test_swapped_data_may_name_people_so_its_report_has_to_be_asked_for():
    with pytest.raises(qviz.InputError, match="may be people"):
        render(qviz.fit(tastes(), swap=True))
