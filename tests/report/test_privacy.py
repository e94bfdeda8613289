from dataclasses import replace

import numpy as np
import pytest

import qviz
from qviz.clustering.clusters import find_clusters
from qviz.columns.table import columns, marked, public_groups
from qviz.maps.viewer_exports import tag_lists
from qviz.report.document import render
from qviz.report.privacy import without_people
from tests.columns.shop import AISLES, orders, shop
from tests.planted import tastes

SECRETS = ("hushworks", "quentin", "xylo", "7,77", "7771.13", "@example.org", "9xw", "creedo", "tuvalu")


def test_what_is_private_by_default():
    private = [name for side in ("items", "users") for name, each in columns(shop(), side).items() if each.private]
    assert private == ["Unit cost", "Supplier", "Looked after", "Email", "Postcode", "Religion"]
    assert set(public_groups(shop(), "users")["Country"].labels) == {"Peru", "Spain", "Japan"}


@pytest.mark.parametrize(
    ("side", "private", "public"),
    [
        (
            "items",
            "Einkaufspreis;EK-Preis;Prix d'achat;Lagerbestand;Proveedor;Inkoopprijs",
            "Verkaufspreis;Prix;Cépage",
        ),
        ("users", "Nachname;Prénom;Jahreseinkommen;Revenu;Konfession;Kundenbetreuer;Straße", "Alter;Ville;Geschlecht"),
    ],
)
def test_headings_in_other_languages(side, private, public):
    table, headings = getattr(shop(), side), f"{private};{public}".split(";")
    data = replace(shop(), **{side: table.assign(**dict.fromkeys(headings, ["red", "blue"] * (len(table) // 2)))})
    found = [each.source for each in columns(data, side).values() if each.private and each.source in headings]
    assert found == private.split(";")


def test_tags_from_a_private_column_are_not_shown_unasked():
    data = qviz.read(orders(), tags=["Category", "Supplier"])
    assert set(columns(data, "items")["Tags"].groups.labels) == set(AISLES)
    assert list(tag_lists(data, "items", np.arange(4))) == list(AISLES)
    data = data.with_edits(marked(data.edits, columns(data, "items")["Supplier"], False))
    assert "Hushworks0" in columns(data, "items")["Tags"].groups.labels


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


def test_withholding_rare_items_leaves_the_others_in_their_clusters():
    data = tastes(200, 150)
    data = data.subset(np.random.default_rng(0).random(len(data)) < 8 * data.n_items / len(data))
    model = qviz.clusters(qviz.fit(data), count=9).rename(0, "Mine").model
    whole, shown = find_clusters(model), find_clusters(without_people(model)[0])
    assert len(shown.rows) < len(whole.rows) / 2
    numbers = [np.take(found.numbers, found.labels[shown.rows]) for found in (whole, shown)]
    assert (numbers[0] == numbers[1]).all()
    assert "Mine" in shown.names
