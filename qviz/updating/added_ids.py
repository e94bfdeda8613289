"""Ids that a later file writes otherwise: in another case, without leading zeros, or among other headings.

Taken as written they would be new users and items, and every overlapping row would count twice.
"""

import numpy as np
import pandas as pd

from qviz.ids import match_keys, positions
from qviz.reading import Options
from qviz.reading.inference.wide import item_names
from qviz.reading.tables import Table


def own_spellings(known: pd.Index, written: pd.Index) -> dict[str, str]:
    """For each written id that is a known one in another spelling, the known one.

    There are none if two known ids differ only in that way, since the spelling then means something.
    """
    unknown = written[(positions(known, written) < 0) & (written != "")]
    if not len(unknown) or not (keys := _loose(known)).is_unique:
        return {}
    places = keys.get_indexer(_loose(unknown))
    # A file that also has the known spelling may mean two things by them.
    found = np.flatnonzero((places >= 0) & (positions(written, known[places]) < 0))
    return dict(zip(unknown[found], known[places[found]], strict=True))


def earlier_item_names(first: Options, now: Options, table: Table) -> dict[str, str]:
    """For a wide table, what the first reading would have called each item that this one names.

    A name is its heading less the wording that all headings share, so it changes as questions come and go.
    """
    if not first.item_columns or not now.item_columns:
        return {}
    earlier = dict(zip(map(table.find, first.item_columns), item_names(first.item_columns), strict=True))
    return {
        name: earlier.get(table.find(title)) or item_names([*first.item_columns, title])[-1]
        for title, name in zip(now.item_columns, item_names(now.item_columns), strict=True)
    }


def _loose(ids: pd.Index) -> pd.Index:
    return match_keys(ids).str.lower().str.replace(r"^0+([0-9]+)$", r"\1", regex=True)
