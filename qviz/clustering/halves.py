"""The same items or users placed twice in one space: by half of the ratings, and by the other half."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import well_rated
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered_across_edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.preferences import biases, preferences
from qviz.numerics.distances import as_long_as, nearest
from qviz.numerics.parallel import product
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_axes, transform, unit_rows
from qviz.progress import Progress, part, quiet

FEWEST_ROWS = 12  # fewer cannot make a few clusters of a few members each
MOST_ROWS = 4000  # a sample of this size pins the shares to about a percent
FEWEST_RATINGS = 2  # in each half; a single one places an item at its one rater
LOOKALIKES = 20  # enough to average over, and few enough to be alike
MOST_AXES = 128  # of the users' factors; it bounds the cost of the linear map
SWAP_ROUNDS = 20  # a swap that would repeat a pair is refused, so each rating needs several chances


@dataclass(frozen=True, eq=False)
class Halves:
    rows: Array  # well rated, with several ratings in each half; none if there are too few
    training: Array
    test: Array
    lookalikes: Array  # (rows, n): positions in `rows` of others that merely have as many ratings, and as high


@remembered_across_edits
def halves(model: Model, scrambled: bool = False, progress: Progress = quiet) -> dict[Side, Halves]:
    """Refit the model on half of the ratings, and place both sides by each half. `scrambled` rewires them first."""
    data = rewired(model.data, part(progress, 0, 2, "Scrambling the ratings")) if scrambled else model.data
    held = np.random.default_rng(1).random(len(data)) < 0.5
    training, test = data.subset(~held), data.subset(held)
    found: dict[Side, Halves] = {}
    fitted = None
    for side in get_args(Side):
        rows = well_rated(model.data, side)
        rows = rows[np.minimum(training.counts(side), test.counts(side))[rows] >= FEWEST_RATINGS]
        rows = rows[sample(len(rows), MOST_ROWS)]
        if len(rows) < FEWEST_ROWS:
            found[side] = Halves(rows[:0], np.zeros((0, 1)), np.zeros((0, 1)), rows[:0])
            continue
        fitted = fitted or fit_model(training, model.settings, part(progress, 1, 2, "Fitting half of the ratings"))
        place = _placed_items if side == "items" else _placed_users
        found[side] = Halves(rows, fitted.vectors(side)[rows], place(fitted, test, rows), _lookalikes(data, side, rows))
    return found


def _placed_users(fitted: Model, test: Dataset, rows: Array) -> Array:
    """User vectors from held-out ratings, as the training model would place newcomers."""
    return fitted.embed("users", fitted.rule.place(test.matrix()[rows]))


def _placed_items(fitted: Model, test: Dataset, rows: Array) -> Array:
    """Item vectors from held-out ratings and the training model's users, for any kind of model.

    An item is summed up by its raters' factors. The linear map that takes the training sums to the training
    vectors is then applied to the held-out sums.
    """
    training, vectors = fitted.data, fitted.vectors("items")[rows]
    users = fitted.user_factors - np.average(fitted.user_factors, axis=0, weights=training.user_counts)
    users = unit_rows(transform(users, principal_axes(users)[1][:, :MOST_AXES])) * (training.user_counts > 0)[:, None]
    users -= np.average(users, axis=0, weights=training.user_counts).astype(np.float32)

    def sums(data: Dataset) -> Array:
        weights = [preferences(data.matrix(), data.scale)]
        if fitted.gives_ratings:  # such a model also hears how a rating departs from the user's and item's means
            weights.append(data.matrix(biases(data, data.values)[2]))
        return np.hstack([unit_rows(product(matrix.T.tocsr()[rows], users)) for matrix in weights]).astype(np.float64)

    known = sums(training)
    gram = known.T @ known
    ridge = (0.05 * np.trace(gram) / len(gram) + 1e-9) * np.eye(len(gram))
    return as_long_as(sums(test) @ np.linalg.solve(gram + ridge, known.T @ vectors), vectors)


def rewired(data: Dataset, progress: Progress = quiet, seed: int = 3) -> Dataset:
    """Who rated what at random, by swapping the items of pairs of ratings. Every count stays as it is."""
    rng = np.random.default_rng(seed)
    items, base = data.item_rows.copy(), data.user_rows.astype(np.int64) * data.n_items
    for number in range(SWAP_ROUNDS):
        progress(number / SWAP_ROUNDS, "Scrambling the ratings")
        pairs = rng.permutation(len(items))[: len(items) // 2 * 2].reshape(2, -1)
        keys = np.concatenate([base + items, (base[pairs] + items[pairs[::-1]]).ravel()])
        clashes = pd.Index(keys).duplicated(keep=False)[len(items) :].reshape(2, -1).any(axis=0)
        pairs = pairs[:, ~clashes]
        items[pairs] = items[pairs[::-1]]
    # Someone who rated nearly everything has nothing to swap, so each user's values are dealt out afresh too.
    values = data.values[np.argsort(data.user_rows + rng.random(len(items)))]
    return Dataset.build(
        data.users.index, data.items.index, data.user_rows, items, values, data.scale, names=data.items["name"]
    )


def _lookalikes(data: Dataset, side: Side, rows: Array) -> Array:
    """For each item, others about as popular and as well liked. For each user, others as busy and as generous.

    Even in rewired ratings, hits are rated by light users and rarities by heavy ones. That repeats in any
    held-out half without being taste, so chance has to include it.
    """
    counts = data.counts(side)[rows]
    liking = preferences(data.matrix(), data.scale).sum(axis=0 if side == "items" else 1)[rows] / counts
    traits = np.column_stack([pd.Series(counts).rank(), len(rows) / 2 * liking])
    traits += np.random.default_rng(4).random(traits.shape)  # equals would otherwise be matched in order of id
    return nearest(traits, traits, int(np.clip(len(rows) // 10, 3, LOOKALIKES)), own=np.arange(len(rows)))[0]
