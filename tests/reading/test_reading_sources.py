"""The real data sets, the demo and the download."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import qviz
from qviz.dataset import InputError
from qviz.reading import read
from qviz.reading.demo import demo
from qviz.reading.download import fetch


@pytest.mark.parametrize(
    ("name", "counts", "kind", "part_of_a_name", "tag"),
    [
        ("ml-100k", (100_000, 943, 1_682), "ratings", "é", "Children's"),
        ("ml-1m", (1_000_209, 6_040, 3_883), "ratings", "é", "Film-Noir"),
        ("ml-latest-small", (100_836, 610, 9_742), "ratings", "é", "Animation"),
        ("lastfm-2k", (92_834, 1_892, 17_632), "counts", "ö", "rock"),
        ("goodbooks", (298_176, 2_672, 10_000), "ratings", "é", "fantasy"),
        ("food-world-cup", (23_943, 1_276, 40), "ratings", "^the Netherlands$", "Gender: Female"),
    ],
)
def test_real_data_and_its_zip(datasets, tmp_path, name, counts, kind, part_of_a_name, tag):
    data = read(datasets / name)
    assert (len(data), data.n_users, data.n_items) == counts
    assert (data.name, data.scale.kind) == (name, kind)
    assert data.items["name"].str.contains(part_of_a_name).any()
    tags = set(data.item_tags["tag"]) | set(data.user_tags["tag"])
    assert tag in tags
    assert not any(t in ("unknown", "(no genres listed)") or t.startswith("Zip") or "Ê" in t for t in tags)
    assert read(shutil.make_archive(tmp_path / name, "zip", datasets, name)).digest == data.digest


def test_goodbooks_has_its_own_titles_and_tags(datasets):
    data = read(datasets / "goodbooks")
    assert data.items["name"]["4"] == "To Kill a Mockingbird"
    assert "classics" in set(data.item_tags.query("item == '4'").nlargest(2, "votes")["tag"])


def test_retailrocket_has_three_kinds_of_event(datasets):
    data = read(datasets / "retailrocket")
    assert (len(data), data.n_users, data.n_items) == (79_595, 3_431, 8_885)
    assert data.values.sum() == 78_371 + 3 * 9_028 + 10 * 5_088


@pytest.mark.parametrize(
    ("file", "side"),
    [("ml-100k/u.item", "items"), ("ml-100k/u.user", "users"), ("ml-1m/users.dat", "users"),
     ("ml-latest-small/tags.csv", "items"), ("goodbooks/tags.csv", "items"), ("goodbooks/books.csv", "items")],
)  # fmt: skip
def test_a_side_file_alone_says_what_it_describes(datasets, file, side):
    with pytest.raises(InputError, match=f"describes {side}") as refused:
        read(datasets / file)
    assert refused.value.only_describes


def test_splits(datasets):
    assert len(read(datasets / "ml-100k" / "u1.base")) == 80_000
    assert len(read([datasets / "ml-100k" / name for name in ("u1.base", "u1.test")])) == 100_000


@pytest.fixture(scope="module")
def dishes():
    return demo()


def test_demo_is_seeded_and_says_what_it_is(dishes):
    assert demo().digest == dishes.digest != demo(seed=1).digest
    assert dishes.simulated
    assert "simulated" in dishes.notes[0] and "model-labelled" in dishes.notes[0]
    assert dishes.n_items >= 400
    assert min(dishes.item_counts.min(), dishes.user_counts.min()) >= 5


def test_demo_tags_nest(dishes):
    members = dishes.item_tags.groupby("tag")["item"].agg(set)
    assert members["Vegan"] < members["Vegetarian"]
    assert members["Thai"] < members["Southeast Asia"]
    assert members.map(len).min() >= 10


def test_demo_tastes_are_planted(dishes):
    rows = dishes.ratings.merge(dishes.user_tags).merge(dishes.item_tags, on="item")
    means = rows.groupby(["tag_x", "tag_y"])["rating"].mean()
    assert means["Diet: vegan", "Meat"] < 3 < 4 < means["Diet: vegan", "Vegan"]
    assert means["Sweet tooth: yes", "Dessert"] > means["Sweet tooth: no", "Dessert"] + 0.5
    assert means["Home region: Africa", "Africa"] > means["Home region: Europe", "Africa"] + 0.4
    assert np.mean(dishes.values <= 2) > 0.1


@pytest.fixture
def server(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "ml-100k").mkdir(parents=True)
    (site / "ml-100k" / "u.data").write_text("1\t7\t4\n1\t8\t2\n2\t7\t5\n")
    shutil.make_archive(site / "ml-100k", "zip", site, "ml-100k")
    (site / "ml-1m.zip").write_text("<html>Please log in</html>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("QVIZ_MOVIELENS_URL", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield http
        http.shutdown()


def test_download_is_cached_and_says_when_offline(server, tmp_path):
    path = fetch("ml-100k", cache=tmp_path / "cache")
    assert len(read(path)) == 3
    server.shutdown()
    server.server_close()
    assert fetch("ml-100k", cache=tmp_path / "cache") == path
    with pytest.raises(InputError, match="offline"):
        fetch("ml-100k", cache=tmp_path / "other")


@pytest.mark.parametrize(("name", "cause"), [("ml-1m", "not a whole zip"), ("ml-latest-small", "Could not")])
def test_a_failed_download_is_not_cached(server, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        fetch(name, cache=tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_a_list_of_fours_and_fives_holds_no_dislikes():
    data = qviz.read(pd.DataFrame({"user": list("aabb"), "item": list("xyxy"), "rating": [4, 5, 5, 4]}))
    assert (data.scale.low, data.scale.high, data.scale.step) == (1, 5, 1)
    assert "scale from 1 to 5" in " ".join(data.notes)


def test_parquet_text_that_repeats_is_not_unpacked(tmp_path):
    rows = range(50_000)
    essays = pa.DictionaryArray.from_arrays(pa.array([0] * len(rows)), ["word " * 200_000])  # 50 GB as plain text
    table = pa.table({"user": [n // 50 for n in rows], "item": [n % 50 for n in rows], "review": essays})
    parquet.write_table(table, tmp_path / "r.parquet", store_schema=False, dictionary_pagesize_limit=2**21)
    assert len(qviz.read(tmp_path / "r.parquet")) == len(rows)
