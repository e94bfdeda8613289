"""The Map page in a real browser: the time to a drawn map, and what each click, search and filter costs.

    python benchmarks/map_page.py [points ...]      by default 300,000 and 1,000,000

The items are simulated: vectors in nested clusters, with names, a year, a maker and three ratings each. Bytes are all
that the browser receives, by websocket and HTTP. Server time is the processor time of the server's whole process.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import machine, print_table
from playwright.sync_api import sync_playwright

import qviz

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.harness import CHROMIUM, FLAGS, Server, problems, settle

DIMENSION = 32
IDLE = 0.06  # seconds of processor time in two seconds
MAP = "document.querySelector('.qviz-map').map"
REPEATS = 5


def simulated_model(points):
    """Twenty kinds of item, each of ten makers."""
    rng, items = np.random.default_rng(0), np.arange(points)
    maker = rng.integers(200, size=points)
    centres = rng.normal(size=(20, DIMENSION)).repeat(10, axis=0) + 0.6 * rng.normal(size=(200, DIMENSION))
    vectors = (centres[maker] + 0.55 * rng.normal(size=(points, DIMENSION))).astype(np.float32)
    users = maker.repeat(3) // 10 * 1500 + np.tile([0, 500, 1000], points) + rng.integers(500, size=3 * points)
    catalogue = {
        "item": items,
        "title": [f"Product {item} of line {item % 997}" for item in items],
        "genres": [f"Kind {number // 10}" for number in maker],
        "year": rng.integers(1970, 2025, points),
        "maker": [f"Maker {number}" for number in maker],
    }
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(catalogue).to_csv(f"{folder}/items.csv", index=False)
        ratings = pd.DataFrame({"user": users, "item": items.repeat(3), "rating": rng.integers(1, 6, 3 * points)})
        ratings.to_csv(f"{folder}/ratings.csv", index=False)
        data = qviz.read(folder)
    return qviz.from_vectors(pd.DataFrame(vectors, items), data=data)


class Meter:
    """Counts what a tab receives, and times its server."""

    def __init__(self, page, server):
        self.page, self.process, self.bytes = page, psutil.Process(server.process.pid), 0
        self.session = page.context.new_cdp_session(page)
        self.session.send("Network.enable")
        self.session.on("Network.loadingFinished", lambda event: self.count(event["encodedDataLength"]))
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: self.count(len(frame))))

    def count(self, size):
        self.bytes += size

    def used(self):
        return sum(self.process.cpu_times()[:2])

    def wait_for_idle(self):
        """The page goes on to find the users' segments, while a visitor is still looking at the map."""
        before = -1
        while self.used() - before > IDLE:
            before = self.used()
            self.page.wait_for_timeout(2000)

    def drawn(self):
        settle(self.page)
        self.page.locator('.qviz-map[aria-busy="false"]').wait_for()
        assert not problems(self.page), problems(self.page)

    def cost(self, action, changes_view=True):
        """The kilobytes and the server's seconds that an action takes."""
        address, received, used = self.page.url, self.bytes, self.used()
        action()
        if changes_view:
            self.page.wait_for_url(lambda now: now != address)
        self.drawn()
        return (self.bytes - received) / 1000, self.used() - used


def actions(page):
    """By name: what to do the n-th time, and whether that changes the view."""
    box, search = page.locator(".qviz-map").bounding_box(), page.get_by_placeholder("Search names")

    def click(turn):
        # A point in the open, where no name would take the click.
        place = page.evaluate(
            f"""turn => {{
                const {{ picture, view, names }} = {MAP};
                const clear = ([x, y]) => names.every(name => Math.hypot(name.x - x, name.y - y) > name.width);
                return Array.from({{ length: 500 }}, (_, rank) => view.toScreen(picture.x[rank], picture.y[rank]))
                    .filter(clear)[turn];
            }}""",
            turn,
        )
        page.mouse.click(box["x"] + place[0], box["y"] + place[1])

    def zoom(turn):
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.mouse.wheel(0, 300 if turn % 2 else -300)

    def lasso(turn):
        page.get_by_role("button", name="Reset view").click()
        page.get_by_role("button", name="Lasso").click()
        page.locator('.qviz-map[aria-busy="false"]').wait_for()
        page.mouse.move(box["x"] + 20, box["y"] + 20)
        page.mouse.down()
        for across, down in ((0.4 + turn / 10, 0.03), (0.4 + turn / 10, 0.9), (0.03, 0.9)):
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
            page.wait_for_timeout(150)
        page.mouse.up()

    def narrow(turn):
        link = f"{page.url.partition('?')[0]}?{start}&items.Year={1980 + 5 * turn}..{2000 + 5 * turn}"
        page.evaluate(
            "link => { history.pushState(null, '', link); dispatchEvent(new PopStateEvent('popstate')); }", link
        )

    start = page.url.partition("?")[2]
    return {
        "Hover and zoom": (zoom, False),
        "Click a point": (click, True),
        "Search, one hit": (lambda turn: search.fill(f"Product {123_456 + turn}"), True),
        "Search, a twentieth of all": (lambda turn: search.fill(f"Kind {10 + turn}"), True),
        "Lasso, about half of all": (lasso, True),
        "Filter on a year": (narrow, True),
    }


def measure(browser, path):
    with tempfile.TemporaryDirectory() as home:
        started, server = time.perf_counter(), Server(home, path)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        try:
            page.set_default_timeout(900_000)
            meter = Meter(page, server)
            page.goto(f"{server.url}/map")
            page.locator('.qviz-map[aria-busy="false"], .qviz-problem').first.wait_for()
            assert not problems(page), server.log.read_text()
            seconds = time.perf_counter() - started
            peak = Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            print(
                f"From the command to the drawn map: {seconds:.0f} s ({meter.used():.0f} s of processor time),", end=" "
            )
            print(f"{int(peak) / 2**20:.2f} GB,", end=" ")
            print(f"{meter.bytes / 1e6:.1f} MB received, {page.evaluate(f'{MAP}.picture.drawn'):,} points.")
            used = meter.used()
            meter.wait_for_idle()
            print(f"The server then works on for {meter.used() - used:.1f} s of processor time.")
            drawing = (
                f"async () => {{ const t = performance.now(); await {MAP}.draw(); return performance.now() - t; }}"
            )
            print(f"The browser draws it again in {np.median([page.evaluate(drawing) for _ in range(5)]):.0f} ms.")
            print(f"A reload receives {meter.cost(page.reload, False)[0]:.0f} KB.")
            rows = []
            for name, (action, changes_view) in actions(page).items():
                costs = np.array([meter.cost(lambda: action(turn), changes_view) for turn in range(REPEATS + 1)])  # noqa: B023
                times = (costs[0, 1], np.median(costs[1:, 1]), costs[1:, 1].max())
                rows.append((name, f"{costs[:, 0].max():.0f} KB", *(f"{each:.2f} s" for each in times)))
            print_table(rows, ["Action", "Most received", "Server, first time", "Then, median", "Slowest"])
        finally:
            page.close()
            server.stop()


if __name__ == "__main__":
    print(machine())
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        for points in map(int, sys.argv[1:] or (300_000, 1_000_000)):
            print(f"\n{points:,} points")
            model = simulated_model(points)
            qviz.save(f"{folder}/model.qviz", model.data, model)
            del model
            measure(chromium, f"{folder}/model.qviz")
