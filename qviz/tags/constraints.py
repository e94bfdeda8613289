"""What a tree must respect whatever the ratings say: ordered bands, and the links that the user has settled."""

import re

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.tags.hierarchy import Constraints
from qviz.tags.tag_sets import TagSet

_NUMBER = r"(?<![^\W_])\d+(?:[.,]\d+)*"  # not glued to a word before it, as in the code "t012"
_STEP = rf"{_NUMBER}(?:\s*[-–]\s*\d+(?:[.,]\d+)*|\+|'?[^\W\d]{{1,2}}\b)"  # such as 25–34, 56+, 80s or 19th


def constraints(tags: TagSet) -> Constraints:
    """Those on these tags. A later edit of a link overrules an earlier one."""
    rows = {name: row for row, name in enumerate(tags.names)}
    rejected = np.zeros((len(rows), len(rows)), bool)
    placed: dict[int, int] = {}
    for link in tags.in_use.links:
        if link.tag not in rows or (link.parent is not None and link.parent not in rows):
            continue
        tag, parent = rows[link.tag], -1 if link.parent is None else rows[link.parent]
        if link.kind == "reject link":
            rejected[tag, parent] = True
            if placed.get(tag) == parent:
                del placed[tag]
        else:
            placed.pop(tag, None)
            placed[tag] = parent
            if parent >= 0:
                rejected[tag, parent] = False
    steps = np.zeros_like(rejected) if tags.kind == "clusters" else bands(tags.names)  # clusters' names hold years
    return Constraints(steps, rejected, placed)


def bands(names: tuple[str, ...]) -> Array:
    """A mask of the pairs that are steps of one scale, such as "Age: 25–34" and "Age: 56+"."""
    scales = pd.factorize(pd.Series(map(_scale, names), dtype=object))[0]
    return np.asarray((scales == scales[:, None]) & (scales >= 0) & ~np.eye(len(names), dtype=bool))


def _scale(name: str) -> str | None:
    """What the steps of a name's scale have in common; None if it is no step."""
    attribute, colon, value = name.partition(": ")
    if colon and re.search(_NUMBER, value):
        return f"{attribute}:"
    rest = re.sub(_STEP, "#", name.lower())
    return rest if rest != name.lower() else None
