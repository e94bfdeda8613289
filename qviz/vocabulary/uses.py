"""How the item tags were used, before any is judged: their votes, their words, and whether people chose them freely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset

SEPARATORS = r"[\s\-‐–_./,:;|&'’·・]+"  # between words; other signs stay, so that "c++" is not "c"
SHORTEST_STEM = 4  # letters; shorter words differ by a letter too often by chance
EVERYWHERE = 0.8  # a tag on a larger share of the tagged items hardly tells one from another
FEWEST_VOTES = 3  # on an item's leading tag; with fewer, its votes hardly rank its tags
VOTED_SHARE = 0.25  # of the (item, tag) pairs must be on such items, for the votes to judge tags by
STRAY = 0.15  # of a tag's usual strength; with less, a few people's votes do not make it one of the item's tags
TAIL_SHARE = 0.25  # of the tags are on one or two items where people tag freely; real sets have over a half
FEWEST_FOR_TAIL = 100  # tags; a short list has rare entries by chance
COMMON_FROM = 3  # items: a tag outside that tail
RESPELT_SHARE = 0.02  # of a list's tags are other spellings of one; nobody is keeping such a list


@dataclass(frozen=True, eq=False, repr=False)
class TagUses:
    names: pd.Index  # sorted
    votes: sparse.csr_array  # tags × items; 1 where the data has no votes
    curated: Array  # a mask of the tags from a catalogue's own list, where those are mixed with people's

    @classmethod
    def of(cls, data: Dataset) -> "TagUses":
        """The item tags of the data, as they were read."""
        table = data.item_tags
        owners, ids = pd.factorize(table["item"])
        rows = data.rows("items", ids)[owners]
        known = rows >= 0
        codes, names = pd.factorize(table["tag"][known], sort=True)
        votes = table["votes"].to_numpy(np.float32, na_value=1) if "votes" in table else np.ones(len(table), np.float32)
        cells = (codes.astype(np.int32), rows[known].astype(np.int32))
        matrix = sparse.csr_array((votes[known].clip(1), cells), (len(names), data.n_items))
        curated = np.zeros(len(names), bool)
        if "curated" in table:
            curated[codes[table["curated"].to_numpy(bool, na_value=False)[known]]] = True
        return cls(names, matrix if "votes" in table else marks(matrix), curated)

    @cached_property
    def carried(self) -> sparse.csr_array:
        """Tags × items, 0 or 1."""
        return marks(self.votes)

    @cached_property
    def sizes(self) -> Array:
        """Each tag's number of items."""
        return np.diff(self.votes.indptr)

    @cached_property
    def lengths(self) -> Array:
        """Each item's number of tags."""
        return np.bincount(self.votes.indices, minlength=self.votes.shape[1])

    @cached_property
    def leading(self) -> Array:
        """The votes of each item's leading tag. One that is on nearly every item, such as "to-read", cannot lead."""
        rivals = self.sizes <= EVERYWHERE * np.count_nonzero(self.lengths)
        return column_maxima(self.votes[np.flatnonzero(rivals)]).clip(1)

    @cached_property
    def strengths(self) -> sparse.csr_array:
        """Tags × items: a tag's votes over those of the item's leading tag, up to 1. A curated tag always has 1."""
        shares = self.votes.data / self.leading[self.votes.indices]
        return with_values(self.votes, np.where(self.curated[cell_rows(self.votes)], 1, shares.clip(max=1)))

    @cached_property
    def voted(self) -> bool:
        """Whether the votes rank the tags of enough items to tell a subject from a shelf."""
        ranked = self.leading >= FEWEST_VOTES
        return bool(ranked[self.votes.indices].sum() > VOTED_SHARE * self.votes.nnz)

    @cached_property
    def free(self) -> bool:
        """Whether people chose these tags freely, as against from a curated list."""
        return self.voted or self._has_long_tail() or self._has_spellings()

    @cached_property
    def spaced(self) -> pd.Index:
        """Each name in lower case, with single spaces between its words."""
        lowered = self.names.astype("str").str.normalize("NFKC").str.lower()
        spaced = lowered.str.replace(SEPARATORS, " ", regex=True).str.strip()
        return spaced.where(spaced != "", lowered)

    @cached_property
    def keys(self) -> pd.Index:
        """Equal for names that differ only in case and separators. Those beside numbers count: "1-2" is not "12"."""
        numeric = self.spaced.str.contains(r"\d \d") | self.names.astype("str").str.contains(r"^[-.]\d|\w-$")
        return self.spaced.str.replace(" ", "").where(~numeric, self.names.astype("str").str.lower())

    @cached_property
    def words(self) -> tuple[pd.Index, Array, sparse.csr_array]:
        """The words of the names, the position of each one's stem among them, and a 0/1 matrix of tags × stems."""
        parts = pd.Series(self.spaced).str.split(" ").explode()
        codes, words = pd.factorize(parts.astype("str"))
        shorter = _without_ending(words)
        stems = np.where(shorter >= 0, shorter, np.arange(len(words)))
        cells = (parts.index.to_numpy(np.int32), stems[codes].astype(np.int32))
        return words, stems, marks(sparse.csr_array((np.ones(len(codes)), cells), (len(self.names), len(words))))

    def _has_long_tail(self) -> bool:
        """A curated tree of categories has one too, but there an item's last category settles all its others.

        So it has no more combinations than categories, and its items share them.
        """
        common = self.sizes >= COMMON_FROM
        if len(common) < FEWEST_FOR_TAIL or np.mean(~common) < TAIL_SHARE:
            return False
        combinations = np.unique((np.random.default_rng(0).integers(2**40, size=len(common)) * common) @ self.carried)
        return len(combinations) - 1 > min(int(common.sum()), int(np.count_nonzero(self.lengths)) / 2)

    def _has_spellings(self) -> bool:
        respelt = np.count_nonzero(self.keys.duplicated() | (_without_ending(self.spaced) >= 0))
        return int(respelt) > max(1, RESPELT_SHARE * len(self.names))


def _without_ending(texts: pd.Index) -> Array:
    """For each text, the position of the one that lacks only its last letter, as a singular often does; or −1."""
    first = np.flatnonzero(~texts.duplicated())
    found = np.append(first, -1)[texts[first].get_indexer(texts.str.slice(0, -1))]
    return np.where(texts.str.contains(rf"[^ 0-9]{{{SHORTEST_STEM + 1}}}$"), found, -1)


def with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    """A matrix with the same cells, holding other values."""
    return sparse.csr_array((np.asarray(values, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def marks(matrix: sparse.csr_array) -> sparse.csr_array:
    """1 in every stored cell."""
    return with_values(matrix, np.ones(matrix.nnz))


def cell_rows(matrix: sparse.csr_array) -> Array:
    """The row of every stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def column_maxima(matrix: sparse.csr_array) -> Array:
    """The largest value in each column of a matrix with no negative ones."""
    maxima = np.zeros(matrix.shape[1], np.float32)
    np.maximum.at(maxima, matrix.indices, matrix.data)
    return maxima


def without_strays(strengths: sparse.csr_array) -> sparse.csr_array:
    """Less the weakest cells. A tag is held to its own usual strength, so even a minor one keeps its best items."""
    usual = with_values(strengths, np.square(strengths.data)).sum(axis=1) / strengths.sum(axis=1).clip(1e-12)
    kept = with_values(strengths.copy(), strengths.data * (strengths.data >= STRAY * usual[cell_rows(strengths)]))
    kept.eliminate_zeros()
    kept.sort_indices()
    return kept


def pooled(strengths: sparse.csr_array, heads: Array) -> sparse.csr_array:
    """Each tag's strengths added to those in the row of its head, up to 1. The rows of merged tags are left empty."""
    cells = (heads.astype(np.int32), np.arange(len(heads), dtype=np.int32))
    sums = sparse.csr_array((np.ones(len(heads), np.float32), cells), (len(heads), len(heads))) @ strengths
    return with_values(sums, sums.data.clip(max=1))
