"""Which side a table describes, judged by its names and by how its ids join those of the ratings."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from qviz.reading import names
from qviz.reading.choosing import file_words
from qviz.reading.columns import Column
from qviz.reading.tables import Table

OWNERS = {"item": names.ITEM, "user": names.USER}
Join = tuple[float, str]  # the strength of the evidence, and the column


def join(table: Table, side: str, ids: pd.Index, title: str | None, forced: bool = False) -> Join | None:
    """The column of `table` that holds the `ids` of one side. `title` is their column among the ratings.

    Small whole numbers join with anything, so a column needs a fitting name unless it comes first.
    """
    other = OWNERS["user" if side == "item" else "item"]
    own_file, other_file = (names.has(file_words(table), words) for words in (OWNERS[side], other))
    found: list[Join] = []
    for number, (name, column) in enumerate(table.columns.items()):
        same = table.named and title is not None and names.key(name) == names.key(title)
        named = (same and not names.has(name, {"column"})) or names.as_owner(name, OWNERS[side]) > 0
        plain = names.key(name) in ("id", "name") or (number == 0 and (forced or not _claimed(table, name)))
        if not named and not (plain and (forced or own_file or not other_file)):
            continue
        shared = column.labels.isin(ids).sum()
        overlap = shared / (len(column.labels) + len(ids) - shared)
        if named or forced or (own_file and table.named):
            enough = shared > 0
        else:
            enough = shared >= 0.8 * len(ids) or (not column.is_numeric and shared >= len(column.labels) / 2)
        if enough:
            found.append((overlap + named + same / 2 + own_file / 2, name))
    return max(found, key=lambda candidate: candidate[0], default=None)


def tag_names(title: str, column: Column, tables: Sequence[Table]) -> tuple[Column, Table] | None:
    """A column of tag ids in words, and the lookup table that has them."""
    subject = {word for word in names.words(title) if word in names.TAG}
    for table in tables:
        if len(table.columns) < 2 or not (table.find(title) or names.has(file_words(table), subject)):
            continue
        key = table.find(title) or table.find("id") or next(iter(table.columns))
        texts = [name for name in table.columns if name != key and not table[name].is_numeric]
        leads = key == next(iter(table.columns)) or len(table.columns) == 2
        if texts and leads and table[key].is_unique and not names.as_owner(key, names.ITEM):
            filled = ~table[key].empty
            meanings = pd.Series(table[texts[0]].texts[filled], table[key].texts[filled])
            return Column.of(column.codes, pd.Index(meanings.reindex(column.labels).fillna(""))), table
    return None


def _claimed(table: Table, title: str) -> bool:
    """Whether a name says that the column holds some other kind of id."""
    kinds = names.USER | names.ITEM | names.TAG | names.EVENT
    return table.named and title != "column 1" and names.has(title, kinds)
