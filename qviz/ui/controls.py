"""Controls whose values live in the view. Pages use no others, so every choice survives a reload, Back and a link.

`name` is the choice's name in the address. `resets` names choices that mean something else once this one changes.
Further keywords go to the Streamlit widget.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qviz.ui import address

T = TypeVar("T")
Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class _Widget:
    number: int  # how many of this name came before it
    start: Any  # the value that it was first drawn with
    offer: object  # what it had to choose from

    def key(self, name: str) -> str:
        return f"{name} {self.number}" if self.number else name


def widget(name: str, value: Any, offer: object = None) -> tuple[str, Any]:
    """The key and the starting value of a widget that is to show `value`.

    Where the view has changed behind a widget's back, a new one takes its place. Setting the old one's state
    would not do: a slow browser can still send its old value, which would count as a choice.
    """
    drawn: dict[str, _Widget] = st.session_state.setdefault("widgets", {})
    st.session_state.setdefault("on_page", set()).add(name)
    old = drawn.setdefault(name, _Widget(0, value, offer))
    if old.key(name) not in st.session_state:
        drawn[name] = _Widget(old.number + (old.start != value or old.offer != offer), value, offer)
    elif st.session_state[old.key(name)] != value or old.offer != offer:
        drawn[name] = _Widget(old.number + 1, value, offer)
    return drawn[name].key(name), drawn[name].start


def begin_page() -> None:
    """Call this before any control is drawn."""
    st.session_state.on_page = set()


def end_page() -> NoReturn:
    """`st.stop`, for a page that has controls further down.

    The browser drops those, but after a stop Streamlit keeps their state. They would come back with the value that
    they first had, and the browser would send that as a choice.
    """
    for name, each in st.session_state.get("widgets", {}).items():
        if name not in st.session_state.on_page:
            st.session_state.pop(each.key(name), None)
    st.stop()


def _bound(
    label: str,
    name: str,
    default: Any,
    decode: Callable[[str], Any],
    encode: Callable[[Any], str],
    resets: Iterable[str] = (),
    offer: object = None,
) -> tuple[Any, Any, dict[str, Any]]:
    """The choice's value, the value to start its widget with, and the keywords that tie the widget to the view."""
    text, value = address.view().choices.get(name), default
    if text is not None:
        try:
            value = decode(text)
        except (ValueError, KeyError, TypeError):
            st.toast(f"“{label}” is back at its default, since that choice is not on offer here.")
            address.choose({name: None})
            address.write()
    key, start = widget(name, value, offer)

    def changed() -> None:
        new = st.session_state[key]
        chosen = None if new == default or new is None else encode(new)
        if chosen != address.view().choices.get(name):  # a key may have made this choice already, and more with it
            address.choose({name: chosen, **dict.fromkeys(resets)})

    return value, start, {"key": key, "on_change": changed}


def _one_of(
    label: str, name: str, options: Sequence[T], default: T | None, how: dict[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    code, show = how.pop("code", str), how.get("format_func", str)
    decode = {code(option): option for option in options}.__getitem__
    return _bound(label, name, default, decode, code, how.pop("resets", ()), list(map(show, options)))


def select(label: str, name: str, options: Iterable[T], default: T | None = None, **how: Any) -> T:
    """One of the options, by default the first. `code` turns an option into the text that the address has."""
    code, show = how.pop("code", str), how.pop("format_func", str)
    by_code = {code(option): option for option in options}
    codes = list(by_code)
    how["format_func"] = lambda each: show(by_code[each])
    value, start, tie = _one_of(label, name, codes, codes[0] if default is None else code(default), how)
    st.selectbox(label, codes, codes.index(start), **tie, **how)
    return by_code[value]


def optional(label: str, name: str, options: Iterable[T], **how: Any) -> T | None:
    """One of the options, or by default none. It can be cleared."""
    options = list(options)
    value, start, tie = _one_of(label, name, options, None, how)
    if tie["key"] not in st.session_state:  # only a box that starts empty can be cleared
        st.session_state[tie["key"]] = start
    st.selectbox(label, options, None, **tie, **how)
    return value


def segments(label: str, name: str, options: Iterable[T], default: T | None = None, **how: Any) -> T:
    """One of a few options in a row of buttons, by default the first."""
    options = list(options)
    value, start, tie = _one_of(label, name, options, options[0] if default is None else default, how)
    st.segmented_control(label, options, default=start, required=True, **tie, **how)
    return value


def several(label: str, name: str, options: Iterable[T], default: Sequence[T] = (), **how: Any) -> list[T]:
    """Any number of the options, in the order in which they were chosen."""
    options, code = list(options), how.pop("code", str)
    by_code = {code(option): option for option in options}
    value, start, tie = _bound(
        label,
        name,
        list(default),
        lambda text: [by_code[each] for each in json.loads(text)],
        lambda chosen: json.dumps(list(map(code, chosen)), ensure_ascii=False),
        offer=list(map(how.get("format_func", str), options)),
    )
    st.multiselect(label, options, start, **tie, **how)
    return list(value)


def toggle(label: str, name: str, **how: Any) -> bool:
    """Whether a switch is on. It starts off."""
    value, start, tie = _bound(label, name, False, {"on": True}.__getitem__, lambda _: "on", how.pop("resets", ()))
    st.toggle(label, start, **tie, **how)
    return bool(value)


def text(label: str, name: str, **how: Any) -> str:
    """What is typed in a box. It starts empty."""
    value, start, tie = _bound(label, name, "", str, str, how.pop("resets", ()))
    st.text_input(label, start, **tie, **how)
    return str(value)


def _within(low: Number, high: Number) -> Callable[[str], Number]:
    def decode(text: str) -> Number:
        if not low <= (value := type(low)(text)) <= high:
            raise ValueError(text)
        return value

    return decode


def number(label: str, name: str, low: Number, high: Number, default: Number | None = None, **how: Any) -> Any:
    """With no default it starts empty, and can be emptied again."""
    value, start, tie = _bound(label, name, default, _within(low, high), str, how.pop("resets", ()), (low, high))
    if default is None and tie["key"] not in st.session_state:
        st.session_state[tie["key"]] = start
    st.number_input(label, low, high, None if default is None else start, **tie, **how)
    return value


def slider(label: str, name: str, low: Number, high: Number, default: Any, **how: Any) -> Any:
    """A number, or with a pair as its default a range."""
    is_range = isinstance(default, tuple)

    def decode(text: str) -> Any:
        if not is_range:
            return _within(low, high)(text)
        first, last = sorted(map(_within(low, high), text.split(",")))
        return first, last

    encode = (lambda pair: f"{pair[0]},{pair[1]}") if is_range else str
    value, start, tie = _bound(label, name, default, decode, encode, offer=(low, high))
    st.slider(label, low, high, start, **tie, **how)
    return value


def tabs(name: str, labels: Sequence[str]) -> tuple[str, DeltaGenerator]:
    """The open tab's label, and its container. The others stay empty, so they cost nothing."""
    value, start, tie = _one_of("Tab", name, labels, labels[0], {})
    return value, st.tabs(labels, default=start, **tie)[labels.index(value)]


def drawer(label: str, name: str, **how: Any) -> tuple[bool, DeltaGenerator]:
    """Whether an expander is open, and its container."""
    value, start, tie = _bound(label, name, False, {"open": True}.__getitem__, lambda _: "open")
    return value, st.expander(label, start, **tie, **how)
