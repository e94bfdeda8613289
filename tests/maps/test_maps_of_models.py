import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.clustering.choice import ClusterChoice
from qviz.clustering.clusters import find_clusters
from qviz.maps.charts import map_chart
from qviz.maps.map_layout import map_layout
from qviz.maps.scene import scene
from qviz.maps.viewer_exports import atlas_parquet, projector_zip
from qviz.models import fit_model
from qviz.models.settings import Settings
from tests.planted import four_kinds


@pytest.fixture(scope="module")
def data():
    return four_kinds()


@pytest.fixture(scope="module")
def model(data):
    return qviz.fit(data)


@pytest.fixture(scope="module")
def films(datasets):
    return qviz.fit(qviz.read(datasets / "ml-1m"))


@pytest.mark.parametrize("kind", ["quantum", "semantic"])
def test_a_newcomer_lands_among_the_items_they_like(data, kind):
    model = qviz.fit(data, kind)
    flat = map_layout(model)
    for first in range(4):
        factor = model.fold_in({f"i{first + 4 * step:03}": 5 for step in range(3)})
        spot = flat.place(model.embed("users", factor[None]))
        assert (np.linalg.norm(flat.points - spot, axis=1).argsort()[:5] % 4 == first).all()


def test_the_manhattan_metric_carries_to_neighbours_and_canopies(data):
    model = fit_model(data, Settings("semantic", metric="manhattan"))
    vectors = model.vectors("items")
    apart = np.abs(vectors - vectors[5]).sum(axis=1)
    np.testing.assert_allclose(
        map_layout(model).neighbours(5)[1], np.sort(apart[map_layout(model).rows])[1:11], rtol=1e-4
    )
    cover, ordered = find_clusters(model, "items", ClusterChoice("canopy")).canopies, vectors[map_layout(model).rows]
    np.testing.assert_array_equal(cover.centers, qviz.canopies(ordered, cover.t1, cover.t2, "manhattan").centers)
    assert len(cover.centers) > len(qviz.canopies(ordered, cover.t1, cover.t2).centers)


def test_exports_for_programs_line_up_and_keep_the_names(data):
    names = ["=1+1", "tab\there\nnewline", *data.names("items")[2:]]
    model = qviz.fit(replace(data, items=data.items.assign(name=names)))
    with zipfile.ZipFile(io.BytesIO(projector_zip(scene(model)))) as archive:
        np.testing.assert_allclose(np.loadtxt(archive.open("vectors.tsv")), model.vectors("items"), atol=1e-4)
        metadata = pd.read_csv(archive.open("metadata.tsv"), sep="\t", quoting=3)
    assert metadata["Name"].tolist() == ["=1+1", "tab here newline", *names[2:]]
    table = pd.read_parquet(io.BytesIO(atlas_parquet(scene(model))))
    np.testing.assert_allclose(table[["x", "y"]], map_layout(model).points, atol=1e-4)


def test_the_lion_kings_neighbours_are_family_animation(films):
    data = films.data
    near = map_layout(films).neighbours(data.items["name"].tolist().index("Lion King, The (1994)"))[0]
    assert (data.tagged("Animation") & data.tagged("Children's"))[near].sum() >= 9


def test_neither_axis_is_mainly_popularity(films):
    rated = ~films.data.cold_items
    popularity = np.log(films.data.item_counts[rated])
    for points in (map_layout(films).points, qviz.project(films.item_vectors()).points):
        assert np.abs(np.corrcoef(popularity, points[rated].T)[0, 1:]).max() < 0.4


def test_the_map_names_the_childrens_films_the_horror_and_the_classics(films):
    written = " ".join(cluster["name"] for cluster in map_chart(scene(films), 600).picture["clusterNames"]["coarse"])
    assert all(word in written for word in ("Children's", "Horror", "s–19"))
