"""Profiles and comparisons find what was planted, and nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.columns.filters import Filter
from qviz.dataset import InputError, Scale
from qviz.sets.charts import audience_chart, set_charts
from qviz.sets.item_audience import audience_of
from qviz.sets.scope import Subset, both_clusterings, scope_of
from qviz.sets.set_profiles import profile_of
from tests.planted import DEGENERATE, KINDS, from_matrix, tastes

PEOPLE = np.arange(400)


def with_columns(data, **columns):
    return replace(data, users=pd.DataFrame(columns, data.users.index, dtype="str"))


@pytest.fixture(scope="module")
def shop():
    """Person u loves the kind u mod 4. Most lovers of jazz are on the gold plan, and regions mean nothing."""
    data, rng = tastes(), np.random.default_rng(0)
    gold = rng.random(400) < np.where(PEOPLE % 4 == 0, 0.8, 0.2)
    data = with_columns(data, Plan=np.where(gold, "gold", "basic"), Region=rng.choice(["N", "S", "E", "W", ""], 400))
    return replace(data, item_tags=pd.DataFrame({"item": data.items.index, "tag": KINDS * 30}))


def test_a_profile_of_people_names_their_taste_and_attribute(shop):
    ids = shop.users.index[::4]
    found = qviz.profile(shop, ids)
    more = found.findings.query("gap > 0")
    assert set(more.query("kind == 'like'")["trait"]) == set(shop.items.index[::4])
    assert set(more.query("kind != 'like'")["trait"]) == {"jazz", "Plan: gold"}
    assert found.finding.startswith("These 100 people favour “jazz”") and "mostly “Plan: gold”" in found.finding
    assert found.differences["beyond_chance"].is_monotonic_decreasing

    theirs = shop.ratings[shop.ratings["user"].isin(ids)]
    assert found.share_of_ratings == pytest.approx(len(theirs) / len(shop))
    likes = theirs.query("rating >= 4")["item"].value_counts()
    assert found.favourites["likes"].tolist() == likes.head(50).tolist()
    assert found.members.set_index("Id")["Plan"].to_dict() == shop.users["Plan"][ids].to_dict()
    # Those who gave no region are not counted as living elsewhere.
    north, regions = found.differences.set_index("trait").loc["Region: N"], shop.users["Region"][ids]
    assert (north["count"], north["of"]) == ((regions == "N").sum(), (regions != "").sum())


def test_a_profile_of_items_names_their_tag_and_their_fans(shop):
    found = qviz.profile(shop, shop.items.index[::4], "items")
    assert set(found.findings.query("gap > 0")["trait"]) == {"jazz", "Plan: gold"}
    assert "all “jazz” (100% against 0%), and their fans are more often “Plan: gold”" in found.finding
    assert found.fans["Id"].head(90).isin(shop.users.index[::4]).all()


def test_overlapping_sets_differ_by_their_own_members(shop):
    first, second = (shop.users.index[np.isin(PEOPLE % 4, kinds)] for kinds in ((0, 1), (1, 2)))
    found = qviz.compare_sets(shop, first, second, names=("A", "B"))
    tags = found.findings.query("kind == 'favoured tag'").set_index("trait")["gap"]
    assert tags["jazz"] > 0 > tags["punk"] and "folk" not in tags
    assert "100 in both" in found.facts and "“B” stands out for favouring “punk”" in found.finding
    assert qviz.compare_sets(shop, first, first).findings.empty
    assert qviz.compare_sets(shop, first).differences.equals(qviz.profile(shop, first).differences)


def test_random_sets_and_shuffled_attributes_give_no_finding(shop):
    """Each run may risk one in a hundred, so one of the sixty is allowed."""
    rng, false = np.random.default_rng(0), 0
    for size in np.geomspace(3, 200, 20).astype(int):
        shuffled = with_columns(shop, **{name: rng.permutation(shop.users[name]) for name in shop.users})
        runs = (
            qviz.profile(shop, rng.choice(shop.users.index, size, replace=False)).findings,
            qviz.profile(shop, rng.choice(shop.items.index, 40, replace=False), "items").findings,
            qviz.profile(shuffled, shop.users.index[::4]).findings.query("kind == 'attribute'"),
        )
        false += sum(len(findings) > 0 for findings in runs)
    assert false <= 1


def test_busy_people_do_not_like_everything_more_and_a_handful_tops_nothing():
    rng = np.random.default_rng(0)
    busy = np.arange(2000) < 500
    activity = np.where(rng.random(2000) < np.where(busy, 0.8, 0.2), 0.4, 0.08)
    chosen = rng.random((2000, 150)) < activity[:, None]
    chosen[:, 0] = rng.random(2000) < np.where(busy, 0.7, 0.1)
    chosen[:, 1] = np.arange(2000) < 25  # infinitely more often than others, but by few
    data = from_matrix(np.where(chosen, 1, np.nan), Scale("counts", 1, 1))
    found = qviz.profile(data, data.users.index[busy])
    assert set(found.findings.query("kind == 'like'")["trait"]) <= {"i0000", "i0001"}
    assert "chose “i0000” far more often" in found.finding
    assert (found.findings["kind"] == "activity").any()


def test_answers_with_no_order_are_compared_one_by_one():
    answers = np.random.default_rng(0).integers(0, 3, (200, 4)).astype(float)
    answers[:60, 2], answers[:10, 2] = 1, np.nan
    data = from_matrix(answers, Scale("answers", 0, 2, 1, ("bus", "bike", "car")))
    found = qviz.profile(data, data.users.index[:60])
    assert "more often answered “i0002: bike” (100% against" in found.finding
    assert list(set_charts(found)) == ["answers"]


def test_the_filter_and_the_period_bound_a_profile(shop):
    days = np.arange(len(shop)) % 2 * 400
    data = replace(shop, times=days * 86_400.0)
    late = data.ratings[(days > 0) & data.ratings["user"].isin(data.users.index[::4])]
    found = qviz.profile(data, data.users.index[::4], period="1971")
    assert found.members["Ratings"].sum() == len(late)

    scope, gold = scope_of(data, Filter.among({"users.Plan": "gold"})), (data.users["Plan"] == "gold").to_numpy()
    within = profile_of(scope, Subset.of(data, "users", PEOPLE % 4 == 0, "Jazz"))
    assert (within.size, within.second.count) == (gold[::4].sum(), gold.sum() - gold[::4].sum())
    # The filter's own people are seen against those whom it leaves out.
    assert profile_of(scope, Subset.of(data, "users", gold, "Gold")).second.count == (~gold).sum()
    with pytest.raises(InputError, match="passes the filter"):
        profile_of(scope, Subset.of(data, "users", ~gold, "Basic"))


def test_an_items_audience_is_its_own_segment(shop):
    model = qviz.fit(shop, "puresvd")
    scope = scope_of(model.data, clusterings=both_clusterings(model))
    found, labels = audience_of(scope, 0), scope.clustering("users").labels
    assert (PEOPLE[labels == found.table.index[0]] % 4 == 0).mean() > 0.9
    assert found.table["count"].sum() == len(shop.ratings.query("item == 'i0000' and rating >= 4"))
    assert found.table["lead"].iloc[0] == 1 and audience_chart(found, 2, 20).title == found.finding


def test_names_are_never_markup(shop):
    data = replace(shop, item_tags=shop.item_tags.replace("jazz", "<b>jazz</b>"))
    texts = [
        note.text
        for note in set_charts(qviz.profile(data, data.users.index[::4]))["favoured"].figure.layout.annotations
    ]
    assert "&lt;b&gt;jazz&lt;/b&gt;" in texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("data", DEGENERATE.values(), ids=DEGENERATE)
def test_tiny_data_has_a_profile_and_no_finding(data):
    for side in ("users", "items"):
        for ids in (data.ids(side)[:1], data.ids(side)):
            for found in (qviz.profile(data, ids, side), qviz.compare_sets(data, ids, data.ids(side), side)):
                assert found.findings.empty and "nan" not in found.finding + found.facts
                assert all(len(chart.table) for chart in set_charts(found).values())


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["u0001", "nobody"],), {}, '"nobody"'),
        (([],), {}, "at least one id"),
        ((["u0001"], "people"), {}, "side must be"),
        (([True, False],), {}, "boolean Series"),
        ((["u0001"],), {"period": "2020"}, "no times"),
    ],
)
def test_bad_input_is_explained(shop, arguments, options, message):
    with pytest.raises(InputError, match=message):
        qviz.profile(shop, *arguments, **options)


def test_a_private_column_and_a_sets_own_segment_make_no_sentence(shop):
    hidden = shop.with_edits(qviz.Edits().then("private column", "Plan", "users"))
    found = qviz.profile(hidden, shop.users.index[::4])
    assert "Plan: gold" in set(found.findings["trait"]) and "Plan" not in found.finding

    scope = scope_of(shop, clusterings=both_clusterings(qviz.fit(shop, "puresvd")))
    members = Subset.of(shop, "users", scope.clustering("users").members(0), "Ours", ("segment",))
    assert "segment" not in set(profile_of(scope, members).telling["kind"])
