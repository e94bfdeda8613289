import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import uniform_filter

import qviz
from tests.browser.harness import go_to, problems, settle

MAP = "document.querySelector('.qviz-map').map"
BOUNDS = "JSON.parse(document.querySelector('.qviz-map').dataset.bounds)"
# The dots as Plotly has them, in the page's pixels.
DOTS = f"""() => {{
    const {{ plot, picture }} = {MAP}, box = plot.getBoundingClientRect(), {{ xaxis, yaxis }} = plot._fullLayout;
    return plot.data.filter(trace => trace.customdata).flatMap(trace => Array.from(trace.customdata, (rank, at) => ({{
        name: picture.fullNames[rank], bright: trace.marker.opacity > 0.5, type: trace.type,
        x: box.x + xaxis.l2p(trace.x[at]), y: box.y + yaxis.l2p(trace.y[at]),
    }})));
}}"""
# A line of text's own box has room for accents above and below, which its neighbours may share.
NAMES = """groups => groups.map(group => {
    const { left, right, top, bottom } = group.getBoundingClientRect();
    const spare = 0.2 * group.firstChild.getAttribute('font-size');
    return { kind: group.classList[0], text: group.textContent, left, right, top: top + spare, bottom: bottom - spare };
})"""
BLUR = """async ([grid, columns, rows]) => {
    const { blur } = await window.qvizMapScript;
    return [...blur(Float32Array.from(grid), columns, rows, 2)];
}"""
NO_WEBGL = """const usual = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) { return /webgl/.test(kind) ? null : usual.call(this, kind, ...rest); };"""  # noqa: E501


def drawn(page):
    settle(page)
    assert not problems(page)
    page.locator('.qviz-map[aria-busy="false"]').wait_for()
    assert page.locator(".qviz-map .fault").is_hidden()
    return page


def dots(page):
    return pd.DataFrame(page.evaluate(DOTS)).set_index("name")


def clear_names(page):
    """The names on the map, none of which may overlap another."""
    names = page.locator(".qviz-map .names g").evaluate_all(NAMES)
    for a, b in combinations(names, 2):
        ends = (("left", "right"), ("top", "bottom"))
        assert min(min(a[high], b[high]) - max(a[low], b[low]) for low, high in ends) < 1, (a, b)
    return pd.DataFrame(names)


def lasso(page, left, top, right, bottom):
    page.get_by_role("button", name="Lasso").click()
    page.wait_for_function(f"{MAP}.plot.layout.dragmode === 'lasso'")
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top + 2)):
        page.mouse.move(*corner)
        page.wait_for_timeout(80)
    page.mouse.up()
    page.locator(".qviz-title", has_text="items selected").wait_for()
    drawn(page)


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path()


def test_names_keys_search_click_lasso_recolour_and_saving(demo_url, visit):
    page = drawn(visit(demo_url + "/map"))
    home, far = page.evaluate(BOUNDS), clear_names(page)
    assert (far["kind"] == "coarse").sum() == page.get_by_role("group", name="Select a cluster").locator(
        "button"
    ).count()
    assert "fine" not in set(far["kind"])

    # Pointing, zooming and the keys ask nothing of the server.
    runs = page.evaluate(f"{MAP}.wanted"), page.url
    name = far[far["kind"] == "coarse"].iloc[0]
    page.mouse.move((name.left + name.right) / 2, (name.top + name.bottom) / 2)
    page.wait_for_function(f"{MAP}.frame.pointed")
    assert 0.03 < dots(drawn(page))["bright"].mean() < 0.3
    page.mouse.move(0, 0)
    page.locator(".qviz-map .stage").focus()
    page.wait_for_function(f"!{MAP}.frame.pointed")
    page.keyboard.press("n")
    assert 0.03 < dots(drawn(page))["bright"].mean() < 0.3
    for key in "++":
        page.keyboard.press(key)
    near = clear_names(drawn(page))
    assert "fine" in set(near["kind"])
    assert (near["kind"] == "point").sum() > (far["kind"] == "point").sum()
    assert (page.evaluate(f"{MAP}.wanted"), page.url) == runs

    # The script's blur against scipy's.
    grid = np.zeros((15, 19))
    grid[7, 8], grid[8, 11] = 1, 3
    blurred = page.evaluate(BLUR, [grid.ravel().tolist(), 19, 15])
    for _ in range(3):
        grid = uniform_filter(grid, 5, mode="constant")
    np.testing.assert_allclose(np.reshape(blurred, grid.shape), grid, atol=1e-6)

    page.get_by_placeholder("Search names").fill("sushi")
    page.get_by_text("found for “sushi”").wait_for()
    every, names = dots(drawn(page)), clear_names(page)
    left, right, _, _ = page.evaluate(BOUNDS)
    assert right - left < 0.7 * (home[1] - home[0])
    assert all("sushi" in name.lower() for name in every.index[every["bright"]])
    assert "Sushi" in set(names["text"])
    x, y = every.loc["Sushi", ["x", "y"]]
    assert not ((names.left < x) & (x < names.right) & (names.top < y) & (y < names.bottom)).any()

    # A click beside a hit opens the hit, on the side of its nearest neighbour too.
    towards = every.loc[~every["bright"], ["x", "y"]].to_numpy(float) - (x, y)
    towards = towards[np.linalg.norm(towards, axis=1).argmin()]
    page.mouse.click(*((x, y) + towards * min(1, 12 / np.linalg.norm(towards))))
    page.locator(".qviz-title").get_by_text("Sushi", exact=True).wait_for()
    assert drawn(page).evaluate(f"{MAP}.plot.data.find(trace => trace.mode === 'lines').x.length") == 20
    card = page.url

    close = page.evaluate(BOUNDS)
    lasso(page, x - 70, y - 50, x + 70, y + 50)
    assert page.evaluate(BOUNDS) == close
    every = dots(page)
    beyond = np.maximum(abs(every["x"] - x) - 70, abs(every["y"] - y) - 50)
    assert every["bright"][beyond < -2].all()
    assert not every["bright"][beyond > 2].any()
    heading = page.get_by_text(f"{every['bright'].sum()} items selected").first

    zoomed = page.evaluate(BOUNDS)
    page.get_by_role("combobox", name="Colour by").click()
    page.get_by_role("option", name="Tag", exact=True).click()
    page.locator(".qviz-map .legend").first.wait_for()
    assert drawn(page).evaluate(BOUNDS) == pytest.approx(zoomed)

    assert max(Image.open(saved(page, "PNG")).size) == 4000
    vectors = ElementTree.parse(saved(page, "SVG"))
    assert set(clear_names(page).query("kind == 'point'")["text"]) <= set(vectors.getroot().itertext())

    go_to(page, "Clusters")
    assert heading.is_visible()

    # Among few points, no name hides one.
    page.goto(demo_url + "/map?items.Tags=Japanese&alone=on")
    every, names = dots(drawn(page)), clear_names(page)
    assert (names["kind"] == "point").sum() > len(every) / 2
    for x, y in every[["x", "y"]].to_numpy():
        assert not ((names.left < x) & (x < names.right) & (names.top < y) & (y < names.bottom)).any()
    assert drawn(visit(card)).locator(".qviz-title").get_by_text("Sushi", exact=True).is_visible()


def test_a_large_map_under_a_path_is_sent_once_and_lassoed_whole_with_or_without_webgl(serve, visit, tmp_path):
    rng, count = np.random.default_rng(0), 16_000
    vectors = rng.normal(size=(count, 3)) + 3 * np.eye(3)[np.arange(count) % 3]
    data = qviz.read(pd.DataFrame({"user": np.arange(count) % 30, "item": np.arange(count), "rating": 5}))
    model = qviz.from_vectors(pd.DataFrame(vectors), data=data)
    qviz.save(tmp_path / "large.qviz", model.data, model)
    server = serve(tmp_path / "large.qviz", env={"STREAMLIT_SERVER_BASE_URL_PATH": "team/qviz"})
    page = drawn(visit(server.url + "/team/qviz/map?layout=classical"))
    every = dots(page)
    assert (set(every["type"]), len(every) < count) == ({"scattergl"}, True)

    page.add_init_script(NO_WEBGL)
    page.reload()
    assert set(dots(drawn(page))["type"]) == {"scatter"}
    box = page.locator(".qviz-map").bounding_box()
    lasso(page, box["x"] + 4, box["y"] + 4, box["x"] + box["width"] - 4, box["y"] + box["height"] - 4)
    assert page.get_by_text(re.compile(f"^{count:,} items selected")).first.is_visible()
    sizes = page.evaluate("performance.getEntriesByType('resource').map(each => [each.name, each.transferSize])")
    ours = [size for name, size in sizes if "/qviz/files/" in name]
    assert len(ours) > 5
    assert sum(ours) < 5000

    page.locator(".qviz-map .stage").focus()
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("map_item="))
