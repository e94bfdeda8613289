"""Tables with a row for each rating: which column is the user, the item, the value and the time.

A name puts a column forward, and the cells can overrule it. Users and items repeat, and neither is a property of
the other; a rating is a property of neither. Where that leaves no column or several, the reader asks.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from qviz.reading import events, names
from qviz.reading.columns import FEWEST_ROWS
from qviz.reading.inference.evidence import (
    has_titles,
    is_small_scale,
    may_be_an_id,
    named_owners,
    repeating_ids,
    value_score,
)
from qviz.reading.inference.roles import Roles, best
from qviz.reading.ladders import ladder_of
from qviz.reading.options import Options
from qviz.reading.outcome import Question, Unreadable
from qviz.reading.scales import MOST_ANSWERS
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time
from qviz.words import listed

AS_WIDE = {"None: the table has a column for each item": {"layout": "wide"}}
_NO_RATING = "None: count each row once"
_NEVER_VALUES = names.MONEY | names.ATTRIBUTE | names.PRIVATE | names.SUMMARY | names.TIME | {"year", "day", "month"}
_OTHER = {"item": "user", "user": "item"}


def only_describes(table: Table, what: str) -> Unreadable:
    """The refusal of a table that holds no ratings. `what` says what it does instead."""
    return Unreadable(
        f"{table.name} holds no ratings: it {what}. Read it together with the file of ratings. If it does hold "
        'ratings, set the "user" and "item" options.',
        only_describes=True,
    )


class LongTable:
    """Settles the roles one by one. `given` has those that the options name."""

    def __init__(self, table: Table, options: Options, given: dict[str, str]) -> None:
        self.table, self.options, self.given, self.found = table, options, given, dict(given)
        self.has_evidence = len(table) >= FEWEST_ROWS

    @property
    def free(self) -> list[str]:
        return [title for title in self.table.columns if title not in self.found.values()]

    def is_open(self, role: str) -> bool:
        return role not in self.found and getattr(self.options, role) is not False

    def roles(self) -> Roles:
        if self.table.named:
            self.refuse_a_list_of_one_side()
            for side in sorted(("item", "user"), key=lambda side: not named_owners(self.table, side)):
                if side not in self.found:
                    self.found[side] = self.owner(side)
        else:
            self.owners_by_position()
        if self.is_open("time") and (times := best(self.free, self.time_score)):
            self.found["time"] = times[0]
        self.refuse_details()
        self.values()
        found = self.found.get
        return Roles("long", found("user"), found("item"), found("rating"), found("time"), found("event"))

    def refuse_a_list_of_one_side(self) -> None:
        """A row for each item, with no column plainly of users, is a catalogue; and the same the other way round."""
        table = self.table
        for side, other in _OTHER.items():
            if other in self.given or named_owners(table, other, names.NAME) or not self.has_evidence:
                continue
            keys = named_owners(table, side, names.NAME) or named_owners(table, side)
            single = [title for title in keys if not table[title].repeats and not self.is_sparse(title)]
            if not single or (len(repeating_ids(table)) > 1 and not has_titles(table, single[0])):
                continue
            rated = [title for title in table.columns if names.as_rating(title) and is_small_scale(table[title])]
            if side == "item" and any(not table[title].has_fractions for title in rated):
                raise Unreadable(
                    f"{table.name} has a row for each item and no column of users, so it is one person's "
                    "ratings, or only describes items. qviz needs several people's ratings, with a user column.",
                    only_describes=True,
                )
            raise only_describes(table, f'describes {side}s, with a row for each "{single[0]}"')

    def refuse_details(self) -> None:
        """A table can name both users and items, and still be tags that people applied, or a list of one side."""
        table, options = self.table, self.options
        if {"user", "item"} <= self.given.keys() or options.rating is not None or options.event:
            return
        values = [title for title in self.free if value_score(table, title) and not table[title].has_fractions]
        if values or not table.named:
            return
        tags = [title for title in self.free if names.is_tag(title) and names.has(title, {"tag"})]
        if any(not table[title].follows(table[self.found["item"]]) for title in tags):
            raise only_describes(table, "describes items, with tags that people applied")
        for side in ("item", "user"):
            details = [title for title in self.free if not value_score(table, title)]
            if details and self.has_evidence and table[self.found[side]].is_unique:
                answer = {"They are ratings": {role: self.found[role] for role in _OTHER}}
                question = Question(
                    str(only_describes(table, f"describes {side}s, with a row for each")), "user", answer
                )
                question.only_describes = True
                raise question

    def is_sparse(self, title: str) -> bool:
        return self.table[title].sample.empty.mean() > 0.5

    def is_sound(self, title: str, side: str) -> bool:
        """Whether the cells allow a column to be the user or the item."""
        column, plainness = self.table[title], names.as_owner(title, side)
        if self.is_sparse(title):
            return False
        if not plainness and (column.has_fractions or column.is_flag or looks_like_time(column, named=False)):
            return False
        if not self.has_evidence:
            return True
        if column.is_constant or (column.is_unique if plainness > names.HINT else not column.repeats):
            return False
        others = [self.found[_OTHER[side]]] if _OTHER[side] in self.found else []
        return not any(column.is_fixed_by(self.table[other]) for other in others)

    def owner(self, side: str) -> str:
        table = self.table
        named = [title for title in named_owners(table, side) if title in self.free]
        sound = [title for title in named if self.is_sound(title, side)]
        overruled = [title for title in named if title not in sound and names.as_owner(title, side) > names.HINT]
        if sound and (names.as_owner(sound[0], side) > names.HINT or not overruled):
            return self.one_of(side, self.rivals(side, sound))
        unnamed = [title for title in self.free if title not in named and may_be_an_id(title)]
        unnamed = [title for title in unnamed if names.as_owner(title, _OTHER[side]) <= names.HINT]
        unnamed = [title for title in unnamed if self.is_sound(title, side)]
        if overruled and not sound and not unnamed:
            return self.one_of(side, self.rivals(side, overruled))
        if len(unnamed) == 1 and not overruled and (names.is_id(unnamed[0]) or not self.has_unknown_columns(unnamed)):
            return unnamed[0]
        candidates = [*sound, *overruled, *unnamed]
        if not candidates and (other := self.given.get(_OTHER[side])):
            problem = f'With "{other}" as the {_OTHER[side]}, no other column of {table.name} looks like the {side}.'
            raise Unreadable(f'{problem} Set "{side}" too.', only_describes=True)
        if not candidates:
            raise only_describes(table, f"describes items or users, and has no column of {side}s that repeat")
        question = Question.among(f"No column of {table.name} is plainly the {side}.", side, candidates)
        if not named and not named_owners(table, _OTHER[side], names.KEY):
            question.answers |= AS_WIDE
        listed_once = self.has_evidence and next(iter(table.columns.values())).is_unique
        question.only_describes = listed_once and len(repeating_ids(table)) < 2
        raise question

    def has_unknown_columns(self, besides: list[str]) -> bool:
        return any(not names.says_something(t) and self.table[t].repeats for t in self.free if t not in besides)

    def rivals(self, side: str, titles: list[str]) -> list[str]:
        """Of columns named as one side, those that name different things. An id stands for its name."""
        table = self.table
        titles = sorted(titles, key=lambda t: (-names.as_owner(t, side), not names.has(t, {"user", "item"})))
        bare = table.find("id")
        if bare in self.free and bare and names.as_owner(titles[0], side) < names.WORD and not table[bare].is_unique:
            name = table[titles[0]]
            titles = [bare, *titles] if name.follows(table[bare]) and table[bare].follows(name) else titles
        first, *others = titles
        plainness = names.as_owner(first, side) or names.KEY

        def is_rival(title: str) -> bool:
            if (table[first].sample.empty & ~table[title].sample.empty).mean() > 0.02:
                return True  # choosing the first would lose rows that this one keeps
            if names.as_owner(title, side) == names.NAME < plainness:
                # An id with several names is coarser than they are, as a restaurant is than its dishes.
                return self.has_evidence and not table[title].follows(table[first])
            if names.as_owner(title, side) < min(plainness, names.WORD):
                return False
            same = names.as_owner(title, side) < plainness or table[first].follows(table[title])
            return not (same and table[title].follows(table[first]))

        return [first, *filter(is_rival, others)]

    def one_of(self, role: str, candidates: list[str]) -> str:
        if len(candidates) > 1:
            problem = f"More than one column of {self.table.name} could be the {role}."
            raise Question.among(problem, role, candidates, _NO_RATING if role == "rating" else "")
        return candidates[0]

    def owners_by_position(self) -> None:
        table = self.table
        # Ids can look like Unix times, so only written dates are passed over.
        free = [title for title in self.free if table[title].is_numeric or not looks_like_time(table[title], False)]
        wanted = [side for side in ("user", "item") if side not in self.found]
        listing = len(wanted) == 2 and self.has_evidence and free and table[free[0]].is_unique
        if len(free) < len(wanted) or (listing and not (len(free) > 2 and table[free[2]].is_numeric)):
            raise only_describes(table, "describes items or users, with a row for each")
        self.found.update(zip(wanted, free, strict=False))
        item = table[self.found["item"]]
        unrated = not any(map(self.could_rate, self.free)) and len(table.columns) > 2
        if "item" in wanted and unrated and item.is_numeric and np.nanmax(np.abs(item.numbers)) <= 5:
            problem = f'{table.name} has no header, and "{self.found["item"]}" may hold items or ratings.'
            raise Question.among(problem, "item", [self.found["item"], *self.free])

    def time_score(self, title: str) -> float:
        named, column = names.as_time(title), self.table[title]
        if not named and self.table.named and (names.is_id(title) or names.has(title, names.TIME) or column.is_numeric):
            return 0
        if (
            not named
            and self.table.named
            and "item" in self.found
            and column.is_fixed_by(self.table[self.found["item"]])
        ):
            return 0  # the item's own date, such as when it was listed
        ordinal = named == 3 and column.is_numeric
        return (named or 0.5) * (ordinal or looks_like_time(column, bool(named)))

    def is_a_property(self, title: str) -> bool:
        """Whether a column is about the user or the item, as an age or a price is, rather than about the pair."""
        return any(self.table[title].is_fixed_by(self.table[self.found[side]]) for side in _OTHER)

    def could_rate(self, title: str) -> bool:
        table, column = self.table, self.table[title]
        if names.is_id(title) or names.has(title, _NEVER_VALUES) or names.is_tag(title) or column.is_constant:
            return False
        if looks_like_time(column, named=False) or self.is_a_property(title):
            return False
        if not column.is_numeric:
            return ladder_of(column.sample) is not None
        counts_up = table.named and self.has_evidence and (np.diff(column.numbers[column.codes]) > 0).all()
        # Among further columns, numbers that are all large are codes or years.
        return not counts_up and (len(table.columns) == 3 or bool(np.nanmin(column.sample.numbers) <= 1000))

    def values(self) -> None:
        """Settle the rating and the kind of event."""
        table, options = self.table, self.options
        named = [title for title in self.free if value_score(table, title)]
        sound = [title for title in named if not self.is_a_property(title)]
        top = best(sound, lambda title: value_score(table, title))
        unnamed = [title for title in self.free if title not in named and self.could_rate(title)]
        values = [self.found["rating"]] if "rating" in self.found else top
        rated = any(names.as_rating(title) for title in values)
        may_be_events = self.is_open("event") and not rated and options.rating is not False
        if may_be_events and (kinds := self.event_column(bool(values))):
            self.found["event"] = kinds
            amounts = [t for t in values or (unnamed if len(self.free) == 1 or not table.named else []) if t != kinds]
            if "rating" not in self.given and events.are_steps(table[kinds].labels):  # then a purchase is a purchase
                amounts = [title for title in amounts if not names.has(title, names.QUANTITY)]
            if amounts or table[kinds].is_numeric:
                raise self.events_or_amounts(kinds, amounts)
        if not self.is_open("rating") or "event" in self.found:
            return
        if top:  # beside a count, stars or a 0/1 label under some other name would change the meaning
            rivals = [] if rated else [title for title in unnamed if is_small_scale(table[title])]
            self.found["rating"] = self.one_of("rating", top + rivals)
        elif named and not unnamed and all(names.as_rating(t) and not table[t].has_fractions for t in named):
            self.found["rating"] = self.one_of("rating", best(named, lambda title: value_score(table, title)))
        elif candidates := unnamed + named:
            alone = not named and len(unnamed) == 1 and (len(self.free) == 1 or not table.named)
            if not alone or (table.named and table[unnamed[0]].is_flag):
                raise Question.among(
                    f"No column of {table.name} is plainly the rating.", "rating", candidates, _NO_RATING
                )
            self.found["rating"] = unnamed[0]

    def event_column(self, has_values: bool) -> str | None:
        """The column that tells views from purchases, by its values or else by its name."""
        table = self.table
        few = [title for title in self.free if 1 < len(table[title].sample.labels) <= events.MOST_KINDS]
        few = [title for title in few if table[title].repeats and not table[title].is_constant]

        def score(title: str) -> float:
            column = table[title].sample
            if ladder_of(column) or self.is_a_property(title):
                return 0
            known = column.share(np.array([bool(events.usual_weight(kind)) for kind in column.labels]))
            if names.has(title, names.ACTION) and names.only(title, names.ACTION | {"type", "name", "kind", "user"}):
                return 1 + known
            if known > 0.3:
                return known
            # With nothing else to go by, a few words that differ from row to row may be kinds in any language.
            alone = len(self.free) == 1 and not names.says_something(title)
            words = not column.is_numeric and len(column.labels) <= MOST_ANSWERS and self.has_evidence
            return 0.1 * (words and not has_values and (alone or names.only(title, {"type", "kind", "status"})))

        return next(iter(best(few, score)), None)

    def events_or_amounts(self, kinds: str, amounts: list[str]) -> Question:
        """A number may mean something else for each kind of event: hours for a play, and 1 for a purchase."""
        column = self.table[kinds]
        labels = column.labels[np.argsort(-column.counts, kind="stable")]
        answers: dict[str, dict[str, Any]] = {}
        for amount in amounts:
            only = {"event": kinds, "rating": amount}
            answers |= {f'Only "{kind}", by "{amount}"': only | {"event_weights": {kind: 1}} for kind in labels}
            answers[f'Use "{amount}", whatever the kind'] = {"event": False, "rating": amount}
        answers["Weigh each row by its kind of event"] = {"event": kinds, "rating": False}
        if column.is_numeric:
            answers[f'"{kinds}" is the rating'] = {"event": False, "rating": kinds}
        return Question(
            f'"{kinds}" of {self.table.name} holds different kinds of event ({listed(labels)}), and one number may not '
            'mean the same for each. Set the "event", "rating" and "event_weights" options.',
            "event",
            answers,
        )
