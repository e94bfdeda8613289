"""What the data alone says about its item tags: which are one tag, and which say nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits
from qviz.numerics.parallel import single_threaded_blas
from qviz.vocabulary import filler, spellings
from qviz.vocabulary.raters import TINY, Raters
from qviz.vocabulary.tag_pairs import TagPairs
from qviz.vocabulary.uses import TagUses, pooled

SURE = 2 / 3  # the quantile of merit, over all uses, from which only its use ranks a tag
DOUBT = 5.5  # times the odds of filler is the power to which a lesser merit counts; less lets shelves into the tree
MOST_DOUBT = 6.25  # that power's limit; more loses broad subjects such as "contemporary"
REPEATED = 0.7  # the correlation over items from which a tag says little beyond another
NO_NARROWER = 0.87  # the likeness of raters from which a compound is no kind of its part; true kinds are near 0.8
REPEAT_STANDING = 0.1  # what is left of such a tag's standing


@dataclass(frozen=True, eq=False, repr=False)
class Cleaned:
    """Each array has an entry for every tag that was read."""

    names: pd.Index
    strengths: sparse.csr_array  # tags × items, before any merge
    heads: Array  # the row of the tag that stands for each
    standings: Array  # from 0 to 1: how much of its use counts when the most telling tags are chosen
    reasons: Array  # why its head is set aside, or ""
    free: bool  # whether people chose the tags freely

    def only(self, kept: Array) -> "Cleaned":
        """The tags in a mask. One whose head is not among them stands for itself."""
        rows = np.flatnonzero(kept)
        heads = np.searchsorted(rows, np.where(kept[self.heads], self.heads, np.arange(len(kept)))[rows])
        parts = (self.standings[rows], self.reasons[rows], self.free)
        return Cleaned(self.names[rows], self.strengths[rows], heads, *parts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Excerpt(Dataset):
    """Data with some tags taken out. It keeps the verdicts on the whole, so that its pictures agree with those."""

    cleaned: Cleaned


@remembered_across_edits
@single_threaded_blas()
def clean(data: Dataset) -> Cleaned:
    """Merge the spellings of the item tags, and judge each. A curated list is left nearly as it is."""
    if isinstance(data, Excerpt):
        return data.cleaned
    uses = TagUses.of(data)
    heads = spellings.same_keys(uses)
    strengths = pooled(uses.strengths, heads)
    if not len(heads) or not uses.free:
        reasons = np.full(len(heads), "", object)
        if len(rows := filler.suspects(strengths)):
            reasons = filler.judge_suspects(strengths, rows, Raters.of(data, uses.lengths))
        return Cleaned(uses.names, uses.strengths, heads, np.ones(len(heads)), reasons[heads], free=False)
    raters = Raters.of(data, uses.lengths)
    words, pairs = filler.Words.of(uses, raters), TagPairs.of(strengths, raters, uses.curated)
    heads = spellings.find_heads(uses, heads, pairs, words.empty)
    strengths = pooled(uses.strengths, heads)
    found = filler.judge_free(uses, heads, strengths, raters, words, pairs)
    standings = _standings(found, strengths)
    standings[_repeats(uses, heads, pairs, found, standings * usage(strengths))] *= REPEAT_STANDING
    return Cleaned(uses.names, uses.strengths, heads, standings[heads], found.reasons[heads], free=True)


def usage(strengths: sparse.csr_array) -> Array:
    """How much each tag is used: midway, on a log scale, between its number of items and the sum of its strengths."""
    return np.asarray(np.sqrt(np.diff(strengths.indptr) * strengths.sum(axis=1)))


def _standings(found: filler.Verdicts, strengths: sparse.csr_array) -> Array:
    """The more filler there is, the likelier a much used tag of middling merit is filler too."""
    sizes, kept = np.diff(strengths.indptr), found.reasons == ""
    power = np.clip(DOUBT * sizes[~kept].sum() / sizes[kept].sum(), 1, MOST_DOUBT)
    sure = np.quantile(found.merits, SURE, weights=usage(strengths) * kept, method="inverted_cdf")
    return np.asarray(np.minimum(found.merits / max(sure, TINY), 1) ** power)


def _repeats(uses: TagUses, heads: Array, pairs: TagPairs, found: filler.Verdicts, worth: Array) -> Array:
    """The rows of tags that say little beyond a better one with the same raters, such as "mystery-crime"."""
    rows = pairs.rows
    repeating = (pairs.correlation >= REPEATED) & (pairs.likeness >= spellings.SAME_RATERS)
    longer, shorter = pairs.extensions(uses, heads)
    contained = (pairs.carrying[longer, shorter] >= spellings.CONTAINED) & ~found.leads[rows[longer]]
    repeating[longer, shorter] |= contained & (pairs.likeness[longer, shorter] >= NO_NARROWER)
    better = worth[heads[rows]] > worth[heads[rows], None]
    repeats = (repeating & better).any(axis=1)
    return np.asarray(rows[repeats & ~uses.curated[rows]])
