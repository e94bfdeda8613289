"""The same ratings give the same Dataset in every format and in every order."""

import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qviz.reading import File, read

AWKWARD = ["0042", "42", "NA", "null", "1234567890123456789", "Zoë", 'say "hi"', "a, b", "x;y", "4.50", "p|q"]
ids = st.sampled_from(AWKWARD) | st.text("abc012", min_size=1, max_size=3)
pairs = st.dictionaries(st.tuples(ids, ids), st.integers(1, 10).map(lambda n: n / 2), min_size=1, max_size=15)


def frame_of(ratings):
    return pd.DataFrame([(*pair, value) for pair, value in ratings.items()], columns=["user", "item", "rating"])


def workbook(frame):
    buffer = io.BytesIO()
    frame.to_excel(buffer, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


WRITERS = {
    "csv": lambda f: f.to_csv(index=False).encode(),
    "european": lambda f: f.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig"),
    "unicode text": lambda f: f.to_csv(index=False, sep="\t").encode("utf-16"),
    "quoted": lambda f: f.to_csv(quoting=csv.QUOTE_ALL).encode("cp1252"),
    "gzip": lambda f: gzip.compress(f.to_csv(index=False, sep="|").encode()),
    "json": lambda f: f.to_json(orient="records", indent=2).encode(),
    "json lines": lambda f: f.to_json(orient="records", lines=True).encode(),
    "parquet": lambda f: f.to_parquet(),
    "xlsx": workbook,
}


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=8)
@given(ratings=pairs)
def test_formats_round_trip(form, ratings):
    data = read(File("ratings", WRITERS[form](frame_of(ratings))))
    assert {(user, item): value for user, item, value in data.ratings.to_numpy()} == ratings


@settings(max_examples=8)
@given(ratings=pairs)
def test_a_datasets_own_frame_round_trips(ratings):
    data = read(frame_of(ratings))
    assert read(data.ratings).digest == data.digest


@given(st.data(), st.booleans())
def test_row_order_does_not_matter(draw, timed):
    row = st.tuples(st.sampled_from("abc"), st.sampled_from("xy"), st.floats(0, 5), st.integers(10**9, 10**9 + 2))
    rows = draw.draw(st.lists(row, min_size=1, max_size=15))
    columns = ["user", "item", "rating", "timestamp"]
    one, other = (
        read(pd.DataFrame(order, columns=columns), time=None if timed else False)
        for order in (rows, draw.draw(st.permutations(rows)))
    )
    assert one.digest == other.digest
