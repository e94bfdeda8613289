"""Every kind of model. To add one, write a module with a `ModelKind` and name it here."""

from functools import cache
from pkgutil import resolve_name

from qviz.checks import check_choice
from qviz.models.kind import ModelKind

# In the order of the menus and of the charts' colours. They load on first use, since each imports `Settings`.
_KINDS = (
    "qviz.models.hybrid:HYBRID",
    "qviz.models.quantum:QUANTUM",
    "qviz.models.quantum:NONNEGATIVE",
    "qviz.models.semantic:SEMANTIC",
    "qviz.models.quantum:UNCONSTRAINED",
    "qviz.models.popularity:POPULARITY",
    "qviz.models.means:MEANS",
    "qviz.models.puresvd:PURE_SVD",
    "qviz.models.svdpp:SVDPP",
    "qviz.models.itemknn:ITEM_KNN",
    "qviz.models.ease:EASE",
    "qviz.models.als:ALS",
    "qviz.models.imported:IMPORTED",
)


@cache
def kinds() -> dict[str, ModelKind]:
    """Every kind, by its name."""
    return {kind.name: kind for kind in map(resolve_name, _KINDS)}


def kind_named(name: str) -> ModelKind:
    """The kind with this name. An unknown name raises an InputError that lists the others."""
    check_choice("The model", name, kinds())
    return kinds()[name]
