"""Every feature through the Python call, the command and the page, with peak memory.

    python benchmarks/features.py [SHAPE...] [--only python|command|page|start]

Each measurement starts a new process, with the kernels already compiled; only the first start compiles them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.browser.harness import CHROMIUM, FLAGS, PAGES, QVIZ, Server, go_to, problems, settle

SIMULATED = {
    "1M": (7_000, 3_000, 1_000_000),
    "10M": (70_000, 30_000, 10_000_000),
    "40 items": (200_000, 40, 2_000_000),
    "100k items": (300, 110_000, 2_000_000),
    "25M": (160_000, 60_000, 25_000_000),
}
USUAL = ["demo", "ML-1M", "1M", "10M", "40 items", "100k items"]
FILES = Path(tempfile.gettempdir()) / "qviz-benchmark"
MAP = '.qviz-map[aria-busy="false"]'


def files_of(shape):
    """The shape's files, written on first use."""
    from common import DATASETS, simulated

    import qviz

    if shape == "ML-1M":
        return sorted((DATASETS / "ml-1m").glob("*.dat"))
    ratings, tags = FILES / shape / "ratings.csv", FILES / shape / "tags.csv"
    if not tags.exists():
        ratings.parent.mkdir(parents=True, exist_ok=True)
        data = qviz.demo() if shape == "demo" else simulated(*SIMULATED[shape])
        data.ratings.to_csv(ratings, index=False, float_format="%g")
        data.item_tags.to_csv(tags, index=False)
    return [ratings, tags]


def peak(pid):
    """The most memory that a running process has held (Linux)."""
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return f"{int(line.split()[1]) / 2**20:.2f} GB"


def python_steps(files):
    import qviz
    from qviz.clustering import clusters, validity
    from qviz.hashing import experiments
    from qviz.maps import scene
    from qviz.recommend import explanations
    from qviz.recommend.person import Person
    from qviz.report.document import render

    results = {}

    def step(name, call):
        started = time.perf_counter()
        result = call()
        results[name] = time.perf_counter() - started
        return result

    scene.scene(qviz.fit(qviz.demo()))  # loads the libraries and kernels
    data = step("read", lambda: qviz.read(files))
    model = step("fit, ranking", lambda: qviz.fit(data))
    step("clusters", lambda: clusters.find_clusters(model))
    step("map", lambda: scene.scene(model))
    results["file to map"], results["file to map, peak"] = sum(results.values()), peak(os.getpid())
    step("segments", lambda: clusters.find_clusters(model, "users"))
    step("tag tree", lambda: qviz.tag_tree(model, data).table)
    step("hashing", lambda: experiments.recall_curves(model))
    step("cluster test", lambda: validity.validity(model))
    step("one person, with reasons", lambda: explanations.advise(model, Person.fitted(model, 0)))
    step("top 10 for everyone", model.recommend)
    with tempfile.TemporaryDirectory() as folder:
        step("save and load", lambda: (qviz.save(f"{folder}/a.qviz", data, model), qviz.load(f"{folder}/a.qviz")))
    step("fit, rating", lambda: qviz.fit(data, goal="rating"))
    step("fit, distribution", lambda: qviz.fit(data, goal="distribution"))
    step("fit, semantic", lambda: qviz.fit(data, "semantic"))
    step("leaderboard", lambda: qviz.evaluate(data))
    step("report", lambda: render(model))
    return results | {"peak": peak(os.getpid())}


def redraws(files):
    """The server's time for a page that it has drawn before, through Streamlit's test runner."""
    from streamlit.testing.v1 import AppTest

    from qviz.reading import Options
    from qviz.resources import ROOT
    from qviz.storage.opening import open_sources
    from qviz.storage.workspace import Workspace
    from qviz.ui.frame import page_path

    opened = open_sources(files, Options())
    Workspace.personal().set_view(opened.keep_in(Workspace.personal()))
    tab, times = AppTest.from_file(ROOT / "tests/pages/entry.py", default_timeout=600), {}
    for name in PAGES:
        tab.switch_page(page_path(name.lower())).run()
        while tab.get("progress"):
            time.sleep(0.5)
            tab.run()
        runs = []
        for _ in range(3):
            started = time.perf_counter()
            tab.run()
            runs.append(time.perf_counter() - started)
        times[name] = sorted(runs)[1]
    slowest = max(times, key=times.get)
    return {"slowest redraw": f"{1000 * times[slowest]:.0f} ms ({slowest})"}


def in_a_process(function, files):
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, __file__, "--run", function.__name__, *map(str, files)]
        done = subprocess.run(command, env={**os.environ, "QVIZ_HOME": home}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def through_the_command(files):
    results, largest = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        saved, out = f"{folder}/work.qviz", ["--out", f"{folder}/out"]
        runs = {
            "inspect": files,
            "fit": [*files, "--out", saved],
            "evaluate": files,
            "recommend": [saved, *out],
            "report": [saved, *out],
        }
        for name, arguments in runs.items():
            started = time.perf_counter()
            process = psutil.Popen([*QVIZ, name, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                largest = max(largest, process.memory_info().rss)
                time.sleep(0.02)
            results[name] = "failed" if process.returncode else time.perf_counter() - started
    return results | {"peak": f"{largest / 2**30:.2f} GB"}


def through_the_page(browser, files):
    with tempfile.TemporaryDirectory() as home:
        server, page = Server(home), browser.new_page(viewport={"width": 1280, "height": 720})
        try:
            page.set_default_timeout(600_000)
            page.goto(f"{server.url}/data")
            settle(page)
            started = time.perf_counter()
            page.locator('input[type="file"]').set_input_files(files)
            page.get_by_test_id("stSidebarUserContent").get_by_text("Dishes of the world").wait_for(state="detached")
            page.get_by_test_id("stSidebarNav").get_by_role("link", name="Map").click()
            page.locator(MAP).first.wait_for()
            results = {"upload to map": time.perf_counter() - started, "upload to map, peak": peak(server.process.pid)}
            for name in (name for name in PAGES if name != "Map"):
                started = time.perf_counter()
                go_to(page, name)
                results[f"{name}, first visit"] = "failed" if problems(page) else time.perf_counter() - started - 0.4
            results["peak"] = peak(server.process.pid)
        finally:
            page.close()
            server.stop()
    return results | in_a_process(redraws, files)


def starts(browser):
    """From the command to the picture, with the browser on the same cores. Later starts are the median of five."""
    results, context = defaultdict(list), browser.new_context(viewport={"width": 1280, "height": 720})
    with tempfile.TemporaryDirectory() as home:
        for name in ("first start", *["later start"] * 5):
            page = context.new_page()
            started, server = time.perf_counter(), Server(home, env={"NUMBA_CACHE_DIR": f"{home}/kernels"})
            try:
                page.goto(server.url)
                page.locator(".qviz-header").wait_for()
                results[f"{name}, page"].append(time.perf_counter() - started)
                page.locator(MAP).first.wait_for(timeout=120_000)
                results[f"{name}, map"].append(time.perf_counter() - started)
                settle(page)
            finally:
                page.close()
                server.stop()
    started = time.perf_counter()
    subprocess.run([*QVIZ, "--help"], check=True, capture_output=True)
    return {name: median(times) for name, times in results.items()} | {"qviz --help": time.perf_counter() - started}


def main():
    from common import machine, print_table
    from playwright.sync_api import sync_playwright

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=USUAL, help=f"any of {[*USUAL, '25M']}")
    parser.add_argument("--only", choices=["python", "command", "page", "start"])
    arguments = parser.parse_args()
    print(machine())
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        ways = {
            "python": lambda shape: in_a_process(python_steps, files_of(shape)),
            "command": lambda shape: through_the_command(files_of(shape)),
            "page": lambda shape: through_the_page(browser, files_of(shape)),
            "start": lambda shape: starts(browser),
        }
        for way in [arguments.only] if arguments.only else ways:
            columns = {shape: ways[way](shape) for shape in (["demo"] if way == "start" else arguments.shapes)}
            rows = [[name, *(column[name] for column in columns.values())] for name in next(iter(columns.values()))]
            print_table(
                [[cell if isinstance(cell, str) else f"{cell:.2f}" for cell in row] for row in rows],
                [f"{way.title()} (seconds)", *columns],
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        print(json.dumps(globals()[sys.argv[2]]([Path(name) for name in sys.argv[3:]])))
    else:
        main()
