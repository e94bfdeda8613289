"""Reading another model's answers: scores, ranks, or one list in each row."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Array, Dataset, InputError, Side
from qviz.evaluation.task import CODE_COLUMN, CODE_PATTERN
from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.formats.files import Part
from qviz.reading.single_table import as_numbers, mostly_among, open_table, unpacked
from qviz.reading.tables import Table
from qviz.words import counted, listed

RANK_WORDS = {"rank", "ranking", "position", "pos", "place", "order"}
# The plainer words come first, since a table of predictions may also have a column of true ratings.
SCORE_WORDS = (
    {"prediction", "predictions", "predicted", "pred", "est", "estimate"},
    {"score"},
    {"rating", "value", "affinity", "relevance", "probability", "similarity"},
)
DISTANCE_WORDS = {"distance", "dist"}  # what nearest-neighbour libraries give, where lower is better
INDEX_TITLES = ("column 1", "Unnamed: 0", "index")  # of the row numbers that pandas writes before a table
NUMPY_SCALAR = r"np\.\w+\(([^()]*)\)"  # how NumPy prints a number within a list, as in "np.int64(7)"
SCORED_ENTRY = r"[(\[]([^,()\[\]]+),\s*-?\d+(?:\.\d*)?(?:e[-+]?\d+)?[)\]]"  # as in "[(7, 0.9), (3, 0.8)]"
FORMS = {
    "ranking": "Give the columns user, item and score; or user, item and rank; or a user and their list in each row.",
    "rating": "Give the columns user, item and score, where the score is the predicted rating.",
}


@dataclass(frozen=True, eq=False)
class Submission:
    """Distinct pairs of known ids, by row number and in order, each with a value. A higher value comes first."""

    name: str
    user_rows: Array
    item_rows: Array
    values: Array
    codes: tuple[str, ...]  # of the splits that it says it is for
    notes: tuple[str, ...]  # how it was read, and what was left out


@dataclass(frozen=True, eq=False)
class _Cells:
    users: Column
    items: Column
    values: Array
    how: str


def read_submission(name: str, source: Part, data: Dataset, goal: str) -> Submission:
    """Read a table of another model's answers, and match its ids to the data's.

    Raises:
        InputError: If the table is in no known form, or its users or items are not those of the data.
    """
    table = open_table(source, data.users.index)
    code = table.find(CODE_COLUMN)
    cells = _cells(table, [title for title in table.columns if title != code], data, goal)
    notes = [f"Read as {cells.how}.", *table.notes]
    rows: dict[Side, Array] = {}
    columns: dict[Side, Column] = {"users": cells.users, "items": cells.items}
    for side, column in columns.items():
        known = data.rows(side, column.labels)
        unknown, example = column.labels[known < 0], data.ids(side)[0]
        if len(unknown) > len(known) / 2:
            are_names = unknown.isin(data.names(side)).mean() > 0.5
            remedy = "These are names, so put the ids in their place." if are_names else FORMS[goal]
            raise InputError(
                f"{len(unknown):,} of the {counted(len(known), side)} in {table.name} are not in the data, such as "
                f'{listed(unknown[:3])}. The data\'s ids look like "{example}". {remedy}'
            )
        if len(unknown):
            notes.append(f"Left out {counted(len(unknown), side)} that the data lacks: {listed(unknown, 3)}.")
        rows[side] = known[column.codes]
    numeric = ~np.isnan(cells.values)
    if not numeric.all():
        notes.append(f"Left out {counted((~numeric).sum(), 'row')} with no number.")
    usable = np.flatnonzero(numeric & (rows["users"] >= 0) & (rows["items"] >= 0))
    if not len(usable):
        raise InputError(f"No row of {table.name} has a known user, a known item and a number. {FORMS[goal]}")
    _, first = np.unique(data.n_items * rows["users"][usable].astype(np.int64) + rows["items"][usable], True)
    if len(first) < len(usable):
        notes.append(f"Left out {counted(len(usable) - len(first), 'repeat')} of a pair; the first counts.")
    kept = usable[first]
    codes = tuple(label for label in table[code].labels if re.fullmatch(CODE_PATTERN, label)) if code else ()
    return Submission(name, rows["users"][kept], rows["items"][kept], cells.values[kept], codes, tuple(notes))


def _cells(table: Table, titles: list[str], data: Dataset, goal: str) -> _Cells:
    """Columns go by their names where those say enough, and otherwise by what they hold and by their order."""
    user = _owner(titles, "user") or titles[0]
    others = [title for title in titles if title != user and not (title == titles[0] and title in INDEX_TITLES)]
    if not others:
        raise InputError(f"{table.name} has no items. {FORMS[goal]}")
    users, item = table[user], _owner(others, "item")
    rank = next((title for title in others if RANK_WORDS.intersection(names.words(title)[-1:])), None)
    unranked = [title for title in others if title != rank]
    score = next((title for words in SCORE_WORDS for title in unranked if names.has(title, words)), None)
    if users.is_unique and _is_matrix(table, others, data):
        return _matrix(table, users, others)
    if goal == "ranking" and users.is_unique:
        if item and not mostly_among(table[item], data.items.index):
            return _lists(users, [table[item]], data)
        if not (item and (score or rank)):
            after = titles[titles.index(user) + 1 :] or others
            return _lists(users, [table[title] for title in after], data)
    if goal == "ranking" and not (rank or score):
        # Ranks are often valid ids too, so the first column holds the items unless the next one can.
        first = item or next((title for title in others[1:2] if _lists_items(table[title], users, data)), others[0])
        rank = next((title for title in others if title != first and _counts_up(table[title], users)), None)
    unnamed = [title for title in others if title not in (score, rank)] or others
    item = item or next((title for title in unnamed if mostly_among(table[title], data.items.index)), unnamed[0])
    items, rest = table[item], [title for title in others if title != item]
    if goal == "ranking" and rank:
        return _Cells(users, items, -as_numbers([table[rank]])[:, 0], f'ranks, from "{rank}"')
    if goal == "ranking" and not rest:
        return _Cells(users, items, -np.arange(len(table), dtype=float), "lists in the order of the rows")
    if not score and (len(rest) != 1 or rank):
        raise InputError(f"None of the columns {listed(titles)} of {table.name} is named as the score. {FORMS[goal]}")
    score = score or rest[0]
    values = as_numbers([table[score]])[:, 0]
    if goal == "ranking" and names.has(score, DISTANCE_WORDS):
        return _Cells(users, items, -values, f'distances, from "{score}", the lowest first')
    return _Cells(users, items, values, f'scores, from "{score}"')


def _is_matrix(table: Table, titles: list[str], data: Dataset) -> bool:
    """Whether the columns are items and hold scores. Those of a list's places, 1, 2, 3…, hold items instead."""
    headed_by_items = len(titles) > 1 and (data.rows("items", titles) >= 0).mean() > 0.5
    return bool(headed_by_items and not mostly_among(table[titles[0]], data.items.index))


def _matrix(table: Table, users: Column, titles: list[str]) -> _Cells:
    values = as_numbers([table[title] for title in titles])
    rows, columns = np.nonzero(~np.isnan(values))
    owners, items = Column.of(users.codes[rows], users.labels), Column.of(columns, pd.Index(titles, dtype="str"))
    return _Cells(owners, items, values[rows, columns], "scores, with a row for each user and a column for each item")


def _owner(titles: list[str], side: str) -> str | None:
    best = max(titles, key=lambda title: names.as_owner(title, side))
    return best if names.as_owner(best, side) else None


def _lists_items(column: Column, users: Column, data: Dataset) -> bool:
    """Whether the column holds item ids, none of them twice for one user, and is no count of places."""
    repeats = pd.DataFrame({"user": users.codes, "item": column.codes}).duplicated().any()
    return not repeats and mostly_among(column, data.items.index) and not _counts_up(column, users)


def _counts_up(column: Column, users: Column) -> bool:
    """Whether each user's values are 1, 2, 3… or 0, 1, 2…, in any order."""
    values = as_numbers([column])[:, 0]
    places = pd.Series(values).groupby(users.codes).rank(method="first").to_numpy()
    return bool((values == places).all() or (values == places - 1).all())


def _lists(users: Column, columns: list[Column], data: Dataset) -> _Cells:
    """Each row holds a list: in several columns, or packed into one."""
    if len(columns) == 1 and not mostly_among(columns[0], data.items.index):
        rows, items = unpacked(_bare(columns[0]))
    else:
        rows, items = np.tile(np.arange(len(users)), len(columns)), Column.joined(columns)
    filled = ~items.empty
    places = np.flatnonzero(filled).astype(float)  # within a list, later entries come later in both forms
    return _Cells(Column.of(users.codes[rows[filled]], users.labels), items.take(filled), -places, "one list a row")


def _bare(lists: Column) -> Column:
    """Lists as Python prints them, without NumPy's type names, and without the scores in pairs of an item and one."""
    texts = pd.Series(lists.texts).str.replace(NUMPY_SCALAR, r"\1", regex=True)
    has_pairs = texts.str.match(r"\[\s*[(\[]")
    texts = texts.mask(has_pairs, texts.str.replace(SCORED_ENTRY, r"\1", regex=True))
    return Column(pa.array(texts, pa.large_string()))
