"""How an edit names a cluster, or some items or users: by ids, in little space.

Both are JSON with a "name" to show, and both are part of the file format.
"""

import base64
import json
import zlib
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, Side
from qviz.numerics.sampling import sample
from qviz.words import counted

SAMPLED_IDS = 100  # of a cluster's members; they tell the share that another has of them to about five points
MOST_BYTES = 2**28  # of unpacked ids: millions of long ones, and a bound on what a damaged file can ask for


@dataclass(frozen=True)
class Reference:
    """A cluster as it was when it was edited."""

    name: str
    share: float  # of the well rated rows
    ids: tuple[str, ...]  # a sample of its well rated members

    @classmethod
    def to(cls, name: str, share: float, ids: pd.Index, members: Array) -> "Reference":
        """The reference to a cluster with these well rated rows, of a side with these ids."""
        return cls(name, float(share), tuple(ids[members[sample(len(members), SAMPLED_IDS)]]))

    def __str__(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str) -> "Reference":
        """The inverse of `str`. Anything else raises a ValueError."""
        match json.loads(text):
            case {"name": str(name), "share": float(share), "ids": list(ids)} if 0 < share <= 1:
                return cls(name, share, tuple(map(str, ids)))
        raise ValueError(text)


def members_text(data: Dataset, side: Side, rows: Array) -> str:
    """The ids of all these rows, compressed. In sorted order neighbours share most of their letters."""
    rows = np.unique(rows)
    packed = zlib.compress(json.dumps(data.ids(side)[rows].tolist(), separators=(",", ":")).encode())
    name = f"“{data.names(side)[rows[0]]}”" if len(rows) == 1 else counted(len(rows), side)
    return json.dumps({"name": name, "packed": base64.b64encode(packed).decode()}, ensure_ascii=False)


def members_of(text: str) -> pd.Index:
    """The ids in a `members_text`. Anything else raises a ValueError."""
    try:
        ids = json.loads(zlib.decompressobj().decompress(base64.b64decode(json.loads(text)["packed"]), MOST_BYTES))
        return pd.Index(ids, dtype="str")
    except (zlib.error, KeyError, TypeError) as error:
        raise ValueError(text) from error
