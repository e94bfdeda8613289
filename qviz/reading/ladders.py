"""Words with a known order, such as dislike and like. A word keeps its rung whichever others occur."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.reading.columns import Column

# A ladder runs from low to high. Words joined by "/" share a rung.
_NEUTRAL = "neutral/ok/okay/meh/indifferent/undecided/average/fair/mixed"
_OPPOSITES = (  # the two sides, each as its plain words and its strong ones
    ("dislike/disliked/don't like", "hate/hated", "like/liked", "love/loved"),
    ("poor/bad", "terrible/awful/horrible", "good", "excellent/great/amazing"),
    ("disagree", "", "agree", ""),
    ("dissatisfied/unsatisfied", "", "satisfied", ""),
    ("unlikely", "", "likely", ""),
    ("unfavorably/unfavorable/unfavourable", "", "favorably/favorable/favourable", ""),
    ("unimportant", "", "important", ""),
    ("unhappy", "", "happy", ""),
)
_NO = "no/n/false/down/thumbs down/👎/negative/not recommended"
_YES = "yes/y/true/up/thumbs up/👍/positive/recommended/x/✓"
_OTHERS = (
    f"{_NO}, {_YES}",
    f"{_NO}, maybe/neutral/mixed, {_YES}",
    "poor/bad, fair, good, very good/great, excellent",
    "terrible/awful/very poor/very bad, poor/bad, fair/average/ok/okay, good, very good/great, excellent",
    "never, rarely/seldom, sometimes/occasionally, often/frequently/very often/usually, always",
    "never, rarely/seldom, sometimes/occasionally, often/frequently, very often/usually, always",
    "low, medium, high",
    "did not like it, it was ok, liked it, really liked it, it was amazing",
    ", ".join(f"{'★' * stars}/{'★' * stars}{'☆' * (5 - stars)}/{'⭐' * stars}" for stars in range(1, 6)),
)
_MOSTLY = 0.7  # of a column's cells; the reader asks about the rest


def _ladders() -> Iterator[str]:
    for low, lowest, high, highest in _OPPOSITES:
        strong, mild = ("very {}", "strongly {}", "extremely {}", "{} very much"), ("somewhat {}", "slightly {}")
        bottom, top = (f"{own}/{_graded(side, strong)}".strip("/") for own, side in ((lowest, low), (highest, high)))
        below, above = _graded(low, mild), _graded(high, mild)
        yield f"{bottom}, {low}/{below}, {_NEUTRAL}, {high}/{above}, {top}"
        yield f"{bottom}, {low}, {below}, {_NEUTRAL}, {above}, {high}, {top}"
    yield from _OTHERS


def _graded(words: str, forms: tuple[str, ...]) -> str:
    return "/".join(form.format(word) for word in words.split("/") for form in forms)


_RUNGS = [{word: n for n, rung in enumerate(ladder.split(", ")) for word in rung.split("/")} for ladder in _ladders()]
_WORDS = frozenset().union(*_RUNGS)


def plain_words(labels: pd.Index) -> pd.Index:
    """Labels in lower case, with single spaces and plain apostrophes."""
    return labels.str.lower().str.replace(r"[\s_]+", " ", regex=True).str.replace("’", "'")


def rung_words(labels: pd.Index) -> pd.Index:
    """Labels as the ladders write them. Any "neither this nor that" is the middle."""
    return plain_words(labels).str.replace(r"^neither\b.*|.*\(neutral\)$", "neutral", regex=True)


def is_rung(cells: Array) -> Array:
    """Which cells hold a word that is on some ladder. The result has their shape."""
    return np.asarray(rung_words(pd.Index(cells.ravel(), dtype="str")).isin(_WORDS)).reshape(cells.shape)


def ladder_of(column: Column) -> dict[str, int] | None:
    """The rung of each word, on the first ladder that covers the most of a column and tells the most words apart."""
    words = rung_words(column.labels)
    if column.share(known := np.asarray(words.isin(_WORDS))) < _MOSTLY:
        return None
    cells = dict(pd.Series(column.counts[known]).groupby(words[known].to_numpy()).sum())

    def fit(rungs: dict[str, int]) -> tuple[int, int]:
        return sum(n for word, n in cells.items() if word in rungs), len({rungs[w] for w in cells if w in rungs})

    best = max(_RUNGS, key=fit)
    return best if column.share(np.asarray(words.isin(best))) >= _MOSTLY else None
