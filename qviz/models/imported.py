"""A model made of someone else's vectors, so that they can be mapped, clustered and hashed beside ours."""

import hashlib
import warnings
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset, InputError, Scale, Side
from qviz.ids import Ids, as_ids
from qviz.models.base import Model
from qviz.models.kind import ModelKind, no_dimensions
from qviz.models.preferences import preferences
from qviz.models.semantic import WeightedSum
from qviz.models.settings import Settings
from qviz.numerics.parallel import product
from qviz.numerics.svd import gram, transform, unit_rows
from qviz.progress import Progress
from qviz.words import counted, listed

MOST_COLUMNS = 4096  # as for semantic vectors; placing users takes a matrix of this size squared
LARGEST_NUMBER = 1e15  # products of larger ones overflow in single precision
FEWEST_ITEMS = 2  # one vector is near nothing
DIGEST_LENGTH = 8  # hexadecimal digits that tell one set of vectors from another
NEVER_FITTED = (
    "These vectors were made elsewhere, perhaps from all the ratings, so qviz can neither fit them again nor test "
    "them on held-out ratings. To compete, hand in scores or lists for the split under Models → Your own model."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ImportedModel(Model):
    """The score is the dot product of the vectors as they were given; maps and clusters go by their cosine."""

    absent: Array  # the rows of the items that came without a vector
    notes: tuple[str, ...]  # what did not match the data

    def embed(self, side: Side, factors: Array) -> Array:
        return unit_rows(factors)

    def predict(self, users: Ids, items: Ids) -> Array:
        self._require_users()
        return super().predict(users, items)

    def recommend(self, users: Ids | None = None, n: int = 10, *, tag: str | None = None) -> pd.DataFrame:
        self._require_users()
        return super().recommend(users, n, tag=tag)

    def top(
        self,
        users: Array,
        ratings: sparse.csr_array,
        n: int,
        among: Array | None = None,
        barred: sparse.csr_array | None = None,
    ) -> tuple[Array, Array]:
        allowed = np.ones(self.data.n_items, bool) if among is None else among.copy()
        allowed[self.absent] = False
        return super().top(users, ratings, n, allowed, barred)

    def _require_users(self) -> None:
        if not self.data.n_users:
            raise InputError("This model has no users. Give from_vectors `users` or `data`, or use recommend_new.")


def from_vectors(items: pd.DataFrame, users: pd.DataFrame | None = None, data: Dataset | None = None) -> ImportedModel:
    """Make a model of vectors from elsewhere, to map, cluster, hash, recommend with and save.

    Args:
        items: A row of numbers for each item, indexed by id.
        users: The same for users, in the items' space. A user without a vector is placed from their ratings.
        data: The ratings, names and tags. Without it the model has only the ids, and no ratings.

    Returns:
        The model. With `data`, it has that data's items and users. Vectors of other ids are left out, and an item
            with no vector is placed among its raters' other items and never recommended. `model.notes` says where
            that happened, and so does a warning.

    Raises:
        InputError: If a table is not finite numbers under distinct ids, the two differ in width, or their ids are not
            those of the data.
    """
    model = imported_model(items, users, data)
    for note in model.notes:
        warnings.warn(note, stacklevel=2)
    return model


def imported_model(items: pd.DataFrame, users: pd.DataFrame | None, data: Dataset | None) -> ImportedModel:
    """`from_vectors` without its warnings."""
    if data is not None and not isinstance(data, Dataset):
        raise InputError(f"data must be a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    item_ids, item_numbers = _checked(items, "items")
    user_ids, user_numbers = (item_ids[:0], item_numbers[:0]) if users is None else _checked(users, "users")
    width = item_numbers.shape[1]
    if len(item_ids) < FEWEST_ITEMS:
        raise InputError(f"items must hold at least {FEWEST_ITEMS} vectors, but holds {len(item_ids)}.")
    if user_numbers.shape[1] != width:
        raise InputError(f"users must have as many columns as items ({width:,}), but has {user_numbers.shape[1]:,}.")
    if data is None:
        none = np.zeros(0, np.int32)
        data = Dataset.build(user_ids, item_ids, none, none, none, Scale("counts", 1, 1), name="Vectors")
    item_factors, has_item, notes = _aligned(item_ids, item_numbers, data, "items")
    user_factors, has_user, user_notes = _aligned(user_ids, user_numbers, data, "users")
    digest = hashlib.sha256(item_factors.tobytes() + user_factors.tobytes()).hexdigest()[:DIGEST_LENGTH]

    liking = preferences(data.matrix(), data.scale)
    table = _least_squares_table(item_factors)
    newcomer = _typical_user(user_factors[has_user], liking, table)
    rule = WeightedSum(data.scale, table, newcomer)
    user_factors[~has_user] = rule.place(data.matrix()[~has_user])
    if not has_item.all():
        tastes = unit_rows(product(liking, unit_rows(item_factors)))
        length = np.median(np.linalg.norm(item_factors[has_item], axis=1))
        item_factors[~has_item] = length * unit_rows(product(liking.T.tocsr()[~has_item], tastes))
        notes.append(
            f"No vector came for {np.count_nonzero(~has_item):,} of the {data.n_items:,} items. They are placed among "
            "their raters' other items, and never recommended."
        )
    notes += user_notes
    if users is not None and not has_user.all():
        notes.append(
            f"No vector came for {np.count_nonzero(~has_user):,} of the {data.n_users:,} users. They are placed from "
            "their ratings."
        )
    settings, absent = Settings(IMPORTED.name, vectors=digest), np.flatnonzero(~has_item)
    return ImportedModel(data, settings, width, user_factors, item_factors, rule, absent=absent, notes=tuple(notes))


def _checked(table: pd.DataFrame, side: Side) -> tuple[pd.Index, Array]:
    """A table's ids as text, and its numbers (rows, columns)."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"{side} must be a DataFrame indexed by id, not a {type(table).__name__}. "
            "Make one with pd.DataFrame(vectors, index=ids)."
        )
    if table.index.nlevels > 1 or table.index.hasnans:
        raise InputError(f"{side} must have one id for each row as its index, but some rows have none or several.")
    if words := [name for name, kind in table.dtypes.items() if not _holds_real_numbers(kind)]:
        raise InputError(
            f"{side} must hold only numbers, but the column {listed(words, 3)} does not. "
            "Put the ids in the index, and drop any other text."
        )
    if not 2 <= table.shape[1] <= MOST_COLUMNS:
        raise InputError(f"{side} must have from 2 to {MOST_COLUMNS:,} columns of numbers, but has {table.shape[1]:,}.")
    ids, numbers = as_ids(table.index), table.to_numpy(np.float64, na_value=np.nan)
    if not ids.is_unique:
        raise InputError(
            f"{side} must have one row for each id, but repeats {listed(ids[ids.duplicated()].unique(), 3)}."
        )
    if (bad := ~(np.abs(numbers) <= LARGEST_NUMBER).all(axis=1)).any():
        raise InputError(f"{side} has a missing, infinite or huge number for {listed(ids[bad], 3)}. Drop those rows.")
    if not numbers.astype(np.float32).any():
        raise InputError(f"{side} must hold vectors with a direction, but is empty or all zeros.")
    return ids, numbers.astype(np.float32)


def _holds_real_numbers(kind: object) -> bool:
    return bool(pd.api.types.is_numeric_dtype(kind) and not pd.api.types.is_complex_dtype(kind))


def _aligned(ids: pd.Index, numbers: Array, data: Dataset, side: Side) -> tuple[Array, Array, list[str]]:
    """The vectors in the data's rows with zeros for the absent, a mask of the others, and a note on unknown ids."""
    known = data.ids(side)
    rows = data.rows(side, ids) if len(ids) else np.zeros(0, int)
    matched = rows >= 0
    if np.count_nonzero(matched) < min(len(ids), len(known)) / 2:
        raise InputError(
            f"Only {np.count_nonzero(matched):,} of the {len(ids):,} ids in {side} are among the data's {side}. "
            f'The others are such as {listed(ids[~matched][:3])}, and the data\'s look like "{known[0]}".'
        )
    if 0 < len(ids) <= len(known) and not matched[0] and ids.equals(as_ids(pd.RangeIndex(len(ids)))):
        raise InputError(
            f'The ids in {side} are 0, 1, 2…, and the data has no id "0". They look like row numbers, which would give '
            "each vector the wrong owner. Put the data's own ids in their place."
        )
    factors, present = np.zeros((len(known), numbers.shape[1]), np.float32), np.zeros(len(known), bool)
    factors[rows[matched]], present[rows[matched]] = numbers[matched], True
    unknown = ids[~matched]
    note = f"Left out the vectors of {counted(len(unknown), side)} that the data lacks: {listed(unknown, 3)}."
    return factors, present, [note] if len(unknown) else []


def _least_squares_table(items: Array) -> Array:
    """T such that preferences @ T is the user whose scores come closest to those preferences, with a ridge.

    A plain sum of a user's items would be dominated by whatever direction all the vectors share.
    """
    squares = gram(items)
    ridge = np.trace(squares) / len(squares) or 1.0
    return transform(items, np.linalg.inv(squares / ridge + np.eye(len(squares))))


def _typical_user(given: Array, liking: sparse.csr_array, table: Array) -> Array:
    """The direction of the mean of the given users, or else of someone who likes what people like on average."""
    if len(given):
        return np.asarray(unit_rows(given.mean(axis=0, keepdims=True))[0])
    weights = liking.sum(axis=0) if liking.nnz else np.ones(len(table), np.float32)
    return np.asarray(unit_rows(weights[None] @ table)[0])


def _never_fit(data: Dataset, settings: Settings, progress: Progress) -> NoReturn:
    raise InputError(NEVER_FITTED)


IMPORTED = ModelKind(
    name="vectors",
    title="Imported vectors",
    about="Its vectors were made elsewhere, and are shown as they came.",
    goals=("ranking",),
    fit=_never_fit,
    role="imported",
    dimensions=no_dimensions,
    options=("vectors",),
    refusal=lambda data: NEVER_FITTED,
    saved_types={"imported model": ImportedModel},
)
