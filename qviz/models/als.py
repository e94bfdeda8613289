"""implicit's alternating least squares (Hu, Koren and Volinsky, 2008), as a baseline.

A pair with preference p has the target 1 if p > 0 and otherwise 0, at a confidence of 1 + α|p|. An unrated pair has
the target 0 at a confidence of 1.
"""

from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from qviz.dataset import Array, Dataset, InputError, Scale
from qviz.models.base import Model, Rule
from qviz.models.kind import ModelKind
from qviz.models.preferences import preferences, with_entries
from qviz.models.settings import Settings
from qviz.models.validation import Validation, climb
from qviz.numerics.parallel import CORES
from qviz.progress import Progress, part, quiet

FIRST_RANK = 64  # the search also tries half and twice this
FIRST_RIDGE = 12.0  # times √α, which was near the best on six data sets; the search starts here
RIDGE_RATIO = 2.0  # between the ridges tried
MOST_STEPS = 4  # of the search for the ridge, in either direction
SWEEPS = 15  # implicit's own default
TRIAL_SWEEPS = 6  # enough to put settings in order


@dataclass(frozen=True, eq=False)
class WeightedRidge(Rule):
    """A user's exact least squares against the item factors. It needs only NumPy, so a saved model opens anywhere."""

    scale: Scale
    items: Array  # (items, K)
    gram: Array  # (K, K): itemsᵀ items + ridge · I
    alpha: float
    newcomer: Array  # (K,)

    def place(self, ratings: sparse.csr_array) -> Array:
        signed = confidences(ratings, self.scale, self.alpha)
        users = np.tile(self.newcomer, (ratings.shape[0], 1))
        for user, (start, stop) in enumerate(pairwise(signed.indptr)):
            if stop > start:
                items, confidence = self.items[signed.indices[start:stop]], signed.data[start:stop]
                gram = self.gram + (items.T * (np.abs(confidence) - 1)) @ items
                users[user] = np.linalg.solve(gram, np.maximum(confidence, 0) @ items)
        return users


def confidences(ratings: sparse.csr_array, scale: Scale, alpha: float) -> sparse.csr_array:
    """Each rating's confidence, negative where its target is 0, as implicit takes them."""
    liking = preferences(ratings, scale).data
    return with_entries(ratings, np.where(liking > 0, 1, -1) * (1 + alpha * np.abs(liking)))


def _factorise(
    data: Dataset, rank: int, ridge: float, alpha: float, sweeps: int, seed: int, progress: Progress = quiet
) -> tuple[Array, Array]:
    """User and item factors. The users' are solved exactly at the end, as a new user's are."""
    from implicit.cpu.als import AlternatingLeastSquares

    signed = sparse.csr_matrix(confidences(data.matrix(), data.scale, alpha))
    with threadpool_limits(1, "blas"):  # implicit has threads of its own, and warns about any others
        als = AlternatingLeastSquares(rank, ridge, iterations=sweeps, num_threads=CORES, random_state=seed)
        als.fit(signed, show_progress=False, callback=lambda sweep, *_: progress(sweep / sweeps, "Fitting ALS"))
        return als.recalculate_user(np.arange(data.n_users), signed), als.item_factors


def choose_settings(data: Dataset, settings: Settings, alpha: float, progress: Progress) -> tuple[int, float]:
    """The rank, unless one is given, and the ridge that rank some ratings best when they are set aside."""
    rank, ridge = settings.dimension or FIRST_RANK, FIRST_RIDGE * alpha**0.5
    validation, trials = Validation.of(data, settings.seed), count()
    if validation is None:
        return rank, ridge

    @cache
    def score(rank: int, ridge: float) -> float:
        progress(1 - 0.8 ** next(trials), "Choosing the settings of ALS")  # the number of trials is not known
        users, items = _factorise(validation.rest, rank, ridge, alpha, TRIAL_SWEEPS, settings.seed)
        return validation.score(lambda rows, _: users[rows] @ items.T)

    ridge = climb(lambda ridge: score(rank, ridge), ridge, RIDGE_RATIO, MOST_STEPS)
    return settings.dimension or round(climb(lambda tried: score(round(tried), ridge), rank, 2, 1)), ridge


def fit_als(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """implicit's ALS on the signed preferences, with settings of its own choice."""
    if not ALS.is_installed:
        raise InputError("ALS needs the implicit library. Install it with: pip install implicit")
    # The sparser the table, the more each rating has to weigh against the unrated pairs.
    alpha = float(np.sqrt(np.count_nonzero(data.user_counts) * np.count_nonzero(data.item_counts) / len(data)))
    rank, ridge = choose_settings(data, settings, alpha, part(progress, 0, 2, "Choosing the settings of ALS"))
    last = part(progress, 1, 2, "Fitting ALS")
    users, items = _factorise(data, rank, ridge, alpha, settings.sweeps or SWEEPS, settings.seed, last)
    rated = data.user_counts > 0
    users[~rated] = newcomer = users[rated].mean(axis=0)
    gram = items.T.astype(np.float64) @ items + ridge * np.eye(rank)
    return Model(data, settings, rank, users, items, WeightedRidge(data.scale, items, gram, alpha, newcomer))


ALS = ModelKind(
    name="als",
    title="Implicit ALS",
    about="It is the implicit library's matrix factorisation, in which every unrated pair counts as a weak no.",
    goals=("ranking",),
    fit=fit_als,
    role="baseline",
    needs="implicit",
    saved_types={"weighted ridge": WeightedRidge},
)
