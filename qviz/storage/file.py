"""The .qviz file: a zip of one JSON manifest and NumPy arrays. docs/saving.md describes the format."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from qviz.dataset import Array, Dataset, InputError
from qviz.edits import Edits
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.reading.limits import MAX_RATINGS
from qviz.storage.atomic import PathLike, replacing
from qviz.storage.codec import decode, encode

VERSION = 2  # of the format; a higher one needs a migration from each earlier one
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 8 * 2**30  # a small archive could otherwise unpack to more than any memory
MAX_MANIFEST_BYTES = 2**30  # JSON takes several times its size once it is parsed
MAX_EXPANSION = 100  # qviz writes arrays uncompressed; this leaves room for a file that someone zipped again


@dataclass(frozen=True)
class Contents:
    data: Dataset
    models: tuple[Model, ...]
    settings: Mapping[str, Any]


def save(
    path: PathLike,
    data: Dataset,
    model: Model | Sequence[Model] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Write a .qviz file. An old file stays whole on failure.

    Args:
        path: Where to write.
        data: The data to keep. Its edits are saved with it, and so are those of the models.
        model: None, one model or several.
        settings: Anything that JSON can hold; `load_all` gives it back.
    """
    models = () if model is None else (model,) if isinstance(model, Model) else tuple(model)
    data = data.with_edits(sum((each.data.edits for each in models), data.edits))
    with replacing(path) as stream:
        write(stream, Contents(data, models, settings or {}))


def load(path: PathLike) -> tuple[Dataset, Model | None]:
    """The data and the first model, or None. `load_all` gives every model and the settings."""
    contents = load_all(path)
    return contents.data, contents.models[0] if contents.models else None


def write(stream: IO[bytes], contents: Contents, *, with_data: bool = True) -> None:
    """Write the contents as a .qviz archive. Without its data, a file needs that data to be given to `load_all`."""
    with zipfile.ZipFile(stream, "w") as archive:

        def keep(array: Array) -> str:
            name = f"arrays/{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
            return name

        manifest = {
            "format": "qviz",
            "version": VERSION,
            "data": encode(contents.data, keep, None) if with_data else None,
            "models": encode(contents.models, keep, contents.data),
            "settings": dict(contents.settings),
        }
        archive.writestr(MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED, 1)
        if sum(member.file_size for member in archive.filelist) > MAX_UNPACKED_BYTES:
            raise InputError(f"A .qviz file holds at most {MAX_UNPACKED_BYTES // 2**30} GB. Save fewer models.")


def load_all(source: PathLike | IO[bytes], *, data: Dataset | None = None, name: str = "") -> Contents:
    """Open and check a .qviz file.

    Args:
        source: A path, or an open binary file.
        data: It completes a file that was written without its data.
        name: What messages call the file; by default its own name.

    Returns:
        Its `data`, `models` and `settings`.

    Raises:
        InputError: If the file is damaged, too large or from a newer release.
    """
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        name = name or source.name
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _manifest(archive, name)
            if manifest["data"] is not None:
                data = decode(manifest["data"], lambda member: _array(archive, member), None)
            _check_data(data)
            models = decode(manifest["models"], lambda member: _array(archive, member), data)
        for model in models:
            _check_model(model)
        assert data is not None
        return Contents(data, models, dict(manifest["settings"]))
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Could not open {name}: {error.strerror}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, *_MALFORMED) as error:
        raise InputError(f"{name} is damaged, or is not a .qviz file ({error}). Use another copy.") from error


_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)


def _manifest(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    packed, unpacked = (sum(getattr(m, size) for m in archive.filelist) for size in ("compress_size", "file_size"))
    allowed = min(MAX_UNPACKED_BYTES, MAX_EXPANSION * packed + 2**24)
    if unpacked > allowed or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise InputError(f"{name} would unpack to {unpacked / 2**20:,.0f} MB, over the limit for a file of its size.")
    with archive.open(MANIFEST) as stream:
        manifest = json.loads(stream.read(archive.getinfo(MANIFEST).file_size))
    _require(manifest["format"] == "qviz" and manifest["version"] >= 1, "format")
    if manifest["version"] > VERSION:
        raise InputError(
            f"{name} was saved by a newer qviz (format {manifest['version']}; this one reads {VERSION}). Upgrade qviz."
        )
    return dict(manifest)


def _array(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        # Checked before NumPy allocates what the header asks for, and so that the checksum at the end is reached.
        size = stream.tell() + math.prod(shape) * dtype.itemsize
        _require(dtype.kind in "fi" and size == archive.getinfo(member).file_size, "array header")
        stream.seek(0)
        return np.asarray(np.lib.format.read_array(stream, allow_pickle=False))


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def _check_data(data: Any) -> None:
    """The kernels trust row numbers, so nothing out of range may get past here."""
    _require(isinstance(data, Dataset) and data.n_items and len(data) <= MAX_RATINGS, "data")
    for rows, ids in ((data.user_rows, data.users.index), (data.item_rows, data.items.index)):
        _require(rows.dtype == np.int32 and rows.shape == data.values.shape == (len(data),), "ratings")
        _require(ids.is_unique and rows.min(initial=0) >= 0 and rows.max(initial=-1) < len(ids), "ids")
    step = np.diff(data.user_rows)
    _require(((step > 0) | ((step == 0) & (np.diff(data.item_rows) > 0))).all(), "order of ratings")
    _require(np.isfinite(data.values).all() and data.scale.low <= data.scale.high, "values")
    _require(data.times is None or data.times.shape == data.values.shape, "times")
    repeats = data.repeat_of
    _require(repeats.dtype == np.int32 and repeats.shape == data.repeat_times.shape == (len(repeats),), "repeats")
    _require(repeats.min(initial=0) >= 0 and repeats.max(initial=-1) < len(data), "repeats")
    _require("name" in data.items and {"item", "tag"} <= set(data.item_tags), "items")
    _require({"user", "tag"} <= set(data.user_tags), "users")
    _require(isinstance(data.edits, Edits), "edits")


def _check_model(model: Any) -> None:
    _require(isinstance(model, Model), "model")
    _check_data(model.data)
    size = model.space.size if isinstance(model, OperatorModel) else model.item_factors.shape[1]
    for factors, rows in ((model.user_factors, model.data.n_users), (model.item_factors, model.data.n_items)):
        _require(factors.shape == (rows, size) and np.isfinite(factors).all(), "factors")
    if isinstance(model, CategoricalModel):
        _require(model.outcome_factors.shape == (model.data.n_items, len(model.answers), size), "effects")
    _require(model.rule.place(model.ratings_at(np.zeros(1, int))).shape == (1, size), "rule for new users")
    if model.earlier is not None:
        _check_earlier(model)


def _check_earlier(model: Any) -> None:
    _require(
        model.embed("items", model.item_factors[:1]).shape == model.embed("users", model.user_factors[:1]).shape, "axes"
    )
    for side in ("items", "users"):
        earlier, shape = model.earlier.of(side), model.data.counts(side).shape
        _require(earlier.counts.shape == earlier.shifts.shape == shape, "earlier model")
        _require(earlier.repeats is None or earlier.repeats.shape == shape, "earlier repeats")
        _require(all(each.points.shape in ((*shape, 2), (*shape, 3)) for each in earlier.maps), "earlier map")
        for clusters in (*earlier.clusterings, *filter(None, (each.finer for each in earlier.clusterings))):
            _require(
                clusters.labels.shape == shape and len(clusters.numbers) == len(clusters.names), "earlier clusters"
            )
            _require(np.isin(clusters.labels, [-1, *clusters.numbers]).all(), "earlier clusters")
