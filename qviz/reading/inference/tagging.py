"""Columns of a side table become tags: lists, one-hot columns, and attributes with numbers in bands."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from qviz.dataset import Array, no_tags
from qviz.reading import names
from qviz.reading.columns import BLANKS, Column
from qviz.reading.glossary import with_english
from qviz.reading.tables import Table

PLACEHOLDERS = BLANKS | {"unknown", "(no genres listed)", "no genres listed", "(none)", "not specified", "[]"}
AGE_BANDS = (18, 25, 35, 45, 55, 65)
_LONG_TAIL = 10  # times the median, which the largest of a column of votes reaches
_MOST_VALUES = 60  # a column with more is taken for names or free text, not for kinds


def is_category(column: Column) -> bool:
    """Whether the column has few values, each shared by several rows."""
    distinct = (~column.blank_labels).sum()
    return bool(1 < distinct <= min(_MOST_VALUES, column.counts[~column.blank_labels].sum() / 2))


def is_list(column: Column) -> bool:
    """Whether a column's cells hold several values with bars between them."""
    return column.sample.share(np.asarray(column.sample.labels.str.contains("|", regex=False))) > 0.2


def holds_lists(title: str, column: Column) -> bool:
    """Whether some cells would be split into several tags, by any mark."""
    return not split_cells(title, pd.Series(column.labels)).index.is_unique


def item_tags(title: str, column: Column, split: bool = True) -> pd.DataFrame:
    """A frame of row and tag."""
    if column.is_flag:
        tag = title.split("_", 1)[-1] if names.is_tag(title.split("_")[0]) else title
        return _by_row(column, pd.Series(tag, np.flatnonzero(column.yes_labels), "str"))
    labels = pd.Series(column.labels)
    return _by_row(column, split_cells(title, labels) if split else labels)


def votes_column(table: Table, key: Column, title: str, whole: bool = False) -> str | None:
    """The column that says how strongly each row's tag applies, by its name or else by its numbers.

    `key` has the rows' items and `title` names their tags. `whole` allows only whole numbers.
    """
    if key.is_unique:
        return None
    numeric = [other for other in table.columns if other != title and table[other].is_numeric]
    if whole:
        numeric = [other for other in numeric if not (table[other].numbers % 1 > 0).any()]
    named = [other for other in numeric if names.has(other, {"vote", "count", "weight", "relevance"})]
    unknown = [other for other in numeric if not names.says_something(other) and not names.is_id(other)]
    return next(iter(named or [other for other in unknown if _are_counts(table[other], key, table[title])]), None)


def _are_counts(column: Column, items: Column, tags: Column) -> bool:
    """Votes in any language are whole and long-tailed, unlike ranks and ids, and belong to no one item or tag."""
    cells = column.numbers[column.codes]
    cells = cells[np.isfinite(cells)]
    if (cells % 1 > 0).any() or cells.min() < 0 or column.is_unique:
        return False
    long_tailed = cells.max() >= _LONG_TAIL * max(np.median(cells), 1)
    return bool(long_tailed and not column.follows(items) and not column.follows(tags))


def user_tags(title: str, column: Column) -> pd.DataFrame:
    """A frame of row and "Attribute: value"."""
    values = pd.Series(column.labels)
    is_age = names.has(with_english(title), {"age"})
    if column.share(np.isfinite(column.numbers)) > 0.9 and (is_age or len(values) > 10):
        values = _bands(column, is_age)
    elif is_list(column):
        values = split_cells(title, values)
    values = values[~values.str.lower().isin(PLACEHOLDERS - {"none"})]
    return _by_row(column, f"{names.short_attribute(title)}: " + values)


def tidy_tags(frames: Sequence[pd.DataFrame], owner: str) -> pd.DataFrame:
    """One row for each owner and tag, sorted. Spellings that differ in case merge into the commonest."""
    if not frames:
        return no_tags(owner)
    tags = pd.concat(_marked(frames) if owner == "item" else frames, ignore_index=True)
    tags = tags.astype({"owner": "str", "tag": "str"})
    spellings = tags["tag"].value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    usual = pd.Series(spellings, spellings).groupby(spellings.str.lower()).transform("first")
    tags["tag"] = usual.array.take(usual.index.get_indexer(tags["tag"]))
    if "voter" in tags:
        tags = tags.drop_duplicates(["owner", "tag", "voter"])
    if "votes" in tags:
        merged = tags.fillna({"votes": 1}).groupby(["owner", "tag"], as_index=False)["votes"].sum()
        merged = merged.astype({"votes": "int64"})
    else:
        merged = tags[["owner", "tag"]].drop_duplicates().sort_values(["owner", "tag"], ignore_index=True)
    if "curated" in tags:
        merged["curated"] = merged["tag"].isin(tags["tag"][tags["curated"].eq(True)].unique())
    return merged.rename(columns={"owner": owner})


def _marked(frames: Sequence[pd.DataFrame]) -> Sequence[pd.DataFrame]:
    """Where a catalogue's short list of tags meets those that people applied, it is marked, so that it stays whole."""
    if len(frames) < 2:
        return frames
    listed = ["votes" not in frame and frame["tag"].nunique() <= _MOST_VALUES for frame in frames]
    if all(listed):
        return frames
    return [frame.assign(curated=True) if own else frame for frame, own in zip(frames, listed, strict=True)]


def _by_row(column: Column, tags: pd.Series) -> pd.DataFrame:
    """`tags` is indexed by label number, with any number of entries for each."""
    tags = tags.dropna().astype("str").str.replace(r"\s+", " ", regex=True).str.strip()
    tags = tags[~tags.str.lower().isin(PLACEHOLDERS)]
    rows = pd.DataFrame({"row": np.arange(len(column)), "code": column.codes})
    return rows.merge(pd.DataFrame({"code": tags.index.astype(np.int32), "tag": tags.array}))[["row", "tag"]]


def split_cells(title: str, labels: pd.Series) -> pd.Series:
    """The values in cells that hold lists, each with the index of its cell."""
    if labels.str.match(r"\[.*\]$").mean() > 0.5:  # lists as Python or JSON prints them
        lead = r"""["']name["']: """ if labels.str.startswith("[{").any() else ""
        quoted = labels.str.extractall(rf"""{lead}(?P<quote>["'])(?P<tag>.*?)(?P=quote)(?=[,\]}}])""")
        return quoted["tag"].droplevel(1) if len(quoted) else split_cells(title, labels.str.strip("[]"))
    for mark in "|;>,":
        # ">" joins the steps of a category's path, unless it closes markup; ";" also ends an entity such as "&amp;".
        markup = {">": "<", ";": r"&[a-z]{2,4};|&#\d+;"}.get(mark)
        if labels.str.contains(mark, regex=False).any() and not (markup and labels.str.contains(markup).any()):
            parts = labels.str.split(mark, regex=False).explode().astype("str").str.strip()
            # A comma may belong to one name ("Home, Garden & Tools"); the parts of real lists recur.
            if (
                mark != ","
                or names.has(title, {"genre", "tag", "keyword"})
                or title.lower().endswith("s")
                or parts.duplicated().any()
            ):
                return parts
    return labels


def _bands(column: Column, is_age: bool) -> pd.Series:
    numbers = column.numbers
    cells: Array = numbers[column.codes]
    quartiles = np.unique(np.nanquantile(cells, [0.25, 0.5, 0.75], method="higher"))
    edges = np.array(AGE_BANDS) if is_age else quartiles
    gap = int((numbers[np.isfinite(numbers)] % 1 == 0).all())
    inner = [f"{low:.10g}–{high - gap:.10g}" if high - gap > low else f"{low:.10g}" for low, high in pairwise(edges)]
    bands = np.array([f"under {edges[0]:.10g}", *inner, f"{edges[-1]:.10g}+"])
    return pd.Series(bands[np.searchsorted(edges, numbers, side="right")], dtype="str")[np.isfinite(numbers)]
