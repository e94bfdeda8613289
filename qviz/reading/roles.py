"""Which column of a table is the user, the item, the rating and the time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qviz.dataset import InputError
from qviz.reading import names, wide
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.reading.scales import ladder_of
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time

_NO_RATING = "None: count each row once"
_NEVER_RATINGS = names.MONEY | names.ATTRIBUTE | names.PRIVATE | names.SUMMARY | names.TIME | {"year", "day", "month"}


@dataclass(frozen=True)
class Roles:
    layout: Literal["long", "wide", "text"]
    user: str | None  # None numbers the rows
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    item_columns: tuple[str, ...] = ()
    text: str | None = None
    items_in_rows: bool = False  # a wide table with a column for each user

    @property
    def used(self) -> set[str | None]:
        return {self.user, self.item, self.rating, self.time, self.text, *self.item_columns}

    def describe(self) -> str:
        across = "user" if self.items_in_rows else "item"
        chosen = {"item" if self.items_in_rows else "user": self.user, "item ": self.item}
        chosen |= {"rating": self.rating, "time": self.time, "text": self.text}
        parts = [f'{role.strip()} from "{title}"' for role, title in chosen.items() if title]
        parts += [f"one {across} from each of {len(self.item_columns):,} columns"] * (self.layout == "wide")
        return ", ".join(parts + ["rows numbered from 1"] * (self.user is None))


def best(titles: Iterable[str], score: Callable[[str], float]) -> list[str]:
    """The titles that tie for the highest score above zero."""
    scores = {title: score(title) for title in titles}
    top = max(scores.values(), default=0)
    return [title for title, value in scores.items() if value == top > 0]


def owners(table: Table, owner: frozenset[str]) -> list[str]:
    """The columns most plainly named as the user or the item."""
    return best(table.columns, lambda title: names.as_owner(title, owner))


def rating_columns(table: Table, free: Iterable[str]) -> list[str]:
    def score(title: str) -> float:
        plainness = names.as_rating(title)
        if not plainness and not names.as_count(title):
            return 0
        column = table[title]
        if column.sample.blank_labels.all() and column.blank_labels.all():
            return 0.05 * (plainness != 1)  # reported as empty, rather than passed over
        if not (column.is_numeric or ladder_of(column.sample)):
            # Words under a plain name are answers, but a "note" or a "response" may be free text.
            few = 1 < len(column.sample.labels) <= 12 and not column.is_unique
            return plainness if plainness > 1 else 0.1 * (plainness and few and not names.has(title, {"note"}))
        return plainness or names.as_count(title) / 3

    return best(free, score)


def is_wide(table: Table, options: Options) -> bool:
    if options.layout or options.item_columns:
        return options.layout in ("wide", None)
    titles = list(table.columns)
    if options.item or options.rating is not None or (not table.named and len(titles) <= 4):
        return False
    items = owners(table, names.ITEM)
    if any(names.as_rating(title) > 1 for title in titles) and len(titles) < 40:
        return False
    if owners(table, names.USER) and items and names.as_owner(items[0], names.ITEM) != 3:
        return False
    user = wide.id_column(table)
    block = wide.item_columns(table, user)
    if user and len(table[user].labels) <= 0.8 * len(table):
        return False
    if sum(map(names.is_id, titles)) > 1 or (any(map(names.as_count, titles)) and len(block) < 5):
        return False
    if items and owners(table, names.USER):
        # "Beer" may head a column of ratings, but "item" does not.
        plain = names.has(items[0], {"item", "product"})
        if plain or items[0] not in block or (len(block) < 3 and np.nanmax([0, *table[items[0]].numbers]) > 10):
            return False
    return len(block) >= (2 if user else 3) and (user is not None or _share_values(table, block))


def _share_values(table: Table, block: list[str]) -> bool:
    """Ids and ratings can all be numbers, but only a wide table's columns draw on the same few."""
    sizes = [len(table[title].sample.labels) for title in block]
    return len(block) > 5 or (max(sizes) <= 12 and table.named)


def assign(table: Table, options: Options) -> Roles:
    """The roles of a table's columns. Raises a Question where two readings are equally good."""
    given = {
        role: table.require(wanted, role)
        for role in ("user", "item", "rating", "time", "text")
        if (wanted := getattr(options, role)) is not None and wanted is not False
    }
    if len(set(given.values())) < len(given):
        raise InputError(f"One column cannot have two roles. Change one of these options: {given}.")
    if options.text or is_wide(table, options):
        user = None if options.user is False else given.get("user") or wide.id_column(table)
        if options.text:
            return Roles("text", None if user == given["text"] else user, text=given["text"])
        chosen = [table.require(title, "item_columns") for title in options.item_columns or ()]
        block = chosen or wide.item_columns(table, user)
        if not block:
            raise InputError(f'{table.name} has no columns of ratings. Set the "item_columns" option.')
        in_rows = bool(user and names.as_owner(user, names.ITEM))
        return Roles("wide", user, time=given.get("time"), item_columns=tuple(block), items_in_rows=in_rows)
    if len(table.columns) < 2:
        raise InputError(f"{table.name} has a single column. Each row needs at least a user and an item.")
    return _Long(table, options, given).roles()


class _Long:
    """Settles the roles of a long table one by one: by option, then by name, then by content."""

    def __init__(self, table: Table, options: Options, given: dict[str, str]) -> None:
        self.table, self.options, self.found = table, options, dict(given)

    @property
    def free(self) -> list[str]:
        return [title for title in self.table.columns if title not in self.found.values()]

    def open(self, role: str) -> bool:
        return role not in self.found and (getattr(self.options, role) is not False or role == "user")

    def settle(self, role: str, candidates: list[str]) -> None:
        if len(candidates) > 1:
            problem = f"More than one column of {self.table.name} could be the {role}."
            raise Question.among(problem, role, candidates, _NO_RATING if role == "rating" else "")
        if candidates:
            self.found[role] = candidates[0]

    def roles(self) -> Roles:
        table = self.table
        for role, owner in (("user", names.USER), ("item", names.ITEM)):
            if self.open(role):
                self.settle(role, self.named_owner(owner))
        if self.open("rating"):
            self.settle("rating", rating_columns(table, self.free))
        # Ids can look like Unix times, so the leading columns are kept for any owner still unnamed.
        leading = self.free[: 0 if table.named else self.open("user") + self.open("item")]
        times = best([t for t in self.free if t not in leading or not table[t].is_numeric], self.time_score)
        if self.open("time"):
            self.settle("time", times[:1])
        self.place_owners([title for title in self.free if title not in times])
        if self.open("rating"):
            self.settle("rating", self.unnamed_ratings())
        if not table.named and self.open("rating") and not self.options.item and len(table.columns) > 2:
            item = table[self.found["item"]]
            if item.is_numeric and np.nanmax(np.abs(item.numbers)) <= 5:
                problem = f'{table.name} has no header, and "{self.found["item"]}" may hold items or ratings.'
                raise Question.among(problem, "item", list(table.columns)[1:])
        return Roles("long", self.found["user"], self.found["item"], self.found.get("rating"), self.found.get("time"))

    def named_owner(self, owner: frozenset[str]) -> list[str]:
        filled = [t for t in self.free if names.as_owner(t, owner)]
        filled = [title for title in filled if not self.table[title].empty.all()] or filled
        tied = best(filled, lambda title: names.as_owner(title, owner))
        if owner is names.ITEM and tied and names.as_owner(tied[0], owner) < 3:
            # A bare "Id" is the item's, and beats its name, if it recurs and always has the same name.
            key = self.table.find("id")
            if (
                key in self.free
                and key
                and not self.table[key].is_unique
                and self.table[tied[0]].follows(self.table[key])
            ):
                return [key]
        return best(tied, lambda title: names.has(title, {"user", "item"})) or tied

    def time_score(self, title: str) -> float:
        named = names.as_time(title)
        if not named and self.table.named and (names.is_id(title) or names.has(title, names.TIME)):
            return 0
        if not named and self.table.named and self.table[title].is_numeric:
            return 0
        ordinal = named == 3 and self.table[title].is_numeric
        return (named or 0.5) * (ordinal or looks_like_time(self.table[title], bool(named)))

    def place_owners(self, free: list[str]) -> None:
        """Users and items that no name gives away: other ids first, then the order of the columns."""
        wanted = [role for role in ("user", "item") if role not in self.found]
        if not wanted:
            return
        table = self.table
        if not table.named:
            candidates = free[: len(wanted)]
        else:
            row_ids = [t for t in free if names.only(t, names.EVENT | names.ID | {"0", "1"}) and table[t].is_unique]
            free = [title for title in free if title not in row_ids] or free
            candidates = [title for title in free if names.is_id(title) and not names.has(title, names.EVENT)]
            if len(candidates) < len(wanted):
                candidates = free
                if self.open("rating") and len(free) == len(wanted) + 1 and self.could_rate(free[-1]):
                    candidates = free[:-1]
        if len(candidates) != len(wanted):
            problem = f"No column of {table.name} is plainly the {wanted[0]}."
            question = Question.among(problem, wanted[0], self.free or table.columns)
            question.answers["None: the table has a column for each item"] = {"layout": "wide"}
            raise question
        self.found.update(zip(wanted, candidates, strict=True))

    def could_rate(self, title: str) -> bool:
        column = self.table[title]
        if names.is_id(title) or names.has(title, _NEVER_RATINGS) or names.is_tag(title):
            return False
        if column.is_numeric:
            # Among further columns, numbers that are all large are codes or years.
            return len(self.table.columns) == 3 or bool(np.nanmin(column.sample.numbers) <= 1000)
        return ladder_of(column.sample) is not None

    def unnamed_ratings(self) -> list[str]:
        table = self.table
        candidates = [title for title in self.free if self.could_rate(title)]
        candidates = [title for title in candidates if not looks_like_time(table[title], named=False)]
        if table.named:
            candidates = [title for title in candidates if not _numbers_the_rows(table, title)]
        varying = [title for title in candidates if len(table[title].labels) > 1]
        if table.named and len(varying) == 1 and len(self.free) > 1 and table[varying[0]].is_numeric:
            problem = f"No column of {table.name} is plainly the rating."
            raise Question.among(problem, "rating", varying, _NO_RATING)
        return varying or candidates[: len(self.free) == 1]


def _numbers_the_rows(table: Table, title: str) -> bool:
    unnamed = names.has(title, {"column", "unnamed"})
    return unnamed and bool((np.diff(table[title].numbers[table[title].codes]) > 0).all())
