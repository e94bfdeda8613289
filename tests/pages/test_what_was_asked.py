"""A page shows the data, model, person and item that were asked for, or says why it cannot."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.catalogue.directory import directory
from qviz.maps.colouring import TAG, paint
from qviz.maps.scene import scene
from qviz.models.settings import Settings
from qviz.recommend.explanations import advise, lists_for_everyone
from qviz.recommend.person import Person
from qviz.storage.view import selection_code
from qviz.theme import colour
from qviz.ui import selection
from tests.pages.lists import names
from tests.planted import tastes

DATA = tastes(150, 48)


@pytest.fixture(scope="module")
def films(datasets):
    return qviz.fit(qviz.read(datasets / "ml-1m"))


def listed_items(tab):
    return [html.unescape(name) for name in re.findall(r"<li><div><b>(.*?)</b>", tab.words)]


def test_a_search_for_a_person_shows_nobody_until_one_is_chosen(open_page):
    tab = open_page("recommend", person_search="Diner 12")
    assert ("matches" in tab.words, listed_items(tab)) == (True, [])
    tab.control("selectbox", "User").select("Diner 0012").run()
    assert listed_items(tab) == qviz.varied_lists(qviz.fit(qviz.demo()), "Diner 0012", 8)["item"].tolist()
    assert "There is no user “nobody”" in tab.go(person="nobody").problems[0]
    assert listed_items(tab) == []
    assert listed_items(tab.press("Clear"))


def test_a_cleared_box_stays_empty_and_a_search_hides_nobody(open_page):
    tab = open_page("recommend", person="Diner 0012")
    tab.control("selectbox", "User").set_value(None).run()
    assert (listed_items(tab), tab.problems, tab.control("selectbox", "User").value) == ([], [], None)
    offered = tab.go(person_search="Diner 012").control("selectbox", "User").options
    assert ("012" in offered[0], "Diner 0001" in offered) == (True, True)


def test_the_directory_knows_names_as_displayed_and_keeps_ids_apart(films):
    items, users = (directory(films.data, side) for side in ("items", "users"))
    assert [items.label(row) for row in items.exactly("the lion king")] == ["The Lion King · id 364"]
    assert sorted(items.label(row) for row in items.exactly("54")) == ["54 · id 2188", "The Big Green · id 54"]
    assert (len(users.exactly("07")), list(users.ids[users.exactly("User 7")])) == (0, ["7"])
    assert len(set(items.names)) == len(items.names)


def test_a_link_holds_its_data_and_both_models(open_page):
    link = open_page("map", DATA, Settings("semantic"), beside="quantum,ranking", map_item="i0003").view
    open_page("map", tastes(90, 40))
    tab = open_page("map", **link.query)
    assert tab.view == link
    assert DATA.describe() in tab.words
    assert "Procrustes" in tab.words


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"data": "0" * 32}, "not in your workspace"),
        ({"data": "../personal"}, "not in your workspace"),
        ({"model": "psychic,ranking"}, "no model that this qviz knows"),
        ({"beside": "psychic"}, "no model that this qviz knows"),
        ({"selection": "~" + "0" * 32}, "not in your workspace"),
        ({"selection": "junk"}, "damaged"),
    ],
    ids=str,
)
def test_a_link_that_cannot_be_followed_shows_nothing_in_its_place(open_page, query, message):
    tab = open_page("map", DATA, **query)
    assert message in tab.problems[0]
    assert "Choose one to select it" not in tab.words
    assert "Choose one to select it" in tab.press(tab.main.button[-1].label).words


def test_a_selection_too_long_for_an_address_is_kept_in_the_workspace(open_page, monkeypatch):
    monkeypatch.setattr(selection, "LONGEST_CODE", 1)
    link = open_page("map", DATA, find="i000").press("Select all").view
    assert len(link.choices["selection"]) == 33
    assert "10 items selected" in open_page("clusters", **link.query).words


def test_the_overview_and_the_tags_page_show_one_tree_and_name_its_model(open_page):
    tab, tree = open_page("overview", None, Settings(goal="rating")), qviz.tag_tree(qviz.fit(qviz.demo()))
    for page in ("overview", "tags"):
        assert tree.summary in tab.go(page).words
        assert "This tree is that of Quantum + neighbours · ranking" in tab.words
    assert "not those chosen on the Tags page" in tab.go("overview", epsilon="0.3").words


def test_a_card_opened_on_the_second_map_is_that_models(open_page):
    tab = open_page("map", DATA, beside="semantic,ranking", map_item="i0003", card_of="beside")
    vectors = qviz.fit(DATA, "semantic").item_vectors()
    nearest = ((vectors - vectors.loc["i0003"]) ** 2).sum(axis=1).nsmallest(6).index[1:]
    assert names(tab, "True neighbours")[:5] == list(nearest)
    assert "full space of Semantic vectors" in tab.words


def test_every_group_competes_for_an_item_and_chosen_tags_differ_in_colour(films):
    data, view = films.data, scene(films)
    colours = paint(view, "Occupation (users)")
    jobs = data.user_tags[data.user_tags["tag"].str.startswith("Occupation")]
    raters = data.ratings.merge(jobs).groupby(["item", "tag"]).size().unstack(fill_value=0)
    expected = np.outer(raters.sum(axis=1), raters.sum(axis=0)) / len(data)
    winners = ((raters + 10) / (expected + 10)).idxmax(axis=1).str.removeprefix("Occupation: ")
    assert (np.array(colours.names)[colours.values[: data.n_items][~data.cold_items]] == winners).mean() > 0.999
    assert len(set(map(colour, paint(view, TAG, ("Comedy", "Animation")).numbers))) == 2
    assert paint(view, "Age (users)").names[:2] == ("under 18", "18–24")


def test_clusters_account_for_every_selected_item(open_page, films):
    rows = np.flatnonzero(films.data.tagged("Documentary"))
    words = open_page("clusters", films.data, selection=selection_code(rows)).words
    assert "127 items selected on the map. 71 of them" in words
    assert "Dark bars are the selected items: 71 in all. Not counted: " in words


def test_a_title_listed_twice_is_not_recommended_because_of_itself():
    names = [f"Film {number // 8} of kind {number % 4}" for number in range(DATA.n_items)]
    data = replace(DATA, items=DATA.items.assign(name=names))
    model = qviz.fit(data)
    everyone = lists_for_everyone(model, 5, np.ones(data.n_items, bool))
    for row in range(10):
        person = Person.fitted(model, row)
        advice = advise(model, person, 5)
        assert not {names[item] for item in advice.items} & {names[item] for item in person.ratings.indices}
        assert everyone["Id"][everyone["User"] == data.users.index[row]].tolist() == advice.table["Id"].tolist()


def test_one_answer_can_be_undone_and_a_dislike_is_called_so(open_page):
    tab = open_page("recommend", qviz.read(DATA.ratings, rating=False), recommend_tab="Try it yourself").press("Like")
    before = tab.words
    history = next(table.value for table in tab.press("Dislike").dataframe if "Answer" in table.value)
    assert history["Answer"].tolist() == ["Like", "Dislike"]
    assert tab.press("Undo the last answer").words == before
