// The browser's half of choice_list.py. Streamlit calls the default export again whenever the data changes.

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity };
// One state for all lists. `carry` is set while the keyboard's focus waits for the next main list.
const shared = (window.qvizChoices ??= { carry: false, last: new Map(), box: null });

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function line({ value, name, figure, note, colour, bar, pressed }) {
  const button = Object.assign(element("button", ""), { type: "button", value, tabIndex: -1, title: name });
  const title = element("span", "name", name);
  if (colour) title.prepend(Object.assign(element("i", ""), { style: `background: ${colour}` }));
  button.append(title, element("span", "figure", figure));
  if (note) button.append(element("small", "", note));
  if (bar) button.append(Object.assign(element("span", "bar"), { style: `--dark: ${bar[0]}; --pale: ${bar[1]}` }));
  if (pressed !== undefined) button.setAttribute("aria-pressed", pressed);
  return button;
}

const mainList = () => document.querySelector(".qviz-choices[data-leads]:not([data-stale='true'] *)");
const current = (list) => list?.querySelector('[tabindex="0"]');

function listen(type, handler) {
  document.addEventListener(type, handler, true);
  return () => document.removeEventListener(type, handler, true);
}

function searchKeys({ box }, send) {
  shared.box = box;
  return listen("keydown", (event) => {
    if (!event.target.matches?.(box) || event.isComposing) return;
    if (event.key === "Enter") send({ entered: event.target.value });
    if (event.key === "ArrowDown" && current(mainList())) {
      event.preventDefault();
      current(mainList()).focus();
    }
  });
}

function barClicks({ charts }, send) {
  shared.sendBar = send;
  return listen("pointerdown", ({ target }) => {
    const plot = target.closest?.(`[class*="st-key-${charts}-"] .js-plotly-plot`);
    if (!plot) return;
    plot.report ??= ({ points: [point] }) => shared.sendBar({ chart: point.data.name, bar: point.pointIndex });
    plot.removeListener("plotly_click", plot.report);
    plot.on("plotly_click", plot.report);
  });
}

function drawList(parent, { lines, label, height, leads, escapes }, send) {
  const list = parent.querySelector(".qviz-choices") ?? parent.appendChild(element("div", "qviz-choices"));
  const hadFocus = list.contains(document.activeElement);
  const [buttons, name] = [lines.map(line), `${label} ${leads}`];
  if (list.dataset.drawn !== JSON.stringify([lines, name])) {
    // A new main list must be seen, even if the panel around it was scrolled down to the charts.
    if (leads && list.dataset.leads !== leads) for (const box of [list, list.closest(".stColumn")]) box?.scrollTo(0, 0);
    Object.assign(list, { role: "group", ariaLabel: label }).dataset.drawn = JSON.stringify([lines, name]);
    if (leads) list.dataset.leads = leads;
    list.style.maxHeight = height ?? "";
    list.replaceChildren(...buttons);
    const start = buttons.find(({ value }) => value === shared.last.get(name)) ?? buttons[0];
    if (start) start.tabIndex = 0;
    const free = document.activeElement.matches("body, [data-leads] button"); // the old list may linger
    if (hadFocus || (leads && shared.carry && free)) start?.focus({ preventScroll: hadFocus });
    if (leads) shared.carry = false;
  }
  list.onclick = ({ target, detail }) => {
    const button = target.closest("button");
    if (!button) return;
    shared.last.set(name, button.value);
    shared.carry = Boolean(leads) && detail === 0; // a click by the keyboard has no count
    send({ chosen: button.value });
  };
  list.onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const all = [...list.children];
    const to = all.indexOf(event.target) + STEPS[event.key];
    if (to === -1 && leads && shared.box) document.querySelector(shared.box)?.focus();
    else all[Math.max(0, Math.min(to, all.length - 1))].focus();
  };
  list.addEventListener("focusin", (list.rove ??= ({ target }) => {
    for (const button of list.children) button.tabIndex = button === target ? 0 : -1;
  }));
  return listen("keydown", (event) => {
    const { target } = event;
    const ours = list.contains(target) || target === document.body || (shared.box && target.matches(shared.box));
    if (event.key !== "Escape" || !escapes || !ours || document.querySelector('[role="dialog"]')) return;
    event.preventDefault(); // or the browser would also empty the search box
    event.stopPropagation();
    shared.carry = list.contains(target);
    send({ escape: true });
  });
}

export default function ({ parentElement, data, setTriggerValue }) {
  const send = (event) => setTriggerValue("event", event);
  parentElement.stopListening?.();
  if (data.box) parentElement.stopListening = searchKeys(data, send);
  else if (data.charts) parentElement.stopListening = barClicks(data, send);
  else parentElement.stopListening = drawList(parentElement, data, send);
  return () => parentElement.stopListening();
}
