"""What the browser needs to write the clusters' names: their lines, and the spots on each cluster where they may go."""

import textwrap
from typing import Any

import numpy as np

from qviz.dataset import Array
from qviz.maps.scene import Scene
from qviz.numerics.sampling import sample
from qviz.theme import GROUNDS, colour, ink
from qviz.words import clipped

LINE_LETTERS = 20  # a longer line would reach beyond most clusters
MOST_LINES = 3
SPOTS = 40  # for each name: enough to dodge other names, and to stay in view when the cluster's centre is not
CORE = 0.7  # the share of a cluster, nearest to its centre, on which its name may stand; the rest may be strays
BODY = 0.95  # the share that a zoom to it shows


def inks(hex_colour: str) -> dict[str, str]:
    """The colour as text, by theme."""
    return {theme: ink(hex_colour, theme) for theme in GROUNDS}


def lines(name: str) -> list[str]:
    """A name in a few short lines of about equal length. What follows a " · " starts a new one."""
    found = []
    for part in filter(None, name.split(" · ")):
        fewest = len(textwrap.wrap(part, LINE_LETTERS, break_long_words=False))
        wraps = (textwrap.wrap(part, width, break_long_words=False) for width in range(1, LINE_LETTERS + 1))
        found += next(wrap for wrap in wraps if len(wrap) <= fewest)
    if len(found) > MOST_LINES:
        found[MOST_LINES - 1 :] = [" ".join(found[MOST_LINES - 1 :])]
    return [clipped(line, LINE_LETTERS + 6) for line in found] or [name]


def bounds(points: Array, least: float) -> list[float]:
    """Left, right, bottom and top of a box around the points, at least `least` wide and high."""
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    half = np.maximum(high - low, least) / 2
    return [float(end) for end in np.column_stack([(low + high) / 2 - half, (low + high) / 2 + half]).ravel()]


def cluster_names(scene: Scene, entries: Array, least: float) -> dict[str, list[dict[str, Any]]]:
    """The names of the "coarse" and the "fine" clusters among the entries, the largest first.

    A click on a name zooms to its cluster, but to no less than `least` units of the map.
    """
    fine_colours = [scene.colours[parent] for parent in scene.fine_parents]
    levels = {
        "coarse": (scene.clusters, scene.cluster_centres, scene.cluster_names, scene.colours),
        "fine": (scene.fine_clusters, scene.fine_centres, scene.fine_names, fine_colours),
    }
    points = scene.points[entries, :2]
    found: dict[str, list[dict[str, Any]]] = {}
    for level, (labels, centres, names, colours) in levels.items():
        labels = labels[entries]
        members = {label: own for label in centres if len(own := points[labels == label])}
        largest = max(map(len, members.values()), default=1)
        found[level] = [
            {
                "among": level,
                "code": label + 1,
                "name": names[label],
                "lines": lines(names[label]),
                "inks": inks(colour(colours[label])),
                "share": len(members[label]) / largest,
                **_places(members[label], centres[label][:2], least),
            }
            for label in sorted(members, key=lambda label: -len(members[label]))
        ]
    return found


def _places(members: Array, centre: Array, least: float) -> dict[str, Any]:
    members = members[np.argsort(np.linalg.norm(members - centre, axis=1))]
    core, body = (members[: int(np.ceil(share * len(members)))] for share in (CORE, BODY))
    spots = np.vstack([centre, core[np.sort(sample(len(core), SPOTS))]])
    return {"spots": spots.tolist(), "bounds": bounds(body, least)}
