"""The steps of reading, in order: files, tables, roles, pairs, catalogue, Dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from qviz.dataset import Dataset, InputError
from qviz.reading import documents, files, tagging
from qviz.reading.catalogue import Catalogue
from qviz.reading.choosing import named_tables, rating_tables
from qviz.reading.files import Part, Source
from qviz.reading.formats import from_frame
from qviz.reading.merging import Pairs, combine
from qviz.reading.opening import open_all
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Reading, Role, TableReading
from qviz.reading.roles import Roles, assign
from qviz.reading.tables import Table
from qviz.reading.triples import distinct_parts, extract, row_ids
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
    parts = list(source) if isinstance(source, list | tuple) else [source]
    reader = _Reader(options or Options())
    try:
        pairs, details = reader.run(parts, item_tags)
    except Question as question:
        question.tables = tuple(reader.readings.values())
        raise
    # The tables are gone by now; hand their memory back before sorting takes its share.
    pa.default_memory_pool().release_unused()
    data = Dataset.build(
        pairs.user_ids,
        pairs.item_ids,
        pairs.users,
        pairs.items,
        pairs.values,
        pairs.scale,
        times=pairs.times,
        **details,
    )
    return Reading(data.transposed() if reader.options.swap else data, tuple(reader.readings.values()), reader.resolved)


class _Reader:
    """One pass over a source, keeping the notes and the reading of each table as it goes."""

    def __init__(self, options: Options) -> None:
        self.options = self.resolved = options
        self.readings: dict[str, TableReading] = {}
        self.notes: list[str] = []

    def mark(self, table: Table, role: Role, detail: str) -> None:
        self.readings[table.name] = replace(self.readings[table.name], role=role, detail=detail)

    def run(self, parts: Sequence[Part], item_tags: pd.DataFrame | None) -> tuple[Pairs, dict[str, Any]]:
        opened = open_all(parts, self.options, self.readings)
        tables, options = opened.tables, self.options
        if opened.from_documents:
            options = replace(options, text="text")
        reserved = named_tables(tables, (options.item_tables or ()) + (options.user_tables or ()), "item_tables")
        chosen = rating_tables([table for table in tables if table not in reserved] or tables, options)
        roles = {table: assign(table, options) for table in chosen}
        rows = {t: row_ids(t, roles[t], f"{t.name} " if chosen[1:] else "") for t in chosen}
        main = roles[chosen[0]]
        triples = distinct_parts(
            [
                documents.count_words(t, text, rows[t])
                if (text := roles[t].text)
                else extract(t, roles[t], options, rows[t])
                for t in chosen
            ],
            self.notes,
        )
        kept = [part.table for part in triples]
        for table in chosen:
            self.mark(table, "left out", "Its rows repeat ratings that were already read.")
        for table in kept:
            self.mark(table, "ratings", f"Took {roles[table].describe()}.")
        source = listed([table.name for table in kept]).replace('"', "")
        how = "" if kept[0].named else ", which has no header,"
        self.notes.append(f"Read {source}{how} with {main.describe()}.")
        if main.text:
            self.notes.append(documents.NOTE)
            options = replace(options, scale="counts")
        pairs, repeats = combine(triples, f'"{main.rating}"' if main.rating else "the table", options, self.notes)

        catalogue = Catalogue(pairs.item_ids, pairs.user_ids, options, self.notes)
        catalogue.lookups = others = [table for table in tables if table not in chosen]
        catalogue.add_side_tables(others, main)
        for table in kept:
            catalogue.add_ratings(table, roles[table], rows[table])
        if item_tags is not None and len(item_tags):
            catalogue.set_item_tags(from_frame("item_tags", item_tags))
        for table in others:
            self.mark(table, *catalogue.uses.get(table.name, ("left out", "Its ids do not join those of the ratings.")))
        self.account(tables, kept[0], main, catalogue)
        if opened.from_documents:
            self.resolved = replace(self.options, layout="text")
        else:
            self.resolve(kept, [roles[table] for table in kept], repeats, catalogue)
        return pairs, {
            "names": catalogue.item_names(),
            "item_tags": tagging.tidy_tags(catalogue.frames["item"], "item"),
            "user_tags": tagging.tidy_tags(catalogue.frames["user"], "user"),
            "notes": tuple(dict.fromkeys(self.notes)),
            "name": files.title(parts, kept[0].name),
        }

    def account(self, tables: Sequence[Table], first: Table, roles: Roles, catalogue: Catalogue) -> None:
        """Check that every column asked for was found, and note what was not used."""
        for option, used in catalogue.used.items():
            asked = getattr(self.options, option) or ()
            for title in [asked] if isinstance(asked, str) else asked:
                if not any(table.find(title) in used for table in tables):
                    spare = dict.fromkeys(name for table in tables for name in table.columns if name not in roles.used)
                    raise Question.among(
                        f'No table that joins the ratings has a spare column "{title}".', option, spare
                    )
        taken = roles.used.union(*catalogue.used.values())
        if spare_titles := [title for title in first.columns if title not in taken]:
            self.notes.append(
                f"Did not use {counted(len(spare_titles), 'column')} of {first.name}: {listed(spare_titles, 8)}."
            )
        for table in tables:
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

    def resolve(self, kept: Sequence[Table], roles: Sequence[Roles], repeats: str, catalogue: Catalogue) -> None:
        main = roles[0]
        choices: dict[str, Any] = {
            "tables": [table.name for table in kept],
            "repeats": repeats,
            "item_name": next(iter(catalogue.used["item_name"]), False),
            "tags": list(dict.fromkeys(catalogue.used["tags"])),
            "attributes": list(dict.fromkeys(catalogue.used["attributes"])),
        }
        if len(set(roles)) == 1:  # parts whose columns differ have no one answer
            choices |= {
                "layout": main.layout,
                "user": main.user or False,
                "item": main.item,
                "rating": (main.rating or False) if main.layout == "long" else None,
                "time": main.time or False,
                "item_columns": main.item_columns or None,
            }
        self.resolved = replace(self.options, **choices)
