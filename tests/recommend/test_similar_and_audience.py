"""An item's neighbours, their evidence and its audience, for rated items and for new ones."""

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.maps.map_layout import map_layout
from qviz.recommend.overlap import Overlap, overlaps
from tests.planted import DEGENERATE
from tests.recommend.library import GENRES, LIBRARY, NEW, READERS, SERIES, genres

RATINGS = LIBRARY.ratings


def share_reading(genre, users):
    """Of the simulated readers among these users, the share who love this genre. Chance gives a quarter."""
    return np.mean([GENRES[int(user[1:]) % 4] == genre for user in users if user not in READERS])


def test_similar_items_are_of_the_same_series_or_genre(any_kind):
    found = any_kind.similar("poetry07")
    assert (list(found), genres(found["item"])) == (["item", "score"], ["poetry"] * 10)
    assert found["score"].is_monotonic_decreasing
    assert sorted(any_kind.similar(SERIES[0], 5)["item"]) == SERIES[1:]
    assert len(any_kind.similar("poetry07", 10**6)) == LIBRARY.n_items - 1


def test_items_with_one_rating_do_not_crowd_the_neighbours():
    fans = RATINGS.query("item == 'poetry07' and rating == 5")["user"].head(3)
    flukes = pd.DataFrame([(user, f"fluke {user} {n}", 5) for user in fans for n in range(10)], columns=RATINGS.columns)
    model = qviz.fit(qviz.read(pd.concat([RATINGS, flukes]), scale=(1, 5, 1)))
    assert genres(model.similar("poetry07")["item"]) == ["poetry"] * 10


def test_the_audience_is_everyone_who_has_not_rated_it_with_its_genres_readers_first(any_kind):
    found = any_kind.audience("travel20", 10**6)
    assert (list(found), found["score"].is_monotonic_decreasing) == (["user", "score"], True)
    assert sorted(found["user"]) == list(LIBRARY.users.index.difference(RATINGS.query("item == 'travel20'")["user"]))
    if any_kind.gives_ratings:
        assert found["score"].to_numpy() == pytest.approx(any_kind.predict(found["user"], "travel20"), abs=1e-4)
    if any_kind.settings.model_kind.role != "yardstick":
        assert share_reading("travel", found["user"][:30]) > 0.8


def test_of_two_people_with_one_taste_the_more_active_is_the_better_prospect():
    once = pd.DataFrame([("passer-by", "poetry01", 5)], columns=RATINGS.columns)
    order = qviz.fit(qviz.read(pd.concat([RATINGS, once]), scale=(1, 5, 1))).audience("poetry30", 1000)["user"].tolist()
    assert order.index("poet") < order.index("passer-by")


def test_a_new_item_finds_its_genre_and_its_readers_by_its_tags(any_kind):
    assert genres(any_kind.similar("new-poetry")["item"]) == ["poetry"] * 10
    if any_kind.settings.model_kind.role != "yardstick":
        assert share_reading("poetry", any_kind.audience("new-poetry", 30)["user"]) > 0.8


def test_new_items_shape_no_map_and_no_cluster_but_have_a_place_in_both(librarian):
    new, clusters, places = LIBRARY.rows("items", list(NEW)), find_clusters(librarian), map_layout(librarian)
    assert not np.isin(new, [*clusters.rows, *places.rows]).any()
    for row, genre in zip(new, ("poetry", "travel"), strict=True):
        assert LIBRARY.items.index[clusters.labels == clusters.labels[row]].str.contains(genre).all()
        assert clusters.labels[row] in clusters.labels[clusters.rows]


def test_the_evidence_is_what_a_count_of_the_ratings_gives():
    fans = RATINGS.query("rating >= 4").groupby("item")["user"].agg(set)
    first, second = fans[SERIES[0]], fans[SERIES[1]]
    row, *others = LIBRARY.rows("items", [*SERIES[:2], "new-poetry"])
    assert overlaps(LIBRARY, row, others)[0].sentence == (
        f"{len(first & second) / len(first):.0%} of those who liked it also liked this, "
        f"against {len(second) / LIBRARY.n_users:.0%} of everyone"
    )
    assert overlaps(LIBRARY, others[1], LIBRARY.rows("items", "poetry03"))[0].sentence == "Both are tagged poetry"
    few = Overlap("chose", 4, 3, 0.00042, None)
    assert few.sentence == "3 of the 4 who chose it also chose this, against 0.04% of everyone"
    assert Overlap("liked", 100, 50, 0.52, None).sentence.endswith("52% of everyone, so only the model relates them")


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_has_finite_answers(name):
    model = qviz.fit(DEGENERATE[name])
    for table in (model.similar("i0000"), model.audience("i0000")):
        assert np.isfinite(table["score"]).all()


@pytest.mark.parametrize("method", ["similar", "audience"])
@pytest.mark.parametrize(
    ("arguments", "words"), [(["x"], "no item with the id 'x'"), ([SERIES], "one id"), ([SERIES[0], 0], "n must be")]
)
def test_bad_arguments_are_named(librarian, method, arguments, words):
    with pytest.raises(qviz.InputError, match=words):
        getattr(librarian, method)(*arguments)
