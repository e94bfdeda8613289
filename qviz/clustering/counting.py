"""How many clusters some vectors hold, and whether there are gaps between them at all."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qviz.clustering.kmeans import assign, kmeans, means
from qviz.clustering.quality import silhouettes, silhouettes_of
from qviz.dataset import Array
from qviz.numerics.distances import distances, random_like
from qviz.numerics.sampling import sample

TRIAL_POINTS = 2000  # on which the counts are compared; the cost is the square of this
MOST_FOUND = 30  # as many as there are colours that tell apart
FEWEST_MEMBERS = 6  # on average; smaller clusters look tight by luck
LEAST_SILHOUETTE = 0.3  # of distinct clusters; Kaufman and Rousseeuw see no structure up to 0.25
LEAST_OWN_SILHOUETTE = 0.1  # of each; among few points in many dimensions, even a cut through noise shows a gap
TIE = 0.01  # silhouettes this close are as good as each other
CLEAR_LEAD = 0.15  # of silhouette over a cloud with no clumps, which any long cloud gets when it is cut in two
PEAK = 1.5  # times the silhouette of any count twice as high or more; in a continuum all counts score much alike
PEAK_LEAD = 0.05  # as CLEAR_LEAD, for such a peak: noisy vectors keep all silhouettes low
FAINTEST_PEAK = 0.12  # below this, a silhouette cannot be told from that of a cut through noise
GAP_SIGMAS = 1.5  # that the points thin out by between two centres; low, since every pair has to reach it
NEAR_BEST = 0.8  # of the best silhouette, which a higher count must keep; one odd rater can open a narrow gap
WINDOW = 1 / 6  # of the way between two centres, on either side of where points are counted: three windows span it
CLUSTER_COST = 0.0125  # of the variance, which one more cluster must explain; more gives fewer and broader ones

PART_POINTS = 500  # on which a cluster's numbers of parts are compared
MOST_PARTS = 6  # more names than this crowd a cluster's place on the map
FEWEST_IN_PART = 12  # a tag shared by half of fewer is often chance
PART_COST = 0.025  # as CLUSTER_COST, of one cluster's own variance
PART_LEAD = 0.005  # as CLEAR_LEAD; it only has to keep pure noise from being cut up


@dataclass(frozen=True, eq=False)
class Trial:
    centers: Array
    silhouette: float  # the mean of all points
    weakest: float  # the lowest mean of a cluster
    explained: float  # the share of the variance that lies between the clusters
    smallest: int  # the fewest points in a cluster


def natural_centers(vectors: Array) -> Array:
    """Centres (k, d) for as many clusters as the vectors hold, found from a sample.

    Where there are distinct clusters, that is the count with the best silhouette, or a higher one that still has a gap
    between every two. In a continuum, clusters are added for as long as each explains enough of the variance.
    """
    some = vectors[sample(len(vectors), TRIAL_POINTS)]
    trials = _all_trials(some)
    best = int(np.argmax([trial.silhouette for trial in trials]))
    for trial in reversed(trials[best:]):
        if trial.silhouette >= NEAR_BEST * trials[best].silhouette and _all_have_gaps(some, trial):
            return trial.centers
    if _stands_out(some, trials[best], trials):
        return trials[best].centers
    # A few dozen points explain much by luck, so they get no more than the rule of thumb's √(n/2).
    return _worth_their_cost(trials[: max(round(np.sqrt(len(vectors) / 2)), 2)], CLUSTER_COST).centers


def part_centers(vectors: Array) -> Array:
    """Centres (k, d) for the parts of one cluster. There is just one if the cluster is small or shapeless."""
    some = vectors[sample(len(vectors), PART_POINTS)]
    trials = _trials(some, min(MOST_PARTS, len(some) // FEWEST_IN_PART))
    chosen = _worth_their_cost([trials[0], *(t for t in trials[1:] if t.smallest >= FEWEST_IN_PART)], PART_COST)
    if len(chosen.centers) > 1 and chosen.silhouette < _shapeless(some, len(chosen.centers)) + PART_LEAD:
        return trials[0].centers
    return chosen.centers


def are_distinct(vectors: Array, centers: Array) -> bool:
    """Whether the clusters around some centres stand apart, rather than being slices of a continuum."""
    some = vectors[sample(len(vectors), TRIAL_POINTS)]
    labels = assign(some, centers)
    trial = _trial(some, centers, labels, silhouettes(some, labels))
    if _all_have_gaps(some, trial):
        return True
    if trial.silhouette < FAINTEST_PEAK:
        return False
    trials = _all_trials(some)
    return trial.silhouette >= max(each.silhouette for each in trials) - TIE and _stands_out(some, trial, trials)


def _all_trials(points: Array) -> list[Trial]:
    return _trials(points, min(MOST_FOUND, max(len(points) // FEWEST_MEMBERS, 2)))


def _trials(points: Array, most: int) -> list[Trial]:
    """A trial for each count from 1 on. Ward's tree starts KMeans, so that luck plays no part."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    trials = [Trial(points.mean(axis=0, keepdims=True), 0.0, 0.0, 0.0, len(points))]
    most = min(most, len(np.unique(points.round(4), axis=0)))
    if most < 2:
        return trials
    apart = distances(points, points)
    np.fill_diagonal(apart, 0)
    tree = linkage(squareform(apart, checks=False), "ward")
    for count in range(2, most + 1):
        run = kmeans(points, means(points, fcluster(tree, count, "maxclust") - 1))
        trials.append(_trial(points, run.centers, run.labels, silhouettes_of(apart, run.labels)))
    return trials


def _trial(points: Array, centers: Array, labels: Array, scores: Array) -> Trial:
    """`scores` are the points' silhouettes."""
    sizes = np.bincount(labels, minlength=len(centers))
    left = np.square(points - centers[labels]).sum() / (np.square(points - points.mean(axis=0)).sum() or 1.0)
    weakest = (np.bincount(labels, scores, len(centers)) / np.maximum(sizes, 1)).min()
    return Trial(centers, float(scores.mean()), float(weakest), float(1 - left), int(sizes.min()))


def _stands_out(points: Array, best: Trial, trials: list[Trial]) -> bool:
    """Whether the best silhouette is far above a shapeless cloud's, or a little above it and a sharp peak."""
    lead = best.silhouette - _shapeless(points, len(best.centers))
    if best.silhouette >= LEAST_SILHOUETTE and lead > min(CLEAR_LEAD, (1 - best.silhouette) / 2):
        return True
    finer = [trial.silhouette for trial in trials[2 * len(best.centers) - 1 :]]
    return bool(finer) and best.silhouette >= max(FAINTEST_PEAK, PEAK * max(finer)) and lead > PEAK_LEAD


def _worth_their_cost(trials: list[Trial], cost: float) -> Trial:
    return max(trials, key=lambda trial: trial.explained - cost * len(trial.centers))


def _shapeless(points: Array, count: int) -> float:
    """The silhouette of this many clusters in a cloud of the same shape with no clumps."""
    cloud = random_like(points)
    return float(silhouettes(cloud, kmeans(cloud, count, tries=2).labels).mean())


def _all_have_gaps(points: Array, trial: Trial) -> bool:
    """Whether the points thin out along the line between any two centres."""
    if trial.silhouette < LEAST_SILHOUETTE or trial.weakest < LEAST_OWN_SILHOUETTE:
        return False
    centers, labels = trial.centers, assign(points, trial.centers)
    for first, second in combinations(range(len(centers)), 2):
        line = centers[second] - centers[first]
        along = (points[(labels == first) | (labels == second)] - centers[first]) @ line / max(line @ line, 1e-12)
        if not has_gap(along):
            return False
    return True


def has_gap(along: Array) -> bool:
    """Whether places on a line, with one centre at 0 and another at 1, thin out between the two."""
    at_centre, between = (
        min(np.count_nonzero(abs(along - spot) < WINDOW) for spot in spots) for spots in ((0, 1), (0.4, 0.5, 0.6))
    )
    return bool(at_centre - between >= GAP_SIGMAS * np.sqrt(at_centre + between + 1))
