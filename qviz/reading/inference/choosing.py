"""Which of several tables hold the ratings, and in which layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qviz.dataset import InputError
from qviz.ids import positions
from qviz.reading import events, names
from qviz.reading.columns import FEWEST_ROWS
from qviz.reading.inference import wide
from qviz.reading.inference.evidence import is_small_scale, named_owners, value_score
from qviz.reading.inference.long import AS_WIDE, LongTable
from qviz.reading.inference.roles import Roles
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Unreadable
from qviz.reading.tables import Table

_RATING_FILES = frozenset({"rating", "review", "score", "vote"})
_OTHER_FILES = frozenset({"trust", "friend", "friends", "social", "link", "network", "tag", "genre"})
_ROLES = ("user", "item", "rating", "time", "event", "text")
# How well a table's cells fit ratings.
_DOUBTFUL = 0  # it may be a list of items or users
_WIDE = 1  # a block of columns on one scale, which a catalogue can have too
_LONG = 2  # users and items that both repeat
# What it has for values.
_NO_VALUES = 0  # only pairs
_SOME_NUMBERS = 1  # numbers under a name that says nothing
_COUNTED = 2  # counts or kinds of event
_RATED = 3  # a column named as a rating


@dataclass(frozen=True)
class _Claim:
    """A table's case for holding the ratings."""

    table: Table
    shape: object  # equal for the parts of one table
    tier: int  # what its cells say: _DOUBTFUL, _WIDE or _LONG
    owners: int  # how many of the user and the item its header names
    values: int  # from _NO_VALUES to _RATED
    by_name: int  # whether its file's name speaks for it (1) or against (−1)

    def beats(self, other: _Claim) -> bool:
        """Better cells win. Otherwise it must be as good in both its names and its values, and better in something."""
        if self.tier != other.tier:
            return self.tier > other.tier
        if (self.owners, self.values) == (other.owners, other.values):
            return self.by_name > other.by_name
        plain = self.tier == _LONG or self.owners == 2 or self.values > other.values
        return plain and self.owners >= other.owners and self.values >= other.values


def named_tables(tables: Sequence[Table], wanted: Sequence[str], option: str) -> list[Table]:
    """The tables that an option names, in full or by their file or sheet name alone."""
    found: list[Table] = []
    for name in wanted:
        exact = [table for table in tables if table.name == name]
        matches = exact or [table for table in tables if name in (table.own_name, table.name.split(": ")[0])]
        if not matches:
            raise Question.among(f'There is no table "{name}".', option, [table.name for table in tables])
        found += [table for table in matches if table not in found]
    return found


def assign(table: Table, options: Options) -> Roles:
    """The roles of a table's columns. Raises a Question where the evidence is weak or split."""
    wanted = {role: title for role in _ROLES if (title := getattr(options, role)) is not None and title is not False}
    given = {role: table.require(title, role) for role, title in wanted.items()}
    if len(set(given.values())) < len(given):
        raise Unreadable(f"One column cannot have two roles. Change one of these options: {given}.")
    if options.text:
        user = None if options.user is False else given.get("user") or wide.id_column(table)
        return Roles("text", None if user == given["text"] else user, text=given["text"])
    if wide.is_wide(table, options):
        return wide.roles(table, options, given)
    if len(table.columns) < 2:
        raise Unreadable(f"{table.name} has a single column. Each row needs at least a user and an item.")
    try:
        return LongTable(table, options, given).roles()
    except Unreadable as problem:
        if isinstance(problem, Question) or options.layout or not wide.may_be_wide(table, options):
            raise
        question = Question(f'{problem} If it has a column for each item, set "layout" to "wide".', "layout", AS_WIDE)
        question.only_describes = True
        raise question from None


def with_buyers(lines: Table, tables: Sequence[Table]) -> tuple[Table, Table] | None:
    """The lines of orders with the user and time of each order added, and the table of orders that has them."""
    if not named_owners(lines, "item") or named_owners(lines, "user"):
        return None
    for title in [title for title in lines.columns if names.has(title, names.BASKET) and names.is_id(title)]:
        for orders in [table for table in tables if named_owners(table, "user")]:
            key = orders.find(title) or (names.has(orders.own_name, names.BASKET) and orders.find("id"))
            if not key or not orders[key].is_unique:
                continue
            rows = positions(orders[key].labels, lines[title].labels)
            if lines[title].share(rows >= 0) > 0.5:
                added = [t for t in orders.columns if names.as_owner(t, "user") or names.as_time(t)]
                columns = {t: lines[title].translated(orders[key], orders[t]) for t in added if not lines.find(t)}
                return replace(lines, columns=lines.columns | columns), orders
    return None


def single_order_note(orders: Table, user: str | None, tables: Sequence[Table]) -> str | None:
    """A warning where no user has two orders, since some shops give a customer a new id with each."""
    if user not in orders.columns or user is None or len(orders) < FEWEST_ROWS or not orders[user].is_unique:
        return None
    note = f'Each "{user}" has a single order in {orders.name}, so it may stand for an order and not for a person.'
    for table in tables:
        if (key := table.find(user)) and table[key].is_unique:
            for title in named_owners(table, "user"):
                if names.is_id(title) and not table[title].is_unique:
                    return f'{note} If "{title}" of {table.name} is the person, put it in {orders.name} instead.'
    return note


def rating_tables(tables: Sequence[Table], options: Options) -> list[Table]:
    """The tables that hold the ratings, largest first: the likeliest, with its other parts."""
    tables = sorted(tables, key=lambda table: (-len(table), table.name))
    if options.tables:
        return [table for table in tables if table in named_tables(tables, options.tables, "tables")]
    if len(tables) == 1:
        return tables
    wanted = [title for role in _ROLES if (title := getattr(options, role))]
    fitting = [table for table in tables if all(map(table.find, wanted))] or tables
    claims = [claim for table in fitting if (claim := _claim(table, options))]
    if not claims:
        return fitting[:1]  # whose own refusal says why
    leaders = [claim for claim in claims if not any(other.beats(claim) for other in claims)]
    shapes, top = {claim.shape for claim in leaders}, [claim.table for claim in leaders]
    steps = [claim.table for claim in claims if claim.owners >= leaders[0].owners and file_kind(claim.table)]
    if set(top) <= set(steps) and are_events(steps, options):
        top = steps
    elif len(shapes) > 1:
        raise Question.among("More than one table could hold the ratings.", "tables", [table.name for table in top])
    return [claim.table for claim in claims if claim.table in top or (claim.table.named and claim.shape in shapes)]


def file_kind(table: Table) -> str | None:
    """The one kind of event that a table holds, if a column or the file's name says so."""
    columns = [column for title, column in table.columns.items() if names.has(title, names.ACTION | {"type"})]
    called = [column.head(1)[0] for column in columns if column.is_constant] + [table.own_name]
    return next((kind for kind in called if events.usual_weight(kind) is not None), None)


def are_events(tables: Sequence[Table], options: Options) -> bool:
    """Whether the tables are events of different weight, each of one kind."""
    if options.event is not None or options.rating:
        return False
    if any(value_score(table, title) >= 1 for table in tables for title in table.columns):
        return False
    if options.event_weights is not None:
        return len(tables) > 1 and {file_kind(t) or t.own_name for t in tables} >= options.event_weights.keys()
    return options.rating is None and events.are_steps(filter(None, map(file_kind, tables)))


def _claim(table: Table, options: Options) -> _Claim | None:
    roles = None
    try:
        roles = assign(table, options)
    except InputError as problem:
        if not isinstance(problem, Question) or problem.only_describes:
            return None
    titles = (roles.item_columns or (roles.user, roles.item, roles.rating, roles.text)) if roles else table.columns
    shape = frozenset(names.key(title) for title in titles if title) if table.named else len(table.columns)
    by_name = 1 if names.has(table.own_name, _RATING_FILES) else -1 if names.has(table.own_name, _OTHER_FILES) else 0
    if roles and roles.layout != "long":
        return _Claim(table, shape, _WIDE, 0, _NO_VALUES, by_name)
    owners = sum(bool(getattr(options, side) or named_owners(table, side)) for side in names.OWNERS)
    score = max(value_score(table, title) for title in table.columns)
    numbers = roles.rating if roles else any(map(is_small_scale, table.columns.values()))
    counted = score or (roles and roles.event)
    values = _RATED if score >= 1 else _COUNTED if counted else _SOME_NUMBERS if numbers else _NO_VALUES
    sides = [table[title] for title in (roles.user, roles.item) if title] if roles else []
    listed_once = len(table) >= FEWEST_ROWS and any(column.is_unique for column in sides)
    tier = _LONG if not listed_once and (owners == 2 or values) else _DOUBTFUL
    # With no header, the order of the columns says about as much as one name.
    return _Claim(table, shape, tier, owners if table.named else 1, values, by_name)
