"""Five team visitors upload, fit and explore at once, on loopback: python benchmarks/load.py [MINUTES]

Each visitor's item names carry their own mark, so a page that shows another's mark has mixed results up. One
visitor also closes their tab in the middle of each fit.
"""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from common import machine, print_table, simulated
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.browser.harness import CHROMIUM, FLAGS, PAGES, Server, go_to, problems, settle

VISITORS = 5


def visit(number, url, folder, until):
    tally, marks = Counter(), [f"Mark{other}x" for other in range(VISITORS)]
    with sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_context()
        context.set_default_timeout(180_000)
        while time.monotonic() < until:
            ratings = simulated(2000, 600, 100_000, seed=[number, tally["uploads"]]).ratings
            path = Path(folder, f"{marks[number]} {tally['uploads']}.csv")
            ratings.assign(item=marks[number] + ratings["item"]).to_csv(path, index=False)
            page = context.new_page()
            page.goto(f"{url}/data")
            settle(page)
            # On a busy machine the file is still on its way when the page looks idle, and leaving would drop it.
            page.locator('input[type="file"]').set_input_files(path)
            page.get_by_test_id("stSidebarUserContent").get_by_text(path.stem, exact=True).wait_for()
            tally["uploads"] += 1
            for name in PAGES:
                if time.monotonic() > until:
                    break
                go_to(page, name)
                text = page.inner_text("body")
                tally["pages"] += 1
                tally["errors"] += len(problems(page))
                tally["mix-ups"] += any(mark in text for mark in marks if mark != marks[number])
                tally["pages without their own data"] += path.stem not in text
            go_to(page, "Models")
            page.get_by_role("combobox", name="It should predict").click()
            page.get_by_role("option", name="The rating").click()
            settle(page)
            page.get_by_role("button", name="Fit and bring into view").click()
            if number:
                settle(page)
                tally["errors"] += len(problems(page))
            tally["further fits"] += 1
            page.close()
    return tally


def main():
    minutes = float(sys.argv[1]) if sys.argv[1:] else 10
    print(machine())
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(VISITORS) as pool:
        server, memory = Server(home, "--team"), []
        try:
            process, until = psutil.Process(server.process.pid), time.monotonic() + 60 * minutes
            visits = [pool.submit(visit, number, server.url, home, until) for number in range(VISITORS)]
            while time.monotonic() < until:
                time.sleep(6 * minutes)
                memory.append(f"{process.memory_info().rss / 2**30:.2f}")
            tally = sum((each.result() for each in visits), Counter())
            time.sleep(10)
            idle = process.cpu_percent(5)
        finally:
            server.stop()
        rows = [(name, tally[name]) for name in ("uploads", "further fits", "pages", "errors", "mix-ups")]
        rows += [("pages without their own data", tally["pages without their own data"])]
        rows += [
            ("tracebacks in the log", server.log.read_text().count("Traceback")),
            ("memory after each tenth of the time (GB)", ", ".join(memory)),
            ("processor use after everyone has left", f"{idle:.0f}%"),
        ]
        if "Traceback" in (log := server.log.read_text()):
            print(log, file=sys.stderr)
        print_table(rows, [f"{VISITORS} visitors, {minutes:g} minutes", "Measured"])


if __name__ == "__main__":
    main()
