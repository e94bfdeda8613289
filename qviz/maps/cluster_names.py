"""What the browser needs to write the clusters' names: their lines, and the spots on each cluster where they may go."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from qviz.dataset import Array
from qviz.maps.scene import Scene
from qviz.numerics.sampling import sample
from qviz.theme import GROUNDS, colour, ink
from qviz.words import clipped

LINE_LETTERS = 17  # a longer line would reach beyond most clusters
NOTE_LETTERS = 26  # what follows a " · " is written smaller, below
SLACK = 7  # letters by which a line that cannot be broken may be longer
COMMA_PULL = 4  # letters
SPOTS = 40  # for each name: enough to dodge other names, and to stay in view when the cluster's centre is not
BODY = 0.9  # the share of a cluster, nearest to its centre, that a zoom to it shows; the rest may be strays
AROUND = 12  # a name stands only where, of so many nearest points,
MAJORITY = 0.65  # this share is its cluster's
MOST_SEARCHED = 30_000  # points among which those are sought


def inks(hex_colour: str) -> dict[str, str]:
    """The colour as text, by theme."""
    return {theme: ink(hex_colour, theme) for theme in GROUNDS}


def lines(text: str, letters: int) -> list[str]:
    """Text in at most two lines of about equal length, which are cut if they are still far over `letters` long."""
    if len(text) <= letters or " " not in text:
        return [clipped(text, letters + SLACK)] if text else []
    gaps = [at for at, letter in enumerate(text) if letter == " "]
    # A break after a comma is worth some unevenness.
    cut = min(gaps, key=lambda at: abs(at - len(text) / 2) - COMMA_PULL * (text[at - 1] == ","))
    return [clipped(part, letters + SLACK) for part in (text[:cut], text[cut + 1 :])]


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
    searched = sample(len(points), MOST_SEARCHED)
    tree = KDTree(points[searched])

    def share_around(labels: Array, label: int, spots: Array) -> Array:
        near = tree.query(spots, range(1, min(AROUND, len(searched)) + 1))[1]
        return np.asarray((labels[searched[near]] == label).mean(axis=1))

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
                "lines": lines(names[label].partition(" · ")[0], LINE_LETTERS),
                "notes": lines(names[label].partition(" · ")[2], NOTE_LETTERS),
                "inks": inks(colour(colours[label])),
                "share": len(members[label]) / largest,
                **_places(members[label], centres[label][:2], partial(share_around, labels, label), least),
            }
            for label in sorted(members, key=lambda label: -len(members[label]))
        ]
    return found


def _places(members: Array, centre: Array, at_home: Callable[[Array], Array], least: float) -> dict[str, Any]:
    members = members[np.argsort(np.linalg.norm(members - centre, axis=1))]
    body = members[: int(np.ceil(BODY * len(members)))]
    spots = np.vstack([centre, body[sample(len(body), SPOTS)]])
    own = at_home(spots)
    return {"spots": spots[own >= min(MAJORITY, own.max())].tolist(), "bounds": bounds(body, least)}
