"""The map's vectors in the forms that other viewers read."""

import io
import zipfile
from itertools import pairwise

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, Side
from qviz.maps.scene import Scene, first_entry
from qviz.memo import remembered
from qviz.vocabulary.in_use import tags_in_use

TAGS_LISTED = 8  # for one row; free-form tags can run to hundreds, which would swamp a table


@remembered
def tag_lists(data: Dataset, side: Side) -> Array:
    """Each row's most telling tags, as one text."""
    tags = tags_in_use(data, side)
    order = tags.names.get_indexer(tags.telling)
    by_row = tags.weights[order].T.tocsr()
    owners = np.repeat(np.arange(by_row.shape[0]), np.diff(by_row.indptr))
    strongest = np.lexsort((-by_row.data * np.sqrt(tags.standings[order])[by_row.indices], owners))
    words = tags.telling.to_numpy(dtype=object)[by_row.indices[strongest]].tolist()
    texts = []
    for start, stop in pairwise(by_row.indptr.tolist()):
        listed = words[start : min(stop, start + TAGS_LISTED)]
        if stop - start > TAGS_LISTED:
            listed.append("…")
        texts.append(", ".join(listed))
    return np.array(texts, object)


def listing(view: Scene, side: Side, rows: Array) -> pd.DataFrame:
    """Rows of one side by name, with their cluster, tags and place."""
    data, entries = view.data, rows + first_entry(view.data, side)
    table = pd.DataFrame(
        {
            "Name": data.names(side)[rows],
            "Id": data.ids(side)[rows],
            "Cluster": np.array(view.cluster_names, object)[view.clusters[entries]],
            "Ratings": view.counts[entries],
        }
    )
    if len(tags_in_use(data, side).names):
        table["Tags"] = tag_lists(data, side)[rows]
    return table.assign(**dict(zip("xyz", view.points[entries].T.round(4), strict=False)))


def _everything(view: Scene) -> tuple[pd.DataFrame, Array]:
    parts = [
        listing(view, side, np.arange(len(view.data.ids(side)))).assign(Kind=side.removesuffix("s"))
        for side in view.sides
    ]
    table = pd.concat(parts, ignore_index=True)
    return table, np.concatenate([view.model.vectors(side) for side in view.sides])


def projector_zip(view: Scene) -> bytes:
    """vectors.tsv and metadata.tsv for TensorBoard's projector, which splits on tabs and knows no quoting."""
    table, vectors = _everything(view)
    table = table.drop(columns=["x", "y", "z"], errors="ignore").fillna("").astype("str")
    cells = table.apply(lambda column: column.str.replace(r'[\t\r\n]+|^\s*"+', " ", regex=True))
    lines = ["\t".join(cells.columns), *map("\t".join, cells.itertuples(index=False))]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("metadata.tsv", "\n".join(lines) + "\n")
        with archive.open("vectors.tsv", "w", force_zip64=vectors.size > 10**8) as file:
            np.savetxt(file, vectors, "%.5g", "\t")
    return packed.getvalue()


def atlas_parquet(view: Scene) -> bytes:
    """For `embedding-atlas map.parquet --x x --y y --text Name`."""
    return bytes(_everything(view)[0].to_parquet(index=False))
