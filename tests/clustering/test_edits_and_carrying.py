"""Edits of clusters, and clusters that carry on to a later model."""

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.clustering.references import members_of, members_text
from qviz.edits import Edits
from tests.planted import from_matrix

CORNERS = np.eye(6)[:, :6] * 3


def number(found, name):
    return next(key for key, each in found.names.items() if each == name)


def named(found):
    return found.labels.map(found.names)


def blobs(places, seed=0):
    """A model whose item n lies near corner places[n]."""
    vectors = CORNERS[places] + np.random.default_rng(seed).normal(0, 0.4, (len(places), 6))
    return qviz.from_vectors(pd.DataFrame(vectors, [f"i{n:03}" for n in range(len(places))]))


@pytest.fixture(scope="module")
def edited(model):
    found = qviz.clusters(model)
    found = found.rename(number(found, "jazz"), "Late night")
    found = found.merge(number(found, "punk"), into=number(found, "folk"))
    return found.move("i003", number(found, "Late night")).make(["i000", "i007"], "Staff picks")


def test_each_edit_does_what_it_says_and_can_be_undone(model, edited):
    names = named(edited)
    assert names[["i000", "i007", "i003", "i004"]].tolist() == ["Staff picks"] * 2 + ["Late night"] * 2
    assert names["i001"] == names["i002"] and sorted(names.value_counts()) == [2, 48, 50, 100]
    assert edited.labels["i001"] == qviz.clusters(model).labels["i001"]
    assert (edited.labels.groupby(edited.fine_labels).nunique() == 1).all()
    parted = edited.split(edited.labels["i001"])
    assert {named(parted)["i001"], named(parted)["i002"]} == {"folk", "punk"}
    edits = edited.model.data.edits
    assert str(edits.made[1]) == "Merged “punk” into “folk”"
    assert named(qviz.clusters(model.with_edits(edits.undo(1))))["i002"] == "punk"


def test_edits_outlast_a_file_another_model_and_other_ratings(edited, tmp_path):
    qviz.save(tmp_path / "work.qviz", edited.model.data, edited.model)
    data, loaded = qviz.load(tmp_path / "work.qviz")
    fewer = data.subset(np.random.default_rng(0).random(len(data)) < 0.8)
    for model in (loaded, qviz.fit(fewer, "semantic", seed=1)):
        again = qviz.clusters(model)
        assert not again.idle_edits
        assert (named(again) == "Late night").equals(named(edited) == "Late night")
        assert again.labels["i001"] == again.labels["i002"] and named(again)["i007"] == "Staff picks"


def test_an_edit_keeps_the_choice_that_it_was_made_with(model):
    people = qviz.clusters(model, "users", 7).rename(6, "The few")
    again = qviz.clusters(model.with_edits(people.model.data.edits), "users")
    assert again.labels.equals(people.labels) and again.names[6] == "The few"
    assert len(qviz.clusters(people.model).names) == 4


def test_an_edit_that_no_longer_applies_says_so(model, edited):
    assert "No cluster here has the members of “jazz”" in qviz.clusters(edited.model, count=1).idle_edits.values()
    damaged = Edits().then("rename cluster", "{}", "x").then("make cluster", '{"packed": "AAAA"}')
    found = qviz.clusters(model.with_edits(damaged))
    assert list(found.idle_edits.values()) == ["Its record is damaged"] * 2 and len(found.names) == 4


def test_a_named_cluster_is_formed_again_if_a_fresh_fit_cuts_elsewhere():
    first = qviz.clusters(blobs(np.repeat(range(3), 30)), count=3)
    first = first.rename(first.labels["i000"], "Mine")
    later = blobs(np.repeat([0, 1, 2, 3, 4, 5], [30, 30, 30, 1, 1, 1]))
    vectors = later.item_vectors()
    vectors.iloc[-3:] = -30 * np.eye(6)[[0, 0, 1]]  # outliers take two of the three clusters
    found = qviz.clusters(qviz.from_vectors(vectors).with_edits(first.model.data.edits))
    assert (named(found) == "Mine").tolist() == [True] * 30 + [False] * 63


@pytest.mark.parametrize(
    "edit",
    [
        lambda found: found.rename(0, "  "),
        lambda found: found.rename(0, found.names[1]),
        lambda found: found.rename(9, "Nine"),
        lambda found: found.merge(1, 1),
        lambda found: found.move(["i000", "nothing"], 1),
        lambda found: found.make([]),
        lambda found: found.make("i000").split(4),
    ],
)
def test_bad_edits_are_refused(model, edit):
    with pytest.raises(qviz.InputError):
        edit(qviz.clusters(model))


def test_many_members_take_little_room():
    data = from_matrix(np.ones((9000, 1)))
    rows = np.flatnonzero(np.random.default_rng(0).random(9000) < 0.5)
    text = members_text(data, "users", rows)
    assert members_of(text).equals(data.users.index[rows]) and len(text) < 4 * len(rows)


def test_clusters_keep_numbers_and_names_while_real_changes_show():
    places = np.repeat(range(4), [40, 35, 30, 25])
    first = qviz.clusters(blobs(places))
    first = first.make(["i050", "i100"], "Mine")
    later = np.concatenate([places, [3] * 40, [5] * 25])  # the smallest cluster becomes the largest, and one is new
    later[39] = 2
    found = qviz.clusters(blobs(later, seed=1), previous=first)
    assert list(found.labels.index[:130][found.labels[:130] != first.labels]) == ["i039"]
    assert {key: found.names[key] for key in first.names} == first.names
    assert set(found.labels[130:170]) == {3} and set(found.labels[170:]) == {5}
    assert set(qviz.clusters(blobs(later), count=3, previous=found).labels[130:170]) == {3}


def test_people_stay_in_their_segment_unless_their_taste_changes(model):
    first, ratings = qviz.clusters(model, "users"), model.data.ratings
    assert qviz.clusters(model, "users", previous=first).labels.equals(first.labels)
    ratings["user"] = ratings["user"].replace({"person0": "person1", "person1": "person0"})
    later = qviz.clusters(qviz.fit(qviz.read(ratings), previous=model), "users").labels
    assert list(later.index[later != first.labels]) == ["person0", "person1"]


def test_members_can_be_given_as_a_mask_and_the_edit_says_its_name(model):
    found = qviz.clusters(model)
    chosen = (found.labels == 0) & (np.arange(len(found.labels)) < 40)
    made = found.make(chosen, "Some")
    assert (named(made) == "Some").equals(chosen)
    assert str(list(made.model.data.edits)[-1]) == f"Made a cluster of {chosen.sum()} items, called “Some”"
