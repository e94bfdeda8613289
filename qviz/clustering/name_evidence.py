"""What may truthfully be said of a cluster or a segment: the traits that most of it has, and its best examples."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.clustering.name_traits import traits
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.models.preferences import liked, with_entries
from qviz.numerics.distances import paired
from qviz.numerics.sampling import sample

MOST = 0.5  # of the members, of whom a name must be true
LEAST_LIFT = 1.25  # times as common as among the rest; a weaker trait would fit the other clusters as well
STRIKING_LIFT = 1.8  # for a period or an attribute, which only add to a name
SIGMAS = 3.0  # standard errors above chance; strict, since every trait is tried on every cluster
CANDIDATES = 12  # traits kept for one name
EXAMPLES = 16  # likewise, items
ASKED_MEMBERS = 500  # of a segment; they tell the share of it that leans to a trait to about two points
FANS = 0.6  # of a segment that must lean to a trait; about half of any crowd lies above its average
LEAST_LIKES = 0.15  # of a segment's likes that must go to a trait; a sideline does not make them its fans
FAVOURED = 30  # items that set a segment apart; one in its name stays there while it is among these
MOST_COUNTED = 20_000  # people whose likes are added up, which bounds the time
BEST_KNOWN = 2000  # members of a cluster, among which its examples are sought
FEWEST_FANS = 3  # of an item, before it stands for a segment


@dataclass(frozen=True, eq=False)
class Evidence:
    traits: Array  # numbers among the items' `traits`, the most telling first
    scores: Array  # share · log(share / usual share), so that a trait must be both common here and rare elsewhere
    shares: Array  # of a cluster's ratings; for a segment, of its likes
    true: frozenset[int]  # the traits that hold for most of it, telling or not
    examples: Array  # item rows, the best first
    standing: Array  # item rows that may go on being an example in a name from an earlier fit
    attribute: str = ""  # what most of a segment's people are, if that is unusual


def evidence_for(model: Model, side: Side, members: Array, well_rated: Array, whole: Array) -> Evidence:
    """For the rows in the mask `members`, against the well rated rows `whole`, which they are among."""
    counted = well_rated[members[well_rated]]
    if side == "users":
        return _of_users(model.data, counted, whole)
    return _of_items(model.data, model.vectors(side), members, counted, whole)


def _of_items(data: Dataset, vectors: Array, members: Array, counted: Array, whole: Array) -> Evidence:
    """For a cluster with all these `members`, against the item rows `whole`.

    `counted` are its well rated members, the most rated first. A trait must hold for half of those, and also for half
    of all its members' ratings, so that neither a few hits nor a long tail can name it.
    """
    known = traits(data)
    weights = np.zeros(data.n_items, np.float32)
    weights[members] = data.item_counts[members] if len(data) else 1
    by_ratings = known.carried @ weights / max(weights.sum(), 1)
    share, usual = (_shares(known.carried, rows) for rows in (counted, whole))
    true = (share >= MOST) & (by_ratings >= MOST)
    merit = _shares(known.merits, counted) / np.maximum(share, 1e-9)
    lift = np.where(known.is_period, STRIKING_LIFT, LEAST_LIFT)
    telling = true & (share >= lift * usual) & _beyond_chance(share, usual, len(counted), len(whole))
    scores = np.where(telling, _contrast(share, usual) * np.sqrt(merit), 0)
    best = _best(scores, known.is_period)
    return Evidence(
        best, scores[best], by_ratings[best], _set(true), _central_first(vectors, counted)[:EXAMPLES], counted
    )


def _of_users(data: Dataset, counted: Array, whole: Array) -> Evidence:
    """For a segment with these well rated members, against the user rows `whole`.

    A trait holds for a person who gives it a larger share of their likes than the average person does.
    """
    known = traits(data)
    own, others = (_likes(data)[rows[sample(len(rows), MOST_COUNTED)]] for rows in (counted, whole))
    tastes, usual_tastes = (np.asarray(likes.sum(axis=0) / max(likes.sum(), 1e-9)) for likes in (own, others))
    share, usual = known.carried @ tastes, known.carried @ usual_tastes
    merit = known.merits @ tastes / np.maximum(share, 1e-9)
    lift = np.where(known.is_period, STRIKING_LIFT, LEAST_LIFT)
    scores = np.where((share >= lift * usual) & (share >= LEAST_LIKES), _contrast(share, usual) * np.sqrt(merit), 0)
    above = np.flatnonzero(share > usual)
    asked = own[sample(own.shape[0], ASKED_MEMBERS)]
    by_person = sparse.csr_array(known.carried[above] @ asked.T)
    leaning = np.zeros(len(share))
    leaning[above] = with_entries(by_person, by_person.data > np.repeat(usual[above], np.diff(by_person.indptr))).sum(1)
    leaning /= asked.shape[0]
    sure = (leaning >= FANS) & (leaning - MOST >= np.sqrt(0.25 / asked.shape[0]) * SIGMAS / 2)
    best = _best(scores * sure, known.is_period)

    fans, all_fans = (np.bincount(likes.indices, minlength=data.n_items) for likes in (own, others))
    contrast = _contrast(fans / own.shape[0], all_fans / others.shape[0])
    contrast[(fans < FEWEST_FANS) | (known.counted == 0)] = 0
    favoured = np.argsort(-contrast, kind="stable")[: min(FAVOURED, np.count_nonzero(contrast > 0))]
    true, attribute = _set(leaning >= MOST), _attribute(data, counted, whole)
    return Evidence(best, scores[best], share[best], true, favoured[:EXAMPLES], favoured, attribute)


def _central_first(vectors: Array, rows: Array) -> Array:
    """The more central half of the best known `rows`, then the others, each in the order given."""
    rows = rows[:BEST_KNOWN]
    apart = paired(vectors[rows], vectors[rows].mean(axis=0))
    return np.asarray(rows[np.argsort(apart > np.median(apart), kind="stable")])


def _attribute(data: Dataset, counted: Array, whole: Array) -> str:
    known = traits(data, "users")
    share, usual = (_shares(known.carried, rows) for rows in (counted, whole))
    telling = (share > MOST) & (share >= STRIKING_LIFT * usual) & _beyond_chance(share, usual, len(counted), len(whole))
    return str(known.labels[np.argmax(telling * _contrast(share, usual))]) if telling.any() else ""


@remembered_across_edits
def _likes(data: Dataset) -> sparse.csr_array:
    """Users × items. Each person's likes add up to 1, so that a heavy user counts no more than a light one."""
    keep = liked(data.values, data.scale)
    totals = np.bincount(data.user_rows[keep], minlength=data.n_users)
    entries = (1 / totals[data.user_rows[keep]]).astype(np.float32), data.item_rows[keep], np.append(0, totals.cumsum())
    return sparse.csr_array(entries, (data.n_users, data.n_items))


def _shares(carried: sparse.csr_array, rows: Array) -> Array:
    return np.asarray(carried @ np.bincount(rows, minlength=carried.shape[1]).astype(np.float32) / len(rows))


def _contrast(share: Array, usual: Array) -> Array:
    return np.asarray(share * np.log(np.maximum(share, 1e-9) / np.maximum(usual, 1e-9)))


def _beyond_chance(share: Array, usual: Array, size: int, n_whole: int) -> Array:
    """Whether `size` rows drawn from the whole would hardly have so large a share."""
    variance = (usual * (1 - usual)).clip(0) / size * (1 - size / n_whole)
    return np.asarray((share - usual > SIGMAS * np.sqrt(variance)) & (share * size > 1.5))


def _best(scores: Array, is_period: Array) -> Array:
    """The traits with the highest scores above 0, of which at most one is a period."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
    return np.asarray(order[~is_period[order] | (np.cumsum(is_period[order]) == 1)][:CANDIDATES])


def _set(mask: Array) -> frozenset[int]:
    return frozenset(np.flatnonzero(mask).tolist())
