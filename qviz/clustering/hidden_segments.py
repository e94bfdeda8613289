"""Checking segments against what their people chose, where the states draw too few borders or too many.

To compare two sets of people, everyone gets the log odds of being in one rather than the other, from the other people's
ratings alone. Two segments give two humps of odds with a gap between them, and tastes that only shade into each other
give one hump. Sets that the ratings cannot tell apart at all give odds that have nothing to do with the sets.
"""

from itertools import combinations

import numpy as np
from scipy import sparse

from qviz.clustering.counting import MOST_FOUND, TRIAL_POINTS, has_gap
from qviz.clustering.kmeans import kmeans
from qviz.clustering.settling import log_likelihoods
from qviz.dataset import Array, Dataset
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_components

FEWEST_IN_HALF = 10  # people; fewer cannot show a hump
ROUNDS = 6  # of moving people to their likelier half; a real cut has settled by then
PRIOR_SHARE = 0.3  # of the whole segment's choices, lent to each half, so that a rare item decides little
UNSEEN = 0.1  # imagined choices of every item, so that no chance is zero
LEAST_SEPARATION = 3.5  # standard deviations between the humps; a halved bell curve gives 2.7, and a flat one 3.46
MOST_ALIKE = 1.5  # standard deviations between two segments that count as one: a quarter of them would be mistaken


def with_hidden_segments(data: Dataset, item_vectors: Array, rows: Array, labels: Array) -> Array:
    """Every user's label, with new numbers for the segments that were hidden in others. `rows` are the users judged."""
    chosen, labels = data.matrix(np.ones(len(data))), labels.copy()
    waiting = np.unique(labels).tolist()
    while waiting and len(np.unique(labels[rows])) < MOST_FOUND:
        number = waiting.pop(0)
        judged = rows[(labels[rows] == number) & (data.user_counts[rows] > 0)]
        judged = judged[sample(len(judged), TRIAL_POINTS)]
        second = _second_half(chosen[judged], item_vectors)
        if second is None:
            continue
        members = np.flatnonzero(labels == number)
        leaning = _log_odds(chosen[members], np.isin(members, judged[second]), np.isin(members, judged))
        new = int(labels.max()) + 1
        labels[members[leaning > 0]] = new
        waiting += [number, new]
    return labels


def without_twins(data: Dataset, rows: Array, labels: Array) -> Array:
    """Every user's label, with segments joined that choose and prefer the same, such as generous and harsh raters."""
    own_means = np.bincount(data.user_rows, data.values, data.n_users) / np.maximum(data.user_counts, 1)
    columns = 2 * data.item_rows + (data.values > own_means[data.user_rows])
    events = sparse.csr_array((np.ones(len(data), "f4"), columns, data.user_starts), (data.n_users, 2 * data.n_items))
    rows = rows[data.user_counts[rows] > 0]
    rows, joined = rows[sample(len(rows), 2 * TRIAL_POINTS)], labels.copy()
    for first, second in combinations(np.unique(labels[rows]), 2):
        both = rows[np.isin(joined[rows], (first, second))]
        in_second = joined[both] == second
        if _both_large(in_second) and _separation(events[both], in_second)[0] < MOST_ALIKE:
            joined[joined == second] = first
    # If the ratings tell no two apart, the states know something else, such as attributes.
    return joined if len(np.unique(joined[rows])) > 1 else labels


def _both_large(second: Array) -> bool:
    return bool(FEWEST_IN_HALF <= second.sum() <= len(second) - FEWEST_IN_HALF)


def _second_half(choices: sparse.csr_array, item_vectors: Array) -> Array | None:
    """A mask of the people on one side of a cut that stands, or None. `choices` is people × items."""
    if choices.shape[0] < 3 * FEWEST_IN_HALF:
        return None
    places = choices @ item_vectors / np.diff(choices.indptr)[:, None]
    second = kmeans(principal_components(places - places.mean(axis=0), 1), 2, tries=2).labels == 1
    for _ in range(ROUNDS):
        second = _log_odds(choices, second) > 0
        if not _both_large(second):
            return None
    separation, along = _separation(choices, second)
    return np.asarray(second) if separation >= LEAST_SEPARATION and has_gap(along) else None


def _separation(choices: sparse.csr_array, second: Array) -> tuple[float, Array]:
    """The standard deviations between two halves' odds, and each person's place: 0 and 1 are the halves' means."""
    counts = np.diff(choices.indptr)
    leanings = _log_odds(choices, second) / counts  # or else light and heavy users would make humps of their own
    low, high = (np.average(leanings[half], weights=counts[half]) for half in (~second, second))
    if high <= low:
        return 0.0, leanings
    along = (leanings - low) / (high - low)
    return 1 / max(np.sqrt(np.average(np.square(along - second), weights=counts)), 1e-9), along


def _log_odds(choices: sparse.csr_array, second: Array, known: Array | bool = True) -> Array:
    """For each person, that they are in the second half, by the choices of those whose half is `known`."""
    used, columns = np.unique(choices.indices, return_inverse=True)  # so that the cost does not follow the catalogue
    choices = sparse.csr_array((choices.data, columns, choices.indptr), (choices.shape[0], len(used)))
    prior = PRIOR_SHARE * (choices.T @ np.broadcast_to(known, second.shape).astype(np.float32) + UNSEEN)
    in_first, in_second = (log_likelihoods(choices, half & known, prior) for half in (~second, second))
    return np.asarray(in_second - in_first)
