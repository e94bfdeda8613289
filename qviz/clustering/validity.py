"""Are the clusters real? The semantic-vectors posts' experiment, with numbers and a verdict.

A model is fitted to half of the ratings. Canopies of its item vectors start KMeans three times: on those
vectors, on the same items as the other half of the ratings places them, and on random vectors.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import well_rated
from qviz.clustering.canopy import canopies
from qviz.clustering.kmeans import assign, kmeans, usual_count
from qviz.clustering.quality import agreement, silhouettes
from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.preferences import biases, preferences
from qviz.numerics.distances import as_long_as, nearest, paired, random_like
from qviz.numerics.mds import metric_mds
from qviz.numerics.parallel import product
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_axes, transform, unit_rows
from qviz.progress import Progress, part, quiet

REAL = "real structure"
WEAK = "weak structure"
NONE = "no real structure"
UNTESTED = "too little data to tell"
NOT_REFITTED = "cannot be tested"  # for vectors that were made elsewhere

FEWEST_ITEMS = 12  # fewer cannot make a few clusters of a few items each
MOST_ITEMS = 4000  # a sample of this size pins the shares to about a percent
FEWEST_RATINGS = 2  # in each half; a single one places an item at its one rater
LOOKALIKES = 20  # enough to average over, and few enough to be alike
MOST_AXES = 128  # of the users' factors; it bounds the cost of the linear map
SWAP_ROUNDS = 20  # a swap that would repeat a pair is refused, so each rating needs several chances
# The gain is the share of the way from chance to every item staying in its cluster.
REAL_GAIN = 0.25
WEAK_GAIN = 0.1  # with thousands of items, a smaller one can be sure and still mean nothing
SIGMAS = 3.0  # standard errors; more than the usual two, since items of one cluster move together


@dataclass(frozen=True, eq=False, repr=False)
class Validity:
    verdict: str  # REAL, WEAK, NONE, UNTESTED or NOT_REFITTED
    sentence: str
    rows: Array  # the items tested
    trained: Array  # for each, its cluster by the training ratings
    landed: Array  # and by the held-out ratings
    lookalikes: Array  # (items, n): positions in `rows` of items that are merely as popular and as well liked
    table: pd.DataFrame  # the numbers, a row for each of training, test and random
    points: dict[str, Array]  # the centres of "Training", "Test", "Random" and "Canopies" in one MDS space
    sizes: dict[str, Array]

    @property
    def real(self) -> bool:
        return self.verdict == REAL

    @property
    def stayed(self) -> Array:
        """For each item, 1 if the held-out ratings put it in the same cluster as the training ratings."""
        return _stays(self.trained, self.landed, self.lookalikes)[0]

    @property
    def by_chance(self) -> Array:
        """For each item, the share of its lookalikes that the held-out ratings put in its cluster."""
        return _stays(self.trained, self.landed, self.lookalikes)[1]

    def leads(self, labels: Array) -> Array:
        """For each item, `stayed` less `by_chance`, as they bear on the clusters that `labels` gives the items.

        The experiment may cut one of those clusters into several pieces, along borders that mean nothing. Each
        piece goes to the cluster that most of its items are in, so a move between two pieces is no move.
        """
        if not len(labels):
            return np.zeros(0)
        shared = np.zeros((max(self.trained.max(), self.landed.max()) + 1, labels.max() + 1))
        np.add.at(shared, (self.trained, labels), 1)
        whole = shared.argmax(axis=1)
        stayed, by_chance = _stays(whole[self.trained], whole[self.landed], self.lookalikes)
        return np.asarray(stayed - by_chance)

    @property
    def finding(self) -> str:
        """The first of the sentences."""
        return self.sentence.split(". ")[0].removesuffix(".") + "."


def _stays(trained: Array, landed: Array, lookalikes: Array) -> tuple[Array, Array]:
    return (landed == trained).astype(float), (landed[lookalikes] == trained[:, None]).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Halves:
    """The same items, placed in one space by two halves of the ratings."""

    rows: Array
    training: Array
    test: Array
    lookalikes: Array


@remembered_across_edits
def halves(model: Model, scrambled: bool = False, progress: Progress = quiet) -> Halves:
    """Refit the model on half of the ratings, and place its items by each half. `scrambled` rewires them first."""
    data = rewired(model.data, part(progress, 0, 2, "Scrambling the ratings")) if scrambled else model.data
    held = np.random.default_rng(1).random(len(data)) < 0.5
    training, test = data.subset(~held), data.subset(held)
    rows = well_rated(data)
    rows = rows[np.minimum(training.item_counts, test.item_counts)[rows] >= FEWEST_RATINGS]
    rows = rows[sample(len(rows), MOST_ITEMS)]
    if len(rows) < FEWEST_ITEMS:
        return Halves(rows[:0], np.zeros((0, 1)), np.zeros((0, 1)), rows[:0])
    fitted = fit_model(training, model.settings, part(progress, 1, 2, "Fitting a model to half of the ratings"))
    vectors = fitted.vectors("items")[rows]
    return Halves(rows, vectors, _refolded(fitted, test, rows, vectors), _lookalikes(data, rows))


def _refolded(fitted: Model, test: Dataset, rows: Array, vectors: Array) -> Array:
    """Item vectors from held-out ratings and the training model's users, for any kind of model.

    An item is summed up by its raters' factors. The linear map that takes the training sums to the training
    vectors is then applied to the held-out sums.
    """
    training = fitted.data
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


def rewired(data: Dataset, progress: Progress = quiet) -> Dataset:
    """Who rated what at random, by swapping the items of pairs of ratings. Every count stays as it is."""
    rng, items, base = np.random.default_rng(3), data.item_rows.copy(), data.user_rows.astype(np.int64) * data.n_items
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


@remembered_across_edits
def validity(model: Model, scrambled: bool = False, progress: Progress = quiet) -> Validity:
    """Run the experiment. `scrambled` runs it on rewired ratings instead, where it should find nothing."""
    if model.settings.model_kind.role == "imported":
        return _not_run(NOT_REFITTED, "The test fits a model again, and these vectors were made elsewhere.")
    split, metric = halves(model, scrambled, progress=progress), model.settings.metric
    if not len(split.rows):
        return _not_run(UNTESTED, f"The test needs {FEWEST_ITEMS} items or more with several ratings each.")
    progress(0.95, "Clustering training, test and random vectors")
    cover = canopies(split.training, metric=metric, wanted=usual_count(len(split.rows)))
    sets = {"Training": split.training, "Test": split.test, "Random": random_like(split.training)}
    runs = {name: kmeans(vectors, cover.centers) for name, vectors in sets.items()}
    home = runs["Training"]
    landed = assign(split.test, home.centers)
    stayed, by_chance = _stays(home.labels, landed, split.lookalikes)

    reach = np.sqrt(split.training.var(axis=0).sum()) or 1.0
    table = pd.DataFrame(
        {
            "Vectors": name,
            "Silhouette": silhouettes(sets[name], run.labels, metric).mean(),
            "Agreement with training": agreement(home.labels, run.labels),
            "Items in their training cluster": (assign(sets[name], home.centers) == home.labels).mean(),
            "Shift of the centres": paired(run.centers, home.centers).mean() / reach,
        }
        for name, run in runs.items()
    )
    centres = {name: run.centers for name, run in runs.items()} | {"Canopies": cover.centers}
    points = np.split(metric_mds(np.concatenate(list(centres.values()))), len(centres))
    sizes = {name: np.bincount(run.labels, minlength=len(run.centers)) for name, run in runs.items()}
    verdict, sentence = _judge(stayed, by_chance, *table["Silhouette"].iloc[1:])
    placed = dict(zip(centres, points, strict=True))
    sizes["Canopies"] = cover.sizes
    return Validity(verdict, sentence, split.rows, home.labels, landed, split.lookalikes, table.round(3), placed, sizes)


def _not_run(verdict: str, sentence: str) -> Validity:
    none = np.zeros(0, int)
    return Validity(verdict, sentence, none, none, none, none.reshape(0, 1), pd.DataFrame(), {}, {})


def _lookalikes(data: Dataset, rows: Array) -> Array:
    """For each item, others about as popular and as well liked.

    Even in rewired ratings, hits are rated by light users and rarities by heavy ones. That repeats in any
    held-out half without being taste, so chance has to include it.
    """
    counts = data.item_counts[rows]
    liking = preferences(data.matrix(), data.scale).sum(axis=0)[rows] / counts
    traits = np.column_stack([pd.Series(counts).rank(), len(rows) / 2 * liking])
    traits += np.random.default_rng(4).random(traits.shape)  # equals would otherwise be matched in order of id
    return nearest(traits, traits, int(np.clip(len(rows) // 10, 3, LOOKALIKES)), own=np.arange(len(rows)))[0]


def _judge(stayed: Array, by_chance: Array, test_silhouette: float, random_silhouette: float) -> tuple[str, str]:
    share, chance = stayed.mean(), by_chance.mean()
    gain = (share - chance) / max(1 - chance, 1e-9)
    sure = share - chance > SIGMAS * (stayed - by_chance).std() / np.sqrt(len(stayed))
    verdict = NONE if not sure or gain < WEAK_GAIN else REAL if gain >= REAL_GAIN else WEAK
    sentence = (
        f"Ratings that were held back put {share:.0%} of {len(stayed):,} items in the same cluster again, "
        f"where chance and popularity alone would put {chance:.0%}."
    )
    if verdict == NONE and share > chance + 0.01:
        sentence += " That lead is too small to count."
    elif verdict == WEAK:
        sentence += " That lead is more than luck, but too small to rely on any one cluster."
    elif verdict == REAL:
        clumped = test_silhouette > random_silhouette + 0.03
        sentence += (
            " The clusters are also more distinct than those cut from random vectors."
            if clumped
            else " But the clusters are hardly more distinct than those cut from random vectors: tastes shade into"
            " each other, so read the borders as a convenience."
        )
    return verdict, sentence
