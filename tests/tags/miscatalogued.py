"""A small catalogue with known errors in its tags."""

from dataclasses import replace

import pandas as pd

from tests.planted import KINDS, four_kinds

MISSING = {("i000", "jazz"), ("i005", "folk"), ("i010", "loud")}
WRONG = {("i020", "punk"), ("i023", "jazz")}
DISPLACED = {("i020", "jazz"), ("i023", "soul")}  # the tags in whose place the wrong ones stand


def miscatalogued():
    """Each item has its kind, and "quiet" or "loud", which each cover two kinds."""
    right = {(f"i{n:03}", tag) for n in range(200) for tag in (KINDS[n % 4], "quiet" if n % 4 < 2 else "loud")}
    pairs = sorted((right - MISSING - DISPLACED) | WRONG)
    return replace(four_kinds(), item_tags=pd.DataFrame(pairs, columns=["item", "tag"]))
