"""Names for groups of items: their distinctive tags and years, or else their best-known members."""

from collections import Counter

import numpy as np
import pandas as pd

from qviz.catalogue import film_titles
from qviz.catalogue.display_names import short_names
from qviz.dataset import Array, Dataset, Side
from qviz.vocabulary.in_use import tags_in_use
from qviz.words import clipped

LEAST_SHARE = 0.15  # of a group that must carry a tag; a rarer one would misname most of its members
LEAST_SIGMAS = 3.0  # standard errors above chance; strict, since every tag is tried on every group
SECOND_SCORE = 0.3  # of the first tag's score, which a second needs to be worth the longer name
SECOND_SHARE = 0.4  # of the group, which a second tag must cover so as not to name a minority
CLASSIC_SHARE = 2 / 3  # "Classic Horror" speaks for the whole group, so the tag must cover most of it
LONGEST_PART = 24  # letters in one part of a name, so that names fit on the map


def tag_contrast(data: Dataset, rows: Array, whole: Array, side: Side = "items") -> pd.DataFrame:
    """Tags of some rows against the whole, the most telling first: tag, count, total, share, usual, score, sigmas.

    The score is share · log(share / usual), so a tag must be both common here and rare elsewhere. It is less for a tag
    that may be a shelf, or that has few of these items' votes.
    """
    in_use = tags_in_use(data, side)
    tags, carried = in_use.names, in_use.carried
    counts, totals = (carried @ np.bincount(some, minlength=carried.shape[1]) for some in (rows, whole))
    present = np.flatnonzero(counts)
    counts, totals = counts[present], np.maximum(totals, counts)[present]
    share, usual = counts / max(len(rows), 1), np.minimum(totals / max(len(whole), 1), 1)
    strength = (in_use.weights @ np.bincount(rows, minlength=carried.shape[1]))[present] / counts
    table = pd.DataFrame(
        {
            "tag": tags[present],
            "count": counts.astype(int),
            "total": totals.astype(int),
            "share": share,
            "usual": usual,
            "score": share * np.log(share / usual) * np.sqrt(strength * in_use.standings[present]),
            "sigmas": (share - usual) * np.sqrt(len(rows) / np.maximum(usual * (1 - usual), 1e-9)),
        }
    )
    return table.sort_values(["score", "count"], ascending=False, kind="stable", ignore_index=True)


def distinctive(contrast: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `tag_contrast` table whose tags are too frequent in the group to be chance."""
    return contrast[(contrast["share"] >= LEAST_SHARE) & (contrast["sigmas"] >= LEAST_SIGMAS) & (contrast["count"] > 1)]


def name_clusters(data: Dataset, members: list[Array], whole: Array) -> list[str]:
    """A different name for each cluster, by what sets it apart from the item rows `whole`.

    `members` holds each cluster's item rows, with the best example first.
    """
    names = [_name(data, rows, whole) for rows in members]
    uses = Counter(names)
    names = [
        f"{name.split(' · ')[0]} · like {_clipped(short_names(data)[rows[0]])}" if uses[name] > 1 else name
        for name, rows in zip(names, members, strict=True)
    ]
    uses = Counter(names)
    return [f"{name} ({number + 1})" if uses[name] > 1 else name for number, name in enumerate(names)]


def _name(data: Dataset, rows: Array, whole: Array) -> str:
    found = distinctive(tag_contrast(data, rows, whole))
    era = film_titles.era(data, rows, whole)
    if era and film_titles.are_classics(data, rows, whole):
        dominant = found["tag"][found["share"] > CLASSIC_SHARE]
        words = ["Classics" if dominant.empty else f"Classic {_clipped(dominant.iloc[0])}"]
    elif found.empty and era and len(tags_in_use(data).names):
        words = ["Mixed"]
    elif found.empty:
        words = list(short_names(data)[rows[:2]])
        if sum(map(len, words)) > LONGEST_PART:
            words = [f"Like {_clipped(words[0])}"]
    else:
        first = found["tag"].iloc[0]
        rest = found.iloc[1:]
        others = rest["tag"][(rest["score"] >= SECOND_SCORE * found["score"].iloc[0]) & (rest["share"] >= SECOND_SHARE)]
        fresh = [tag for tag in others if _letters(tag) not in _letters(first) and _letters(first) not in _letters(tag)]
        words = [_clipped(tag) for tag in (first, *fresh[:1])]
    return " · ".join(filter(None, [", ".join(words), era]))


def _letters(tag: str) -> str:
    return "".join(filter(str.isalnum, tag.casefold()))


def _clipped(text: str) -> str:
    return clipped(text, LONGEST_PART)
