"""A scene as the browser gets it: one picture for every page and the report, which browser/map.js draws.

The browser knows a point by its *rank*: its place among the points that were sent, the best known first. What belongs
to the scene is packed once. What stands out changes with each click, and is small.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from qviz.catalogue.well_rated import COLD_NOTE
from qviz.dataset import Array
from qviz.maps.cluster_names import MOST_SEARCHED, bounds, cluster_names, inks
from qviz.maps.colouring import CLUSTER, Paint, paint
from qviz.maps.parcels import Parcel
from qviz.maps.plotly_parts import BARE_LAYOUT, SPACE_LAYOUT, colour_bar, marks, shades
from qviz.maps.scene import Scene
from qviz.memo import remembered
from qviz.numerics.sampling import sample
from qviz.theme import CONFIG, GROUNDS, MARK, MUTED, PALETTE, colour, dot
from qviz.words import clipped

FAINT, HOLLOW = 1, 2  # a point's flags: rarely rated or a user among items; placed from its tags alone
NAME_LETTERS = 28  # a longer name is cut, since it would crowd out several others
FIRST_LIT = 12  # so many lit points are named before any cluster; of more, only the first few are
FIRST_OF_MANY = 3
CLOSE_UP_POINTS = 250  # about so many surround a single hit when the map moves to it: context, with room for names
STRAYS = 0.03  # of many lit points, this share on each side may be left out of a close-up
MANY_LIT = 200
GAP_NEIGHBOURS = 6  # the circle that holds so many tells how crowded it is around a point
WINDOW_HEIGHT = "max(440px, 100vh - 186px)"  # less the page's title, its controls, and a line or two below
SYMBOLS = ("circle", "square", "diamond", "cross")  # for categories that must share a colour
MAP_CONFIG = CONFIG | {
    "responsive": False,
    "scrollZoom": True,
    "displayModeBar": False,
    "doubleClick": False,
    "showTips": False,
    "showAxisDragHandles": False,
}


@dataclass(frozen=True, eq=False)
class Emphasis:
    """What stands out on a map. All arrays but `trail` hold entries."""

    lit: Array | None = None  # the most important first; all others turn pale
    kept: Array | None = None  # by a filter; all others turn grey, and cannot be clicked or selected
    focus: int | None = None  # marked, and joined to its true neighbours
    trail: Array | None = None  # a path of places, whose end is marked
    marked: str = ""  # what to call that end


@dataclass(frozen=True, eq=False)
class Packed:
    """The part of a picture that belongs to its scene."""

    entries: Array  # by rank
    ranks: Array  # by entry; −1 for one that is not sent
    close_up: float  # the least width of a close-up, in units of the map
    parts: dict[str, Any]

    def ranks_of(self, entries: Array) -> Array:
        """The ranks of those entries that are sent, in the same order."""
        ranks = self.ranks[entries]
        return np.asarray(ranks[ranks >= 0])

    def mask(self, entries: Array) -> Array:
        """By rank, whether each point is among the entries."""
        mask = np.zeros(len(self.entries), bool)
        mask[self.ranks_of(entries)] = True
        return mask


@remembered
def packed(scene: Scene, most: int | None = None) -> Packed:
    """A scene's points for the browser. With `most`, only so many well rated ones, and nothing of any other."""
    entries = np.concatenate([scene.solid, scene.rare]) if most is None else scene.solid[:most]
    ranks = np.full(len(scene.points), -1)
    ranks[entries] = np.arange(len(entries))
    solid, points, counts = entries[: len(scene.solid)], scene.points[entries], scene.counts[entries]
    span = float(np.ptp(scene.points[solid, :2], axis=0).max()) or 1.0
    close_up = span * min(np.sqrt(CLOSE_UP_POINTS / len(solid)) / 1.5, 0.5)

    is_item = entries < scene.data.n_items
    guest = ~is_item & (len(scene.sides) > 1)
    rare = np.arange(len(entries)) >= len(solid)
    fewest, most_ratings = counts.min(), counts[is_item].max(initial=0)
    fame = np.sqrt((counts - fewest) / max(most_ratings - fewest, 1))
    sizes = np.select([guest, is_item], [0.6, 0.85 + 1.1 * fame], 0.9) * np.where(rare, 0.8, 1)
    full = scene.names[entries].tolist()
    short = map(_label, scene.short_names[entries].tolist())
    parts = {axis: Parcel.of(values, "float32") for axis, values in zip("xyz", points.T, strict=False)} | {
        "bounds": bounds(scene.points[solid], span / 20),
        "gap": max(_usual_gap(scene.points[solid]), span / 1e4),
        "sizes": Parcel.of(100 * sizes, "uint8"),
        "flags": Parcel.of(FAINT * (rare | guest) + HOLLOW * scene.cold[entries], "uint8"),
        "counts": Parcel.of(counts, "uint32"),
        "coarse": Parcel.of(scene.clusters[entries] + 1, "uint32"),
        "fine": Parcel.of(scene.fine_clusters[entries] + 1, "uint32"),
        "fullNames": Parcel.of_json(full),
        "shortNames": Parcel.of_json(["" if name == whole else name for name, whole in zip(short, full, strict=True)]),
        "clusterNames": Parcel.of_json(cluster_names(scene, solid, close_up)),
    }
    return Packed(entries, ranks, close_up, parts)


def _usual_gap(points: Array) -> float:
    """How far apart the points would be if all of the map were as crowded as it is around a typical one."""
    some = points[sample(len(points), MOST_SEARCHED), :2]
    count = min(GAP_NEIGHBOURS, len(some) - 1)
    radius = np.median(KDTree(some).query(some[sample(len(some), 1000)], count + 1)[0].T[-1])
    return float(radius * np.sqrt(np.pi / max(count, 1) * len(some) / len(points)))


def _label(name: str) -> str:
    """A name that is too long loses what ends it in brackets, such as its series, before it is cut."""
    if len(name) > NAME_LETTERS and name.endswith(")"):
        name = name.partition(" (")[0] or name
    return clipped(name, NAME_LETTERS)


def map_picture(
    scene: Scene,
    colours: Paint | None = None,
    emphasis: Emphasis | None = None,
    *,
    rare: bool = False,
    most: int | None = None,
    height: int | str | None = None,
) -> dict[str, Any]:
    """All that the browser needs to draw a scene, with its arrays as parcels.

    `colours` are by cluster unless given. `rare` also draws the rarely rated. `most` is as for `packed`. `height`
    is in pixels or CSS, for a map amid a page; with none, the map fills the window.
    """
    points, colours = packed(scene, most), colours or paint(scene)
    flat = scene.points.shape[1] == 2
    drawn = len(points.entries) if rare else min(len(scene.solid), len(points.entries))
    coloured, emphasised = _colours(scene, points, colours), _emphasis(scene, points, emphasis or Emphasis(), drawn)
    return {
        **points.parts,
        **coloured,
        **emphasised,
        "marks": [*emphasised["marks"], *coloured["marks"]],
        "revision": points.parts["x"].digest,
        "drawn": drawn,
        "height": f"{height}px" if isinstance(height, int) else height or WINDOW_HEIGHT,
        "inset": height is not None,
        "label": f"A map of {drawn:,} points. {colours.meaning}",
        "coldNote": COLD_NOTE,
        "layout": BARE_LAYOUT if flat else SPACE_LAYOUT,
        "config": MAP_CONFIG,
    }


def _colours(scene: Scene, points: Packed, colours: Paint) -> dict[str, Any]:
    """Each point's code, which is 0 for no colour, and each code's style."""
    values, dimensions = colours.values[points.entries], scene.points.shape[1]
    styles, legend, bar = [(MUTED, SYMBOLS[0])], [], []
    shaded = not colours.names and values.dtype.kind == "f"
    if shaded:
        steps, ramp, ends = shades(values, len(scene.solid), colours.logarithmic)
        codes, bar = steps + 1, [colour_bar(colours.title, ends, colours.logarithmic, dimensions)]
        styles += [(shade, SYMBOLS[0]) for shade in ramp]
    else:
        # Categories that look the same share a code, so that any number of them fits into a byte.
        places = [number % len(PALETTE) for number in colours.numbers]
        looks = [(colour(place), SYMBOLS[places[:at].count(place) % len(SYMBOLS)]) for at, place in enumerate(places)]
        styles += dict.fromkeys(looks)
        own = [styles.index(look) for look in looks]
        codes = np.array([*own, 0])[values]
        if colours.title != CLUSTER or dimensions == 3:
            used = np.bincount(values[values >= 0], minlength=len(own)) > 0
            legend = [
                {"name": clipped(colours.names[at], NAME_LETTERS), "code": own[at]} for at in np.flatnonzero(used)
            ]
    return {
        "codes": Parcel.of(codes, "uint8"),
        "styles": Parcel.of_json([_style(*style, shaded) for style in styles]),
        "legend": legend,
        "shaded": shaded,
        "byCluster": colours.title == CLUSTER,
        "marks": bar,
    }


def _style(shade: str, symbol: str, shaded: bool) -> dict[str, str]:
    """The colour by theme. A shade stays as the colour bar has it."""
    return {"symbol": symbol} | {theme: shade if shaded else dot(shade, theme) for theme in GROUNDS}


def _emphasis(scene: Scene, points: Packed, emphasis: Emphasis, drawn: int) -> dict[str, Any]:
    found: dict[str, Any] = {"firstLit": [], "joined": [], "marks": [], "absent": {"coarse": [], "fine": []}}
    notable = scene.points[:0]
    if emphasis.kept is not None:
        kept = points.mask(emphasis.kept)
        found["kept"] = Parcel.of_bits(kept)
        shown = points.entries[:drawn][kept[:drawn]]
        levels = (("coarse", scene.clusters, scene.cluster_names), ("fine", scene.fine_clusters, scene.fine_names))
        for level, labels, names in levels:
            found["absent"][level] = np.flatnonzero(
                np.bincount(labels[shown] + 1, minlength=len(names) + 1) == 0
            ).tolist()
    if emphasis.lit is not None:
        lit = points.ranks_of(emphasis.lit)
        first = lit if len(lit) <= FIRST_LIT else lit[:FIRST_OF_MANY]
        found |= {"lit": Parcel.of_bits(points.mask(emphasis.lit)), "litCount": len(lit), "firstLit": first.tolist()}
        notable = scene.points[points.entries[lit]]
        if len(notable) > MANY_LIT:
            notable = np.vstack([notable[:1], np.quantile(notable, [STRAYS, 1 - STRAYS], axis=0)])
        found["litBounds"] = _close_up(notable, points)
    if emphasis.focus is not None and points.ranks[emphasis.focus] >= 0:
        joined = points.ranks_of(scene.neighbours(emphasis.focus)[0])
        spot, ends = scene.points[emphasis.focus], scene.points[points.entries[joined]]
        pin = _pin(spot, scene.short_names[emphasis.focus]) | {"rank": int(points.ranks[emphasis.focus])}
        found |= {"pin": pin, "joined": joined.tolist(), "marks": marks(spot[None], ends)}
        notable = np.vstack([spot, ends])
    elif emphasis.trail is not None and len(emphasis.trail):
        trail = np.atleast_2d(emphasis.trail)
        found |= {"pin": _pin(trail[-1], emphasis.marked), "marks": marks(trail, trail[:0])}
        notable = np.vstack([notable, trail[-1]])
    return found | {"closeUp": _close_up(notable, points)}


def _close_up(places: Array, points: Packed) -> list[float] | None:
    if not len(places):
        return None
    margin = np.ptp(places, axis=0).max() / 10  # room for the names of the outermost
    return bounds(np.vstack([places - margin, places + margin]), points.close_up)


def _pin(spot: Array, name: str) -> dict[str, Any]:
    return {"at": spot[:2].tolist(), "name": _label(name), "inks": inks(MARK)}
