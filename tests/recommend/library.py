"""A simulated library whose genres, series, readers and new books are known."""

import numpy as np
import pandas as pd

import qviz

GENRES = ["crime", "poetry", "travel", "cookery"]
SHELF = 40  # books of each genre
SERIES = [f"crime{number:02}" for number in range(6)]  # whoever reads one reads nearly all
NEW = {"new-poetry": "poetry", "new-travel": "travel"}  # nobody has rated these
READERS = {
    "poet": [f"poetry{number:02}" for number in range(12)],
    "mixed": [f"travel{number:02}" for number in range(15)] + [f"cookery{number:02}" for number in range(5)],
}


def library():
    """Each of 400 readers loves one genre. The tag "owned" is on everything, and "signed" on one book of each genre."""
    rng = np.random.default_rng(0)
    books = np.array([f"{genre}{number:02}" for genre in GENRES for number in range(SHELF)])
    own = np.arange(400)[:, None] % 4 == np.arange(len(books)) // SHELF
    loved = rng.random(own.shape) < np.where(own, 0.35, 0.01)
    hooked = rng.random(400) < np.where(own[:, 0], 0.8, 0.2)
    loved[:, : len(SERIES)] = hooked[:, None] & (rng.random((400, len(SERIES))) < 0.95)
    users, items = np.nonzero(loved | (rng.random(own.shape) < 0.03))
    rows = [
        (f"r{user:03}", books[item], 5 if loved[user, item] else 2) for user, item in zip(users, items, strict=True)
    ]
    rows += [(reader, book, 5) for reader, read in READERS.items() for book in read]
    tags = [(book, tag) for book in books for tag in (book[:-2], "owned")]
    tags += [(f"{genre}03", "signed") for genre in GENRES] + list(NEW.items())
    return qviz.read(
        pd.DataFrame(rows, columns=["user", "item", "rating"]),
        item_tags=pd.DataFrame(tags, columns=["item", "tag"]),
        scale=(1, 5, 1),
    )


LIBRARY = library()


def genres(items):
    """The genre of each item id."""
    return [NEW.get(item, item[:-2]) for item in items]
