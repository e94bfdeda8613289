"""What the browser is given, read back as it would read it."""

import base64
import json
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

import qviz
from qviz.maps.charts import map_chart
from qviz.maps.cluster_names import lines
from qviz.maps.colouring import Paint
from qviz.maps.lasso import inside
from qviz.maps.parcels import Parcel, addressed
from qviz.maps.picture import Emphasis, map_picture, packed
from qviz.maps.plotly_parts import SHADES
from qviz.maps.scene import scene
from qviz.theme import PALETTE, colour
from tests.planted import four_kinds


@pytest.fixture(scope="module")
def view():
    ratings = four_kinds().ratings
    once = pd.DataFrame({"user": ratings["user"][:1], "item": "hardly rated", "rating": 5})
    return scene(qviz.fit(qviz.read(pd.concat([ratings, once])), "puresvd"))


def opened(picture):
    def content(value):
        if not isinstance(value, dict) or "base64" not in value:
            return value
        return np.frombuffer(zlib.decompress(base64.b64decode(value["base64"])), value["kind"])

    return {name: content(value) for name, value in json.loads(json.dumps(addressed(picture))).items()}


def names_with_bit(picture, part):
    return {picture["fullNames"][rank] for rank in np.flatnonzero(np.unpackbits(picture[part], bitorder="little"))}


def test_a_lasso_with_a_bay_holds_what_its_triangles_hold():
    points = np.random.default_rng(0).uniform(-1, 5, (5000, 2))
    points[:500, 1] = 1  # level with a corner
    outline = np.array([(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)], float)
    square, bay = (Delaunay(outline[corners]).find_simplex(points) >= 0 for corners in ([0, 1, 2, 4], [2, 3, 4]))
    for either_way in (outline, outline[::-1]):
        np.testing.assert_array_equal(inside(points, either_way), square & ~bay)
    assert not inside(points, outline[:2]).any()


def test_each_name_has_its_own_place_and_its_clusters_colour(view):
    picture = opened(map_picture(view))
    entries = pd.Index(view.names).get_indexer(picture["fullNames"])
    np.testing.assert_allclose(np.column_stack([picture["x"], picture["y"]]), view.points[entries], atol=1e-5)
    colours = [picture["styles"][code]["light"] for code in picture["codes"]]
    assert colours == [colour(view.colours[cluster]) for cluster in view.clusters[entries]]
    assert picture["fullNames"][picture["drawn"] :] == ["hardly rated"]


def test_what_stands_out_changes_none_of_the_scenes_parcels(view):
    plain, marked = map_picture(view), map_picture(view, emphasis=Emphasis(np.array([7, 3]), np.arange(20), focus=3))
    changed = [name for name, part in plain.items() if isinstance(part, Parcel) and part.digest != marked[name].digest]
    assert changed == []
    picture = opened(marked)
    assert names_with_bit(picture, "lit") == set(view.names[[7, 3]])
    assert names_with_bit(picture, "kept") == set(view.names[:20])
    assert [picture["fullNames"][rank] for rank in picture["joined"]] == view.names[view.neighbours(3)[0]].tolist()
    left, right, bottom, top = picture["litBounds"]
    assert all(left < x < right and bottom < y < top for x, y in view.points[[7, 3]])


def test_a_clusters_name_stands_on_it_and_goes_with_its_last_point(view):
    picture = opened(map_picture(view, emphasis=Emphasis(kept=np.flatnonzero(view.clusters == 1))))
    clusters = picture["clusterNames"]["coarse"]
    assert len(clusters) == 4
    for cluster in clusters:
        nearest = [np.linalg.norm(view.points[view.solid] - spot, axis=1).argmin() for spot in cluster["spots"]]
        assert {view.cluster_names[label] for label in view.clusters[view.solid[nearest]]} == {cluster["name"]}
    left = [cluster["name"] for cluster in clusters if cluster["code"] not in picture["absent"]["coarse"]]
    assert left == [view.cluster_names[1]]


def test_numbers_become_shades_in_their_order_and_an_outlier_does_not_use_them_up(view):
    values = np.arange(len(view.points), dtype=float)
    values[:2] = np.nan, -1e9
    codes = opened(map_picture(view, Paint("Price", "", values)))["codes"][np.argsort(packed(view).entries)]
    assert codes[0] == 0
    assert (np.diff(codes.astype(int)) >= 0).all()
    assert len(set(codes[1:])) == SHADES


def test_categories_that_share_a_colour_differ_in_shape(view):
    twins = Paint("Kind", "", np.arange(len(view.points)) % 2, ("<b>a", "b"), (0, len(PALETTE)))
    picture = opened(map_picture(view, twins))
    assert [(line["name"], picture["styles"][line["code"]]["symbol"]) for line in picture["legend"]] == [
        ("<b>a", "circle"),
        ("b", "square"),
    ]


def test_the_reports_map_holds_nothing_of_users_or_the_rarely_rated(view):
    picture = map_chart(view, 600).picture
    text = json.dumps(picture)
    assert ("i007" in text, "hardly" in text, "person" in text) == (True, False, False)
    assert len(opened(picture)["x"]) == len(view.solid)
    assert "person" in json.dumps(map_chart(scene(view.model, "users"), 600).picture)


def test_long_names_break_evenly_or_at_a_comma():
    assert lines("Horror", 17) == ["Horror"]
    assert lines("North America, Fast food", 17) == ["North America,", "Fast food"]
    assert lines("films of the long summer nights", 17) == ["films of the long", "summer nights"]
    assert len(lines("x" * 99, 17)[0]) < 25
