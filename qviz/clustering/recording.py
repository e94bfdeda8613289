"""Turning a change to the clusters on screen into an edit that names their members. Clusters go by position here."""

import numpy as np

from qviz.clustering.choice import keeping
from qviz.clustering.clusters import Clustering
from qviz.clustering.kmeans import kmeans
from qviz.clustering.partition import MOST_CLUSTERED
from qviz.clustering.references import Reference, members_text
from qviz.dataset import Array, InputError
from qviz.edits import Edit, Edits
from qviz.numerics.sampling import sample

LONGEST_NAME = 80  # letters; a longer one would cover the map


def recorded(edits: Edits, found: Clustering, edit: Edit) -> Edits:
    """The edits and one more. The choice in force is kept with it, so that it means the same after a restart."""
    return keeping(edits, found.side, found.choice).then(edit.kind, edit.subject, edit.value)


def rename(found: Clustering, position: int, name: str) -> Edit:
    """Call a cluster by another name."""
    return Edit(f"rename {found.noun}", _reference(found, position), _checked(found, name, position))


def merge(found: Clustering, position: int, into: int) -> Edit:
    """Put all of a cluster into another, which keeps its number, its colour and any name that the user gave it."""
    if position == into:
        raise InputError(f"Choose another {found.noun} to merge it into.")
    return Edit(f"merge {found.noun}", _reference(found, position), _reference(found, into))


def split(found: Clustering, position: int) -> Edit:
    """Cut a cluster in two by KMeans. The smaller half becomes a new cluster."""
    members = found.members(position)
    some = members[sample(len(members), MOST_CLUSTERED)]
    halves = kmeans(found.model.vectors(found.side)[some], 2).labels
    if len(np.unique(halves)) < 2:
        raise InputError(f"The members of “{found.names[position]}” are too few or too alike to split.")
    leaving = some[halves == np.bincount(halves).argmin()]
    share = len(leaving) / len(some) * len(members) / len(found.rows)
    reference = Reference.to(found.names[position], share, found.model.data.ids(found.side), leaving)
    return Edit(f"split {found.noun}", _reference(found, position), str(reference))


def move(found: Clustering, rows: Array, into: int) -> Edit:
    """Put some rows into a cluster, and keep them there whatever later fits find."""
    if not len(rows):
        raise InputError(f"Choose some {found.side} to move.")
    return Edit(f"move to {found.noun}", members_text(found.model.data, found.side, rows), _reference(found, into))


def make(found: Clustering, rows: Array, name: str = "") -> Edit:
    """Make a new cluster of exactly these rows. With no name, it is named like any other."""
    if not np.isin(rows, found.rows).any():
        raise InputError(f"A {found.noun} needs a member with enough ratings to be placed well, and this has none.")
    members = members_text(found.model.data, found.side, rows)
    return Edit(f"make {found.noun}", members, _checked(found, name) if str(name or "").strip() else "")


def _reference(found: Clustering, position: int) -> str:
    share = found.sizes[position] / len(found.rows)
    return str(Reference.to(found.names[position], share, found.model.data.ids(found.side), found.members(position)))


def _checked(found: Clustering, name: str, position: int | None = None) -> str:
    if not isinstance(name, str):
        raise InputError(f"A name must be text, but is {name!r}.")
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name needs from 1 to {LONGEST_NAME} letters, and this one has {len(name):,}.")
    if name in found.names and found.names.index(name) != position:
        raise InputError(f"Another {found.noun} is called “{name}”. Choose a different name, or merge the two.")
    return name
