"""A real qviz server on loopback, and a browser tab that knows when a page has finished."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

CHROMIUM = os.environ.get("QVIZ_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
MOCK_SITE = "http://mail.invalid/"  # a test answers for it inside the browser
FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
PAGES = ("Overview", "Data", "Models", "Map", "Clusters", "Hashing", "Tags", "Recommend")
QVIZ = [sys.executable, "-m", "qviz.cli"]


class Server:
    def __init__(self, home, *arguments, command=None, port_flag="--port", cwd=None, env=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        Path(home).mkdir(parents=True, exist_ok=True)
        self.log = Path(home) / "server.log"
        self.command = [*(command or [*QVIZ, "--no-browser"]), *map(str, arguments), port_flag, str(self.port)]
        self.options = {"cwd": cwd or home, "env": {**os.environ, "QVIZ_HOME": str(home), **(env or {})}}
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self):
        self.process.kill()
        self.process.wait()


IDLE = """() => {
    const app = document.querySelector('[data-testid="stApp"]');
    const idle = app?.dataset.testScriptState === 'notRunning' && document.querySelector('.qviz-header, .qviz-problem')
        && !document.querySelector(
            '[data-testid="stMain"] [data-testid="stProgress"], [data-testid="stSkeleton"], [data-stale="true"]');
    // Looks are counted rather than time, which also passes while a busy browser has messages waiting.
    window.idleLooks = idle ? (window.idleLooks ?? 0) + 1 : 0;
    return window.idleLooks > 8;
}"""


def settle(page):
    """Wait until the script has ended and no background work is shown."""
    page.evaluate("window.idleLooks = 0")
    page.wait_for_function(IDLE, timeout=120_000, polling=50)


def go_to(page, name):
    """Follow the sidebar's link to a page."""
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    page.locator(".qviz-header h1", has_text=name).wait_for()
    settle(page)


def upload(page, *paths):
    go_to(page, "Data")
    page.locator('input[type="file"]').set_input_files([str(path) for path in paths])
    page.wait_for_function("!document.querySelector('[data-testid=\"stFileChipIconSpinner\"]')")
    page.wait_for_timeout(500)
    settle(page)


def problems(page):
    return page.locator('.qviz-problem, [data-testid="stException"]').all_inner_texts()
