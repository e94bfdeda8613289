import numpy as np
import pytest

from qviz.columns.filters import Filter, kept
from qviz.columns.table import columns
from qviz.columns.tallies import tally
from tests.columns.shop import PRICES, PRODUCTS, orders, shop
from tests.planted import tastes


def passing(choices, data=None):
    return kept(data or shop(), Filter.among(choices))


def test_a_filter_agrees_with_pandas():
    table = orders()
    during = table["Date"].between("2023-03-01", "2023-03-03")  # as text, so up to the end of 2 March
    items = table["Launch year"].between(1970, 1990) & table["Designers"].str.contains("Oak|Roux")
    users = table["Age"] >= 40
    found = passing(
        {
            "items.Launch year": "1970..1990",
            "items.Designers": '["Sam Oak", "Léo Roux"]',
            "users.Age": "40..",
            "period": "2023-03-01..2023-03-02",
            "find": "no part of it",
        }
    )
    assert set(shop().items.index[found.rows("items")]) == set(table["SKU"][items & during])
    assert set(shop().users.index[found.rows("users")]) == set(table["Customer ID"][users & during])
    assert found.ratings.sum() == (items & users & during).sum() > 0


def test_a_month_counts_whole():
    assert passing({"period": "2023-02"}).ratings.sum() == orders()["Date"].str.startswith("2023-02").sum()


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("items.Colour", "red", "no column “Colour”"),
        ("items.Price", "9..1", "no range"),
        ("items.Price", "cheap", "no range"),
        ("items.Category", '["Cars"]', 'No item has "Cars"'),
        ("period", "NaT", "no range"),
    ],
)
def test_a_part_that_cannot_apply_says_why_and_is_left_out(name, text, problem):
    found = passing({name: text})
    assert problem in found.parts[0].problem and found.rows("items") is None


def test_a_period_needs_times():
    assert "no times" in passing({"period": "2020"}, tastes(8, 4)).parts[0].problem


@pytest.mark.parametrize("name", ["Price", "Launch year", "Ratings"])
def test_a_brush_keeps_exactly_the_rows_of_its_bars(name):
    column = columns(shop(), "items")[name]
    bars = tally(column, passing({}), None)
    for first, last in ((0, 0), (2, 5), (3, len(bars.codes) - 1)):
        found = passing({f"items.{name}": bars.brushed(first, last)})
        assert found.mask("items").sum() == bars.totals[first : last + 1].sum()
        assert list(np.flatnonzero(tally(column, found, None).chosen)) == [
            bar for bar in range(first, last + 1) if bars.totals[bar]
        ]


def test_a_chart_counts_the_lit_rows_under_the_other_conditions():
    found = passing({"items.Category": "Toys", "items.Price": "..500"})
    bars = tally(columns(shop(), "items")["Category"], found, np.arange(80) >= 10)
    expected = PRODUCTS["Category"][(PRICES <= 500) & (np.arange(80) >= 10)].value_counts()
    assert dict(zip(bars.labels, bars.counts, strict=True)) == expected.to_dict()
    assert set(bars.totals) == {20} and np.array(bars.labels)[bars.chosen] == ["Toys"]
