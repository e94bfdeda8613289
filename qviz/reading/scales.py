"""What the cells of a rating column are worth, and on which scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from qviz.dataset import Array, InputError, Scale
from qviz.reading import names
from qviz.reading.columns import Column, number_texts, to_numbers
from qviz.reading.ladders import ladder_of, plain_words, rung_words
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.words import counted, listed

MOST_ANSWERS = 12  # more different words than this are hardly answers to one question
Locate = Callable[[Array], str]


def declared_missing(column: Column, options: Options) -> Array:
    """Which labels the "missing" option names."""
    if not options.missing:
        return np.zeros(len(column.labels), bool)
    missing = pd.Index(options.missing, dtype="str")
    as_words = np.asarray(plain_words(column.labels).isin(plain_words(missing)))
    return np.asarray(as_words | np.isin(column.numbers, to_numbers(number_texts(missing), ".")))


def interpret(column: Column, name: str, options: Options, where: Locate, notes: list[str]) -> tuple[Array, Scale]:
    """The value of each label, NaN for "not rated". `where` locates the rows that a mask of labels picks."""
    declared = declared_missing(column, options)
    given = options.scale if isinstance(options.scale, tuple) else ()
    order = (
        {word: n for n, word in enumerate(plain_words(pd.Index(given)))}
        if given and isinstance(given[0], str)
        else None
    )
    rated = ~declared & (~column.blank_labels | np.asarray(plain_words(column.labels).isin(order or ())))
    if not rated.any():
        raise InputError(f'Every cell of {name} is empty or missing. Check the "rating" and "missing" options.')
    numeric = column.counts[rated & np.isfinite(column.numbers)].sum() >= column.counts[rated].sum() / 2
    if order or options.scale == "answers" or not numeric:
        return _from_words(column, name, rated, order, options, where, notes)
    values = np.where(rated, _numbers(column.labels.where(rated, ""), name, options.decimal), np.nan)
    if (odd := rated & np.isnan(values)).any():
        raise _ask(column, odd, f"is not a number, unlike the rest of {name}", options, where)
    distinct, position = np.unique(values[rated], return_inverse=True)
    counts = np.bincount(position, column.counts[rated])
    low, high = float(distinct[0]), float(distinct[-1])
    if options.scale == "counts" or (options.scale is None and _are_counts(name, distinct, counts)):
        return values, Scale("counts", low, high)
    if given:
        low, high = float(given[0]), float(given[1])
        off = (values < low) | (values > high)
    else:
        off = np.isin(values, _far_off(distinct, counts) if options.scale is None else [])
    if off.any():
        rest = values[rated & ~off]
        span = (low, high) if given else (rest.min(), rest.max())
        others = {"They are ratings": {"scale": "ratings"}, "They are counts": {"scale": "counts"}}
        problem = f"lies outside the ratings of {span[0]:g} to {span[1]:g} in {name}"
        raise _ask(column, off, problem, options, where, others)
    if low == 0 and len(distinct) > 3 and distinct[0] == 0 and counts[0] > max(2 * counts[1], counts.sum() / 50):
        notes.append(
            f"{counts[0] / counts.sum():.0%} of the ratings are 0 ({counts[0]:,.0f}), and count as the lowest "
            'rating. If 0 means "not rated", add it to the "missing" option.'
        )
    steps = (s for s in (1, 0.5, 0.25, 0.1) if np.allclose((distinct - low) / s, np.round((distinct - low) / s), 0))
    step = float(given[2] if len(given) == 3 else next(steps, 0))
    if not given and 1 < low < high:
        # Were the lowest value found taken for the bottom of the scale, a list of 4s and 5s would be half dislikes.
        if high <= 10:
            low, high = 1.0, max(high, 5.0)
            step = step if step and (distinct[0] - low) / step == round((distinct[0] - low) / step) else 0.0
        notes.append(
            f"The ratings run from {distinct[0]:g} to {distinct[-1]:g}, and were taken to be on a scale from {low:g} "
            f'to {high:g}, whose bottom is a dislike. If that is wrong, set the "scale" option.'
        )
    return values, Scale("ratings", low, high, step)


def _numbers(labels: pd.Index, name: str, decimal: str | None) -> Array:
    fractions = labels[labels.str.contains(r"\d\s*(?:/|of)\s*\d")]
    if len(tops := fractions[~fractions.str.replace(r".*(?:/|of)\s*(\d+).*", r"\1", regex=True).duplicated()]) > 1:
        raise InputError(f"{name} mixes scales, as in {listed(tops)}. Put all ratings on one scale.")
    texts = number_texts(labels)
    if decimal:
        return to_numbers(texts, decimal)
    point, comma = to_numbers(texts, "."), to_numbers(texts, ",")
    doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma)
    if not doubtful.any():
        return np.asarray(np.fmax(point, comma))
    if np.isnan(point).sum() != np.isnan(comma).sum():
        return min(point, comma, key=lambda numbers: np.isnan(numbers).sum())
    # 1,234 among counts is a thousand and more, and 4.125 among ratings is four and a bit.
    if texts[doubtful].str.contains(",").all() == bool(names.as_count(name)):
        return point
    raise Question(
        f'"{labels[doubtful][0]}" in {name} may be {point[doubtful][0]:g} or {comma[doubtful][0]:g}. '
        'Set the "decimal" option to "." or ",".',
        "decimal",
        {"Decimal point": {"decimal": "."}, "Decimal comma": {"decimal": ","}},
    )


def _are_counts(name: str, distinct: Array, counts: Array) -> bool:
    """Counts go by their name or by their long tail, which no rating scale has."""
    if names.as_count(name):
        return True
    middle, top = distinct[np.searchsorted(np.cumsum(counts) / counts.sum(), [0.5, 0.97])]
    ceiling = 100 if names.as_rating(name) else 10
    return bool(len(distinct) > 15 and distinct[0] >= 0 and distinct[-1] > ceiling and top > 4 * middle)


def _far_off(distinct: Array, counts: Array) -> Array:
    """Values beyond a gap at least as wide as all the rest, or a lone negative code among stars."""
    for cut in range(max(2, len(distinct) // 2), len(distinct)):
        gap, span = distinct[cut] - distinct[cut - 1], distinct[cut - 1] - distinct[0]
        # A handful of ratings may well have such a gap, and so has a scale of 0, 5, 10.
        far = gap >= span * (1 if cut > 2 else 2) and counts[:cut].sum() >= 20
        if distinct[cut] > 5 and (far or (gap >= 5 * span and distinct[cut] > 10)):
            return distinct[cut:]
    if len(distinct) == 2 and distinct[0] > 0 and distinct[1] in (99, 999):
        return distinct[1:]
    if len(distinct) > 2 and distinct[0] < 0:
        lone = distinct[1] >= 0 and distinct[-1] >= 5 and distinct[0] in (-1, -9) and counts.sum() >= 20
        if lone or -distinct[0] > max(2 * abs(distinct[1]), 1.5 * distinct[-1], 5):
            return distinct[:1]
    return distinct[:0]


def _from_words(
    column: Column,
    name: str,
    rated: Array,
    order: dict[str, int] | None,
    options: Options,
    where: Locate,
    notes: list[str],
) -> tuple[Array, Scale]:
    if options.scale not in (None, "answers", "ratings") and not order:
        raise InputError(f'{name} holds words, such as {listed(column.labels[rated], 3)}. Change the "scale" option.')
    ladder = None if order or options.scale == "answers" else ladder_of(column.take(rated[column.codes]))
    words = rung_words(column.labels) if ladder else plain_words(column.labels)
    rungs = order or ladder
    if rungs is None:
        rungs = {word: n for n, word in enumerate(sorted(set(words[rated])))}
        if len(rungs) > MOST_ANSWERS and options.scale != "answers":
            raise Question(
                f"{name} holds {len(rungs):,} different texts, such as {listed(column.labels[rated], 3)}. "
                'Set the "rating" option to another column, or the "scale" option to "answers".',
                "scale",
                {"They are answers": {"scale": "answers"}, "Count each row once": {"rating": False}},
            )
    found = np.where(rated, words.map(lambda word: rungs.get(word, np.nan)).to_numpy(float), np.nan)
    if (odd := rated & np.isnan(found)).any():
        others = {"The answers have no order": {"scale": "answers"}}
        raise _ask(column, odd, f"has no place among the other words of {name}", options, where, others)
    # A rung goes by the data's own word for it, or else by its first.
    called = {rung: word for word, rung in reversed(rungs.items())}
    called |= {rung: min(column.labels[found == rung]) for rung in called if (found == rung).any()}
    labels = tuple(map(str, options.scale or ())) if order else tuple(called[rung] for rung in sorted(called))
    how = "as ratings, from low to high" if order or ladder else "as answers with no order"
    notes.append(f"Read the words {how}: {listed(labels, MOST_ANSWERS)}.")
    if ladder and np.nanmin(found) == np.nanmax(found) >= len(labels) / 2:  # the same approval throughout
        return np.where(rated, 1.0, np.nan), Scale("ratings", 1.0, 1.0)
    return found, Scale("ratings" if order or ladder else "answers", 0.0, len(labels) - 1.0, 1.0, labels)


def _ask(
    column: Column, odd: Array, problem: str, options: Options, where: Locate, others: dict[str, Any] | None = None
) -> Question:
    values = sorted(column.labels[odd])
    remedy = ' Otherwise set the "scale" option.' if others else " Otherwise correct the file."
    return Question(
        f"{listed(values)} {problem} ({counted(column.counts[odd].sum(), 'cell')}: {where(odd)}). "
        f'If that means "not rated", add it to the "missing" option.{remedy}',
        "missing",
        {f"Not rated: {listed(values)}": {"missing": (*options.missing, *values)}} | (others or {}),
    )
