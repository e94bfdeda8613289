"""Awkward data gives every page a picture or the message that is expected, and the Models page works."""

import re
from dataclasses import replace

import pytest

import qviz
from qviz.dataset import Scale
from qviz.models.settings import Settings
from qviz.storage.view import model_settings
from qviz.ui.frame import PAGES
from qviz.ui.panels.inspection_panel import EXPERIMENTS
from tests.planted import DEGENERATE, tastes

DATA = tastes(150, 48)
ANSWERS = replace(DATA, values=DATA.values % 3, scale=Scale("answers", 0, 2, 1, ("red", "green", "blue")))
TABS = {
    "data": ["Reading and filters", "Saved work", "Sample data"],
    "models": ["Inside the model", "Expert experiments"],
    "recommend": ["Try it yourself", "Similar items"],
}
CASES = {name: (data, Settings()) for name, data in DEGENERATE.items()} | {
    "rating": (DATA, Settings("nonnegative", "rating")),
    "distribution": (DATA, Settings(goal="distribution", dimension=2)),
    "answers": (ANSWERS, Settings(goal="distribution")),
    "the posts' formula": (DATA, Settings("semantic", method="tug", metric="manhattan")),
}
# What degenerate data may be told, and where. Any other message is a fault.
TOO_SMALL = {"models": "Holding ratings out needs at least 20", "hashing": "too few items with several ratings"}


@pytest.mark.parametrize("case", CASES)
def test_no_page_fails(open_page, case):
    tab = open_page("overview", *CASES[case])
    for page in PAGES:
        for name in [None, *TABS.get(page, [])]:
            tab.go(page, **{f"{page}_tab": name})
            assert f"<h1>{page.title()}</h1>" in tab.words
            expected = TOO_SMALL.get(page) if case in DEGENERATE else None
            assert all(expected and expected in problem for problem in tab.problems), (page, name, tab.problems)


def test_two_models_with_different_numbers_of_clusters_go_side_by_side(open_page):
    assert "Procrustes" in open_page("map", DATA, beside="semantic,ranking,method:average").words


def test_the_sidebar_switches_between_models(open_page):
    tab = open_page("recommend", DATA, Settings(goal="rating"))
    for settings in (Settings(), Settings(goal="rating"), Settings()):
        tab.sidebar.selectbox[0].set_value(settings).run()
        assert ("★" in tab.words) == (settings.goal == "rating")


def test_two_models_of_one_kind_can_be_told_apart(open_page):
    tab = open_page("models", DATA, Settings("semantic", dimension=8))
    tab.go(fit_kind="semantic", fit_way="By hand", fit_dimension="16").press("Fit and bring")
    assert len({label[:10] for label in tab.sidebar.selectbox[0].options}) == 3
    assert "Semantic vectors, dimension 16 · ranking" in tab.words
    tab.go(contenders='["semantic,ranking,dimension:8", "semantic,ranking,dimension:16"]')
    assert len(set(re.findall(r'"dash":"(\w+)"', tab.get("plotly_chart")[-1].proto.spec))) == 2


def test_expert_settings_reach_the_categorical_model_and_cross_validation(open_page):
    tab = open_page("models", DATA, fit_kind="quantum")
    tab.control("toggle", "Predict the chance").set_value(True).run()
    tab.control("selectbox", "Dimension").set_value("Cross-validated").run()
    chosen = model_settings(tab.press("Fit and bring into view").view.model)
    assert (chosen.goal, chosen.dimension in range(2, 7)) == ("distribution", True)
    assert "percentage points" in tab.words  # the calibration plot


def test_every_experiment_draws_and_a_fit_can_be_checked(open_page):
    tab = open_page("models", DATA, Settings(goal="rating"), models_tab="Expert experiments")
    for name in EXPERIMENTS:
        tab.control("selectbox", "Experiment").set_value(name).run()
        assert (len(tab.get("plotly_chart")), tab.problems, len(tab.exception)) == (1, [], 0), name
    assert "(relative) of cvxpy" in tab.go(models_tab="Inside the model").press("Check this fit").words


def test_the_leaderboard_and_the_overview_hold_out_the_latest_ratings(open_page, datasets):
    tab = open_page("overview", qviz.read(datasets / "ml-latest-small"))
    assert "Fitted without the latest 20% of the ratings" in tab.words
    assert "of the people tested were new" in tab.words
    assert "Fitted without the latest 20% of the ratings" in tab.go("models").words
