"""Every control on every page is part of the view. The controls are found here, so new ones are covered too."""

import pandas as pd
import pytest

from tests.browser.harness import PAGES, go_to, problems, settle
from tests.planted import tastes

# Each control outside a form, with its kind, its name and its value. Expanders and tabs count as controls.
CONTROLS = """() => {
  const kinds = {
    stSelectbox: (box) => box.querySelector('input').value,
    stMultiSelect: (box) => box.innerText,
    stNumberInput: (box) => box.querySelector('input').value,
    stTextInput: (box) => box.querySelector('input').value,
    stCheckbox: (box) => box.querySelector('input').checked,
    stRadio: (box) => box.querySelector('input:checked').value,
    stSlider: (box) => [...box.querySelectorAll('input')].map((thumb) => thumb.value).join(),
    stButtonGroup: (box) => box.querySelector('[aria-checked="true"]').innerText,
    stExpander: (box) => box.querySelector('details').open,
    stTabs: (box) => box.querySelector('[aria-selected="true"]').innerText,
  };
  const found = {};
  for (const [kind, value] of Object.entries(kinds)) {
    const within = (root) => `[data-testid="${root}"] [data-testid="${kind}"]`;
    for (const box of document.querySelectorAll(`${within('stMain')}, ${within('stPopoverBody')}`)) {
      if (box.closest('[data-testid="stForm"], details:not([open]) > div') || !box.checkVisibility()) continue;
      if (box.querySelector(':scope input:disabled') && !['stExpander', 'stTabs'].includes(kind)) continue;
      const key = box.closest('[class*="st-key-"]')?.className.match(/st-key-(\\S+?)(-\\d+)?(\\s|$)/)[1];
      box.dataset.control = `${kind} ${key} ${box.querySelector('input')?.ariaLabel ?? ''}`.trim();
      if (kind === 'stExpander' || kind === 'stTabs') box.dataset.control = `${kind} ${key}`;
      found[box.dataset.control] = value(box);
    }
  }
  return found;
}"""


def change(page, name):
    box, kind = page.locator(f'[data-control="{name}"]'), name.split()[0]
    if kind in ("stSelectbox", "stMultiSelect"):
        box.scroll_into_view_if_needed()
        page.wait_for_timeout(150)  # scrolling closes an open list
        box.get_by_role("combobox").click()
        page.get_by_role("listbox").wait_for()
        others = page.get_by_role("option", selected=False).filter(has_not_text="Select all")
        if not others.count():  # it offers nothing else
            page.keyboard.press("Escape")
            return
        others.first.click()
        if kind == "stMultiSelect":
            page.keyboard.press("Tab")
    elif kind in ("stNumberInput", "stTextInput"):
        box.locator("input").fill("3")
        box.locator("input").press("Enter")
    elif kind == "stSlider":
        box.locator("input").last.focus()
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(300)  # a slider waits a moment for more keys
    else:
        target = {
            "stButtonGroup": '[aria-checked="false"]',
            "stExpander": "summary",
            "stRadio": "label:has(input:not(:checked))",
        }
        box.locator(target.get(kind, "label")).first.click()
    settle(page)


def popovers(page):
    """Yields once with none open, and once for each, open. Those that only ask or show are passed over."""
    yield
    for button in page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").all():
        if button.is_visible() and not button.inner_text().startswith(("Rename", "Delete", "Numbers")):
            button.click()
            page.get_by_test_id("stPopoverBody").wait_for()
            page.wait_for_timeout(200)
            yield
            if page.get_by_test_id("stPopoverBody").count():
                button.click()
            page.get_by_test_id("stPopoverBody").wait_for(state="detached")


def state(page):
    settle(page)
    controls = {}
    for _ in popovers(page):
        controls |= page.evaluate(CONTROLS)
    return {"address": page.url, "titles": page.locator(".qviz-title").all_inner_texts(), **controls}


def change_everything(page, done):
    labelling = page.evaluate(f"setInterval({CONTROLS}, 500)")  # a control that is drawn anew loses its label
    for _ in popovers(page):
        while waiting := [
            name for name in page.evaluate(CONTROLS) if name not in done and not name.startswith("stTabs")
        ]:
            done.add(waiting[0])
            change(page, waiting[0])
    page.evaluate(f"clearInterval({labelling})")


@pytest.mark.parametrize("names", [PAGES[:3], PAGES[3:6], PAGES[6:]], ids=" ".join)
def test_every_control_survives_a_reload_back_and_a_new_tab(serve, visit, tmp_path, names):
    data, folder = tastes(120, 40), tmp_path / "shop"
    folder.mkdir()
    data.ratings.to_csv(folder / "ratings.csv", index=False)
    genres = [f"Kind {number % 4}|Sort {number % 2}" for number in range(data.n_items)]
    pd.DataFrame({"item": data.items.index, "genres": genres}).to_csv(folder / "items.csv", index=False)
    pd.DataFrame({"user": data.users.index, "age": [20, 30, 40, 50] * 30}).to_csv(folder / "users.csv", index=False)
    page, done = visit(serve(folder).url), set()
    for name in names:
        go_to(page, name)
        first = state(page)
        for number in range(max(page.get_by_role("tab").count(), 1)):
            if number >= max(page.get_by_role("tab").count(), 1):  # a choice can take tabs away
                break
            if number:
                page.get_by_role("tab").nth(number).click()
                settle(page)
            known = len(done)
            change_everything(page, done)
            changed = state(page)
            assert not problems(page)
            if len(done) > known:
                page.reload()
                assert state(page) == changed
        assert changed != first or name == "Overview"
        go_to(page, "Overview" if name == "Data" else "Data")  # the quickest page to draw
        page.go_back()
        page.locator(".qviz-header h1", has_text=name).wait_for()
        assert state(page) == changed
    # A reload makes a new session from the address alone, as a new tab does, so one new tab is enough.
    other = page.context.new_page()
    other.goto(page.url)
    assert state(other) == changed
    assert len(done) > 20


def test_back_undoes_one_choice_and_tabs_keep_their_own_data(serve, visit, tmp_path):
    tastes(90, 40).ratings.to_csv(tmp_path / "mine.csv", index=False)
    page = visit(f"{serve().url}/clusters")
    first = state(page)
    page.get_by_role("radio", name="Canopy", exact=True).click()
    second = state(page)
    page.go_back()
    assert state(page) == first != second
    page.go_forward()
    assert state(page) == second

    other = visit(page.url.replace("/clusters", "/data"))
    other.locator('input[type="file"]').set_input_files(tmp_path / "mine.csv")
    other.get_by_test_id("stSidebarUserContent").get_by_text("90 users").wait_for()
    page.reload()
    assert state(page) == second


def test_a_search_is_one_step_back_and_a_link_in_the_sidebar_holds_the_view(demo_url, visit):
    page = visit(f"{demo_url}/map")
    box = page.get_by_placeholder("Search names and tags")
    for typed in ("s", "so", "sou"):
        box.press_sequentially(typed[-1])
        page.wait_for_url(f"**find={typed}*")
    link = page.get_by_test_id("stSidebarNavLink").filter(has_text="Clusters")
    link.focus()
    assert "/clusters?data=" in link.get_attribute("href")
    assert "find=sou" in link.get_attribute("href")
    page.go_back()
    settle(page)
    assert ("find=" in page.url, box.input_value()) == (False, "")
