import io
import zipfile
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.analysis.clustering import agreement
from qviz.charts.clusters import cluster_chart
from qviz.charts.map_labels import Frame, least_scales
from qviz.charts.maps import Emphasis, labels, map_chart, user_map_chart
from qviz.models import fit_model
from qviz.models.settings import Settings
from qviz.study.atlas import atlas
from qviz.study.corner_hashing import Grid, corner_trials, item_index, loneliness
from qviz.study.groups import groups, supported
from qviz.study.map_exports import atlas_parquet, projector_zip
from qviz.study.map_scene import scene
from qviz.study.validity import rewired, validity

KINDS = ["jazz", "folk", "punk", "soul"]


@pytest.fixture(scope="module")
def data():
    """Four kinds of item, each loved by its own users, with uneven popularity and activity."""
    rng = np.random.default_rng(0)
    same = np.arange(600)[:, None] % 4 == np.arange(200) % 4
    chances = np.where(same, 0.4, 0.04) * rng.uniform(0.3, 2, (600, 1)) * rng.uniform(0.3, 2, 200)
    users, items = np.nonzero(rng.random(same.shape) < chances)
    stars = np.clip(np.where(same[users, items], 4, 2) + rng.integers(-1, 2, len(users)), 1, 5)
    ratings = pd.DataFrame(
        {"user": [f"person{u}" for u in users], "item": [f"i{i:03}" for i in items], "rating": stars}
    )
    tags = pd.DataFrame({"item": [f"i{i:03}" for i in range(200)], "tag": KINDS * 50})
    return qviz.read(ratings, item_tags=tags)


@pytest.fixture(scope="module")
def model(data):
    return qviz.fit(data)


@pytest.fixture(scope="module")
def films(datasets):
    return qviz.fit(qviz.read(datasets / "ml-1m"))


def test_planted_clusters_are_found_named_and_borne_out(model):
    found = groups(model)
    assert [found.names[label] for label in found.labels] == KINDS * 50
    assert supported(model).all()
    test = validity(model)
    leads = pd.Series(test.leads(found.labels[test.rows])).groupby(found.labels[test.rows]).mean()
    assert leads.min() > 0.5  # chance keeps a quarter of the items in place, so 0.75 is perfect
    assert all((found.labels[rows] == number).all() for number, rows in enumerate(found.typical))


@pytest.mark.parametrize("method", ["canopy", "canopy-kmeans"])
def test_canopies_find_them_too(model, method):
    assert agreement(groups(model, method, 4).labels, np.arange(200) % 4) > 0.9


def test_without_tags_a_cluster_is_named_after_its_members(data):
    found = groups(qviz.fit(replace(data, item_tags=data.item_tags[:0])))
    assert [name.split(", ") for name in found.names] == [list(data.names("items")[rows[:2]]) for rows in found.typical]


def test_rewiring_keeps_every_count_and_little_else(data):
    mixed = rewired(data)
    np.testing.assert_array_equal(mixed.user_counts, data.user_counts)
    np.testing.assert_array_equal(mixed.item_counts, data.item_counts)
    assert len(mixed.ratings.merge(data.ratings, on=["user", "item"])) < 0.3 * len(data)


@pytest.mark.parametrize("settings", [Settings(), Settings("semantic"), Settings("nonnegative", "rating")], ids=str)
def test_the_verdict_tells_planted_from_rewired(data, settings):
    test = validity(fit_model(data, settings))
    assert test.verdict == "real structure"
    assert list(test.points) == ["Training", "Test", "Random", "Canopies"]
    scrambled = fit_model(rewired(data), settings)
    assert validity(scrambled).verdict == "no real structure"
    assert not supported(scrambled).any()


def test_rewired_real_ratings_have_no_structure(datasets):
    model = qviz.fit(qviz.read(datasets / "ml-100k"))
    assert validity(model).verdict == "real structure"
    assert validity(model, scrambled=True).verdict == "no real structure"


@pytest.mark.parametrize("kind", ["quantum", "semantic"])
def test_a_newcomer_lands_among_the_items_they_like(data, kind):
    model = qviz.fit(data, kind)
    flat = atlas(model)
    for first in range(4):
        factor = model.fold_in({f"i{first + 4 * step:03}": 5 for step in range(3)})
        spot = flat.place(model.embed("users", factor[None]))
        assert (np.linalg.norm(flat.points - spot, axis=1).argsort()[:5] % 4 == first).all()


def test_the_manhattan_metric_carries_to_neighbours_and_canopies(data):
    model = fit_model(data, Settings("semantic", metric="manhattan"))
    vectors = model.vectors("items")
    apart = np.abs(vectors - vectors[5]).sum(axis=1)
    np.testing.assert_allclose(atlas(model).neighbours(5)[1], np.sort(apart[atlas(model).rows])[1:11], rtol=1e-4)
    cover, ordered = groups(model, "canopy").canopies, vectors[atlas(model).rows]
    np.testing.assert_array_equal(cover.centers, qviz.canopies(ordered, cover.t1, cover.t2, "manhattan").centers)
    assert len(cover.centers) > len(qviz.canopies(ordered, cover.t1, cover.t2).centers)


@pytest.mark.parametrize("zoom", [0.5, 1, 2.5, 10])
def test_names_never_overlap_at_any_zoom(model, zoom):
    view = scene(model)
    frame = Frame.around(view.points[view.solid], 640, 500)
    every, scale = [label for some in labels(view, frame, Emphasis(), 200) for label in some], zoom * frame.scale
    showing = [label for label, least in zip(every, least_scales(every), strict=True) if least <= scale]
    assert len(showing) > 4
    for one, other in combinations(showing, 2):
        assert (2 * np.abs(one.spot - other.spot) * scale >= one.box + other.box).any()


def test_the_still_map_holds_no_user_and_shares_the_clusters_colours(model):
    chart = map_chart(model)
    assert "person" not in chart.figure.to_json() + chart.table.to_csv()
    assert "person" in user_map_chart(model).figure.to_json()
    colours = dict(zip(groups(model).names, cluster_chart(model).figure.data[0].marker.color, strict=True))
    assert {trace.name: trace.marker.color for trace in chart.figure.data} == colours


def test_exports_for_programs_line_up_and_keep_the_names(data):
    names = ["=1+1", "tab\there\nnewline", *data.names("items")[2:]]
    model = qviz.fit(replace(data, items=data.items.assign(name=names)))
    with zipfile.ZipFile(io.BytesIO(projector_zip(scene(model)))) as archive:
        np.testing.assert_allclose(np.loadtxt(archive.open("vectors.tsv")), model.vectors("items"), atol=1e-4)
        metadata = pd.read_csv(archive.open("metadata.tsv"), sep="\t", quoting=3)
    assert metadata["Name"].tolist() == ["=1+1", "tab here newline", *names[2:]]
    table = pd.read_parquet(io.BytesIO(atlas_parquet(scene(model))))
    np.testing.assert_allclose(table[["x", "y"]], atlas(model).points, atol=1e-4)


def test_a_fine_grid_says_that_every_item_is_alone(model):
    assert loneliness(model, Grid(width=1e-5)).startswith("Every item has its corners to itself")
    assert item_index(model, Grid(width=1e-5)).quality[0] == 0


def test_corners_of_a_fine_grid_cluster_like_the_points(model):
    trials = corner_trials(model, 1e-5)
    assert trials.table["Agreement with the points"].min() > 0.95
    assert trials.shift < 0.001 < 1 < corner_trials(model, 1.0).shift


def test_the_lion_kings_neighbours_are_family_animation(films):
    data = films.data
    near = atlas(films).neighbours(data.items["name"].tolist().index("Lion King, The (1994)"))[0]
    assert (data.tagged("Animation") & data.tagged("Children's"))[near].sum() >= 9


def test_neither_axis_is_mainly_popularity(films):
    popularity = np.log(films.data.item_counts)
    for points in (atlas(films).points, qviz.project(films.item_vectors()).points):
        assert np.abs(np.corrcoef(popularity, points.T)[0, 1:]).max() < 0.4


def test_the_map_names_the_childrens_films_the_horror_and_the_classics(films):
    written = " ".join(note.text for note in map_chart(films).figure.layout.annotations if note.bordercolor)
    assert all(word in written for word in ("Children's", "Horror", "Classics"))
