"""MovieLens sets, fetched from GroupLens on request and kept in the user's cache."""

from __future__ import annotations

import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from qviz.dataset import InputError

BASE_URL = "https://files.grouplens.org/datasets/movielens"
_TIMEOUT = 20  # seconds without a byte
_TERMS = (
    "For research. Acknowledge the data in publications, imply no endorsement by the University of "
    "Minnesota or GroupLens, and ask GroupLens before any commercial use. {} The README has the full terms."
)
_NO_SHARING = _TERMS.format("Do not redistribute it without permission.")
_SHARE_ALIKE = _TERMS.format("It may be redistributed under the same terms.")


@dataclass(frozen=True)
class Offer:
    name: str
    title: str
    size: str
    terms: str
    link: str


MOVIELENS = {
    name: Offer(name, title, size, terms, f"https://grouplens.org/datasets/movielens/{page}/")
    for name, title, size, terms, page in (
        ("ml-latest-small", "MovieLens Latest Small", "100,836 ratings, about 1 MB", _SHARE_ALIKE, "latest"),
        ("ml-100k", "MovieLens 100K", "100,000 ratings, about 5 MB", _NO_SHARING, "100k"),
        ("ml-1m", "MovieLens 1M", "1,000,209 ratings, about 6 MB", _NO_SHARING, "1m"),
    )
}


def fetch(name: str, *, base_url: str | None = None, cache: Path | None = None) -> Path:
    """The path of a set's zip, for `qviz.read`. Only the first call needs the network.

    No checksum is pinned, since GroupLens may replace a set; the zip's own checksums catch a damaged copy.
    """
    import pooch

    if name not in MOVIELENS:
        raise InputError(f'There is no MovieLens set "{name}" on offer. Choose from: {", ".join(MOVIELENS)}.')
    url = f"{(base_url or os.environ.get('QVIZ_MOVIELENS_URL') or BASE_URL).rstrip('/')}/{name}.zip"
    folder = cache or user_cache_path("qviz") / "movielens"

    def download(url: str, output: str, owner: object) -> None:
        # pooch moves the file into the cache only after this returns, so a portal's login page never lands there.
        pooch.HTTPDownloader(timeout=_TIMEOUT)(url, output, owner)
        with zipfile.ZipFile(output) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")

    try:
        return Path(pooch.retrieve(url, None, f"{name}.zip", folder, downloader=download))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"What came from {url} is not a whole zip archive. Try again later.") from error
    except OSError as error:  # the errors of requests are OSErrors too, but without an errno
        cause = f"{folder}: {error.strerror}" if error.strerror else "this computer may be offline, or the server down"
        raise InputError(
            f"Could not download {url} ({cause}). Try again, or get the file from {MOVIELENS[name].link} "
            "and open it like any other."
        ) from error
