"""Who may reach the server, and whose work they see.

On one's own machine there is a single workspace, so only this machine's browser may come in. Served to a team,
each browser gets a random key in a cookie, which names its workspace.
"""

import ipaddress
import os
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "qviz_visitor"
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_A_YEAR = 365 * 24 * 3600  # seconds; the cookie is a visitor's only key to their workspace


def team_mode() -> bool:
    """Whether each visitor has a workspace of their own."""
    return os.environ.get("QVIZ_TEAM") == "1"


def is_loopback(host: str | None) -> bool:
    """Whether a host name or address means this machine alone."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_key(value: str | None) -> bool:
    """Whether a cookie's value has the form of a visitor's key."""
    return bool(value and re.fullmatch(r"[\w-]{43}", value, re.ASCII))


def refusal(request: HTTPConnection) -> str | None:
    """Why a request may not come in, if it may not."""
    headers = request.headers
    origin = headers.get("origin")
    if origin and origin.partition("://")[2] not in (headers.get("host"), headers.get("x-forwarded-host")):
        return "qviz does not answer requests from another site."
    if team_mode():
        return None
    # Following a link opens the dashboard in a tab of its own, where the other site can neither see nor act.
    followed = request.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed:
        return "qviz does not answer requests from another site."
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        host = None
    local = is_loopback(host) and is_loopback(request.client.host if request.client else None)
    if not local or any(name in headers for name in _PROXY_HEADERS):
        return "This qviz is personal, and answers only its own machine, with no proxy. To share it, use --team."
    return None


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if reason := refusal(request):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await PlainTextResponse(reason, 403)(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["x-frame-options"] = "SAMEORIGIN"
                # Only on the page itself, which comes first: parallel requests must not each get a new key.
                if team_mode() and headers.get("content-type", "").startswith("text/html"):
                    headers.append("set-cookie", _cookie(request))
                    headers["cache-control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_guarded)


def _cookie(request: HTTPConnection) -> str:
    known = request.cookies.get(COOKIE)
    key = known if is_key(known) else secrets.token_urlsafe(32)
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    cookie = f"{COOKIE}={key}; Path=/; Max-Age={_A_YEAR}; HttpOnly; SameSite=Lax"
    return f"{cookie}; Secure" if secure else cookie
