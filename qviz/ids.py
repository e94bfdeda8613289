"""How ids are written. Reading and every look-up share these rules."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ids = Iterable[object] | str | int | float
_LARGEST_EXACT = 2**53  # beyond it, floats skip whole numbers


def number_text(number: float) -> str:
    """Spreadsheets and pandas hold the id 17850 as 17850.0, so a whole float is written as an integer."""
    return str(int(number)) if number.is_integer() and abs(number) <= _LARGEST_EXACT else str(number)


def normalised(values: pa.Array) -> pa.Array:
    """Values as text, without the spaces around them or the apostrophe that guards a would-be formula."""
    if pa.types.is_floating(values.type):  # `number_text`, for many at once
        numbers = values.to_numpy(zero_copy_only=False)
        whole = (np.abs(numbers) <= _LARGEST_EXACT) & (numbers == np.round(numbers))
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        values = pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.string()))
    texts = pc.fill_null(values.cast(pa.large_string()), "")
    texts = pc.utf8_trim_whitespace(pc.replace_substring(texts, "\u00a0", " "))
    if pc.any(pc.starts_with(texts, "'")).as_py():
        texts = pc.replace_substring_regex(texts, r"^'+\s*([=+\-@])", r"\1")
    return texts


def written_as_floats(ids: pd.Index) -> bool:
    """Whether every id ends in ".0", as pandas writes a column of whole numbers that has a gap."""
    return bool(ids.str.fullmatch(r"(?:-?\d+\.0)?").all() and (ids != "").any())


def match_keys(ids: pd.Index) -> pd.Index:
    """Text that is equal for two ways of writing one id."""
    texts = pc.replace_substring_regex(normalised(pa.array(ids, pa.large_string())), r"^(-?\d+)\.0$", r"\1")
    return pd.Index(pd.array(texts, dtype="str"))


def as_ids(ids: Ids) -> pd.Index:
    """One id or many, as text: the numbers 42 and 42.0 both stand for the id "42"."""
    if not isinstance(ids, np.ndarray | pd.Series | pd.Index):
        ids = pd.Index(ids if pd.api.types.is_list_like(ids) else [ids], dtype=object)
    given = pd.Index(ids)
    if isinstance(given.dtype, pd.StringDtype):
        return given.astype("str")
    codes, distinct = given.factorize(use_na_sentinel=False)
    texts = [number_text(float(one)) if pd.api.types.is_float(one) else str(one) for one in distinct]
    return pd.Index(texts, dtype="str").take(codes)


def among(ids: pd.Index, others: pd.Index) -> NDArray[np.bool_]:
    """Like `ids.isin(others)`, which for text makes a Python object of each of the others."""
    return np.asarray(pc.is_in(pa.array(ids, pa.large_string()), pa.array(others, pa.large_string())))


def positions(known: pd.Index, wanted: pd.Index) -> NDArray[np.intp]:
    """Where each wanted id stands among the distinct known ones, or −1. An id as written beats another spelling."""
    found = known.get_indexer(wanted)
    if (missed := found < 0).any():
        keys = match_keys(known)
        first = np.flatnonzero(~keys.duplicated())
        found[missed] = np.append(first, -1)[keys[first].get_indexer(match_keys(wanted[missed]))]
    return np.asarray(found)
