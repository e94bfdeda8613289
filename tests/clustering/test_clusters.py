"""Clusters and segments of fitted models: their number, their levels and their names."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import qviz
from qviz.clustering.choice import ClusterChoice, as_in_view
from qviz.clustering.clusters import find_clusters
from qviz.clustering.timing import timing_notes
from qviz.maps.scene import scene
from tests.clustering.mixtures import planted
from tests.planted import KINDS

KIND = np.arange(200) % 4


def tagged(model, **items_by_tag):
    tags = pd.DataFrame(
        [(f"i{i:03}", tag) for tag, rows in items_by_tag.items() for i in rows], columns=["item", "tag"]
    )
    return replace(model, data=replace(model.data, item_tags=tags.astype("str")))


def test_planted_clusters_and_their_fans_are_found_and_named(model):
    items, people = qviz.clusters(model), qviz.clusters(model, "users")
    assert list(items.labels.map(items.names)) == KINDS * 50
    assert items.distinct and items.fine_names.keys() == set(items.fine_labels)
    wanted = [f"{KINDS[int(user.removeprefix('person')) % 4]} fans" for user in people.labels.index]
    assert (people.labels.map(people.names) == wanted).mean() > 0.97
    assert scene(model, "users").cluster_names == tuple(people.names.values())


@pytest.mark.parametrize(
    ("count", "recipe", "how"),
    [(2, "ring", {"uneven": True}), (6, "pairs", {"kinds": 4, "stars": True}), (15, "pairs", {"ratings": 40})],
)
def test_segments_that_are_mixtures_are_found_with_no_count(count, recipe, how):
    data, truth, _ = planted(count, recipe, users=900, items=300, **how)
    found = qviz.clusters(qviz.fit(data), "users")
    assert adjusted_rand_score(found.labels, truth) > 0.9
    assert len(found.names) == count


def test_parts_lie_within_their_clusters(model):
    found = qviz.clusters(model, count=2)
    assert adjusted_rand_score(found.fine_labels, KIND) > 0.9
    assert (found.labels.groupby(found.fine_labels).nunique() == 1).all()


@pytest.mark.parametrize("method", ["canopy", "canopy-kmeans"])
def test_canopies_find_them_too(model, method):
    assert adjusted_rand_score(find_clusters(model, "items", ClusterChoice(method, 4)).labels, KIND) > 0.9


def test_the_views_choice_reaches_whatever_asks_the_model(model, tmp_path):
    chosen = as_in_view(model, {"cluster_count": "6", "segment_count": "3", "cluster_method": "nonsense"})
    assert (len(scene(chosen).cluster_names), len(scene(chosen, "users").cluster_names)) == (6, 3)
    qviz.save(tmp_path / "work.qviz", model.data, chosen)
    assert qviz.clusters(qviz.load(tmp_path / "work.qviz")[1]).names == qviz.clusters(chosen).names
    there_and_back = [as_in_view(chosen, {"cluster_count": "5"})]
    there_and_back.append(as_in_view(there_and_back[0], {"cluster_count": "6"}))
    edits = there_and_back[0].data.edits + there_and_back[1].data.edits
    assert len(qviz.clusters(model.with_edits(edits)).names) == 6
    assert len(qviz.clusters(as_in_view(chosen, {"cluster_count": "auto"})).names) == 4


def test_a_name_needs_half_of_the_members_and_of_the_ratings(model):
    by_fame = [rows[np.argsort(-model.data.item_counts[rows])] for rows in np.arange(200).reshape(50, 4).T]
    found = qviz.clusters(tagged(model, Hits=by_fame[0][:22], Rarities=by_fame[1][-26:], Most=by_fame[2][:30]))
    names = found.labels.map(found.names)[:4]
    assert [name.split()[0] for name in names] == ["Like", "Like", "Most", "Like"]
    assert all(KIND[int(word[1:])] == kind for kind in (0, 1, 3) for word in names.iloc[kind].split()[1::2])


def test_synonyms_make_no_second_name(model):
    both, first = np.flatnonzero(KIND < 2), np.flatnonzero(KIND == 2)
    found = qviz.clusters(tagged(model, classic=both, literature=both, lit=both[:-3], poems=first))
    names = list(found.labels.map(found.names)[:2])
    assert sorted("like" in name for name in names) == [False, True] and not any("," in name for name in names)


def test_a_period_and_a_public_column_name_clusters_but_a_private_one_does_not(model):
    details = {
        "year": np.where(KIND == 0, 1980 + np.arange(200) // 4 % 10, 2000 + np.arange(200) % 19),
        "brand": np.where(KIND == 1, "Northwind", [f"Brand {n // 4 % 5}" for n in range(200)]),
        "supplier": np.array(["Alpha Ltd", "Beta Ltd", "Gamma Ltd", "Delta Ltd"])[KIND],
    }
    items = model.data.items.assign(**{name: pd.array(cells.astype(str), "str") for name, cells in details.items()})
    found = qviz.clusters(replace(model, data=replace(model.data, items=items, item_tags=model.data.item_tags[:0])))
    names = list(found.labels.map(found.names)[:4])
    assert names[0].startswith("1980s · like") and names[1] == "Northwind" and "Ltd" not in found.table.to_csv()


def test_a_cluster_of_one_period_is_flagged(data):
    times = np.random.default_rng(0).uniform(0, 1000, len(data))
    assert not any(timing_notes(replace(data, times=times * 86400), "items", KIND, 4))
    times[KIND[data.item_rows] == 2] /= 10
    notes = timing_notes(replace(data, times=times * 86400), "items", KIND, 4)
    assert [bool(note) for note in notes] == [False, False, True, False] and "Jan 1970 to Apr 1970" in notes[2]


@pytest.mark.parametrize("bad", [{"side": "tags"}, {"count": 0}, {"count": 2.5}, {"count": 61}, {"previous": 3}])
def test_bad_arguments_are_refused(model, bad):
    with pytest.raises(qviz.InputError, match=next(iter(bad))):
        qviz.clusters(model, **bad)
