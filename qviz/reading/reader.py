"""The steps of reading, in order: files, tables, roles, pairs, catalogue, Dataset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from qviz.dataset import Dataset, InputError, with_details
from qviz.reading import documents, limits
from qviz.reading.columns import Column
from qviz.reading.formats.files import Part, Source, title
from qviz.reading.formats.frames import from_frame
from qviz.reading.formats.loading import OpenTables, open_all
from qviz.reading.inference.choosing import (
    are_events,
    assign,
    file_kind,
    named_tables,
    rating_tables,
    single_order_note,
    with_buyers,
)
from qviz.reading.inference.details import Catalogue
from qviz.reading.inference.joining import check_other_ids
from qviz.reading.inference.roles import Roles
from qviz.reading.inference.tagging import tidy_tags
from qviz.reading.merging import Pairs, combine
from qviz.reading.options import Options
from qviz.reading.outcome import Reading, Role, TableReading, Unreadable, how_read
from qviz.reading.tables import Table
from qviz.reading.triples import Triples, distinct_parts, extract, row_ids, weighed
from qviz.words import counted, listed


def read(source: Source, *, item_tags: pd.DataFrame | None = None, **options: Any) -> Dataset:
    """Read a file, folder or archive, a DataFrame, a `File`, or a list of these.

    The keywords are the fields of `Options`. `item_tags` has the columns item and tag, and replaces any tags
    in the files. What was assumed, merged or left out is in the result's `notes`.
    """
    known = [field.name for field in fields(Options)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"There is no option {listed(unknown)}. The options are {', '.join(known)}.")
    return inspect(source, Options(**options), item_tags=item_tags).data


def inspect(source: Source, options: Options | None = None, *, item_tags: pd.DataFrame | None = None) -> Reading:
    """Read as `read` does, and also say what each table was taken for and which choices were made."""
    return Reader(options or Options()).read(source, item_tags)


def add_details(data: Dataset, parts: Sequence[Part], options: Options) -> Reading:
    """Finished data, with the names, tags and columns that side tables give its items and users."""
    reader = Reader(options)
    with reader.reporting():
        tables = open_all(parts, options, reader.readings).tables
        catalogue = Catalogue(data.items.index, data.users.index, replace(options, unrated_items=False), reader.notes)
        catalogue.add_side_tables(tables, None)
        catalogue.keep_tagged(data.items.index)
        reader.account(tables, {}, catalogue)
    tags = {
        f"{side}_tags": tidy_tags([own.rename(columns={side: "owner"}), *catalogue.frames[side]], side)
        for side, own in (("item", data.item_tags), ("user", data.user_tags))
    }
    items = data.items.assign(name=catalogue.titles.fillna(data.items["name"]))
    items = with_details(items, catalogue.own["item"].frame())
    users = with_details(data.users, catalogue.own["user"].frame())
    return reader.reading(replace(data, items=items, users=users, notes=(*data.notes, *reader.notes), **tags))


class Reader:
    """One pass over a source, keeping the notes, the choices and the reading of each table as it goes."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.choices: dict[str, Any] = {}
        self.readings: dict[str, TableReading] = {}
        self.notes: list[str] = []

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as problem:
            problem.tables = tuple(self.readings.values())
            raise
        except (MemoryError, RecursionError) as error:
            raise limits.TooLarge("The data is too large or too deeply nested for this computer's memory.") from error

    def read(self, source: Source, item_tags: pd.DataFrame | None = None) -> Reading:
        with self.reporting():
            pairs, details = self.run(list(source) if isinstance(source, list | tuple) else [source], item_tags)
        # The tables are gone by now; hand their memory back before sorting takes its share.
        pa.default_memory_pool().release_unused()
        ratings = (pairs.user_ids, pairs.item_ids, pairs.users, pairs.items, pairs.values, pairs.scale)
        how = how_read(replace(self.options, **self.choices), self.readings.values())
        data = Dataset.build(*ratings, times=pairs.times, read_with=how, **details)
        if (events := pairs.events) is not None and events.times is not None:
            users, items = data.rows("users", events.user_ids), data.rows("items", events.item_ids)
            data = data.with_events(users[events.users], items[events.items], events.times)
        return self.reading(data.transposed() if self.options.swap else data)

    # The reader of ratings that are added to other data does these four steps its own way.
    def open(self, parts: Sequence[Part]) -> OpenTables:
        return open_all(parts, self.options, self.readings)

    def are_events(self, chosen: list[Table], options: Options) -> bool:
        return are_events(chosen, options)

    def row_ids(self, table: Table, roles: Roles, chosen: list[Table]) -> Column:
        return row_ids(table, roles, chosen)

    def combine(self, parts: Sequence[Triples], name: str, options: Options) -> tuple[Pairs, str]:
        return combine(parts, name, options, self.notes)

    def reading(self, data: Dataset) -> Reading:
        return Reading(data, tuple(self.readings.values()), replace(self.options, **self.choices))

    def mark(self, table: Table, role: Role, detail: str) -> None:
        self.readings[table.name] = replace(self.readings[table.name], role=role, detail=detail)

    def run(self, parts: Sequence[Part], item_tags: pd.DataFrame | None) -> tuple[Pairs, dict[str, Any]]:
        opened = self.open(parts)
        options = replace(self.options, text="text") if opened.from_documents else self.options
        reserved = named_tables(opened.tables, (options.item_tables or ()) + (options.user_tables or ()), "item_tables")
        candidates, orders = self.join_orders([t for t in opened.tables if t not in reserved] or opened.tables)
        chosen = rating_tables(candidates, options)
        pairs, roles = self.ratings(chosen, options)
        first = next(iter(roles))

        catalogue = Catalogue(pairs.item_ids, pairs.user_ids, options, self.notes)
        taken = {table.name for table in chosen} | {orders[table].name for table in chosen if table in orders}
        others = [table for table in opened.tables if table.name not in taken]
        catalogue.add_side_tables(others, roles[first])
        check_other_ids(first, roles[first], [t for t in others if t.name not in catalogue.uses], options)
        for table in roles:
            catalogue.add_ratings(table, roles[table], self.row_ids(table, roles[table], chosen))
            if table in orders:
                self.mark(orders[table], "orders", f"It gives the user and time of the rows of {table.name}.")
                if note := single_order_note(orders[table], roles[table].user, others):
                    self.notes.append(note)
        if item_tags is not None and len(item_tags):
            catalogue.set_item_tags(from_frame("item_tags", item_tags))
        tags = tidy_tags(catalogue.frames["item"], "item")
        pairs = replace(pairs, item_ids=catalogue.keep_tagged(pd.Index(tags["item"].unique())))
        self.account(others, roles, catalogue)
        if opened.from_documents:
            self.choices = {"layout": "text"}
        return pairs, {
            "names": catalogue.item_names(),
            "item_details": catalogue.own["item"].frame(),
            "user_details": catalogue.own["user"].frame(),
            "item_tags": tags,
            "user_tags": tidy_tags(catalogue.frames["user"], "user"),
            "notes": tuple(dict.fromkeys(self.notes)),
            "name": title(parts, first.name),
        }

    def join_orders(self, tables: list[Table]) -> tuple[list[Table], dict[Table, Table]]:
        """The tables, with any lines of orders completed from their orders; and those orders, by their lines."""
        joined = {table: found for table in tables if (found := with_buyers(table, tables))}
        for lines, _ in joined.values():
            self.readings[lines.name] = lines.reading("undecided")
        orders = dict(joined.values())
        rest = [table for table in tables if table not in orders.values() or table.name in (self.options.tables or ())]
        return [joined[table][0] if table in joined else table for table in rest], orders

    def ratings(self, chosen: list[Table], options: Options) -> tuple[Pairs, dict[Table, Roles]]:
        """The ratings, and the roles in each table that added to them."""
        by_file = self.are_events(chosen, options)
        roles = {table: assign(table, replace(options, rating=False) if by_file else options) for table in chosen}
        parts = []
        for table, own in roles.items():
            users = self.row_ids(table, own, chosen)
            if own.text:
                parts.append(documents.count_words(table, own.text, users))
            else:
                part = extract(table, own, options, users, self.notes)
                parts.append(part.of_kind(file_kind(table) or table.own_name) if by_file else part)
            self.mark(table, "left out", "Its rows repeat ratings that were already read.")
        parts = distinct_parts(parts, self.notes)
        roles = {part.table: roles[part.table] for part in parts}
        for table, own in roles.items():
            self.mark(table, "ratings", f"Took {own.describe()}.")
        first, main = next(iter(roles.items()))
        source = listed([table.name for table in roles]).replace('"', "")
        self.notes.append(f"Read {source}{'' if first.named else ', which has no header,'} with {main.describe()}.")
        if main.text:
            self.notes.append(documents.NOTE)
        if any(part.kinds is not None for part in parts):
            parts, self.choices["event_weights"] = weighed(parts, options, self.notes)
        if main.text or "event_weights" in self.choices:
            options = replace(options, scale="counts")
        name = f'"{main.rating}"' if main.rating else "the table"
        pairs, self.choices["repeats"] = self.combine(parts, name, options)
        self.choices["tables"] = [table.name for table in roles]
        if len(set(roles.values())) == 1:  # parts whose columns differ have no one answer
            self.choices |= {
                "layout": main.layout,
                "user": main.user or False,
                "item": main.item,
                "rating": (main.rating or False) if main.layout == "long" else None,
                "time": main.time or False,
                "event": None if by_file else main.event or False,
                "item_columns": main.item_columns or None,
            }
        return pairs, roles

    def account(self, others: Sequence[Table], roles: dict[Table, Roles], catalogue: Catalogue) -> None:
        """Check that every column asked for was found, and note what was used and what was not."""
        for table in others:
            self.mark(table, *catalogue.uses.get(table.name, ("left out", "Its ids do not join those of the ratings.")))
        for option, used in catalogue.used.items():
            asked = getattr(self.options, option) or ()
            for wanted in [asked] if isinstance(asked, str) else asked:
                if not any(table.find(wanted) in used for table in (*roles, *others)):
                    raise Unreadable(
                        f'No table that joins the ratings has a spare column "{wanted}". Change "{option}".'
                    )
            self.choices[option] = next(iter(used), False) if option == "item_name" else list(dict.fromkeys(used))
        for wanted in self.options.columns or ():
            if not any(table.find(wanted) for table in (*roles, *others)):
                raise Unreadable(f'No table has a column "{wanted}". Change "columns".')
        for side, keys in catalogue.keys.items():
            self.choices[f"{side}_key"] = keys or None
        unused: dict[tuple[str, ...], str] = {}
        for table, own in roles.items():
            kept = {side: columns.sources.get(table.name, []) for side, columns in catalogue.own.items()}
            self.notes += [
                f"Kept as columns of the {side}s: {listed(titles, 8)}." for side, titles in kept.items() if titles
            ]
            taken = own.used.union(*catalogue.used.values(), *kept.values())
            unused.setdefault(tuple(column for column in table.columns if column not in taken), table.name)
        for titles, name in unused.items():
            if titles:
                self.notes.append(f"Did not use {counted(len(titles), 'column')} of {name}: {listed(titles, 8)}.")
        for table in (*roles, *others):
            if self.readings[table.name].role != "left out":
                self.notes += table.notes
        reasons: dict[str, list[str]] = {}
        for reading in self.readings.values():
            if reading.role == "left out":
                reasons.setdefault(reading.detail.replace(reading.name, "It", 1), []).append(reading.name)
            elif reading.role != "ratings":
                self.notes.append(f"Read {reading.name} as {reading.role}. {reading.detail}")
        for reason, left_out in reasons.items():
            self.notes.append(f"Left out {listed(left_out)}{'. Each: ' if left_out[1:] else '. '}{reason}")
