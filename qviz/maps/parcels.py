"""A map's arrays as they travel: binary, compressed, and named after their content, so that each is sent only once."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np

from qviz.dataset import Array

# In browser/, each after those that it imports.
_MODULES = ("parcels", "view", "backdrop", "dots", "names", "lettering", "saving", "hands", "map")


@dataclass(frozen=True, eq=False)
class Parcel:
    kind: str  # how browser/parcels.js reads it
    content: bytes

    @classmethod
    def of(cls, values: Array, kind: str) -> "Parcel":
        """Numbers as "float32", "uint8" or "uint32"."""
        return cls(kind, np.ascontiguousarray(values, np.dtype(kind).newbyteorder("<")).tobytes())

    @classmethod
    def of_bits(cls, mask: Array) -> "Parcel":
        """A mask at one bit a point."""
        return cls.of(np.packbits(mask, bitorder="little"), "uint8")

    @classmethod
    def of_json(cls, value: object) -> "Parcel":
        """Lists, dictionaries and text."""
        return cls("json", json.dumps(value, separators=(",", ":")).encode())

    @cached_property
    def digest(self) -> str:
        """A name that changes with the content."""
        return hashlib.sha256(self.kind.encode() + self.content).hexdigest()[:32]

    @cached_property
    def compressed(self) -> bytes:
        """At the quickest level: coordinates hardly shrink at any, and masks and names do at all of them."""
        return zlib.compress(self.content, 1)


def addressed(picture: Mapping[str, Any], address: Callable[[Parcel], str | None] = lambda _: None) -> dict[str, Any]:
    """The picture as plain JSON values. A parcel becomes its `address`, or is included where that gives none.

    Included text stays readable, so that anyone can check what a report holds.
    """

    def label(parcel: Parcel) -> Any:
        where = address(parcel)
        if not where and parcel.kind == "json":
            return json.loads(parcel.content)
        source = {"address": where} if where else {"base64": base64.b64encode(parcel.compressed).decode()}
        return {"digest": parcel.digest, "kind": parcel.kind, **source}

    return {name: label(value) if isinstance(value, Parcel) else value for name, value in picture.items()}


@cache
def map_script() -> str:
    """The map's JavaScript as one module, which exports LiveMap. One file can be inlined, as the report needs."""
    sources = ((files("qviz.maps") / "browser" / f"{name}.js").read_text("utf-8") for name in _MODULES)
    return re.sub(r"^import .*\n", "", "\n".join(sources), flags=re.MULTILINE)


@cache
def map_style() -> str:
    """The map's CSS."""
    return (files("qviz.maps") / "browser" / "map.css").read_text("utf-8")
