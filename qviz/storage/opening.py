"""Opening whatever the user brings, rating files or a saved .qviz file, for the page and the command alike."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qviz.clustering.choice import with_view
from qviz.dataset import Dataset, InputError
from qviz.models import goals_for
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.reading import File, Options, Reading, add_details, inspect
from qviz.reading.options import DETAIL_OPTIONS
from qviz.storage.entries import read_settings
from qviz.storage.file import load_all
from qviz.storage.view import View, model_code
from qviz.storage.workspace import Sources, Workspace


@dataclass(frozen=True)
class Opened:
    data: Dataset
    models: tuple[Model, ...] = ()
    reading: Reading | None = None
    sources: Sources = ()
    options: Options | None = None
    settings: Mapping[str, Any] | None = None  # those of a .qviz file
    follows: str = ""  # the digest of the data that it was added to

    @property
    def own_models(self) -> list[Model]:
        """Those fitted to this very data. A file saved from Python may also hold one fitted to a part of it."""
        return [model for model in self.models if model.data.digest == self.data.digest]

    @property
    def choices(self) -> dict[str, str]:
        """Those of the view that a .qviz file was saved in."""
        return _texts((self.settings or {}).get("choices"))

    def keep_in(self, workspace: Workspace) -> View:
        """Store everything, and return the view to show first."""
        settings, digest = self.settings or {}, self.data.digest
        workspace.add(self.data, self.reading, self.sources, self.options, settings, self.follows)
        names = _texts(settings.get("names"))
        for model in self.own_models:
            workspace.add_model(self.data, model)
            with suppress(InputError):  # another model here has that name
                workspace.list_model(digest, model.settings, names.get(model_code(model.settings), ""))
        return first_view(self.data, settings, self.own_models[0].settings if self.own_models else None)


def first_view(data: Dataset, settings: Mapping[str, Any] | None = None, model: Settings | None = None) -> View:
    """The view that a .qviz file's settings record. They may hold anything, so what does not fit is passed over."""
    settings = settings or {}
    recorded = read_settings(settings.get("model")) if settings.get("model") else None
    shown = recorded if recorded and recorded.goal in goals_for(data) else model or first_settings(data)
    return View(data.digest, model_code(shown), choices=_texts(settings.get("choices")))


def _texts(mapping: Any) -> dict[str, str]:
    pairs = mapping.items() if isinstance(mapping, dict) else ()
    return {name: text for name, text in pairs if isinstance(text, str) and name not in ("data", "model")}


def first_settings(data: Dataset) -> Settings:
    """The model to open on. Ranking sees only who answered what, so unordered answers need the categorical model."""
    return Settings(goal="distribution") if goals_for(data) == ["ranking", "distribution"] else Settings()


def open_sources(sources: Sources, options: Options) -> Opened:
    """Rating files, or one .qviz file; either may come with files that describe its items and users."""
    saved = [source for source in sources if source.name.lower().endswith(".qviz")]
    others = [source for source in sources if source not in saved]
    if not saved:
        reading = inspect(others, options)
        return Opened(reading.data, (), reading, sources, options)
    if len(saved) > 1 or options.given().keys() - (DETAIL_OPTIONS if others else set()):
        raise InputError(
            f"{saved[0].name} is a finished piece of work. Open it with no reading options, and with no other files "
            "but those that describe its items or users."
        )
    source: File | Path = saved[0]
    contents = load_all(io.BytesIO(source.content) if isinstance(source, File) else source, name=source.name)
    if not len(contents.data):
        raise InputError(f"{source.name} holds vectors and no ratings. Open it in Python, with qviz.load.")
    # The clustering that was on screen is the file's own from here on.
    data = contents.data.with_edits(with_view(contents.data.edits, _texts(contents.settings.get("choices"))))
    if not others:
        models = (each.with_edits(data.edits) if each.data is contents.data else each for each in contents.models)
        return Opened(data, tuple(models), settings=contents.settings)
    reading = add_details(data, others, options)
    if reading.data.digest == contents.data.digest:
        raise InputError(f"The other files add no names, tags or attributes to {source.name}. Open it alone.")
    return Opened(reading.data, (), reading, sources, options)
