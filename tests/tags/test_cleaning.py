"""Filler, spellings and votes, on tags as people apply them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.columns.hits import search
from qviz.maps.colouring import TAG, paint
from qviz.maps.scene import scene
from qviz.maps.viewer_exports import tag_lists
from qviz.vocabulary import spellings
from qviz.vocabulary.uses import TagUses
from tests.tags import answers, goodbooks
from tests.tags.answers import FILLER, SUBJECTS, SYNONYM, applied, edges, nested, recovered, shuffled

SPELLINGS = {name: subject for subject, (names, _) in SUBJECTS.items() for name in names}


@pytest.fixture(scope="module")
def voted():
    data, truth = applied()
    return qviz.fit(data), truth


def with_tags(data, *frames):
    return replace(data, item_tags=pd.concat([data.item_tags, *frames], ignore_index=True))


@pytest.mark.parametrize("votes", [True, False])
@pytest.mark.parametrize("tail", [True, False])
def test_filler_is_set_aside_and_spellings_merge_in_any_language(voted, votes, tail):
    data, truth = applied(votes, tail)
    tree = qviz.tag_tree(voted[0], data)
    assert set(tree.set_aside.index) == set(FILLER) and not set(FILLER) & set(tree.parents)
    assert tree.merged.items() >= SPELLINGS.items() and not set(truth) & set(tree.merged)
    assert recovered(tree, {tag: parent for tag, parent in truth.items() if SYNONYM[1] not in (tag, parent)}) == 1
    assert tree.ancestors("SF") == [] and "nearly every item" in tree.set_aside["Reason"]["gelesen"]


def test_synonyms_merge_and_tags_that_only_share_an_audience_do_not(voted):
    data = voted[0].data
    tags = data.item_tags.copy()
    tags.loc[tags.index[tags["tag"] == "Cyberpunk"][::2], "tag"] = "Dystopie"
    merged = qviz.tags_in_use(replace(data, item_tags=tags)).merged
    assert merged[SYNONYM[0]] == SYNONYM[1] and not {"Dystopie", "Cyberpunk"} & set(merged)


@pytest.mark.parametrize("pair", [("c", "c++"), ("1-2", "12"), ("world war i", "world war ii"), ("top 10", "top 100")])
def test_names_that_differ_in_a_sign_or_a_number_stay_apart(voted, pair):
    data = voted[0].data
    items = data.item_tags["item"][data.item_tags["tag"] == "Krimi"]
    extra = [pd.DataFrame({"item": items.iloc[n * 25 : n * 25 + 45], "tag": pair[n], "votes": 60}) for n in (0, 1)]
    assert not set(pair) & set(qviz.tags_in_use(with_tags(data, *extra)).merged)


def test_votes_weigh_a_tag_and_stray_ones_do_not_count(voted):
    model = voted[0]
    tags = qviz.tag_tree(model).tags
    row = tags.row("Spionage")
    rows, weights = tags.profiles.rows(row), tags.profiles.weights(row)
    assert weights.min() < 0.5 * weights.max()
    assert tags.profiles.operators[row] == pytest.approx(np.average(model.item_factors[rows], 0, weights), abs=1e-5)
    assert model.data.tagged("Krimi").sum() > 100 > 90 >= tags.profiles.sizes[tags.row("Krimi")]


def test_no_picture_shows_filler_or_a_spelling(voted):
    model = voted[0]
    view, found = scene(model), find_clusters(model)
    words = [
        *found.names,
        *found.table["Share of its ratings"],
        *paint(view, TAG).names,
        *tag_lists(model.data, "items", np.arange(model.data.n_items)),
    ]
    shown = {tag for text in words for tag in re.split(r", | · | \d+%", text)}
    assert "Krimi" in shown and not shown & {*FILLER, *SPELLINGS}
    assert set(search(model.data, "items", "krimis")) == set(search(model.data, "items", "Krimi"))
    assert model.recommend("u1", tag="SF").equals(model.recommend("u1", tag="Science Fiction"))
    assert len(model.recommend("u1", tag="Hörbuch")) == 10


def test_the_most_telling_tags_are_shown_and_any_other_can_be_added(voted):
    model, truth = voted
    assert set(qviz.tag_tree(model, most=len(truth)).parents) == set(truth)
    assert qviz.tag_tree(model, most=5, also=["Zeitreise"]).parents["Zeitreise"] == "Science Fiction"
    with pytest.raises(qviz.InputError, match="set aside"):
        qviz.tag_tree(model, also=["gelesen"])


def test_without_ratings_the_votes_still_tell_filler(voted):
    data = voted[0].data
    tags = qviz.tags_in_use(data.subset(np.zeros(len(data), bool)))
    assert "gelesen" in tags.set_aside.index and set(SUBJECTS) <= set(tags.names)


def test_shuffled_free_tags_get_no_edge(voted):
    assert len(edges(qviz.tag_tree(voted[0], shuffled(voted[0].data, 0)))) <= 1


def test_a_curated_list_stays_whole_but_for_a_tag_that_is_on_random_items():
    demo = qviz.demo()
    for data in (demo, shuffled(demo, 0)):
        tags = qviz.tags_in_use(data)
        assert (len(tags.names), len(tags.set_aside), tags.merged) == (57, 0, {})
    extra = pd.DataFrame({"item": demo.items.sample(frac=0.5, random_state=0).index, "tag": "Imported"})
    assert list(qviz.tags_in_use(with_tags(demo, extra)).set_aside.index) == ["Imported"]


def test_a_large_tree_of_categories_is_curated():
    data, rng = answers.planted("crowds", (3, 2), users=300, leaf_items=60)[0], np.random.default_rng(0)
    leaves = data.item_tags.assign(tag=data.item_tags["tag"] + [f"/{n}" for n in rng.integers(40, size=data.n_items)])
    tags = qviz.tags_in_use(with_tags(data, leaves, leaves.assign(tag="Everything")))
    assert not tags.free and not tags.merged and len(tags.set_aside) <= 1


def test_a_long_tail_is_free_even_with_more_tags_than_items(voted):
    data, rng = voted[0].data, np.random.default_rng(0)
    items = data.items.index.repeat(12)
    tags = pd.DataFrame(
        {"item": items, "tag": [f"t{code}" for code in rng.integers(4 * data.n_items, size=len(items))]}
    )
    assert TagUses.of(replace(data, item_tags=tags)).free


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [("color", "colour", True), ("optimisation", "optimization", True), ("microscopic", "macroscopic", False)],
)
def test_a_letter_inside_a_word_may_be_a_spelling(first, second, alike):
    assert (spellings._changed_letters(*(spellings.Name.of(name, set()) for name in (first, second))) == 2) == alike


def test_genres_stay_whole_beside_the_tags_that_people_applied(voted):
    data = voted[0].data
    genres = pd.DataFrame({"item": data.items.index, "genre": np.resize(["Drama", "Dramas", "Music"], data.n_items)})
    tags = qviz.tags_in_use(qviz.read([data.ratings, genres, data.item_tags]))
    assert {"Drama", "Dramas", "Music"} <= set(tags.names) and "gelesen" in tags.set_aside.index


def test_votes_are_known_by_their_numbers_where_their_name_is_not(voted):
    ratings, tags = voted[0].data.ratings, voted[0].data.item_tags
    german = tags.rename(columns={"votes": "Stimmen"})
    for data in (qviz.read([ratings, german]), qviz.read(ratings, item_tags=german)):
        assert data.item_tags["votes"].tolist() == tags["votes"].tolist()
    assert "votes" not in qviz.read([ratings, german.assign(Stimmen=german.groupby("item").cumcount())]).item_tags


def test_goodbooks_gives_a_booksellers_tree(datasets):
    data = qviz.read(datasets / "goodbooks")
    model = qviz.fit(data)
    tree = qviz.tag_tree(model)
    true = nested(tree, goodbooks.TRUE + goodbooks.TRUE_UNSEEN)
    assert len(true) >= 30 and np.mean(true) >= 0.75 and not any(nested(tree, goodbooks.FALSE))
    inner, outer = tree.tags.row("history"), tree.tags.row("non-fiction")
    assert outer in tree.path(inner) and tree.merged["kids"] == tree.merged["children-s"]
    for each in (tree, qviz.tag_tree(model, replace(data, item_tags=data.item_tags[["item", "tag"]]))):
        assert sum(bool(re.search(goodbooks.SHELF, tag)) for tag in each.names) <= 2
        assert all(len(set(line) & set(each.names)) <= 1 for line in goodbooks.SPELLINGS)
        assert all(each.merged.get(one, one) != each.merged.get(other, other) for one, other in goodbooks.APART)
