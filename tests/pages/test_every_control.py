"""Every control on every page is part of the view. The controls are found here, so new ones are covered too."""

import re

import pandas as pd
import pytest
from streamlit.proto.WidgetStates_pb2 import WidgetStates

import qviz
from tests.planted import tastes

PAGES = ("overview", "data", "models", "map", "clusters", "hashing", "tags", "recommend")
KINDS = (
    "selectbox",
    "multiselect",
    "number_input",
    "text_input",
    "toggle",
    "checkbox",
    "radio",
    "button_group",
    "slider",
)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    data, folder = tastes(120, 40), tmp_path_factory.mktemp("shop")
    data.ratings.assign(timestamp=1_600_000_000 + 20_000 * data.ratings.index).to_csv(
        folder / "ratings.csv", index=False
    )
    genres = [f"Kind {number % 4}|Sort {number % 2}" for number in range(data.n_items)]
    pd.DataFrame({"item": data.items.index, "genres": genres}).to_csv(folder / "items.csv", index=False)
    pd.DataFrame({"user": data.users.index, "age": [20, 30, 40, 50] * 30}).to_csv(folder / "users.csv", index=False)
    return qviz.read(folder)


def controls(tab):
    """The controls outside forms, and the drawers that a page can tell are open, by name."""
    widgets = (each for kind in KINDS for each in tab.main.get(kind) if not each.form_id and not each.disabled)
    drawers = (each for each in tab.main.expander if each.proto.id)
    # An id ends in the control's key, and one that is drawn anew has a number after that.
    return {re.sub(r" \d+$", "", each.proto.id.split("-", 2)[-1]): each for each in (*widgets, *drawers)}


def state(tab):
    values = {
        name: each.proto.expanded if each.type == "expander" else each.value for name, each in controls(tab).items()
    }
    return {"titles": re.findall(r'qviz-title">(.*?)<', tab.words), **values}


def another_value(control):
    """What a browser would send. AppTest's own setters take a control's values, and only its labels can be read."""
    if control.type == "expander":
        return {"bool_value": True}
    if control.type in ("toggle", "checkbox"):
        return {"bool_value": not control.value}
    if control.type == "text_input":
        return {"string_value": "3"}
    if control.type == "number_input":
        wanted = 10_000 if control.label == "To" else 3  # a filter's range must leave something to show
        return {"double_value": min(max(wanted, control.min), control.max)}
    if control.type == "slider":
        *others, last = control._widget_state.double_array_value.data
        step = control.step if last + control.step <= control.max else -control.step
        return {"double_array_value": {"data": [*others, last + step]}}
    chosen = [control.index] if control.type in ("selectbox", "radio") else control.indices
    other = next((each for index, each in enumerate(control.options) if index not in chosen), control.options[0])
    if control.type in ("selectbox", "radio"):
        return {"string_value": other}
    kept = [control.options[index] for index in chosen] if control.type == "multiselect" else []
    return {"string_array_value": {"data": list(dict.fromkeys([*kept, other]))}}


def send(tab, widget, value):
    tab._run(WidgetStates(widgets=[{"id": widget, **value}]))
    assert not tab.exception, widget


@pytest.mark.parametrize("page", PAGES)
def test_the_address_alone_brings_back_every_control(open_page, shop, page):
    tab, done = open_page(page, shop), set()
    first = state(tab)
    for label in [each.label for each in tab.main.tabs] or [None]:
        if label in [each.label for each in tab.main.tabs]:  # a choice can take tabs away
            send(tab, tab.main.get("tab_container")[0].proto.id, {"string_value": label})
        while waiting := [name for name in controls(tab) if name not in done]:  # a change can bring out others
            done.add(waiting[0])
            control = controls(tab)[waiting[0]]
            send(tab, control.proto.id, another_value(control))
        assert not tab.problems
        assert state(open_page(page, **tab.view.query)) == state(tab)
    assert state(tab) != first or page == "overview"
