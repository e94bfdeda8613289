"""What is new, what moved and what grew since the model that this one carried on from: `qviz.what_changed`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from qviz.catalogue.display_names import full_names
from qviz.catalogue.well_rated import fewest_ratings, well_rated
from qviz.clustering.choice import NOUNS
from qviz.clustering.clusters import find_clusters, kept_clusters
from qviz.dataset import Array, InputError, Side
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.earlier import Earlier
from qviz.progress import Progress, quiet
from qviz.words import counted

# A vector has moved if it went this share of its length, which is a turn of 20°, and this many times as far as most.
LEAST_SHIFT = 0.35
TIMES_USUAL = 3
LEAST_GROWTH = 1.25  # times its earlier share, that something's share of the new ratings must be to count as growing
FALSE_ALARMS = 0.01  # the chance that any item or cluster is said to grow, were new ratings drawn as the earlier ones
FEWEST_PEOPLE = 3  # ratings that an item must gain to be growing; each is another person's
COLUMNS = ["change", "kind", "id", "name", "detail"]


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    new: str  # this and the next two are a sentence each
    moved: str
    grew: str
    table: pd.DataFrame  # COLUMNS; within a change ("new", "moved", "grew") and a kind, the largest comes first

    def __str__(self) -> str:
        return f"{self.new} {self.moved} {self.grew}"

    def __repr__(self) -> str:
        return f"<Changes: {self}>"


def what_changed(model: Model) -> Changes:
    """Say what is new, what moved and what grew since the earlier model.

    Args:
        model: One from `qviz.fit` with `previous`.

    Returns:
        The sentences `new`, `moved` and `grew`, and a `table` of the items, clusters and segments that they count.

    Raises:
        InputError: If the model did not carry on from another.
    """
    if not isinstance(model, Model) or model.earlier is None:
        raise InputError("This needs a model that carried on from an earlier one: qviz.fit(data, previous=model).")
    return changes(model)


@remembered
def changes(model: Model, progress: Progress = quiet) -> Changes:
    """`what_changed`, for a model that is known to have an `earlier`."""
    assert model.earlier
    progress(0.1, "Comparing the clusters")
    new, arrivals = _new(model, model.earlier)
    moved, movers = _moved(model, model.earlier)
    progress(0.6, "Counting the new ratings")
    grew, growers = _grew(model, model.earlier)
    return Changes(new, moved, grew, pd.DataFrame([*arrivals, *movers, *growers], columns=COLUMNS, dtype="str"))


Row = tuple[str, str, str, str, str]


def _item_row(model: Model, change: str, row: int, detail: str) -> Row:
    return change, "item", model.data.items.index[row], full_names(model.data)[row], detail


def _new(model: Model, earlier: Earlier) -> tuple[str, list[Row]]:
    data, found = model.data, find_clusters(model)
    users = int(((earlier.users.counts <= 0) & (data.user_counts > 0)).sum())
    rows = data.most_rated("items")
    rows = rows[(earlier.items.counts[rows] < 0) | ((earlier.items.counts[rows] == 0) & (data.item_counts[rows] > 0))]
    table = []
    for row in rows:
        is_placed = data.item_counts[row] >= fewest_ratings(data)
        where = f", in “{found.names[found.labels[row]]}”" if is_placed else ""
        table.append(_item_row(model, "new", row, counted(data.item_counts[row], "rating") + where))
    ratings = counted(earlier.changed, "new or changed rating")
    return f"{ratings}, {counted(users, 'new user')}, and {counted(len(rows), 'item')} new or first rated.", table


def _moved(model: Model, earlier: Earlier) -> tuple[str, list[Row]]:
    """Among the items that were well rated then and are now. Any others had no sure place to leave."""
    rows = well_rated(model.data)
    rows = rows[earlier.items.counts[rows] >= fewest_ratings(model.data)]
    if not len(rows):
        return "No item was well rated both then and now.", []
    shifts, vectors = earlier.items.shifts[rows], model.vectors("items")[rows]
    length = np.sqrt(np.square(vectors).sum(axis=1).mean())
    is_far = shifts > max(LEAST_SHIFT * length, TIMES_USUAL * np.median(shifts))
    sentence = f"Of {counted(len(rows), 'well rated item')}, {is_far.sum():,} moved far"

    # Both clusterings are taken without the user's edits, which would otherwise pass for changes in the ratings.
    found, now = find_clusters(model), kept_clusters(model, "items")
    before = earlier.items.clusters(now.choice)
    if before:
        sentence += (
            f", and {np.floor(1000 * np.mean(before.labels[rows] == now.labels[rows])) / 10:g}% kept their cluster"
        )
    names = dict(zip(before.numbers, before.names, strict=True)) if before else {}
    names |= dict(zip(found.numbers, found.names, strict=True))
    table = []
    for row in rows[is_far][np.argsort(-shifts[is_far], kind="stable")]:
        here = found.names[found.labels[row]]
        has_left = before and before.labels[row] != now.labels[row] and names[before.labels[row]] != here
        where = f"from “{names[before.labels[row]]}” to “{here}”" if before and has_left else f"within “{here}”"
        counts = f"{earlier.items.counts[row]:,} → {model.data.item_counts[row]:,} ratings"
        table.append(_item_row(model, "moved", row, f"{where}; {counts}"))
    return f"{sentence}.", table


def _grew(model: Model, earlier: Earlier) -> tuple[str, list[Row]]:
    table = [*_growing_clusters(model, earlier, "items"), *_growing_clusters(model, earlier, "users")]
    before, now = earlier.items.counts.clip(0), model.data.item_counts
    for row in _growing(before, now):
        if before[row] and now[row] - before[row] >= FEWEST_PEOPLE:
            table.append(_item_row(model, "grew", row, f"{before[row]:,} → {now[row]:,} ratings"))
    kinds = pd.Series([row[1] for row in table]).value_counts(sort=False)
    if kinds.empty:
        return "Nothing got clearly more than its usual share of the new ratings.", table
    *others, last = (counted(count, str(kind)) for kind, count in kinds.items())
    growers = f"{', '.join(others)} and {last}" if others else last
    return f"{growers} got clearly more than the usual share of the new ratings.", table


def _growing_clusters(model: Model, earlier: Earlier, side: Side) -> list[Row]:
    """The clusters as they are now, with the ratings that those same members had before."""
    found, counts = find_clusters(model, side), _events(model, earlier, side)
    before, now = (np.bincount(found.labels, each, len(found.names)).astype(np.int64) for each in counts)
    gained = (now - before).clip(0)
    # One person's ratings go together, so the test counts each active person once, however much they rated.
    people = int(np.less(*_events(model, earlier, "users")).sum())
    return [
        (
            "grew",
            NOUNS[side],
            str(found.numbers[place]),
            found.names[place],
            f"{gained[place] / gained.sum():.0%} of the new ratings, and {before[place] / before.sum():.0%} before",
        )
        for place in _growing(before, now, people)
    ]


def _events(model: Model, earlier: Earlier, side: Side) -> tuple[Array, Array]:
    """Each row's ratings then and now, with repeats. Without those, what is bought again would seem to shrink."""
    then = earlier.of(side)
    before, now = then.counts.clip(0), model.data.counts(side)
    return (before, now) if then.repeats is None else (before + then.repeats, now + model.data.repeats(side))


def _growing(before: Array, now: Array, draws: int | None = None) -> Array:
    """The places whose gain is well above their earlier share of all gains, the least likely first.

    The gains count as `draws` independent draws, or else as one for each rating.
    """
    gained = (now - before).clip(0)
    if not gained.any():
        return np.zeros(0, int)
    draws = int(min(draws or gained.sum(), gained.sum()))
    usual, share = (before + 1) / (before + 1).sum(), gained / gained.sum()
    chances = bdtrc(np.floor(share * draws + 1e-9) - 1, draws, usual)
    places = np.flatnonzero((share >= LEAST_GROWTH * usual) & (chances < FALSE_ALARMS / len(before)))
    return places[np.lexsort((-gained[places], chances[places]))]
