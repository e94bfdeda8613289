"""The reader of added files. Its pairs are those of the data and the files together, so side tables join either."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError, Scale, Side
from qviz.reading import Options, Unreadable, limits, names
from qviz.reading.columns import FEWEST_ROWS, Column
from qviz.reading.formats.files import Part
from qviz.reading.formats.loading import OpenTables
from qviz.reading.inference.roles import Roles
from qviz.reading.merging import Pairs, above_minimums, merge_repeats, rated_rows
from qviz.reading.reader import Reader
from qviz.reading.tables import Table
from qviz.reading.triples import Triples
from qviz.updating.added_ids import earlier_item_names, own_spellings
from qviz.updating.added_scales import on_scale, reading_scale
from qviz.updating.like_first import first_reading, is_by_file
from qviz.updating.repeats import Outcome, all_events, in_ids_of, merge
from qviz.words import counted, listed

SAME_PEOPLE = 0.9  # of their earlier answers, which numbered rows must repeat to be the same people again
ROLES: dict[Side, str] = {"users": "user", "items": "item"}


class AddingReader(Reader):
    """`given` has the options that the user set for these files, and `options` also those of the first reading."""

    def __init__(self, data: Dataset, options: Options, given: Options) -> None:
        super().__init__(options)
        self.data = data.transposed() if data.swapped else data  # as the files have it
        self.given, self.first = given, first_reading(data)[0]
        self.first_row = 0  # rows with no id are numbered from the one after this
        self.fingerprints: dict[str, str] = {}  # by table
        self.sources: list[str] = []  # the tables of ratings that were not added before
        self.outcome: Outcome | None = None
        self.respelt: dict[Side, dict[str, str]] = {"users": {}, "items": {}}  # from the files' ids to the data's

    def open(self, parts: Sequence[Part]) -> OpenTables:
        """The tables, with the data's own spelling in each column that is known to hold ids."""
        opened, tables = super().open(parts), []
        for table in opened.tables:
            columns = dict(table.columns)
            for side, role in ROLES.items():
                named = (getattr(self.options, role), self.options.for_table(f"{role}_key", table.name))
                for title in filter(None, {table.find(name) for name in named if name}):
                    columns[title] = self.as_spelt(columns[title], side)
            tables.append(replace(table, columns=columns))
        return replace(opened, tables=tables)

    def as_spelt(self, ids: Column, side: Side) -> Column:
        """The ids as the data spells them."""
        if not (own := own_spellings(self.data.ids(side), ids.labels)):
            return ids
        self.respelt[side] |= own
        return Column.of(ids.codes, [own.get(label, label) for label in ids.labels])

    def are_events(self, chosen: list[Table], options: Options) -> bool:
        return is_by_file(options) and not options.rating

    def row_ids(self, table: Table, roles: Roles, chosen: list[Table]) -> Column:
        if roles.user or not self.first_row:
            return super().row_ids(table, roles, chosen)
        first = self.first_row + sum(map(len, chosen[: chosen.index(table)])) + 1
        return Column.of(np.arange(len(table)), pd.RangeIndex(first, first + len(table)).astype("str"))

    def ratings(self, chosen: list[Table], options: Options) -> tuple[Pairs, dict[Table, Roles]]:
        noted = len(self.notes)
        try:
            return super().ratings(chosen, options)
        except _OtherPeople:
            numbers = pd.to_numeric(self.data.users.index.to_series(), errors="coerce").dropna()
            self.first_row = max(int(numbers.max()) if len(numbers) else 0, self.data.n_users)
            self.notes[noted:] = [f"The rows have no ids, and are new people: numbered from {self.first_row + 1:,}."]
            return super().ratings(chosen, options)

    def combine(self, parts: Sequence[Triples], name: str, options: Options) -> tuple[Pairs, str]:
        data = self.data
        rule = self.first.repeats or ("sum" if data.scale.kind == "counts" else "latest")
        parts = self.unseen([self.with_own_ids(part) for part in parts])
        self.notes += [_respelt_note(ROLES[side], ids) for side, ids in self.respelt.items() if ids]
        if not parts:
            own = (data.user_rows, data.item_rows, data.values, data.times, data.scale)
            pairs = Pairs(data.users.index, data.items.index, *own)
            return replace(pairs, events=all_events(data, pairs)), rule
        source = listed(self.sources).replace('"', "")
        if any(part.values is None for part in parts) and (self.first.rating or data.scale.kind != "counts"):
            raise Unreadable(
                f"{source} has no column of ratings, but the data has {data.scale.describe()}. "
                'Set the "rating" option.',
                only_describes=any(names.is_tag(title) for part in parts for title in part.table.columns),
            )
        rows, where = rated_rows(parts, name, replace(options, scale=reading_scale(data.scale)), self.notes)
        if not len(rows.values):
            raise InputError(f"{source} has no row with a user, an item and a rating. Check its columns.")
        rows = in_ids_of(data, on_scale(rows, data, self.given, source, self.notes))
        within = "mean" if rule == "latest" and rows.times is None else rule
        pairs = merge_repeats(replace(rows, values=rows.values.copy()), within, where, self.notes)
        if options.user is False and not self.first_row and not _are_the_same_people(data, pairs):
            raise _OtherPeople
        _check_ids(data, pairs, source)
        if (rows.times is None) != (data.times is None):
            self.notes.append(
                f"The data has no times, so those of {source} were left out."
                if data.times is None
                else f"{source} has no times, so its ratings got the latest time in the data."
            )
        if data.times is None:
            rows, pairs = replace(rows, times=None), replace(pairs, times=None)
        self.outcome = merge(data, rows, pairs, rule, self.given.repeats)
        limits.check_ratings(len(self.outcome.pairs.values), "The data with these files")
        return self.settled(self.outcome.pairs, options), rule

    def with_own_ids(self, part: Triples) -> Triples:
        """For ids that `open` could not tell, such as a wide table's headings."""
        users = part.users if self.options.user is False else self.as_spelt(part.users, "users")
        own = earlier_item_names(self.first, self.options, part.table)
        items = Column.of(part.items.codes, [own.get(name, name) for name in part.items.labels]) if own else part.items
        return replace(part, users=users, items=self.as_spelt(items, "items"))

    def unseen(self, parts: Sequence[Triples]) -> list[Triples]:
        """The parts that were not added before, in whatever order of rows and under whatever name."""
        for part in parts:
            digest = hashlib.sha256(np.sort(part.fingerprints()).tobytes())
            if part.weights is not None:  # a cart and a purchase of the same things are two files
                digest.update(np.sort(part.weights).tobytes())
            self.fingerprints.setdefault(part.table.name, digest.hexdigest()[:32])
        new = [part for part in parts if self.fingerprints[part.table.name] not in self.data.added]
        self.sources = [part.table.name for part in new]
        return new

    def settled(self, pairs: Pairs, options: Options) -> Pairs:
        """Without the counts that came to nothing and the rows below the minimums, and their new ids."""
        if pairs.scale.kind == "counts":
            if (none := pairs.values <= 0).any():
                self.notes.append(f"Left out {counted(none.sum(), 'pair')} whose count is zero or less.")
                pairs = pairs.take(~none)
            if not len(pairs.values):
                raise InputError("These files would leave no count above zero. Check their values.")
            pairs = replace(pairs, scale=Scale("counts", float(pairs.values.min()), float(pairs.values.max())))
        pairs = above_minimums(pairs, options, self.notes)
        user_ids, users = _in_use(pairs.user_ids, pairs.users, self.data.n_users)
        item_ids, items = _in_use(pairs.item_ids, pairs.items, self.data.n_items)
        return replace(pairs, user_ids=user_ids, item_ids=item_ids, users=users, items=items)


def _respelt_note(role: str, ids: dict[str, str]) -> str:
    written, own = next(iter(ids.items()))
    some = counted(len(ids), f"{role} id")
    return f'Took {some} for the data\'s own in another spelling, such as "{written}" for "{own}".'


class _OtherPeople(Exception):
    """Rows with no ids turn out not to be the data's own rows again."""


def _are_the_same_people(data: Dataset, pairs: Pairs) -> bool:
    places = data.places(pairs.users, pairs.items)
    repeated = np.count_nonzero((places >= 0) & (data.values[places] == pairs.values))
    earlier = data.user_counts[np.unique(pairs.users[pairs.users < data.n_users])].sum()
    return bool(earlier and repeated >= SAME_PEOPLE * earlier)


def _check_ids(data: Dataset, pairs: Pairs, source: str) -> None:
    """Refuse a file about other people and things, or with the two in each other's place."""
    users, items = pairs.user_ids[np.unique(pairs.users)], pairs.item_ids[np.unique(pairs.items)]
    known = np.mean(data.rows("users", users) >= 0), np.mean(data.rows("items", items) >= 0)
    crossed = np.mean(data.rows("items", users) >= 0), np.mean(data.rows("users", items) >= 0)
    if min(crossed) > 0.9 and min(known) < 0.5 and len(pairs.values) >= FEWEST_ROWS:
        raise InputError(
            f"The users of {source} look like the data's items, and its items like the users. Correct its header, or "
            'set the "user" and "item" options.'
        )
    if not any(known) and len(pairs.values) >= FEWEST_ROWS:
        raise InputError(
            f"None of the users and items of {source} is in the data. Its items look like “{items[0]}”, and the "
            f"data's like “{data.items.index[0]}”. Check its ids, or open it as other data."
        )


def _in_use(ids: pd.Index, codes: Array, earlier: int) -> tuple[pd.Index, Array]:
    kept = (np.bincount(codes, minlength=len(ids)) > 0) | (np.arange(len(ids)) < earlier)
    return ids[kept], (np.cumsum(kept, dtype=np.int32) - 1)[codes]
