import pytest

import qviz
from qviz.columns.table import columns, marked, public_groups
from qviz.report.document import render
from qviz.report.privacy import without_people
from tests.columns.shop import orders, shop

SECRETS = ("hushworks", "quentin", "xylo", "7,77", "7771.13", "@example.org", "9xw", "creedo", "tuvalu")


def test_what_is_private_by_default():
    private = [name for side in ("items", "users") for name, each in columns(shop(), side).items() if each.private]
    assert private == ["Unit cost", "Supplier", "Looked after", "Email", "Postcode", "Religion"]
    assert set(public_groups(shop(), "users")["Country"].labels) == {"Peru", "Spain", "Japan"}


def test_the_user_has_the_last_word():
    data, own = shop(), columns(shop(), "items")
    data = data.with_edits(marked(marked(data.edits, own["Supplier"], False), own["Category"], True))
    assert "Supplier" in public_groups(data, "items") and "Category" not in public_groups(data, "items")
    shown = without_people(qviz.fit(data, "puresvd"))[0].data
    assert not len(shown.item_tags) and set(shown.items["Category"]) == {""}


@pytest.mark.parametrize("with_users", [False, True])
def test_no_byte_of_a_report_holds_a_private_value(with_users, monkeypatch):
    monkeypatch.setattr("qviz.report.document.plotly_script", str)
    monkeypatch.setattr("qviz.report.document.contenders", lambda goal: [])
    data = qviz.read(orders(), tags=["Category", "Supplier"])  # even where the reader made tags of one
    page = render(qviz.fit(data, "puresvd"), with_users).lower()
    assert "kitchen" in page and "thing 17" in page
    assert [secret for secret in SECRETS if secret in page] == []
