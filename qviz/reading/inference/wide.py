"""Tables with a column for each item, as surveys give them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from qviz.dataset import Array, InputError
from qviz.reading import names
from qviz.reading.columns import FEWEST_ROWS, Column
from qviz.reading.inference.evidence import has_titles, named_owners, repeating_ids
from qviz.reading.inference.roles import Roles
from qviz.reading.ladders import ladder_of
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.reading.scales import MOST_ANSWERS, declared_missing
from qviz.reading.tables import Table
from qviz.reading.times import looks_like_time
from qviz.words import counted, listed

_NOT_ITEMS = names.ATTRIBUTE | names.PRIVATE | names.SUMMARY | names.TIME | names.ID | names.USER | names.MONEY
_BOOKKEEPING = {"year", "duration", "progress", "finished", "status", "latitude", "longitude"}
_ASIDES = _NOT_ITEMS | _BOOKKEEPING | {"seconds", "group", "rating", "score", "in", "of", "collector", "response"}
_RATEABLE = {"location", "price", "cost", "time", "country", "city", "phone", "email"}  # or facts about people
_FEW = 5  # fewer columns on one scale also occur beside the ids of a long table
_MANY = 12  # so many columns of numbers are no accident, whatever their ranges
_SMALLEST_GRID = 3  # columns; two headers often open alike by chance
_MAIN_GRID = 0.75  # of the columns on one scale; beside a grid this large, the rest are side questions
_GRIDS_OFFERED = 8  # more would not be read in a list of answers
# How survey tools head a column of a grid: "Question [item]", "Question - item", "Q1_2", or a sentence with the item.
_GRID_HEADERS = (r"(.+?)\s*\[", r"(.+?) [-–] ", r"([A-Za-z]+\d+[a-z]?)[_.]\d+$", r"((?:\S+ ){3}\S+) ")


def is_wide(table: Table, options: Options) -> bool:
    """Whether a table has a row for each user (or item), and then a block of columns on one scale."""
    if options.layout or options.item_columns:
        return options.layout in ("wide", None)
    titles = list(table.columns)
    if options.item or options.event or options.rating is not None or (not table.named and len(titles) <= 4):
        return False
    if any(names.as_rating(title) > 1 for title in titles) and len(titles) < 40:
        return False
    key = id_column(table)
    if key and len(table[key].labels) <= 0.8 * len(table):
        return False
    block = item_columns(table, key, options)
    if len(block) < (2 if key else 3) or (len(block) < _FEW and any(map(names.as_count, titles))):
        return False
    if len(block) < _FEW and not set(repeating_ids(table)) <= set(block):
        return False
    users, items = named_owners(table, "user"), named_owners(table, "item", names.NAME)
    # "Beer" may head a column of ratings, but "item" or "beer id" does not.
    if users and any(t not in block or names.is_id(t) or names.has(t, {"item", "product"}) for t in items):
        return False
    about_items = _is_about_items(table, key)
    mostly_block = len(block) > len(titles) / 2
    if all(table[title].is_flag for title in block) and (about_items or not mostly_block):
        return False  # one-hot genres, or facts about people
    alike = _share_values([table[title].sample for title in block])
    return alike and mostly_block if about_items else alike or len(block) >= _MANY


def may_be_wide(table: Table, options: Options) -> bool:
    """Whether it is worth asking if a table that fails as a long one has a column for each item."""
    key = id_column(table)
    if key and not table[key].is_unique:
        return False
    return not has_titles(table, key) and len(item_columns(table, key, options)) > 1


def roles(table: Table, options: Options, given: dict[str, str]) -> Roles:
    """The roles in a wide table. `given` has the columns that the options name, by role."""
    key = None if options.user is False else given.get("user") or id_column(table)
    chosen = [table.require(title, "item_columns") for title in options.item_columns or ()]
    alike = chosen or _on_a_shared_scale(table, key, options)
    if not alike:
        raise InputError(f'{table.name} has no columns of ratings. Set the "item_columns" option.')
    in_rows = bool(key and names.as_owner(key, "item"))
    block = chosen or _main_grid(table, key, alike)
    if not block and not in_rows:
        _check_grids(table, key, alike)
    taken = dict.fromkeys(block or alike)
    others = tuple(title for title in alike if title not in taken)
    time = given.get("time")
    return Roles("wide", key, time=time, item_columns=tuple(taken), items_in_rows=in_rows, other_questions=others)


def _is_about_items(table: Table, key: str | None) -> bool:
    return bool(key and names.as_owner(key, "item")) or has_titles(table, key)


def _share_values(columns: Sequence[Column]) -> bool:
    """Ids, years and prices are numbers too, but only ratings leave gaps or keep to one range."""
    if not columns[0].is_numeric or len(columns[0]) < 10:
        return True
    unrated = [column.counts[column.blank_labels | (column.numbers == 0)].sum() / len(column) for column in columns]
    tops = np.array([np.nanmax(np.abs(column.numbers), initial=0) for column in columns])
    one_range = np.quantile(tops, 0.9) <= 1.7 * np.quantile(tops, 0.1)  # a column of five stars may reach only three
    few_values = max(len(column.labels) for column in columns) <= MOST_ANSWERS
    gaps = min(unrated) if len(columns) < _FEW else np.median(unrated)
    return bool(gaps > 0.1 or (one_range and (few_values or len(columns) > 3)))


def id_column(table: Table) -> str | None:
    """The column that tells the rows apart, if there is one."""
    titles = list(table.columns)
    first = table[titles[0]]
    for title in sorted(titles[:20], key=lambda title: -names.as_owner(title, "user")):
        says_so = names.as_owner(title, "user") or names.key(title) in ("id", "name")
        says_so = says_so or (names.is_id(title) and names.only(title, names.ID | names.RECORD))
        if says_so and not table[title].empty.any() and (title == titles[0] or table[title].is_unique):
            return title
    if first.is_numeric:
        # A few distinct numbers under an ordinary name may just as well be ratings.
        unnamed = titles[0] == "column 1" and table.named
        labelled = unnamed or names.is_id(titles[0]) or names.as_owner(titles[0], "item")
        whole = (first.numbers % 1 == 0).all()
        counts_up = len(table) > 2 and (np.diff(first.numbers[first.codes]) == 1).all()
        return titles[0] if first.is_unique and (labelled or counts_up or (whole and len(table) > 11)) else None
    distinct = len(first.labels) > 0.8 * len(table) and not ladder_of(first.sample)
    return titles[0] if distinct and not looks_like_time(first, named=False) else None


def item_columns(table: Table, user: str | None, options: Options) -> list[str]:
    """The columns that are likeliest to be items."""
    alike = _on_a_shared_scale(table, user, options)
    return _main_grid(table, user, alike) or alike


def _on_a_shared_scale(table: Table, user: str | None, options: Options) -> list[str]:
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
        return _on_one_scale(table, _without_tally(table, block, options), options)
    return block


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
    if names.is_id(title) and names.has(title, {"id"}):
        return True
    if names.only(title, _RATEABLE):
        sample = table[title].sample
        return not ladder_of(sample) and sample.share(np.abs(sample.numbers) <= 10) < 0.9
    if names.has(title, _NOT_ITEMS | _BOOKKEEPING) and names.only(title, _ASIDES):
        return True
    about_them = re.search(r"(?i)\b(your (age|gender|income|zip)|how old|how many)\b", title)
    return bool(about_them) or looks_like_time(table[title], named=False)


def _on_one_scale(table: Table, block: list[str], options: Options) -> list[str]:
    """Drop a column of years or totals: even its small values are beyond the others' largest."""
    samples = [table[title].sample for title in block]
    numbers = [column.numbers[np.isfinite(column.numbers) & ~declared_missing(column, options)] for column in samples]
    top = np.sort([np.abs(values).max(initial=0) for values in numbers])[(len(block) - 1) // 2]
    keep = [len(values) < 3 or values.min() <= max(2 * top, 10) for values in numbers]
    return [title for title, kept in zip(block, keep, strict=True) if kept]


def _without_tally(table: Table, block: list[str], options: Options) -> list[str]:
    """Drop a first or last column that says how many of the others each row has rated."""
    ends = [title for title in (block[0], block[-1]) if not table[title].sample.is_constant]
    if len(table) < FEWEST_ROWS or not ends:
        return block

    def is_rated(title: str) -> Array:
        column = table[title].sample
        return np.asarray(np.isfinite(column.numbers) & ~declared_missing(column, options))[column.codes]

    n_rated = sum(map(is_rated, block))
    for end in ends:
        column = table[end].sample
        if (column.numbers[column.codes] == n_rated - is_rated(end)).all():
            return [title for title in block if title != end]
    return block


def _question(table: Table, title: str) -> str:
    """What a column's header has in common with the rest of its grid, if it is in one."""
    openings = (match[1] for pattern in _GRID_HEADERS if (match := re.match(pattern, title)))
    return table.questions.get(title) or next(openings, "")


def _grids(table: Table, titles: Sequence[str]) -> dict[str, list[str]]:
    """The columns under each question that has several, the largest grid first."""
    grids: dict[str, list[str]] = {}
    for title in titles:
        grids.setdefault(_question(table, title), []).append(title)
    by_size = sorted(grids.items(), key=lambda grid: -len(grid[1]))
    return {question: grid for question, grid in by_size if question and len(grid) >= _SMALLEST_GRID}


def _whole_grid(table: Table, user: str | None, question: str) -> list[str]:
    """Every column under a question, even one such as "Price" that would not be an item by itself."""
    return [title for title in table.columns if title != user and _question(table, title) == question]


def _main_grid(table: Table, user: str | None, alike: list[str]) -> list[str]:
    """The grid that holds most of the columns on one scale, if one does."""
    for question, grid in _grids(table, alike).items():
        if len(grid) >= _MAIN_GRID * len(alike):
            return _whole_grid(table, user, question)
    return []


def _check_grids(table: Table, user: str | None, alike: list[str]) -> None:
    """Ask, where most of the columns on one scale are in grids, and none is the main one."""
    grids = _grids(table, alike)
    if sum(map(len, grids.values())) <= len(alike) / 2:
        return
    offered = {question: _whole_grid(table, user, question) for question in list(grids)[:_GRIDS_OFFERED]}
    answers = {f'"{q}" ({counted(len(grid), "column")})': {"item_columns": grid} for q, grid in offered.items()}
    raise Question(
        f"The columns of {table.name} answer different questions, such as {listed(grids)}, so it is not clear which "
        'are the items. Set the "item_columns" option.',
        "item_columns",
        answers | {f"All {len(alike):,} columns": {"item_columns": alike}},
    )
