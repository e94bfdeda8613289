"""Results that live as long as the model or data they come from, so that nothing can go stale."""

import inspect
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
KEPT = 6
_lock = threading.Lock()


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.result: list[Any] = []


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep the last few results on the first argument, a Model or a Dataset.

    The other arguments must be hashable, except `progress`, which is no part of the key.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def recall(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        owner, *rest = (value for name, value in bound.arguments.items() if name != "progress")
        key = tuple(rest)
        with _lock:
            slots: LRUCache[Any, _Slot] = vars(owner).setdefault("_memo", {}).setdefault(function, LRUCache(KEPT))
            slot = slots.setdefault(key, _Slot())
        with slot.lock:  # a second caller waits for the first, rather than doing the work again
            if not slot.result:
                slot.result.append(function(*args, **kwargs))
        return cast(T, slot.result[0])

    return recall
