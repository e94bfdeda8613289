"""The map on a page. Its arrays go to the browser once, by address; a run of the page sends only what stands out."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import streamlit as st

from qviz.dataset import Array
from qviz.maps.colouring import Paint
from qviz.maps.lasso import inside
from qviz.maps.parcels import Parcel, addressed, map_style
from qviz.maps.picture import Emphasis, map_picture, packed
from qviz.maps.scene import Scene
from qviz.ui import address
from qviz.ui.server import guard, map_files

INCLUDED = 600  # bytes; a smaller parcel costs less in each run than a request of its own would once
_SCRIPT = (files("qviz.ui") / "map_view.js").read_text("utf-8")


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
    rare: bool = False,
    height: int | str | None = None,
    move: bool | Sequence[float] = False,
    on_click: Callable[[int], None] | None = None,
    on_lasso: Callable[[Array], None] | None = None,
) -> None:
    """Draw a scene, which must be the same object in each run. The map keeps its zoom for as long as its points stay.

    `lit`, `kept`, `focus`, `trail` and `marked` are as in `Emphasis`, and no lit entries is the same as None.
    `colours`, `rare` and `height` are as for `map_picture`. With `move`, the map goes to what is lit, or to the given
    left, right, bottom and top, each time that changes; the element's `data-bounds` says where it is.
    `on_click` is given an entry, and `on_lasso` all those inside the lasso, whether or not Plotly drew them.
    """
    lit = np.asarray(lit, np.int64) if lit is not None and len(lit) else None
    picture = map_picture(scene, colours, Emphasis(lit, kept, focus, trail, marked), rare=rare, height=height)
    goal = picture.get("litBounds") if move is True else move or None
    picture |= {"goal": goal, "clickable": on_click is not None, "selectable": on_lasso is not None}
    points, drawn, revision = packed(scene), picture["drawn"], picture["revision"]

    def report() -> None:
        event = st.session_state[key].get("event")
        if not event or event["revision"] != revision:  # it was meant for a map that has since been replaced
            return
        if "lasso" in event and on_lasso:
            caught = inside(scene.points[points.entries], np.column_stack([event["lasso"]["x"], event["lasso"]["y"]]))
            caught[drawn:] &= False if lit is None else points.mask(lit)[drawn:]
            on_lasso(np.sort(points.entries[caught if kept is None else caught & points.mask(kept)]))
        elif on_click and 0 <= event.get("click", -1) < len(points.entries):
            on_click(int(points.entries[event["click"]]))

    # Plotly writes its styles into the document, where a shadow root would not see them.
    mount = st.components.v2.component("qviz_map", js=_SCRIPT, css=map_style(), isolate_styles=False)
    mount(key=key, data=_for_browser(picture, key), on_event_change=report)


def _for_browser(picture: dict[str, Any], key: str) -> dict[str, Any]:
    # A proxy may serve the pages under a path that this server knows nothing of, so it is read off the page's address.
    base = urlsplit(st.context.url or "").path.rstrip("/").removesuffix(f"/{address.view().page}")
    folder, held = f"{base}/{map_files.FOLDER}", []

    def offered(parcel: Parcel) -> str | None:
        if len(parcel.content) <= INCLUDED:
            return None
        held.append(map_files.offer(parcel, st.context.cookies.get(guard.COOKIE)))
        return f"{folder}/{parcel.digest}"

    plain = addressed(picture, offered)
    st.session_state.setdefault("map_parcels", {})[key] = held
    scripts = {name: f"{folder}/{script.digest}" for name, script in map_files.scripts().items()}
    return {"picture": plain, "scripts": scripts}
