"""Where a tree's boxes go, in pixels: parents to the left, and the branches packed into columns."""

from bisect import bisect
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qviz.tags.tree import TagTree
from qviz.words import clipped, width_in_letters

ROW = 19  # pixels for each leaf: one line of text in its box
GAP = 16  # pixels between a parent and its children, where the connecting lines bend
LETTER = 6.3  # pixels; an estimate, since only the browser can measure text
PADDING = 12  # pixels in a box beside its name, which also absorb that estimate's error
LONGEST = 32  # letters; a longer name is cut, since it would widen its whole column
TWINS_NAMED = 2  # equivalent tags in one box; its hover text has the rest
EDITED = "✎"  # marks what the user has changed
EXTRA_TRIES = 50  # tags tried after the first that does not fit; each try packs the whole tree again
BETWEEN_BRANCHES = 0.3  # rows: enough to tell branches apart, at little cost in height
BETWEEN_COLUMNS = 18  # pixels; over GAP, so that a column does not read as children of the one before


@dataclass(frozen=True)
class Box:
    row: int
    label: str
    left: float
    width: float
    middle: float  # in rows from the top


def label_of(tree: TagTree, row: int, hidden: int = 0) -> str:
    """A tag's text in its box: with its equivalents, a mark if it is edited, and the number `hidden` under it."""
    twins = tree.twins[row]
    label = " ≈ ".join(clipped(tree.names[each], LONGEST) for each in [row, *twins[:TWINS_NAMED]])
    if len(twins) > TWINS_NAMED:
        label += " ≈ …"
    return f"{marked_name(tree, row, label)} +{hidden}" if hidden else marked_name(tree, row, label)


def marked_name(tree: TagTree, row: int, name: str = "") -> str:
    """A tag's name, or this text for it, marked if the user has edited the tag."""
    name = name or clipped(tree.names[row], LONGEST)
    return f"{EDITED} {name}" if tree.edited[row] else name


def boxed(tree: TagTree, top: int) -> list[int]:
    """The tags of a branch that have boxes of their own."""
    return [row for row in tree.branch(top) if row == top or not tree.is_twin(row)]


def box_of(tree: TagTree, row: int) -> int:
    """The tag whose box shows this one; −1 stays −1."""
    return int(tree.links.parents[row]) if row >= 0 and tree.is_twin(row) else row


@lru_cache(4096)  # packing asks for each label's many times over
def width_of(label: str) -> float:
    """The width in pixels of a box with this label."""
    return PADDING + LETTER * width_in_letters(label)


def place(tree: TagTree, top: int, wanted: int, width: int, rows: float | None) -> list[Box]:
    """The branch under `top` (−1 for all), with as many tags as fit into `rows`, and always the tag `wanted`."""
    everything = boxed(tree, top)
    if rows is None:
        rows = max(len(_leaves(tree, set(everything), root)) for root in _roots(tree, top)) + 1
        while _width(boxes := _pack(tree, top, set(everything), rows)) > width and rows < 2 * len(everything):
            rows *= 1.15
        return boxes
    # A small tree spreads sideways, which leaves room for larger boxes.
    roomy = _pack(tree, top, set(everything), rows / 2.2)
    if _width(roomy) <= 0.8 * width and max(box.middle for box in roomy) < 0.7 * rows:
        return roomy
    order = _by_importance(tree, everything, wanted)

    def fits(kept: set[int]) -> bool:
        boxes = _pack(tree, top, kept, rows)
        return _width(boxes) <= width and max(box.middle for box in boxes) < rows

    count = 1 + bisect(range(2, len(order) + 1), False, key=lambda count: not fits(set(order[:count])))
    kept = set(order[:count])
    # One tag that is too wide must not shut out the next few, which may fill a gap.
    for row in order[count + 1 : count + EXTRA_TRIES]:
        if tree.links.parents[row] in kept | {-1} and fits(kept | {row}):
            kept.add(row)
    return _pack(tree, top, kept, rows)


def _by_importance(tree: TagTree, rows: list[int], wanted: int) -> list[int]:
    """Edited tags come first and then distinct ones with a link, each after its ancestors. Deep ones wait."""
    linked = np.array([tree.links.parents[row] >= 0 or bool(tree.children[row]) for row in rows])
    merit = tree.tags.profiles.distinctness[rows] * [0.95 ** len(tree.path(row)) for row in rows] * (0.4 + 0.6 * linked)
    ranked = [wanted, *(rows[index] for index in np.lexsort((-merit, ~tree.edited[rows])))]
    inside = set(rows)
    paths_from_root = (tree.path(row)[::-1] for row in ranked if row in inside)
    return list(dict.fromkeys(step for path in paths_from_root for step in path if step in inside))


def _roots(tree: TagTree, top: int) -> list[int]:
    return tree.children[-1] if top < 0 else [top]


def _leaves(tree: TagTree, kept: set[int], root: int) -> list[int]:
    return [row for row in tree.branch(root) if row in kept and kept.isdisjoint(tree.children[row])]


def _width(boxes: list[Box]) -> float:
    return max(box.left + box.width for box in boxes)


def _branch(tree: TagTree, root: int, kept: set[int]) -> list[Box]:
    """Siblings share a left edge. Each leaf has a row, and a parent lies midway along its children."""
    rows = [row for row in tree.branch(root) if row in kept]
    below = {row: [child for child in tree.children[row] if child in kept] for row in rows}
    left_out = {row: [c for c in tree.children[row] if c not in kept and c not in tree.twins[row]] for row in rows}
    hidden = {row: sum(len(tree.branch(child)) for child in left_out[row]) for row in rows}
    labels = {row: label_of(tree, row, hidden[row]) for row in rows}
    middles = {row: float(number) for number, row in enumerate(_leaves(tree, kept, root))}
    for row in reversed(rows):
        if below[row]:
            middles[row] = (middles[below[row][0]] + middles[below[row][-1]]) / 2
    lefts = {root: 0.0}
    for row in rows:
        lefts |= dict.fromkeys(below[row], lefts[row] + width_of(labels[row]) + GAP)
    return [Box(row, labels[row], lefts[row], width_of(labels[row]), middles[row]) for row in rows]


def _pack(tree: TagTree, top: int, kept: set[int], rows: float) -> list[Box]:
    """Each branch goes into the first column with room for it."""
    columns: list[list[Box]] = []
    filled: list[float] = []
    for boxes in (_branch(tree, root, kept) for root in _roots(tree, top) if root in kept):
        height = max(box.middle for box in boxes) + 1
        column = next((number for number, used in enumerate(filled) if used + height <= rows), len(filled))
        if column == len(filled):
            columns.append([])
            filled.append(0.0)
        columns[column] += [Box(b.row, b.label, b.left, b.width, b.middle + filled[column]) for b in boxes]
        filled[column] += height + BETWEEN_BRANCHES
    placed: list[Box] = []
    for boxes in columns:
        start = _width(placed) + BETWEEN_COLUMNS if placed else 0
        placed += [Box(b.row, b.label, b.left + start, b.width, b.middle) for b in boxes]
    return placed
