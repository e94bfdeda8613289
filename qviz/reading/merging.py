"""From rows as they were written to one value for each pair of user and item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from qviz.dataset import Array, InputError, Scale
from qviz.reading.columns import Column
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.reading.scales import Locate, interpret
from qviz.reading.triples import Triples, locate
from qviz.words import counted, listed

_MERGED = {
    "latest": "the latest was kept",
    "mean": "they were averaged",
    "sum": "they were added up",
    "max": "the highest was kept",
}


@dataclass(frozen=True, eq=False)
class Pairs:
    user_ids: pd.Index
    item_ids: pd.Index
    users: Array
    items: Array
    values: Array
    times: Array | None
    scale: Scale
    events: Pairs | None = None  # rows with times that were added up. They keep their own ids as pairs are dropped.

    def take(self, rows: Array) -> Pairs:
        if rows.dtype == bool and rows.all():
            return self
        times = None if self.times is None else self.times[rows]
        return replace(self, users=self.users[rows], items=self.items[rows], values=self.values[rows], times=times)


def combine(parts: Sequence[Triples], name: str, options: Options, notes: list[str]) -> tuple[Pairs, str]:
    """Distinct pairs among ids that all have a rating, and the rule that merged repeats."""
    pairs, where = rated_rows(parts, name, options, notes)
    rule = options.repeats or ("sum" if pairs.scale.kind == "counts" else "mean" if pairs.times is None else "latest")
    if rule == "latest" and pairs.times is None:
        raise InputError('Keeping the latest rating needs times. Set the "time" option, or change "repeats".')
    pairs = merge_repeats(pairs, rule, where, notes)
    if pairs.scale.kind == "counts" and (none := pairs.values <= 0).any():
        notes.append(f"Left out {counted(none.sum(), 'pair')} whose count is zero or less.")
        pairs = pairs.take(~none)
    if not len(pairs.values):
        raise InputError(f"{parts[0].table.name} has no row with a user, an item and a rating. Check its columns.")
    return _settle_scale(_compact(above_minimums(pairs, options, notes), notes), options, notes), rule


def rated_rows(parts: Sequence[Triples], name: str, options: Options, notes: list[str]) -> tuple[Pairs, Locate]:
    """The rows that have a user, an item and a value, in which a pair may repeat; and what locates some of them."""
    where = partial(locate, parts)
    pairs, keep = _parse(parts, name, options, where, notes)
    return _fill_times(pairs, keep, where, notes).take(keep), lambda mask: where(_spread(mask, keep))


def _spread(kept: Array, keep: Array) -> Array:
    """Put the entries of the kept rows back among all rows."""
    if len(kept) == len(keep):
        return kept
    full = np.zeros(len(keep), kept.dtype)
    full[keep] = kept
    return full


def _parse(
    parts: Sequence[Triples], name: str, options: Options, where: Locate, notes: list[str]
) -> tuple[Pairs, Array]:
    users, items = Column.joined([p.users for p in parts]), Column.joined([p.items for p in parts])
    keep = ~(users.empty | items.empty)
    if not keep.any():
        raise InputError(f"{parts[0].table.name} has no row with a user, an item and a rating. Check its columns.")
    if not keep.all():
        notes.append(f"Left out {counted((~keep).sum(), 'row')} with no user or no item ({where(~keep)}).")
    written = [part.values for part in parts if part.values is not None]
    if len(written) not in (0, len(parts)):
        raise InputError('Only some of these tables have a rating column. Change the "tables" option.')
    if written:
        # Footnotes and totals have no ids, and must not be mistaken for part of the scale.
        cells = Column.joined(written)
        cells = cells if keep.all() else cells.take(keep)
        worth, scale = interpret(cells, name, options, lambda odd: where(_spread(odd[cells.codes], keep)), notes)
        values = _spread(worth.take(cells.codes), keep)
        if (unrated := keep & np.isnan(values)).any():
            marks = listed(sorted(cells.labels[np.isnan(worth)])).replace('""', "empty")
            notes.append(f"Took {counted(unrated.sum(), 'cell')} as not rated: {marks} ({where(unrated)}).")
            keep &= ~unrated
    else:
        values, scale = np.ones(len(keep)), Scale("counts", 1, 1)
    if parts[0].weights is not None:
        values = values * np.concatenate([np.asarray(part.weights) for part in parts])
    elif not written:
        notes.append("There is no rating column, so each row counts once.")
    stamps = [np.full(len(part), np.nan) if part.times is None else part.times for part in parts]
    times = None if all(p.times is None for p in parts) else np.concatenate(stamps) if parts[1:] else stamps[0]
    return Pairs(users.labels, items.labels, users.codes, items.codes, values, times, scale), keep


def _fill_times(pairs: Pairs, keep: Array, where: Locate, notes: list[str]) -> Pairs:
    if pairs.times is None or not (absent := keep & ~np.isfinite(pairs.times)).any():
        return pairs
    problem = f"No time could be read in {counted(absent.sum(), 'row')} ({where(absent)})"
    if absent.sum() > keep.sum() / 2:
        notes.append(f"{problem}, so times are not used.")
        return replace(pairs, times=None)
    notes.append(f"{problem}; they count as the oldest.")
    return replace(pairs, times=np.where(absent, pairs.times[keep & ~absent].min() - 1, pairs.times))


def merge_repeats(pairs: Pairs, rule: str, where: Locate, notes: list[str]) -> Pairs:
    """One value for each pair, with its latest time. The values of `pairs` are overwritten."""

    def keys(rows: Array | slice = np.s_[:]) -> Array:
        # Keys of half the width sort twice as fast.
        width = np.int32 if len(pairs.user_ids) * len(pairs.item_ids) < 2**31 else np.int64
        key: Array = pairs.users[rows] * width(len(pairs.item_ids))
        key += pairs.items[rows]
        return key

    ordered = keys()
    ordered.sort()
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    if not len(twice):
        return pairs
    repeated = pd.Index(keys(), copy=False).isin(twice)
    rows = np.flatnonzero(repeated)
    key = keys(rows)
    times = np.zeros(len(rows)) if pairs.times is None else pairs.times[rows]
    # Sorting by value too makes the sums, to the last bit, independent of the order of the file's rows.
    order = np.lexsort((pairs.values[rows], times, key))
    rows, key, times = rows[order], key[order], times[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    last, values = starts + sizes - 1, pairs.values[rows]
    counts = times == np.repeat(times[last], sizes) if rule == "latest" else np.ones(len(rows), bool)
    merged = np.add.reduceat(values * counts, starts)
    if rule == "max":
        merged = np.maximum.reduceat(values, starts)
    elif rule != "sum":
        merged /= np.add.reduceat(counts.astype(float), starts)
    if pairs.scale.kind == "answers" and rule != "max" and (merged != values[last]).any():
        raise Question(
            f"Some people gave different answers for one item ({where(repeated)}), and answers with no order "
            'cannot be averaged. Remove the repeats, or set the "repeats" option to "max".',
            "repeats",
            {"Keep the answer that is last in the alphabet": {"repeats": "max"}},
        )
    notes.append(
        f"Merged {len(rows):,} rows into {counted(len(starts), 'repeated pair')} of user and item; "
        f"{_MERGED[rule]} ({where(repeated)})."
    )
    events = pairs.take(rows[values > 0]) if rule == "sum" and pairs.times is not None else None  # a refund is none
    pairs.values[rows[last]], repeated[rows[last]] = merged, False  # in place: a copy would set the peak
    return replace(pairs.take(~repeated), events=events)


def above_minimums(pairs: Pairs, options: Options, notes: list[str]) -> Pairs:
    """Dropping a user can take an item below its minimum, so repeat until both hold."""
    before = len(pairs.values)
    while max(options.min_user_ratings, options.min_item_ratings) > 1:
        keep = np.bincount(pairs.users)[pairs.users] >= options.min_user_ratings
        keep &= np.bincount(pairs.items)[pairs.items] >= options.min_item_ratings
        rule = f"{options.min_user_ratings:,} ratings for each user and {options.min_item_ratings:,} for each item"
        if not keep.any():
            raise InputError(f"Nothing is left with at least {rule}. Lower the minimum counts.")
        if keep.all():
            if dropped := before - len(keep):
                notes.append(f"Left out {counted(dropped, 'rating')} to have at least {rule}.")
            break
        pairs = pairs.take(keep)
    return pairs


def _compact(pairs: Pairs, notes: list[str]) -> Pairs:
    def used(ids: pd.Index, codes: Array, noun: str) -> tuple[pd.Index, Array]:
        present = np.zeros(len(ids), bool)
        present[codes] = True
        if len(gone := ids[~present & (ids != "")]):
            notes.append(f"Left out {counted(len(gone), noun)} with no rating to keep: {listed(sorted(gone), 3)}.")
        if len(alike := ids[present][ids[present].str.lower().duplicated(keep=False)]):
            notes.append(
                f"Kept apart {noun}s whose ids differ only in case: {listed(sorted(alike, key=str.lower), 4)}."
            )
        return ids[present], codes if present.all() else (np.cumsum(present, dtype=np.int32) - 1)[codes]

    user_ids, users = used(pairs.user_ids, pairs.users, "user")
    item_ids, items = used(pairs.item_ids, pairs.items, "item")
    return replace(pairs, user_ids=user_ids, item_ids=item_ids, users=users, items=items)


def _settle_scale(pairs: Pairs, options: Options, notes: list[str]) -> Pairs:
    low, high, scale = float(pairs.values.min()), float(pairs.values.max()), pairs.scale
    if scale.kind == "counts":
        return replace(pairs, scale=Scale("counts", low, high))
    if scale.low == scale.high:
        notes.append(
            "All ratings are equal, so they only tell who rated what, and are read as counts. "
            'Set the "scale" option if they are on a wider scale.'
        )
        value = low if low > 0 else 1.0
        return replace(pairs, values=np.full(len(pairs.values), value), scale=Scale("counts", value, value))
    return replace(pairs, scale=replace(scale, low=min(low, scale.low), high=max(high, scale.high)))
