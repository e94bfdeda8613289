"""What is known of a row besides the values of its ratings: how many it has, which they are, and its tags.

People choose what to rate (the paper's selection bias), so the choice itself says much about taste. These
features set each row's prior mean.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset, Side
from qviz.models.preferences import PREFERENCE, scaled, with_entries
from qviz.numerics.parallel import product
from qviz.numerics.svd import truncated_svd, unit_rows

PATTERNS = 63  # singular vectors of who rated what: the most that fit the SVD's working width of 64
MOST_TAGS = 40  # the commonest; each is a dense column of the regression, so more cost memory and time
FEWEST_TAGGED = 5  # rated rows that must carry a tag, or its coefficient would only echo those few
# What a rating at the bottom, quarter point and middle of the scale counts for: a dislike is no sign of a fan.
CHOICE_WEIGHTS = (-0.3, 0.5, 1)


@dataclass(frozen=True, eq=False)
class Features:
    """Computes the features of any user, fitted or new."""

    patterns: Array  # (columns, P): each column's leading singular coordinates in who-rated-what
    centre: Array  # the fitted rows' mean features, with 0 for the constant

    def of(self, liking: sparse.csr_array, tags: Array | None) -> Array:
        """(users, features) from their preferences. Those whose tags are not given count as average in them.

        Having seen many horror films marks a horror fan, but not if each got the lowest rating. So here a
        dislike counts against. The regression is learnt without this, as the features would leak the ratings.
        """
        weights = np.interp(liking.data, PREFERENCE[:3], CHOICE_WEIGHTS)
        raw = _raw(with_entries(liking, weights), self.patterns, tags)
        out = np.zeros((len(raw), len(self.centre)), np.float32)
        out[:, : raw.shape[1]] = raw - self.centre[: raw.shape[1]]
        return out


def _raw(ratings: sparse.csr_array, patterns: Array, tags: Array | None) -> Array:
    # A row with no ratings is taken for one with few, rather than extrapolated beyond anything fitted.
    counts = np.maximum(np.diff(ratings.indptr), 1)[:, None]
    position = unit_rows(product(ratings, patterns))
    columns = [np.ones(counts.shape), np.log1p(counts) / 4, 1 / np.sqrt(counts + 1), position]
    return np.hstack(columns if tags is None else [*columns, tags], dtype=np.float32)


def describe_rows(
    data: Dataset,
    by_user: sparse.csr_array,
    by_item: sparse.csr_array,
    rng: np.random.Generator,
    earlier: Array | None = None,
) -> tuple[Features, Array, Array]:
    """The rule for users' features, the users' features and the items' features.

    `earlier` has the `patterns` of an earlier rule, in this data's rows, to start from.
    """
    user_weights, item_weights = 1 / np.sqrt(data.user_counts + 3), 1 / np.sqrt(data.item_counts + 3)
    ones = np.ones(len(data), np.float32)
    count = min(PATTERNS, data.shorter_side)
    left, _, right = truncated_svd(
        scaled(with_entries(by_user, ones), user_weights, item_weights),
        scaled(with_entries(by_item, ones), item_weights, user_weights),
        count,
        rng,
        passes=3 if earlier is None else 1,
        start=None if earlier is None else (earlier / item_weights[:, None])[:, :count],
    )

    def fit(side: Side, ratings: sparse.csr_array, patterns: Array) -> tuple[Features, Array]:
        patterns = np.ascontiguousarray(patterns, np.float32)
        raw = _raw(with_entries(ratings, ones), patterns, tag_features(data, side))
        centre = raw[data.counts(side) > 0].mean(axis=0)
        centre[0] = 0
        return Features(patterns, centre), raw - centre

    rule, user_features = fit("users", by_user, right * item_weights[:, None])
    return rule, user_features, fit("items", by_item, left * user_weights[:, None])[1]


def tag_features(data: Dataset, side: Side) -> Array:
    """(rows, tags) for the tags that most rated rows carry, sized to weigh about as much as one pattern."""
    carried = data.tag_matrix(side)[1]
    sizes = carried @ (data.counts(side) > 0).astype(np.float32)
    common = np.argsort(-sizes, kind="stable")[:MOST_TAGS]
    return np.asarray(carried[common[sizes[common] >= FEWEST_TAGGED]].toarray().T / 3)
