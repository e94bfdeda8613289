"""The default model, on what long-tailed catalogues have: series, small communities and new items."""

import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.dataset import Scale
from qviz.evaluation.metrics import ranking_scores
from qviz.evaluation.splits import Split
from qviz.models.preferences import CHOICES, preferences
from qviz.models.validation import summit
from qviz.numerics.distances import neighbours
from qviz.storage.file import Contents, load_all, write
from tests.planted import GROUPS, KINDS, four_kinds, from_matrix, tastes

ONCE = Scale("counts", 1, 1)


def series(n_users=1500, n_series=400, seed=0):
    """Far more trilogies than there are patterns. Each user reads most of six of them."""
    rng = np.random.default_rng(seed)
    chosen = np.repeat(rng.random((n_users, n_series)) < 6 / n_series, 3, axis=1)
    return from_matrix(np.where(chosen & (rng.random(chosen.shape) < 0.8), 1, np.nan), ONCE)


def islands(sizes):
    """Communities of these many users, each with 20 items of its own."""
    rng = np.random.default_rng(0)
    rows = [
        (f"{group}{user}", f"{group}-item{item}", rng.integers(4, 6))
        for group, size in zip("abc", sizes, strict=True)
        for user in range(size)
        for item in rng.choice(20, 6, replace=False)
    ]
    return qviz.read(pd.DataFrame(rows, columns=["user", "item", "rating"]))


def test_it_is_the_default_only_where_it_serves():
    assert qviz.fit(tastes()).settings == qviz.Settings() == qviz.Settings("hybrid")
    assert qviz.Settings(goal="rating").kind == qviz.Settings(method="published").kind == "quantum"


def test_the_score_is_the_documented_formula():
    data = tastes()
    model = qviz.fit(data)
    liking, counts = preferences(data.matrix(), data.scale, CHOICES).toarray(), data.user_counts[:, None]
    shares = (liking + 3 * liking.sum(axis=0) / len(data)) / (counts + 3)
    tilts = (data.item_counts + 1.0) ** model.tilt
    weights = model.neighbours.matrix.toarray() / tilts
    traces = np.einsum("uab,iba->ui", model.states, model.effects).real
    # An affinity is a linear function of the trace, and the state I/D gives each item its share of all preference.
    span, lowest = np.polyfit(
        np.einsum("iaa->i", model.effects).real / model.dimension, liking.sum(axis=0) / len(data), 1
    )
    affinities = lowest + span * traces
    expected = (affinities + (shares - affinities) @ weights) * tilts
    assert weights.min() == 0 and not weights.diagonal().any() and np.count_nonzero(weights) > data.n_items
    assert model.scores(model.user_factors, data.matrix()) == pytest.approx(expected, abs=1e-3 * expected.max())


def test_neighbours_find_the_series_that_the_operators_cannot_hold():
    found = qviz.evaluate(series(), ["hybrid", "itemknn", qviz.Settings("quantum", dimension=10)])
    scores = {result.kind: result.main.value for result in found.results}
    assert scores["hybrid"] > 1.3 * scores["quantum"]
    assert scores["hybrid"] > 0.95 * scores["itemknn"] > 0.5


def test_the_pure_model_grows_only_where_there_are_more_patterns():
    assert qviz.fit(series(), "quantum").dimension == 16
    assert qviz.fit(tastes(600, 600), "quantum").dimension == 10


@pytest.mark.parametrize("kind", ["hybrid", "quantum"])
def test_a_small_community_gets_its_own_items_and_its_own_place(kind):
    model = qviz.fit(islands((300, 60, 12)), kind)
    top = model.recommend(n=5)
    assert (top["user"].str[0] == top["item"].str[0]).groupby(top["user"].str[0]).mean().min() > 0.8
    groups = model.data.items.index.str[0].to_numpy()
    for points in (model.vectors("items"), np.asarray(qviz.project(model.item_vectors(), method="tied").points)):
        assert (groups[neighbours(points, np.flatnonzero(groups == "c"), 5)] == "c").mean() > 0.85


@pytest.mark.parametrize("kind", ["hybrid", "itemknn"])
def test_a_dislike_counts_against_an_items_neighbours(kind):
    data = series()
    model = qviz.fit(replace(data, scale=Scale("counts", 1, 9)), kind)

    def sequel(ratings):
        return model.recommend_new(ratings, data.n_items).set_index("item")["score"]["i0001"]

    assert sequel({"i0300": 1, "i0000": -1}) < sequel({"i0300": 1, "i0600": -1}) < sequel({"i0300": 1, "i0000": 1})
    assert sequel({"i0300": 9, "i0000": 1}) < sequel({"i0300": 1, "i0000": 9})


@pytest.mark.parametrize("kind", ["hybrid", "quantum"])
def test_an_item_with_tags_and_no_ratings_is_placed_among_its_kind(kind):
    whole = four_kinds()
    model = qviz.fit(whole.subset(whole.item_rows >= len(KINDS)), kind)
    new = np.arange(len(KINDS))
    assert (neighbours(model.vectors("items"), new, 10) % len(KINDS) == new[:, None]).all()
    fans = np.array([int(user.removeprefix("person")) % GROUPS == 2 for user in whole.users.index])
    scores = model.predict(whole.users.index, "i002")
    assert np.median(scores[fans]) > np.quantile(scores[~fans], 0.9)


def test_memory_does_not_grow_with_the_square_of_the_catalogue():
    rng, n_items = np.random.default_rng(0), 20_000
    pairs = pd.DataFrame({"user": rng.integers(0, 3000, 40_000), "item": np.arange(40_000) % n_items})
    data = qviz.read(pairs)
    tracemalloc.start()
    qviz.fit(data, dimension=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_items**2 / 2  # an eighth of a dense float32 array


def test_a_file_whose_neighbours_point_outside_the_catalogue_is_refused():
    model, stream = qviz.fit(tastes()), io.BytesIO()
    model.neighbours.items[0] = 10**6
    write(stream, Contents(model.data, (model,), {}))
    with pytest.raises(qviz.InputError, match="damaged"):
        load_all(stream)


def test_tuning_finds_the_summit_and_is_not_moved_by_noise():
    firsts, seconds, rng = np.arange(4.0), np.arange(3.0), np.random.default_rng(0)
    hill = -((firsts[:, None] - 2.1) ** 2) - (seconds - 0.4) ** 2
    noise = rng.normal(0, 1, (4, 3, 2000))
    assert summit(hill[..., None] + noise, firsts, seconds, (1, 1)) == pytest.approx((2.1, 0.4), abs=0.2)
    assert summit(noise - noise.mean(axis=2, keepdims=True), firsts, seconds, (1, 1)) == (1, 1)


def test_on_a_real_shop_it_beats_item_neighbours(datasets):
    train, test = next(Split().parts(qviz.read(datasets / "retailrocket")))
    found = {kind: ranking_scores(qviz.fit(train, kind), test, 20).ndcg.value for kind in ("hybrid", "itemknn")}
    assert found["hybrid"] > 1.05 * found["itemknn"]
