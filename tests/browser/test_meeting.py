"""What happens in front of an audience: the demo walk, the report, and names that look like code."""

import subprocess

import pandas as pd

from tests.browser.harness import PAGES, QVIZ, go_to, problems, settle
from tests.planted import tastes

NAMES = [
    "<b>bold</b>",
    "</script><script>window.hacked=1</script>",
    "![x](http://outside.invalid/x.png)",
    "$x$ **y** :smile:",
    "=1+1",
    '<img src="http://outside.invalid/y.png">',
]


def open_report(visit, path):
    page = visit(path.as_uri(), offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.reload()
    page.locator(".chart.map .names g.coarse").first.wait_for()
    charts = page.locator(".chart:not(.map)")
    assert charts.count() >= 5
    for chart in charts.all():
        chart.locator(".main-svg").first.wait_for()
        assert chart.locator("svg .trace, svg .annotation").count() > 0
    assert (requests, errors) == ([path.as_uri()], [])
    return page


def download(page, button, path):
    with page.expect_download() as started:
        button.click()
    started.value.save_as(path)
    return path


def test_the_demo_from_first_start_to_the_report(serve, visit, tmp_path):
    page = visit(serve().url)
    assert all(words in page.inner_text("body") for words in ("clusters", "within another", "simulated"))
    go_to(page, "Map")
    page.locator(".js-plotly-plot .main-svg").first.wait_for()
    go_to(page, "Recommend")
    page.get_by_role("tab", name="Try it yourself").click()
    settle(page)

    def state():
        point = page.locator(".st-key-you-map .js-plotly-plot").evaluate("plot => plot._fullData.at(-1).x[0]")
        return page.inner_text(".qviz-list"), point

    for slot, answer in enumerate(["Like", "Like", "Dislike", "Like", "Like"]):
        before = state()
        page.locator(f'[class*="st-key-{answer}-{slot}"] button:visible').click()
        settle(page)
        assert [now != was for now, was in zip(state(), before, strict=True)] == [True, True]
        assert answer == "Like" or "down from" in page.inner_text("body")
    go_to(page, "Overview")
    report = open_report(visit, download(page, page.get_by_role("button", name="Download report"), tmp_path / "r.html"))
    assert "The ratings are simulated" in report.inner_text("body")
    assert "Diner 0" not in report.content()


def test_the_report_of_a_million_ratings_is_small_and_needs_no_network(visit, datasets, tmp_path):
    subprocess.run([*QVIZ, "report", datasets / "ml-1m", "--out", tmp_path / "r.html"], check=True, capture_output=True)
    assert (tmp_path / "r.html").stat().st_size < 10**7
    assert "Film-Noir" in open_report(visit, tmp_path / "r.html").inner_text("body")


def test_names_that_look_like_code_stay_text(serve, visit, tmp_path):
    folder = tmp_path / "<i>data $x$"
    folder.mkdir()
    data = tastes(200, 48)
    data.ratings.assign(user="<u>" + data.ratings["user"]).to_csv(folder / "ratings.csv", index=False)
    titles = [f"{NAMES[n % len(NAMES)]} {n}" for n in range(data.n_items)]
    tags = [["<i>tag</i>", "$w$", "=tag()", "![t](t.png)"][n % 4] for n in range(data.n_items)]
    pd.DataFrame({"item": data.items.index, "title": titles, "genre": tags}).to_csv(folder / "items.csv", index=False)

    def assert_inert(page):
        assert page.evaluate("window.hacked") is None
        rendered = 'img[src*="png"], .katex annotation:text-matches("^[xw]$"), i:text("tag"), b:text-is("bold"), u'
        assert page.locator(rendered).count() == 0
        assert "&lt;" not in page.inner_text("body")

    page = visit(serve(folder).url)
    for name in PAGES:
        go_to(page, name)
        assert problems(page) == []
        assert_inert(page)
        assert folder.name in page.inner_text("body")
        if name in ("Overview", "Map", "Clusters", "Tags"):
            page.get_by_text("<i>tag</i>").filter(visible=True).first.wait_for(timeout=10_000)
    assert set(page.locator(".qviz-list b").all_inner_texts()) <= set(titles)
    history = pd.read_csv(download(page, page.locator(".st-key-person-history-csv button:visible"), tmp_path / "h.csv"))
    assert set(history["Item"]) <= {"'" * title.startswith("=") + title for title in titles}

    go_to(page, "Overview")
    report = open_report(visit, download(page, page.get_by_role("button", name="Download report"), tmp_path / "r.html"))
    assert_inert(report)
    assert all(name in report.inner_text("body") for name in (folder.name, NAMES[1], "<i>tag</i>"))
