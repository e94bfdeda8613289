"""What the data alone says about its item tags: which are one tag, and which say nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.vocabulary import filler, spellings
from qviz.vocabulary.raters import Raters
from qviz.vocabulary.tag_pairs import TagPairs
from qviz.vocabulary.uses import TagUses, pooled

DOUBT = 5  # merit counts to the power 1 + DOUBT × the share of filler; more loses broad subjects such as "pop"
REPEATED = 0.7  # the correlation over items from which a tag says little beyond another
REPEAT_STANDING = 0.1  # what is left of such a tag's standing


@dataclass(frozen=True, eq=False, repr=False)
class Cleaned:
    """Each array has an entry for every tag that was read."""

    names: pd.Index
    strengths: sparse.csr_array  # tags × items, before any merge
    heads: Array  # the row of the tag that stands for each
    standings: Array  # from 0 to 1: how much of its use counts when the most telling tags are chosen
    reasons: Array  # why its head is set aside, or ""


def clean(data: Dataset) -> Cleaned:
    """Merge the spellings of the item tags, and judge each. A curated list is left nearly as it is."""
    uses = TagUses.of(data)
    heads = spellings.same_keys(uses)
    strengths = pooled(uses.strengths, heads)
    if not len(heads) or not uses.free:
        reasons = np.full(len(heads), "", object)
        if len(rows := filler.suspects(strengths)):
            reasons = filler.judge_suspects(strengths, rows, Raters.of(data, uses.lengths))
        return Cleaned(uses.names, uses.strengths, heads, np.ones(len(heads)), reasons[heads])
    raters = Raters.of(data, uses.lengths)
    words, pairs = filler.Words.of(uses, raters), TagPairs.of(strengths, raters, uses.curated)
    heads = spellings.find_heads(uses, heads, pairs, words.empty)
    strengths = pooled(uses.strengths, heads)
    found = filler.judge_free(uses, heads, strengths, raters, words, pairs)
    standings = _standings(found, strengths)
    standings[_repeats(uses, heads, pairs, found, standings * usage(strengths))] *= REPEAT_STANDING
    return Cleaned(uses.names, uses.strengths, heads, standings[heads], found.reasons[heads])


def usage(strengths: sparse.csr_array) -> Array:
    """How much each tag is used: midway, on a log scale, between its number of items and the sum of its strengths."""
    return np.asarray(np.sqrt(np.diff(strengths.indptr) * strengths.sum(axis=1)))


def _standings(found: filler.Verdicts, strengths: sparse.csr_array) -> Array:
    """The more filler there is, the likelier a much used tag of middling merit is filler too."""
    filler_share = np.average(found.reasons != "", weights=np.diff(strengths.indptr))
    return np.asarray(found.merits ** (1 + DOUBT * filler_share))


def _repeats(uses: TagUses, heads: Array, pairs: TagPairs, found: filler.Verdicts, worth: Array) -> Array:
    """The rows of tags that say little beyond a better one with the same raters, such as "mystery-crime"."""
    rows = pairs.rows
    repeating = pairs.correlation >= REPEATED
    longer, shorter = pairs.extensions(uses, heads)
    repeating[longer, shorter] |= (pairs.carrying[longer, shorter] >= spellings.CONTAINED) & ~found.leads[rows[longer]]
    better = worth[heads[rows]] > worth[heads[rows], None]
    repeats = (repeating & better & (pairs.likeness >= spellings.SAME_RATERS)).any(axis=1)
    return np.asarray(rows[repeats & ~uses.curated[rows]])
