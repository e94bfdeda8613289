"""Turn a file of ratings into pictures people can trust.

The public names load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Dataset": "qviz.dataset",
    "Edits": "qviz.edits",
    "InputError": "qviz.dataset",
    "read": "qviz.reading",
    "demo": "qviz.reading.demo",
    "fit": "qviz.fitting",
    "add_ratings": "qviz.updating.adding",
    "what_changed": "qviz.updating.changes",
    "varied_lists": "qviz.recommend.lists",
    "Settings": "qviz.models.settings",
    "check_fit": "qviz.evaluation.exactness",
    "recover_nonnegative": "qviz.operators.bridges",
    "compress": "qviz.operators.bridges",
    "evaluate": "qviz.evaluation.comparison",
    "hold_out": "qviz.evaluation.task",
    "from_vectors": "qviz.models.imported",
    "project": "qviz.maps.projection",
    "clusters": "qviz.clustering.calls",
    "profile": "qviz.sets.set_calls",
    "compare_sets": "qviz.sets.set_calls",
    "shares_over_time": "qviz.sets.set_calls",
    "canopies": "qviz.clustering.canopy",
    "corner_index": "qviz.hashing.index",
    "tags_in_use": "qviz.vocabulary.in_use",
    "tag_tree": "qviz.tags.tree",
    "audit_tags": "qviz.tags.audit.auditing",
    "write_report": "qviz.report.document",
    "save": "qviz.storage.file",
    "load": "qviz.storage.file",
    "load_all": "qviz.storage.file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qviz' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
