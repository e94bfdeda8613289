"""A person's tastes: groups of their own likes that appeal to the same people.

The likes are clustered by average linkage on the cosine of their vectors. Two groups stay apart only where they are
far less alike than neighbours in this catalogue usually are, so the number of tastes is the person's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from qviz.catalogue.well_rated import well_rated
from qviz.dataset import Array, Scale
from qviz.memo import remembered_across_edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.preferences import liked, preferences
from qviz.models.settings import Settings
from qviz.numerics.distances import nearest
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet

RELATED = 0.3  # of the usual cosine between neighbours; higher splits a genre into series, lower joins unlike genres
NEIGHBOUR = 10  # the neighbour that counts as usual; the very nearest is often a sequel
GAUGED = 300  # items whose neighbours are looked at, which is enough for a median
MOST_TASTES = 5  # a list of eight could not serve more
LEAST_SHARE = 0.08  # of the likes; a smaller group is an exception to a person's tastes, and not one of them
FEWEST_LIKES = 3  # in a taste, since two can be alike by chance
TELLING_SHARE = 0.2  # of a short history; this much is a taste even if it is a single like
MOST_GROUPED = 500  # likes; the cost is the square of this, and the rest join the nearest group
TYPICAL_ENOUGH = 0.75  # of how alike a taste's own likes are, which an item must reach to be of that taste


@dataclass(frozen=True, eq=False)
class Taste:
    likes: Array  # item rows, the best examples first
    share: float  # of all the person's likes
    centre: Array  # the mean of their vectors


@dataclass(frozen=True, eq=False)
class TasteSpace:
    vectors: Array  # (items, d), of unit length
    usual: float  # the cosine between neighbours in this catalogue
    fame: Array  # of each item: what makes it an example that people recognise

    def tastes(self, likes: Array) -> list[Taste]:
        """The tastes among one person's liked item rows, the largest first. Stray likes are in none."""
        if not len(likes):
            return []
        labels = self._labels(likes)
        sizes = np.bincount(labels[labels >= 0])
        fewest = max(LEAST_SHARE * len(likes), min(FEWEST_LIKES, ceil(TELLING_SHARE * len(likes))))
        largest, *others = np.argsort(-sizes, kind="stable")[:MOST_TASTES]
        kept = [largest, *(label for label in others if sizes[label] >= fewest)]
        return [self._taste(likes[labels == label], len(likes)) for label in kept]

    def assign(self, items: Array | slice, tastes: Sequence[Taste]) -> Array:
        """For each item row, the position of the taste that it is of, or −1."""
        if not tastes:
            return np.full(len(self.vectors[items]), -1)
        centres = np.array([taste.centre for taste in tastes])
        cohesion = np.maximum((centres**2).sum(axis=1), 1e-12)
        cosines = self.vectors[items] @ centres.T
        # A single like is fully like itself, so no more is asked than of neighbours.
        close = cosines >= np.maximum(RELATED * self.usual, TYPICAL_ENOUGH * np.minimum(cohesion, self.usual))
        return np.where(close.any(axis=1), np.where(close, cosines / np.sqrt(cohesion), -1).argmax(axis=1), -1)

    def _labels(self, likes: Array) -> Array:
        if len(likes) == 1:
            return np.zeros(1, int)
        grouped = sample(len(likes), MOST_GROUPED)
        vectors = self.vectors[likes[grouped]]
        apart = squareform((1 - vectors @ vectors.T).clip(0), checks=False)
        found = _cut(linkage(apart, "average"), 1 - RELATED * self.usual)
        if len(grouped) == len(likes):
            return np.asarray(found)
        groups = [self._taste(likes[grouped][found == label], len(likes)) for label in range(found.max() + 1)]
        labels = self.assign(likes, groups)
        labels[grouped] = found
        return labels

    def _taste(self, likes: Array, total: int) -> Taste:
        centre = self.vectors[likes].mean(axis=0)
        merit = self.vectors[likes] @ centre * self.fame[likes]
        return Taste(likes[np.argsort(-merit, kind="stable")], len(likes) / total, centre)


def _cut(merges: Array, height: float) -> Array:
    """Each leaf's group, from 0, in a linkage cut at this height. SciPy's `fcluster` spends longer on its checks."""
    leaves, made = len(merges) + 1, merges[merges[:, 2] <= height, :2].astype(int).tolist()
    roots = list(range(leaves + len(made)))
    for step in reversed(range(len(made))):
        left, right = made[step]
        roots[left] = roots[right] = roots[leaves + step]
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(root, len(numbers)) for root in roots[:leaves]])


@remembered_across_edits
def taste_space(model: Model, progress: Progress = quiet) -> TasteSpace:
    """Where tastes are found: in the model's own vectors if it is a ranking model with operators.

    Other models' vectors hold little of what goes with what, or nothing, so a quantum one is fitted for them.
    """
    data, settings = model.data, model.settings
    suitable = settings.goal == "ranking" and settings.model_kind.operators and settings.method == "default"
    vectors = (model if suitable or not len(data) else fit_model(data, Settings("quantum"), progress)).vectors("items")
    known = vectors[well_rated(data)]
    some = sample(len(known), GAUGED)
    count = int(np.clip(len(known) // (2 * NEIGHBOUR), 1, NEIGHBOUR))
    apart = nearest(known[some], known, count, own=some)[1] if len(known) > 1 else np.zeros((1, 1))
    usual = 1 - np.median(apart[:, -1]) ** 2 / 2
    return TasteSpace(vectors, float(usual), np.log1p(data.item_counts))


def liked_rows(ratings: sparse.csr_array, scale: Scale) -> list[Array]:
    """The item rows that each of these people liked. Among answers with no order, nothing is a like."""
    is_like = liked(ratings.data, scale) & (preferences(ratings, scale).data > 0) & (scale.kind != "answers")
    return [
        np.sort(ratings.indices[start:stop][is_like[start:stop]])
        for start, stop in zip(ratings.indptr, ratings.indptr[1:], strict=False)
    ]
