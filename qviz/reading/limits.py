"""How much the reader takes. Each limit is checked before the memory that it protects is spent."""

from qviz.dataset import InputError

MAX_INPUT_BYTES = 2**30  # files are read whole, in memory; maxUploadSize in .streamlit/config.toml must match
MAX_UNPACKED_BYTES = 2 * 2**30  # a small archive could otherwise unpack to more than any memory
MAX_RATINGS = 50_000_000  # over a gigabyte as a Dataset, and several times that while it is sorted
MAX_COLUMNS = 50_000  # three times what Excel holds
MAX_CELLS = 500_000_000  # of delimited text and JSON lines, where a cell takes 8 bytes or more
MAX_LOOSE_CELLS = 50_000_000  # of workbooks, other JSON and uneven rows, where each cell is a Python object
MAX_LINE_BYTES = 16 * 2**20  # of delimited text; a long novel in one cell is a fifth of this
MAX_ARCHIVE_DEPTH = 3  # enough for a .csv.gz in a .tar.gz; an archive can be made to hold itself
MAX_JSON_DEPTH = 64  # exports nest fewer than ten deep, and parsers overflow their stack at a few thousand
_TRIM = "Leave out the files or columns that are not needed, or take a sample of the users."


class TooLarge(InputError):
    """Input beyond a limit."""


def check_input(size: int) -> None:
    """Refuse files that hold too many bytes in all."""
    if size > MAX_INPUT_BYTES:
        raise TooLarge(
            f"The files hold {size / 2**30:.2f} GB, and the limit is {MAX_INPUT_BYTES / 2**30:g} GB. {_TRIM}"
        )


def check_unpacked(size: int, name: str) -> None:
    """Refuse the file `name` if it brings the unpacked bytes in all to `size`, and that is too many."""
    if size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES / 2**30
        raise TooLarge(f"With {name}, the files unpack to more than the limit of {limit:g} GB. {_TRIM}")


def check_count(name: str, count: int, what: str, limit: int, remedy: str = _TRIM) -> None:
    """Refuse the file `name` if it has more than `limit` of `what`."""
    if count > limit:
        raise TooLarge(f"{name} has {count:,} {what}, and the limit is {limit:,}. {remedy}")


def check_ratings(count: int, name: str) -> None:
    """Refuse the table `name` if it has too many rows or ratings."""
    check_count(name, count, "rows or ratings", MAX_RATINGS, "Take a sample of the users.")


def check_shape(name: str, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    """Refuse the table `name` if it has too many columns or cells."""
    check_count(name, columns, "columns", MAX_COLUMNS, "Save it with a row for each rating.")
    check_count(name, rows * columns, "cells", most_cells)
