"""Are the clusters on screen real? The semantic-vectors posts' experiment, with numbers and a verdict.

A model is fitted to half of the ratings, and the other half places the same items again. Two checks follow, and the
weaker one counts, since each alone can be fooled:

- The held-out half must put items back in their clusters as shown. Random clusters fail this. But the clusters were
  found from all ratings, so even in noise they echo the held-out half a little.
- KMeans goes on from the clusters' centres in the training half alone, and the held-out half must agree with where
  it ends. Noise fails this. But it would end at real clusters even if it started from random ones.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from qviz.clustering.canopy import canopies
from qviz.clustering.clusters import Clustering, find_clusters
from qviz.clustering.halves import FEWEST_ROWS, Halves, halves
from qviz.clustering.kmeans import assign, kmeans, means, nearest_label
from qviz.clustering.quality import silhouettes
from qviz.dataset import Array, Side
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.numerics.distances import paired
from qviz.numerics.mds import metric_mds
from qviz.numerics.parallel import single_threaded_blas
from qviz.progress import Progress, quiet

REAL = "real structure"
WEAK = "weak structure"
NONE = "no real structure"
UNTESTED = "too little data to tell"
NOT_REFITTED = "cannot be tested"  # for vectors that were made elsewhere

# The gain is the share of the way from chance to every member staying in its cluster.
REAL_GAIN = 0.25
WEAK_GAIN = 0.1  # with thousands of items, a smaller one can be sure and still mean nothing
SIGMAS = 3.0  # standard errors; more than the usual two, since members of one cluster move together
FEWEST_TESTED = 5  # members of one cluster; fewer could stay in it by luck
FOLDS = 5  # a member is judged by centres that it had no part in, and those still have most of their members


@dataclass(frozen=True)
class Score:
    """How often the held-out ratings put members in their own cluster again."""

    tested: int = 0
    share: float = 0.0
    chance: float = 0.0  # the share of their lookalikes that land in that cluster

    @property
    def gain(self) -> float:
        return (self.share - self.chance) / max(1 - self.chance, 1e-9)

    @property
    def verdict(self) -> str:
        if self.tested < FEWEST_TESTED:
            return UNTESTED
        middle = (self.share + self.chance) / 2
        sure = self.share - self.chance > SIGMAS * np.sqrt(middle * (1 - middle) / self.tested)
        if not sure or self.gain < WEAK_GAIN:
            return NONE
        return REAL if self.gain >= REAL_GAIN else WEAK


@dataclass(frozen=True, eq=False, repr=False)
class Validity:
    verdict: str  # REAL, WEAK, NONE, UNTESTED or NOT_REFITTED
    sentence: str
    whole: Score = field(default_factory=Score)
    each: tuple[Score, ...] = ()  # for each cluster; empty if the test did not run
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each of training, test and random
    # The centres of "Training", "Test", "Random" and "Canopies" in one MDS space, and their numbers of members.
    points: dict[str, Array] = field(default_factory=dict)
    sizes: dict[str, Array] = field(default_factory=dict)

    @property
    def real(self) -> bool:
        return self.verdict == REAL

    @property
    def verdicts(self) -> list[str]:
        """Each cluster's own. One of many may pass by luck, so none is real if the whole shows nothing."""
        return [WEAK if score.verdict == REAL and self.verdict == NONE else score.verdict for score in self.each]

    @property
    def finding(self) -> str:
        """The first of the sentences."""
        return self.sentence.split(". ")[0].removesuffix(".") + "."


def validity(model: Model, side: Side = "items", scrambled: bool = False, progress: Progress = quiet) -> Validity:
    """Test the model's clusters or segments. `scrambled` tests them on rewired ratings, where they should fail."""
    return validity_of(find_clusters(model, side), scrambled, progress)


def validity_of(found: Clustering, scrambled: bool = False, progress: Progress = quiet) -> Validity:
    """Like `validity`, for any clustering."""
    return _validity(found.model, found, scrambled, progress)


@remembered
def _validity(model: Model, found: Clustering, scrambled: bool, progress: Progress) -> Validity:
    side = found.side
    if model.settings.model_kind.role == "imported":
        return Validity(NOT_REFITTED, "The test fits a model again, and these vectors were made elsewhere.")
    split = halves(model, scrambled, progress)[side]
    if not len(split.rows):
        return Validity(UNTESTED, f"The test needs {FEWEST_ROWS} {side} or more with several ratings each.")
    if len(found.names) == 1:
        return Validity(NONE, f"One {found.noun} holds all the {side}, so there is nothing to tell apart.")
    progress(0.95, "Clustering training, test and random vectors")
    return _tested(found, split)


@single_threaded_blas()
def _tested(found: Clustering, split: Halves) -> Validity:
    """The experiment for these clusters. A cluster is stood for by its parts, so that it need not be round."""
    parts, parents = found.fine.labels[split.rows], found.fine.parents
    present, positions = np.unique(parts, return_inverse=True)
    run = kmeans(split.training, means(split.training, positions))
    checks = [
        (parents[parts], parents[_landed_among_others(split, parts)]),
        (parents[present][run.labels], parents[present][assign(split.test, run.centers)]),
    ]
    everyone = np.ones(len(parts), bool)
    wholes = [_score(own, landed, split.lookalikes, everyone) for own, landed in checks]
    each = (
        _weaker([_score(own, landed, split.lookalikes, own == position) for own, landed in checks])
        for position in range(len(found.names))
    )
    whole = _weaker(wholes)
    table, points, sizes = _centres(split, checks[wholes.index(whole)][0], found.model.settings.metric)
    return Validity(whole.verdict, _sentence(whole, found), whole, tuple(each), table, points, sizes)


def _landed_among_others(split: Halves, labels: Array) -> Array:
    """The label whose training centre is nearest to each test vector."""
    landed, folds = np.zeros_like(labels), np.arange(len(labels)) % FOLDS
    for own in (folds == fold for fold in range(FOLDS)):
        landed[own] = nearest_label(split.test[own], split.training[~own], labels[~own])
    return landed


def _score(own: Array, landed: Array, lookalikes: Array, among: Array) -> Score:
    if not among.any():
        return Score()
    by_chance = landed[lookalikes[among]] == own[among, None]
    return Score(int(among.sum()), float((landed == own)[among].mean()), float(by_chance.mean()))


def _weaker(scores: list[Score]) -> Score:
    return min(scores, key=lambda score: ((UNTESTED, NONE, WEAK, REAL).index(score.verdict), score.gain))


def _centres(split: Halves, own: Array, metric: str) -> tuple[pd.DataFrame, dict[str, Array], dict[str, Array]]:
    """Each cluster's centre by the training ratings, by the held-out ones, and with lookalikes for members."""
    labels = np.unique(own, return_inverse=True)[1]
    sets = {"Training": split.training, "Test": split.test, "Random": split.test[split.lookalikes[:, 0]]}
    centres = {name: means(vectors, labels) for name, vectors in sets.items()}
    reach = np.sqrt(split.training.var(axis=0).sum()) or 1.0
    table = pd.DataFrame(
        {
            "Vectors": name,
            "Silhouette": silhouettes(vectors, labels, metric).mean(),
            "Shift of the centres": paired(centres[name], centres["Training"])[labels].mean() / reach,
        }
        for name, vectors in sets.items()
    )
    cover = canopies(split.training, metric=metric, wanted=labels.max() + 1)
    every = [*centres.values(), cover.centers]
    points = np.split(metric_mds(np.concatenate(every)), np.cumsum([len(each) for each in every[:-1]]))
    sizes = dict.fromkeys(sets, np.bincount(labels)) | {"Canopies": cover.sizes}
    return table.round(3), dict(zip(sizes, points, strict=True)), sizes


def _sentence(whole: Score, found: Clustering) -> str:
    who, luck = ("items", "popularity") if found.side == "items" else ("people", "activity")
    sentence = (
        f"Ratings that were held back put {whole.share:.0%} of {whole.tested:,} {who} in the same {found.noun} again, "
        f"where chance and {luck} alone would put {whole.chance:.0%}."
    )
    if whole.verdict == WEAK:
        return f"{sentence} That lead is more than luck, but small."
    if whole.verdict == NONE and whole.share > whole.chance + 0.01:
        return f"{sentence} That lead is too small to count."
    return sentence
