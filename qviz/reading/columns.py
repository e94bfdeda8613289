"""A column of cells as text. All parsing is done once for each distinct value, never for each row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qviz.dataset import Array
from qviz.ids import match_keys, normalised, positions
from qviz.numerics.sampling import sample

# These mean "no value" among ratings and attributes. As ids they are ordinary names.
BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "-", "--", "–", "—", "?", ".", "\\n"}
    | {"not rated", "unrated", "no answer", "not applicable", "don't know", "no opinion", "skipped"}
)
FEWEST_ROWS = 6  # in fewer, values that never repeat or never change are no evidence of anything
_SAMPLE = 10_000  # rows; even among millions of users, some then occur twice
_YES = {"1", "1.0", "true", "yes", "y", "x"}  # how exports write a ticked box
_NO = {"0", "0.0", "false", "no", "n", ""}  # and an unticked one, which is often left empty
_LARGE = 2_000_000  # rows from which handing memory back is worth its time
_LONGEST_NUMBER = 80  # letters; whatever follows "5 - Great" does not change it
_NUMBER = r"[+-]?(?:\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?"
_WORDED = rf"^({_NUMBER})\s*(?:stars?|points?|%|★|/\s*\d+|(?:out )?of \d+.*|[-–=:(]\s*\pL.*)$"
_REWRITES = (
    ("−", "-"),
    ("^'", ""),
    (r"^\d+-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b.*", "date"),  # what a spreadsheet makes of 3/5
    (r"(\d)[ '’](\d{3})", r"\1\2"),
    (_WORDED, r"\1"),
)


class Column:
    """Row r holds `labels[codes[r]]`. Labels are distinct and trimmed, and an empty cell is ""."""

    def __init__(self, cells: pa.Array | pa.ChunkedArray) -> None:
        self.cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])

    @classmethod
    def of(cls, codes: Array, labels: Sequence[str] | pd.Index) -> Column:
        return cls(pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), _strings(labels)))

    @classmethod
    def joined(cls, columns: Sequence[Column]) -> Column:
        """The columns one below the other."""
        if len(columns) == 1:
            return columns[0]
        starts = np.cumsum([0] + [len(column.labels) for column in columns], dtype=np.int32)
        codes = np.concatenate([c.codes + start for c, start in zip(columns, starts, strict=False)])
        return cls.of(codes, columns[0].labels.append([column.labels for column in columns[1:]]))

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def _encoded(self) -> tuple[Array, pd.Index]:
        cells = self.cells.cast(pa.string()) if pa.types.is_null(self.cells.type) else self.cells
        encoded = pc.dictionary_encode(cells).combine_chunks()
        texts = pa.concat_arrays([normalised(encoded.dictionary), _strings([""])])
        raw = pc.fill_null(encoded.indices.cast(pa.int32()), len(texts) - 1).to_numpy()
        if pa.types.is_dictionary(cells.type):  # it may list labels that no row has
            used = np.zeros(len(texts), bool)
            used[raw] = True
        else:
            used = np.append(np.ones(len(texts) - 1, bool), cells.null_count > 0)
        distinct = pc.dictionary_encode(texts.filter(used))
        recode = np.zeros(len(texts), np.int32)
        recode[used] = distinct.indices.to_numpy()
        codes = raw if (recode == np.arange(len(texts)))[used].all() else recode[raw]
        del cells, encoded, raw
        # The text of every row is the larger part of a table's memory, and is no longer needed.
        self.cells = pa.chunked_array([pa.DictionaryArray.from_arrays(codes, distinct.dictionary)])
        if len(codes) > _LARGE:
            pa.default_memory_pool().release_unused()
        return codes, pd.Index(pd.array(distinct.dictionary, dtype="str"))

    @property
    def codes(self) -> Array:
        return self._encoded[0]

    @property
    def labels(self) -> pd.Index:
        return self._encoded[1]

    @property
    def texts(self) -> pd.Index:
        return self.labels.take(self.codes)

    @property
    def empty(self) -> Array:
        return self.equals("")

    def equals(self, text: str) -> Array:
        found = np.flatnonzero(self.labels == text)
        return np.asarray(self.codes == int(found[0])) if len(found) else np.zeros(len(self), bool)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.labels))

    @cached_property
    def blank_labels(self) -> Array:
        return np.asarray(self.labels.str.lower().isin(BLANKS))

    @cached_property
    def numbers(self) -> Array:
        """The labels as numbers, or NaN: good enough to judge a role, whichever the decimal mark."""
        return any_numbers(self.labels)

    @cached_property
    def keys(self) -> pd.Index:
        """The labels in the form in which ids are compared."""
        return match_keys(self.labels)

    def share(self, chosen_labels: Array) -> float:
        """The share of the cells with a value whose label is chosen."""
        filled = self.counts[~self.blank_labels].sum()
        return float(self.counts[chosen_labels & ~self.blank_labels].sum() / max(filled, 1))

    @property
    def is_numeric(self) -> bool:
        return self.sample.share(np.isfinite(self.sample.numbers)) >= 0.6

    @property
    def is_unique(self) -> bool:
        return all(c.counts[c.labels != ""].max(initial=0) == 1 for c in (self.sample, self))

    @property
    def repeats(self) -> bool:
        """Whether a tenth of the cells or more hold a value that an earlier one does. Stray copies do not count."""
        return any(0.9 * c.counts[c.labels != ""].sum() >= (c.labels != "").sum() for c in (self.sample, self))

    @property
    def is_constant(self) -> bool:
        return all((c.labels != "").sum() <= 1 for c in (self.sample, self))

    @property
    def is_flag(self) -> bool:
        return all(set(c.labels[:20].str.lower()) <= _YES | _NO for c in (self.sample, self)) and not self.empty.all()

    @property
    def yes_labels(self) -> Array:
        return np.asarray(self.labels.str.lower().isin(_YES))

    @property
    def has_fractions(self) -> bool:
        """Whether there are numbers finer than half steps, as among averages and prices but not stars."""
        return bool((self.sample.numbers % 0.5 > 0).any())

    @cached_property
    def _spread(self) -> Column:
        return self.take(sample(len(self), _SAMPLE))

    @property
    def sample(self) -> Column:
        """Rows from all over the column, since files are often sorted."""
        return self if len(self) <= _SAMPLE else self._spread

    def take(self, rows: Array) -> Column:
        """The rows that a mask or increasing row numbers pick."""
        if rows.dtype != bool:
            # Filtering works chunk by chunk, where taking would first copy the whole column.
            rows, chosen = np.zeros(len(self), bool), rows
            rows[chosen] = True
        return Column(self.cells.filter(rows))

    def translated(self, keys: Column, values: Column) -> Column:
        """Each cell looked up among the distinct `keys` of another table, and replaced by that row's value."""
        meanings = np.full(len(keys.labels) + 1, len(values.labels))  # the last is for a cell that is no key
        meanings[keys.codes[~keys.empty]] = values.codes[~keys.empty]
        return Column.of(meanings[positions(keys.labels, self.labels)][self.codes], [*values.labels, ""])

    def shrink_to_floats(self) -> Array:
        """Every cell as a number, which replaces its text. Raises an ArrowException unless all are plain."""
        self.cells = pa.chunked_array([self.cells.cast(pa.float64(), safe=False).combine_chunks()])
        pa.default_memory_pool().release_unused()
        return np.asarray(self.cells.to_numpy())

    def follows(self, key: Column) -> bool:
        """Whether nothing speaks against this column being a property of `key`, as a title is of an item's id."""
        differing, by_chance = self.sample._differences(key.sample)
        return differing <= 0.2 * by_chance  # a title may have been edited now and then

    def is_fixed_by(self, key: Column) -> bool:
        """Whether it follows `key` in enough rows for that to be no accident."""
        return self.follows(key) and self.sample._differences(key.sample)[1] >= 4

    def _differences(self, key: Column) -> tuple[float, float]:
        """How many rows depart from their key's commonest value, and about how many would by chance."""
        filled = ~self.empty & ~key.empty
        owners, values = key.codes[filled], self.codes[filled]
        cells, sizes = np.unique(owners * np.int64(len(self.labels)) + values, return_counts=True)
        commonest = np.zeros(len(key.labels), np.int64)
        np.maximum.at(commonest, cells // len(self.labels), sizes)
        unusual = 1 - np.bincount(values, minlength=1).max() / max(len(values), 1)
        return float(len(owners) - commonest.sum()), float((len(owners) - np.count_nonzero(commonest)) * unusual)

    def head(self, count: int) -> list[str]:
        cells = self.cells[:count].combine_chunks()
        decoded = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        return list(normalised(decoded).to_pylist())


def number_texts(labels: pd.Index) -> pd.Index:
    """Labels reduced to their digits, where people wrote "4 stars", "4/5", "5 - Great" or "1 200"."""
    texts = pc.utf8_lower(pc.utf8_normalize(_strings(labels), "NFKD"))  # full-width digits, narrow spaces
    for pattern, plain in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, plain)
    return pd.Index(pd.array(texts, dtype="str"))


def any_numbers(labels: pd.Index) -> Array:
    """Labels as numbers with either decimal mark, or NaN."""
    texts = number_texts(labels.str.slice(0, _LONGEST_NUMBER))
    numbers = to_numbers(texts, ".")
    return np.fmax(numbers, to_numbers(texts, ",")) if texts.str.contains(",", regex=False).any() else numbers


def to_numbers(texts: pd.Index, decimal: str) -> Array:
    """Parse with one decimal mark, the other mark being allowed only between thousands."""
    mark, group = ("\\.", ",") if decimal == "." else (",", ".")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    pattern = rf"^[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:e(?:-\d+|\+?\d\d?))?$"
    valid = np.asarray(pc.match_substring_regex(_strings(texts), pattern))
    plain = texts[valid].str.replace(group, "").str.replace(",", ".").str.lstrip("+")
    numbers = np.full(len(texts), np.nan)
    numbers[valid] = _strings(plain).cast(pa.float64()).to_numpy()
    return numbers


def _strings(texts: Sequence[str] | pd.Index) -> pa.Array:
    array = pa.array(texts, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
