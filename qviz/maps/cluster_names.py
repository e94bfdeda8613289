"""What the browser needs to write the clusters' names: their lines, and the spots on each cluster where they may go."""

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
COMMA_PULL = 6  # letters
SPOTS = 40  # for each name: enough to dodge other names, and to stay in view when the cluster's centre is not
BODY = 0.9  # the share of a cluster, nearest to its centre, that a zoom to it shows; the rest may be strays
AROUND = (3, 12)  # a name stands only where, of so many nearest points (the fewer for a small cluster),
MAJORITY = 0.65  # this share is its cluster's
STRAY_SHARE = 0.03  # of the largest cluster's size
MOST_SEARCHED = 30_000  # points among which those are sought


def inks(hex_colour: str) -> dict[str, str]:
    """The colour as text, by theme."""
    return {theme: ink(hex_colour, theme) for theme in GROUNDS}


def lines(text: str, letters: int) -> list[str]:
    """Text in at most two lines of about equal length, which are cut if they are still far over `letters` long."""
    if len(text) <= letters or " " not in text:
        return [clipped(text, letters + SLACK)] if text else []
    gaps = [at for at, letter in enumerate(text) if letter == " "]
    # A break after a comma or before an ampersand is worth some unevenness.
    cut = min(
        gaps, key=lambda at: abs(at - len(text) / 2) - COMMA_PULL * (text[at - 1] == "," or text[at:].startswith(" &"))
    )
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
        "coarse": (scene.clusters[entries], scene.cluster_centres, scene.cluster_names, scene.colours),
        "fine": (scene.fine_clusters[entries], scene.fine_centres, scene.fine_names, fine_colours),
    }
    points, divided = scene.points[entries, :2], set(scene.fine_parents[list(scene.fine_centres)])
    searched = sample(len(points), MOST_SEARCHED)
    tree = KDTree(points[searched])
    found: dict[str, list[dict[str, Any]]] = {"coarse": [], "fine": []}
    for level, (labels, centres, names, colours) in levels.items():
        sizes = np.bincount(labels[labels >= 0], minlength=len(names))
        for label in sorted((label for label in centres if sizes[label]), key=lambda label: -sizes[label]):
            centre, share = centres[label][:2], float(sizes[label] / sizes.max())
            body = _body(points[labels == label], centre)
            spots = np.vstack([centre, body[sample(len(body), SPOTS)]])
            around = min(np.clip(sizes[label], *AROUND), len(searched))
            own = (labels[searched[tree.query(spots, range(1, around + 1))[1]]] == label).mean(axis=1)
            # A few strays have no ground of their own. A large cluster is named even if it is mixed with others.
            needed = MAJORITY if share < STRAY_SHARE else min(MAJORITY, own.max())
            title, _, note = names[label].partition(" · ")
            found[level].append(
                {
                    "among": level,
                    "code": label + 1,
                    "name": names[label],
                    "lines": lines(title, LINE_LETTERS),
                    "notes": lines(note, NOTE_LETTERS),
                    "inks": inks(colour(colours[label])),
                    "divided": level == "coarse" and label in divided,
                    "share": share,
                    "spots": spots[own >= needed].tolist(),
                    "bounds": bounds(body, least),
                }
            )
    return found


def _body(members: Array, centre: Array) -> Array:
    """The members from the centre outwards, without the farthest."""
    order = np.argsort(np.linalg.norm(members - centre, axis=1))
    return np.asarray(members[order[: int(np.ceil(BODY * len(members)))]])
