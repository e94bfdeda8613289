"""Which tags are one tag. Names suggest a merge and the items confirm it; only the same items need no name to."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.vocabulary.tag_pairs import TagPairs
from qviz.vocabulary.uses import SHORTEST_STEM, TagUses

# The likeness of two tags' raters (`Raters.likeness`) that a merge needs. The less the names say, the more it takes.
SIMILAR_RATERS = 0.75  # for two forms of the same words; enough to part "classic" from "classical"
SAME_RATERS = 0.92  # for an abbreviation or a synonym; a narrower subject falls short of it
CONTAINED = 0.9  # of one tag's items carry the other, where it adds nothing to it
OVERLAPPING = 0.25  # of one tag's items carry the other, where initials that fit are no coincidence
SAME_ITEMS = 0.87  # the correlation over items of synonyms; neighbours such as "crime" and "mystery" stay below 0.8
SIMILAR_ITEMS = 0.75  # it is enough where one name is the start or a part of the other, as with "newbery-medal"
LONGEST_ENDING = 3  # letters that an inflection may put in place of a word's last, as in "story" and "stories"
SAME_START = 2  # letters that two forms of a name have in common; "Rätsel" and "Raetsel" have no more
INITIALS_SHARE = 0.4  # of a phrase's letters, at most, are in its abbreviation; a longer word fits by chance


def same_keys(uses: TagUses) -> Array:
    """For each tag, the row of the most used one that differs from it only in case and separators."""
    order = np.lexsort((-uses.votes.sum(axis=1), ~uses.curated))
    codes = pd.factorize(uses.keys)[0]
    return np.asarray(order[np.unique(codes[order], return_index=True)[1]][codes])


def find_heads(uses: TagUses, heads: Array, pairs: TagPairs, empty: set[str]) -> Array:
    """For each tag, the row of its head: the tag that stands for it, which is itself unless it is merged.

    Args:
        uses: The tags. Others may join a curated one, but it joins none.
        heads: The result of `same_keys`.
        pairs: The evidence on those heads.
        empty: Words that say nothing, so that "fantasy-books" is "fantasy".
    """
    rows = pairs.rows
    names = [Name.of(text, empty) for text in uses.spaced[rows].str.normalize("NFKD")]
    leaders = np.arange(len(rows))
    by_name = np.ones(len(rows), bool)  # whether a tag is its head's name in another form
    for tag, other in _worth_comparing(pairs, names):
        late, early = sorted(leaders[[tag, other]].tolist(), reverse=True)
        if late == early or uses.curated[rows[late]]:
            continue
        # The heads must be alike too, or a chain of small steps could lead anywhere. And a compound that has joined
        # one of its parts must not bring the other: "biography-memoir" does not make a memoir a biography.
        if late == tag:
            alike = _are_close(pairs, late, early)
        else:
            alike = by_name[tag] and by_name[other] and pairs.at_most[late, early] >= SAME_RATERS
        respelt = alike and _are_spellings(pairs, tag, other, names)
        if respelt or (late == tag and alike and by_name[other] and _are_synonyms(pairs, tag, other, names)):
            by_name[leaders == late] &= respelt and by_name[other]
            leaders[leaders == late] = early
    moved = np.arange(len(heads))
    moved[rows] = rows[leaders]
    return np.asarray(moved[heads])


@dataclass(frozen=True)
class Name:
    every: tuple[str, ...]  # its words, without accents
    words: tuple[str, ...]  # those that say something
    ordered: tuple[str, ...]  # the same, sorted
    letters: str

    @classmethod
    def of(cls, decomposed: str, empty: set[str]) -> "Name":
        """From a name in lower case, with spaces between its words and its accents as separate characters."""
        every = re.sub("[\u0300-\u036f]", "", decomposed).split() or [decomposed]
        words = tuple([word for word in every if word not in empty] or every)
        return cls(tuple(every), words, tuple(sorted(words)), "".join(words))


def _worth_comparing(pairs: TagPairs, names: list[Name]) -> list[tuple[int, int]]:
    """Each tag with the more used ones that it may be, the likeliest first. This leaves out most pairs."""
    starts = pd.factorize(pd.Index([name.ordered[0][:SAME_START] for name in names]))[0]
    initials = pd.factorize(pd.Index([name.every[0][0] for name in names]))[0]
    inflected = (starts == starts[:, None]) & ((pairs.at_most >= SIMILAR_RATERS) | (pairs.carrying >= CONTAINED))
    abbreviated = (initials == initials[:, None]) & (pairs.likeness >= SIMILAR_RATERS)
    abbreviated &= np.maximum(pairs.carrying, pairs.carrying.T) >= OVERLAPPING
    tags, others = np.nonzero(inflected | abbreviated | (pairs.correlation >= SIMILAR_ITEMS))
    tags, others = tags[others < tags], others[others < tags]
    order = np.lexsort((-pairs.likeness[tags, others], tags))
    return list(zip(tags[order].tolist(), others[order].tolist(), strict=True))


def _are_close(pairs: TagPairs, tag: int, other: int) -> bool:
    """Whether a tag may be a more used one: it has similar raters, or lies on the other's items."""
    return bool(pairs.at_most[tag, other] >= SIMILAR_RATERS or pairs.carrying[tag, other] >= CONTAINED)


def _are_synonyms(pairs: TagPairs, tag: int, other: int, names: list[Name]) -> bool:
    """Whether two tags are on the same items, so that their names hardly matter."""
    first, second = set(names[tag].words), set(names[other].words)
    needed = SIMILAR_ITEMS if first < second or second < first else SAME_ITEMS
    return bool(pairs.likeness[tag, other] >= SAME_RATERS and pairs.correlation[tag, other] >= needed)


def _are_spellings(pairs: TagPairs, tag: int, other: int, names: list[Name]) -> bool:
    """Whether a tag is another form of a more used one's name, or of its abbreviation, and the data agrees."""
    likeness = pairs.likeness[tag, other]
    changed = _changed_letters(names[tag], names[other])
    # Tags with few items get the benefit of the doubt only over a single letter.
    if changed is not None and (likeness >= SIMILAR_RATERS or (changed <= 1 and _are_close(pairs, tag, other))):
        return True
    short, long = sorted((tag, other), key=lambda row: len("".join(names[row].every)))
    overlap = max(pairs.carrying[tag, other], pairs.carrying[other, tag])
    same_raters, correlation = likeness >= SAME_RATERS, pairs.correlation[tag, other]
    fitting = (same_raters and overlap >= OVERLAPPING) or (likeness >= SIMILAR_RATERS and overlap >= CONTAINED)
    if fitting and (_are_initials(names[short], names[long]) or _lacks_a_joining_word(names[short], names[long])):
        return True
    # One word that starts another may well be a wider subject, as "metal" is beside "metalcore".
    needed = CONTAINED if len(names[short].every) == 1 else OVERLAPPING
    adds_nothing = correlation >= SIMILAR_ITEMS or pairs.carrying[short, long] >= needed
    return bool(same_raters and adds_nothing) and _is_clipped(names[short], names[long])


def _changed_letters(first: Name, second: Name) -> int | None:
    """How many letters of their words' endings differ; None unless they are forms of the same words, in any order."""
    if first.letters == second.letters and not re.search(r"\d \d", " ".join([*first.words, "", *second.words])):
        return 0
    if len(first.words) != len(second.words):
        return None
    changes = list(map(_ending, first.ordered, second.ordered))
    if None in changes or (first.words != second.words and all(map(str.isdigit, first.words))):
        return None
    return sum(filter(None, changes))


@cache
def _ending(first: str, second: str) -> int | None:
    if first == second:
        return 0
    stem = next((at for at, letter in enumerate(first) if letter != second[at : at + 1]), len(first))
    if _differ_inside(first, second, stem):
        return 2  # as doubtful as a longer ending
    short, long = sorted((len(first) - stem, len(second) - stem))
    if not (first[stem:] + second[stem:]).isalpha() or short > 1 or long > LONGEST_ENDING - 1 + short:
        return None
    if short + long == 1 and len(set(max(first, second, key=len)[-2:])) == 1:
        return None  # a doubled letter is no ending, but may be a Roman numeral
    if stem >= SHORTEST_STEM:
        return short + long
    return 2 if stem == SHORTEST_STEM - 1 and short + long == 1 else None


def _differ_inside(first: str, second: str, at: int) -> bool:
    """Whether two words differ only by the letter at a place within them, as "color" and "colour" do.

    A letter that is changed, and not added, must come late: "microeconomics" is not "macroeconomics".
    """
    short, long = sorted((first, second), key=len)
    if not (first + second).isalpha() or len(short) <= SHORTEST_STEM or at < SAME_START or at >= len(long) - 1:
        return False
    return short[at:] == long[at + 1 :] or (at > SHORTEST_STEM and short[at + 1 :] == long[at + 1 :])


def _are_initials(short: Name, long: Name) -> bool:
    """Whether it takes the first letter of each word and perhaps some more, as "pnr" and "scifi-fantasy" do."""
    letters = "".join(word for word in short.every if word not in long.every)
    words = tuple(word for word in long.every if word not in short.every)
    return len(words) > 1 and len(letters) <= INITIALS_SHARE * sum(map(len, words)) and _takes_from(letters, words)


def _takes_from(letters: str, words: tuple[str, ...]) -> bool:
    if not words or not letters:
        return not words and not letters
    return any(
        _is_within(letters[:taken], words[0]) and _takes_from(letters[taken:], words[1:])
        for taken in range(1 if _can_shorten(words[0]) else len(words[0]), min(len(letters), len(words[0])) + 1)
    )


def _is_within(part: str, word: str) -> bool:
    rest = iter(word[1:])
    return part[0] == word[0] and all(letter in rest for letter in part[1:])


def _is_clipped(short: Name, long: Name) -> bool:
    """Whether it has the starts of the same words, as "non-fic" does."""
    return len(short.every) == len(long.every) and all(map(_is_start, short.every, long.every))


def _is_start(part: str, word: str) -> bool:
    """A longer part may keep the word's last letter too, as "vamps" does."""
    if part == word or not _can_shorten(part):
        return part == word
    return word.startswith(part) or (len(part) > SHORTEST_STEM and word.startswith(part[:-1]) and word[-1] == part[-1])


def _can_shorten(word: str) -> bool:
    """A number is another once it is cut, and so may a very short word be, such as a Roman numeral."""
    return word.isalpha() and len(word) >= SHORTEST_STEM - 1


def _lacks_a_joining_word(short: Name, long: Name) -> bool:
    """Whether it only lacks a short word between two others, such as "and"."""
    return any(
        len(long.every[place]) < SHORTEST_STEM and long.every[:place] + long.every[place + 1 :] == short.every
        for place in range(1, len(long.every) - 1)
    )
