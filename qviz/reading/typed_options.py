"""Reading options as people type them, into the command or the page."""

import re

from qviz.dataset import InputError

_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:-|–|to|\.\.)\s*({_NUMBER})")


def split_list(text: str) -> tuple[str, ...]:
    """The values in a text with commas between them."""
    return tuple(filter(None, map(str.strip, text.split(","))))


def parse_scale(text: str) -> str | tuple[float, ...] | tuple[str, ...] | None:
    """For example "1-5", "1 to 5", "0, 10, 0.5", "0,5; 5", "bad, fine, good" or "counts"."""
    text = text.strip().replace("−", "-")
    if ends := _RANGE.fullmatch(text):
        parts = list(ends.groups())
    elif "." not in text and re.search(r";|\s", text):  # then a comma between two digits is a decimal mark
        parts = re.split(r"\s*;\s*|\s*,\s+|\s+,?", text)
    else:
        parts = re.split(r"[\s,;]+", text)
    try:
        numbers = tuple(float(part.replace(",", ".")) for part in parts)
    except ValueError:
        words = split_list(text)
        return words if len(words) > 1 else text or None
    if re.fullmatch(r"0,5,([5-9]|\d\d+)", text) and numbers[2] >= 5:
        raise InputError(f'The scale "{text}" may start at 0 or at 0.5. Write it with points, as in "0.5 to 5".')
    return numbers


def parse_weights(text: str) -> dict[str, float] | None:
    """For example "view=1, cart=3, purchase=10"."""
    try:
        return {kind.strip(): float(weight) for kind, weight in (p.rsplit("=", 1) for p in split_list(text))} or None
    except ValueError as error:
        raise InputError(f'Write the weights as in "view=1, cart=3, purchase=10", not "{text}".') from error
