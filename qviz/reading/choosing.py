"""Which of several tables hold the ratings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePosixPath

from qviz.reading import names, roles
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.reading.tables import Table

_RATING_FILES = frozenset({"rating", "review", "score", "vote"})
_OTHER_FILES = frozenset({"trust", "friend", "friends", "social", "link", "network", "tag", "genre"})


def named_tables(tables: Sequence[Table], wanted: Sequence[str], option: str) -> list[Table]:
    """The tables that an option names, in full or by their file or sheet name alone."""
    found: list[Table] = []
    for name in wanted:
        exact = [table for table in tables if table.name == name]
        matches = exact or [table for table in tables if name in (_own_name(table), table.name.split(": ")[0])]
        if not matches:
            raise Question.among(f'There is no table "{name}".', option, [table.name for table in tables])
        found += [table for table in matches if table not in found]
    return found


def rating_tables(tables: Sequence[Table], options: Options) -> list[Table]:
    """The likeliest table, with all others that have the same columns, largest first."""
    if options.tables:
        chosen = named_tables(tables, options.tables, "tables")
    elif len(tables) == 1:
        chosen = list(tables)
    else:
        ranks = {table: _rank(table, options) for table in tables}
        top = [table for table in tables if ranks[table] == max(ranks.values())]
        shapes = {_shape(table, options) for table in top}
        if len(shapes) > 1:
            problem = "More than one table could hold the ratings."
            raise Question.among(problem, "tables", [table.name for table in top])
        chosen = [t for t in tables if t in top or (t.named and ranks[t] >= 2 and _shape(t, options) in shapes)]
    return sorted(chosen, key=lambda table: (-len(table), table.name))


def file_words(table: Table) -> str:
    """The words of a table's own name. The extension counts, since "u.item" has little else."""
    return " ".join(names.words(_own_name(table)))


def _own_name(table: Table) -> str:
    return PurePosixPath(table.name).name.rpartition(": ")[2]


def _shape(table: Table, options: Options) -> object:
    """Equal for tables that are parts of one."""
    if not table.named:
        return len(table.columns)
    try:
        found = roles.assign(table, options)
    except Question:
        return frozenset(map(names.key, table.columns))
    titles = found.item_columns or (found.user, found.item, found.rating, found.text)
    return frozenset(names.key(title) for title in titles if title)


def _rank(table: Table, options: Options) -> float:
    """How much a table looks like ratings. Below 2, it does so only for want of anything better."""
    wanted = [title for title in (options.user, options.item, options.rating, options.text) if title]
    if len(table.columns) < 2 or not all(table.find(title) for title in wanted):
        return 0
    hint = names.has(file_words(table), _RATING_FILES) / 2
    first, *rest = table.columns.values()
    if not table.named:
        if names.has(file_words(table), _OTHER_FILES) and not hint:
            return 0.5
        if len(rest) > 1 and not first.is_unique and any(column.is_numeric for column in rest[1:]):
            return 4 + hint
        return 3 + hint if roles.is_wide(table, options) else 1 + hint - first.is_unique / 2
    user = options.user or roles.owners(table, names.USER)
    item = options.item or roles.owners(table, names.ITEM)
    values = [options.rating] if options.rating else roles.rating_columns(table, table.columns)
    tagged = any(names.is_tag(title) and names.has(title, {"tag"}) for title in table.columns)
    if user and item and values:
        return (5 if names.as_count(values[0]) else 6) + hint
    if roles.is_wide(table, options):
        return (1 if item and not user else 3) + hint
    if values and not first.is_unique and not tagged and len(rest) > 1:
        return 4 + hint
    if user and item:
        return 1.5 if tagged else 3.75 + hint
    return 1 + hint - first.is_unique / 2
