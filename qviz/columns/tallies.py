"""The counts behind a column's small chart: some rows against the whole."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.columns.column import Column
from qviz.columns.filters import Kept, choice_name, range_text, read_range, read_values
from qviz.dataset import Array, InputError

BARS = 5  # of a category with many values
ALL_BARS = 7  # a category with no more values shows them all, in their own order


@dataclass(frozen=True, eq=False)
class Tally:
    """Some of a column's `bins`, with the rows in each."""

    column: Column
    codes: Array  # which bins
    counts: Array  # the rows that are lit and pass the filter's other parts
    totals: Array  # all rows
    chosen: Array  # a mask of the bins that the filter on this column picks
    narrowed: bool  # whether the counts are of fewer rows than the totals
    more: int  # values that have rows among the counts, and are not shown

    @property
    def labels(self) -> list[str]:
        return list(self.column.bins.labels[self.codes])

    def brushed(self, first: int, last: int) -> str | None:
        """The condition that picks a number's bins from one to another."""
        edges, style = self.column.bins.edges, self.column.style
        assert edges is not None and self.column.numbers is not None
        low, high = edges[first], edges[last + 1]
        if np.isfinite(high):  # a condition includes its end, and a bin does not
            high = max(
                round(high - style.step, style.decimals), np.nanmax(self.column.numbers[self.column.numbers < high])
            )
        return range_text(low, high, style)


def tally(column: Column, kept: Kept, lit: Array | None, most: int | None = BARS) -> Tally:
    """Count a column's rows. `lit` masks a selection or a search's hits. `most` limits a category's values.

    A column's own condition is left out of its counts, so that its chart still shows what else could be chosen.
    """
    bins, name = column.bins, choice_name(column)
    mask = kept.mask(column.side, but=name)
    mask = mask if lit is None else mask & lit
    narrowed = not mask.all()
    counts = bins.count(mask) if narrowed else bins.sizes
    chosen = _chosen(column, dict(kept.filter.parts).get(name))
    codes = np.arange(len(counts))
    if column.numbers is None and most is not None and len(codes) > ALL_BARS:
        # Tags come in their own order, the most telling first, until there is something to compare.
        order = np.argsort(-counts, kind="stable") if narrowed or column.origin == "own" else codes
        order = order[(counts[order] > 0) | chosen[order]]
        shown = np.union1d(order[:most], np.flatnonzero(chosen)[:ALL_BARS])
        codes = order[np.isin(order, shown)]
    more = np.count_nonzero(counts) - np.count_nonzero(counts[codes])
    return Tally(column, codes, counts[codes], bins.sizes[codes], chosen[codes], narrowed, int(more))


def tally_table(wanted: list[Column], kept: Kept, lit: Array | None) -> pd.DataFrame:
    """The charts' numbers, with every value of each column."""
    tallies = [tally(column, kept, lit, None) for column in wanted]
    return pd.concat(
        [
            pd.DataFrame({"Column": each.column.name, "Value": each.labels, "In view": each.counts, "All": each.totals})
            for each in tallies
        ],
        ignore_index=True,
    )


def _chosen(column: Column, text: str | None) -> Array:
    bins = column.bins
    if text is None:
        return np.zeros(len(bins.labels), bool)
    if column.numbers is None:
        return np.asarray(bins.labels.isin(read_values(text)))
    try:
        low, high = read_range(text, column.style)
    except InputError:  # the banner says so
        return np.zeros(len(bins.labels), bool)
    return np.asarray(bins.count((column.numbers >= low) & (column.numbers <= high)) > 0)
