"""What happens where an added file has a pair of user and item that the data has too.

Ratings and answers: the newer one stands. Counts: what is new is added, and what was counted before is not.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset
from qviz.ids import positions
from qviz.reading.columns import FEWEST_ROWS
from qviz.reading.merging import Pairs

RE_EXPORT_SHARE = 0.5  # of the data's pairs: a file with so many of them is an export of everything, not of a week
NOT_FALLEN = 0.95  # of the counts that it repeats; totals do not fall, but for a few refunds


@dataclass(frozen=True, eq=False)
class Outcome:
    """The pairs of the data and the file together, and what became of the file's."""

    pairs: Pairs
    changed: int
    known: int  # already there, and so ignored
    outdated: int  # ignored in favour of what the data has
    rule: str  # in words; empty if no pair repeats
    adds_up: bool  # whether a changed value is a sum, rather than a replacement


def in_ids_of(data: Dataset, rows: Pairs) -> Pairs:
    """The rows, numbered as the data numbers its users and items. New ids follow the data's own."""

    def extended(known: pd.Index, ids: pd.Index, codes: Array) -> tuple[pd.Index, Array]:
        places = positions(known, ids)
        new = (places < 0) & (np.bincount(codes, minlength=len(ids)) > 0)
        places[new] = len(known) + np.arange(new.sum())
        return known.append(ids[new]), places.astype(np.int32)[codes]

    user_ids, users = extended(data.users.index, rows.user_ids, rows.users)
    item_ids, items = extended(data.items.index, rows.item_ids, rows.items)
    return replace(rows, user_ids=user_ids, item_ids=item_ids, users=users, items=items)


def merge(data: Dataset, rows: Pairs, pairs: Pairs, first_rule: str, asked: str | None) -> Outcome:
    """Join a file's ratings to the data's.

    Args:
        data: The ratings so far.
        rows: The file's rows, `in_ids_of` the data. They have times only if the data has.
        pairs: The same, with their own repeats merged.
        first_rule: How the data's own repeats were merged.
        asked: The "repeats" option, if the user gave one for this file.
    """
    places = data.places(pairs.users, pairs.items)
    shared = pairs.take(places >= 0)
    at = places[places >= 0]
    before = data.values[at]
    rule = asked or first_rule
    if rule == "sum":
        after, words, adds_up = _counts(data, rows, shared, at, forced=asked == "sum")
    elif rule == "max":
        after, words, adds_up = np.maximum(before, shared.values), "the higher value stands", False
    elif data.times is None or shared.times is None:
        after, words, adds_up = shared.values, "the file's value replaces the earlier one", False
    else:
        after = np.where(shared.times >= data.times[at], shared.values, before)
        words, adds_up = "the one with the later time stands", False

    changed = after != before
    is_known = ~changed & (adds_up | (shared.values == before))  # part of a sum is no disagreement with it
    values, new = data.values.copy(), pairs.take(places < 0)
    values[at] = after
    joined = replace(
        pairs,
        users=np.concatenate([data.user_rows, new.users]),
        items=np.concatenate([data.item_rows, new.items]),
        values=np.concatenate([values, new.values]),
        times=_times(data, shared, at, changed, new),
        events=all_events(data, rows) if "sum" in (rule, first_rule) else None,
    )
    counts = (int(changed.sum()), int(is_known.sum()), int((~changed & ~is_known).sum()))
    return Outcome(joined, *counts, words if len(at) else "", adds_up)


def _times(data: Dataset, shared: Pairs, at: Array, changed: Array, new: Pairs) -> Array | None:
    """Each pair's latest time. A file with none counts as coming at the data's last."""
    if data.times is None:
        return None
    times, last = data.times.copy(), np.nanmax(data.times)
    if shared.times is None or new.times is None:
        times[at[changed]] = last
        return np.concatenate([times, np.full(len(new.values), last)])
    times[at] = np.fmax(times[at], shared.times)
    return np.concatenate([times, new.times])


def all_events(data: Dataset, rows: Pairs) -> Pairs | None:
    """The data's events, and those of the file that come after the last one of their pair."""
    if data.times is None:
        return None
    ratings, times = data.events()
    users, items = data.user_rows[ratings], data.item_rows[ratings]
    if rows.times is not None:
        places = data.places(rows.users, rows.items)
        later = (rows.values > 0) & ((places < 0) | (rows.times > data.times[places]))
        users, items = np.append(users, rows.users[later]), np.append(items, rows.items[later])
        times = np.append(times, rows.times[later])
    return replace(rows, users=users, items=items, values=np.ones(len(times)), times=times)


def _counts(data: Dataset, rows: Pairs, shared: Pairs, at: Array, forced: bool) -> tuple[Array, str, bool]:
    """The new counts of the shared pairs, the rule in words, and whether it adds."""
    before = data.values[at]
    if forced:
        return before + shared.values, "the counts were added up", True
    as_totals = 'the file was taken to hold totals, which replace the earlier counts (to add, set "repeats" to "sum")'
    if data.times is None or rows.times is None or shared.times is None:
        if _are_totals(data, before, shared.values, len(at) == len(_distinct(rows))):
            return shared.values, as_totals, False
        return before + shared.values, 'the counts were added up (if they are totals, set "repeats" to "latest")', True
    places = data.places(rows.users, rows.items)
    later = (places >= 0) & (rows.times > data.times[places])
    has_a_row_each = np.count_nonzero(places >= 0) == len(at)
    # A row that comes again with its time, and stands for several events, marks an export of running totals.
    again = shared.times == data.times[at]
    is_large = np.count_nonzero(again & (shared.values == before) & (before > data.values.min())) >= FEWEST_ROWS
    if has_a_row_each and is_large and len(at) >= RE_EXPORT_SHARE * len(data):
        return np.where(shared.times >= data.times[at], shared.values, before), as_totals, False
    since = np.bincount(places[later], rows.values[later], len(data))[at]
    # The file's own sum is the larger where it repeats the pair's whole past, with events that came in late.
    after = np.where(shared.values > before + since, shared.values, before + since)
    after = np.where(since < 0, before + since, after)
    return after, "only events after the last one counted for that pair were added", True


def _distinct(rows: Pairs) -> Array:
    return np.unique(rows.users * np.int64(len(rows.item_ids)) + rows.items)


def _are_totals(data: Dataset, before: Array, now: Array, has_nothing_else: bool) -> bool:
    """With no times to go by: whether a file repeats what was counted, rather than counting something new."""
    if not len(before) or data.scale.low == data.scale.high == now.min() == now.max():  # only who has what
        return True
    if has_nothing_else and (now == before).all():
        return True
    if len(before) >= RE_EXPORT_SHARE * len(data) and np.mean(now >= before) >= NOT_FALLEN:
        return True
    telling = before > np.median(data.values)  # small counts are often equal by chance
    return bool(telling.sum() >= FEWEST_ROWS and np.mean(now[telling] == before[telling]) > 0.5)
