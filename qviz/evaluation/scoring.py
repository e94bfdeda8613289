"""A submission as lists or predictions under the leaderboard's rules, with a note on all that it lacked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError
from qviz.evaluation.leakage import (
    ANOTHER_SPLIT,
    Pairs,
    holds,
    leak_in_lists,
    leak_in_predictions,
    other_split,
    usual_split,
)
from qviz.evaluation.submission import Submission
from qviz.evaluation.task import Task
from qviz.words import counted, listed

LEAST_ANSWERED = 0.5  # of the pairs to score; with fewer, the error would mostly be that of the stand-in


@dataclass(frozen=True, eq=False)
class Answers:
    values: Array  # lists of item rows (users, length), padded with −1; or a prediction for each held-out rating
    notes: tuple[str, ...]
    doubt: str = ""  # why its score cannot be compared with the others, if so


def as_lists(submission: Submission, task: Task, data: Dataset, test: Dataset, n: int, length: int) -> Answers:
    """The `length` best items, among those not rated in training, for each user that the task asks for.

    `n` is the length that is scored. Ties go by the order of the catalogue, as they do for every model.

    Raises:
        InputError: If the submission names another split, or has none of those users.
    """
    _check_code(submission, task)
    train, asked = task.train, task.user_rows
    order = np.lexsort((-submission.values, submission.user_rows))
    order = order[np.isin(submission.user_rows[order], asked)]
    if not len(order):
        raise InputError(f"{submission.name} has none of the users to rank. Make it from this split's users.csv.")
    users, items = submission.user_rows[order], submission.item_rows[order]
    rated = holds(train, users, items)
    places = _places(users[~rated])
    top = np.full((len(asked), min(length, train.n_items)), -1)
    fits = places < top.shape[1]
    top[np.searchsorted(asked, users[~rated][fits]), places[fits]] = items[~rated][fits]

    missing, extra = np.setdiff1d(asked, users), np.setdiff1d(submission.user_rows, asked)
    possible = np.minimum(n, train.n_items - train.user_counts[asked])
    short = np.count_nonzero((top >= 0).sum(axis=1) < possible) - len(missing)
    notes = []
    if len(missing):
        notes.append(
            f"It has no list for {len(missing):,} of the {len(asked):,} users to rank, who score 0: "
            f"{listed(train.users.index.take(missing), 3)}."
        )
    if len(extra):
        notes.append(f"Left out {counted(len(extra), 'user')} not among those to rank.")
    if rated.any():
        notes.append(
            f"Left out {counted(rated.sum(), 'pair')} already rated in training, and moved the rest up. "
            "If your model leaves out rated items itself, it was given other training ratings than these."
        )
    if short > 0:
        notes.append(f"Lists with fewer than {n} usable items: {short:,}. Their empty places count as misses.")
    pairs = Pairs(users, items, _places(users) < length)
    doubt = leak_in_lists(pairs, train, test) or usual_split(pairs, data, train)
    if not doubt and task.split.kind == "random":
        doubt = other_split(pairs, train, test)
    return Answers(top, tuple(notes), doubt)


def as_predictions(submission: Submission, task: Task, test: Dataset) -> Answers:
    """A prediction for each held-out rating, clipped to the scale. The mean training rating stands in for any gap.

    Raises:
        InputError: If the submission names another split, or lacks most of the pairs to score.
    """
    _check_code(submission, task)
    train, scale = task.train, test.scale
    places = pd.Index(_keys(submission, train.n_items)).get_indexer(_keys(test, train.n_items))
    given, rated = places >= 0, np.count_nonzero(holds(train, submission.user_rows, submission.item_rows))
    if given.mean() < LEAST_ANSWERED:
        cause = f" {rated:,} of its pairs are training ratings, so {ANOTHER_SPLIT}." if rated > given.sum() else ""
        raise InputError(
            f"{submission.name} scores only {given.sum():,} of the {len(test):,} held-out pairs.{cause} "
            "Make it from this split's pairs.csv."
        )
    raw = np.where(given, submission.values[places], train.values.mean())
    predictions = raw.clip(scale.low, scale.high)
    notes = []
    if not given.all():
        notes.append(f"It lacks {(~given).sum():,} of the {len(test):,} pairs, which get the mean training rating.")
    if extra := len(submission.values) - given.sum():
        notes.append(f"Left out {counted(extra, 'pair')} not among those to score; {rated:,} are training ratings.")
    if clipped := (raw != predictions).sum():
        notes.append(f"Clipped {counted(clipped, 'score')} to the scale ({scale.describe()}), as for every model.")
    return Answers(predictions, tuple(notes), leak_in_predictions(predictions[given], train, test.subset(given)))


def _check_code(submission: Submission, task: Task) -> None:
    if others := [code for code in submission.codes if code != task.code]:
        raise InputError(
            f"{submission.name} was made from another split: it is marked {listed(others, 2)}, and this one, without "
            f'{task.split.describe()}, is "{task.code}". Choose that split, or make the file again from this one.'
        )


def _keys(pairs: Dataset | Submission, n_items: int) -> Array:
    return pairs.user_rows.astype(np.int64) * n_items + pairs.item_rows


def _places(users: Array) -> Array:
    """Each entry's place, from 0, among those of its user. The users are in order."""
    return np.arange(len(users)) - np.searchsorted(users, users)
