"""The map's vectors in the forms that other viewers read."""

import io
import zipfile
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.columns.filters import NO_FILTER, Filter, kept
from qviz.columns.table import TAGS, columns, own_table, public_tags
from qviz.dataset import Array, Dataset, Side
from qviz.maps.scene import Scene, first_entry, rows_of
from qviz.memo import remembered

TAGS_LISTED = 8  # for one row; free-form tags can run to hundreds, which would swamp a table


@remembered
def _weights_by_row(data: Dataset, side: Side) -> tuple[sparse.csr_array, Array]:
    """Rows × tags, the most telling tag first, and those tags' places among the names."""
    tags = public_tags(data, side)
    order = tags.names.get_indexer(tags.telling)
    return tags.weights[order].T.tocsr(), order


def tag_lists(data: Dataset, side: Side, rows: Array) -> Array:
    """The most telling tags of each of these rows, as one text."""
    tags, (weights, order) = public_tags(data, side), _weights_by_row(data, side)
    by_row = weights[rows]
    owners = np.repeat(np.arange(by_row.shape[0]), np.diff(by_row.indptr))
    strongest = np.lexsort((-by_row.data * np.sqrt(tags.standings[order])[by_row.indices], owners))
    words = tags.telling[by_row.indices[strongest]].tolist()
    texts = []
    for start, stop in pairwise(by_row.indptr.tolist()):
        listed = words[start : min(stop, start + TAGS_LISTED)]
        if stop - start > TAGS_LISTED:
            listed.append("…")
        texts.append(", ".join(listed))
    return np.array(texts, object)


def listing(view: Scene, side: Side, rows: Array) -> pd.DataFrame:
    """Rows of one side by name, with their cluster, tags, own columns and place."""
    data, entries = view.data, rows + first_entry(view.data, side)
    table = pd.DataFrame(
        {
            "Name": data.names(side)[rows],
            "Id": data.ids(side)[rows],
            view.found.noun.title(): np.array([*view.cluster_names, ""], object)[view.clusters[entries]],
            "Ratings": view.counts[entries],
        }
    )
    if TAGS in columns(data, side):
        table[TAGS] = tag_lists(data, side, rows)
    table = table.merge(own_table(data, side, rows), left_index=True, right_index=True, suffixes=("", " (own)"))
    return table.assign(**dict(zip("xyz", view.points[entries].T.round(4), strict=False)))


def _everything(view: Scene, within: Filter) -> tuple[pd.DataFrame, Array]:
    shown = np.flatnonzero(np.isfinite(view.points[:, 0]) & kept(view.data, within).entries())
    rows = {side: rows_of(view.data, shown, side) for side in view.sides}
    parts = [listing(view, side, rows[side]).assign(Kind=side.removesuffix("s")) for side in view.sides]
    table = pd.concat(parts, ignore_index=True)
    mixed = table.select_dtypes(object, exclude="str").columns  # numbers on one side, and text on the other
    vectors = np.concatenate([view.model.vectors(side)[rows[side]] for side in view.sides])
    return table.astype(dict.fromkeys(mixed, "str")), vectors


def projector_zip(view: Scene, within: Filter = NO_FILTER) -> bytes:
    """vectors.tsv and metadata.tsv for TensorBoard's projector, which splits on tabs and knows no quoting."""
    table, vectors = _everything(view, within)
    table = table.drop(columns=["x", "y", "z"], errors="ignore").astype("str").fillna("")
    cells = table.apply(lambda column: column.str.replace(r'[\t\r\n]+|^\s*"+', " ", regex=True))
    lines = ["\t".join(cells.columns), *map("\t".join, cells.itertuples(index=False))]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("metadata.tsv", "\n".join(lines) + "\n")
        with archive.open("vectors.tsv", "w", force_zip64=vectors.size > 10**8) as file:
            np.savetxt(file, vectors, "%.5g", "\t")
    return packed.getvalue()


def atlas_parquet(view: Scene, within: Filter = NO_FILTER) -> bytes:
    """For `embedding-atlas map.parquet --x x --y y --text Name`."""
    return bytes(_everything(view, within)[0].to_parquet(index=False))
