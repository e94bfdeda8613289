"""Which tags are subjects, and which are shelves or filler, judged by how they are used and by no list of words.

A subject shows four signs. Each is a share of what the best tags of the same data show, so that none has a unit.

focus       The same people rate its items. Its words are judged too, each over all the tags that have it, which is
            how "read-in-2016" is known by "to-read".
agreement   The other tags that have its words are on similar items. Those with "series" are anywhere.
prominence  It leads on some items: by votes or, without them, by how often the item's other tags repeat its words.
company     It goes together with some other tag that has focus and prominence.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics.svd import unit_rows
from qviz.vocabulary.raters import TINY, Focus, Raters
from qviz.vocabulary.tag_pairs import TagPairs
from qviz.vocabulary.uses import EVERYWHERE, TagUses, cell_rows, column_maxima, marks, with_values

LEAST_MERIT = 0.125  # of the best tags' merit; a tag that is surely below it is set aside
BEST = 0.9  # the quantile that stands for the best tags, among the commonest
COMMONEST = 100  # tags or words that set the standard; they have enough items to be measured well
MOST_WORDS = 2000  # the most used are judged; a rarer word says nothing for or against its tag
FAINTEST = 0.05  # if even the best tags show less focus, agreement or company, this data cannot be judged by that sign
PRIOR = 3  # imagined items or tags that show a sign, so that it takes evidence to count against a tag
EMPTY_COVER = 1 / 3  # of the tagged items have an empty word in some tag
EMPTY_FOCUS = 1 / 3  # of the best words' focus, which an empty word surely lacks
FEWEST_KINDS = 3  # subjects such as "hard rock" that make their common word, "rock", a subject as well
MOSTLY = 0.5  # of a kind's items carry the broader tag too
LEADING = 0.8  # the prominence from which the votes speak for a tag, so that only an utter lack of focus outweighs them
INDEPENDENT = 4  # standard errors; in a curated list, a tag that goes with or against another by more is no filler
COMMON_SHARE = 0.1  # of the items; in a curated list, a rarer tag is never taken for filler

# Why a tag is set aside.
ON_EVERYTHING = "It is on nearly every item"
UNFOCUSED = "People of every taste rate its items"
EMPTY_WORDS = "Its words are used all over the catalogue"
NEVER_LEADS = "It seldom has many of an item's votes"
AN_AFTERTHOUGHT = "It mostly comes after many other tags"
NO_COMPANY = "It goes with no subject"


@dataclass(frozen=True, eq=False, repr=False)
class Words:
    """The evidence on the most used words."""

    of_tags: sparse.csr_array  # tags × words, 0 or 1
    counts: sparse.csr_array  # words × items: how many of the item's tags have the word
    focus: Focus
    agreement: Array
    is_empty: Array
    empty: set[str]  # those words in all their forms

    @classmethod
    def of(cls, uses: TagUses, raters: Raters) -> "Words":
        """Judge each word over all the tags that have it."""
        texts, stems, of_tags = uses.words
        totals = of_tags.T @ uses.sizes
        judged = np.argsort(-totals, kind="stable")[: min(MOST_WORDS, np.count_nonzero(totals))]
        having = of_tags[:, judged].T.tocsr()
        counts = having @ uses.carried
        focus = _against_the_best(raters.focus(counts))
        widespread = np.diff(counts.indptr) > EMPTY_COVER * np.count_nonzero(uses.lengths)
        is_empty = widespread & (focus.high < EMPTY_FOCUS)
        empty = set(texts[np.isin(stems, judged[is_empty])])
        return cls(having.T.tocsr(), counts, focus, _agreement(uses, having, raters), is_empty, empty)


@dataclass(frozen=True, eq=False, repr=False)
class Verdicts:
    merits: Array  # for each tag, how surely it is a subject, from 0 to 1
    reasons: Array  # why it is set aside, or ""
    leads: Array  # a mask of the tags that the votes speak for


def judge_free(
    uses: TagUses, heads: Array, strengths: sparse.csr_array, raters: Raters, words: Words, pairs: TagPairs
) -> Verdicts:
    """Judge tags that people chose freely. `strengths` has each head's, pooled over its spellings."""
    sizes = np.diff(strengths.indptr)
    common = np.argsort(-sizes, kind="stable")[: min(int(np.count_nonzero(sizes)), len(pairs.rows))]
    best, everywhere = common[:COMMONEST], sizes > EVERYWHERE * np.count_nonzero(uses.lengths)
    own = Focus(np.zeros(len(sizes)), np.ones(len(sizes)))
    measured = _against_the_best(raters.focus(strengths[common]))
    own.low[common], own.high[common] = measured.low, measured.high
    spoken = Focus(*(_word_mean(uses, heads, words, bound) for bound in (words.focus.low, words.focus.high)))
    focus = np.cbrt(own.estimate * spoken.estimate**2)  # the words have more uses behind them than the tag has
    agreement = _word_mean(uses, heads, words, words.agreement)
    prominence = _lead_in_votes(uses, strengths, best) if uses.voted else _lead_in_words(uses, strengths, words, best)
    company = _company(focus * prominence, sizes, heads, pairs, best)

    rest = prominence * company * np.sqrt(agreement)  # a word with two senses also lacks agreement
    rest /= max(np.quantile((focus * rest)[best], BEST), TINY)
    rest *= _namesakes((focus * rest).clip(max=1), uses, heads, words)
    merits = focus * rest
    merits = np.maximum(merits, _merit_of_kinds(merits, uses, heads, words, pairs))
    at_most = np.maximum(merits, np.cbrt(own.high * spoken.high**2) * rest)
    leads = uses.voted & (prominence >= LEADING)
    at_most[leads] = np.maximum(at_most, own.high)[leads]
    signs = {
        UNFOCUSED: own.high,
        EMPTY_WORDS: np.minimum(spoken.high, np.sqrt(agreement)),
        NEVER_LEADS if uses.voted else AN_AFTERTHOUGHT: prominence,
        NO_COMPANY: company,
    }
    reasons = np.array(list(signs), object)[np.argmin(list(signs.values()), axis=0)]
    reasons[everywhere] = ON_EVERYTHING
    aside = ((at_most < LEAST_MERIT) | everywhere) & (sizes > 0) & ~uses.curated
    if aside[sizes > 0].all():  # then there is no subject to tell filler from
        aside[:] = False
    return Verdicts(np.where(uses.curated, 1, merits.clip(max=1)), np.where(aside, reasons, ""), leads)


def suspects(strengths: sparse.csr_array) -> Array:
    """The rows of a curated list that may be filler: common tags that come on top of others, whichever those are."""
    carried, lengths = marks(strengths), np.bincount(strengths.indices, minlength=strengths.shape[1])
    total, sizes = max(int(np.count_nonzero(lengths)), 1), np.diff(carried.indptr).astype(float)
    common = np.flatnonzero((sizes >= COMMON_SHARE * total) & (carried @ (lengths == 1) <= (1 - EVERYWHERE) * sizes))
    expected = np.outer(sizes[common], sizes) / total
    variance = expected * np.outer(1 - sizes[common] / total, 1 - sizes / total)
    errors = np.abs((carried[common] @ carried.T).toarray() - expected) / np.sqrt(variance + 1)
    errors[np.arange(len(common)), common] = 0
    return np.asarray(common[errors.max(axis=1, initial=0) < INDEPENDENT])


def judge_suspects(strengths: sparse.csr_array, rows: Array, raters: Raters) -> Array:
    """For each tag of a curated list, why it is set aside, or "". Only the `suspects` in `rows` can be."""
    sizes = np.diff(strengths.indptr)
    judged = np.union1d(rows, np.argsort(-sizes, kind="stable")[: min(COMMONEST, np.count_nonzero(sizes))])
    focus = _against_the_best(raters.focus(strengths[judged]))
    reasons = np.full(len(sizes), "", object)
    reasons[np.intersect1d(rows, judged[focus.high < EMPTY_FOCUS])] = UNFOCUSED
    return reasons


def _against_the_best(focus: Focus) -> Focus:
    """As a share of the best rows' focus, up to 1. The rows come with the commonest first."""
    best = np.quantile(focus.low[:COMMONEST], BEST)
    if best < FAINTEST:
        return Focus(*np.ones((2, len(focus.low))))
    return Focus(*(np.minimum(bound / best, 1) for bound in (focus.low, focus.high)))


def _word_mean(uses: TagUses, heads: Array, words: Words, values: Array) -> Array:
    """For each head, the mean value of its words; 1 if none was judged."""
    counts = words.of_tags.sum(axis=1)
    return _over_spellings(np.where(counts > 0, words.of_tags @ values / np.maximum(counts, 1), 1), uses, heads)


def _over_spellings(values: Array, uses: TagUses, heads: Array) -> Array:
    """For each head, the mean value of its spellings by their use."""
    sums, totals = (np.bincount(heads, each, len(heads)) for each in (values * uses.sizes, uses.sizes))
    return np.asarray(sums / np.maximum(totals, 1))


def _lead_in_votes(uses: TagUses, strengths: sparse.csr_array, best: Array) -> Array:
    """An item with few votes cannot rank its tags, so it counts for less."""
    return _lead(strengths, np.square(1 - 1 / uses.leading), best)


def _lead_in_words(uses: TagUses, strengths: sparse.csr_array, words: Words, best: Array) -> Array:
    """People name a subject in many ways, and before anything else. This is weaker evidence than votes."""
    telling = sparse.diags_array(np.where(words.is_empty, 0, words.focus.estimate)) @ words.counts
    leading = column_maxima(sparse.csr_array(telling)).clip(1)
    # A tag is repeated no more often than its least used word.
    uses_of = np.where(words.is_empty, 0, 1 / words.counts.sum(axis=1))
    rarest = sparse.csr_array(words.of_tags @ sparse.diags_array(uses_of)).argmax(axis=1)
    known = words.of_tags @ uses_of > 0
    rows = cell_rows(strengths)
    repeats = np.where(known[rows], words.counts.sorted_indices()[rarest[rows], strengths.indices], 1).clip(1)
    lead = _lead(with_values(strengths, np.minimum(repeats / leading[strengths.indices], 1)), uses.lengths > 0, best)
    usual = np.count_nonzero(uses.lengths) / uses.lengths.sum()
    shares = strengths @ (1 / uses.lengths.clip(1))
    room = (shares / usual + PRIOR) / (np.diff(strengths.indptr) + PRIOR)  # above 1 for a tag on sparsely tagged items
    return np.asarray(np.sqrt(lead) * np.minimum(room, 1))


def _lead(strengths: sparse.csr_array, trust: Array, best: Array) -> Array:
    """A tag's mean strength, with each item counting by that strength, as a share of the best tags'."""
    trust = trust.astype(np.float32)
    means = strengths.multiply(strengths) @ trust / (strengths @ trust + TINY)
    items = marks(strengths) @ trust
    shares = np.minimum(means / max(np.quantile(means[best], BEST), TINY), 1)
    return np.asarray((items * shares + PRIOR) / (items + PRIOR))


def _agreement(uses: TagUses, having: sparse.csr_array, raters: Raters) -> Array:
    """For each word, the mean likeness of two tags that have it. `having` is words × tags."""
    weights = np.log1p(uses.carried @ raters.vectors.any(axis=1).astype(np.float32))
    sums = having @ (unit_rows(uses.carried @ raters.vectors) * weights[:, None])
    with_themselves = having @ np.square(weights)
    alike, pairs = np.square(sums).sum(axis=1) - with_themselves, np.square(having @ weights) - with_themselves
    shared = np.flatnonzero(np.diff(having.indptr) > PRIOR)[:COMMONEST]
    usual, best = np.quantile(alike[shared] / (pairs[shared] + TINY), [0.5, BEST]) if len(shared) else (0, 0)
    if best < FAINTEST:
        return np.ones(len(pairs))
    imagined = np.square(PRIOR * np.median(weights[weights > 0]))
    return np.asarray(np.clip((alike + imagined * usual) / (pairs + imagined) / best, FAINTEST, 1))


def _company(merits: Array, sizes: Array, heads: Array, pairs: TagPairs, best: Array) -> Array:
    """The most that another tag vouches for each: its merit times their correlation, with room for chance."""
    compared = heads[pairs.rows]
    vouched = np.where(compared != compared[:, None], pairs.together * merits[compared].astype(np.float32), 0)
    most, shares = np.zeros(len(heads)), np.ones(len(heads))
    np.maximum.at(most, compared, vouched.max(axis=1))
    if (standard := np.quantile(most[best], BEST)) >= FAINTEST:
        shares[compared] = np.minimum((most[compared] + 0.5 / np.sqrt(sizes[compared])) / standard, 1)
    return shares


def _merit_of_kinds(merits: Array, uses: TagUses, heads: Array, words: Words, pairs: TagPairs) -> Array:
    """A subject as broad as "rock" has little focus, but "hard rock" and its other kinds vouch for it."""
    rows = pairs.rows
    kinds, wholes = pairs.extensions(uses, heads)
    carrying = pairs.carrying[kinds, wholes]
    weights = uses.sizes[rows[kinds]] * carrying
    sums, totals = (np.bincount(wholes, each, len(rows)) for each in (weights * merits[rows[kinds]], weights))
    vouched = np.bincount(wholes, carrying >= MOSTLY, len(rows)) >= FEWEST_KINDS
    vouched &= (words.of_tags[rows] @ words.is_empty == 0) & (heads[rows] == rows)
    found = np.zeros(len(merits))
    found[rows[vouched]] = sums[vouched] / totals[vouched]
    return found


def _namesakes(merits: Array, uses: TagUses, heads: Array, words: Words) -> Array:
    """The factor that takes a tag's merit halfway down, on a log scale, to that of the tags with its worst word.

    So "beach-reads" falls with all the other "reads".
    """
    weights = uses.sizes.astype(float)
    theirs = words.of_tags.T @ (weights * merits[heads]) / (words.of_tags.T @ weights)
    worst = 1 - with_values(words.of_tags, 1 - theirs[words.of_tags.indices]).max(axis=1).toarray()
    factors = np.sqrt(np.minimum(worst / (merits[heads] + TINY), 1))
    return _over_spellings(factors, uses, heads)
