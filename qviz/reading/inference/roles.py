"""The roles that a table's columns can have."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from qviz.words import listed


@dataclass(frozen=True)
class Roles:
    layout: Literal["long", "wide", "text"]
    user: str | None  # None numbers the rows
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    event: str | None = None
    item_columns: tuple[str, ...] = ()
    text: str | None = None
    items_in_rows: bool = False  # a wide table with a column for each user
    other_questions: tuple[str, ...] = ()  # columns on the items' scale, but outside their grid

    @property
    def used(self) -> set[str | None]:
        return {self.user, self.item, self.rating, self.time, self.event, self.text, *self.item_columns}

    def describe(self) -> str:
        down, across = ("item", "user") if self.items_in_rows else ("user", "item")
        chosen = [(down, self.user), ("item", self.item), ("rating", self.rating), ("kind of event", self.event)]
        parts = [
            f'{role} from "{title}"' for role, title in [*chosen, ("time", self.time), ("text", self.text)] if title
        ]
        if self.layout == "wide":
            parts.append(f"one {across} from each of {len(self.item_columns):,} columns")
        if self.other_questions:
            parts.append(f"but none from the other questions ({listed(self.other_questions, 8)})")
        return ", ".join(parts if self.user else [*parts, "rows numbered from 1"])


def best(titles: Iterable[str], score: Callable[[str], float]) -> list[str]:
    """The titles that tie for the highest score above zero."""
    scores = {title: score(title) for title in titles}
    top = max(scores.values(), default=0)
    return [title for title, value in scores.items() if value == top > 0]
