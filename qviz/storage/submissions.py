"""Other models' scores and lists in a workspace: each file as it was uploaded, with the goal and split it is for."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from qviz.dataset import InputError
from qviz.evaluation.splits import Split
from qviz.reading import File
from qviz.storage.atomic import replacing, unwritable
from qviz.storage.entries import read_json
from qviz.storage.workspace import Workspace


@dataclass(frozen=True)
class SavedSubmission:
    name: str  # on the leaderboard
    file_name: str
    digest: str  # of the file's content
    goal: str
    split: Split

    @classmethod
    def of(cls, file: File, name: str, goal: str, split: Split) -> "SavedSubmission":
        """The record for an upload."""
        return cls(name, file.name, hashlib.sha256(file.content).hexdigest()[:32], goal, split)

    @property
    def stem(self) -> str:
        """Of its two files. A new upload under the same name, goal and split takes the place of the old one."""
        identity = json.dumps([self.name, self.goal, asdict(self.split)], sort_keys=True)
        return f"submission-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class Submissions:
    """Those for one data set. They lie in its folder, so they are deleted, restored and erased with it."""

    workspace: Workspace
    digest: str

    def listed(self) -> list[SavedSubmission]:
        """By name. One whose record is damaged is passed over."""
        found = []
        for path in self.workspace.data_folder(self.digest).glob("submission-*.json"):
            record = read_json(path) or {}
            with suppress(KeyError, TypeError, ValueError):
                texts = {name: str(record[name]) for name in ("name", "file_name", "digest", "goal")}
                found.append(SavedSubmission(**texts, split=Split(**record["split"])))
        return sorted(found, key=lambda saved: (saved.name, saved.stem))

    def keep(self, saved: SavedSubmission, file: File) -> None:
        """Store an upload. Its record is written last, so that it is never listed without its file."""
        for suffix, content in ((".upload", file.content), (".json", json.dumps(asdict(saved)).encode())):
            with replacing(self._path(saved, suffix), file.name) as stream:
                stream.write(content)

    def file(self, saved: SavedSubmission) -> File:
        """The upload, as it came."""
        try:
            return File(saved.file_name, self._path(saved, ".upload").read_bytes())
        except OSError as error:
            raise InputError(f"{saved.file_name} cannot be read again: {error.strerror}. Upload it anew.") from error

    def erase(self, saved: SavedSubmission) -> None:
        """Remove it for good."""
        try:
            for suffix in (".json", ".upload"):
                self._path(saved, suffix).unlink(missing_ok=True)
        except OSError as error:
            raise unwritable("the workspace", error) from error

    def _path(self, saved: SavedSubmission, suffix: str) -> Path:
        return self.workspace.data_folder(self.digest) / (saved.stem + suffix)
