"""Fitting newer data so that an earlier model's vectors stay put.

Every kind keeps its dimension, and has its vectors turned onto the earlier ones. A kind with a `carry_on` also
starts from the earlier factors and keeps what that fit tuned. Each fit still minimises its own error on all the
ratings, so nothing holds back an item whose audience has changed.
"""

import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from qviz.dataset import Dataset, InputError, Side
from qviz.models import check_fittable, fit_model
from qviz.models.base import Model
from qviz.models.earlier import Earlier, EarlierSide
from qviz.models.embedding import Embedding
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.numerics.parallel import single_threaded_blas
from qviz.progress import Progress, quiet

# Once this share of the ratings has come since a fit tuned itself, the next does so again. With a third, chains of
# small steps fell up to 2% behind a fresh fit.
RETUNE_SHARE = 0.1
RESIZE_GROWTH = 1.5  # of the data, before the dimension is chosen again; a shop's first model must not stay small
LEAST_SHARED = 0.1  # of the earlier ratings, whose items must still be there; with fewer there is nothing to keep
NAMES_COMPARED = 1000  # enough to tell one catalogue from another
FEWEST_RENAMED = 20  # items; a file of this many may just correct their names
FREE_SETTINGS = ("seed", "sweeps")  # these may differ from the earlier model's; any other makes it another model


def refit(data: Dataset, settings: Settings, previous: Model, progress: Progress = quiet) -> Model:
    """The model that `settings` describe, carried on from `previous`. Its `earlier` has no maps or clusters yet.

    Raises:
        InputError: If `previous` is another kind of model or is about other things, or as `fit_model` does.
    """
    check_previous(data, settings, previous)
    changed = changed_ratings(previous.data, data)
    untuned = changed + (previous.earlier.untuned if previous.earlier else 0)
    sized_for = previous.earlier.sized_for if previous.earlier else len(previous.data)
    keeps_dimension = len(data) <= RESIZE_GROWTH * sized_for
    start = Start(previous, data, changed, keeps_dimension and untuned <= RETUNE_SHARE * len(data), keeps_dimension)
    if (previous.data.digest, previous.settings) == (data.digest, settings):
        model, embedding = replace(previous, data=data), previous.embedding
    else:
        model = replace(_fit(start, settings, progress), settings=settings)
        embedding = _turned(model, start)
    blank = EarlierSide(np.zeros(0), np.zeros(0))  # the shifts can be measured only once the vectors are turned
    untuned, sized_for = untuned if start.keeps_choices else 0, sized_for if keeps_dimension else len(data)
    earlier = Earlier(blank, blank, changed, untuned, embedding, sized_for)
    model = replace(model, earlier=earlier)
    return replace(
        model, earlier=replace(earlier, items=_side(model, start, "items"), users=_side(model, start, "users"))
    )


def check_previous(data: Dataset, settings: Settings, previous: Model) -> None:
    """Raise an InputError, with the reason, unless a fit with these settings can carry on from `previous`."""
    remedy = "Leave out previous for a fresh fit."
    if previous.settings.model_kind.role == "imported":
        raise InputError(f"A fit cannot carry on from vectors that were made elsewhere. {remedy}")
    same = replace(previous.settings, **{name: getattr(settings, name) for name in FREE_SETTINGS})
    if settings not in (
        same,
        replace(same, dimension=previous.dimension if settings.dimension else None, epsilon=None),
    ):
        raise InputError(
            f"“{settings.label}” cannot carry on from “{previous.settings.label}” of dimension {previous.dimension}. "
            f"Leave out the other options to keep the earlier ones. {remedy}"
        )
    old = previous.data
    if old.scale.kind != data.scale.kind:
        raise InputError(f"The earlier model is of {old.scale.kind}, and this data has {data.scale.kind}. {remedy}")
    rows = data.rows("items", old.items.index)
    shared = (rows >= 0) & (data.item_counts[rows] > 0)
    if old.item_counts[shared].sum() < LEAST_SHARED * len(old):
        raise InputError(
            f"Only {shared.sum():,} of the earlier model's {old.n_items:,} items have ratings in this data. Its ids "
            f"look like {old.items.index[0]!r}, and these like {data.items.index[0]!r}. {remedy}"
        )
    check_same_items(old, data, remedy)


def check_same_items(old: Dataset, new: Dataset, remedy: str) -> None:
    """Raise an InputError if the names show that ids have another meaning, as row numbers do in two catalogues."""
    rows = new.rows("items", old.items.index)
    ids = old.items.index[rows >= 0].to_numpy(object)
    before, now = old.names("items")[rows >= 0], new.names("items")[rows[rows >= 0]]
    named = (before != ids) & (now != ids)
    # Spelling, a year or a subtitle may be exported differently, so names need only have a word in common.
    pairs = zip(before[named][:NAMES_COMPARED], now[named][:NAMES_COMPARED], strict=True)
    differing = [(first, second) for first, second in pairs if not _words(first) & _words(second)]
    if len(differing) > max(min(named.sum(), NAMES_COMPARED) / 2, FEWEST_RENAMED):
        raise InputError(
            f"The same ids stand for other items here: what was “{differing[0][0]}” is “{differing[0][1]}”, and most "
            f"others differ too. {remedy}"
        )


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", name.casefold())) or {name}


def changed_ratings(old: Dataset, new: Dataset) -> int:
    """How many of the new data's ratings the old data lacks, or has with another value."""
    users = new.rows("users", old.users.index)[old.user_rows]
    items = new.rows("items", old.items.index)[old.item_rows]
    still = (users >= 0) & (items >= 0)
    if not still.any():
        return len(new)
    places = sparse.csr_array((np.arange(1, len(new) + 1), new.item_rows, new.user_starts), (new.n_users, new.n_items))
    found = places[users[still], items[still]] - 1
    return len(new) - int(((found >= 0) & (new.values[found] == old.values[still])).sum())


def _fit(start: Start, settings: Settings, progress: Progress) -> Model:
    kind = settings.model_kind
    if kind.carry_on is None:
        return fit_model(start.data, start.pinned(settings), progress)
    check_fittable(start.data, settings)
    with single_threaded_blas():
        return kind.carry_on(start.data, settings, progress, start)


def _turned(model: Model, start: Start) -> Embedding:
    """The model's embedding, turned onto the earlier item vectors. Well known items decide."""
    target = start.rows("items", start.model.vectors("items"))
    weights = np.sqrt(np.minimum(start.rows("items", start.model.data.item_counts), model.data.item_counts))
    embedding = model.embedding.narrowed(target.shape[1]) if start.keeps_dimension else model.embedding
    return embedding.turned_onto(model.item_factors, target, weights)


def _side(model: Model, start: Start, side: Side) -> EarlierSide:
    now, before = model.vectors(side), start.rows(side, start.model.vectors(side))
    shared = min(now.shape[1], before.shape[1])
    squares = np.square(now[:, :shared] - before[:, :shared]).sum(axis=1) + np.square(now[:, shared:]).sum(axis=1)
    old = start.model.data
    counts = start.rows(side, old.counts(side), -1).astype(np.int32)
    repeats = start.rows(side, old.repeats(side)).astype(np.int32) if len(old.repeat_of) else None
    return EarlierSide(counts, np.where(counts > 0, np.sqrt(squares), np.nan).astype(np.float32), repeats=repeats)
