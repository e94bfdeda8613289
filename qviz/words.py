"""Small helpers for sentences and labels."""

from collections.abc import Iterable

import numpy as np


def counted(count: int, noun: str) -> str:
    """For example "1 item" or "3,706 items". The noun may be given with or without its plural s."""
    return f"{count:,} {noun.removesuffix('s')}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A share in whole percent, with one significant digit below 1% so that a rare thing is not called 0%."""
    if 0 < share < 0.0095:
        return f"{np.format_float_positional(100 * share, 1, fractional=False)}%"
    return f"{share:.0%}"


def clipped(text: str, most: int) -> str:
    """The text in at most `most` characters, with an ellipsis if it was cut."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def listed(values: Iterable[object], most: int = 5) -> str:
    """The first few values in quotes, for a message."""
    texts = [str(value) for value in values]
    shown = ", ".join(f'"{clipped(text, 70)}"' for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def width_in_letters(text: str) -> float:
    """Past U+2E80 lie the East Asian scripts, whose letters are about twice as wide. Capitals are somewhat wider."""
    return sum(1.9 if letter > "\u2e7f" else 1.25 if letter.isupper() else 1 for letter in text)
