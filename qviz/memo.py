"""Results that are kept for as long as the model or data that they come from, and beside it rather than on it.

A table with weak keys cannot hold them directly: a map refers to its model, and would keep it alive for good. So
each owner has a private shallow copy, its twin. Results are worked out from the twin and kept on it, and the twin
goes when the owner does.

A copy with other edits is a `variant`. It has results of its own, but for those that no edit can change.
"""

import copy
import inspect
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
KEPT = 6  # results of each function for one owner: enough to go back and forth among a few settings
_twins: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
_lock = threading.RLock()


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.result: list[Any] = []


class _Results(dict[object, LRUCache[Any, _Slot]]):
    """A twin's results, by function. A result may hand the twin out, so a pickle or deep copy of it has none."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Results, ()


def _recall(function: Callable[..., T], owner: Any, key: tuple[Any, ...], work: Callable[[Any], T]) -> T:
    with _lock:
        if "_results" not in vars(owner) and owner not in _twins:
            _twins[owner] = copy.copy(owner)
            vars(_twins[owner])["_results"] = _Results()
        twin = _twins.get(owner, owner)
        if function not in twin._results:
            twin._results[function] = LRUCache(KEPT)
        slot = twin._results[function].setdefault(key, _Slot())
    with slot.lock:  # a second caller waits for the first, rather than doing the work again
        if not slot.result:
            slot.result.append(work(twin))
    return cast(T, slot.result[0])


def variant(owner: T, **changes: Any) -> T:
    """A copy of a frozen dataclass that differs only in the user's edits, and so shares what does not hang on them."""
    made = replace(cast(Any, owner), **changes)
    vars(made)["_original"] = _original(owner)
    if "_results" in vars(owner):  # it may be kept among a twin's results, where a twin of its own would never go
        vars(made)["_results"] = _Results()
    return cast(T, made)


def _original(owner: Any) -> Any:
    return vars(owner).get("_original", owner)


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a function's last few results for its first argument, which must never change.

    The other arguments must be hashable, except `progress`, which is no part of the key.
    """
    return _remembering(function, lambda owner: owner)


def remembered_across_edits(function: Callable[P, T]) -> Callable[P, T]:
    """Like `remembered`, for a result that neither reads its first argument's edits nor hands that argument on."""
    return _remembering(function, _original)


def _remembering(function: Callable[P, T], keeper: Callable[[Any], Any]) -> Callable[P, T]:
    signature = inspect.signature(function)

    @wraps(function)
    def recall(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        (first, owner), *others = bound.arguments.items()

        def work(twin: Any) -> T:
            bound.arguments[first] = twin
            return function(*bound.args, **bound.kwargs)

        return _recall(function, keeper(owner), tuple(value for name, value in others if name != "progress"), work)

    return recall


class remembered_property(Generic[T]):
    """Like `functools.cached_property`, but it leaves nothing on the object. It must not read the user's edits."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self.function = function
        self.__doc__ = function.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> T:
        if owner is None:
            return cast(T, self)
        return _recall(self.function, _original(owner), (), self.function)
