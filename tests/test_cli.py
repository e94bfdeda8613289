import shutil
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest

import qviz
from qviz import cli
from qviz.reading import Options
from qviz.reading.typed_options import parse_scale
from tests.planted import tastes

DATA = tastes(120, 40)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    DATA.ratings.to_csv("ratings.csv", index=False)

    def command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["qviz", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        output = capsys.readouterr()
        assert stop.value.code == status, output.err
        return output.err if status else output.out

    return command


def test_help_imports_nothing_heavy():
    code = "import sys, qviz.cli; print(*(m for m in ('numpy', 'pandas', 'streamlit') if m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_reading_option_is_on_the_command_line():
    assert {field.name for field in fields(Options)} <= {parameter.name for parameter in cli.inspect.params}


def test_inspect(run):
    assert f"{DATA.describe()}; ratings from 1 to 5" in run("inspect ratings.csv")
    assert "from 0 to 10" in run("inspect ratings.csv --scale 0,10")
    assert "40 users, 120 items" in run("inspect ratings.csv --swap --out clean.csv")
    assert len(pd.read_csv("clean.csv")) == len(DATA)


def test_fit_then_recommend_matches_the_python_call(run):
    run("fit ratings.csv --model nonnegative --goal rating --dimension 6 --seed 3 --out work.qviz")
    run("recommend work.qviz -n 3 --out top.csv")
    expected = qviz.fit(DATA, "nonnegative", "rating", 3, dimension=6).recommend(n=3)
    pd.testing.assert_frame_equal(pd.read_csv("top.csv").drop(columns="name"), expected)
    assert run("recommend work.qviz --for u0003 --variety much").startswith("user,rank,item,score,taste,name")
    assert run("recommend work.qviz --for u0003 -n 2").splitlines()[2].startswith("u0003,2,")


def test_fitting_into_a_saved_file_keeps_its_models(run):
    qviz.save("work.qviz", DATA, qviz.fit(DATA), {"for": "the board"})
    run("fit work.qviz --model semantic --out work.qviz")
    assert [model.settings.kind for model in qviz.load_all("work.qviz").models] == ["semantic", "hybrid"]
    assert qviz.load_all("work.qviz").settings == {"for": "the board"}
    shutil.copy("work.qviz", "renamed.bin")
    assert "saved by qviz" in run("inspect renamed.bin", status=2)


def test_evaluate(run):
    assert "Quantum comes first" in run(
        "evaluate ratings.csv --goal rating --model quantum --model means --out board.csv"
    )
    assert pd.read_csv("board.csv")["Model"].tolist() == ["Quantum", "User and item means"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nowhere.csv", "no file or folder"),
        ("inspect ratings.csv --scale 0,5,5", "may start at 0 or at 0.5"),
        ("--host 0.0.0.0", "Add --team"),
        ("fit ratings.csv --out nowhere/a.qviz", "Could not write a.qviz"),
        ("fit ratings.csv --dimension many --out a.qviz", "whole number"),
        ("recommend ratings.csv --out ratings.csv", "would overwrite"),
        ("recommend . --out ratings.csv", "would overwrite"),
        ("evaluate ratings.csv --split time", "needs a time column"),
    ],
)
def test_mistakes_get_a_plain_message(run, line, message):
    assert message in run(line, status=2)


@pytest.mark.parametrize(
    ("text", "scale"),
    [("1-5", (1, 5)), ("1 to 5", (1, 5)), ("1,5", (1, 5)), ("1, 5", (1, 5)), ("0,5, 5", (0.5, 5)), ("0,5-5", (0.5, 5)),
     ("-10 – 10", (-10, 10)), ("0,10,0.5", (0, 10, 0.5)), ("0,5; 5; 0,5", (0.5, 5, 0.5)), ("0, 10, 1", (0, 10, 1)),
     ("so-so, very good", ("so-so", "very good")), ("counts", "counts"), ("", None)],
)  # fmt: skip
def test_scales_as_people_type_them(text, scale):
    assert parse_scale(text) == scale


def test_ids_reach_programs_as_they_are_and_come_back_from_a_spreadsheet(run):
    DATA.ratings.assign(user="@" + DATA.ratings["user"]).to_csv("handles.csv", index=False)
    assert run("recommend handles.csv -n 1").splitlines()[1].startswith("@u0000,")
    run("inspect handles.csv --out again.csv")
    assert pd.read_csv("again.csv")["user"][0] == "'@u0000"
    assert qviz.read("again.csv").digest == qviz.read("handles.csv").digest
