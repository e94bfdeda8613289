// The live map, for the dashboard and the report. From the bottom up it is a backdrop, Plotly's dots, and names.

import { paintBackdrop, spread } from "./backdrop.js";
import { HOLLOW, MOST_DOTS, dotSize, figureOf, giveUpWebGL, traceType } from "./dots.js";
import { ANSWER_KEYS, KEYS, centralPoint, listen } from "./hands.js";
import { nameElement } from "./lettering.js";
import { fineZoom, legendOf, placeNames } from "./names.js";
import { opened } from "./parcels.js";
import { View, clamp, inView, tonesOf } from "./view.js";

const PAUSE = 90; // milliseconds without a move before the map is drawn anew
const ZOOMS = [0.3, 3000]; // beyond these the map is a speck, or its coordinates run out of digits
const COLOUR_BAR = { x: 45, y: 110, width: 90, height: 220 }; // the box that Plotly's colour bar needs
const PARTS = `<div class="stage" tabindex="0" role="application">
    <canvas></canvas><div class="plot"></div><svg class="names"></svg><i class="ring" hidden></i>
  </div>
  <div class="tip" role="status" hidden></div><p class="keys"></p><p class="fault" role="alert" hidden></p>
  <div class="tools" role="toolbar" aria-label="Map tools">
    <button data-do="pan" title="Drag to move, scroll to zoom">Move</button>
    <button data-do="lasso" title="Draw around points to select them">Lasso</button>
    <button data-do="closer" aria-label="Zoom in">+</button><button data-do="farther" aria-label="Zoom out">−</button>
    <button data-do="lit" title="Zoom to what is lit up">Close-up</button><button data-do="reset">Reset view</button>
    <button data-do="png" title="Save as a large image">PNG</button><button data-do="svg" title="Save as vectors">SVG</button>
  </div>`;

function countNote({ counts, flags, coldNote }, rank) {
  if (flags[rank] & HOLLOW) return coldNote;
  return counts[rank] ? `${counts[rank].toLocaleString("en")} ${counts[rank] > 1 ? "ratings" : "rating"}` : "";
}

export class LiveMap {
  /** `send` is given each click on a point and each lasso. */
  constructor(parent, send = () => {}) {
    this.root = Object.assign(document.createElement("div"), { className: "qviz-map", innerHTML: PARTS, map: this });
    parent.append(this.root);
    for (const part of ["stage", "plot", "ring", "tip", "keys", "fault", "tools"]) {
      this[part] = this.root.querySelector(`.${part}`);
    }
    [this.canvas, this.sheet] = [this.stage.querySelector("canvas"), this.stage.querySelector(".names")];
    Object.assign(this, { mode: "pan", queue: Promise.resolve(), names: [], homes: 0 });
    this.send = (event) => send({ ...event, revision: this.picture.revision });
    this.watcher = new ResizeObserver(() => this.redraw());
    this.watcher.observe(this.stage);
    // The style sheet gives the text colour a transition, which is the only notice of a change of theme.
    this.root.ontransitionend = ({ target }) => target === this.root && this.redraw();
  }

  /** Plotly must finish one change before it is given the next. */
  later(work) {
    this.queue = this.queue.then(work).catch((error) => {
      Object.assign(this.fault, { hidden: false, textContent: `The map could not be drawn. ${error.message}` });
      console.error(error);
    });
  }

  /** Show what picture.py made. The view stays as it is, unless this is another map or has somewhere to go. */
  show(packed) {
    const text = JSON.stringify(packed);
    if (text === this.wanted && this.fault.hidden) return;
    this.wanted = text;
    this.root.ariaBusy = true;
    this.root.style.height = packed.height;
    this.root.classList.toggle("inset", packed.inset);
    this.later(async () => {
      // The server keeps only the parcels of the latest picture, so failing to get an earlier one's is no fault.
      const picture = await opened(packed).catch((error) => (text === this.wanted ? Promise.reject(error) : null));
      if (text !== this.wanted) return;
      const earlier = this.picture?.revision === picture.revision ? this.picture : undefined;
      this.picture = picture;
      this.fault.hidden = true;
      if (!earlier) this.chosen = undefined;
      if (picture.goal && `${picture.goal}` !== `${earlier?.goal}`) this.goal = picture.goal;
      else if (earlier?.goal && !picture.goal && !picture.lit && !picture.pin) this.chosen = undefined;
      else if (picture.pin && this.chosen && `${picture.pin.at}` !== `${earlier.pin?.at}`) this.keepInView(picture.pin.at);
      await this.draw();
    });
  }

  keepInView([x, y]) {
    if (!this.view.holds([x, x, y, y])) this.chosen = { ...this.chosen, x, y };
  }

  redraw(pause = 0) {
    clearTimeout(this.pending);
    this.root.ariaBusy = true;
    this.pending = setTimeout(() => {
      this.pending = undefined;
      this.later(() => this.draw());
    }, pause);
  }

  /** All that one drawing needs to know. */
  compose(width, height) {
    const { picture, pointed } = this;
    const { color: text, backgroundColor: ground, fontFamily: font } = getComputedStyle(this.root);
    const theme = text.match(/\d+/g)[1] > 128 ? "dark" : "light";
    const look = { picture, pointed, text, ground, font, theme, quiet: text.replace(/rgb\((.*)\)/, "rgba($1, 0.72)") };
    const legend = legendOf(look, height);
    const inset = Math.max(picture.shaded ? COLOUR_BAR.width : 0, ...legend.map((line) => line.x + line.width / 2));
    const home = View.around(picture.bounds, width, height, Math.min(inset, width / 3));
    if (this.goal) this.chosen = View.around(this.goal, width, height, Math.min(inset, width / 3));
    this.goal = undefined;
    const { x, y, scale } = this.chosen ?? home;
    const zoom = clamp(scale / home.scale, ...ZOOMS);
    const view = new View(x, y, zoom * home.scale, width, height);
    const [left, right, bottom, top] = picture.bounds;
    const homeArea = Math.max((right - left) * (top - bottom) * home.scale ** 2, (width * height) / 4);
    const spacing = zoom * Math.sqrt(homeArea / picture.drawn); // pixels between points, if they were spread evenly
    const room = picture.gap * view.scale; // and as they are around a typical one
    const [tones, type, flat] = [tonesOf(picture, pointed), traceType(picture), !picture.z];
    // Where Plotly can hold every point, it gets those beyond the view too, which a drag then brings in at once.
    const ranks = inView(picture, tones, view, flat && picture.drawn > MOST_DOTS[type] ? 3 * spread(spacing) : Infinity);
    const [dots, undrawn] = [ranks.subarray(0, MOST_DOTS[type]), ranks.subarray(MOST_DOTS[type])];
    return { ...look, legend, view, zoom, homeArea, spacing, room, tones, type, flat, ranks, dots, undrawn };
  }

  async draw() {
    if (!this.root.isConnected) return this.close();
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!this.picture || !width || this.moving) return undefined;
    const first = !this.frame;
    const frame = (this.frame = this.compose(width, height));
    this.view = frame.view;
    const { data, layout } = figureOf(frame, frame.type);
    layout.dragmode = frame.flat ? this.mode : "orbit";
    if (!frame.flat) layout.scene.uirevision = `${this.picture.revision} ${this.homes}`;
    await Plotly.react(this.plot, data, layout, this.picture.config);
    if (first) listen(this);
    if (frame.type === "scattergl" && this.plot.querySelector(".no-webgl")) {
      this.plot.querySelector(".no-webgl").remove();
      giveUpWebGL();
      return this.draw();
    }
    this.showTools();
    paintBackdrop(this.canvas, frame, Math.min(devicePixelRatio, 2));
    // While a name is pointed at, the names stay where they are, or it could move from under the pointer.
    if (!frame.pointed || this.named !== `${this.wanted} ${frame.view.bounds}`) this.letter(frame);
    this.shift();
    this.stage.ariaLabel = `${this.picture.label} ${this.keys.textContent}`;
    if (this.stage.matches(":focus-visible") && !frame.pointed) this.describe(centralPoint(this));
    this.root.ariaBusy = Boolean(this.pending);
    return undefined;
  }

  letter(frame) {
    const { offsetLeft, offsetTop, offsetWidth: width, offsetHeight: height } = this.tools;
    const tools = { x: offsetLeft + width / 2, y: offsetTop + height / 2, width, height };
    const swatches = frame.legend.map((line) => ({ ...line, x: line.x - 10, width: line.width + 30 }));
    const reserved = [...swatches, ...(frame.picture.inset ? [] : [tools]), ...(frame.picture.shaded ? [COLOUR_BAR] : [])];
    this.names = [...frame.legend, ...(frame.flat ? placeNames(frame, reserved) : [])];
    this.sheet.replaceChildren(...this.names.map((name) => nameElement(name, frame)));
    this.named = frame.pointed ? undefined : `${this.wanted} ${frame.view.bounds}`;
  }

  /** Until the next drawing, slide the backdrop and the names along with Plotly's dots. */
  shift() {
    const drawn = this.frame.view;
    const now = (x, y) => this.view.toScreen(...drawn.toMap(x, y));
    this.canvas.style.transform = `translate(${now(0, 0).join("px,")}px) scale(${this.view.scale / drawn.scale})`;
    this.names.forEach(({ kind, x, y }, at) => {
      if (kind !== "legend") this.sheet.children[at].setAttribute("transform", `translate(${now(x, y).join(" ")})`);
    });
    this.root.dataset.bounds = JSON.stringify(this.view.bounds);
  }

  /** Take over the ranges that a drag or the wheel has given Plotly's axes. */
  follow(ranges, moving) {
    const [left, right, bottom, top] = ["xaxis", "yaxis"].flatMap((axis) => [0, 1].map((end) => ranges[`${axis}.range[${end}]`]));
    if ([left, right, bottom, top].includes(undefined)) return;
    this.moving = moving;
    this.view = this.view.with({ x: (left + right) / 2, y: (bottom + top) / 2, scale: this.view.width / (right - left) });
    this.chosen = this.view;
    this.describe(undefined);
    this.shift();
    if (!moving) this.redraw(PAUSE);
  }

  /** Go to a view; with none, back to the whole map. */
  moveTo(view) {
    this.homes += view ? 0 : 1;
    Object.assign(this, { chosen: view, view: view ?? this.view, pointed: undefined, moving: false });
    this.describe(undefined);
    this.redraw();
  }

  /** Zoom to the bounds. With `finer`, go at least so close that fine names show. */
  fit(bounds, finer = false) {
    const { view, zoom } = this.frame;
    const fitted = View.around(bounds, view.width, view.height);
    const least = finer ? (1.01 * fineZoom(this.frame) * view.scale) / zoom : 0;
    this.moveTo(fitted.with({ scale: Math.max(fitted.scale, least) }));
  }

  setMode(mode) {
    this.mode = mode;
    this.redraw();
  }

  /** Let the points of a cluster's name or of a line of the legend stand out; with none, all again. */
  point(name) {
    if (name?.among === this.pointed?.among && name?.code === this.pointed?.code) return;
    this.pointed = name;
    this.redraw();
  }

  open(rank) {
    if (rank !== undefined) this.send({ click: rank });
  }

  /** Ring a point and say what it is; with none, say nothing. */
  describe(rank) {
    const { picture, view, flat } = this.frame;
    this.ring.hidden = rank === undefined || !flat;
    if (rank === undefined) return this.tell(undefined);
    const [x, y] = view.toScreen(picture.x[rank], picture.y[rank]);
    const width = `${dotSize(this.frame, rank) + 7}px`;
    Object.assign(this.ring.style, { left: `${x}px`, top: `${y}px`, width, height: width });
    const clusters = ["coarse", "fine"].map((level) => picture.clusterNames[level].find(({ code }) => code === picture[level][rank]));
    const category = picture.legend.find(({ code }) => code === picture.codes[rank]);
    const facts = [clusters.filter(Boolean).map(({ name }) => name).join(" › "), category?.name, countNote(picture, rank)];
    return this.tell([picture.fullNames[rank], ...new Set(facts.filter(Boolean))], flat ? [x, y] : undefined);
  }

  /** Show lines of text beside a place on screen, on the side that has more room. */
  tell(lines, [x, y] = [this.view.width, 0]) {
    this.tip.hidden = !lines;
    if (!lines) return;
    this.tip.replaceChildren(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
    const beside = (at, size, room) => `${Math.max(at < room / 2 ? at + 12 : at - size - 12, 0)}px`;
    this.tip.style.left = beside(x, this.tip.offsetWidth, this.view.width);
    this.tip.style.top = beside(y, this.tip.offsetHeight, this.view.height);
  }

  showTools() {
    const { picture, flat } = this.frame;
    const lasso = flat && picture.selectable;
    const offered = { pan: lasso, lasso, closer: flat, farther: flat, lit: flat && picture.closeUp };
    for (const button of this.tools.children) {
      const action = button.dataset.do;
      button.hidden = action in offered && !offered[action];
      if (["pan", "lasso"].includes(action)) button.ariaPressed = action === this.mode;
    }
    this.keys.textContent = flat ? KEYS + (lasso ? ANSWER_KEYS : "") : "";
  }

  /** A browser allows only so many WebGL contexts. */
  close() {
    this.watcher.disconnect();
    Plotly.purge(this.plot);
  }
}
