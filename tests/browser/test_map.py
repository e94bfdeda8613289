import numpy as np
import pandas as pd
import pytest

from tests.browser.harness import go_to, problems, settle

PLOT = "document.querySelector('.qviz-map .plot')"
RANGES = f"[...{PLOT}.layout.xaxis.range, ...{PLOT}.layout.yaxis.range]"
COLOURED = f"{PLOT}._fullData.filter(trace => trace.name && trace.customdata).flatMap(trace => [...trace.text])"


def drawn(page):
    settle(page)
    page.wait_for_function(f"{PLOT}?.ariaLabel && {PLOT}.layout.annotations?.length")
    page.evaluate(f"{PLOT}.parentNode.parentNode.qvizMap.queue")
    assert not problems(page)
    return page


def on_screen(page, name):
    """Where the point with this name is drawn."""
    return page.evaluate(
        f"""name => {{
            const plot = {PLOT}, box = plot.getBoundingClientRect(), {{ xaxis, yaxis }} = plot._fullLayout;
            const trace = plot._fullData.find(each => each.text?.includes(name)), at = trace.text.indexOf(name);
            return [box.x + xaxis.l2p(trace.x[at]), box.y + yaxis.l2p(trace.y[at])];
        }}""",
        name,
    )


def lasso(page, left, top, right, bottom):
    page.get_by_role("button", name="Lasso").first.click()
    page.wait_for_function(f"{PLOT}.layout.dragmode === 'lasso'")
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top + 2)):
        page.mouse.move(*corner)
        page.wait_for_timeout(80)
    page.mouse.up()
    page.locator(".qviz-title", has_text="items selected").wait_for()
    drawn(page)


def recolour(page, name):
    page.get_by_role("combobox", name="Colour by").click()
    page.get_by_role("option", name=name, exact=True).click()
    drawn(page)


def test_search_click_lasso_recolour_and_reload(demo_url, visit):
    page = drawn(visit(demo_url + "/map"))
    home = page.evaluate(RANGES)
    boxes = [note.bounding_box() for note in page.locator(".qviz-map .annotation .bg").all()]
    assert len(boxes) > 15
    for number, a in enumerate(boxes):
        for b in boxes[:number]:
            ends = (("x", "width"), ("y", "height"))
            assert min(min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) for at, size in ends) < 1

    page.get_by_placeholder("Search names and tags").fill("sushi")
    page.get_by_text("found for “sushi”").wait_for()
    lit = drawn(page).evaluate(COLOURED)
    assert "Sushi" in lit
    assert all("sushi" in name.lower() for name in lit)

    x, y = on_screen(page, "Sushi")
    page.mouse.move(x, y)
    page.locator(".qviz-map .hovertext").wait_for()
    page.mouse.click(x, y)
    page.locator(".qviz-title").get_by_text("Sushi", exact=True).wait_for()
    assert drawn(page).evaluate(f"{PLOT}._fullData.find(trace => trace.mode.includes('lines')).x.length") == 20
    card = page.url

    lasso(page, x - 40, y - 25, x + 40, y + 25)
    selected = page.evaluate(COLOURED)
    assert "Sushi" in selected
    assert all(abs(on_screen(page, name)[0] - x) < 42 for name in selected)
    heading = page.get_by_text(f"{len(selected)} items selected")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download these items").click()
    assert set(pd.read_csv(download.value.path())["Name"]) == set(selected)

    page.mouse.move(x, y)
    page.mouse.wheel(0, -400)
    page.wait_for_function(f"{PLOT}.layout.xaxis.range[0] > {home[0] + 0.01}")
    zoomed = drawn(page).evaluate(RANGES)
    recolour(page, "Tag")
    assert "colour=Tag" in page.url
    assert page.locator(".qviz-map .legend").is_visible()
    assert page.evaluate(RANGES) == pytest.approx(zoomed)
    assert heading.is_visible()

    link = page.url
    go_to(page, "Clusters")
    assert heading.is_visible()

    again = drawn(visit(link))
    assert again.locator(".qviz-map .legend").is_visible()
    assert again.evaluate(RANGES) == pytest.approx(home)
    assert drawn(visit(card)).locator(".qviz-title").get_by_text("Sushi", exact=True).is_visible()


def test_lassoing_100_000_points_keeps_the_connection(serve, visit, tmp_path):
    rng, items = np.random.default_rng(0), np.arange(100_000).repeat(3)
    users = items % 20 * 1500 + np.tile([0, 500, 1000], 100_000) + rng.integers(500, size=len(items))
    ratings = pd.DataFrame({"user": users, "item": items, "rating": rng.integers(3, 6, len(items))})
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    page = drawn(visit(serve(tmp_path / "ratings.csv").url + "/map?model=semantic,ranking,dimension:16"))
    box = page.locator(".qviz-map .plot").bounding_box()
    lasso(page, box["x"] + 4, box["y"] + 4, box["x"] + box["width"] - 4, box["y"] + box["height"] - 4)
    assert page.get_by_text("100,000 items selected").is_visible()
    page.get_by_role("button", name="Clear").click()
    page.get_by_text("Explore").wait_for()
    assert page.get_by_test_id("stApp").get_attribute("data-test-connection-state") == "CONNECTED"
