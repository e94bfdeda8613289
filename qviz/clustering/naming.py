"""Names for groups of items: their distinctive tags and years, or else their best-known members."""

from collections import Counter

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import short_names, years
from qviz.dataset import Array, Dataset, Side
from qviz.words import clipped

LEAST_SHARE, LEAST_SIGMAS = 0.15, 3.0
SECOND_SCORE, SECOND_SHARE = 0.3, 0.4  # a second tag needs this much of the first one's score, and of the group
CLASSIC_AGE = 25


def tag_contrast(data: Dataset, rows: Array, whole: Array, side: Side = "items") -> pd.DataFrame:
    """Tags of some rows against the whole, the most telling first: tag, count, total, share, usual, score, sigmas.

    The score is share · log(share / usual), so a tag must be both common here and rare elsewhere.
    """
    tags, carried = data.tag_matrix(side)
    counts, totals = (carried @ np.bincount(some, minlength=carried.shape[1]) for some in (rows, whole))
    present = np.flatnonzero(counts)
    counts, totals = counts[present], np.maximum(totals, counts)[present]
    share, usual = counts / max(len(rows), 1), np.minimum(totals / max(len(whole), 1), 1)
    table = pd.DataFrame(
        {
            "tag": tags[present],
            "count": counts.astype(int),
            "total": totals.astype(int),
            "share": share,
            "usual": usual,
            "score": share * np.log(share / usual),
            "sigmas": (share - usual) * np.sqrt(len(rows) / np.maximum(usual * (1 - usual), 1e-9)),
        }
    )
    return table.sort_values(["score", "count"], ascending=False, kind="stable", ignore_index=True)


def distinctive(contrast: pd.DataFrame) -> pd.DataFrame:
    """The tags that are too frequent in a group to be chance."""
    return contrast[(contrast["share"] >= LEAST_SHARE) & (contrast["sigmas"] >= LEAST_SIGMAS) & (contrast["count"] > 1)]


def name_clusters(data: Dataset, members: list[Array], whole: Array) -> list[str]:
    """A different name for each group of item rows. Members are listed with the best example first."""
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
    era = _era(data, rows, whole)
    if era and _classic(data, rows, whole):
        words = [f"Classic {_clipped(tag)}" for tag in found["tag"][found["share"] > 2 / 3][:1]] or ["Classics"]
    elif found.empty and era and len(data.item_tags):
        words = ["Mixed"]
    elif found.empty:
        words = list(short_names(data)[rows[:2]])
        if sum(map(len, words)) > 24:
            words = [f"Like {_clipped(words[0])}"]
    else:
        first, rest = found["tag"].iloc[0], found.iloc[1:]
        others = rest["tag"][(rest["score"] >= SECOND_SCORE * found["score"].iloc[0]) & (rest["share"] >= SECOND_SHARE)]
        fresh = [tag for tag in others if _letters(tag) not in _letters(first) and _letters(first) not in _letters(tag)]
        words = [_clipped(tag) for tag in (first, *fresh[:1])]
    return " · ".join(filter(None, [", ".join(words), era]))


def _era(data: Dataset, rows: Array, whole: Array) -> str:
    """The middle half of a group's years, if it lies clear of the typical year."""
    year = years(data)
    if year is None or np.isfinite(year[rows]).sum() < 8:
        return ""
    early, late = np.nanquantile(year[rows], [0.25, 0.75]).astype(int)
    low, middle, high = np.nanquantile(year[whole], [0.25, 0.5, 0.75])
    if late < middle - (high - low) / 4 or early > middle + (high - low) / 5:
        first, last = (early, late) if late - early < 5 else (f"{early // 10}0s", f"{late // 10}0s")
        return str(first) if first == last else f"{first}–{last}"
    return ""


def _classic(data: Dataset, rows: Array, whole: Array) -> bool:
    """Much older than the rest, and rated higher."""
    year = np.asarray(years(data))
    if data.scale.kind != "ratings" or np.nanmedian(year[rows]) > np.nanmedian(year[whole]) - CLASSIC_AGE:
        return False
    return bool(data.values[np.isin(data.item_rows, rows)].mean() > data.values.mean())


def _letters(tag: str) -> str:
    return "".join(filter(str.isalnum, tag.casefold()))


def _clipped(text: str) -> str:
    return clipped(text, 24)
