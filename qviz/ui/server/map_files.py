"""What the map fetches by address: its scripts, and the parcels of the maps that tabs are showing.

An address changes with its content, so a browser may keep what it fetched for good. A parcel is served only to the
visitor whose page offered it, and only for as long as a tab holds it.
"""

import threading
from functools import cache
from importlib.resources import files
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from qviz.maps.parcels import Parcel, map_script
from qviz.ui.server import guard

FOLDER = "qviz/files"
_FOR_GOOD = {"cache-control": "private, max-age=31536000, immutable", "x-content-type-options": "nosniff"}
_offered: WeakValueDictionary[tuple[str, str], Parcel] = WeakValueDictionary()
_lock = threading.Lock()


@cache
def scripts() -> dict[str, Parcel]:
    """The source of "plotly" and of the "map", which hold no data and are the same for everyone."""
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return {"plotly": Parcel("script", plotly), "map": Parcel("script", map_script().encode())}


def offer(parcel: Parcel, cookie: str | None) -> Parcel:
    """Let the visitor with this cookie fetch the parcel, for as long as the caller holds the one that is returned."""
    with _lock:
        return _offered.setdefault((_visitor(cookie), parcel.digest), parcel)


def _visitor(cookie: str | None) -> str:
    return (cookie or "") if guard.team_mode() else "this machine"


def _serve(request: Request) -> Response:
    digest = request.path_params["digest"]
    for script in scripts().values():
        if script.digest == digest:
            return Response(script.content, media_type="text/javascript", headers=_FOR_GOOD)
    with _lock:
        parcel = _offered.get((_visitor(request.cookies.get(guard.COOKIE)), digest))
    if parcel is None:
        return PlainTextResponse("No map of yours has this part.", 404, {"cache-control": "no-store"})
    # It is compressed already, which "identity" tells the server's own compression.
    headers = _FOR_GOOD | {"content-encoding": "identity"}
    return Response(parcel.compressed, media_type="application/octet-stream", headers=headers)


def route(base: str) -> Route:
    """The route of these files on a server whose pages lie under the path `base`, which may be empty."""
    return Route("/".join(["", *filter(None, base.split("/")), FOLDER, "{digest}"]), _serve)
