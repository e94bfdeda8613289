"""What is particular to each way of fitting."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import qviz
from qviz.dataset import Dataset, Scale
from qviz.models import semantic
from qviz.models.preferences import preferences
from tests.planted import GROUPS, from_matrix, tastes

DATA = tastes()


def test_the_posts_average_formula():
    by_item = sparse.csr_array(np.array([[0.3, 0.6, 0.9], [0, 0.1, 0.4], [0, 0, 0.7]], np.float32).T)
    items = semantic.average(by_item, np.array([[0.2], [0.6], [0.9]]))[:, 0]
    assert np.isnan(items[0])
    assert items[1:] == pytest.approx([0.2875, 0.3944], abs=5e-5)


def test_the_posts_tug_formula():
    by_item = sparse.csr_array(np.array([[1.5, 1.0]], np.float32))
    assert semantic.tug(by_item, np.array([[0.1], [0.6]]))[0, 0] == pytest.approx(0.075 + 0.3)


def test_a_position_depends_only_on_the_seed_and_the_id():
    many = semantic.positions(pd.Index([str(n) for n in range(900)]), 64, 0, "normal")
    assert np.array_equal(semantic.positions(pd.Index(["800", "7"]), 10, 0, "normal"), many[[800, 7], :10])
    assert not np.array_equal(semantic.positions(pd.Index(["7"]), 64, 1, "normal")[0], many[7])
    assert (many.mean(), many.std()) == pytest.approx((0, 1), abs=0.02)
    uniform = semantic.positions(pd.Index(["a", "b"]), 4000, 0, "uniform")
    assert (uniform.min(), uniform.mean(), uniform.max()) == pytest.approx((0, 0.5, 1), abs=0.02)


def test_epsilon_chooses_a_dimension_that_keeps_distances():
    loose, tight = (qviz.fit(DATA, "semantic", method="tug", epsilon=epsilon) for epsilon in (0.3, 0.1))
    assert loose.dimension < tight.dimension < 1000
    exact = pdist(DATA.matrix((DATA.values - 1) / 4 - 0.5).toarray().T)
    ratios = pdist(2 * tight.item_factors) / np.sqrt(tight.dimension) / exact
    assert (np.abs(ratios - 1) < 0.1).mean() > 0.9


def test_swapping_rows_and_columns_gives_user_similarity():
    vectors = qviz.fit(DATA, "semantic", swap=True).item_vectors()
    assert vectors.index.equals(DATA.users.index)
    similarity = vectors.to_numpy() @ vectors.to_numpy().T - 2 * np.eye(len(vectors))
    assert (similarity.argmax(axis=1) % GROUPS == np.arange(len(vectors)) % GROUPS).mean() > 0.95


def test_algorithm_1_fits_r_over_z_with_its_two_schedules():
    rating, ranking = (qviz.fit(DATA, goal=goal, method="published", dimension=3) for goal in ("rating", "ranking"))
    assert (rating.offset, rating.slope) == (0, 5)
    assert rating.history[-1] < 0.5 < 2 < rating.history[1]  # the zeros leave after two sweeps
    everything = ranking.user_factors @ ranking.item_factors.T
    assert everything.mean() == pytest.approx(DATA.values.sum() / 5 / everything.size, rel=0.2)


@pytest.mark.parametrize("goal", ["ranking", "rating", "distribution"])
def test_a_kolmogorov_factorisation_has_indicator_vectors(goal):
    model = qviz.fit(DATA, "nonnegative", goal, method="kolmogorov")
    entries = np.diagonal(model.space.matrices(model.all_effects), axis1=-2, axis2=-1).real
    assert np.abs(entries - entries.round()).max() < 1e-5
    assert set(entries.round().ravel()) == {0, 1}


@pytest.mark.filterwarnings("ignore:.*not in the data")
def test_a_divisive_item_looks_different_from_a_middling_one():
    rng = np.random.default_rng(0)
    stars = rng.integers(2, 5, (600, 12)).astype(float)
    stars[:, 0], stars[:, 1] = rng.choice([1, 5], 600), 3
    model = qviz.fit(from_matrix(stars), goal="distribution")
    chances = model.predict_distribution("newcomer", ["i0000", "i0001"])
    assert model.predict("newcomer", ["i0000", "i0001"]) == pytest.approx(3, abs=0.4)
    assert chances.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert chances["3"][0] < 0.1 < 0.85 < chances["3"][1]


def test_unordered_answers_are_learnt():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, (3, 20))[rng.integers(0, 3, 500)]
    shown = rng.random(truth.shape) < 0.6
    scale = Scale("answers", 0, 2, 1, ("red", "green", "blue"))
    model = qviz.fit(from_matrix(np.where(shown, truth, np.nan), scale), goal="distribution")
    assert model.answer_names == ["red", "green", "blue"]
    assert (model.chances(*np.nonzero(~shown)).argmax(axis=1) == truth[~shown]).mean() > 0.95


def test_counts_are_judged_against_the_users_own():
    counts = sparse.csr_array(np.array([[1, 1000, 0], [0, 0, 0], [2, 3, -1]], np.float32))
    liking = preferences(counts, Scale("counts", 1, 1000)).toarray()
    assert liking[0, 1] == liking[2, 1] == 1
    assert liking[2, 2] < 0 < liking[0, 0] < liking[2, 0]


def test_a_fit_too_large_for_memory_is_refused():
    rows = np.arange(300_000)
    data = Dataset.build(rows.astype(str), rows.astype(str), rows, rows, rows % 5, Scale("ratings", 0, 4, 1))
    with pytest.raises(qviz.InputError, match="would need about"):
        qviz.fit(data, "semantic", dimension=4096)


@pytest.mark.parametrize("goal", ["ranking", "rating"])
@pytest.mark.parametrize("kind", ["quantum", "nonnegative", "semantic"])
def test_hating_some_horror_pushes_other_horror_down(datasets, kind, goal):
    data = qviz.read(datasets / "ml-100k")
    horror = np.flatnonzero(data.tagged("Horror"))
    horror = horror[np.argsort(-data.item_counts[horror])][:40]
    hated, others = horror[::2], horror[1::2]
    ratings = data.ratings
    user = (
        ratings.groupby("user")["item"]
        .agg(lambda items: -1 if items.isin(data.items.index[horror]).any() else len(items))
        .idxmax()
    )
    own = ratings[ratings["user"] == user].set_index("item")["rating"].to_dict()
    hate = dict.fromkeys(data.items.index[hated], 1.0)

    def median_rank(model, factor):
        return np.median(np.argsort(np.argsort(-model.match_all(factor[None], model.item_factors)[0]))[others])

    model, row = qviz.fit(data, kind, goal), data.rows("users", user)[0]
    more = pd.concat([ratings, pd.DataFrame({"user": user, "item": list(hate), "rating": 1.0})])
    refitted = qviz.fit(qviz.read(more, item_tags=data.item_tags), kind, goal)
    before = median_rank(model, model.user_factors[row])
    assert median_rank(refitted, refitted.user_factors[row]) > before + 50
    assert median_rank(model, model.fold_in(own | hate)) > median_rank(model, model.fold_in(own)) + 50
    assert median_rank(model, model.fold_in(hate)) > median_rank(model, model.fold_in({})) + 50
