"""The live map. Unlike st.plotly_chart it keeps its zoom when redrawn, and reports a lasso as one bit a point."""

import base64
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from qviz.dataset import Array
from qviz.maps.charts import Emphasis, live_map
from qviz.maps.colouring import Paint, paint
from qviz.maps.scene import Scene
from qviz.theme import CONFIG


def _plotly(request: Request) -> FileResponse:
    path = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(path), media_type="text/javascript", headers={"cache-control": "max-age=86400"})


PLOTLY_ROUTE = Route("/qviz/plotly.min.js", _plotly)
_SCRIPT = (files("qviz.ui") / "map_view.js").read_text("utf-8")
_STYLE = (files("qviz.ui") / "map_view.css").read_text("utf-8")


def unpacked(bits: str, count: int) -> Array:
    """The entries whose bit is set."""
    flags = np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8), bitorder="little")
    return np.flatnonzero(flags[:count])


def show_map(
    picture: dict[str, Any],
    key: str,
    *,
    revision: str,
    count: int,
    label: str,
    on_click: Callable[[int], None],
    on_lasso: Callable[[Array], None],
) -> None:
    """Draw what `live_map` made, for `count` entries in all. The zoom is kept for as long as `revision` is."""

    def report() -> None:
        event = st.session_state[key].get("event")
        if not event or event["revision"] != revision:  # it was meant for a map that has since been replaced
            return
        if "lasso" in event:
            on_lasso(unpacked(event["lasso"], count))
        elif 0 <= event["click"] < count:
            on_click(int(event["click"]))

    details = {"revision": revision, "count": count, "label": label, "config": CONFIG, "library": PLOTLY_ROUTE.path}
    # Plotly writes its styles into the document, where a shadow root would not see them.
    mount = st.components.v2.component("qviz_map", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    mount(key=key, data=picture | details, on_event_change=report)


def draw_map(
    scene: Scene,
    key: str,
    *,
    colours: Paint | None = None,
    lit: Array | None = None,
    kept: Array | None = None,
    focus: int | None = None,
    trail: Array | None = None,
    marked: str = "",
    height: int | None = None,
    on_click: Callable[[int], None] | None = None,
    on_lasso: Callable[[Array], None] | None = None,
) -> None:
    """Draw the map."""
    lit = kept if lit is None or not len(lit) else lit
    emphasis = Emphasis(lit, trail=trail, spot=None if trail is None else trail[-1], spot_name=marked)
    if focus is not None:
        emphasis = Emphasis(lit, emphasis.named, scene.points[focus], "", scene.neighbours(focus)[0])
    show_map(
        live_map(scene, colours or paint(scene), scene.solid, emphasis, 600, height or 500),
        key,
        revision=scene.model.key,
        count=len(scene.points),
        label="A map",
        on_click=on_click or (lambda entry: None),
        on_lasso=on_lasso or (lambda entries: None),
    )
