"""Signs that a submission saw the held-out ratings or was made from another split. These catch accidents, not fraud.

Each check gives its finding as a clause, or an empty text.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.evaluation.metrics import likes_of
from qviz.evaluation.splits import Split
from qviz.models import fit_model
from qviz.models.settings import Settings

ENOUGH_CASES = 30  # expected or seen; on fewer, a sign could be chance
NEARLY_ALL = 0.95  # of listed pairs held out, or of ratings hit exactly; honest models stay far below
EVERY_LIKE = 0.995  # of the held-out likes within the file, which honest lists reach only by holding most items
SHORT_LISTS = 0.25  # of the catalogue; longer lists can hold every like honestly
EASILY_FOUND = 0.8  # of those likes; where a simple model finds this many, a good one may find them all
OBVIOUS_PICKS = 20  # for each user: the items that a simple model ranks first, and that most others therefore list too
AVOIDED = 0.5  # training likes listed this much less often than unrated items were left out on purpose
IN_PROPORTION = 0.5  # of the rate for held-out likes; training likes listed more rarely were a validation set
EXACT = 1e-3  # of the scale's range: nearer than this, a prediction is the rating itself
ANOTHER_SPLIT = "it was evidently made from another split"
SAW_THE_TEST = "it evidently saw the held-out ratings"


@dataclass(frozen=True, eq=False)
class Pairs:
    """All that a submission lists for the users to rank, by row number."""

    users: Array
    items: Array
    leading: Array  # a mask of those near the top of their list


def holds(ratings: Dataset, users: Array, items: Array) -> Array:
    """A mask of the pairs that have one of these ratings."""
    if not len(users):
        return np.zeros(0, bool)
    return np.asarray(ratings.matrix(np.ones(len(ratings)))[users, items] > 0)


def leak_in_lists(pairs: Pairs, train: Dataset, test: Dataset) -> str:
    """Whether the candidates were taken from the held-out ratings, or chosen to avoid them."""
    present = np.unique(pairs.users)
    test = test.subset(np.isin(test.user_rows, present))
    fresh, held = ~holds(train, pairs.users, pairs.items), holds(test, pairs.users, pairs.items)
    if fresh.sum() >= ENOUGH_CASES and held[fresh].mean() >= NEARLY_ALL:
        return f"{SAW_THE_TEST}, since {held[fresh].mean():.0%} of the pairs that it lists are held out"
    likes, length = likes_of(test), len(held) // len(present)
    has_all = holds(likes, pairs.users, pairs.items).sum() >= max(EVERY_LIKE * len(likes), ENOUGH_CASES)
    if has_all and length < SHORT_LISTS * train.n_items:
        easy = holds(likes, *_simple_lists(train, present, length, hide_rated=True)).sum() / len(likes)
        if easy < EASILY_FOUND:
            return f"{SAW_THE_TEST}, since its few candidates include every held-out like"
    by_chance = test.item_counts[pairs.items[pairs.leading & fresh]].sum() / len(present)  # if dealt out at random
    if by_chance >= ENOUGH_CASES and not held[pairs.leading].any():
        return f"{SAW_THE_TEST}, since it avoids every one of them, as a model fitted to all the ratings would"
    return ""


def usual_split(pairs: Pairs, data: Dataset, train: Dataset) -> str:
    """Whether the lists hold many of these training ratings, and none of those of one of the default splits."""
    if holds(train, pairs.users, pairs.items).sum() < ENOUGH_CASES:
        return ""
    for split in dict.fromkeys([Split(), Split.for_claims(data)]):
        if not holds(next(split.parts(data))[0], pairs.users, pairs.items).any():
            return f"{ANOTHER_SPLIT}, the default one that holds out {split.describe()}"
    return ""


def other_split(pairs: Pairs, train: Dataset, test: Dataset) -> str:
    """Whether the lists leave out rated items, but by other training ratings than those of this random split.

    Such lists hold only those of our training likes that their own split held out. So they list our training likes
    as often as our held-out ones, and both far less often than equally obvious items that nobody rated.
    """
    users, items = pairs.users[pairs.leading], pairs.items[pairs.leading]
    present = np.unique(users)
    known, hidden = (likes_of(part.subset(np.isin(part.user_rows, present))) for part in (train, test))
    found, hits = holds(known, users, items).sum(), holds(hidden, users, items).sum()
    if found < ENOUGH_CASES or found / len(known) < IN_PROPORTION * hits / len(hidden):
        return ""
    whose, picks = _simple_lists(train, present, OBVIOUS_PICKS, hide_rated=False)
    is_listed = sparse.csr_array((np.ones(len(users)), (users, items)), (train.n_users, train.n_items))[whose, picks]
    liked, unrated = holds(known, whose, picks), ~holds(train, whose, picks) & ~holds(test, whose, picks)
    expected = liked.sum() * is_listed[unrated].sum() / max(unrated.sum(), 1)
    if expected >= ENOUGH_CASES and is_listed[liked].sum() < AVOIDED * expected:
        return f"{ANOTHER_SPLIT}, since it avoids most of the training ratings, but not all"
    return ""


def _simple_lists(train: Dataset, users: Array, n: int, *, hide_rated: bool) -> tuple[Array, Array]:
    """The users and items of the pairs in PureSVD's lists, which show what any model would find."""
    simple, ratings = fit_model(train, Settings("puresvd")), train.matrix()[users]
    barred = ratings if hide_rated else sparse.csr_array(ratings.shape)
    top = simple.top(simple.user_factors[users], ratings, n, barred=barred)[0]
    return users[np.nonzero(top >= 0)[0]], top[top >= 0]


def leak_in_predictions(predictions: Array, train: Dataset, test: Dataset) -> str:
    """Whether the predictions of these held-out ratings are the ratings themselves."""
    exact = np.abs(predictions - test.values) <= EXACT * (test.scale.high - test.scale.low)
    unusual = test.values != np.median(train.values)  # the usual rating can be hit by always guessing it
    if unusual.sum() >= ENOUGH_CASES and exact[unusual].mean() >= NEARLY_ALL:
        return f"{SAW_THE_TEST}, since {exact.mean():.0%} of its scores are the ratings themselves"
    return ""
