"""Files on their way in, and the form that changes how they are read."""

import numpy as np
import pytest

import qviz
from qviz.models.settings import Settings
from qviz.storage.view import model_code
from qviz.storage.workspace import Workspace
from tests.planted import tastes

DATA = tastes(150, 48)
RATINGS = ("ratings.csv", DATA.ratings.to_csv(index=False))


def in_view(tab):
    return Workspace.personal().data(tab.view.data)


@pytest.mark.parametrize(
    "content",
    [b"", b"user,item,rating\n", bytes(range(256)), b"PK\3\4cut short"],
    ids=["empty", "header", "binary", "cut"],
)
def test_a_bad_upload_says_why_and_changes_nothing(open_page, content):
    tab = open_page("data", DATA).upload(("bad.csv", content))
    assert "bad.csv" in tab.problems[0]
    assert DATA.describe() in tab.words
    assert len(Workspace.personal().entries()) == 1
    assert "The Data page says why" in tab.go("map").problems[0]


def test_the_readers_question_is_asked_and_its_choices_can_be_changed(open_page):
    ratings = DATA.ratings.assign(rating=np.where(np.arange(len(DATA)) == 5, 99, DATA.values))
    tab = open_page("data").upload(("mine.csv", ratings.to_csv(index=False)))
    assert "99" in tab.words
    assert "Dishes" in tab.words
    tab.control("selectbox", "Your answer").select_index(0).run()
    assert f"{len(DATA) - 1:,} ratings" in tab.press("Read with this answer").words
    tab.go(data_tab="Reading and filters").control("number_input", "Fewest ratings for a user").set_value(12)
    assert qviz.read(ratings, missing=[99], min_user_ratings=12).describe() in tab.press("Read again").words


def test_a_new_reading_has_its_own_name_and_takes_the_models_along(open_page):
    tab = open_page("data").upload(RATINGS).go("models", fit_kind="semantic").press("Fit and bring")
    tab.go("data", data_tab="Reading and filters").control("number_input", "Fewest ratings for a user").set_value(12)
    tab.press("Read again")
    assert (in_view(tab).name, tab.view.model) == ("ratings (2)", model_code(Settings("semantic")))
    words = tab.go(data_tab="Saved work").words
    assert words.count("Model: Semantic vectors") == 2
    assert "read with min_user_ratings = 12" in words
    assert "the same data as “ratings”" in tab.upload(("copy.csv", RATINGS[1])).words


def test_a_mistake_in_the_form_keeps_its_lists_and_can_go_back_to_automatic(open_page):
    tab = open_page("data").upload(("odd.csv", RATINGS[1].replace("user,item", "a,b")))
    for role in ("User", "Item"):
        tab.control("selectbox", f"{role} column").set_value("a")
    tab.press("Read again")
    assert "two roles" in tab.problems[-1]
    assert tab.control("selectbox", "Item column").options == ["Automatic", "a", "b", "rating"]
    tab.control("selectbox", "Item column").select_index(0)
    assert in_view(tab.press("Read again")).digest == qviz.read(DATA.ratings).digest


def test_item_details_can_follow_the_ratings(open_page):
    names = "item,title,genre\n" + "".join(
        f"{item},Film {item},Kind {n % 4}\n" for n, item in enumerate(DATA.items.index)
    )
    tab = open_page("data").upload(RATINGS).upload(("items.csv", names))
    assert "Added" in tab.words
    assert "Film i00" in tab.go("recommend").words


def test_details_join_data_that_came_from_no_file_and_strangers_do_not(open_page):
    ages = "user_id,age\n" + "".join(f"{user},{20 + n % 30}\n" for n, user in enumerate(DATA.users.index))
    tab = open_page("data", DATA).upload(("others.csv", ages.replace("u0", "v0")))
    assert "describes users" in tab.problems[0]
    assert "Added" in tab.upload(("people.csv", ages)).words
    assert (len(in_view(tab)), in_view(tab).user_tags["user"].nunique()) == (len(DATA), DATA.n_users)


def test_the_key_of_a_side_table_can_be_picked(open_page):
    items = list(DATA.items.index)
    names = "item,other,title\n" + "".join(f"{a},{b},Film {a}\n" for a, b in zip(items, items[::-1], strict=True))
    tab = open_page("data").upload(RATINGS, ("items.csv", names)).go(data_tab="Reading and filters")
    assert tab.control("selectbox", "Joins by").options[0] == "Automatic: Items, by item"
    tab.control("selectbox", "Joins by").set_value("Items, by other")
    assert in_view(tab.press("Read again")).items["name"].iloc[0] == f"Film {items[-1]}"


def test_a_saved_files_settings_are_applied(open_page, tmp_path):
    models = [qviz.fit(DATA), qviz.fit(DATA, "nonnegative", "rating")]
    settings = {
        "model": {"kind": "nonnegative", "goal": "rating"},
        "choices": {"colour": "Popularity"},
        "names": {"nonnegative,rating": "For the board"},
    }
    qviz.save(tmp_path / "a.qviz", DATA, models, settings)
    tab = open_page("data").upload(("a.qviz", (tmp_path / "a.qviz").read_bytes())).go("map")
    assert tab.sidebar.selectbox[0].value == models[1].settings
    assert "2. For the board" in tab.sidebar.selectbox[0].options
    assert tab.control("selectbox", "Colour by").value == "Popularity"
