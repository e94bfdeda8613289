"""The words and the table that go with a map, and the whole of it for the report."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from qviz.clustering.choice import NOUNS
from qviz.dataset import Array
from qviz.maps.parcels import addressed
from qviz.maps.picture import map_picture
from qviz.maps.scene import Scene, rows_of
from qviz.maps.viewer_exports import listing
from qviz.words import counted

MOST_INCLUDED = 50_000  # points in a file that has to travel by mail; they take about 3 MB with their names
ALIKE = {"items": "Items that appeal to the same people", "users": "Users with similar tastes"}


@dataclass(frozen=True, eq=False)
class MapChart:
    """A map that needs no server. Title and caption are plain text, and the picture is for browser/map.js."""

    title: str
    caption: str
    picture: dict[str, Any]


def map_chart(scene: Scene, height: int) -> MapChart:
    """The scene's well rated points, coloured by cluster. It holds nothing of any other point."""
    side, caption = scene.layout.side, map_caption(scene)
    if len(scene.solid) > MOST_INCLUDED:
        caption += f" The {MOST_INCLUDED:,} {side} with the most ratings are drawn."
    title = f"{counted(len(scene.solid), side)} in {counted(len(scene.cluster_centres), f'{NOUNS[side]}s')}"
    # Plotly's WebGL compiles code as it runs, which the report's security policy forbids. SVG also prints better.
    picture = addressed(map_picture(scene, most=MOST_INCLUDED, height=height)) | {"vector": True}
    return MapChart(title, f"{caption} Click the map, then scroll, to zoom in on finer names.", picture)


def map_caption(scene: Scene) -> str:
    """How to read the map, how far to trust it, and what it leaves out."""
    caption = f"{ALIKE[scene.layout.side]} lie close together; the directions mean nothing. {scene.layout.sentence}"
    return f"{caption} Not drawn: {scene.layout.rare_note}." if scene.layout.rare_note else caption


def map_table(scene: Scene, entries: Array | None = None) -> pd.DataFrame:
    """The numbers behind some entries of the side that shapes the map; by default, behind the well rated."""
    side = scene.layout.side
    return listing(scene, side, rows_of(scene.data, scene.solid if entries is None else entries, side))
