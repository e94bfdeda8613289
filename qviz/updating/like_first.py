"""The options that read a later file as the first was read. A few rows cannot show their own roles or scale."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from qviz.dataset import Dataset, Side
from qviz.ids import positions
from qviz.reading import Options, Question
from qviz.reading.events import usual_weight
from qviz.reading.formats.files import Part
from qviz.reading.formats.loading import open_all
from qviz.reading.inference import wide
from qviz.reading.inference.choosing import file_kind
from qviz.reading.inference.evidence import named_owners
from qviz.reading.tables import Table

_ROLES = ("user", "item", "rating", "time", "event", "text")
# These hold whatever tables and columns the later files have.
_OF_CELLS = ("missing", "decimal", "day_first", "drop_rounded_ids", "event_weights")
_OF_FILES = ("layout", "encoding", "separator", "header", "ignore")
_OF_ROWS = ("min_user_ratings", "min_item_ratings", "unrated_items")
_TABLE_NAMES = ("tables", "item_tables", "user_tables")


def first_reading(data: Dataset) -> tuple[Options, tuple[str, ...]]:
    """The options that the data was read with, and its ratings' columns. The demo and older files record none."""
    try:
        record = json.loads(data.read_with)
        return Options(**record["options"]), tuple(map(str, record["columns"]))
    except (ValueError, TypeError, KeyError):
        return Options(), ()


def like_first(data: Dataset, parts: Sequence[Part], given: Options) -> Options:
    """The first reading's options, as far as these files have their columns. Those in `given` overrule them."""
    first, columns = first_reading(data)
    before = first.given()
    options = {name: before[name] for name in (*_OF_CELLS, *_OF_FILES, *_OF_ROWS) if name in before}
    tables = open_all(parts, Options(**options | given.given()), {}).tables
    names = {table.name for table in tables}
    options |= {name: before[name] for name in _TABLE_NAMES if name in before and set(before[name]) <= names}
    options |= _roles(data, first, columns, tables, given) | _details(first, tables) | _keys(first, tables)
    if first.item_columns:
        options["item_columns"] = _item_columns(first, columns, max(tables, key=len))
    if is_by_file(first) and given.event is None and given.event_weights is None:
        options["event_weights"] = _weights_by_file(first.event_weights or {}, tables)
    options["swap"] = data.swapped
    return Options(**options | given.given())


def is_by_file(options: Options) -> bool:
    """Whether resolved options are those of files that each hold one kind of event."""
    return options.event_weights is not None and options.event is None


def _found(title: str, tables: Sequence[Table]) -> bool:
    return any(table.find(title) for table in tables)


def _roles(
    data: Dataset, first: Options, columns: tuple[str, ...], tables: Sequence[Table], given: Options
) -> dict[str, Any]:
    """Each role's column by its name or, in a file with no header, its place. The reader works out the others."""
    bare = [table for table in tables if not table.named and len(table.columns) == len(columns)]
    titles = [title for role in _ROLES if (title := getattr(first, role))]
    # Among several tables, one that has a single such column only describes users or items.
    fewest = min(len(tables), len(titles), 2)
    named = [table for table in tables if sum(bool(table.find(title)) for title in titles) >= fewest]
    roles: dict[str, Any] = {}
    for role in _ROLES:
        title = getattr(first, role)
        if title is False or (title and _found(title, named)):
            roles[role] = title
        elif bare and title in columns:
            roles[role] = list(bare[0].columns)[columns.index(title)]
    if len(tables) == 1 and first.layout in (None, "long"):
        sides: dict[str, Side] = {"user": "users", "item": "items"}
        if data.swapped:
            sides = {"user": "items", "item": "users"}
        for role, side in sides.items():
            if role not in roles and (title := _id_column(tables[0], role, data, side)) not in (None, *roles.values()):
                roles[role] = title
    taken = [getattr(given, role) for role in _ROLES if getattr(given, role)]
    return {role: title for role, title in roles.items() if title not in taken}


def _id_column(table: Table, role: str, data: Dataset, side: Side) -> str | None:
    """Of the columns named for a role, the one with most of the data's own ids."""

    def known(title: str) -> float:
        return table[title].share(positions(data.ids(side), table[title].labels) >= 0)

    return max(filter(known, named_owners(table, role)), key=known, default=None)


def _details(first: Options, tables: Sequence[Table]) -> dict[str, Any]:
    """The columns of names, tags and attributes. Where the first files had none, these may bring their own."""
    options: dict[str, Any] = {}
    if first.item_name and _found(first.item_name, tables):
        options["item_name"] = first.item_name
    for name in ("tags", "attributes"):
        if titles := getattr(first, name):
            options[name] = [title for title in titles if _found(title, tables)]
    if first.columns is not None:  # what was kept out, such as e-mail addresses, stays out
        options["columns"] = [title for title in first.columns if _found(title, tables)]
    return options


def _keys(first: Options, tables: Sequence[Table]) -> dict[str, Any]:
    """The side tables' keys: those of tables with the same name, or else one that is named as the ratings' own."""
    options: dict[str, Any] = {}
    for side in ("item", "user"):
        keys, own = getattr(first, f"{side}_key"), getattr(first, side)
        if isinstance(keys, Mapping) and set(keys.values()) == {own} and not own.startswith("column "):
            keys = own
        elif isinstance(keys, Mapping):
            keys = {table.name: keys[table.name] for table in tables if table.name in keys}
        options[f"{side}_key"] = keys or None
    return options


def _item_columns(first: Options, columns: tuple[str, ...], table: Table) -> list[str] | None:
    """A wide table's earlier items, and any new column that looks like one. Columns left out before stay out."""
    before = {table.find(title) for title in columns}
    kept = [found for title in first.item_columns or () if (found := table.find(title))]
    alike = wide.item_columns(table, table.find(first.user) if first.user else None, first)
    return [*kept, *(title for title in alike if title not in before)] if kept else None


def _weights_by_file(weights: Mapping[str, float], tables: Sequence[Table]) -> dict[str, float]:
    """Each file's weight: that of the earlier file with its name, or with a name that means the same."""
    by_meaning = {usual_weight(kind): weight for kind, weight in weights.items()}
    found = {}
    for table in tables:
        kind = file_kind(table) or table.own_name
        if kind in weights:
            found[kind] = weights[kind]
        elif usual_weight(kind) is not None and usual_weight(kind) in by_meaning:
            found[kind] = by_meaning[usual_weight(kind)]
    if found:
        return found
    name = max(tables, key=len).own_name
    raise Question(
        f"The data came as a file for each kind of event, and it is not clear which kind {name} holds. Name it like "
        'one of them, or set the "event_weights" option.',
        "event_weights",
        {f"The same as {kind}": {"event_weights": {name: weight}} for kind, weight in weights.items()},
    )
