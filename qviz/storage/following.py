"""Saved data that follows other saved data: what it takes along, and which maps its models keep in place."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from qviz.dataset import Dataset
from qviz.maps.projection import METHODS
from qviz.reading.options import Options
from qviz.reading.outcome import how_read
from qviz.storage.entries import SavedData
from qviz.storage.workspace import Workspace
from qviz.updating.previous import USUAL_MAP, MapKind

WAY_IN = "way_in"  # the choice of whether an upload is opened or added
# These name rows or buckets by number, or belong to the upload itself.
_LEFT_BEHIND = ("selection", "bucket", "data_tab", WAY_IN, "preview")


def lasting_choices(choices: Mapping[str, str]) -> dict[str, str]:
    """Those of a view's choices that mean the same once ratings have been added."""
    return {name: text for name, text in choices.items() if name not in _LEFT_BEHIND}


def map_in_view(choices: Mapping[str, str]) -> MapKind:
    """The kind of map that a view's choices ask for."""
    method = choices.get("layout", "")
    return method if method in METHODS else USUAL_MAP[0], 3 if choices.get("three") == "on" else 2


def ancestors(workspace: Workspace, digest: str) -> Iterator[str]:
    """The digests of the data that this follows, the latest first, as far as it is still in the workspace."""
    seen = {digest}
    entry = workspace.entry(digest)
    while entry and entry.follows not in seen:
        seen.add(digest := entry.follows)
        if entry := workspace.entry(digest):
            yield digest
        else:
            entry = workspace.entry(digest, deleted=True)


def as_first_read(data: Dataset, entry: SavedData | None) -> Dataset:
    """Data that an earlier release saved does not say how it was read, but its workspace does."""
    if data.read_with or not entry or not entry.resolved:
        return data
    return replace(data, read_with=how_read(Options(**entry.resolved), entry.readings))
