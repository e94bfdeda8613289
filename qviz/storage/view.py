"""What is on screen, as one plain value. The address, Back, a reload and a shared link are all made from it."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from qviz.dataset import Array, InputError
from qviz.models.settings import Settings

_NUMBERS = {"seed": int, "dimension": int, "sweeps": int, "epsilon": float}


@dataclass(frozen=True)
class View:
    data: str  # a Dataset's digest
    model: str = "hybrid,ranking"  # see `model_code`; a link may name a model that does not exist
    page: str = "overview"
    # Every setting, filter and selection that is not at its default, on whichever page, as text.
    choices: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, page: str, query: Mapping[str, str], otherwise: "View") -> "View":
        """The view that an address names. One without data, as people type it, applies to `otherwise`."""
        start = cls(query["data"]) if "data" in query else otherwise
        choices = {name: text for name, text in query.items() if name not in ("data", "model")}
        return cls(start.data, query.get("model", start.model), page, {**start.choices, **choices})

    @property
    def query(self) -> dict[str, str]:
        """The part of the address after the page."""
        return {"data": self.data, "model": self.model, **dict(sorted(self.choices.items()))}

    def choosing(self, changes: Mapping[str, str | None]) -> "View":
        """The view with these choices; None puts one back to its default."""
        choices = {name: text for name, text in {**self.choices, **changes}.items() if text is not None}
        return replace(self, choices=choices)


def model_code(settings: Settings) -> str:
    """A model as text, such as "semantic,rating,dimension:64"."""
    default = asdict(Settings(settings.kind, settings.goal))
    changed = [f"{name}:{value}" for name, value in asdict(settings).items() if value != default[name]]
    return ",".join([settings.kind, settings.goal, *changed])


def model_settings(code: str) -> Settings:
    """The inverse of `model_code`."""
    try:
        kind, goal, *changed = code.split(",")
        options = {name: _NUMBERS.get(name, str)(value) for name, value in (part.split(":") for part in changed)}
        return Settings(kind, goal, **options)
    except InputError as error:
        raise InputError(f"“{code}” is no model that this qviz knows. {error}") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"“{code}” is no model that this qviz knows. One looks like “quantum,ranking”.") from error


def selection_code(entries: Array) -> str:
    """A set of row numbers as text: one bit for each row, compressed."""
    packed = zlib.compress(np.packbits(np.bincount(entries) > 0).tobytes(), 9)
    return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def selection_entries(code: str, count: int) -> Array:
    """The inverse of `selection_code`, for rows below `count`."""
    try:
        bits = zlib.decompressobj().decompress(base64.urlsafe_b64decode(code + "=="), count // 8 + 1)
    except (ValueError, zlib.error) as error:
        raise InputError("The selection in this address is damaged.") from error
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))[:count])
