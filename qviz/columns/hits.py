"""Finding items or users by their name or id, or by what any of their columns holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qviz.catalogue.directory import directory, plain, with_words
from qviz.columns.column import Column
from qviz.columns.table import TAGS, columns
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered
from qviz.reading.columns import to_numbers
from qviz.vocabulary.in_use import tags_in_use

NAME = "Name"  # what matched, where no column did
SHORTEST_PART = 3  # letters; fewer are found in half of all values, so they only match a whole one


@dataclass(frozen=True, eq=False)
class Hits:
    """The rows that a search found, the best first."""

    rows: Array
    reasons: Array  # for each, the name of the column that matched, or NAME


@remembered
def hits(data: Dataset, side: Side, text: str) -> Hits:
    """Search a side, ignoring case and accents. Within each of these steps, the most rated come first.

    1. The whole name or id.
    2. The whole of one of the data's own values, such as an author, a year or an ISBN.
    3. Every word in the name.
    4. The whole of a tag.
    5. Every word within one value. After a whole value matched, its column is not searched for parts.
    """
    wanted, known = " ".join(plain([text])[0].split()), directory(data, side)
    own = [column for column in columns(data, side).values() if column.origin == "own"]
    whole = {column.name: _whole(data, column, wanted) for column in own}
    called, worded = known.matches(text)
    steps = [(NAME, called), *whole.items(), (NAME, worded), (TAGS, _tagged(data, side, text))]
    if len(wanted) >= SHORTEST_PART:
        partial = [column for column in own if column.kind in ("category", "text") and not whole[column.name].any()]
        steps += [(column.name, _partly(data, column, wanted)) for column in partial]
    first = np.full(len(known.ids), len(steps))
    for step, (_, mask) in reversed(list(enumerate(steps))):
        first[mask] = step
    rows = known.order[first[known.order] < len(steps)] if wanted else known.order[:0]
    rows = rows[np.argsort(first[rows], kind="stable")]
    return Hits(rows, np.array([name for name, _ in steps], object)[first[rows]])


def search(data: Dataset, side: Side, text: str) -> Array:
    """The rows of `hits`."""
    return hits(data, side, text).rows


def values_like(data: Dataset, column: Column, text: str) -> list[str]:
    """The values of a category that are `text`, but for case and accents; or else those with all its words."""
    wanted = " ".join(plain([text])[0].split())
    same = np.asarray(pc.equal(_plain(data, column), wanted))
    return list(column.groups.labels[same if same.any() else with_words(_plain(data, column), wanted)])


def _plain(data: Dataset, column: Column) -> pa.Array:
    """A category's values, or else each row's cell, in the form in which they are compared."""
    made = _plain_columns(data, column.side)
    if column.name not in made:
        texts = column.written if column.values is None else column.values.labels
        assert texts is not None
        made[column.name] = pa.array(plain(texts), pa.large_string())
    return made[column.name]


@remembered
def _plain_columns(data: Dataset, side: Side) -> dict[str, pa.Array]:
    return {}


def _rows(column: Column, matching: Array) -> Array:
    return matching if column.values is None else column.values.having(np.flatnonzero(matching))


def _whole(data: Dataset, column: Column, wanted: str) -> Array:
    if column.numbers is None:
        return _rows(column, np.asarray(pc.equal(_plain(data, column), wanted)))
    style = column.style
    if style.form == "date":  # as the card has it, or as the file did
        day = pd.to_datetime(wanted, format="%Y-%m-%d", errors="coerce", utc=True) if wanted[:1].isdigit() else pd.NaT
        return np.asarray(column.written == wanted if pd.isna(day) else column.numbers == day.timestamp())
    digits = wanted.replace(" ", "").removeprefix(style.prefix.lower().strip())
    typed = pd.Index([digits.removesuffix(style.suffix.lower().replace(" ", ""))], dtype="str")
    return np.isin(column.numbers, [to_numbers(typed, mark)[0] for mark in ".,"])


def _partly(data: Dataset, column: Column, wanted: str) -> Array:
    return _rows(column, with_words(_plain(data, column), wanted))


def _tagged(data: Dataset, side: Side, text: str) -> Array:
    """Tags are found by their merged spellings too, and users' attributes as they are written, "Age: 25–34"."""
    tags, known = tags_in_use(data, side), directory(data, f"tags of {side}")
    mask = np.zeros(len(data.ids(side)), bool)
    mask[tags.carried[tags.names.get_indexer(known.ids[known.exactly(text)])].indices] = True
    return mask
