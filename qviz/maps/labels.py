"""Names on a map that never overlap.

Zooming in spreads names apart, so each has a scale (pixels per unit) from which on it is clear of every more
important name. A still picture keeps the names that suit its size; the live map looks again after each zoom.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qviz.dataset import Array
from qviz.theme import literal
from qviz.words import width_in_letters

LETTER = 0.535  # the width of a letter, in font sizes; an estimate, since only the browser can measure text
ITEM_FONT = 11  # pixels: small, so that many names fit, but still legible
ITEM_LETTERS = 26  # a longer name is cut, since it would crowd out several others
Y_OFFSET = 11  # every name stands this far above its spot, so that their boxes compare as if centred
ITEM_MARGIN = (24, 22)  # pixels around an item's name, so that names do not hide the points
# Where a cluster's name may go, in pixels from its centre: near enough to be read as that cluster's.
CANDIDATE_OFFSETS = np.array([(x, y) for x in range(-72, 73, 12) for y in range(-48, 49, 6)])
OCCLUSION_COST = 110  # a name would move this many pixels rather than hide a whole cluster
INK = "rgba(27,31,39,0.84)"  # slightly transparent, so that dots show through a name's ground


@dataclass(frozen=True, eq=False)
class Frame:
    """The first view of a map."""

    centre: Array
    scale: float
    size: Array  # width and height in pixels
    span: Array  # what must be in view, in the units of the map

    @classmethod
    def around(cls, points: Array, width: int, height: int) -> "Frame":
        """The view that fits points (n, 2 or 3), with a margin, into a figure of this many pixels."""
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        size = np.array([width, height])
        span = 1.1 * np.maximum(high - low, 0.05 * (high - low).max() or 1.0)
        return cls((low + high) / 2, float((size / span).min()), size, span)

    def range(self, axis: int) -> list[float]:
        """The lowest and highest coordinate in view, along axis 0 (x) or 1 (y)."""
        return [float(self.centre[axis] + sign * self.span[axis] / 2) for sign in (-1, 1)]

    def holds(self, spots: Array, box: Array) -> Array:
        """Whether a label of size `box`, in pixels, is wholly in view at each of the spots (…, 2)."""
        return np.asarray(
            (2 * np.abs((spots - self.centre) * self.scale + (0, Y_OFFSET)) + box <= self.size).all(axis=-1)
        )


@dataclass(frozen=True, eq=False)
class Label:
    spot: Array
    box: Array  # the width and height of the text in pixels
    style: dict[str, Any]  # Plotly's annotation, without the place
    margin: tuple[int, int] = (4, 3)

    @property
    def annotation(self) -> dict[str, Any]:
        """The label as a Plotly annotation."""
        return {
            "x": float(self.spot[0]),
            "y": float(self.spot[1]),
            "showarrow": False,
            "yshift": Y_OFFSET,
            **self.style,
        }

    @property
    def on_any_page(self) -> dict[str, Any]:
        """With a ground of its own, since a page's text colour may be too faint to read over dots."""
        chip = {
            "font": {"size": ITEM_FONT, "color": INK},
            "bgcolor": "rgba(255,255,255,0.8)",
            "borderpad": 0,
            "yshift": Y_OFFSET + 4,
        }
        return self.annotation if "bgcolor" in self.style else self.annotation | chip


def _width(text: str, font: int) -> float:
    return font * LETTER * width_in_letters(text)


def item_label(spot: Array, name: str, *, urgent: bool = False) -> Label:
    """An item's name above its point. An `urgent` one needs less margin, and so shows at a lower zoom."""
    font = {"size": ITEM_FONT, "shadow": "auto"}
    box = np.array([_width(name[:ITEM_LETTERS], ITEM_FONT), ITEM_FONT + 4])
    style = {"text": literal(name, ITEM_LETTERS), "font": font}
    return Label(spot[:2], box, style, (4, 1) if urgent else ITEM_MARGIN)


def pill(spot: Array, text: str, edge: str, font: int = 13, lift: int = 0) -> Label:
    """Light text on a dark ground, which reads on either theme. What follows a " · " goes on a second line."""
    head, _, tail = text.rpartition(" · ") if " · " in text else (text, "", "")
    lines = f"<b>{literal(head, 40)}</b>" + (f"<br>{literal(tail, 40)}" if tail else "")
    width = max(1.05 * _width(head[:40], font), _width(tail[:40], font)) + 8
    style = {"text": lines, "font": {"size": font, "color": "#ffffff"}, "bgcolor": INK, "borderpad": 1}
    style |= {"bordercolor": edge, "borderwidth": 2, "yshift": Y_OFFSET + lift}
    line_count = 2 if tail else 1
    height = 1.3 * font * line_count + 7 + 2 * lift
    return Label(spot[:2], np.array([width, height]), style)


def cluster_labels(
    cluster_centres: dict[int, Array],
    names: tuple[str, ...],
    frame: Frame,
    taken: list[Label],
    points: Array,
    edges: list[str],
) -> list[Label]:
    """Each cluster's name near its centre, clear of the names before it, and hiding few of the `points` if it can.

    `names` and the border colours `edges` are by cluster number. `taken` are labels that are already placed.
    """
    if frame.size.min() >= 440:
        font = 13
    elif frame.size.min() >= 320:
        font = 11
    else:
        font = 10
    placed = list(taken)
    for number, centre in cluster_centres.items():
        label = pill(centre, names[number], edges[number], font)
        spots = label.spot + (CANDIDATE_OFFSETS * min(frame.size.min() / 400, 1) - (0, Y_OFFSET)) / frame.scale
        free = frame.holds(spots, label.box)
        for other in placed:
            free &= (2 * np.abs(spots - other.spot) * frame.scale > label.box + other.box + 12).any(axis=1)
        middles = spots + np.array([0, Y_OFFSET]) / frame.scale
        across, up = (2 * np.abs(middles[:, [k]] - points[:, k]) * frame.scale < label.box[k] + 4 for k in (0, 1))
        hidden = (across & up).sum(axis=1) * len(cluster_centres) / max(len(points), 1)  # in clusters' worth of points
        costs = np.hypot(*CANDIDATE_OFFSETS.T) + OCCLUSION_COST * hidden + np.where(free, 0, 1e6)
        placed.append(Label(spots[costs.argmin()], label.box, label.style))
    return placed[len(taken) :]


def least_scales(labels: list[Label]) -> Array:
    """For labels in order of importance, the scale from which on each is clear of all that are showing."""
    spots = np.array([label.spot for label in labels]).reshape(-1, 2)
    boxes = np.array([label.box for label in labels]).reshape(-1, 2)
    margin = np.array([label.margin for label in labels]).reshape(-1, 2)
    across, up = (
        (np.add.outer(box, box) / 2 + np.minimum.outer(gap, gap)) / (np.abs(np.subtract.outer(at, at)) + 1e-12)
        for at, box, gap in zip(spots.T, boxes.T, margin.T, strict=True)
    )
    clear_from = np.minimum(across, up)
    scales = np.zeros(len(labels))
    for i in range(1, len(labels)):
        scales[i] = np.max(clear_from[i, :i], where=clear_from[i, :i] > scales[:i], initial=0)
    return scales
