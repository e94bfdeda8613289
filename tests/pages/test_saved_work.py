"""Deleting, restoring and renaming, damaged records, and what happens to work that is under way."""

import json
import threading

import pytest

import qviz
from qviz.models.settings import Settings
from qviz.storage.view import model_code
from qviz.storage.workspace import Workspace, model_stem
from qviz.ui import waiting
from qviz.ui.server import projects
from tests.planted import tastes

DATA = tastes(150, 48)
SEMANTIC = Settings("semantic")
SAVED = {"data_tab": "Saved work"}


def shows_a_map(tab):
    return any(drawer.label == "How far can I trust this map?" for drawer in tab.expander)


def saved_models():
    return [model.settings for model in Workspace.personal().models(DATA.digest)]


def test_deleting_names_its_target_and_can_be_undone(open_page):
    open_page("data")
    tab = open_page("map", DATA, SEMANTIC, find="i00").go("data", **SAVED)
    before = tab.view
    assert "Delete “Ratings” and its models?" in tab.words
    tab.press(key=f"delete {DATA.digest}")
    assert [entry.name for entry in Workspace.personal().entries()] == ["Dishes of the world"]
    assert DATA.describe() not in tab.words
    assert tab.press("Undo").view == before
    assert SEMANTIC in saved_models()


def test_a_second_tab_does_not_bring_back_what_was_deleted(open_page):
    second = open_page("map", DATA, SEMANTIC)
    first = open_page("data", **SAVED).press(key=f"delete {DATA.digest} {model_stem(SEMANTIC)}")
    assert "has been deleted" in second.go().problems[0]
    assert not shows_a_map(second)
    first.press(key=f"erase {DATA.digest} {model_stem(SEMANTIC)}")
    assert "has been deleted" in second.go().problems[0]
    assert SEMANTIC not in saved_models()
    assert shows_a_map(second.press("Fit it again"))

    first.go().press(key=f"delete {DATA.digest}")
    assert "“Ratings” has been deleted" in second.go().problems[0]
    assert shows_a_map(second.press("Restore it"))


def test_what_is_erased_can_no_longer_be_undone(open_page):
    key = f"{DATA.digest} {model_stem(SEMANTIC)}"
    tab = open_page("map", DATA, SEMANTIC).go("data", **SAVED).press(key=f"delete {key}").press(key=f"erase {key}")
    assert "Undo" not in [button.label for button in tab.button]
    Workspace.personal().restore_model(DATA.digest, model_stem(SEMANTIC))
    assert saved_models() == []


def test_the_overview_takes_no_tree_from_a_deleted_model(open_page):
    open_page("map", DATA)
    tab = (
        open_page("map", DATA, SEMANTIC).go("data", **SAVED).press(key=f"delete {DATA.digest} {model_stem(Settings())}")
    )
    assert "which has been deleted" in tab.go("overview").words


def test_a_model_named_like_a_baseline_keeps_a_row_of_its_own(open_page):
    tab = open_page("map", DATA)
    Workspace.personal().rename_model(DATA.digest, model_stem(Settings()), "Popularity")
    assert {"Popularity", "Popularity (Quantum + neighbours)"} <= set(tab.go("models").dataframe[0].value["Model"])


def test_data_and_models_can_be_renamed(open_page):
    tab = open_page("map", DATA, SEMANTIC).go("data", **SAVED)
    for key, old, new in ((DATA.digest, "Ratings", "May"), (f"{DATA.digest} {model_stem(SEMANTIC)}", "", "Quick")):
        tab.text_input(f"new name {key} {old}").set_value(new)
        tab.press(key=f"save name {key}")
    assert ">May<" in tab.go("models").words
    assert tab.sidebar.selectbox[0].options[-1] == "2. Quick"
    assert "Quick" in tab.dataframe[0].value["Model"].tolist()


@pytest.mark.parametrize("damage", ["renamed key", "empty"])
@pytest.mark.parametrize("record", ["view.json", "*/about.json", "*/model-*.json"])
def test_a_damaged_record_says_so_and_costs_nothing_else(open_page, tmp_path, record, damage):
    open_page("map", DATA)
    (path,) = tmp_path.glob(f"personal/{record}")
    content = json.loads(path.read_text())
    key = next(key for key in ("model", "name", "kind") if key in content)
    content["changed"] = content.pop(key)
    path.write_text("" if damage == "empty" else json.dumps(content))
    tab = open_page("data", **SAVED)
    assert "damaged" in tab.words
    assert len(tab.file_uploader) == 1
    assert tab.button(f"open {DATA.digest}").label == "In view"
    assert shows_a_map(tab.go("map"))


def test_a_model_whose_file_is_torn_is_fitted_again(open_page, tmp_path):
    Workspace.personal().add(DATA)
    Workspace.personal().add_model(DATA, qviz.fit(DATA))
    next(tmp_path.rglob("model-*.qviz")).write_bytes(b"torn")
    tab = open_page("map", DATA).run()
    assert "fitted again" in tab.problems[0]
    assert shows_a_map(tab)


def test_an_unwritable_workspace_is_reported_and_the_demo_still_shows(open_page, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("QVIZ_HOME", str(tmp_path / "file"))
    tab = open_page("data")
    assert "Could not write" in tab.problems[0]
    assert tab.get("plotly_chart")


def test_evicted_models_and_data_come_back_from_disk_without_a_fit(open_page, monkeypatch):
    tab = open_page("recommend", DATA, SEMANTIC)
    shown, open_project = tab.words, projects.project_of(Workspace.personal(), DATA.digest)
    first = open_project.model(SEMANTIC)
    for seed in range(1, projects.MODELS_IN_MEMORY + 1):
        open_project.fit(Settings("semantic", seed=seed), lambda *_: None)
    assert open_project.jobs.find(("map", first.key)) is None
    monkeypatch.setattr(projects, "fit_model", None)
    assert tab.go().words == shown
    assert open_project.model(SEMANTIC) is not first
    projects._open.clear()
    assert tab.go().words == shown


@pytest.fixture
def slow_fit(open_page, monkeypatch):
    """A tab on Models whose semantic fit stands at 40% until `release` is set, and that fit's job."""
    tab, real, started, release = open_page("models", DATA), projects.fit_model, threading.Event(), threading.Event()

    def fit_model(data, settings, progress):
        while not release.wait(0.01):
            progress(0.4, "Halfway")
            started.set()
        return real(data, settings)

    monkeypatch.setattr(projects, "fit_model", fit_model)
    finish = waiting.wait
    monkeypatch.setattr(waiting, "wait", lambda *how: finish(*how) if release.is_set() else None)
    tab.go(fit_kind="semantic", models_tab="Inside the model").press("Fit and bring")
    assert started.wait(60)
    yield tab.go(), projects.project_of(Workspace.personal(), DATA.digest).jobs.find(SEMANTIC), release
    release.set()


def test_a_page_shows_progress_until_the_fit_is_done(slow_fit):
    tab, job, release = slow_fit
    assert (tab.main.get("progress")[0].proto.value, job.future.done()) == (40, False)
    assert "parameters" not in tab.words
    release.set()
    assert "Semantic vectors · ranking: dimension" in tab.go().words
    assert not tab.get("progress")


def test_cancelling_a_fit_goes_back_to_the_earlier_model(slow_fit):
    tab, job, release = slow_fit
    tab.press(key=f"cancel job {SEMANTIC}")
    assert job.future.exception(60)
    assert (tab.view.model, saved_models()) == (model_code(Settings()), [Settings()])
    assert "Cancelled: Fitting Semantic" in tab.words
    release.set()
    assert "comes first" in tab.go(models_tab=None).words or "level at the top" in tab.words
    assert "clusters" in tab.go("overview").words


def test_deleting_the_data_during_a_fit_stops_it_and_saves_nothing(slow_fit):
    tab, job, _ = slow_fit
    tab.go("data", **SAVED).press(key=f"delete {DATA.digest}")
    assert job.future.exception(60)
    assert Workspace.personal().entry(DATA.digest) is None
    Workspace.personal().restore(DATA.digest)
    assert saved_models() == [Settings()]
