"""Every column of the items or the users. Search, colours, filters, charts, cards and exports all start here."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.catalogue.film_titles import years
from qviz.columns.column import Column, Groups
from qviz.columns.kinds import JUDGED, in_order, typed
from qviz.columns.numbers import NumberStyle
from qviz.columns.private import FEWEST_PEOPLE, are_people, why_private
from qviz.dataset import Array, Dataset, Side
from qviz.edits import Edits
from qviz.ids import among
from qviz.memo import remembered, remembered_across_edits
from qviz.numerics.sampling import sample
from qviz.reading.inference.tagging import PLACEHOLDERS, split_cells
from qviz.reading.names import short_attribute
from qviz.vocabulary.in_use import TagsInUse, tags_in_use

# The columns that qviz adds to the data's own.
TAGS = "Tags"
RATINGS = "Ratings"
MEAN = "Mean rating"
YEAR = "Year"
RESERVED = (TAGS, RATINGS, MEAN, "Name", "Id", "Cluster", "Kind")  # the last four head the exports
LONGEST_HEADING = 32  # letters
MARKED = "You marked it private"


@remembered
def columns(data: Dataset, side: Side) -> dict[str, Column]:
    """A side's columns by name: its own in the files' order, then its tags, number of ratings and mean rating."""
    return {column.name: column for column in (*_as_marked(data, side), *_tags(data, side), *_of_ratings(data, side))}


def _as_marked(data: Dataset, side: Side) -> list[Column]:
    """A side's own columns, private or not as the user has marked them."""
    found = {column.name: column for column in _own(data, side)}
    for edit in data.edits.of("private column", "public column"):
        if edit.value == side and edit.subject in found:
            reason = MARKED if edit.kind == "private column" else ""
            found[edit.subject] = replace(found[edit.subject], why_private=reason)
    return list(found.values())


def public_groups(data: Dataset, side: Side) -> dict[str, Groups]:
    """The groups of the data's own columns that a report may name: none that is private, or of too few people."""
    fewest = FEWEST_PEOPLE if are_people(data, side) else 1
    return {
        name: column.groups.take(np.flatnonzero(column.groups.sizes >= fewest), column.groups.ordered)
        for name, column in columns(data, side).items()
        if column.origin == "own" and column.countable and not column.private
    }


@remembered
def private_tags(data: Dataset, side: Side = "items") -> Array:
    """A mask of a side's tags, as they were read, that repeat what a private column says."""
    tags = data.tag_matrix(side)[0].astype("str").str.lower()
    mask = np.zeros(len(tags), bool)
    for column in _as_marked(data, side):
        if column.private and len(tags):
            mask |= np.asarray(tags.str.startswith(f"{short_attribute(column.source or column.name).lower()}: "))
            if column.source and not are_people(data, side):
                mask |= _made_from(column, tags)
    return mask


@remembered
def public_tags(data: Dataset, side: Side = "items") -> TagsInUse:
    """The tags in use but for the `private_tags`. Whatever names a tag unasked takes it from these."""
    tags = tags_in_use(data, side)
    hidden = [tags.standing_for(tag) for tag in data.tag_matrix(side)[0][private_tags(data, side)]]
    if not hidden:
        return tags
    rows = np.flatnonzero(~tags.names.isin(hidden))
    return replace(tags, names=tags.names[rows], weights=tags.weights[rows], standings=tags.standings[rows])


def _made_from(column: Column, tags: pd.Index) -> Array:
    """A mask of the tags if the reader took them from this column; a title that happens to be a tag does not count."""
    assert column.written is not None
    cells = column.written.unique()

    def as_tags(some: pd.Index) -> pd.Index:
        values = split_cells(column.source, pd.Series(some)).dropna().astype("str").str.lower()
        distinct = pd.Index(values.str.replace(r"\s+", " ", regex=True).unique())
        return distinct[~distinct.isin(PLACEHOLDERS)]

    judged = as_tags(cells[sample(len(cells), JUDGED)])
    if len(judged) and among(judged, tags).mean() > 0.5:
        return among(tags, as_tags(cells))
    return np.zeros(len(tags), bool)


def marked(edits: Edits, column: Column, private: bool) -> Edits:
    """The edits, and one more that keeps a column out of reports or lets it in."""
    return edits.then("private column" if private else "public column", column.name, column.side)


def own_table(data: Dataset, side: Side, rows: Array, private: bool = True) -> pd.DataFrame:
    """The data's own columns for some rows, for a download: numbers as numbers, and the rest as it was read.

    With `private` off, the private ones are left out.
    """
    table: dict[str, object] = {}
    for name, column in columns(data, side).items():
        if column.origin != "own" or (column.private and not private):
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
        name = _free(_heading(str(source), side), [*found, *RESERVED])
        found[name] = replace(typed(name, side, pd.Index(frame[source].astype("str").fillna(""))), source=source)
    read = {short_attribute(str(source)) for source in frame}
    for name, values in _attributes(data, side):
        if name not in read:  # the column that the tags were made from says the same, and more exactly
            name = _free(name, [*found, *RESERVED])
            found[name] = Column(name, side, "category", values=values)
    dated = any(column.style.form == "year" for column in found.values())
    if side == "items" and not dated and YEAR not in found and years(data) is not None:
        found[YEAR] = Column(YEAR, side, "number", numbers=years(data), style=NumberStyle("year"))
    return tuple(replace(each, why_private=why_private(each, data)) for each in found.values() if each.filled.any())


def _heading(source: str, side: Side) -> str:
    """A heading in plain words: "language_code" gives "Language code". A survey's question is cut short."""
    whole = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", source).split()) or source
    short = short_attribute(source)
    fits = len(whole) <= LONGEST_HEADING and (side == "items" or short.capitalize() in RESERVED)
    heading = whole[:1].upper() + whole[1:] if fits else short
    return re.sub(r"(?i)\b(isbn\d*|url|sku|asin|ean|upc)\b", lambda word: word[0].upper(), heading)


def _free(name: str, taken: list[str]) -> str:
    return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _attributes(data: Dataset, side: Side) -> Iterator[tuple[str, Groups]]:
    """Tags such as "Age: 25–34" as columns, by what comes before the colon."""
    tags, carried = data.tag_matrix(side)
    codes = np.flatnonzero(tags.astype("str").str.contains(": ", regex=False))
    for name, own in pd.Index(codes).groupby(pd.Index([tag.split(": ")[0] for tag in tags[codes]])).items():
        values = Groups(tags[own].str.slice(len(name) + 2), carried[own.to_numpy()])
        # Among items' tags a colon is often chance, as in "read: 2012". An attribute is known of most of them.
        if are_people(data, side) or (len(own) > 1 and values.having(np.arange(len(own))).mean() > 0.5):
            yield name, in_order(values)


def _tags(data: Dataset, side: Side) -> Iterator[Column]:
    tags = public_tags(data, side)
    shown = tags.telling
    if are_people(data, side):
        shown = shown[~shown.astype("str").str.contains(": ", regex=False)]
    if len(shown):
        yield Column(TAGS, side, "category", "tags", values=Groups(shown, tags.carried[tags.names.get_indexer(shown)]))


@remembered_across_edits
def _of_ratings(data: Dataset, side: Side) -> tuple[Column, ...]:
    if not len(data):
        return ()
    counts = data.counts(side)
    found = [Column(RATINGS, side, "number", "ratings", numbers=counts.astype(float))]
    if (means := mean_ratings(data, side)) is not None:
        shown = means.round(2)  # so that a filter agrees with the card
        found.append(Column(MEAN, side, "number", "ratings", numbers=shown, style=NumberStyle(decimals=2)))
    return tuple(found)


@remembered_across_edits
def mean_ratings(data: Dataset, side: Side) -> Array | None:
    """Each row's mean rating, or NaN where it has none. None unless the values are ratings that can differ."""
    if data.scale.kind != "ratings" or data.scale.high <= data.scale.low:
        return None
    counts = data.counts(side)
    sums = np.bincount(data.item_rows if side == "items" else data.user_rows, data.values, len(counts))
    return np.asarray(sums / np.where(counts, counts, np.nan))
