"""`qviz.fit(previous=)`: what has not changed stays put, and what has changed moves."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.catalogue.well_rated import well_rated
from qviz.evaluation.metrics import ranking_scores
from qviz.evaluation.splits import Split
from qviz.maps.map_layout import map_layout
from qviz.models import fit_model
from qviz.models.refitting import refit
from qviz.models.settings import Settings
from qviz.reading import File
from tests.planted import four_kinds, tastes

DATA = tastes(200, 60)
# Without the first user and the first item, every row has another number.
EARLIER = qviz.read(DATA.ratings.query("user != 'u0000' and item != 'i0000'"))


def cosines(old, new, side="item_vectors"):
    before = getattr(old, side)()
    return (before * getattr(new, side)().loc[before.index]).sum(axis=1)


def movement(old, new):
    """By id, for the earlier well rated items: whether each kept its cluster, and its move over the map's width."""
    rows = well_rated(old.data)
    ids = old.data.items.index[rows]
    before, after = map_layout(old).points[rows], map_layout(new).points[new.data.rows("items", ids)]
    moves = np.linalg.norm(after - before, axis=1) / np.ptp(before, axis=0).max()
    return qviz.clusters(old).labels[ids] == qviz.clusters(new).labels[ids], pd.Series(moves, ids)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "quantum"},
        {"kind": "nonnegative", "method": "kolmogorov"},
        {"kind": "semantic", "epsilon": 0.4},
        {"kind": "semantic", "goal": "rating"},
        {"kind": "puresvd"},
        {"goal": "rating"},
        {"goal": "distribution", "dimension": 3},
        {"kind": "quantum", "method": "published", "dimension": 3, "sweeps": 4},
    ],
    ids=str,
)
def test_vectors_stay_put(options):
    old = fit_model(EARLIER, Settings(**options))
    new = refit(DATA, old.settings, old)
    assert (new.settings, new.dimension) == (old.settings, old.dimension)
    assert cosines(old, new).median() > 0.97
    assert cosines(old, new, "user_vectors").median() > 0.9


def test_the_earlier_settings_and_orientation_outlast_another_seed():
    old = qviz.fit(EARLIER, "quantum", dimension=4)
    new = qviz.fit(DATA, seed=5, previous=old)
    assert new.settings == Settings("quantum", seed=5, dimension=4)
    spread = np.linalg.norm(old.effects - old.effects.mean(axis=0))
    assert np.linalg.norm(new.effects[1:] - old.effects) < 0.4 * spread
    assert np.linalg.norm(qviz.fit(DATA, "quantum", seed=5, dimension=4).effects[1:] - old.effects) > 0.8 * spread


def test_a_mismatched_model_is_refused():
    old = qviz.fit(EARLIER)
    names = [f"{word}{'x' * row}" for word in "ab" for row in range(60)]
    named = [type(DATA)(**vars(DATA) | {"items": DATA.items.assign(name=half)}) for half in (names[:60], names[60:])]
    for data, options, reason in [
        (DATA, {"model": "semantic", "previous": old}, "cannot carry on"),
        (DATA, {"goal": "rating", "previous": old}, "cannot carry on"),
        (DATA, {"dimension": old.dimension + 1, "previous": old}, "cannot carry on"),
        (DATA, {"previous": EARLIER}, "must be a model"),
        (DATA, {"previous": qviz.from_vectors(old.item_vectors())}, "made elsewhere"),
        (DATA.transposed(), {"previous": old, "swap": False}, "Only 0 of"),
        (qviz.read(DATA.ratings, scale="counts"), {"previous": old}, "has counts"),
        (named[1], {"previous": qviz.fit(named[0])}, "stand for other items"),
    ]:
        with pytest.raises(qviz.InputError, match=reason):
            qviz.fit(data, **options)


def test_a_long_chain_grows_with_the_data_and_holds_no_earlier_model():
    train, test = next(Split().parts(tastes()))
    model = first = qviz.fit(train.subset(train.user_rows < 20))
    alive, small = weakref.ref(first), first.dimension
    del first
    for users in range(40, 401, 20):
        model = refit(train.subset(train.user_rows < users), model.settings, model)
    gc.collect()
    assert alive() is None
    assert model.dimension > small
    assert ranking_scores(model, test, 10).ndcg.value > 0.95 * ranking_scores(qviz.fit(train), test, 10).ndcg.value


def test_an_item_with_a_new_audience_moves_and_is_listed_also_after_saving(tmp_path):
    old = qviz.fit(four_kinds())
    ratings = old.data.ratings
    # Its fans now dislike a jazz record, and the folk fans love it.
    turned = ratings[ratings["item"] == "i000"].assign(rating=2)
    won = pd.DataFrame({"user": [f"person{n}" for n in range(1, 600, 4)], "item": "i000", "rating": 5})
    arrived = won[:20].assign(item="fresh")
    new = qviz.fit(qviz.add_ratings(old.data, pd.concat([turned, won, arrived])), previous=old)
    qviz.save(tmp_path / "work.qviz", new.data, new)
    back = qviz.load(tmp_path / "work.qviz")[1]
    assert np.allclose(map_layout(back).points, map_layout(new).points)
    kept, moves = movement(old, back)
    assert list(kept.index[~kept]) == ["i000"]
    assert qviz.clusters(back).labels["i000"] == qviz.clusters(old).labels["i001"]
    assert moves["i000"] > 0.2
    assert moves.drop("i000").mean() < 0.03
    table = qviz.what_changed(back).table
    listed = table[table["kind"] == "item"].groupby("change")["id"].agg(list)
    assert listed.to_dict() == {"new": ["fresh"], "moved": ["i000"], "grew": ["i000"]}


def test_ratings_like_the_earlier_ones_give_no_mover_and_no_grower():
    data = four_kinds()
    old = qviz.fit(data.subset(np.random.default_rng(0).random(len(data)) < 0.95))
    changes = qviz.what_changed(qviz.fit(data, previous=old))
    assert changes.table.empty
    assert changes.new.startswith(f"{len(data) - len(old.data):,} new")


def test_the_latest_ratings_of_real_data_leave_the_map_and_the_clusters_in_place(datasets):
    folder = datasets / "ml-latest-small"
    ratings = pd.read_csv(folder / "ratings.csv").sort_values("timestamp", kind="stable")
    cut = len(ratings) * 99 // 100
    first = qviz.fit(
        qviz.read([File("ratings.csv", ratings[:cut].to_csv(index=False).encode()), folder / "movies.csv"])
    )
    model = first
    for week in (ratings[cut:-28], ratings[-28:]):
        model = qviz.fit(qviz.add_ratings(model.data, week), previous=model)
    kept, moves = movement(first, model)
    assert len(model.data) == len(ratings)
    assert kept.mean() >= 0.95
    assert moves.quantile(0.95) < 0.03
