"""What a column's name and cells say about it, whatever the table's layout turns out to be."""

import numpy as np

from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.ladders import ladder_of
from qviz.reading.scales import MOST_ANSWERS
from qviz.reading.tables import Table


def named_owners(table: Table, side: str, at_least: int = names.HINT) -> list[str]:
    """The columns named as the "user" or the "item", the most plainly named first."""
    found = [title for title in table.columns if names.as_owner(title, side) >= at_least]
    return sorted(found, key=lambda title: -names.as_owner(title, side))


def may_be_an_id(title: str) -> bool:
    """Any column whose name does not say that it is something else."""
    if any(names.as_owner(title, side) for side in names.OWNERS):
        return True
    if names.is_id(title):
        return not names.has(title, names.PRIVATE | names.ATTRIBUTE | names.TAG)
    return (names.has(title, {"name"}) and not names.is_tag(title)) or not names.says_something(title)


def repeating_ids(table: Table) -> list[str]:
    """The columns that look like the users or items of a long table: too many values for a scale, and recurring."""
    many = [title for title in filter(may_be_an_id, table.columns) if len(table[title].sample.labels) > MOST_ANSWERS]
    return [title for title in many if not table[title].has_fractions and table[title].repeats]


def has_titles(table: Table, key: str | None) -> bool:
    """Whether each row has the name of another item, besides its key."""
    named = [table[title] for title in named_owners(table, "item") if title != key]
    return any(not column.is_numeric and not column.repeats for column in named)


def value_score(table: Table, title: str) -> float:
    """From 1 up for a column named as a rating, and less for a count, if its cells fit the name."""
    plainness, column = names.as_rating(title), table[title]
    if not plainness and not names.as_count(title):
        return 0
    if column.sample.blank_labels.all() and column.blank_labels.all():
        return 0.05 * (plainness != 1)  # reported as empty, rather than passed over
    if column.is_numeric or ladder_of(column.sample):
        return plainness or names.as_count(title) / 3
    # Words under a plain name are answers, but a "note" may be free text and a "label" a record company.
    few = 1 < len(column.sample.labels) <= MOST_ANSWERS and not column.is_unique
    return plainness if plainness > 1 else 0.1 * (plainness and few and not names.has(title, {"note", "label"}))


def is_small_scale(column: Column) -> bool:
    """Whether a column holds a few small numbers, as stars and 0/1 labels are."""
    numbers = column.sample.numbers
    return column.is_numeric and 1 < len(numbers) <= 22 and np.nanmax(np.abs(numbers)) <= 10  # half steps up to 10
