"""What keeps the code easy to find one's way in."""

import re
from collections import Counter

from qviz.resources import ROOT


def test_no_two_modules_share_a_name():
    names = Counter(path.name for path in (ROOT / "qviz").rglob("*.py"))
    assert {name for name, count in names.items() if count > 1} == {"__init__.py", "charts.py"}


def test_every_path_in_the_docs_exists():
    texts = [path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md")]]
    paths = set(re.findall(r"\b(?:qviz|pages|tests|benchmarks)/[\w/]+\.py", " ".join(texts)))
    architecture = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for package, row in re.findall(r"^\| `(qviz/\w+/)` \|(.*)", architecture, re.MULTILINE):
        paths |= {package + name for name in re.findall(r"`([\w/]+\.(?:py|js|html))`", row)}
    assert len(paths) > 50
    assert [path for path in paths if not (ROOT / path).exists()] == []
