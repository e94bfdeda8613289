"""One person's work on disk: a folder for each data set, with its models, and the files it was read from.

Deleting only renames, so it can be undone. Nothing is removed until the user erases what they deleted.
"""

import hashlib
import json
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from qviz.dataset import Dataset, InputError
from qviz.edits import Edits
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.reading import File, Options, Reading
from qviz.storage.atomic import replacing, unwritable
from qviz.storage.entries import SavedData, SavedModel, read_json, read_settings
from qviz.storage.file import Contents, load_all, write
from qviz.storage.view import View, model_code, model_settings

Sources = Sequence[File | Path]
_DIGEST = re.compile(r"[0-9a-f]{32}")
_DELETED = ".deleted"  # ends the name of a deleted data set's folder, and of a deleted model's record
_lock = threading.RLock()  # a visitor's tabs and jobs all change one folder


def home() -> Path:
    """The folder that holds every workspace."""
    return Path(os.environ.get("QVIZ_HOME") or user_data_path("qviz", appauthor=False))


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

    def entries(self, *, deleted: bool = False) -> list[SavedData]:
        """The latest first."""
        digests = {path.parent.name.removesuffix(_DELETED) for path in self.folder.glob("*/*.*")}
        found = (self.entry(digest, deleted=deleted) for digest in digests)
        return sorted(filter(None, found), key=lambda entry: (-entry.saved, entry.digest))

    def entry(self, digest: str, *, deleted: bool = False) -> SavedData | None:
        if not _DIGEST.fullmatch(digest):
            return None
        folder = self._folder(digest, deleted)
        with _lock:
            there = (folder / "data.qviz").is_file() or (folder / "about.json").is_file()
            return SavedData.read(digest, folder / "about.json") if there else None

    def add(
        self,
        data: Dataset,
        reading: Reading | None = None,
        sources: Sources = (),
        given: Options | None = None,
        settings: Mapping[str, Any] | None = None,
        follows: str = "",
    ) -> SavedData:
        """Save data under a name of its own. Data that is here already keeps its name, its models and its edits."""
        with _lock:
            earlier = self.entry(data.digest)
            if not earlier and self.entry(data.digest, deleted=True):
                self.restore(data.digest)
            entry = self.entry(data.digest) or SavedData(data.digest)
            name = earlier.name if earlier and "name" not in earlier.lost else self._free_name(data.name, data.digest)
            entry = replace(entry, name=name, summary=data.describe(), saved=time.time())
            if reading:  # a saved copy of known data adds nothing about its files
                tables = [asdict(table) for table in reading.tables]
                entry = replace(entry, sources=list(map(self._keep, sources)), tables=tables)
                entry = replace(entry, given=given.given() if given else {}, resolved=reading.options.given())
            entry = replace(entry, settings=dict(settings or entry.settings), follows=entry.follows or follows, lost=())
            with replacing(self._made(self._folder(data.digest)) / "data.qviz", f"“{name}”") as stream:
                write(stream, Contents(data.with_edits(Edits()), (), {}))
            if data.edits:
                self.edit(data.digest, lambda edits: edits + data.edits)
            self._record(entry)
            return entry

    def data(self, digest: str) -> Dataset:
        data = load_all(self._folder(digest) / "data.qviz", name="The saved copy of this data").data
        entry = self.entry(digest)
        return replace(data, name=entry.name) if entry and "name" not in entry.lost else data

    def edits(self, digest: str) -> Edits:
        """The user's edits of a data set. Raises an InputError if their record is damaged."""
        if not (path := self._folder(digest) / "edits.json").exists():
            return Edits()
        try:
            return Edits.from_lists((read_json(path) or {}).get("edits"))
        except TypeError as error:
            raise InputError("The record of your edits is damaged, so this data is shown without them.") from error

    def edit(self, digest: str, change: Callable[[Edits], Edits]) -> None:
        """Change the saved edits. A damaged record of them is put aside, and not overwritten."""
        with self._changing():
            path = self._folder(digest) / "edits.json"
            try:
                edits = self.edits(digest)
            except InputError:
                path.replace(path.with_suffix(".damaged"))
                edits = Edits()
            self._write_json(path, {"edits": change(edits).as_lists()})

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

    def rename(self, digest: str, name: str) -> None:
        with _lock:
            if not (entry := self.entry(digest)):
                raise InputError("This data is no longer here.")
            if not name.strip():
                raise InputError("The name cannot be empty.")
            if self._free_name(name.strip(), digest) != name.strip():
                raise InputError("Give it a name that no other data set has.")
            self._record(replace(entry, name=name.strip()))

    def delete(self, digest: str) -> None:
        with self._changing():
            if self.entry(digest):
                self._folder(digest).rename(self._folder(digest, deleted=True))

    def restore(self, digest: str) -> None:
        with self._changing():
            if entry := self.entry(digest, deleted=True):
                self._folder(digest, deleted=True).rename(self._folder(digest))
                if (name := self._free_name(entry.name, digest)) != entry.name:
                    self.rename(digest, name)

    def erase(self, digest: str) -> None:
        """Remove deleted data for good, with its models and every upload that nothing else was read from."""
        with self._changing():
            if not self.entry(digest, deleted=True):
                return
            shutil.rmtree(self._folder(digest, deleted=True))
            others = [*self.entries(), *self.entries(deleted=True)]
            if any("sources" in other.lost for other in others):
                return  # any of the uploads may be that one's
            needed = {source.get("upload") for other in others for source in other.sources}
            for upload in self.folder.glob("uploads/*"):
                if upload.is_file() and upload.name not in needed:
                    upload.unlink()

    def models(self, digest: str, *, deleted: bool = False) -> list[SavedModel]:
        """In the order in which they came. One may be listed before it is fitted."""
        with _lock:
            records = self._folder(digest).glob(f"model-*{_DELETED if deleted else '.json'}")
            # An empty deleted record only says that the model was erased, so that no open tab fits it again.
            records = (path for path in records if path.stat().st_size or not deleted)
            return [_saved_model(path) for path in sorted(records, key=lambda path: path.stat().st_mtime_ns)]

    def list_model(self, digest: str, settings: Settings, name: str = "") -> None:
        with self._changing():
            record = self._model_file(digest, settings, ".json")
            if not self.entry(digest):
                raise InputError("Its data is not in the workspace.")
            if not record.exists() or _saved_model(record).settings is None:
                self._write_json(record, asdict(settings))
            record.with_suffix(_DELETED).unlink(missing_ok=True)
            if name:
                self.rename_model(digest, record.stem, name)

    def add_model(self, data: Dataset, model: Model) -> None:
        with replacing(self._model_file(data.digest, model.settings, ".qviz"), "the model") as stream:
            write(stream, Contents(data, (model,), {}), with_data=False)
        self.list_model(data.digest, model.settings)

    def has_model(self, digest: str, settings: Settings) -> bool:
        """Whether it has been fitted, and not deleted."""
        return self._model_file(digest, settings, ".qviz").exists() and not self.was_deleted(digest, settings)

    def model(self, data: Dataset, settings: Settings) -> Model | None:
        """None if it has not been fitted, or has been deleted."""
        if not self.has_model(data.digest, settings):
            return None
        path = self._model_file(data.digest, settings, ".qviz")
        return load_all(path, data=data, name="The saved copy of this model").models[0]

    def was_deleted(self, digest: str, settings: Settings) -> bool:
        return self._model_file(digest, settings, _DELETED).exists()

    def rename_model(self, digest: str, stem: str, name: str) -> None:
        """An empty name gives it back its description."""
        if name.strip() in [other.label for other in self.models(digest) if other.stem != stem]:
            raise InputError("Give it a name that no other model of this data has.")
        self._write_json(self._folder(digest) / f"{stem}.name", {"name": name.strip()})

    def delete_model(self, digest: str, stem: str) -> None:
        with self._changing():
            if (record := self._folder(digest) / f"{stem}.json").exists():
                record.replace(record.with_suffix(_DELETED))

    def restore_model(self, digest: str, stem: str) -> None:
        with self._changing():
            if self.can_restore_model(digest, stem):
                record = self._folder(digest) / f"{stem}{_DELETED}"
                record.replace(record.with_suffix(".json"))

    def can_restore_model(self, digest: str, stem: str) -> bool:
        """Whether it has been deleted, and not erased."""
        return any(model.stem == stem for model in self.models(digest, deleted=True))

    def erase_model(self, digest: str, stem: str) -> None:
        with self._changing():
            if (record := self._folder(digest) / f"{stem}{_DELETED}").exists():
                record.write_bytes(b"")
                for suffix in (".qviz", ".name"):
                    record.with_suffix(suffix).unlink(missing_ok=True)

    def last_view(self) -> View | None:
        """The view to start from, if its data is still here. Raises an InputError if its record is damaged."""
        if not (path := self.folder / "view.json").is_file():
            return None
        record = read_json(path) or {}
        settings, choices = read_settings(record.get("model")), record.get("choices", {})
        texts = isinstance(choices, dict) and all(
            isinstance(text, str) for text in (record.get("data"), *choices.values())
        )
        if not settings or not texts:
            raise InputError("The record of what was last in view is damaged, so this is your latest data.")
        return View(record["data"], model_code(settings), choices=choices) if self.entry(record["data"]) else None

    def set_view(self, view: View) -> None:
        record = {"data": view.data, "model": asdict(model_settings(view.model)), "choices": dict(view.choices)}
        self._write_json(self._made(self.folder) / "view.json", record)

    def keep_selection(self, digest: str, code: str) -> str:
        """Store a selection that is too long for an address, and give the key that stands for it."""
        key = hashlib.sha256(code.encode()).hexdigest()[:32]
        self._write_json(self._folder(digest) / f"selection-{key}.json", {"code": code})
        return key

    def selection(self, digest: str, key: str) -> str:
        record = read_json(self._folder(digest) / f"selection-{key}.json") if _DIGEST.fullmatch(key) else None
        if not record or not isinstance(record.get("code"), str):
            raise InputError("The selection in this address is too large to travel, and is not in your workspace.")
        return str(record["code"])

    def data_folder(self, digest: str) -> Path:
        """Where a data set is saved, with all that belongs to it."""
        return self._folder(digest)

    def _free_name(self, name: str, digest: str) -> str:
        taken = {entry.name for entry in self.entries() if entry.digest != digest}
        stem = re.sub(r" \(\d+\)$", "", name)
        return next(each for each in [name, *(f"{stem} ({n + 2})" for n in range(len(taken) + 1))] if each not in taken)

    def _folder(self, digest: str, deleted: bool = False) -> Path:
        if not _DIGEST.fullmatch(digest):
            raise InputError("There is no such data in this workspace.")
        return self.folder / (digest + _DELETED if deleted else digest)

    def _model_file(self, digest: str, settings: Settings, suffix: str) -> Path:
        return self._folder(digest) / (model_stem(settings) + suffix)

    def _keep(self, source: File | Path) -> dict[str, str]:
        if isinstance(source, Path):
            return {"path": str(source.resolve())}
        path = self._made(self.folder / "uploads") / hashlib.sha256(source.content).hexdigest()[:32]
        if not path.exists():
            with replacing(path, source.name) as stream:
                stream.write(source.content)
        return {"name": source.name, "upload": path.name}

    def _record(self, entry: SavedData) -> None:
        # What was lost stays out of the record, so that it is not later taken for empty.
        about = {name: value for name, value in asdict(entry).items() if name not in ("lost", *entry.lost)}
        self._write_json(self._folder(entry.digest) / "about.json", about | {"name": entry.name})

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with _lock:
                yield
        except OSError as error:
            raise unwritable("the workspace", error) from error

    def _made(self, folder: Path) -> Path:
        with self._changing():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        return folder

    @staticmethod
    def _write_json(path: Path, content: Mapping[str, Any]) -> None:
        with replacing(path, "the workspace") as stream:
            stream.write(json.dumps(content).encode())


def model_stem(settings: Settings) -> str:
    """The name, less its suffix, of the files of the model with these settings."""
    # Defaults are left out, so that a setting added in a later release does not rename the files.
    default = asdict(Settings("quantum"))
    chosen = json.dumps({k: v for k, v in asdict(settings).items() if v != default[k]}, sort_keys=True)
    return f"model-{hashlib.sha256(chosen.encode()).hexdigest()[:16]}"


def _saved_model(record: Path) -> SavedModel:
    settings, name = read_settings(read_json(record)), (read_json(record.with_suffix(".name")) or {}).get("name")
    sound = settings is not None and model_stem(settings) == record.stem
    return SavedModel(record.stem, settings if sound else None, name if isinstance(name, str) else "")
