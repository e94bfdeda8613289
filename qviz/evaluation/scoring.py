"""A submission as lists or predictions under the leaderboard's rules, with what it lacked and any sign of leakage."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError
from qviz.evaluation.metrics import likes_of
from qviz.evaluation.submission import Submission
from qviz.evaluation.task import Task
from qviz.words import counted, listed

ENOUGH_CASES = 30  # expected or seen; on fewer, a sign of leakage could be chance
NEARLY_ALL = 0.95  # of listed pairs held out, or of ratings hit exactly; honest models stay far below
EVERY_LIKE = 0.995  # of the held-out likes within the file, which honest lists reach only by holding most items
SHORT_LISTS = 0.25  # of the catalogue; longer lists can hold every like honestly
FEWEST_SWAPPED = 5  # users who are missing, and as many who were not asked for, before that points to another split
BELOW_CHANCE = 0.75  # of the training likes that chance would list; a model that leaves none out lists more
LEAST_ANSWERED = 0.5  # of the pairs to score; with fewer, the error would mostly be that of the stand-in
EXACT = 1e-3  # of the scale's range: nearer than this, a prediction is the rating itself
ANOTHER_SPLIT = "it was evidently made from another split"
SAW_THE_TEST = "it evidently saw the held-out ratings"


@dataclass(frozen=True, eq=False)
class Answers:
    values: Array  # lists of item rows (users, length), padded with −1; or a prediction for each held-out rating
    notes: tuple[str, ...]
    doubt: str = ""  # why its score cannot be compared with the others, if so


def as_lists(submission: Submission, task: Task, test: Dataset, n: int, length: int) -> Answers:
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
    rated, leading = _holds(train, users, items), _places(users) < n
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
    # A file that lacks only newcomers, or that covers everyone, is what an honest model gives.
    swapped = min(int(np.count_nonzero(train.user_counts[missing])), len(extra))
    if swapped >= FEWEST_SWAPPED and abs(len(missing) - len(extra)) < max(len(missing), len(extra)) / 2:
        doubt = (
            f"{ANOTHER_SPLIT}, since it has {len(extra):,} other users in place of {len(missing):,} of those to rank"
        )
    else:
        doubt = _leak_in_lists(train, test, users, items, leading)
    return Answers(top, tuple(notes), doubt)


def _leak_in_lists(train: Dataset, test: Dataset, users: Array, items: Array, leading: Array) -> str:
    """The doubt that these listed pairs raise. `leading` marks those at the top of their list."""
    fresh, held = ~_holds(train, users, items), _holds(test, users, items)
    if fresh.sum() >= ENOUGH_CASES and held[fresh].mean() >= NEARLY_ALL:
        return f"{SAW_THE_TEST}, since {held[fresh].mean():.0%} of the pairs that it lists are held out"
    likes = likes_of(test.subset(np.isin(test.user_rows, users)))
    short = len(users) < SHORT_LISTS * len(np.unique(users)) * train.n_items
    if short and len(likes) >= ENOUGH_CASES and _holds(likes, users, items).sum() >= EVERY_LIKE * len(likes):
        return f"{SAW_THE_TEST}, since its few candidates include every held-out like"
    users, items, held = users[leading], items[leading], held[leading]
    if not held.any() and _by_chance(test, users, items) >= ENOUGH_CASES:
        return f"{SAW_THE_TEST}, since it avoids every one of them, as a model fitted to all the ratings would"
    # Lists for another split hold only the few of our training likes that it held out: fewer than lists that ignore
    # what is rated, and yet, as they come from the same pool, about as many for their number as of our held-out ones.
    known = likes_of(train.subset(np.isin(train.user_rows, users)))
    found = np.count_nonzero(_holds(known, users, items))
    in_proportion = found / max(len(known), 1) > np.count_nonzero(_holds(likes, users, items)) / max(len(likes), 1) / 2
    if in_proportion and ENOUGH_CASES <= found < BELOW_CHANCE * _by_chance(known, users, items):
        return f"{ANOTHER_SPLIT}, since it avoids most of the training ratings, but not all"
    return ""


def _by_chance(ratings: Dataset, users: Array, items: Array) -> float:
    """How many of these pairs would be among the ratings, if the same items were listed for the users at random."""
    present = np.unique(users)
    raters = np.bincount(ratings.item_rows[np.isin(ratings.user_rows, present)], minlength=ratings.n_items)
    return float(raters[items].sum() / len(present))


def as_predictions(submission: Submission, task: Task, test: Dataset) -> Answers:
    """A prediction for each held-out rating, clipped to the scale. The mean training rating stands in for any gap.

    Raises:
        InputError: If the submission names another split, or lacks most of the pairs to score.
    """
    _check_code(submission, task)
    train, scale = task.train, test.scale
    places = pd.Index(_keys(submission, train.n_items)).get_indexer(_keys(test, train.n_items))
    given, rated = places >= 0, np.count_nonzero(_holds(train, submission.user_rows, submission.item_rows))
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
    if clipped := np.count_nonzero(raw != predictions):
        notes.append(f"Clipped {counted(clipped, 'score')} to the scale ({scale.describe()}), as for every model.")
    exact = np.abs(predictions - test.values) <= EXACT * (scale.high - scale.low)
    unusual = given & (test.values != np.median(train.values))  # the usual rating can be hit by always guessing it
    if unusual.sum() >= ENOUGH_CASES and exact[unusual].mean() >= NEARLY_ALL:
        doubt = f"{SAW_THE_TEST}, since {exact[given].mean():.0%} of its scores are the ratings themselves"
        return Answers(predictions, tuple(notes), doubt)
    return Answers(predictions, tuple(notes))


def _check_code(submission: Submission, task: Task) -> None:
    if others := [code for code in submission.codes if code != task.code]:
        raise InputError(
            f"{submission.name} was made from another split: it is marked {listed(others, 2)}, and this one, without "
            f'{task.split.describe()}, is "{task.code}". Choose that split, or make the file again from this one.'
        )


def _keys(pairs: Dataset | Submission, n_items: int) -> Array:
    return pairs.user_rows.astype(np.int64) * n_items + pairs.item_rows


def _holds(ratings: Dataset, users: Array, items: Array) -> Array:
    """A mask of the pairs that have one of these ratings."""
    return np.asarray(ratings.matrix(np.ones(len(ratings)))[users, items] > 0)


def _places(users: Array) -> Array:
    """Each entry's place, from 0, among those of its user. The users are in order."""
    return np.arange(len(users)) - np.searchsorted(users, users)
