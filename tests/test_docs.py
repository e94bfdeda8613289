"""The examples in the README and docs/ run, and their links lead somewhere."""

import re
import shlex

import pytest

from qviz.cli import commands
from qviz.resources import ROOT
from tests.planted import tastes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings = tastes(200, 60).ratings
    ratings.to_csv("ratings.csv", index=False)
    ratings.pivot(index="user", columns="item", values="rating").fillna(99).to_excel("survey.xlsx")
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert "qviz" in names
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("qviz "):
            commands(shlex.split(line)[1:], standalone_mode=False)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
