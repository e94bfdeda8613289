"""Awkward data gives every page a picture or a plain message, and the Data, Models and Recommend pages work."""

from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.dataset import Scale
from qviz.models.settings import Settings
from qviz.storage.workspace import Workspace
from qviz.ui.app import PAGES, page_path
from qviz.ui.inspection import EXPERIMENTS
from tests.planted import DEGENERATE, tastes

DATA = tastes(150, 48)
ANSWERS = replace(DATA, values=DATA.values % 3, scale=Scale("answers", 0, 2, 1, ("red", "green", "blue")))
TABS = {
    "data": ("data tab", ["Reading and filters", "Saved work", "Sample data"]),
    "models": ("models tab", ["Inside the model", "Expert experiments"]),
    "recommend": ("recommend tab", ["Try it yourself", "Similar items"]),
}
CASES = {name: (data, Settings()) for name, data in DEGENERATE.items()} | {
    "rating": (DATA, Settings("nonnegative", "rating")),
    "distribution": (DATA, Settings(goal="distribution", dimension=2)),
    "answers": (ANSWERS, Settings(goal="distribution")),
    "the posts' formula": (DATA, Settings("semantic", method="tug", metric="manhattan")),
}


def in_tab(tab, page, name):
    """Run with one of a page's tabs open. AppTest does not send the open tab back, so it is set for every run."""
    tab.session_state[TABS[page][0]] = name
    return tab.run()


def widget(elements, label):
    return next(element for element in elements if element.label == label)


@pytest.mark.parametrize("case", CASES)
def test_no_page_fails(open_page, case):
    tab = open_page("overview", *CASES[case])
    for page in PAGES:
        tab.switch_page(page_path(page)).run()
        for name in [None, *TABS.get(page, ("", []))[1]]:
            if name:
                in_tab(tab, page, name)
            assert not tab.exception, (page, name)
            assert f"<h1>{page.title()}</h1>" in tab.words
            assert case in DEGENERATE or not tab.problems, (page, name)


def upload(tab, name, content):
    tab.file_uploader[0].set_value([(name, content, "text/csv")]).run()
    assert not tab.exception
    return tab


@pytest.mark.parametrize(
    "content",
    [b"", b"user,item,rating\n", bytes(range(256)), b"PK\3\4cut short"],
    ids=["empty", "header", "binary", "cut"],
)
def test_a_bad_upload_says_why_and_changes_nothing(open_page, content):
    tab = upload(open_page("data", DATA), "bad.csv", content)
    assert "bad.csv" in tab.problems[0]
    assert DATA.describe() in tab.words
    assert len(Workspace.personal().entries()) == 1


def test_the_readers_question_is_asked_and_its_choices_can_be_changed(open_page):
    ratings = DATA.ratings.assign(rating=np.where(np.arange(len(DATA)) == 5, 99, DATA.values))
    tab = upload(open_page("data"), "mine.csv", ratings.to_csv(index=False).encode())
    assert "99" in tab.words
    assert "Dishes" in tab.words
    widget(tab.selectbox, "Your answer").select_index(0).run()
    widget(tab.button, "Read with this answer").click().run()
    assert f"{len(DATA) - 1:,} ratings" in tab.words

    in_tab(tab, "data", "Reading and filters")
    widget(tab.number_input, "Fewest ratings for a user").set_value(12)
    widget(tab.button, "Read again").click()
    in_tab(tab, "data", "Reading and filters")
    assert qviz.read(ratings, missing=[99], min_user_ratings=12).describe() in tab.words


def test_item_details_can_follow_the_ratings(open_page):
    tab = upload(open_page("data"), "ratings.csv", DATA.ratings.to_csv(index=False).encode())
    names = "item,title,genre\n" + "".join(
        f"{item},Film {item},Kind {n % 4}\n" for n, item in enumerate(DATA.items.index)
    )
    assert "Added" in upload(tab, "items.csv", names.encode()).words
    assert "Film i00" in tab.switch_page(page_path("recommend")).run().words


def test_details_join_data_that_came_from_no_file_and_strangers_do_not(open_page):
    ages = "user_id,age\n" + "".join(f"{user},{20 + n % 30}\n" for n, user in enumerate(DATA.users.index))
    tab = upload(open_page("data", DATA), "others.csv", ages.replace("u0", "v0").encode())
    assert "describes users" in tab.problems[0]
    assert "Added" in upload(tab, "people.csv", ages.encode()).words
    newest = Workspace.personal().data(Workspace.personal().entries()[0].digest)
    assert (len(newest), newest.user_tags["user"].nunique()) == (len(DATA), DATA.n_users)


def test_the_key_of_a_side_table_can_be_picked(open_page):
    items = list(DATA.items.index)
    names = "item,other,title\n" + "".join(f"{a},{b},Film {a}\n" for a, b in zip(items, items[::-1], strict=True))
    tab = upload(open_page("data"), "ratings.csv", DATA.ratings.to_csv(index=False).encode())
    in_tab(upload(tab, "items.csv", names.encode()), "data", "Reading and filters")
    assert widget(tab.selectbox, "Joins by").options[0] == "Automatic: Items, by item"
    widget(tab.selectbox, "Joins by").set_value("Items, by other")
    widget(tab.button, "Read again").click()
    in_tab(tab, "data", "Reading and filters")
    newest = Workspace.personal().data(Workspace.personal().entries()[0].digest)
    assert newest.items["name"].iloc[0] == f"Film {items[-1]}"


def test_a_saved_file_opens_with_its_model_and_deleting_it_brings_back_the_demo(open_page, tmp_path):
    qviz.save(tmp_path / "a.qviz", DATA, qviz.fit(DATA, "nonnegative", "rating"))
    tab = upload(open_page("data"), "a.qviz", (tmp_path / "a.qviz").read_bytes())
    assert tab.sidebar.selectbox[0].value == Settings("nonnegative", "rating")
    in_tab(tab, "data", "Saved work").button(f"delete {DATA.digest}").click()
    in_tab(tab, "data", "Saved work")
    assert [entry.name for entry in Workspace.personal().entries()] == ["Dishes of the world"]
    assert DATA.describe() not in tab.words


def test_a_model_whose_file_is_lost_is_fitted_again(open_page, tmp_path):
    Workspace.personal().add_model(DATA, qviz.fit(DATA))
    next(tmp_path.rglob("model-*.qviz")).write_bytes(b"torn")
    tab = open_page("map", DATA).run()
    assert "fitted again" in tab.problems[0]
    assert "Explore" in tab.words


def test_two_models_with_different_numbers_of_clusters_go_side_by_side(open_page):
    other = Settings("semantic", method="average")
    Workspace.personal().add_model(DATA, qviz.fit(DATA, "semantic", method="average"))
    assert "Procrustes" in open_page("map", DATA, beside=other.label).words


def test_the_sidebar_switches_between_models(open_page):
    tab = open_page("recommend", DATA, Settings(goal="rating"))
    for settings in (Settings(), Settings(goal="rating"), Settings()):
        tab.sidebar.selectbox[0].set_value(settings).run()
        assert ("★" in tab.words) == (settings.goal == "rating")


def test_an_unwritable_workspace_is_reported_and_the_demo_still_shows(open_page, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("QVIZ_HOME", str(tmp_path / "file"))
    tab = open_page("data")
    assert "Could not write" in tab.problems[0]
    assert tab.get("plotly_chart")


def test_expert_settings_reach_the_categorical_model_and_cross_validation(open_page):
    tab = open_page("models", DATA)
    tab.toggle[0].set_value(True).run()
    widget(tab.selectbox, "Dimension").set_value("Cross-validated").run()
    widget(tab.button, "Fit and bring into view").click().run()
    chosen = tab.sidebar.selectbox[0].value
    assert (chosen.goal, chosen.dimension in range(2, 7)) == ("distribution", True)
    assert "percentage points" in tab.words  # the calibration plot


def test_every_experiment_draws_and_a_fit_can_be_checked(open_page):
    tab = in_tab(open_page("models", DATA, Settings(goal="rating")), "models", "Expert experiments")
    for name in EXPERIMENTS:
        widget(tab.selectbox, "Experiment").set_value(name)
        in_tab(tab, "models", "Expert experiments")
        assert (len(tab.get("plotly_chart")), tab.problems, len(tab.exception)) == (1, [], 0), name
    widget(in_tab(tab, "models", "Inside the model").button, "Check this fit").click()
    assert "(relative) of cvxpy" in in_tab(tab, "models", "Inside the model").words
