import re
from urllib.parse import parse_qs, urlparse

from tests.browser.harness import problems, settle


def test_search_and_cards_by_keyboard_and_filters_by_mouse(visit, demo_url):
    from playwright.sync_api import expect

    page = visit(f"{demo_url}/map")
    hits, neighbours = (page.get_by_role("group", name=name).locator("button") for name in ("found", "neighbours"))
    title = page.get_by_test_id("stMain").locator(".qviz-title").first
    page.get_by_placeholder("Search names").fill("curry")
    expect(title).to_contain_text("found for “curry”", timeout=60_000)
    first, third = (hits.nth(at).get_attribute("title") for at in (0, 2))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def shows(text):
        expect(title).to_have_text(text, timeout=60_000)
        settle(page)

    listing = title.inner_text()
    press("Enter")
    shows(first)
    press("Escape")
    shows(listing)
    press("ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    shows(third)
    expect(neighbours.first).to_be_focused()
    second = neighbours.nth(1).get_attribute("title")
    press("ArrowDown", "Enter")
    shows(second)
    press("Escape")
    shows(listing)
    expect(hits.nth(2)).to_be_focused()
    press("Escape")
    shows("Clusters")

    histogram = page.locator('[class*="st-key-histogram"]').first
    histogram.scroll_into_view_if_needed()
    box = histogram.bounding_box()
    page.mouse.click(box["x"] + 0.03 * box["width"], box["y"] + 30)
    page.wait_for_url(re.compile(r"items.Ratings=\.\."))  # the first bar is open below
    settle(page)
    box = histogram.bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 30, steps=4)
    page.mouse.up()
    page.wait_for_url(re.compile(r"items.Ratings=\d+\.\.\d+"))
    settle(page)
    page.get_by_role("group", name="Filter by Tags").get_by_title("Meat").click()
    page.wait_for_url("**items.Tags=*")
    assert parse_qs(urlparse(page.url).query)["items.Tags"] == ['["Meat"]']
    page.go_back()
    expect(page.locator(".st-key-filter-banner code:visible")).to_have_count(1, timeout=60_000)

    # A search from a panel that is scrolled down to its charts brings the hits into sight.
    page.set_viewport_size({"width": 1280, "height": 600})
    page.get_by_text("Numbers", exact=True).scroll_into_view_if_needed()
    expect(title).not_to_be_in_viewport()
    page.get_by_placeholder("Search names").fill("a")
    expect(hits.first).to_be_in_viewport(timeout=60_000)
    expect(title).to_be_in_viewport()
    assert not problems(page)
