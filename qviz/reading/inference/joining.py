"""Which column of a side table holds the rated items or users.

The key is the column that covers the rated ids. Small whole numbers overlap with anything, so their overlap
counts only together with a name, or where it vanishes once every id is moved by one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from qviz.dataset import InputError
from qviz.ids import among, match_keys, positions
from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.inference.roles import Roles
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.reading.tables import Table

# What the names say for a key, from the weakest to the strongest.
_UNNAMED = 0  # nothing
_BY_TABLE = 1  # a bare "id", in a table that is named for the side
_BY_COLUMN = 2  # the column is named for the side
_SAME_NAME = 3  # it is named as the ids that it joins
_GIVEN = 4  # an option names it
_MOST = 0.8  # of the ids; a true key may lack a few, as catalogues lag behind ratings
_HALF = 0.5  # of the ids; enough where chance cannot explain the overlap
_SOME = 0.1  # of the ids; a partial catalogue covers this much, and a short list of codes does not
_THROUGH = " = "  # in a key option, between the table's column and the second id that it holds
_LEVEL = 0.9  # a key that covers this much of what the best one does is as good
_FILE_WORDS = {"item": names.ITEM | {"catalog", "catalogue", "metadata", "title"}, "user": names.USER}
_COLUMN_WORDS = {"item": {"title"}, "user": {"age", "gender", "sex"}}


@dataclass(frozen=True, eq=False)
class Route:
    """Ids that lead to the rated items or users: their own, or a second id that a catalogue gives them."""

    side: str
    title: str | None  # the column that these ids come from
    ids: pd.Index
    rated: pd.Index  # the rated id that each stands for
    n_rated: int
    through: Table | None = None

    @cached_property
    def keys(self) -> pd.Index:
        return match_keys(self.ids)

    @cached_property
    def moved(self) -> pd.Index:
        """The whole numbers among the ids, plus one."""
        return (self.keys[self.keys.str.fullmatch(r"\d{1,18}")].astype("int64") + 1).astype("str")


@dataclass(frozen=True, eq=False)
class Join:
    table: Table
    title: str
    route: Route
    named: int
    covers: float  # the share of the rated ids that the column holds
    belongs: float  # the share of the column's ids that are rated
    beyond_chance: bool

    @property
    def side(self) -> str:
        return self.route.side

    @property
    def is_detour(self) -> bool:
        """Whether it goes through a second id on an overlap that may be chance, with no shared name to back it."""
        return self.route.through is not None and self.named < _SAME_NAME and not self.beyond_chance

    @property
    def is_sure(self) -> bool:
        if self.is_detour:
            return False
        if self.named == _UNNAMED:
            return self.beyond_chance and max(self.covers, self.belongs) >= _HALF
        # A few small numbers all lie among the rated ids, whatever they count.
        partial = self.belongs >= _MOST and (self.named == _SAME_NAME or self.covers >= _SOME)
        return self.named == _GIVEN or self.beyond_chance or self.covers >= _MOST or partial

    @cached_property
    def key(self) -> Column:
        """Each row's rated id, or nothing."""
        column = self.table[self.title]
        rated = self.route.rated.append(pd.Index([""], dtype="str"))
        return Column.of(column.codes, rated.take(positions(self.route.ids, column.labels)))

    @property
    def option(self) -> str:
        """The value of "item_key" or "user_key" that chooses this join."""
        same_name = names.key(self.title) == names.key(self.route.title or "")
        if self.route.through is None or self.beyond_chance or same_name:
            return self.title
        return f"{self.title}{_THROUGH}{self.route.title}"

    @property
    def is_catalogue(self) -> bool:
        """Whether the table is named for this side alone: "products", but not "product_images"."""
        return names.only(_stem(self.table), _FILE_WORDS[self.side])

    @property
    def standing(self) -> tuple[bool, bool, bool]:
        """Highest for the catalogue itself: named for its side alone, with a row for each, and no id of its own."""
        table = self.table
        own_id = any(names.only(title, names.ID) for title in table.columns if title != self.title)
        return self.is_catalogue, table[self.title].is_unique, not own_id

    def describe(self) -> str:
        through = self.route.through
        return f'"{self.title}"' + (f', through "{self.route.title}" of {through.name}' if through else "")


def second_routes(join: Join) -> Iterator[Route]:
    """The further ids that a table with a row for each item or user gives them."""
    for title, column in join.table.columns.items():
        if title != join.title and (names.is_id(title) or names.as_owner(title, join.side) == names.KEY):
            pairs = pd.DataFrame({"id": column.texts, "rated": join.key.texts})[~column.empty & ~join.key.empty]
            if join.key.is_unique and len(pairs) and not column.repeats:
                pairs = pairs.drop_duplicates("id", keep=False)
                ids, rated = pd.Index(pairs["id"]), pd.Index(pairs["rated"])
                yield Route(join.side, title, ids, rated, join.route.n_rated, join.table)


def possible_joins(table: Table, routes: Sequence[Route], options: Options, forced: bool) -> list[Join]:
    """The joins of a table to one side that the evidence leaves open, the best first.

    A single join that `is_sure` is settled. `forced` says that the table is known to describe that side.
    """
    side = routes[0].side
    wanted = options.for_table(f"{side}_key", table.name) or ""
    column, _, second_id = (wanted, "", "") if wanted in table.columns else str(wanted).partition(_THROUGH)
    given = table.find(column) if column else None
    if given and second_id:
        routes = [route for route in routes if route.through and route.through.find(second_id) == route.title]
    titles = [given] if given else list(table.columns)
    joins = [
        join
        for route in routes
        for title in titles
        if route.through is not table and (join := _measure(table, title, route, forced, bool(given)))
    ]
    if wanted and not given and not isinstance(getattr(options, f"{side}_key"), str):
        return []  # which `check_keys` reports
    if given and not second_id:
        joins = [join for join in joins if not join.is_detour]
    if not joins:
        return []
    most = max(join.covers for join in joins)

    def merit(join: Join) -> tuple[bool, bool, int]:
        return join.covers >= _LEVEL * most, join.beyond_chance, join.named

    first, *others = sorted(joins, key=lambda join: (merit(join), join.covers), reverse=True)
    if given:
        return [replace(first, named=_GIVEN)]

    def is_rival(join: Join) -> bool:
        better_named = join.named > first.named and join.covers > _HALF * most and not first.beyond_chance
        as_good = merit(join) == merit(first) or better_named or not first.is_sure
        return as_good and not join.key.texts.equals(first.key.texts)

    return [first, *filter(is_rival, others)]


def check_keys(table: Table, joins: dict[str, list[Join]], options: Options) -> None:
    """Refuse a key that was given for this very table, and joins nothing."""
    for side, found in joins.items():
        wanted = options.for_table(f"{side}_key", table.name)
        if wanted and not found and not isinstance(getattr(options, f"{side}_key"), str):
            raise InputError(f'"{wanted}" of {table.name} holds none of the rated {side}s. Change "{side}_key".')


def _measure(table: Table, title: str, route: Route, forced: bool, given: bool) -> Join | None:
    column = table[title]
    shared = int(among(route.keys, column.keys).sum())
    if not shared:
        return None
    by_chance = among(route.moved, column.keys).sum()
    beyond_chance = len(route.moved) < len(route.ids) / 2 or shared >= 2 * by_chance + 3
    named = _naming(table, title, route, forced)
    covers, belongs = shared / route.n_rated, shared / (column.labels != "").sum()
    join = Join(table, title, route, named, covers, belongs, bool(beyond_chance))
    if join.is_detour and not given:
        # A catalogue's bare "id" may be any of the ids that another table gives, except that table's own row number.
        is_open = named == _BY_TABLE and covers >= _MOST and not names.only(route.title or "", names.ID)
        return join if is_open else None
    if _says_otherwise(table, title, route) and len(route.moved) and not given:
        return None
    return join if given or join.is_sure or named > _UNNAMED or covers >= _MOST else None


def _naming(table: Table, title: str, route: Route, forced: bool) -> int:
    side, other = route.side, "user" if route.side == "item" else "item"
    alike = table.named and route.title and names.key(title) == names.key(route.title)
    # Every table of a database has an "id", so that name ties no two side tables together.
    if alike and not names.has(title, {"column"}) and not (route.through and names.only(title, names.ID)):
        return _SAME_NAME
    if names.as_owner(title, side):
        return _BY_COLUMN
    by_file = names.has(table.own_name, _FILE_WORDS[side]) and not names.has(table.own_name, names.OWNERS[other])
    by_columns = any(names.only(name, _COLUMN_WORDS[side]) for name in table.columns)
    leads = title == next(iter(table.columns)) and not (table.named and names.is_id(title))
    plain = names.only(title, names.ID) or leads
    return _BY_TABLE if plain and (forced or ((by_file or by_columns) and not _lists_tags(table))) else _UNNAMED


def _stem(table: Table) -> str:
    return table.own_name.rsplit(".", 1)[0]


def _lists_tags(table: Table) -> bool:
    """Whether the rows are themselves tags, as those of "product_categories" with an id and a name are."""
    subject = names.words(_stem(table))[-1:]
    return not names.TAG.isdisjoint(subject) and any(names.only(title, {"name", "title"}) for title in table.columns)


def _says_otherwise(table: Table, title: str, route: Route) -> bool:
    """Whether a name says that a column of numbers holds something else, such as a count or another kind of id."""
    if names.as_owner(title, route.side) or names.key(title) == names.key(route.title or ""):
        return False
    if names.is_id(title):
        return names.has(title, names.USER | names.ITEM | names.TAG | names.RECORD | names.PRIVATE)
    return names.says_something(title) and not names.only(title, {"name"})


def check_other_ids(ratings: Table, roles: Roles, unjoined: Sequence[Table], options: Options) -> None:
    """Ask, where the ratings have two ids for one side, and a table joins only the one that was passed over."""
    for side, chosen in (("item", roles.item), ("user", roles.user)):
        if roles.layout != "long" or getattr(options, side) is not None or chosen is None:
            continue
        for title in [title for title in ratings.columns if title != chosen and names.as_owner(title, side)]:
            for table in unjoined:
                key = table.find(title)
                if (
                    key
                    and table[key].is_unique
                    and ratings[title].share(among(ratings[title].keys, table[key].keys)) >= _MOST
                ):
                    problem = f'{table.name} describes {side}s by "{title}", but {ratings.name} also has "{chosen}".'
                    raise Question.among(problem, side, [title, chosen])


def key_question(table: Table, joins: Sequence[Join], options: Options) -> Question:
    """The question to ask where a table's possible joins may all be chance."""
    answers = {
        f"{join.side.title()}s, by {join.describe()}": {f"{join.side}_key": {table.name: join.option}} for join in joins
    }
    overlaps = "; ".join(f"{j.describe()} holds {j.covers:.0%} of the rated {j.side}s" for j in joins[:4])
    return Question(
        f"It is not clear how {table.name} joins the ratings: {overlaps}, which may be chance. "
        'Set the "item_key" or "user_key" option, or add the table to "ignore".',
        f"{joins[0].side}_key",
        answers | {f"Leave out {table.name}": {"ignore": (*options.ignore, table.name)}},
    )


def tag_names(title: str, column: Column, tables: Sequence[Table]) -> tuple[Column, Table] | None:
    """A column of tag ids in words, and the lookup table that has them."""
    subject = {word for word in names.words(title) if word in names.TAG}
    for table in tables:
        if len(table.columns) < 2 or not (table.find(title) or names.has(table.own_name, subject)):
            continue
        key = table.find(title) or table.find("id") or next(iter(table.columns))
        texts = [name for name in table.columns if name != key and not table[name].is_numeric]
        keyed = table[key].is_unique and not any(names.as_owner(name, "item") > names.NAME for name in table.columns)
        if texts and keyed and column.share(among(column.keys, table[key].keys)) >= _HALF:
            return column.translated(table[key], table[texts[0]]), table
    return None
