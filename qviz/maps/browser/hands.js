// What the pointer, the keyboard and the buttons do to a LiveMap. Only a click on a point and a lasso reach the server.

import { giveUpWebGL } from "./dots.js";
import { touch } from "./names.js";
import { save } from "./saving.js";
import { hasBit, pointAt } from "./view.js";

const LONGEST_CLICK = 5; // pixels that a hand may slip
const DWELL = 250; // milliseconds on a name before its points stand out, so that passing over it changes nothing
const STEP = 40; // pixels that an arrow key moves the map
const KEY_REACH = 40; // pixels around the centre within which Enter finds a point
const ZOOM_STEP = 1.7;

export const KEYS = "Arrows move, + and − zoom, 0 resets, N and P go through the clusters.";
export const ANSWER_KEYS = " Enter opens the point in the centre, and S selects all in view.";

const ACTIONS = {
  pan: (map) => map.setMode("pan"),
  lasso: (map) => map.setMode("lasso"),
  closer: (map) => map.moveTo(map.view.with({ scale: map.view.scale * ZOOM_STEP })),
  farther: (map) => map.moveTo(map.view.with({ scale: map.view.scale / ZOOM_STEP })),
  lit: (map) => map.fit(map.picture.closeUp),
  reset: (map) => map.moveTo(undefined),
  png: (map) => map.later(() => save(map, "png")),
  svg: (map) => map.later(() => save(map, "svg")),
};

function step(map, across, down) {
  const [x, y] = map.view.toMap(map.view.width / 2 + across * STEP, map.view.height / 2 + down * STEP);
  map.moveTo(map.view.with({ x, y }));
}

function nextCluster(map, direction) {
  const legend = map.names.filter((name) => name.kind === "legend");
  const choices = legend.length ? legend : map.picture.clusterNames.coarse;
  const now = choices.findIndex(({ among, code }) => among === map.pointed?.among && code === map.pointed?.code);
  const next = choices.at(now < 0 && direction < 0 ? -1 : (now + direction) % choices.length);
  map.point(next);
  map.tell(next && [next.name]);
}

function selectInView(map) {
  const [left, right, bottom, top] = map.view.bounds;
  map.send({ lasso: { x: [left, right, right, left], y: [bottom, bottom, top, top] } });
}

const PRESSES = {
  "+": ACTIONS.closer,
  "=": ACTIONS.closer,
  "-": ACTIONS.farther,
  0: ACTIONS.reset,
  ArrowLeft: (map) => step(map, -1, 0),
  ArrowRight: (map) => step(map, 1, 0),
  ArrowUp: (map) => step(map, 0, -1),
  ArrowDown: (map) => step(map, 0, 1),
  n: (map) => nextCluster(map, 1),
  p: (map) => nextCluster(map, -1),
  Escape: (map) => map.point(undefined),
  Enter: (map) => map.open(centralPoint(map)),
  s: (map) => map.frame.flat && selectInView(map),
};

/** The point that Enter would open. */
export const centralPoint = ({ frame }) =>
  (frame.flat ? pointAt(frame, frame.view.width / 2, frame.view.height / 2, KEY_REACH) : undefined);

/** What is under the pointer: a point's `rank`, or a `name` that stands for many. A lit point wins over a name. */
function target(map, x, y) {
  const name = map.names.find((each) => touch(each, { x, y, width: 0, height: 0 }));
  const rank = map.frame.flat ? pointAt(map.frame, x, y) : map.hoveredInSpace;
  const isLit = rank !== undefined && map.picture.lit && hasBit(map.picture.lit, rank);
  if (name?.among && !isLit) return { name };
  return { rank: isLit ? rank : (name?.rank ?? rank) };
}

/** Wire up a map whose plot has been drawn once. */
export function listen(map) {
  const { stage, plot } = map;
  const place = ({ clientX, clientY }) => {
    const { left, top } = stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  let [pressed, dwelling, pointer] = [];
  const hover = () => {
    const { name, rank } = pointer ? target(map, ...pointer) : {};
    clearTimeout(dwelling);
    dwelling = setTimeout(() => map.point(name), name ? DWELL : DWELL / 3);
    stage.classList.toggle("pointing", Boolean(name?.bounds) || (rank !== undefined && map.picture.clickable));
    map.describe(rank);
  };
  stage.addEventListener("pointermove", (event) => {
    pointer = event.buttons || map.moving ? undefined : place(event);
    hover();
  });
  stage.addEventListener("pointerleave", () => {
    pointer = undefined;
    hover();
  });
  stage.addEventListener("pointerdown", (event) => {
    clearTimeout(dwelling);
    stage.focus({ preventScroll: true, focusVisible: false });
    pressed = event.button === 0 ? { at: place(event), ...target(map, ...place(event)) } : undefined;
    // Plotly lays a cover over the page during a press, so the release does not come to the map.
    addEventListener("pointerup", release, { once: true, capture: true });
  }, true);
  function release(event) {
    const [x, y] = place(event);
    if (!pressed || Math.hypot(x - pressed.at[0], y - pressed.at[1]) > LONGEST_CLICK) return;
    if (pressed.name?.bounds) map.fit(pressed.name.bounds, pressed.name.kind === "coarse");
    else map.open(pressed.rank);
  }
  // A map amid a page lets the wheel scroll that page, until it is clicked.
  stage.addEventListener("wheel", (event) => {
    if (map.picture.inset && !event.ctrlKey && !map.root.matches(":focus-within")) event.stopPropagation();
  }, true);
  stage.addEventListener("keydown", (event) => {
    const press = PRESSES[event.key] ?? PRESSES[event.key.toLowerCase()];
    if (!press || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    press(map);
  });
  stage.addEventListener("blur", () => map.point(undefined));
  map.tools.addEventListener("click", ({ target: button }) => ACTIONS[button.dataset.do]?.(map));

  plot.on("plotly_webglcontextlost", () => {
    if (!map.root.isConnected) return; // a map that is being closed gives its context back
    giveUpWebGL();
    map.redraw();
  });
  plot.on("plotly_relayouting", (ranges) => map.follow(ranges, true));
  plot.on("plotly_relayout", (ranges) => map.follow(ranges, false));
  plot.on("plotly_selecting", () => (pressed = undefined)); // a lasso that ends where it began is no click
  plot.on("plotly_selected", (event) => {
    if (!event?.lassoPoints) return;
    map.send({ lasso: event.lassoPoints });
    map.redraw(); // which takes the outline away
  });
  for (const change of ["plotly_hover", "plotly_unhover"]) {
    plot.on(change, (event) => {
      map.hoveredInSpace = change === "plotly_hover" ? event.points[0]?.customdata : undefined;
      hover();
    });
  }
}
