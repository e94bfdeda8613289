"""Writing a file so that it is either whole and new, or as it was."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from qviz.dataset import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, what: str = "") -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of `path` in one step, once it is all on disk. Errors call it `what`."""
    path = Path(path).expanduser()
    try:
        with tempfile.TemporaryDirectory(prefix=".qviz-partial-", dir=path.parent) as folder:
            partial = Path(folder, "file")
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if path.is_file():
                partial.chmod(path.stat().st_mode)
            partial.replace(path)
    except OSError as error:
        raise unwritable(what or path.name, error) from error


def unwritable(what: str, error: OSError) -> InputError:
    """The error to raise when `what` could not be written."""
    return InputError(f"Could not write {what}: {error.strerror}. Check the folder and its free space.")
