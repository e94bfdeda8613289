"""From the data's values to what models fit: a signed preference, or a place on the scale."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset, Scale

# At the bottom, quarter points and top of the scale. Dislikes lie below an unrated item's 0.
PREFERENCE = (-0.25, -0.1, 0.35, 0.75, 1.0)
LIKED_FROM = 0.7  # of the way up the scale: 4 of 5 stars
BIAS_PRIOR = 5  # imagined average ratings in each row, so that one extreme rating does not make an extreme bias


@dataclass(frozen=True)
class Curve:
    """How values become preferences. A model keeps its own, so that it predicts the same in every release."""

    levels: tuple[float, ...]  # as in PREFERENCE
    count_floor: float  # the least that a positive count gets


PLAIN = Curve(PREFERENCE, 0.0)
# For ranking, that someone chose an item at all says more than how much they liked it or how often they came back.
CHOICES = Curve((-0.25, -0.05, 0.55, 0.9, 1.0), 0.75)


def with_entries(matrix: sparse.csr_array, entries: Array) -> sparse.csr_array:
    """The same pattern holding other numbers, zeros included."""
    entries = np.asarray(entries, np.float32)
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)


def scaled(matrix: sparse.csr_array, rows: Array, columns: Array | None = None) -> sparse.csr_array:
    """diag(rows) · matrix · diag(columns)."""
    entries = np.repeat(rows.astype(np.float32), np.diff(matrix.indptr))
    if columns is not None:
        entries *= columns.astype(np.float32)[matrix.indices]
    entries *= matrix.data
    return with_entries(matrix, entries)


def height(values: Array, scale: Scale) -> Array:
    """0 at the bottom of the scale and 1 at the top. With a single value, everything is at the top."""
    return (values - scale.low) / (scale.high - scale.low) if scale.high > scale.low else np.ones_like(values)


def liked(values: Array, scale: Scale) -> Array:
    """A mask of the values that count as a like: high ratings, positive counts and every answer."""
    if scale.kind == "ratings":
        return np.asarray(height(values, scale) >= LIKED_FROM)
    return values > 0 if scale.kind == "counts" else np.ones(len(values), bool)


def thumbs(scale: Scale) -> tuple[float, float]:
    """The values that stand for a dislike and a like. Among counts, a dislike is any negative number."""
    if scale.kind == "ratings" and scale.high > scale.low:
        return scale.low, scale.high
    dislike = min(scale.low, 0) - 1
    like = max(scale.high, 1) if scale.kind == "ratings" else 1
    return dislike, like


def preferences(ratings: sparse.csr_array, scale: Scale, curve: Curve = PLAIN) -> sparse.csr_array:
    """Each rating as evidence for (up to 1) or against (below 0) items like this one."""
    values = ratings.data
    if scale.kind == "ratings" and scale.high > scale.low:
        fine = np.interp(np.linspace(0, 4, 361), range(5), curve.levels).astype(np.float32)
        return with_entries(ratings, fine[(height(values, scale).clip(0, 1) * 360 + 0.5).astype(np.int16)])
    strength = np.ones_like(values)
    if scale.kind == "counts" and len(values):
        # A count means little by itself, so it is set against the user's own largest.
        lengths = np.diff(ratings.indptr)
        starts = ratings.indptr[:-1][lengths > 0]
        lengths = lengths[lengths > 0]
        logs = np.log1p(np.maximum(values, 0))
        strength = logs / np.maximum(np.repeat(np.maximum.reduceat(logs, starts), lengths), 1e-9)
        strength += curve.count_floor * (1 - strength) * (values > 0)
    return with_entries(ratings, np.where(values < min(scale.low, 0), curve.levels[0], strength))


def unsigned(ratings: sparse.csr_array, scale: Scale) -> sparse.csr_array:
    """The paper's R/Z, in which the worst rating is a weak like. Counts and answers keep their preference."""
    if scale.kind != "ratings":
        return preferences(ratings, scale)
    offset, slope = paper_read_out(scale)
    return with_entries(ratings, (ratings.data - offset) / slope)


def paper_read_out(scale: Scale) -> tuple[float, float]:
    """The offset and slope that turn R/Z back into a rating."""
    step = scale.step if scale.high > scale.low else 1.0
    return float(scale.low - step), float(scale.high - scale.low + step)


def biases(data: Dataset, values: Array) -> tuple[Array, Array, Array]:
    """The users' and items' shrunken departures from the mean of `values`, and what those leave."""
    rest = values - values.mean()
    items = np.bincount(data.item_rows, rest, data.n_items) / (data.item_counts + BIAS_PRIOR)
    rest = rest - items[data.item_rows]
    users = np.bincount(data.user_rows, rest, data.n_users) / (data.user_counts + BIAS_PRIOR)
    return users, items, rest - users[data.user_rows]
