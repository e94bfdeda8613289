"""The view in a real browser: reload, Back and other tabs. tests/pages/test_every_control.py covers every page."""

import pandas as pd

from tests.browser.harness import go_to, problems, settle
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


def test_controls_of_each_kind_survive_a_reload_back_and_a_new_tab(serve, visit, tmp_path):
    data, folder = tastes(120, 40), tmp_path / "shop"
    folder.mkdir()
    data.ratings.to_csv(folder / "ratings.csv", index=False)
    genres = [f"Kind {number % 4}|Sort {number % 2}" for number in range(data.n_items)]
    pd.DataFrame({"item": data.items.index, "genres": genres}).to_csv(folder / "items.csv", index=False)
    page, done = visit(f"{serve(folder).url}/tags"), set()  # the page with the most kinds of control
    first = state(page)
    change_everything(page, done)
    changed = state(page)
    assert not problems(page)
    assert changed != first
    assert len({name.split()[0] for name in done}) >= 6

    page.reload()
    assert state(page) == changed
    go_to(page, "Data")  # the quickest page to draw
    page.go_back()
    page.locator(".qviz-header h1", has_text="Tags").wait_for()
    assert state(page) == changed
    other = page.context.new_page()
    other.goto(page.url)
    assert state(other) == changed


def test_back_undoes_one_choice_and_tabs_keep_their_own_data(serve, visit, tmp_path):
    tastes(90, 40).ratings.to_csv(tmp_path / "mine.csv", index=False)
    page = visit(f"{serve().url}/clusters")
    first = state(page)
    page.get_by_role("radio", name="Segments of people").click()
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
    box = page.get_by_placeholder("Search names")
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
