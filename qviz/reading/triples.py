"""Tables of any layout become rows of user, item, value and time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Array, InputError
from qviz.ids import written_as_floats
from qviz.reading import events, limits
from qviz.reading.columns import Column
from qviz.reading.inference import wide
from qviz.reading.inference.roles import Roles
from qviz.reading.options import Options
from qviz.reading.outcome import Question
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
    kinds: Column | None = None  # of event
    weights: Array | None = None  # of those kinds

    def __len__(self) -> int:
        return len(self.users)

    def take(self, keep: Array) -> Triples:
        if keep.all():
            return self
        values, kinds = (None if column is None else column.take(keep) for column in (self.values, self.kinds))
        times, weights = (None if array is None else array[keep] for array in (self.times, self.weights))
        rows = np.flatnonzero(keep) if self.rows is None else self.rows[keep]
        return Triples(self.table, self.users.take(keep), self.items.take(keep), values, times, rows, kinds, weights)

    def of_kind(self, kind: str) -> Triples:
        return replace(self, kinds=Column.of(np.zeros(len(self)), [kind]))

    def fingerprints(self) -> Array:
        """One hash for each row, to recognise it in another file."""
        hashes = np.zeros(len(self), np.uint64) if self.times is None else pd.util.hash_array(self.times)
        for column in (self.users, self.items, self.values, self.kinds):
            if column is not None:
                labels = column.labels.to_numpy(object)
                if column is self.values:  # a copy may write 4 as 4.0
                    labels = np.where(np.isnan(column.numbers), labels, column.numbers.astype(str))
                hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(labels)[column.codes]
        return np.asarray(hashes)


def row_ids(table: Table, roles: Roles, parts: Sequence[Table]) -> Column:
    """The user of each row. Where rows are only numbered, those of different parts are different people."""
    if roles.user:
        return table[roles.user]
    prefix = f"{table.name} " if len(parts) > 1 else ""
    return Column(pa.array(prefix + pd.RangeIndex(1, len(table) + 1).astype("str")))


def extract(table: Table, roles: Roles, options: Options, users: Column, notes: list[str]) -> Triples:
    """A table's ratings, by its roles. `users` has each row's id, and what is worth telling is added to `notes`."""
    times = seconds(table[roles.time], roles.time, options.day_first) if roles.time else None
    if roles.item:
        values, kinds = (table[title] if title else None for title in (roles.rating, roles.event))
        found = Triples(table, users, table[roles.item], values, times, kinds=kinds)
    else:
        found = _unpivoted(table, roles, users, times)
    found = replace(
        found, users=_whole(found.users, "user", table, notes), items=_whole(found.items, "item", table, notes)
    )
    for title in filter(None, (roles.user, roles.item)):
        if table[title].empty.all():
            raise InputError(f'Column "{title}" of {table.name} is empty. Fill it in, or choose another column.')
    return _without_rounded_ids(found, options, notes)


def _whole(ids: Column, side: str, table: Table, notes: list[str]) -> Column:
    if not written_as_floats(ids.labels):
        return ids
    notes.append(f'Dropped the ".0" that ends the id of every {side} in {table.name}.')
    return Column.of(ids.codes, ids.keys)


def _without_rounded_ids(part: Triples, options: Options, notes: list[str]) -> Triples:
    marks = [(side, np.asarray(side.labels.str.fullmatch(_ROUNDED_ID))) for side in (part.users, part.items)]
    if not (examples := [label for side, odd in marks for label in side.labels[odd]]):
        return part
    rounded = np.logical_or(*(odd[side.codes] for side, odd in marks))
    rows = f"{counted(rounded.sum(), 'row')} ({locate([part], rounded)})"
    if not options.drop_rounded_ids:
        raise Question(
            f'Ids such as "{examples[0]}" were rounded, as spreadsheets do with long numbers, so different ids may '
            f'now be equal in {rows}. Export that column as text, or set the "drop_rounded_ids" option.',
            "drop_rounded_ids",
            {"Leave out those rows": {"drop_rounded_ids": True}},
        )
    notes.append(f"Left out {rows} whose ids a spreadsheet had rounded.")
    return part.take(~rounded)


def _unpivoted(table: Table, roles: Roles, users: Column, times: Array | None) -> Triples:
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


def weighed(parts: Sequence[Triples], options: Options, notes: list[str]) -> tuple[list[Triples], dict[str, float]]:
    """The events that count, each with its weight, and the weight of each kind."""
    if any(part.kinds is None for part in parts):
        raise InputError('Only some of these tables have a kind of event. Change the "tables" or "event" option.')
    weights, by_kind = events.weigh(Column.joined([part.kinds for part in parts if part.kinds]), options, notes)
    own = np.split(weights, np.cumsum([len(part) for part in parts])[:-1])
    return [replace(part, weights=w).take(w > 0) for part, w in zip(parts, own, strict=True) if w.any()], by_kind
