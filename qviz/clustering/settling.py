"""Where people's states form distinct segments, each person's own ratings settle which of them they are in.

A state is a direction away from the average person. Members of a dominant segment lie near that average, so their
directions are mostly noise, and so are those of people with few ratings.
"""

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.preferences import liked, with_entries

ROUNDS = 3  # hardly anyone moves after that
PRIOR = 0.5  # imagined ratings of an average item in each segment, so that one that nobody there chose is no veto
STATE_ODDS = 1.0  # log odds for the segment of a person's state, which therefore decides a close case
LEAST_KEPT = 0.7  # of the people; if more would move, the ratings do not tell these segments apart


def settled(data: Dataset, labels: Array) -> Array:
    """Each user's likeliest segment, unless the ratings tell another story altogether than the states."""
    if not len(data):
        return labels
    likeliest = _likeliest(data, labels, ROUNDS)
    agrees = (likeliest == labels).mean() >= LEAST_KEPT and len(np.unique(likeliest)) == len(np.unique(labels))
    return likeliest if agrees else labels


def held_back(data: Dataset, labels: Array, earlier: Array) -> Array:
    """The labels, but a user leaves their `earlier` segment (−1 for none) only if their ratings also say so."""
    if not len(data):
        return labels
    could_stay = np.isin(earlier, np.unique(labels))
    before = np.where(could_stay, earlier, labels)
    return np.where(_likeliest(data, before, 1) == before, before, labels)


def _likeliest(data: Dataset, labels: Array, rounds: int) -> Array:
    """Naive Bayes, in which a segment is a set of chances to like and to dislike each item."""
    numbers, by_state = np.unique(labels, return_inverse=True)
    columns = 2 * data.item_rows + liked(data.values, data.scale)
    events = sparse.csr_array((np.ones(len(data), "f4"), columns, data.user_starts), (data.n_users, 2 * data.n_items))
    prior = PRIOR * data.n_items * (events.sum(axis=0) + 1e-6) / len(data)
    everyone, places = np.arange(data.n_users), by_state
    for _ in range(rounds):
        scores = np.column_stack([log_likelihoods(events, places == place, prior) for place in range(len(numbers))])
        scores += np.log(np.bincount(places, minlength=len(numbers)) + 1e-6)
        scores[everyone, by_state] += STATE_ODDS
        places = scores.argmax(axis=1)
    return np.asarray(numbers[places])


def log_likelihoods(events: sparse.csr_array, members: Array, prior: Array) -> Array:
    """How likely each person's row of `events` is, by what the people in the mask `members` did and the `prior` counts.

    A member's own events are left out of the counts, since they are no evidence for the segment that the member is in.
    """
    own = events[np.flatnonzero(members)]
    counts = (np.bincount(own.indices, minlength=events.shape[1]) + prior).astype(np.float32)
    total = np.log(counts.sum(dtype=np.float64), dtype=np.float32)
    scores = events @ (np.log(counts) - total)
    without_own = np.log(np.maximum(counts[own.indices] - 1, prior[own.indices])) - total
    scores[members] = with_entries(own, without_own).sum(axis=1)
    return np.asarray(scores)
