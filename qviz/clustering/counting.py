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
CLEAR_LEAD = 0.15  # of silhouette over a cloud with no clumps, which any long cloud gets when it is cut in two
GAP_SIGMAS = 1.5  # that the points thin out by between two centres; low, since every pair has to reach it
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
    silhouette: float
    explained: float  # the share of the variance that lies between the clusters
    smallest: int  # cluster's number of points


def natural_centers(vectors: Array) -> Array:
    """Centres (k, d) for as many clusters as the vectors hold, found from a sample.

    Where there are distinct clusters, that is the count with the best silhouette, or a higher one that still has a gap
    between every two. In a continuum, clusters are added for as long as each explains enough of the variance.
    """
    some = vectors[sample(len(vectors), TRIAL_POINTS)]
    trials = _trials(some, min(MOST_FOUND, max(len(some) // FEWEST_MEMBERS, 2)))
    best = int(np.argmax([trial.silhouette for trial in trials]))
    for trial in reversed(trials[best:]):
        if trial.silhouette >= LEAST_SILHOUETTE and _all_have_gaps(some, trial.centers):
            return trial.centers
    if are_distinct(some, trials[best].centers):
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
    score = float(silhouettes(some, assign(some, centers)).mean())
    if score < LEAST_SILHOUETTE:
        return False
    lead = min(CLEAR_LEAD, (1 - score) / 2)  # near 1, there is less to win by
    return _all_have_gaps(some, centers) or score > _shapeless(some, len(centers)) + lead


def _trials(points: Array, most: int) -> list[Trial]:
    """A trial for each count from 1 on. Ward's tree starts KMeans, so that luck plays no part."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    middle = points.mean(axis=0, keepdims=True)
    trials = [Trial(middle, 0.0, 0.0, len(points))]
    most = min(most, len(np.unique(points.round(4), axis=0)))
    if most < 2:
        return trials
    apart = distances(points, points)
    np.fill_diagonal(apart, 0)
    tree = linkage(squareform(apart, checks=False), "ward")
    for count in range(2, most + 1):
        run = kmeans(points, means(points, fcluster(tree, count, "maxclust") - 1))
        left = np.square(points - run.centers[run.labels]).sum() / np.square(points - middle).sum()
        score = silhouettes_of(apart, run.labels).mean()
        trials.append(Trial(run.centers, float(score), float(1 - left), int(np.bincount(run.labels).min())))
    return trials


def _worth_their_cost(trials: list[Trial], cost: float) -> Trial:
    return max(trials, key=lambda trial: trial.explained - cost * len(trial.centers))


def _shapeless(points: Array, count: int) -> float:
    """The silhouette of this many clusters in a cloud of the same shape with no clumps."""
    cloud = random_like(points)
    return float(silhouettes(cloud, kmeans(cloud, count, tries=2).labels).mean())


def _all_have_gaps(points: Array, centers: Array) -> bool:
    """Whether the points thin out along the line between any two centres."""
    labels = assign(points, centers)
    for first, second in combinations(range(len(centers)), 2):
        line = centers[second] - centers[first]
        along = (points[(labels == first) | (labels == second)] - centers[first]) @ line / max(line @ line, 1e-12)
        at_centre, between = (
            min(np.count_nonzero(abs(along - spot) < WINDOW) for spot in spots) for spots in ((0, 1), (0.4, 0.5, 0.6))
        )
        if at_centre - between < GAP_SIGMAS * np.sqrt(at_centre + between + 1):
            return False
    return True
