"""The form in which every choice of the reader can be changed."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import streamlit as st

from qviz.reading import Options, TableReading
from qviz.reading.options import CHOICES
from qviz.reading.typed_options import parse_scale, parse_weights, split_list
from qviz.ui.widgets import problems_here, say

MOST_KEYS = 24  # a folder of many more files holds parts, not catalogues
_WORDS: dict[Any, str] = {
    "\t": "Tab", " ": "Spaces", ",": "Comma", ".": "Point", ";": "Semicolon", "|": "Pipe",
    "long": "A row for each rating", "wide": "A column for each item", "text": "Documents",
    "latest": "Keep the latest", "mean": "Average", "sum": "Add up", "max": "Keep the highest",
}  # fmt: skip
_NO_AND_YES = {"day_first": ("Month first", "Day first"), "unrated_items": ("Leave out", "Keep")}


def reading_form(
    tables: Sequence[TableReading], given: Options, resolved: Mapping[str, Any], key: str
) -> Options | None:
    """The options, once the form is sent. An empty field leaves the choice to the reader, and shows its answer."""
    chosen = given.given()
    files = [table.name for table in tables]
    rated = [table for table in tables if table.role in ("ratings", "undecided")] or tables
    columns, every_column = (
        list(dict.fromkeys(c for table in some for c in table.columns)) for some in (rated, tables)
    )
    key = f"{key} {given}"

    def words(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return _NO_AND_YES[name][value] if name in _NO_AND_YES else "None"
        if name == "event_weights" and value:
            return ", ".join(f"{kind}={weight:g}" for kind, weight in value.items())
        if isinstance(value, tuple | list | Mapping):
            parts = value.values() if isinstance(value, Mapping) else value
            return ", ".join(dict.fromkeys(words(name, part) for part in parts))
        coded = name in ("separator", "decimal", "layout", "repeats")
        return f"{value:g}" if isinstance(value, float) else _WORDS.get(value, value) if coded else str(value)

    def common(name: str) -> dict[str, Any]:
        hint = f"Automatic: {words(name, resolved[name])}" if resolved.get(name) not in (None, [], ()) else "Automatic"
        return {"key": f"{key} {name}", "placeholder": hint[:60]}

    def one(name: str, label: str, choices: Sequence[Any], *, free: bool = False) -> None:
        now = chosen.get(name)
        if isinstance(now, Mapping):  # set for each file from Python; the form leaves that alone
            return
        choices = [None, *choices, *([now] if now is not None and now not in choices else [])]
        details = common(name)

        def show(value: Any) -> str:
            return str(details["placeholder"]) if value is None else words(name, value)

        chosen[name] = st.selectbox(label, choices, choices.index(now), show, accept_new_options=free, **details)

    def several(name: str, label: str, choices: Sequence[str]) -> None:
        now = chosen.get(name) or ()
        chosen[name] = st.multiselect(label, list(dict.fromkeys([*choices, *now])), now, **common(name)) or None

    def typed(name: str, label: str, hint: str) -> str:
        return st.text_input(label, words(name, chosen.get(name) or ""), help=hint, **common(name))

    with st.form(key):
        first, second, third, fourth = st.columns(4)
        with first:
            one("user", "User column", [*columns, False])
            one("item", "Item column", columns)
            one("rating", "Rating column", [*columns, False])
            one("time", "Time column", [*columns, False])
            one("event", "Kind of event column", [*columns, False])
            one("layout", "Layout", CHOICES["layout"])
            several("item_columns", "Item columns of a wide table", columns)
            one("text", "Text column, for documents × words", columns)
        with second:
            scale = typed(
                "scale",
                "Scale",
                "Lowest, highest and perhaps the step; or words from low to high; or counts; or answers.",
            )
            missing = typed("missing", "Values that mean no rating", "Separate them with commas.")
            weights = typed("event_weights", "Weights of events", "As in view=1, cart=3, purchase=10.")
            one("repeats", "Repeated pairs", CHOICES["repeats"])
            for name, label in (
                ("min_user_ratings", "Fewest ratings for a user"),
                ("min_item_ratings", "Fewest ratings for an item"),
            ):
                chosen[name] = st.number_input(label, 0, value=getattr(given, name), key=f"{key} {name}")
            chosen["swap"] = st.checkbox("Swap users and items", given.swap, key=f"{key} swap")
        with third:
            several("tables", "Files with ratings", files)
            several("item_tables", "Files about items", files)
            several("user_tables", "Files about users", files)
            several("ignore", "Files to leave out", files)
            one("item_name", "Item name column", [*every_column, False])
            several("tags", "Item tag columns", every_column)
            several("attributes", "User attribute columns", every_column)
            several("columns", "Other columns to keep", every_column)
            one("unrated_items", "Items with tags and no ratings", CHOICES["unrated_items"])
        with fourth:
            one("separator", "Separator", [",", ";", "\t", "|", "::", " "], free=True)
            one("decimal", "Decimal mark", CHOICES["decimal"])
            one(
                "encoding",
                "Encoding",
                ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030"],
                free=True,
            )
            one("header", "Header line (0 for none)", range(21))
            one("day_first", "Dates", CHOICES["day_first"])
        chosen |= _keys(tables, given, resolved, key)
        if not st.form_submit_button("Read again", type="primary"):
            return None
    with problems_here():
        chosen.update(scale=parse_scale(scale), missing=split_list(missing), event_weights=parse_weights(weights))
        return Options(**chosen)
    return None


def _keys(tables: Sequence[TableReading], given: Options, resolved: Mapping[str, Any], key: str) -> dict[str, Any]:
    """For each table beside the ratings, the column by which it joins them."""
    others = [table for table in tables if table.columns and table.role != "ratings"][:MOST_KEYS]
    keys: dict[str, dict[str, str]] = {"item": {}, "user": {}}
    if len(tables) > 1 and others:
        say("The column by which each file joins the ratings", "name")
        for table, place in zip(others, cycle(st.columns(4)), strict=False):
            joins = {
                f"{side.title()}s, by {title}": (side, title)
                for side in keys
                for title in (*table.columns, given.for_table(f"{side}_key", table.name))  # which may name a route
                if title
            }
            now, found = (_join_of(table.name, joins, options) for options in (given.given(), resolved))
            labels = [f"Automatic: {found}" if found else "Automatic", *joins]
            with place.container(gap="xxsmall"):
                say(table.name, "caption")
                index, name = labels.index(now) if now else 0, f"{key} key of {table.name}"
                picked = st.selectbox("Joins by", labels, index, key=name, label_visibility="collapsed")
            if picked in joins:
                keys[joins[picked][0]][table.name] = joins[picked][1]
    return {f"{side}_key": own or None for side, own in keys.items()}


def _join_of(table: str, joins: Mapping[str, tuple[str, str]], options: Mapping[str, Any]) -> str | None:
    for label, (side, title) in joins.items():
        wanted = options.get(f"{side}_key")
        if (wanted.get(table) if isinstance(wanted, Mapping) else wanted) == title:
            return label
    return None
