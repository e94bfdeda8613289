"""Checks of arguments, whose errors give the argument, the requirement and the actual value."""

from collections.abc import Collection
from numbers import Integral

from qviz.dataset import InputError


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise an InputError that lists the choices, unless the value is one of them."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}.")


def check_whole(name: str, value: object, low: int, high: int) -> None:
    """Raise an InputError unless the value is a whole number within the bounds, both included."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, but is {value!r}.")
