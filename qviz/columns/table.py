"""Every column of the items or the users. Search, colours, filters, charts, cards and exports all start here."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.catalogue.film_titles import years
from qviz.columns.column import Column, Groups
from qviz.columns.kinds import in_order, typed
from qviz.columns.numbers import NumberStyle
from qviz.columns.private import FEWEST_PEOPLE, why_private
from qviz.dataset import Array, Dataset, Side
from qviz.edits import Edits
from qviz.memo import remembered, remembered_across_edits
from qviz.reading.names import short_attribute
from qviz.vocabulary.in_use import tags_in_use

# The columns that qviz adds to the data's own.
TAGS = "Tags"
RATINGS = "Ratings"
MEAN = "Mean rating"
YEAR = "Year"
RESERVED = (TAGS, RATINGS, MEAN, "Name", "Id", "Cluster", "Kind")  # the last four head the exports
MARKED = "You marked it private"


@remembered
def columns(data: Dataset, side: Side) -> dict[str, Column]:
    """A side's columns by name: its own in the files' order, then its tags, number of ratings and mean rating."""
    found = {column.name: column for column in (*_own(data, side), *_tags(data, side), *_of_ratings(data, side))}
    for edit in data.edits.of("private column", "public column"):
        if edit.value == side and edit.subject in found:
            reason = MARKED if edit.kind == "private column" else ""
            found[edit.subject] = replace(found[edit.subject], why_private=reason)
    return found


def public_groups(data: Dataset, side: Side) -> dict[str, Groups]:
    """The groups of the data's own columns that a report may name: none that is private, or of too few people."""
    fewest = FEWEST_PEOPLE if side == "users" or data.swapped else 1
    return {
        name: column.groups.take(np.flatnonzero(column.groups.sizes >= fewest), column.groups.ordered)
        for name, column in columns(data, side).items()
        if column.origin == "own" and column.countable and not column.private
    }


def marked(edits: Edits, column: Column, private: bool) -> Edits:
    """The edits, and one more that keeps a column out of reports or lets it in."""
    return edits.then("private column" if private else "public column", column.name, column.side)


def own_table(data: Dataset, side: Side, rows: Array) -> pd.DataFrame:
    """The data's own columns for some rows, for a download: numbers as numbers, and the rest as it was read."""
    table: dict[str, object] = {}
    for name, column in columns(data, side).items():
        if column.origin != "own":
            continue
        if column.numbers is None:
            table[name] = column.texts(rows) if column.written is None else column.written[rows]
        elif column.style.form == "date":
            table[name] = pd.to_datetime(column.numbers[rows], unit="s").strftime("%Y-%m-%d")
        else:
            unit = (column.style.prefix + column.style.suffix).strip()
            numbers = pd.array(column.numbers[rows], "Float64")
            whole = column.style.decimals == 0 and np.nanmax(np.abs(column.numbers)) < 2**53
            table[f"{name} ({unit})" if unit else name] = numbers.round().astype("Int64") if whole else numbers
    return pd.DataFrame(table, index=pd.RangeIndex(len(rows)))


@remembered_across_edits
def _own(data: Dataset, side: Side) -> tuple[Column, ...]:
    frame = data.items.drop(columns="name") if side == "items" else data.users
    found: dict[str, Column] = {}
    for source in frame:
        name = _free(_heading(str(source)), [*found, *RESERVED])
        column = typed(name, side, pd.Index(frame[source].astype("str").fillna("")))
        if column.filled.any():
            found[name] = replace(column, source=source)
    read = {short_attribute(str(source)) for source in frame}
    for name, values in _attributes(data, side):
        if name not in read:  # the column that the tags were made from says the same, and more exactly
            name = _free(name, [*found, *RESERVED])
            found[name] = Column(name, side, "category", values=values)
    dated = any(column.style.form == "year" for column in found.values())
    if side == "items" and not dated and YEAR not in found and years(data) is not None:
        found[YEAR] = Column(YEAR, side, "number", numbers=years(data), style=NumberStyle("year"))
    return tuple(replace(column, why_private=why_private(column, data)) for column in found.values())


def _heading(source: str) -> str:
    """A heading in plain words: "language_code" gives "Language code"."""
    return re.sub(r"(?i)\b(isbn\d*|url|sku|asin|ean|upc)\b", lambda word: word[0].upper(), short_attribute(source))


def _free(name: str, taken: list[str]) -> str:
    return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _holds_attributes(data: Dataset, side: Side) -> bool:
    """Whether the side's tags are those that the reader makes of people's columns, as in "Age: 25–34"."""
    return (side == "users") != data.swapped


def _attributes(data: Dataset, side: Side) -> Iterator[tuple[str, Groups]]:
    """Tags such as "Age: 25–34" as columns, by what comes before the colon."""
    if not _holds_attributes(data, side):
        return
    tags, carried = data.tag_matrix(side)
    codes = np.flatnonzero(tags.astype("str").str.contains(": ", regex=False))
    for name, own in pd.Index(codes).groupby(pd.Index([tag.split(": ")[0] for tag in tags[codes]])).items():
        yield name, in_order(Groups(tags[own].str.slice(len(name) + 2), carried[own.to_numpy()]))


def _tags(data: Dataset, side: Side) -> Iterator[Column]:
    tags = tags_in_use(data, side)
    shown = tags.telling
    if _holds_attributes(data, side):
        shown = shown[~shown.astype("str").str.contains(": ", regex=False)]
    if len(shown):
        yield Column(TAGS, side, "category", "tags", values=Groups(shown, tags.carried[tags.names.get_indexer(shown)]))


@remembered_across_edits
def _of_ratings(data: Dataset, side: Side) -> tuple[Column, ...]:
    if not len(data):
        return ()
    counts = data.counts(side)
    found = [Column(RATINGS, side, "number", "ratings", numbers=counts.astype(float))]
    if data.scale.kind == "ratings" and data.scale.high > data.scale.low:
        sums = np.bincount(data.item_rows if side == "items" else data.user_rows, data.values, len(counts))
        means = (sums / np.where(counts, counts, np.nan)).round(2)  # as shown, so that a filter agrees with the card
        found.append(Column(MEAN, side, "number", "ratings", numbers=means, style=NumberStyle(decimals=2)))
    return tuple(found)
