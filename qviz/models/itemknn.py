"""Item neighbours (Sarwar et al., 2001; Deshpande and Karypis, 2004), as a baseline.

Each item keeps the items most like it, by the cosine of their signed preferences, and a score is the sum of a user's
preferences for those, weighted by the cosines. The cosine's exponent is split between the two items as ratings set
aside ask, which is the "asymmetric cosine" (Aiolli, 2013).
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import Model
from qviz.models.kind import ModelKind, no_dimensions
from qviz.models.neighbours import NeighbourModel, Neighbours
from qviz.models.preferences import CHOICES, preferences, scaled
from qviz.models.puresvd import fit_puresvd
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.validation import Validation, popularity_weights, surest
from qviz.numerics.partners import strongest_partners
from qviz.progress import Progress

NEIGHBOURS = 100  # of each item: the usual choice
SHRINKAGE = 3  # imagined further raters of each item, so that two items with the same single rater are not twins
TILTS = (0.0, -0.15, 0.15, 0.3)  # powers of the scored item's number of ratings; the first is the plain cosine


def _cosines(data: Dataset, progress: Progress) -> tuple[sparse.csr_array, Array]:
    """Items × items, with each column's neighbours, and each item's share of all preference."""
    liking = preferences(data.matrix(), data.scale, CHOICES)
    lengths = np.sqrt(np.bincount(liking.indices, liking.data**2, data.n_items) + SHRINKAGE)
    unit_columns = scaled(liking, np.ones(data.n_users), 1 / lengths)
    partners = strongest_partners(unit_columns, NEIGHBOURS, None, lambda share: progress(share, "Finding neighbours"))
    return partners.matrix(partners.values), liking.sum(axis=0) / len(data)


def _tilt(validation: Validation, progress: Progress) -> float:
    rest = validation.rest
    neighbours = Neighbours.of(*_cosines(rest, progress), rest.scale)

    def scores_of(block: slice) -> Array:
        ratings = validation.ratings[block]
        return neighbours.add_votes(np.zeros(ratings.shape, np.float32), ratings)

    return TILTS[surest(validation.merits(scores_of, TILTS))]


def fit_itemknn(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """Scores come from the neighbours alone, and from popularity where those are silent. The factors are PureSVD's."""
    validation = Validation.of(data, settings.seed)
    tilt = _tilt(validation, lambda share, doing: progress(share / 2, doing)) if validation else TILTS[0]
    cosines, popularity = _cosines(data, lambda share, doing: progress(0.5 + 0.4 * share, doing))
    cosines.data *= popularity_weights(data, tilt)[cosines.indices]
    svd = fit_puresvd(data, replace(settings, dimension=None), progress, start)
    return NeighbourModel(
        data,
        settings,
        svd.dimension,
        svd.user_factors,
        svd.item_factors,
        svd.rule,
        score_factors=np.zeros_like(svd.item_factors),
        neighbours=Neighbours.of(cosines, popularity, data.scale),
    )


ITEM_KNN = ModelKind(
    name="itemknn",
    title="Item neighbours",
    about="It recommends the items whose audience is most like that of what a person already likes.",
    goals=("ranking",),
    fit=fit_itemknn,
    carry_on=fit_itemknn,
    role="baseline",
    dimensions=no_dimensions,
    saved_types={"neighbour model": NeighbourModel},
)
