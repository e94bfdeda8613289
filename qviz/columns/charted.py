"""Which columns are worth a chart unasked: those that say something, and something that the others do not."""

import numpy as np
import pandas as pd

from qviz.columns.column import Column
from qviz.columns.table import columns
from qviz.dataset import Dataset, Side
from qviz.ids import among
from qviz.memo import remembered
from qviz.numerics.sampling import sample
from qviz.reading import names
from qviz.reading.glossary import with_english

CHARTED = 4  # by default; about as tall as the map
LEAST_FILLED = 0.2  # of the rows; a chart of fewer says little about the whole
MOST_ALIKE = 0.95  # of the rows may share one value, before the column is as good as constant
SAME_STORY = 0.7  # rank correlation from which a number adds little to one that is already charted
COMPARED = 5000  # rows, for that correlation


@remembered
def informative(data: Dataset, side: Side) -> list[str]:
    """The names of the columns that tell rows apart, the most telling first. No number repeats an earlier one."""
    known, found = list(columns(data, side).values()), list[Column]()
    for column in sorted((each for each in known if _worth(each) > 0), key=_worth, reverse=True):
        if not _repeats_columns(column, known) and not any(_correlated(column, earlier) for earlier in found):
            found.append(column)
    return [column.name for column in found]


def most_telling_first(data: Dataset, side: Side) -> list[Column]:
    """All of a side's columns, in the order for a menu or a card: the `informative` ones, and ids and links last."""
    known = columns(data, side)
    ordered = (known[name] for name in dict.fromkeys([*informative(data, side), *known]))
    return sorted(ordered, key=lambda column: column.kind == "code")


def charted(data: Dataset, side: Side) -> list[str]:
    """The few columns to chart by default. None is private, since the map is often on a big screen."""
    return [name for name in informative(data, side) if not columns(data, side)[name].private][:CHARTED]


def _worth(column: Column) -> float:
    """Tags, times, prices and ages are what people ask about first; then categories; then other numbers."""
    if not column.countable or column.filled.mean() < LEAST_FILLED:
        return 0
    sizes = column.groups.sizes
    if len(sizes) < 2 or (sizes.max() > MOST_ALIKE * column.filled.sum() and not column.groups.several):
        return 0
    if column.origin != "own":
        return 3 if column.origin == "tags" else 1
    if column.values is not None:
        if np.mean(column.values.labels[:COMPARED].str.isdigit()) > 0.5:
            return 0  # ids of brands or shelves, which nobody can read
        if names.is_tag(column.name):
            return 3
        return 2 + 0.4 * column.filled.mean() * (1 - sizes.max() / sizes.sum() > 0.4)
    if column.style.form == "year":
        return 2.7
    priced = names.has(with_english(column.name), {"price"}) or bool(column.style.prefix)
    return 2.6 if priced or column.style.form == "age" else 0.5


def _repeats_columns(column: Column, known: list[Column]) -> bool:
    """Whether these are tags that were all made from the data's own columns, such as brand and category."""
    if column.origin != "tags":
        return False
    own = [each.values.labels for each in known if each.origin == "own" and each.values is not None]
    return bool(own) and bool(among(column.groups.labels, own[0].append(own[1:])).all())


def _correlated(one: Column, other: Column) -> bool:
    if one.numbers is None or other.numbers is None:
        return False
    rows = np.flatnonzero(one.filled & other.filled)
    rows = rows[sample(len(rows), COMPARED)]
    ranks = pd.DataFrame({"one": one.numbers[rows], "other": other.numbers[rows]}).corr("spearman")
    return bool(abs(ranks.to_numpy()[0, 1]) > SAME_STORY)
