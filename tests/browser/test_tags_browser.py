from tests.browser.harness import problems, settle


def test_clicking_a_tag_opens_its_link(demo_url, visit):
    page = visit(f"{demo_url}/tags")
    box = page.locator(".bartext", has_text="Thai").bounding_box()
    assert box["y"] + box["height"] < 720
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.locator(".hovertext").wait_for()
    page.mouse.click(box["x"] + 6, box["y"] + 6)
    evidence = page.locator(".st-key-tag-bar", has_text="people drawn to Thai are").bounding_box()
    assert evidence["y"] + evidence["height"] <= page.viewport_size["height"]
    page.get_by_text("Only this branch").click()
    settle(page)
    assert page.locator(".bartext").all_text_contents()[0] == "Southeast Asia"
    assert not problems(page)
