"""Items that a catalogue lists and nobody has rated."""

import pandas as pd
import pytest

from qviz.reading import File, Options, add_details, read
from qviz.reading.inference import unrated

RATINGS = "user_id,item_id,rating\n" + "".join(
    f"u{user},p{item},{1 + user * item % 5}\n" for user in range(6) for item in range(8) if user or item < 7
)
CATALOGUE = "item_id,title,genre\n" + "".join(f"p{item},Old {item},{'AB'[item % 2]}\n" for item in range(8))
SHOP = {"ratings.csv": RATINGS, "items.csv": CATALOGUE + "n1,New,A\nn2,Newer,B\nn3,Bare,\n"}


def cold(data):
    return data.items["name"][data.cold_items].to_dict()


def test_those_with_tags_are_kept_counted_apart_and_change_no_rating(read_text):
    data, without = read_text(SHOP), read_text(SHOP, unrated_items=False)
    assert (cold(data), cold(without)) == ({"n1": "New", "n2": "Newer"}, {})
    assert data.ratings.equals(without.ratings)
    assert data.describe() == "47 ratings, 6 users, 10 items (2 with no ratings)"
    assert "Left out 1 item of items.csv with no ratings." in data.notes
    assert "Left out 3 items of items.csv with no ratings." in without.notes
    assert any(note.startswith('Kept 2 items with tags and no ratings: "New", "Newer"') for note in data.notes)


def test_tags_given_directly_bring_their_items(read_text):
    tags = pd.DataFrame({"item": ["p0", "n3", "n9"], "tag": "A"})
    assert cold(read_text(SHOP, item_tags=tags)) == {"n3": "Bare", "n9": "n9"}


def test_a_catalogue_that_swamps_the_ratings_is_kept_only_on_request(read_text, monkeypatch):
    monkeypatch.setattr(unrated, "ALWAYS_KEPT", 5)
    huge = SHOP | {"items.csv": CATALOGUE + "".join(f"n{item},New {item},A\n" for item in range(9))}
    assert (read_text(huge).n_items, read_text(huge, unrated_items=True).n_items) == (8, 17)
    assert any('set "unrated_items"' in note for note in read_text(huge).notes)


@pytest.mark.parametrize("options", [{"min_item_ratings": 6}, {"swap": True}])
def test_nothing_that_an_option_excludes_comes_back(read_text, options):
    data = read_text(SHOP, **options)
    assert min(data.item_counts.min(), data.user_counts.min()) > 0


def test_another_spelling_of_a_rated_id_is_no_new_item(read_text):
    assert cold(read_text(SHOP | {"items.csv": CATALOGUE + "P3,Old 3,B\nn1,New,A\n"})) == {"n1": "New"}


def test_finished_data_keeps_its_rows():
    data = read(File("ratings.csv", RATINGS.encode()))
    described = add_details(data, [File("items.csv", SHOP["items.csv"].encode())], Options()).data
    assert described.items.index.equals(data.items.index)
    assert set(described.item_tags["item"]) == set(data.items.index)
