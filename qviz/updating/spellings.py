"""Ids that a later file writes in another case, or without the leading zeros that a spreadsheet has dropped.

Taken as written they would be new users and items, and every overlapping row would count twice.
"""

import numpy as np
import pandas as pd

from qviz.ids import match_keys, positions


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


def _loose(ids: pd.Index) -> pd.Index:
    return match_keys(ids).str.lower().str.replace(r"^0+([0-9]+)$", r"\1", regex=True)
