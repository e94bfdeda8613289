"""Tastes, and lists that cover them, on a library whose genres and series are planted."""

from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.evaluation.splits import Split
from qviz.recommend.duplicates import repeats
from qviz.recommend.explanations import advise, lists_for_everyone
from qviz.recommend.person import Person
from qviz.recommend.taste_groups import MOST_GROUPED, TasteSpace
from qviz.recommend.variety_cost import variety_cost
from tests.planted import DEGENERATE, from_matrix
from tests.recommend.library import LIBRARY, READERS, SERIES, genres

IDS = LIBRARY.items.index


def advice_for(model, user, **how):
    return advise(model, Person.fitted(model, LIBRARY.rows("users", user)[0]), 8, **how)


def test_a_taste_is_a_group_of_own_likes_with_its_share_tag_and_recommendations(any_kind):
    advice = advice_for(any_kind, "mixed")
    assert [set(IDS[each.taste.likes]) for each in advice.tastes] == [
        set(READERS["mixed"][:15]),
        set(READERS["mixed"][15:]),
    ]
    assert [(each.taste.share, each.name.tag) for each in advice.tastes] == [(0.75, "travel"), (0.25, "cookery")]
    assert [genres(IDS[each.items]) for each in advice.tastes] == [["travel"] * 3, ["cookery"] * 3]
    assert all(each.name.example in READERS["mixed"] for each in advice.tastes)
    assert {"travel", "cookery"} <= set(genres(IDS[advice.items]))
    assert [each.taste.share for each in advice_for(any_kind, "poet").tastes] == [1]


def test_a_newcomers_tastes_are_their_likes_and_never_their_dislikes(any_kind):
    advice = advise(any_kind, Person.new(any_kind, {"poetry01": 5, "cookery09": 5, "travel02": 1}), 8)
    assert sorted(str(each.name) for each in advice.tastes) == ["cookery09", "poetry01"]
    assert min(each.places for each in advice.tastes) >= 2


def test_a_very_long_history_is_grouped_in_full():
    kinds = np.arange(2 * MOST_GROUPED) % 4 > 0
    space = TasteSpace(np.eye(2)[kinds.astype(int)], 1, np.ones(len(kinds)))
    assert [taste.share for taste in space.tastes(np.arange(len(kinds)))] == [0.75, 0.25]


def test_much_variety_gives_each_taste_its_share_and_one_taste_is_not_left(librarian):
    assert genres(IDS[advice_for(librarian, "mixed", variety="much").items]).count("cookery") == 2
    assert set(genres(IDS[advice_for(librarian, "poet").items])) == {"poetry"}


def test_a_series_is_found_by_its_audience_and_a_genre_is_none():
    everything = np.arange(LIBRARY.n_items)
    for book, expected in ((SERIES[0], SERIES), ("poetry00", ["poetry00"])):
        assert IDS[repeats(LIBRARY)(IDS.get_loc(book), everything) >= 0.5].tolist() == expected


@pytest.mark.parametrize("ratings", [{}, {SERIES[0]: 5}])
def test_a_series_does_not_fill_a_newcomers_list(librarian, ratings):
    assert librarian.recommend_new(ratings, 8)["item"].isin(SERIES).sum() >= 5
    assert 1 <= qviz.varied_lists(librarian, n=8, ratings=ratings)["item"].isin(SERIES).sum() <= 2


def test_a_series_that_was_turned_down_is_not_listed_unless_a_part_was_liked(any_kind):
    def parts(ratings):
        return qviz.varied_lists(any_kind, n=3, ratings=ratings)["item"].isin(SERIES).sum()

    assert parts({SERIES[0]: 2}) == 0
    assert parts({SERIES[0]: 2, SERIES[1]: 5}) >= 1


def test_no_variety_is_the_models_own_ranking(any_kind):
    users = LIBRARY.users.index[:20]
    plain, found = any_kind.recommend(users, 5), qviz.varied_lists(any_kind, users, 5, variety="none")
    assert found[["user", "rank", "item"]].equals(plain[["user", "rank", "item"]])
    assert found["score"].to_numpy() == pytest.approx(any_kind.predict(found["user"], found["item"]), abs=1e-4)


def test_everyones_download_has_each_list_as_shown(librarian):
    among = LIBRARY.tagged("owned")
    everyone = lists_for_everyone(librarian, 8, among, "much").set_index("User")
    for user in ("mixed", "poet", "r000", "r399"):
        shown = advice_for(librarian, user, among=among, variety="much").table
        assert (
            everyone.loc[user, ["Rank", "Id", "Taste"]].to_numpy().tolist()
            == shown[["Rank", "Id", "Taste"]].to_numpy().tolist()
        )


def test_the_cost_is_that_of_the_lists_on_held_out_ratings(librarian):
    train, test = next(Split().parts(LIBRARY))
    relevant = test.ratings.query("rating >= 4").groupby("user")["item"].agg(set)
    lists = qviz.varied_lists(qviz.fit(train), relevant.index, 8).groupby("user")["item"].agg(list)
    discounts = 1 / np.log2(np.arange(2, 10))
    ndcg = [discounts @ np.isin(lists[user], list(own)) / discounts[: len(own)].sum() for user, own in relevant.items()]
    cost = variety_cost(librarian, 8)
    assert cost.outcomes["some"].ndcg.value == pytest.approx(np.mean(ndcg))
    assert cost.outcomes["some"].repeated < cost.outcomes["none"].repeated
    assert "in accuracy" in cost.sentence("some")


def test_tastes_are_borne_out_where_they_are_planted_and_not_in_noise(librarian):
    assert variety_cost(librarian, 8).taste_sentence.startswith("Tested on held-out ratings")
    noise = from_matrix(np.where(np.random.default_rng(0).random((150, 80)) < 0.25, 5, np.nan))
    assert "may be chance" in variety_cost(qviz.fit(noise), 8).taste_sentence


def test_a_title_listed_twice_is_in_a_list_once(librarian):
    first, second = librarian.recommend("poet", 2)["item"]
    twins = replace(LIBRARY, items=LIBRARY.items.replace({"name": {second: first}}))
    assert second not in qviz.varied_lists(replace(librarian, data=twins), "poet", 4)["item"].tolist()


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_gets_the_lists_that_there_are(name):
    model = qviz.fit(DEGENERATE[name])
    assert len(qviz.varied_lists(model, variety="much")) == len(model.recommend())


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"variety": 0.5}, "variety must be one of"),
        ({"n": 0}, "n must be"),
        ({"users": "poet", "ratings": {}}, "not both"),
    ],
)
def test_bad_arguments_are_named(librarian, how, words):
    with pytest.raises(qviz.InputError, match=words):
        qviz.varied_lists(librarian, **how)
