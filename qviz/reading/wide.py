"""Tables with a column for each item, as surveys give them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from qviz.reading import names
from qviz.reading.scales import MOST_ANSWERS, ladder_of
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time

_NOT_ITEMS = names.ATTRIBUTE | names.PRIVATE | names.SUMMARY | names.TIME | names.ID | names.USER | names.MONEY
_BOOKKEEPING = {"year", "duration", "progress", "finished", "siblings", "children"}
_ASIDES = _NOT_ITEMS | _BOOKKEEPING | {"seconds", "group", "rating", "score", "in", "of", "latitude", "longitude"}
_RATEABLE = {"location", "price", "cost", "time", "country", "city", "phone", "email"}  # or facts about people


def id_column(table: Table) -> str | None:
    """The column that tells the rows apart, if there is one."""
    titles = list(table.columns)
    first = table[titles[0]]
    for title in sorted(titles[:20], key=lambda title: -names.as_owner(title, names.USER)):
        says_so = names.as_owner(title, names.USER) or names.key(title) in ("id", "name", "responseid")
        if says_so and not table[title].empty.any() and (title == titles[0] or table[title].is_unique):
            return title
    if first.is_numeric:
        # A few distinct numbers under an ordinary name may just as well be ratings.
        unnamed = titles[0] == "column 1" and table.named
        labelled = unnamed or names.is_id(titles[0]) or names.as_owner(titles[0], names.ITEM)
        whole = (first.numbers % 1 == 0).all()
        counts_up = len(table) > 2 and (np.diff(first.numbers[first.codes]) == 1).all()
        return titles[0] if first.is_unique and (labelled or counts_up or (whole and len(table) > 11)) else None
    distinct = len(first.labels) > 0.8 * len(table) and not ladder_of(first.sample)
    return titles[0] if distinct and not looks_like_time(first, named=False) else None


def item_columns(table: Table, user: str | None) -> list[str]:
    """The largest group of columns that share a scale or a set of answers."""
    groups: dict[object, list[str]] = {}
    vocabularies: list[set[str]] = []
    for title, column in table.columns.items():
        if title == user or _is_aside(title, table):
            continue
        # A sample could miss the few ratings of an item that is rarely rated.
        sample = column if column.sample.blank_labels.all() else column.sample
        words = set(sample.labels[~sample.blank_labels].str.lower())
        if not words:
            continue
        if sample.share(np.isfinite(sample.numbers)) >= 0.5:
            groups.setdefault("numbers", []).append(title)
        elif len(words) <= MOST_ANSWERS:
            ladder = ladder_of(sample) or {}
            shared = next((v for v in vocabularies if len(words & v) >= len(words) / 2), None)
            if shared is None:
                vocabularies.append(shared := set())
            shared |= words | set(ladder)
            groups.setdefault(id(shared), []).append(title)
    block = max(groups.values(), key=len, default=[])
    if block is groups.get("numbers"):
        block = _on_one_scale(table, block)
    return _asked_alike(block, [title for title in table.columns if title != user])


def item_names(titles: Sequence[str]) -> list[str]:
    """The headers less the wording that they all share."""
    bracketed = [re.fullmatch(r".+\[(.+)\]", title) for title in titles]
    short = [match[1] for match in bracketed if match]
    if len(short) < len(titles):
        split = [title.rstrip(".:?!").split() for title in titles]
        before = _shared_words(split)
        after = _shared_words([words[::-1] for words in split])
        # A word or two in common ("Item 1", "Star Wars IV") is part of the name, unless it is a prompt.
        prompt = before and (split[0][before - 1][-1] in ":-–" or names.has(split[0][0], names.RATING - {"star"}))
        if before + after < 3 and not prompt and not all(title.endswith("?") for title in titles):
            return list(titles)
        short = [" ".join(words[before : len(words) - after]).strip(" .:?-–") for words in split]
    return short if all(short) and len(set(short)) == len(titles) else list(titles)


def _shared_words(titles: list[list[str]]) -> int:
    """How many words all titles open with."""
    return int(np.cumprod([len(set(words)) == 1 for words in zip(*titles, strict=False)]).sum())


def _is_aside(title: str, table: Table) -> bool:
    """Whether a column says something about the person or the row, rather than about an item."""
    if names.only(title, _RATEABLE):
        sample = table[title].sample
        return not ladder_of(sample) and sample.share(np.abs(sample.numbers) <= 10) < 0.9
    if names.has(title, _NOT_ITEMS | _BOOKKEEPING) and names.only(title, _ASIDES):
        return True
    about_them = re.search(r"(?i)\b(your (age|gender|income|zip)|how old|how many)\b", title)
    return bool(about_them) or looks_like_time(table[title], named=False)


def _on_one_scale(table: Table, block: list[str]) -> list[str]:
    """Drop a column of years or totals: even its small values are beyond the others' largest."""
    numbers = [table[title].sample.numbers for title in block]
    finite = [values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1) for values in numbers]
    top = np.sort([np.abs(values).max() for values in finite])[(len(block) - 1) // 2]
    keep = [len(values) < 3 or values.min() <= 2 * top or values.min() <= 10 for values in finite]
    if not table.named and len(block) > 4 and _counts_the_rest(table, block):
        keep[0] = False
    return [title for title, kept in zip(block, keep, strict=True) if kept]


def _counts_the_rest(table: Table, block: list[str]) -> bool:
    """Whether the first column only says how many items each row rated, whatever marks the unrated."""
    first, *rest = (table[title].sample.numbers[table[title].sample.codes] for title in block)
    cells = np.nan_to_num(np.array(rest), nan=np.inf)
    return any(((cells != mark).sum(axis=0) == first).all() for mark in (cells.max(), cells.min()))


def _asked_alike(block: list[str], titles: list[str]) -> list[str]:
    """Where most headers open with the same question, other questions on a like scale are not items."""

    def opening(title: str) -> tuple[str, ...]:
        return tuple(title.split()[:4])

    common = Counter(opening(title) for title in block if len(title.split()) > 4).most_common(1)
    if not common or common[0][1] < max(3, 0.75 * len(block)):
        return block
    return [title for title in titles if opening(title) == common[0][0]]
