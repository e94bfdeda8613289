import pytest
from starlette.responses import HTMLResponse

from qviz.ui.server.guard import COOKIE, Guard

LOCAL = {"host": "localhost:8501"}


def ask(headers, client="127.0.0.1", kind="http"):
    """The first message that the guard, in front of a stand-in page, sends back."""
    sent = []

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "method": "GET", "scheme": "http", "headers": pairs, "client": (client, 1)}
    with pytest.raises(StopIteration):  # nothing here waits, so it needs no event loop
        Guard(HTMLResponse("page"))(scope, None, send).send(None)
    return {**sent[0], **{name.decode(): value.decode() for name, value in sent[0].get("headers", ())}}


@pytest.fixture
def team(monkeypatch):
    monkeypatch.setenv("QVIZ_TEAM", "1")


@pytest.mark.parametrize(
    "headers",
    [
        LOCAL,
        {"host": "[::1]:8501"},
        {**LOCAL, "origin": "http://localhost:8501", "sec-fetch-site": "same-origin"},
        {**LOCAL, "sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_the_personal_mode_admits_its_own_browser(headers):
    answer = ask(headers)
    assert answer["status"] == 200
    assert "set-cookie" not in answer


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "[broken"},
        {},
        {**LOCAL, "x-forwarded-for": "203.0.113.7"},
        {**LOCAL, "forwarded": "for=203.0.113.7"},
        {**LOCAL, "origin": "https://other.example"},
        {**LOCAL, "origin": "http://localhost:3000"},
        {**LOCAL, "origin": "null"},
        {**LOCAL, "sec-fetch-site": "cross-site"},
        {**LOCAL, "sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_the_personal_mode_refuses_proxies_and_other_sites(headers):
    assert ask(headers)["status"] == 403
    assert ask(headers, kind="websocket")["type"] == "websocket.close"


def test_the_personal_mode_refuses_other_machines():
    assert ask(LOCAL, client="203.0.113.7")["status"] == 403


def test_a_team_visitor_gets_a_private_key_and_keeps_it(team):
    proxied = {"host": "qviz.example", "x-forwarded-proto": "https"}
    first, second = (ask(proxied, "203.0.113.7")["set-cookie"] for _ in range(2))
    assert first != second
    assert all(flag in first for flag in ("HttpOnly", "SameSite=Lax", "Secure"))
    assert ask({**proxied, "cookie": first.split(";")[0]})["set-cookie"] == first
    assert "weak" not in ask({**proxied, "cookie": f"{COOKIE}=weak"})["set-cookie"]


def test_a_team_server_still_refuses_other_sites(team):
    assert ask({"host": "qviz.example", "origin": "https://other.example"})["status"] == 403
