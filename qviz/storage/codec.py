"""Data and models as JSON plus named arrays. Only the classes listed here can be rebuilt, so a file runs no code.

The names in TYPES and their classes' fields are the file format. Changing one needs a new version and a
migration; the fixture in tests/fixtures fails otherwise.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, Scale
from qviz.edits import Edits
from qviz.models.base import Constant, Model
from qviz.models.earlier import Earlier, EarlierClusters, EarlierMap, EarlierSide
from qviz.models.embedding import Embedding
from qviz.models.registry import kinds
from qviz.models.settings import Settings

TYPES: dict[str, Any] = {"dataset": Dataset, "scale": Scale, "settings": Settings, "model": Model, "constant": Constant}
TYPES |= {"earlier": Earlier, "earlier side": EarlierSide, "earlier map": EarlierMap}
TYPES |= {"embedding": Embedding, "earlier clusters": EarlierClusters}
for _kind in kinds().values():
    TYPES.update(_kind.saved_types)
_NAMES = {kind: name for name, kind in TYPES.items()}


def encode(value: Any, keep: Callable[[Array], str], data: Dataset | None) -> Any:
    """`keep` stores an array and names it. A Dataset equal to `data` becomes a reference."""
    if isinstance(value, Dataset) and data is not None and value.digest == data.digest:
        return {"type": "the data"}
    if isinstance(value, Edits):
        return {"type": "edits", "made": value.as_lists()}
    if isinstance(value, np.ndarray):
        return {"type": "array", "file": keep(value)}
    if isinstance(value, pd.DataFrame):
        frame = value.reset_index() if value.index.name else value
        return {"type": "table", "index": value.index.name, "columns": {c: frame[c].tolist() for c in frame}}
    if type(value) in _NAMES:
        content = {field.name: encode(getattr(value, field.name), keep, data) for field in fields(value)}
        return {"type": _NAMES[type(value)], **content}
    if isinstance(value, tuple | list):
        return [encode(entry, keep, data) for entry in value]
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, fetch: Callable[[str], Array], data: Dataset | None) -> Any:
    """The inverse of `encode`. `fetch` gives the array with a name, and `data` is what a reference stands for."""
    if isinstance(value, list):
        return tuple(decode(entry, fetch, data) for entry in value)
    if not isinstance(value, dict):
        return value
    if value["type"] == "the data":
        return data
    if value["type"] == "edits":
        return Edits.from_lists(value["made"])
    if value["type"] == "array":
        return fetch(value["file"])
    if value["type"] == "table":
        columns = value["columns"].items()
        frame = pd.DataFrame({name: pd.Series(cells, dtype=None if cells else "str") for name, cells in columns})
        return frame.set_index(value["index"]) if value["index"] else frame
    content = {name: decode(entry, fetch, data) for name, entry in value.items() if name != "type"}
    return TYPES[value["type"]](**content)
