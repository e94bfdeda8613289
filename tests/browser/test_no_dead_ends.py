"""Faults that only a browser shows: stray clicks, typing, uploads under way, and small screens."""

import re

import pandas as pd

from tests.browser.harness import MOCK_SITE, go_to, problems, settle, upload
from tests.planted import tastes

OVERLAPS = """(selector) => {
  const boxes = [...document.querySelectorAll(selector)].map((node) => node.getBoundingClientRect());
  const share = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]) > 2;
  const overlap = (a, b) => share(a, b, 'left', 'right') && share(a, b, 'top', 'bottom');
  return [boxes.length, boxes.filter((a, n) => boxes.slice(0, n).some((b) => overlap(a, b))).length];
}"""


def test_a_second_click_on_delete_hits_nothing_and_a_failed_reading_is_seen(serve, visit, tmp_path):
    page = visit(serve().url)
    for name, users in (("first", 50), ("second", 60)):
        tastes(users, 40).ratings.to_csv(tmp_path / f"{name}.csv", index=False)
        upload(page, tmp_path / f"{name}.csv")
    page.get_by_role("tab", name="Reading and filters").click()
    page.get_by_label("Fewest ratings for a user").fill("999")
    page.get_by_role("button", name="Read again").click()
    button, error = page.get_by_role("button", name="Read again"), page.get_by_text("Nothing is left")
    error.wait_for()
    assert 0 < error.bounding_box()["y"] - button.bounding_box()["y"] < 150

    page.get_by_role("tab", name="Saved work").click()
    page.get_by_role("button", name="Delete").first.click()
    page.get_by_text("Delete “second” and its models?").wait_for()
    settle(page)
    box = page.get_by_role("button", name="Yes, delete it").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 10)
        settle(page)
    assert page.get_by_role("button", name="Yes, delete it").count() == 0
    assert page.locator('[class*="st-key-entry-"] .qviz-title').all_inner_texts() == ["first", "Dishes of the world"]


def test_an_upload_outlasts_a_change_of_page(serve, visit, tmp_path):
    tastes(90, 40).ratings.to_csv(tmp_path / "slow.csv", index=False)
    page, held = visit(f"{serve().url}/data"), []
    page.route(
        "**/upload_file/**", lambda route: held.append(route) if route.request.method == "PUT" else route.continue_()
    )
    page.locator('input[type="file"]').set_input_files(tmp_path / "slow.csv")
    go_to(page, "Map")
    assert page.get_by_text("slow.csv").is_visible()
    held[0].continue_()
    page.get_by_test_id("stSidebarUserContent").get_by_text("90 users").wait_for()


def test_typing_downloading_and_answering_on_recommend(demo_url, visit):
    page = visit(f"{demo_url}/recommend")
    box = page.get_by_role("combobox", name="User")
    for typed, shown in (("Diner 12 ", 0), ("diner 0012", 8)):
        box.fill(typed)
        box.press("Enter")
        settle(page)
        assert page.locator(".qviz-list li").count() == shown
    assert box.input_value() == "Diner 0012"
    for label, rows in (("Download this list", 8), ("Download lists for all", 8 * 3000)):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        table = pd.read_csv(download.value.path())
        assert (len(table), table["Rank"].max(), "Only with the tag" in table) == (rows, 8, True)
        assert table["Item"][table["User"] == "Diner 0012"].tolist() == page.locator(".qviz-list b").all_inner_texts()

    page.get_by_role("tab", name="Try it yourself").click()
    page.locator('[class*="st-key-Like-0"] button:visible').hover()
    page.wait_for_timeout(800)
    assert page.get_by_role("tooltip").count() == 0


def test_in_three_dimensions_a_drag_opens_no_card_and_a_click_does(demo_url, visit):
    page = visit(f"{demo_url}/map?three=on")
    page.locator('.qviz-map[aria-busy="false"]').wait_for()
    box = page.locator(".qviz-map .plot").bounding_box()

    def point_at_a_dot():
        for step in range(400):
            x, y = box["x"] + box["width"] * (0.4 + step % 20 / 60), box["y"] + box["height"] * (0.3 + step // 20 / 50)
            page.mouse.move(x, y)
            page.wait_for_timeout(60)
            if page.locator(".qviz-map .tip").is_visible():
                return x, y
        raise AssertionError("No dot was found.")

    x, y = point_at_a_dot()
    page.mouse.down()
    page.wait_for_timeout(400)
    page.mouse.move(x + 40, y + 10, steps=4)
    page.mouse.up()
    settle(page)
    assert "map_item" not in page.url
    page.mouse.click(*point_at_a_dot())
    page.wait_for_url(re.compile("map_item="))


def test_small_screens_cut_nothing_off_and_overlap_no_names(demo_url, visit):
    page = visit(f"{demo_url}/recommend?recommend_tab=Try+it+yourself")
    page.set_viewport_size({"width": 1024, "height": 768})
    settle(page)
    spilling = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1).length"
    assert page.locator('[class*="st-key-thumbs"], [data-testid="stButton"] button').evaluate_all(spilling) == 0
    page.set_viewport_size({"width": 390, "height": 800})
    for path, names in (("tags", ".st-key-tag-tree .bartext"), ("clusters", ".qviz-map .names g")):
        page.goto(f"{demo_url}/{path}")
        settle(page)
        page.locator(names).first.wait_for()
        count, overlapping = page.evaluate(OVERLAPS, names)
        assert (count > 10, overlapping, problems(page)) == (True, 0, [])


def test_a_link_on_another_site_opens_the_view(demo_url, visit):
    page = visit("about:blank")
    page.route(
        MOCK_SITE,
        lambda route: route.fulfill(body=f'<a href="{demo_url}/tags">Look</a>', content_type="text/html"),
    )
    page.goto(MOCK_SITE)
    page.get_by_text("Look").click()
    page.get_by_text("within another").first.wait_for()
