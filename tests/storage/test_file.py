import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qviz
from qviz.dataset import Dataset, Scale
from qviz.storage import codec
from qviz.storage.file import Contents, write
from tests.planted import tastes

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATA = tastes(40, 16)
ADDED_IN_VERSION_2 = {"ease model", "ease regressions", "weighted ridge", "imported model"}
ADDED_IN_VERSION_2 |= {"hybrid model", "neighbour model", "neighbours", "preference curve"}
ADDED_IN_VERSION_2 |= {"earlier", "earlier side", "earlier map", "earlier clusters", "embedding"}


def packed(data, *models):
    stream = io.BytesIO()
    write(stream, Contents(data, models, {}))
    return stream.getvalue()


def repacked(raw, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest, stream = json.loads(members["manifest.json"]), io.BytesIO()
    change(manifest, members)
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return stream


@pytest.fixture(scope="module")
def raw():
    return packed(DATA, qviz.fit(DATA))


texts = st.text(st.characters(codec="utf-8"), max_size=6) | st.sampled_from(["NA", "null", "007", "1e5"])


@given(
    st.data(),
    st.lists(texts, min_size=1, max_size=5, unique=True),
    st.lists(texts, min_size=1, max_size=5, unique=True),
)
def test_any_data_comes_back_identical(draw, users, items):
    cells = np.array(draw.draw(st.lists(st.integers(0, len(users) * len(items) - 1), min_size=1, unique=True)))
    values = np.array(draw.draw(st.lists(st.floats(-1e9, 1e9), min_size=len(cells), max_size=len(cells))))
    tags = pd.DataFrame({"item": items, "tag": items[::-1], "votes": range(len(items))})
    data = Dataset.build(
        users, items, *np.divmod(cells, len(items)), values, Scale("ratings", -1e9, 1e9), names=items[::-1],
        times=draw.draw(st.sampled_from([None, values])), item_tags=tags, notes=tuple(users), name=users[0],
    )  # fmt: skip
    back = qviz.load_all(io.BytesIO(packed(data))).data
    assert (back.digest, back.notes, back.name, back.scale) == (data.digest, data.notes, data.name, data.scale)
    for name in ("ratings", "items", "item_tags", "user_tags"):
        pd.testing.assert_frame_equal(getattr(back, name), getattr(data, name))


def test_several_models_settings_and_a_model_of_other_data_are_kept(tmp_path):
    models = [qviz.fit(DATA, goal="rating"), qviz.fit(DATA, "semantic", swap=True, dimension=8)]
    qviz.save(tmp_path / "a.qviz", DATA, models, {"audience": "board"})
    contents = qviz.load_all(tmp_path / "a.qviz")
    assert contents.settings == {"audience": "board"}
    assert [
        back.recommend().equals(model.recommend()) for back, model in zip(contents.models, models, strict=True)
    ] == [True, True]
    qviz.save(tmp_path / "a.qviz", DATA)
    assert qviz.load(tmp_path / "a.qviz")[1] is None


def test_the_version_1_file_opens_whole():
    """Never regenerate this fixture: it stands for what users have saved."""
    contents = qviz.load_all(FIXTURES / "version-1.qviz")
    expected = json.loads((FIXTURES / "version-1.json").read_text("utf-8"))
    assert contents.data.ratings.to_numpy().tolist() == expected["ratings"]
    assert contents.data.item_tags.to_numpy().tolist() == expected["item_tags"]
    for model, scores in zip(contents.models, expected["models"], strict=True):
        assert model.predict("u0001", contents.data.items.index) == pytest.approx(scores["fitted"], abs=1e-4)
        assert model.fold_in({"i0000": 5, "i0001": 1}) == pytest.approx(scores["new"], abs=1e-3)
    with zipfile.ZipFile(FIXTURES / "version-1.qviz") as archive:
        manifest = archive.read("manifest.json").decode()
    assert {name for name in codec.TYPES if f'"type": "{name}"' not in manifest} == ADDED_IN_VERSION_2


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_cut_or_changed_byte_is_reported_or_harmless(raw, where, flip, cut):
    at = int(where * len(raw))
    damaged = raw[:at] if cut else raw[:at] + bytes([raw[at] ^ flip]) + raw[at + 1 :]
    try:
        contents = qviz.load_all(io.BytesIO(damaged), name="a.qviz")
    except qviz.InputError as error:
        assert "a.qviz" in str(error)
    else:  # the byte was a time stamp or the like
        assert contents.models[0].recommend().equals(qviz.load_all(io.BytesIO(raw)).models[0].recommend())


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, files: m.update(version=99), "newer qviz"),
        (lambda m, files: m["models"][0].update(type="os.system"), "damaged"),
        (lambda m, files: files.update({m["data"]["values"]["file"]: npy(np.array([print]))}), "damaged"),
        (lambda m, files: files.update({m["data"]["item_rows"]["file"]: npy(DATA.item_rows + 10**6)}), "bad ids"),
        (
            lambda m, files: files.update({m["models"][0]["rule"]["pulls"]["file"]: npy(np.ones((2, 3), "f"))}),
            "damaged",
        ),
        (
            lambda m, files: files.update(
                {"arrays/0.npy": files["arrays/0.npy"].replace(b",), }" + b" " * 9, b"000000000,), }")}
            ),
            "array header",
        ),
        (lambda m, files: files.update({"arrays/0.npy": bytes(2**26)}), "would unpack to 64 MB"),
    ],
    ids=["newer", "unknown class", "pickle", "row out of range", "wrong shape", "lying header", "bomb"],
)
def test_files_that_qviz_did_not_write_are_refused(raw, change, message):
    with pytest.raises(qviz.InputError, match=message):
        qviz.load_all(repacked(raw, change, zipfile.ZIP_DEFLATED))


def test_a_full_disk_is_a_clear_error_and_keeps_the_old_file(tmp_path, monkeypatch):
    qviz.save(tmp_path / "a.qviz", DATA)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(qviz.InputError, match="No space left"):
        qviz.save(tmp_path / "a.qviz", replace(DATA, name="new"))
    assert qviz.load(tmp_path / "a.qviz")[0].name == DATA.name
    assert [path.name for path in tmp_path.iterdir()] == ["a.qviz"]


def test_a_process_killed_in_the_middle_of_a_save_leaves_the_previous_file_whole(tmp_path):
    qviz.save(tmp_path / "a.qviz", DATA)
    script = """
import sys, time, numpy, qviz
write = numpy.lib.format.write_array
def write_and_hang(*args, **kwargs):
    write(*args, **kwargs)
    print("half way", flush=True)
    time.sleep(60)
numpy.lib.format.write_array = write_and_hang
qviz.save(sys.argv[1], qviz.demo())
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "a.qviz"], stdout=subprocess.PIPE, text=True
    ) as saver:
        assert saver.stdout.readline() == "half way\n"
        saver.kill()
    assert qviz.load(tmp_path / "a.qviz")[0].digest == DATA.digest
