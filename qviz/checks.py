"""Checks of arguments, whose errors give the argument, the requirement and the actual value."""

from collections.abc import Collection, Mapping
from numbers import Integral

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError, Side
from qviz.ids import Ids, as_ids
from qviz.words import listed


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise an InputError that lists the choices, unless the value is one of them."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}.")


def checked_rows(data: Dataset, side: Side, ids: Ids) -> Array:
    """The rows of a set that is given by its ids, or as a boolean Series indexed by id. Every id must be known."""
    if isinstance(ids, pd.Series) and pd.api.types.is_bool_dtype(ids):
        ids = ids.index[ids.fillna(False)]
    elif isinstance(ids, pd.DataFrame | Mapping) or _is_mask(ids):
        raise InputError("Give a set as a list of ids, or as a boolean Series indexed by id.")
    given = as_ids(ids)
    if not len(given):
        raise InputError("A set needs at least one id.")
    rows = data.rows(side, given)
    if (rows < 0).any():
        other: Side = "items" if side == "users" else "users"
        are_others = (data.rows(other, given) >= 0).all()
        hint = f" They are among its {other}, which need side={other!r}." if are_others else ""
        raise InputError(f"These ids are not among the data's {side}: {listed(given[rows < 0])}.{hint}")
    return rows


def _is_mask(ids: Ids) -> bool:
    """Without an index, booleans do not say whom they stand for."""
    return isinstance(ids, list | tuple | np.ndarray) and pd.api.types.infer_dtype(ids) == "boolean"


def check_whole(name: str, value: object, low: int, high: int) -> None:
    """Raise an InputError unless the value is a whole number within the bounds, both included."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, but is {value!r}.")
