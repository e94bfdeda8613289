"""The whole product in a real browser."""

import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from qviz.resources import ROOT
from tests.browser.harness import PAGES, QVIZ, go_to, problems, settle, upload
from tests.planted import tastes


def sidebar(page):
    return page.get_by_test_id("stSidebarUserContent")


def model_in_view(page):
    box = sidebar(page).get_by_test_id("stSelectbox")
    return box.inner_text() + box.locator("input").input_value()


def assert_drawn(page):
    page.locator(".js-plotly-plot .main-svg").first.wait_for()
    assert problems(page) == []


def fit_semantic(page):
    go_to(page, "Models")
    page.get_by_role("combobox", name="Model", exact=True).click()
    page.get_by_role("option", name="Semantic vectors").click()
    settle(page)
    page.get_by_role("button", name="Fit and bring into view").click()
    settle(page)
    assert "Semantic vectors" in model_in_view(page)


@pytest.fixture
def ratings(tmp_path):
    def write(name, n_users):
        tastes(n_users, 40).ratings.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def test_files_on_the_command_line_then_an_upload_and_two_models_on_every_page(serve, visit, datasets):
    server = serve(datasets / "ml-100k")
    page = visit(f"{server.url}/clusters")  # a deep link, on a fresh server
    assert "100,000 ratings, 943 users" in sidebar(page).inner_text()
    assert_drawn(page)
    upload(page, *(datasets / "food-world-cup").glob("*.csv"))
    assert "23,943 ratings, 1,276 users, 40 items" in sidebar(page).inner_text()
    for prepare in (lambda page: None, fit_semantic):
        prepare(page)
        for name in PAGES:
            go_to(page, name)
            assert_drawn(page)


def test_work_survives_a_bad_upload_a_reload_and_a_restart(serve, visit, ratings, tmp_path):
    server = serve()
    page = visit(f"{server.url}/data")
    upload(page, ratings("mine.csv", 90))
    fit_semantic(page)
    (tmp_path / "junk.csv").write_bytes(bytes(range(256)) * 9)
    upload(page, tmp_path / "junk.csv")
    assert "junk.csv" in problems(page)[0]

    def assert_mine(page):
        assert "90 users" in sidebar(page).inner_text()
        assert "Semantic vectors" in model_in_view(page)

    assert_mine(page)
    page.reload()
    settle(page)
    assert_mine(page)
    page.close()
    server.stop()
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("model-*.qviz")}
    server.start()
    page = visit(server.url)
    assert_mine(page)
    assert_drawn(page)
    assert len(saved) >= 2
    assert saved == {path: path.stat().st_mtime_ns for path in saved}  # reopened, not fitted again


def test_two_team_visitors_cannot_reach_each_others_work(serve, visit, ratings):
    server = serve("--team")
    first = visit(f"{server.url}/data")
    upload(first, ratings("secret plans.csv", 90))
    go_to(first, "Map")
    (key,) = (cookie["value"] for cookie in first.context.cookies() if cookie["name"] == "qviz_visitor")
    assert key not in first.url + first.evaluate("document.cookie") + first.content()

    second = visit(first.url)
    assert "not in your workspace" in problems(second)[0]
    assert second.locator(".qviz-map").count() == 0
    upload(second, ratings("other.csv", 70))
    second.get_by_role("tab", name="Saved work").click()
    settle(second)
    assert "70 users" in second.inner_text("body")
    assert "secret" not in second.inner_text("body")
    first.reload()
    settle(first)
    assert "secret plans" in sidebar(first).inner_text()


def test_movielens_is_one_click_away_and_says_when_it_is_not(serve, visit, ratings, tmp_path):
    with zipfile.ZipFile(tmp_path / "ml-latest-small.zip", "w") as archive:
        archive.write(ratings("ratings.csv", 77), "ml-latest-small/ratings.csv")
    mirror = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=mirror.serve_forever, daemon=True).start()
    env = {"QVIZ_MOVIELENS_URL": f"http://127.0.0.1:{mirror.server_port}", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    page = visit(f"{serve(env=env).url}/data")
    page.get_by_role("tab", name="Sample data").click()
    page.get_by_text("Acknowledge the data").wait_for()
    page.get_by_role("button", name="Download from GroupLens").click()
    sidebar(page).get_by_text("77 users").wait_for()
    mirror.shutdown()
    mirror.server_close()
    page.get_by_label("Set", exact=True).click()
    page.get_by_role("option", name="MovieLens 1M").click()
    settle(page)
    page.get_by_role("button", name="Download from GroupLens").click()
    page.get_by_text("may be offline").wait_for()


def test_streamlit_run_has_the_same_safe_defaults(serve, visit):
    command = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true"]
    server = serve(command=command, port_flag="--server.port", cwd=ROOT)
    page = visit(f"{server.url}/hashing")
    assert_drawn(page)
    assert "simulated" in sidebar(page).inner_text()
    assert {link.laddr.ip for link in psutil.Process(server.process.pid).net_connections()} == {"127.0.0.1"}
    assert page.request.get(server.url, headers={"X-Forwarded-For": "203.0.113.7"}).status == 403


def test_a_wheel_shows_the_same_pages_theme_and_demo(serve, visit, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    code = "import qviz.cli, qviz.resources as r; assert r.ROOT.name == '_app'; qviz.cli.main()"
    env = {"PYTHONPATH": os.fspath(tmp_path / "site")}
    page = visit(
        f"{serve(command=[sys.executable, '-c', code, '--no-browser'], env=env).url}/data", color_scheme="dark"
    )
    assert_drawn(page)
    assert page.get_by_test_id("stSidebarNavLink").count() == len(PAGES)
    assert "Dishes" in sidebar(page).inner_text()
    assert page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).backgroundColor") == "rgb(18, 22, 29)"


def test_the_command_opens_a_browser_once_the_port_answers(serve, tmp_path):
    script, seen = tmp_path / "browser.py", tmp_path / "seen"
    script.write_text(
        "import http.client, pathlib, sys\n"
        "link = http.client.HTTPConnection(sys.argv[1].removeprefix('http://'))\n"
        "link.request('GET', '/')\n"
        "pathlib.Path('status').write_text(f'{sys.argv[1]} {link.getresponse().status}')\n"
        f"pathlib.Path('status').rename({str(seen)!r})\n"
    )
    server = serve(command=QVIZ, env={"BROWSER": f"{sys.executable} {script} %s"})
    deadline = time.monotonic() + 60
    while not seen.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert seen.read_text() == f"{server.url} 200"
