"""The workspace loses nothing: not to a deletion, a damaged record or an upgrade."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qviz
from qviz.dataset import InputError
from qviz.models.settings import Settings
from qviz.reading import File, Options
from qviz.storage.opening import Opened, open_sources
from qviz.storage.view import View, model_code, model_settings, selection_code, selection_entries
from qviz.storage.workspace import Workspace, model_stem
from tests.planted import tastes

DATA = tastes(60, 24)
UPLOAD = File("../../mine.csv", DATA.ratings.to_csv(index=False).encode())
SEMANTIC = Settings("semantic", dimension=4)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "w")


def keep(workspace, file=UPLOAD, **options):
    opened = open_sources([file], Options(**options))
    opened.keep_in(workspace)
    return opened.data


def test_a_version_1_workspace_opens_whole(workspace):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "version-1-workspace", workspace.folder)
    (entry,) = workspace.entries()
    data = workspace.data(entry.digest)
    assert (entry.name, entry.lost, entry.given) == ("ratings", (), {"scale": [1, 5]})
    assert (data.digest, data.describe()) == (entry.digest, "73 ratings, 24 users, 16 items")
    assert [table.role for table in entry.readings] == ["ratings", "items"]
    assert workspace.last_view() == View(entry.digest, model_code(SEMANTIC))
    assert {model.settings for model in workspace.models(entry.digest)} == {Settings("quantum"), SEMANTIC}
    assert all(
        len(workspace.model(data, settings).recommend(n=1)) == 24 for settings in (Settings("quantum"), SEMANTIC)
    )
    as_then = Options(**entry.given, columns=())  # version 1 kept no further columns of items or users
    assert open_sources(workspace.sources(entry), as_then).data.digest == entry.digest


def test_deleting_can_be_undone_until_it_is_erased(workspace):
    whole, filtered = keep(workspace), keep(workspace, min_item_ratings=9)
    model = qviz.fit(whole, "semantic", dimension=4)
    workspace.add_model(whole, model)
    Opened(filtered).keep_in(workspace)  # as from a .qviz file, which must not hide the upload
    workspace.delete_model(whole.digest, model_stem(SEMANTIC))
    workspace.delete(whole.digest)
    assert [entry.name for entry in workspace.entries()] == ["mine (2)"]
    workspace.restore(whole.digest)
    assert workspace.model(whole, SEMANTIC) is None
    workspace.restore_model(whole.digest, model_stem(SEMANTIC))
    assert workspace.model(whole, SEMANTIC).recommend().equals(model.recommend())

    workspace.erase(whole.digest)  # only what was deleted can be erased
    assert len(workspace.entries()) == 2
    for data, uploads_left in ((whole, 1), (filtered, 0)):
        workspace.delete(data.digest)
        workspace.erase(data.digest)
        assert len(list(workspace.folder.glob("uploads/*"))) == uploads_left
    assert not [path for path in workspace.folder.rglob("*") if path.is_file()]


def test_erasing_spares_the_uploads_of_an_entry_that_cannot_be_read(workspace):
    mine, other = keep(workspace), keep(workspace, File("o.csv", UPLOAD.content + b"x,y,3\n"))
    record = workspace.folder / mine.digest / "about.json"
    whole = record.read_bytes()
    record.write_bytes(whole[:40])
    workspace.rename(mine.digest, "Renamed while damaged")
    workspace.delete(other.digest)
    workspace.erase(other.digest)
    record.write_bytes(whole)
    assert workspace.sources(workspace.entry(mine.digest)) == [UPLOAD]


def test_a_model_cannot_be_saved_into_deleted_data(workspace):
    data = keep(workspace)
    workspace.delete(data.digest)
    with pytest.raises(InputError):
        workspace.add_model(data, qviz.fit(data))
    assert workspace.entries() == []


def test_names_are_distinct_and_the_same_content_keeps_its_name(workspace):
    data, filtered = keep(workspace), keep(workspace, min_item_ratings=9)
    keep(workspace, replace(UPLOAD, name="other.csv"))
    assert [workspace.data(each.digest).name for each in (data, filtered)] == ["mine", "mine (2)"]
    with pytest.raises(InputError, match="no other"):
        workspace.rename(filtered.digest, " mine ")
    workspace.rename(filtered.digest, "Popular ones")
    assert workspace.data(filtered.digest).name == "Popular ones"


def test_a_full_disk_is_reported_by_the_files_own_name(workspace, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match=r"mine\.csv: No space left"):
        keep(workspace)
    assert workspace.entries() == []


@pytest.mark.parametrize("wrong", [None, 7, "text", [1], {"a": 1}], ids=str)
def test_any_one_damaged_field_costs_only_itself(workspace, wrong):
    data = keep(workspace)
    record = workspace.folder / data.digest / "about.json"
    whole = json.loads(record.read_text())
    for name in whole:
        record.write_text(json.dumps(whole | {name: wrong}))
        (entry,) = workspace.entries()
        assert set(entry.lost) <= {name}
        assert len(workspace.data(entry.digest)) == len(DATA)


@pytest.mark.parametrize("settings", [Settings(), Settings("semantic", "rating", 3, metric="manhattan", epsilon=0.15)])
def test_a_view_survives_its_address(settings):
    view = View("abc", model_code(settings), "map", {"find": "a&b", "tag": "x"})
    assert View.at("map", view.query, View("other", choices={"three": "on"})) == view
    assert model_settings(view.model) == settings


@given(st.sets(st.integers(0, 4999), min_size=1))
def test_a_selection_survives_its_code(rows):
    assert selection_entries(selection_code(np.array(list(rows))), 5000).tolist() == sorted(rows)
