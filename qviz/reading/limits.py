"""How much the reader takes. Each limit is checked before the memory that it protects is spent."""

from qviz.dataset import InputError

MAX_INPUT_BYTES = 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_RATINGS = 50_000_000
MAX_NESTING = 3  # archives within archives


class TooLarge(InputError):
    """Input beyond a limit."""


def check_input(size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise TooLarge(
            f"The files hold {size / 2**30:.2f} GB, and the limit is {MAX_INPUT_BYTES / 2**30:g} GB. "
            "Leave out the files or columns that are not needed, or take a sample of the users."
        )


def check_unpacked(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TooLarge(
            f"With {name}, the files unpack to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GB. "
            "Leave out the files or columns that are not needed, or take a sample of the users."
        )


def check_ratings(count: int, name: str) -> None:
    if count > MAX_RATINGS:
        raise TooLarge(
            f"{name} has {count:,} rows or ratings, and the limit is {MAX_RATINGS:,}. Take a sample of the users."
        )
