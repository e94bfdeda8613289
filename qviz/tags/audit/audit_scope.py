"""Which items and tags the audit covers, and how their pairs are written in the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset
from qviz.edits import ITEM_EDITS
from qviz.tags.audit.planting import Pairs
from qviz.vocabulary.in_use import tags_in_use
from qviz.words import counted

FEWEST_ITEMS = 5  # that carry a tag; fewer do not show what it means
MOST_TAGS = 1000  # the most used are audited, at a cost of the square of this for each item
MOST_CELLS = 12_000_000  # items × tags; several dense tables of this size are held at once


@dataclass(frozen=True, eq=False, repr=False)
class Scope:
    data: Dataset
    ids: pd.Index  # of the items
    names: pd.Index  # of the tags in use, the most used first
    pairs: Pairs
    spellings: Array  # for each pair, the tag as the data writes it on that item

    @classmethod
    def of(cls, data: Dataset, ids: pd.Index) -> "Scope":
        """The most used tags of the items with these ids, with the user's edits."""
        in_use = tags_in_use(data)
        rows = data.rows("items", ids)
        places = np.full(data.n_items, -1)
        places[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        sizes = in_use.carried @ (places >= 0)
        count = min(int(np.count_nonzero(sizes >= FEWEST_ITEMS)), MOST_TAGS, MOST_CELLS // len(ids))
        chosen = np.argsort(-sizes, kind="stable")[:count]
        names, weights = in_use.names[chosen], in_use.weights[chosen].tocoo()
        used = pd.DataFrame({"item": places[weights.col], "tag": weights.row, "weight": weights.data})
        table = used.merge(_as_written(data, names, places), "outer", ["item", "tag"]).query("item >= 0")
        items, tags = table["item"].to_numpy(), table["tag"].to_numpy()
        pairs = Pairs(items, tags, table["weight"].to_numpy(np.float32, na_value=0), (len(ids), count))
        written = table["spelling"].to_numpy(int, na_value=-1)
        spellings = names.to_numpy(object)[tags]
        respelt = (written >= 0) & ~names.isin(in_use.edited)[tags]
        spellings[respelt] = data.tag_matrix("items")[0].to_numpy(object)[written[respelt]]
        kept = (pairs.weights > 0) | ~pairs.among(settled(data, ids, names))
        return cls(data, ids, names, pairs.subset(kept), spellings[kept])

    def describe(self) -> str:
        """How much of the catalogue is covered."""
        tags, items = counted(len(tags_in_use(self.data).names), "tag"), counted(self.data.n_items, "item")
        return f"The audit covers {len(self.names):,} of the {tags} in use, on {len(self.ids):,} of the {items}."


def settled(data: Dataset, ids: pd.Index, names: pd.Index) -> Pairs:
    """The pairs of these items and tags on which the user has had the last word."""
    edits, in_use = data.edits.of(*ITEM_EDITS), tags_in_use(data)
    rows = data.rows("items", [edit.subject for edit in edits])
    items = ids.get_indexer(data.items.index[rows])
    tags = names.get_indexer([in_use.standing_for(edit.value) or "" for edit in edits])
    pairs = Pairs(items, tags, np.ones(len(edits)), (len(ids), len(names)))
    return pairs.subset((rows >= 0) & (items >= 0) & (tags >= 0))


def _as_written(data: Dataset, names: pd.Index, places: Array) -> pd.DataFrame:
    """The data's own pairs, strays included. Of an item's spellings of one tag, the tag's own name comes first."""
    spellings, carried = data.tag_matrix("items")
    merged = tags_in_use(data).merged
    heads = names.get_indexer([merged.get(name, name) for name in spellings.tolist()])
    rows = np.flatnonzero(heads >= 0)
    rows = rows[np.argsort(~spellings[rows].isin(names), kind="stable")]
    cells = carried[rows].tocoo()
    table = pd.DataFrame({"item": places[cells.col], "tag": heads[rows[cells.row]], "spelling": rows[cells.row]})
    return table.drop_duplicates(["item", "tag"])
