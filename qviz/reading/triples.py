"""Tables of any layout become rows of user, item, value and time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Array, InputError
from qviz.reading import limits, wide
from qviz.reading.columns import Column
from qviz.reading.options import Options
from qviz.reading.roles import Roles
from qviz.reading.tables import Table
from qviz.reading.times import seconds
from qviz.words import counted

_ROUNDED_ID = r"\d[.,]\d+[eE]\+\d\d"


@dataclass(frozen=True, eq=False)
class Triples:
    """Cells as they were written. `rows` gives each one's row of `table`, where that is not its own number."""

    table: Table
    users: Column
    items: Column
    values: Column | None
    times: Array | None = None
    rows: Array | None = None

    def __len__(self) -> int:
        return len(self.users)

    def take(self, keep: Array) -> Triples:
        values = None if self.values is None else self.values.take(keep)
        times = None if self.times is None else self.times[keep]
        rows = np.flatnonzero(keep) if self.rows is None else self.rows[keep]
        return Triples(self.table, self.users.take(keep), self.items.take(keep), values, times, rows)

    def fingerprints(self) -> Array:
        """One hash for each row, to recognise it in another file."""
        hashes = np.zeros(len(self), np.uint64) if self.times is None else pd.util.hash_array(self.times)
        for column in (self.users, self.items, self.values):
            if column is not None:
                labels = column.labels.to_numpy(object)
                if column is self.values:  # a copy may write 4 as 4.0
                    labels = np.where(np.isnan(column.numbers), labels, column.numbers.astype(str))
                hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(labels)[column.codes]
        return np.asarray(hashes)


def row_ids(table: Table, roles: Roles, prefix: str = "") -> Column:
    if roles.user:
        return table[roles.user]
    return Column(pa.array(prefix + pd.RangeIndex(1, len(table) + 1).astype("str")))


def extract(table: Table, roles: Roles, options: Options, users: Column) -> Triples:
    for title in filter(None, (roles.user, roles.item)):
        _check_ids(table, title)
    times = seconds(table[roles.time], roles.time, options.day_first) if roles.time else None
    if roles.item:
        return Triples(table, users, table[roles.item], table[roles.rating] if roles.rating else None, times)
    columns = [table[title] for title in roles.item_columns]
    limits.check_ratings(sum(int(column.counts[column.labels != ""].sum()) for column in columns), table.name)
    filled = [np.flatnonzero(~column.empty).astype(np.int32) for column in columns]
    rows = np.concatenate(filled)
    across = np.repeat(np.arange(len(columns), dtype=np.int32), [len(part) for part in filled])
    sides = [Column.of(users.codes[rows], users.labels), Column.of(across, wide.item_names(roles.item_columns))]
    values = Column.joined([column.take(part) for column, part in zip(columns, filled, strict=True)])
    if roles.items_in_rows:
        sides.reverse()
    return Triples(table, sides[0], sides[1], values, None if times is None else times[rows], rows)


def distinct_parts(parts: Sequence[Triples], notes: list[str]) -> list[Triples]:
    """The parts, largest first, less each whose rows have all been read already: a split or a copy.

    Exports of overlapping periods share some rows, but only a time shows that two equal rows are one event.
    """
    kept = list(parts[:1])
    seen = pd.Index(parts[0].fingerprints() if parts[1:] else []).unique()
    for part in parts[1:]:
        hashes = part.fingerprints()
        if (new := seen.get_indexer(hashes) < 0).any():
            if part.times is not None and not new.all():
                where = locate([part], ~new)
                notes.append(f"Left out {counted((~new).sum(), 'row')} that another file has too ({where}).")
                part = part.take(new)
            kept.append(part)
            seen = seen.append(pd.Index(hashes)).unique()
    limits.check_ratings(sum(map(len, kept)), "The data")
    return kept


def locate(parts: Sequence[Triples], mask: Array) -> str:
    """Where the first of the masked rows stand, counting through all parts."""
    for part in parts:
        own, mask = np.flatnonzero(mask[: len(part)]), mask[len(part) :]
        if len(own):
            return part.table.where(own if part.rows is None else part.rows[own])
    return ""


def _check_ids(table: Table, title: str) -> None:
    column = table[title]
    if column.empty.all():
        raise InputError(f'Column "{title}" of {table.name} is empty. Fill it in, or choose another column.')
    if (rounded := np.asarray(column.labels.str.fullmatch(_ROUNDED_ID))).any():
        raise InputError(
            f'Ids such as "{column.labels[rounded][0]}" in column "{title}" were rounded, as spreadsheets do '
            f"with long numbers, so different ids may now be equal "
            f"({table.where(np.flatnonzero(rounded[column.codes]))}). Export that column as text."
        )
