"""Surprise's SVD++, as a baseline."""

import numpy as np
import pandas as pd

from qviz.dataset import Dataset, InputError
from qviz.models.base import Model
from qviz.models.kind import ModelKind
from qviz.models.means import Ridge
from qviz.models.settings import Settings
from qviz.numerics.parallel import product
from qviz.progress import Progress

MOST_FOR_SVDPP = 2 * 10**9  # Σ (a user's ratings)², to which its time is proportional
DEFAULT_RANK = 20  # Surprise's own default


def fit_svdpp(data: Dataset, settings: Settings, progress: Progress) -> Model:
    """Surprise's SVD++ with its defaults. Newcomers are placed by ridge regression on its item factors."""
    try:
        import surprise
    except ImportError:
        raise InputError("SVD++ needs Surprise. Install it with: pip install scikit-surprise") from None
    if np.square(data.user_counts).sum() > MOST_FOR_SVDPP:
        raise InputError("SVD++ would take hours on this many ratings. Leave it out, or use a sample.")
    progress(0.1, "Fitting SVD++, which cannot report progress")
    # Stochastic gradient descent does badly on ratings that come sorted.
    order = np.random.default_rng(settings.seed).permutation(len(data))
    frame = pd.DataFrame({"user": data.user_rows, "item": data.item_rows, "rating": data.values}).iloc[order]
    reader = surprise.Reader(rating_scale=(data.scale.low, data.scale.high))
    train = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    rank = settings.dimension or DEFAULT_RANK
    fitted = surprise.SVDpp(n_factors=rank, random_state=settings.seed, cache_ratings=True).fit(train)
    if not np.isfinite(fitted.qi).all():
        raise InputError("Surprise's SVD++ diverged on this scale. Leave it out of the comparison.")
    user_rows = [train.to_raw_uid(inner) for inner in train.all_users()]
    item_rows = [train.to_raw_iid(inner) for inner in train.all_items()]
    users, items = (np.zeros((n, rank + 2), np.float32) for n in (data.n_users, data.n_items))
    items[item_rows, 2:] = fitted.yj
    users[:, 2:] = product(data.matrix(), items[:, 2:], weighted=False) / np.sqrt(data.user_counts.clip(1))[:, None]
    users[user_rows, 1:] += np.column_stack([fitted.bu, fitted.pu])
    items[item_rows] = np.column_stack([fitted.bi, fitted.bi, fitted.qi])
    users[:, 0], items[:, 1] = 1, 1
    items[:, 0] += train.global_mean
    return Model(data, settings, rank, users, items, Ridge.on(items, 10))


SVDPP = ModelKind(
    name="svd++",
    title="SVD++ (Surprise)",
    about="It is a matrix factorisation that also heeds which items a person rated.",
    goals=("rating",),
    fit=fit_svdpp,
    role="baseline",
    needs="surprise",
)
