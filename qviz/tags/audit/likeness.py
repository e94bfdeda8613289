"""Which items are alike, by their raters and the model. Tags play no part, or a wrong one would vouch for itself."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.models.preferences import preferences, scaled
from qviz.numerics.distances import nearest
from qviz.numerics.partners import strongest_partners
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_components, truncated_svd, unit_rows

MOST_ITEMS = 50_000  # the most rated are audited, which bounds the time and the memory
MOST_COMPARED = 15_000  # the most rated items can be neighbours; the search costs this much for every item
MOST_RATINGS = 2_000_000  # those of a sample of the users stand in for more
PATTERNS = 95  # axes from the ratings, and as many from the model: enough for narrow subjects, and a whole SVD width
PASSES = 4  # of subspace iteration; neighbours hardly change with more
NEIGHBOURS = 20  # by the vectors; enough for a count that convinces, and few enough to stay within a subject
PARTNERS = 30  # by shared raters, which see niches that are too small for the vectors
HALF_TRUST = 10  # ratings at which an item's vector counts for half in the regressions
SHARED_PRIOR = 3  # imagined raters of each item who rated nothing else, so that one shared rater makes no strong tie
USER_DAMPING = 0.35  # a shared rater with n ratings counts as n to minus twice this power


@dataclass(frozen=True, eq=False, repr=False)
class Likeness:
    """Every array has a row for each item in `ids`."""

    ids: pd.Index  # the most rated first
    ratings: Array  # how many each has
    vectors: Array  # centred
    neighbours: sparse.csr_array  # items × items: each row has its nearest items, and the nearer weigh more
    partners: sparse.csr_array  # likewise, for those with which it shares most raters


@remembered_across_edits
def likeness(model: Model) -> Likeness:
    """Compare the model's items. One that has no ratings, and no vector from elsewhere, is like no other."""
    data = model.data
    rows = data.most_rated("items")[:MOST_ITEMS]
    counts = data.item_counts[rows]
    users = sample(data.n_users, max(1, data.n_users * MOST_RATINGS // max(len(data), 1)))
    user_counts = data.user_counts[users] + 1.0
    rated = data.matrix(np.ones(len(data)))[users][:, rows]
    if model.settings.goal == "ranking":
        given = model.vectors("items")[rows]
        tastes = given if given.shape[1] <= PATTERNS else principal_components(given - given.mean(axis=0), PATTERNS)
    else:  # these fits read the tags
        tastes = _patterns(preferences(data.matrix(), data.scale)[users][:, rows], user_counts, counts)
    known = counts if len(data) else np.full(len(rows), HALF_TRUST)  # imported vectors may come with no ratings
    vectors = unit_rows(np.hstack([_patterns(rated, user_counts, counts), unit_rows(tastes)]))
    trusted = (vectors * np.sqrt(known / (known + HALF_TRUST))[:, None]).astype(np.float32)
    neighbours = _neighbours(vectors[known > 0], len(rows))
    partners = _partners(scaled(rated, user_counts**-USER_DAMPING, 1 / np.sqrt(counts + SHARED_PRIOR)))
    return Likeness(data.items.index[rows], counts, trusted - trusted.mean(axis=0), neighbours, partners)


def _patterns(matrix: sparse.csr_array, user_counts: Array, counts: Array) -> Array:
    """Unit vectors for the columns of a matrix of users × items."""
    if not matrix.nnz:
        return np.zeros((len(counts), 0), np.float32)
    weighted = scaled(matrix, 1 / np.sqrt(user_counts), 1 / np.sqrt(counts + 1.0))
    _, values, axes = truncated_svd(weighted, weighted.T.tocsr(), PATTERNS, np.random.default_rng(0), passes=PASSES)
    return unit_rows(axes * values.astype(np.float32))


def _neighbours(vectors: Array, size: int) -> sparse.csr_array:
    """The first of `size` items have these vectors. A neighbour's weight falls with its rank."""
    compared, others = vectors[:MOST_COMPARED], vectors[MOST_COMPARED:]
    found = nearest(compared, compared, NEIGHBOURS, own=np.arange(len(compared)))[0]
    count = found.shape[1]
    found = np.vstack([found, nearest(others, compared, count)[0]])
    weights = np.tile(3 / (np.arange(count, dtype=np.float32) + 2), len(found))
    starts = np.minimum(np.arange(size + 1), len(found)) * count
    return sparse.csr_array((weights, found.ravel().astype(np.int32), starts.astype(np.int32)), (size, size))


def _partners(rated: sparse.csr_array) -> sparse.csr_array:
    """A partner's weight is the square of its share of the best one's tie."""
    found = strongest_partners(rated, PARTNERS)
    shares = found.values / found.values.max(axis=1, keepdims=True).clip(1e-12)
    return found.matrix(2 * np.square(shares)).T.tocsr()
