"""A data set in memory, with its models and jobs. All of a visitor's tabs share it; the workspace outlives it."""

import gc
import threading
from collections.abc import Callable
from dataclasses import replace

from cachetools import LRUCache

from qviz.clustering.choice import as_in_view
from qviz.dataset import Dataset, InputError
from qviz.edits import Edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.models.refitting import check_previous
from qviz.models.settings import Settings
from qviz.progress import Progress
from qviz.storage.entries import SavedModel
from qviz.storage.following import ancestors, map_in_view
from qviz.storage.opening import first_settings, first_view
from qviz.storage.workspace import Workspace
from qviz.ui.server.jobs import Jobs
from qviz.updating.previous import carry_on

# These bound the server's memory. Whatever they push out is read back from the workspace when it is needed.
MODELS_IN_MEMORY = 4  # for each data set
RATINGS_IN_MEMORY = 60_000_000  # over all data sets: about a gigabyte
PROJECTS_IN_MEMORY = 12  # however small they are


class Project:
    def __init__(self, workspace: Workspace, data: Dataset) -> None:
        self.workspace, self.data = workspace, data
        self.jobs = Jobs()
        self.trouble = ""  # what went wrong with saving
        self._models: LRUCache[Settings, Model] = LRUCache(MODELS_IN_MEMORY)
        self._lock = threading.Lock()

    def read_edits(self) -> None:
        """Take up the edits that the workspace has."""
        try:
            with self._lock:
                self._apply(self.workspace.edits(self.data.digest))
        except InputError as error:
            self.trouble = str(error)

    def edit(self, change: Callable[[Edits], Edits]) -> None:
        """Change the user's edits, for every tab. If they cannot be saved, they last as long as the server does."""
        with self._lock:
            edits = change(self.data.edits)
            self._apply(edits)
            try:
                self.workspace.edit(self.data.digest, lambda _: edits)
            except InputError as error:
                self.trouble = f"Your edits are not saved. {error}"

    def _apply(self, edits: Edits) -> None:
        self.data = self.data.with_edits(edits)
        for settings, model in list(self._models.items()):
            self._models[settings] = model.with_edits(edits)

    def listed(self) -> dict[Settings, str]:
        """The default model and all saved ones, each with the user's name for it, if any."""
        saved = {each.settings: each.name for each in self.workspace.models(self.data.digest) if each.settings}
        with self._lock:
            usual = [each for each in (first_settings(self.data), *saved, *self._models) if not self.was_deleted(each)]
        return {each: saved.get(each, "") for each in usual}

    def label(self, settings: Settings) -> str:
        return self.listed().get(settings) or settings.label

    def was_deleted(self, settings: Settings) -> bool:
        return self.workspace.was_deleted(self.data.digest, settings)

    def ask_for(self, settings: Settings) -> None:
        """The user wants this model, so an earlier deletion, cancellation or refusal no longer stands."""
        if self.was_deleted(settings):
            self.workspace.list_model(self.data.digest, settings)
        if (job := self.jobs.find(settings)) and job.over:
            self.jobs.forget(settings)

    def model(self, settings: Settings) -> Model | None:
        """The model, if it has been fitted and not deleted."""
        with self._lock:
            if self.was_deleted(settings):
                return None
            if settings not in self._models:
                try:
                    if saved := self.workspace.model(self.data, settings):
                        self._hold(saved)
                except InputError:
                    self.trouble = f"The saved copy of {settings.label} could not be opened, so it was fitted again."
            return self._models.get(settings)

    def fit(self, settings: Settings, progress: Progress) -> None:
        progress(0, "Starting. The very first fit also compiles the solver, which takes a few seconds.")
        model = self._carried_on(settings, progress) or fit_model(self.data, settings, progress)
        progress(1, "Saving")
        try:
            self.workspace.add_model(self.data, model)
        except InputError as error:
            self.trouble = f"The model is not saved, and will have to be fitted again after a restart. {error}"
        with self._lock:
            self._hold(model)

    def _carried_on(self, settings: Settings, progress: Progress) -> Model | None:
        """The model, from the latest one with these settings of the data that this follows; None if there is none."""
        entry = self.workspace.entry(self.data.digest)
        choices = first_view(self.data, entry.settings).choices if entry else {}
        for digest in ancestors(self.workspace, self.data.digest):
            try:
                if not self.workspace.has_model(digest, settings) or not (
                    previous := _saved(self.workspace, digest, settings)
                ):
                    continue
                check_previous(self.data, settings, previous)
            except InputError as error:
                self.trouble = f"{settings.label} was fitted afresh, so its map and clusters are new. {error}"
                return None
            return carry_on(self.data, settings, as_in_view(previous, choices), [map_in_view(choices)], progress)
        return None

    def _hold(self, model: Model) -> None:
        if model.settings not in self._models and len(self._models) == MODELS_IN_MEMORY:
            self.jobs.forget_about(self._models.popitem()[1].key)  # their results would keep the model alive
        self._models[model.settings] = model.with_edits(self.data.edits)

    def drop(self, settings: Settings) -> None:
        self.jobs.forget(settings)
        with self._lock:
            if model := self._models.pop(settings, None):
                self.jobs.forget_about(model.key)


def _weight(project: Project) -> int:
    return min(max(len(project.data), RATINGS_IN_MEMORY // PROJECTS_IN_MEMORY), RATINGS_IN_MEMORY)


_open: LRUCache[tuple[Workspace, str], Project] = LRUCache(RATINGS_IN_MEMORY, _weight)
_lock = threading.Lock()


def exists(workspace: Workspace, digest: str) -> bool:
    """Whether the data is open, or saved in the workspace."""
    return (workspace, digest) in _open or workspace.entry(digest) is not None


def project_of(workspace: Workspace, digest: str) -> Project:
    """The data with its models and jobs, read from the workspace unless it is open."""
    with _lock:
        project = _open.get((workspace, digest))
    return project or remember(workspace, workspace.data(digest))


def _saved(workspace: Workspace, digest: str, settings: Settings) -> Model | None:
    """A model of other data: the one in memory, whose maps are drawn already, or else one that is read and not kept."""
    with _lock:
        project = _open.get((workspace, digest))
    if not project:
        project = Project(workspace, workspace.data(digest))
        project.read_edits()
    return project.model(settings)


def remember(workspace: Workspace, data: Dataset) -> Project:
    """The project of this data. One that is open already goes on, unless the data has another name or notes now."""
    entry = workspace.entry(data.digest)
    if entry and "name" not in entry.lost and entry.name != data.name:
        data = replace(data, name=entry.name)
    with _lock:
        project = _open.get((workspace, data.digest))
        if not project or (project.data.name, project.data.notes) != (data.name, data.notes):
            project = _open[workspace, data.digest] = Project(workspace, data)
    if entry:
        project.read_edits()
    gc.collect()  # a dropped project is freed only this way, since models and their results refer to each other
    return project


def _close(workspace: Workspace, digest: str) -> None:
    with _lock:
        project = _open.pop((workspace, digest), None)
    for job in project.jobs.running() if project else ():
        job.cancel()


def rename(workspace: Workspace, digest: str, name: str) -> None:
    """Rename data in the workspace and in memory."""
    workspace.rename(digest, name)
    _close(workspace, digest)  # its models and reports carry the old name


def delete(workspace: Workspace, digest: str) -> None:
    """Delete data from the workspace and from memory."""
    _close(workspace, digest)
    workspace.delete(digest)


def delete_model(workspace: Workspace, digest: str, model: SavedModel) -> None:
    """Delete a model from the workspace and from memory."""
    with _lock:
        project = _open.get((workspace, digest))
    if project and model.settings:
        project.drop(model.settings)
    workspace.delete_model(digest, model.stem)
