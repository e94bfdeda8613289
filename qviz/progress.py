"""How slow work reports on itself, and is cancelled."""

from collections.abc import Callable

# Called as work goes on, with the share done and a few words. It may raise, to cancel the work.
Progress = Callable[[float, str], None]


def quiet(share: float, doing: str) -> None:
    """A Progress that tells nobody."""


def part(progress: Progress, index: int, count: int, label: str) -> Progress:
    """The Progress for step `index` of `count`."""
    return lambda share, doing: progress((index + share) / count, label)


def span(progress: Progress, first: float, last: float, label: str) -> Progress:
    """The Progress for a step that takes from the share `first` to the share `last`."""
    return lambda share, doing: progress(first + share * (last - first), label)
