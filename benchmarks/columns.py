"""Processor time of typing, searching, filtering and charting the columns of a simulated catalogue.

python benchmarks/columns.py [items]
"""

import json
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

import qviz
from qviz.columns.charted import charted
from qviz.columns.charts import histogram
from qviz.columns.filters import Filter, kept
from qviz.columns.hits import hits
from qviz.columns.table import columns
from qviz.columns.tallies import tally
from qviz.dataset import Dataset

T = TypeVar("T")
RATINGS_EACH = 5  # for an item, on average


def tables(n: int) -> list[pd.DataFrame]:
    """Ratings, and a catalogue with authors, years, prices, languages, ISBNs and blurbs."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("aeioubdklmnrst"), (20_000, 6))], object)
    people = rng.choice(words, n // 5) + " " + rng.choice(words, n // 5)
    authors = rng.choice(people, n) + np.where(rng.random(n) < 0.2, ", " + rng.choice(people, n), "")
    catalogue = {
        "item id": [f"b{row}" for row in range(n)],
        "title": [" ".join(some) for some in rng.choice(words, (n, 4))],
        "authors": authors,
        "year": 2025 - rng.geometric(0.05, n),
        "price": [f"${price:,.2f}" for price in rng.lognormal(3, 1, n)],
        "language": rng.choice(["English", "French", "German"], n),
        "isbn": 9_780_000_000_000 + np.arange(n),
        "blurb": [" ".join(some) for some in rng.choice(words, (n, 20))],
    }
    count = RATINGS_EACH * n
    items = np.array(catalogue["item id"])[np.arange(count) % n]
    ratings = {"user id": rng.integers(n // 10, size=count), "item id": items, "rating": rng.integers(1, 6, count)}
    return [pd.DataFrame(ratings), pd.DataFrame(catalogue)]


def timed(what: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{what:<44}{time.process_time() - start:7.3f} s")
    return result


def chart_bytes(data: Dataset, wanted: Filter, lit: np.ndarray) -> int:
    tallies = [tally(columns(data, "items")[name], kept(data, wanted), lit) for name in charted(data, "items")]
    return len(json.dumps([each.labels if each.column.numbers is None else histogram(each) for each in tallies]))


def main(n: int) -> None:
    source = tables(n)
    timed("Reading, with no columns kept", lambda: qviz.read(source, columns=[]))
    data = timed("Reading, with them", lambda: qviz.read(source))
    timed("Typing the columns, once", lambda: columns(data, "items"))
    timed("Choosing the charts, once", lambda: charted(data, "items"))
    authors = columns(data, "items")["Authors"].groups.labels
    timed("The first search", lambda: hits(data, "items", authors[0]))
    for text in (authors[1], authors[2][:4], "a"):
        found = timed(f"A later search, for {text!r}", lambda text=text: hits(data, "items", text))  # type: ignore[misc]
    lit = np.bincount(found.rows, minlength=n) > 0
    timed("The first charts", lambda: chart_bytes(data, Filter(), lit))
    wanted = Filter.among({"items.Year": "1990..2010", "items.Language": '["French"]'})
    size = timed("A new filter, and the charts under it", lambda: chart_bytes(data, wanted, lit))
    print(f"The charts' content: {size / 1000:.1f} KB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300_000)
