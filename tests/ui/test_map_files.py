"""Who may fetch the parts of a map."""

import zlib

import pytest
from starlette.requests import Request

from qviz.maps.parcels import Parcel
from qviz.ui.server import guard, map_files

OWNER, OTHER = "a" * 43, "b" * 43


def fetch(digest, cookie=None):
    headers = [(b"cookie", f"{guard.COOKIE}={cookie}".encode())] if cookie else []
    return map_files.route("").endpoint(
        Request({"type": "http", "headers": headers, "path_params": {"digest": digest}})
    )


def test_in_a_team_only_its_visitor_gets_a_parcel_and_only_while_a_tab_holds_it(monkeypatch):
    monkeypatch.setenv("QVIZ_TEAM", "1")
    held = map_files.offer(Parcel.of_json(["A secret name"]), OWNER)
    digest, answer = held.digest, fetch(held.digest, OWNER)
    assert zlib.decompress(answer.body) == b'["A secret name"]'
    assert answer.headers["cache-control"].startswith("private")
    assert [fetch(digest, cookie).status_code for cookie in (OTHER, None)] == [404, 404]
    assert fetch(map_files.scripts()["map"].digest).status_code == 200

    second_tab = map_files.offer(Parcel.of_json(["A secret name"]), OWNER)
    del held
    assert fetch(digest, OWNER).status_code == 200
    del second_tab
    assert fetch(digest, OWNER).status_code == 404


@pytest.mark.parametrize(("base", "path"), [("", "/qviz/files/{digest}"), ("/a/b/", "/a/b/qviz/files/{digest}")])
def test_the_files_lie_under_the_servers_base_path(base, path):
    assert map_files.route(base).path == path
