import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qviz
from qviz.columns.charted import charted
from qviz.columns.hits import hits
from qviz.columns.kinds import typed
from qviz.columns.table import columns, own_table, public_groups
from qviz.storage.file import Contents, write
from tests.columns.shop import CUSTOMERS, PRICES, PRODUCTS, orders, shop
from tests.planted import tastes


def column_of(name, cells):
    return typed(name, "items", pd.Index(cells, dtype="str"))


@pytest.mark.parametrize(
    ("name", "cells", "numbers", "shown"),
    [
        ("Year", ["1967", "2008.0", "", "0"], [1967, 2008, np.nan, np.nan], "1967"),
        ("Published", ["1967", "2008"], [1967, 2008], "1967"),
        ("Pages", ["1967", "320"], [1967, 320], "1,967"),
        ("Price", ["$1,299.00", "$5.5", "N/A", "-$2"], [1299, 5.5, np.nan, -2], "$1,299.00"),
        ("Preis", ["1.299,50 €", "12,50 €", "1 000 €"], [1299.5, 12.5, 1000], "1,299.50 €"),
        ("Preis", ["1.299 €", "899 €", "12.000 €"], [1299, 899, 12_000], "1,299 €"),
        ("Litres", ["1.125", "2", "3.375"], [1.125, 2, 3.375], "1.125"),
        ("Prix", ["1 234 567,50 €", "1\xa0299 €", "12,- €"], [1_234_567.5, 1299, 12], "1,234,567.50 €"),
        ("Alkohol", ["12,5 % vol", "13 % vol"], [12.5, 13], "12.5% vol"),
        ("Restzucker", ["4,5 g/l", "12 g/l"], [4.5, 12], "4.5 g/l"),
        ("Millésime", ["2015", "NV", "1811"], [2015, np.nan, 1811], "2015"),
        ("Length", ["90 min", "120 min"], [90, 120], "90 min"),
        ("Signed up", ["25571", "25570.5"], [172_800, 86_400], "1970-01-03"),
        ("Released", ["03-Jan-1970", "1970-01-02"], [172_800, 86_400], "1970-01-03"),
    ],
)
def test_numbers_are_read_and_shown_as_people_write_them(name, cells, numbers, shown):
    column = column_of(name, cells)
    assert column.numbers == pytest.approx(numbers, nan_ok=True)
    assert column.texts(np.array([0])) == [shown]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("isbn13", ["9780439023480", "9780439554930"], "code"),
        ("Work id", [str(n) for n in range(100)], "code"),
        ("Picture", ["https://example.org/a.png"] * 5, "code"),
        ("Area", ["01234", "94110", "94110"], "code"),
        ("Erreichbar", ["0171 4072784", "0172 527 938"], "code"),
        ("Language code", ["eng", "eng", "fre"], "category"),
        ("Blurb", [f"Quite good, and number {n}" for n in range(20)], "text"),
        ("Sold", ["01/02/2020", "03/04/2020"], "code"),  # the day or the month may come first
        ("Fee", ["$5", "€7"] * 3, "category"),  # two currencies are not on one scale
    ],
)
def test_what_is_no_number(name, cells, kind):
    assert column_of(name, cells).kind == kind


@pytest.mark.parametrize(
    ("cells", "sizes"),
    [
        (["Al Bo, Cy Di", "Al Bo", "al bo", "Ed Flo, Jr."], {"Al Bo": 3, "Cy Di": 1, "Ed Flo Jr.": 1}),
        (["a|b", "b", "b|c"], {"b": 3, "a": 1, "c": 1}),
        (["['a', 'b']", "['b']", "[]"], {"b": 2, "a": 1}),
        (["King, Stephen", "King, Stephen", "Austen, Jane"], {"King, Stephen": 2, "Austen, Jane": 1}),
    ],
)
def test_a_cell_may_hold_several_values(cells, sizes):
    groups = column_of("Authors", cells).groups
    assert dict(zip(groups.labels, groups.sizes, strict=True)) == sizes


@pytest.mark.parametrize("seed", range(6))
def test_every_number_is_in_one_band_and_one_bin_that_holds_it(seed):
    numbers = np.random.default_rng(seed).lognormal(seed + 1, seed / 2 + 0.3, 300).round(seed % 3) - 4 * (seed == 2)
    column = column_of("Size", numbers.astype(str))
    for groups in (column.groups, column.bins):
        assert groups.labels.is_unique and 2 <= len(groups.labels) <= 26
        assert list(groups.sizes) == list(np.histogram(numbers, groups.edges)[0])


def test_columns_beside_the_ratings_go_to_their_owners_whatever_the_order_of_the_rows():
    data = shop()
    assert list(data.items) == ["name", *PRODUCTS.columns[2:]] and list(data.users) == list(CUSTOMERS.columns[1:])
    assert columns(data, "items")["Price"].numbers == pytest.approx(PRICES)
    assert qviz.read(orders().sample(frac=1, random_state=1)).digest == data.digest
    apart = [orders()[["Customer ID", "SKU", "Date", "Quantity"]], PRODUCTS, CUSTOMERS]
    assert qviz.read(apart).items.equals(data.items) and qviz.read(apart).users.equals(data.users)


def test_where_each_person_has_one_row_their_columns_are_not_the_items():
    once = orders().drop_duplicates("Customer ID")
    assert "Email" not in qviz.read(once, user="Customer ID", item="SKU").items


def test_an_item_with_several_values_keeps_its_commonest_and_a_note_says_so():
    table = orders().copy()
    table.loc[table.index[table["SKU"] == "SK-000"][0], "Price"] = "$1.00"
    data = qviz.read(table)
    assert data.items["Price"].iloc[0] == "$5.99"
    assert any('commonest "Price" of 1 item' in note for note in data.notes)


def test_the_columns_option_keeps_only_those_named():
    data = qviz.read(orders(), columns=["price", "Payment"])
    assert list(data.items) == ["name", "Price"] and not len(data.users.columns)


def test_columns_survive_a_file_and_a_swap():
    stream = io.BytesIO()
    write(stream, Contents(shop(), (), {}))
    loaded = qviz.load_all(stream).data
    assert loaded.digest == shop().digest and loaded.users.equals(shop().users)
    swapped = shop().transposed()
    assert columns(swapped, "users")["Price"].numbers == pytest.approx(PRICES)
    assert columns(swapped, "items")["Email"].private and list(public_groups(swapped, "items")) == ["Country", "Age"]


def test_an_items_own_date_is_a_column_and_not_the_time_of_its_ratings():
    table = orders().drop(columns="Date")
    data = qviz.read(table.assign(Listed=table["Launch year"].astype(str) + "-03-14"))
    assert data.times is None and columns(data, "items")["Listed"].texts(np.array([0])) == ["1960-03-14"]


def test_a_german_catalogue_is_read_with_its_names():
    headings = {"Customer ID": "Kundennummer", "SKU": "Artikel-Nr.", "Product name": "Bezeichnung", "Quantity": "Menge"}
    data = qviz.read(orders()[list(headings)].rename(columns=headings))
    assert data.n_users == len(CUSTOMERS) and list(data.items["name"]) == list(PRODUCTS["Product name"])


def test_dates_that_are_put_in_by_hand_are_saved():
    data = replace(shop(), items=shop().items.assign(Added=pd.to_datetime(["2020-03-04", None] * 40)))
    stream = io.BytesIO()
    write(stream, Contents(data, (), {}))
    loaded = qviz.load_all(stream).data
    assert loaded.digest == data.digest and columns(loaded, "items")["Added"].texts(np.arange(2)) == ["2020-03-04", ""]


@pytest.mark.parametrize("text", ["1.299,50", "1299,5 €", "1,299.50", "24.12.2021", "2021-12-24", "schlossberg"])
def test_a_search_may_be_written_as_the_file_has_it(text):
    data = tastes(8, 4)
    own = {
        "Preis": ["1.299,50 €", "12.995,00 €"],
        "Seit": ["24.12.2021", "25.12.2021"],
        "Lage": ["Schloßberg", "Hölle"],
    }
    data = replace(data, items=data.items.assign(**{name: [one, *[other] * 3] for name, (one, other) in own.items()}))
    assert list(hits(data, "items", text).rows) == [0]


def test_attributes_and_years_in_titles_are_columns_once():
    assert [name for name in columns(shop(), "users") if name.startswith("Age")] == ["Age"]
    data = tastes(8, 4)
    ages = pd.DataFrame({"user": data.users.index, "tag": ["Age: 25–34"] * 5 + ["Age: under 18"] * 3})
    data = replace(data, user_tags=ages, items=data.items.assign(name=[f"Film (199{n})" for n in range(4)]))
    assert list(columns(data, "users")["Age"].groups.labels) == ["under 18", "25–34"]
    assert list(columns(data, "items")["Year"].numbers) == [1990, 1991, 1992, 1993]


def test_the_default_charts_are_telling_public_and_do_not_repeat_each_other():
    chosen = charted(shop(), "items")
    assert {"Launch year", "Designers"} <= set(chosen)
    assert not {"Price", "Unit cost", "Supplier"} & set(chosen)  # the price rises with the year


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("leo roux", PRODUCTS["Designers"].str.contains("Léo")),
        ("oak", PRODUCTS["Designers"].str.contains("Oak")),
        ("sam berg", np.zeros(80, bool)),  # words of two people make no match
        ("1967", PRODUCTS["Launch year"] == 1967),
        ("$22.99", PRICES == 22.99),
        ("toys", PRODUCTS["Category"] == "Toys"),
        ("(", np.zeros(80, bool)),
    ],
)
def test_any_column_is_searched(text, expected):
    assert sorted(hits(shop(), "items", text).rows) == list(np.flatnonzero(expected))


def test_a_whole_name_leads_the_hits():
    assert hits(shop(), "items", "thing 7").rows[0] == 7


def test_exports_have_numbers_as_numbers():
    table = own_table(shop(), "items", np.array([1]))
    assert table[["Launch year", "Price ($)", "Designers"]].to_csv(index=False, header=False).strip() == (
        '1960,22.99,"Ida Berg, Léo Roux"'
    )
