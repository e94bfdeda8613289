"""One person's work on disk: a folder for each data set, with its models, and the files it was read from.

Nothing here is removed except on request.
"""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from qviz.dataset import Dataset, InputError
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.reading import File, Options, Reading, TableReading
from qviz.storage.atomic import replacing, unwritable
from qviz.storage.file import Contents, load_all, save, write

Sources = Sequence[File | Path]


def home() -> Path:
    return Path(os.environ.get("QVIZ_HOME") or user_data_path("qviz", appauthor=False))


@dataclass(frozen=True)
class SavedData:
    """What the list of earlier work shows, without opening the data."""

    digest: str
    name: str
    summary: str
    saved: float
    sources: list[dict[str, str]]  # {"name", "upload"} for an upload, {"path"} for a file named on the command line
    given: dict[str, Any]  # the reading options that the user set
    resolved: dict[str, Any]  # and those that the reader worked out
    tables: list[dict[str, Any]]

    @property
    def readings(self) -> list[TableReading]:
        return [TableReading(**table) for table in self.tables]


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def personal(cls) -> "Workspace":
        return cls(home() / "personal")

    @classmethod
    def of_visitor(cls, key: str) -> "Workspace":
        """Named by a hash, so that a listing of the server's disk gives away no key."""
        return cls(home() / "team" / hashlib.sha256(key.encode()).hexdigest()[:32])

    def entries(self) -> list[SavedData]:
        found = (self.entry(path.parent.name) for path in self.folder.glob("*/about.json"))
        return sorted(filter(None, found), key=lambda entry: -entry.saved)

    def entry(self, digest: str) -> SavedData | None:
        about = self._read_json(self._project(digest) / "about.json")
        return SavedData(**about) if about else None

    def add(
        self, data: Dataset, reading: Reading | None = None, sources: Sources = (), given: Options | None = None
    ) -> None:
        folder = self._made(self._project(data.digest))
        kept = [self._keep(source) for source in sources]
        save(folder / "data.qviz", data)
        entry = SavedData(
            data.digest,
            data.name,
            data.describe(),
            time.time(),
            kept,
            given.given() if given else {},
            reading.options.given() if reading else {},
            [asdict(table) for table in reading.tables] if reading else [],
        )
        if not reading and (
            earlier := self.entry(data.digest)
        ):  # a saved copy of known data adds nothing about its files
            entry = replace(earlier, name=entry.name, saved=entry.saved)
        self._write_json(folder / "about.json", asdict(entry))

    def data(self, digest: str) -> Dataset:
        return load_all(self._project(digest) / "data.qviz", name="The saved copy of this data").data

    def sources(self, entry: SavedData) -> Sources:
        try:
            return [
                Path(source["path"])
                if "path" in source
                else File(source["name"], (self.folder / "uploads" / source["upload"]).read_bytes())
                for source in entry.sources
            ]
        except OSError as error:
            raise InputError(f"The uploaded files cannot be read again: {error.strerror}. Upload them anew.") from error

    def add_model(self, data: Dataset, model: Model) -> None:
        path = self._model_path(data, model.settings)
        with replacing(self._made(path.parent) / path.name) as stream:
            write(stream, Contents(data, (model,), {}), with_data=False)
        self._write_json(path.with_suffix(".json"), asdict(model.settings))

    def fitted(self, data: Dataset) -> list[Settings]:
        paths = sorted(self._project(data.digest).glob("model-*.json"), key=lambda path: path.stat().st_mtime)
        return [Settings(**found) for path in paths if (found := self._read_json(path))]

    def model(self, data: Dataset, settings: Settings) -> Model:
        return load_all(self._model_path(data, settings), data=data, name="The saved copy of this model").models[0]

    def delete_model(self, data: Dataset, settings: Settings) -> None:
        for suffix in (".json", ".qviz"):
            self._model_path(data, settings).with_suffix(suffix).unlink(missing_ok=True)

    def delete(self, digest: str) -> None:
        """Remove some data, its models, and every upload that nothing else was read from."""
        if self._project(digest).exists():
            shutil.rmtree(self._project(digest))
        needed = {source.get("upload") for other in self.entries() for source in other.sources}
        for upload in self.folder.glob("uploads/*"):
            if upload.is_file() and upload.name not in needed:
                upload.unlink()

    def last_view(self) -> tuple[str, Settings] | None:
        """The data and model that were last in view, if that data is still here."""
        view = self._read_json(self.folder / "view.json")
        return (view["data"], Settings(**view["model"])) if view and self.entry(view["data"]) else None

    def set_view(self, digest: str, settings: Settings) -> None:
        self._write_json(self._made(self.folder) / "view.json", {"data": digest, "model": asdict(settings)})

    def _project(self, digest: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{32}", digest):
            raise InputError("There is no such data in this workspace.")
        return self.folder / digest

    def _model_path(self, data: Dataset, settings: Settings) -> Path:
        # Defaults are left out, so that a setting added in a later release does not rename the files.
        default = asdict(Settings())
        chosen = json.dumps({k: v for k, v in asdict(settings).items() if v != default[k]}, sort_keys=True)
        return self._project(data.digest) / f"model-{hashlib.sha256(chosen.encode()).hexdigest()[:16]}.qviz"

    def _keep(self, source: File | Path) -> dict[str, str]:
        if isinstance(source, Path):
            return {"path": str(source.resolve())}
        path = self._made(self.folder / "uploads") / hashlib.sha256(source.content).hexdigest()[:32]
        if not path.exists():
            with replacing(path) as stream:
                stream.write(source.content)
        return {"name": source.name, "upload": path.name}

    def _made(self, folder: Path) -> Path:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise unwritable(Path("the workspace"), error) from error
        return folder

    @staticmethod
    def _read_json(path: Path) -> dict[str, Any] | None:
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return None

    @staticmethod
    def _write_json(path: Path, content: Mapping[str, Any]) -> None:
        with replacing(path) as stream:
            stream.write(json.dumps(content).encode())
