"""Vectors from elsewhere, with and without users and data."""

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.maps.scene import scene
from qviz.reading import File
from qviz.reading.vector_files import read_vectors
from tests.planted import GROUPS, tastes

DATA = tastes(120, 48)


def planted(ids, seed):
    """Each group has an axis, and all share an offset, as text embeddings do. The rows are not in the data's order."""
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(ids), 6))
    return pd.DataFrame(np.eye(6)[np.arange(len(ids)) % GROUPS] + 0.5 + noise, index=ids)[::-1]


ITEMS, USERS = planted(DATA.items.index, 0), planted(DATA.users.index, 1)


@pytest.mark.parametrize("users", [None, USERS], ids=["no users", "users"])
@pytest.mark.parametrize("data", [None, DATA], ids=["no data", "data"])
def test_they_map_cluster_hash_recommend_and_save(users, data, tmp_path):
    model = qviz.from_vectors(ITEMS, users, data)
    vectors = model.item_vectors()
    assert vectors.loc[ITEMS.index].to_numpy() == pytest.approx(ITEMS.div(np.linalg.norm(ITEMS, axis=1), axis=0))
    groups = np.arange(DATA.n_items) % GROUPS
    assert len(set(zip(qviz.clusters(model, count=GROUPS).labels, groups, strict=True))) == GROUPS
    assert len(scene(model).solid) >= 40
    assert (DATA.rows("items", model.similar("i0002", 5)["item"]) % GROUPS == 2).all()
    liked = model.recommend_new({"i0001": 5, "i0005": 5}, n=5)
    assert (DATA.rows("items", liked["item"]) % GROUPS == 1).all()

    qviz.save(tmp_path / "work.qviz", model.data, model)
    loaded = qviz.load(tmp_path / "work.qviz")[1]
    assert (loaded.key, loaded.item_vectors().equals(vectors)) == (model.key, True)
    if users is None and data is None:
        with pytest.raises(qviz.InputError, match="has no users"):
            loaded.recommend("u0001")
        return
    table = loaded.recommend(n=2)
    assert (DATA.rows("users", table["user"]) % GROUPS == DATA.rows("items", table["item"]) % GROUPS).mean() > 0.9
    if users is not None:
        products = (USERS.loc[table["user"]].to_numpy() * ITEMS.loc[table["item"]].to_numpy()).sum(axis=1)
        assert table["score"].to_numpy() == pytest.approx(products, rel=1e-5)


def test_ids_that_do_not_match_are_said_and_an_absent_item_is_placed_but_not_recommended():
    with pytest.warns(UserWarning) as warned:
        model = qviz.from_vectors(ITEMS.rename({"i0002": "other"}), USERS[1:], DATA)
    said = " ".join(str(warning.message) for warning in warned)
    assert all(words in said for words in ('"other"', "1 of the 48 items", "1 of the 120 users"))
    assert "i0002" not in set(model.recommend(n=48)["item"])
    assert (model.item_vectors().drop("i0002") @ model.item_vectors().loc["i0002"]).idxmax() in DATA.items.index[2::4]
    assert model.key != qviz.from_vectors(ITEMS, USERS, DATA).key


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qviz.from_vectors(ITEMS.to_numpy()), "DataFrame indexed by id"),
        (lambda: qviz.from_vectors(ITEMS.reset_index()), 'column "item"'),
        (lambda: qviz.from_vectors(ITEMS[[0]]), "from 2 to"),
        (lambda: qviz.from_vectors(ITEMS[:1]), "at least 2"),
        (lambda: qviz.from_vectors(ITEMS * 0), "all zeros"),
        (lambda: qviz.from_vectors(ITEMS.rename({"i0001": "i0000"})), 'repeats "i0000"'),
        (lambda: qviz.from_vectors(ITEMS.mask(ITEMS.iloc[0, 0] == ITEMS)), 'number for "i0047"'),
        (lambda: qviz.from_vectors(ITEMS, USERS[[0, 1]]), "as many columns"),
        (lambda: qviz.from_vectors(USERS, data=DATA), 'look like "i0000"'),
        (lambda: qviz.from_vectors(ITEMS, data=DATA.ratings), "qviz.read"),
        (lambda: qviz.evaluate(DATA, [qviz.from_vectors(ITEMS, data=DATA).settings]), "made elsewhere"),
        (lambda: qviz.fit(DATA, "vectors"), "made elsewhere"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(qviz.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "text",
    [
        ITEMS.to_csv(),
        ITEMS.rename_axis(None).to_csv(),
        ITEMS.assign(name="A film").reset_index().to_csv(sep=";", decimal=","),
        "48 6\n" + ITEMS.to_csv(sep=" ", header=False),
        ITEMS.apply(list, axis=1).rename("embedding").reset_index().to_json(orient="records", double_precision=15),
    ],
    ids=["CSV", "no name for the ids", "European, with names", "word2vec", "JSON lists"],
)
def test_a_file_of_vectors_is_read(text):
    table = read_vectors(File("vectors.txt", text.encode()), DATA, "items")
    assert table.index.tolist() == ITEMS.index.tolist()
    assert table.to_numpy() == pytest.approx(ITEMS.to_numpy())


def test_row_numbers_are_not_taken_for_ids_that_start_at_one():
    data = qviz.read(DATA.ratings.assign(item=DATA.item_rows + 1))
    with pytest.raises(qviz.InputError, match="look like row numbers"):
        qviz.from_vectors(ITEMS.reset_index(drop=True), data=data)
