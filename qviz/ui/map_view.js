// The browser's half of map_view.py. Streamlit calls the default export again whenever the data changes.

const MOST_NAMES = 70;
const LONGEST_CLICK = 5; // pixels that a hand may slip

function library(address) {
  return (window.qvizPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => { window.qvizPlotly = undefined; reject(new Error("The map could not be loaded.")); };
    document.head.append(script);
  }));
}

const hasWebGL = () => (window.qvizWebGL ??= Boolean(document.createElement("canvas").getContext("webgl")));

function packed(points, count) {
  const bits = new Uint8Array(Math.ceil(count / 8));
  for (const { customdata } of points) if (customdata !== undefined) bits[customdata >> 3] |= 1 << (customdata & 7);
  return btoa(Array.from(bits, (byte) => String.fromCharCode(byte)).join(""));
}

class LiveMap {
  constructor(parent) {
    this.root = Object.assign(document.createElement("div"), { className: "qviz-map" });
    this.root.innerHTML = `<div class="plot" role="img"></div><div class="tools">
      <button data-mode="pan" title="Drag to move, scroll to zoom">Move</button>
      <button data-mode="lasso" title="Draw around points to select them">Lasso</button>
      <button data-do="close" title="Zoom to what is lit up">Zoom in</button>
      <button data-do="reset">Reset view</button><button data-do="save">Save image</button></div>`;
    parent.append(this.root);
    this.plot = this.root.firstChild;
    this.mode = "pan";
    this.queue = Promise.resolve();
    this.root.lastChild.onclick = ({ target }) => this.press(target.dataset);
    this.watcher = new ResizeObserver(() => this.redraw());
    this.watcher.observe(this.plot);
  }

  // Plotly must finish one change before it is given the next.
  later(work) {
    this.queue = this.queue.then(work).catch((error) => console.error(error));
  }

  redraw(home = false) {
    this.later(async () => {
      this.Plotly ??= await library(this.data.library);
      if (!this.root.isConnected) return this.close();
      const { data: traces, layout } = JSON.parse(this.data.figure);
      const theme = (name) => getComputedStyle(this.root).getPropertyValue(`--st-${name}`).trim();
      const first = !this.plot.layout;
      this.flat = !layout.scene;
      if (this.flat && !hasWebGL()) for (const trace of traces) trace.type = "scatter";
      if (home || this.revision !== this.data.revision) this.zoom = undefined;
      if (this.zoom) [layout.xaxis.range, layout.yaxis.range] = this.zoom.map((range) => [...range]);
      if (!this.flat) layout.scene.uirevision = `${this.data.revision} ${(this.homes = (this.homes ?? 0) + home)}`;
      this.revision = this.data.revision;
      Object.assign(layout, { width: this.plot.clientWidth, height: this.plot.clientHeight, selections: [] });
      Object.assign(layout, { dragmode: this.flat ? this.mode : "orbit", paper_bgcolor: theme("background-color") });
      Object.assign(layout.font, { color: theme("text-color"), family: theme("font") });
      layout.legend.bgcolor = `${theme("background-color")}d0`;
      const config = { ...this.data.config, responsive: false, scrollZoom: true, displayModeBar: false };
      await this.Plotly.react(this.plot, traces, layout, { ...config, doubleClick: false, showTips: false });
      if (first) this.listen();
      this.plot.ariaLabel = this.data.label;
      this.showMode();
      await this.name();
    });
  }

  listen() {
    this.plot.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((key) => key.includes("axis.range"))) return;
      this.zoom = [[...this.plot.layout.xaxis.range], [...this.plot.layout.yaxis.range]];
      this.later(() => this.name());
    });
    this.plot.on("plotly_click", ({ points: [point] }) => {
      if (this.flat && point?.customdata !== undefined) this.send({ click: point.customdata });
    });
    // In 3-D, Plotly reports a click as soon as the button is down, when it may yet become a drag, and misses one that
    // is over before its next frame. So a click there is a press and release on the point that was hovered over.
    this.plot.on("plotly_hover", ({ points: [point] }) => { this.hovered = point?.customdata; });
    this.plot.on("plotly_unhover", () => { this.hovered = undefined; });
    this.plot.addEventListener("pointerdown", ({ x, y }) => {
      this.pressed = this.flat ? undefined : { x, y, entry: this.hovered };
    }, true);
    this.plot.addEventListener("pointerup", ({ x, y }) => {
      const { entry, ...start } = this.pressed ?? {};
      this.pressed = undefined;
      if (entry !== undefined && Math.hypot(x - start.x, y - start.y) < LONGEST_CLICK) this.send({ click: entry });
    }, true);
    this.plot.on("plotly_selected", (event) => {
      if (event?.lassoPoints) this.send({ lasso: packed(event.points, this.data.count) });
    });
  }

  send(event) {
    this.trigger("event", { ...event, revision: this.revision });
  }

  // Show the names that are in view and, at this zoom, clear of more important ones.
  name() {
    if (!this.flat) return undefined;
    const [x, y] = [this.plot.layout.xaxis.range, this.plot.layout.yaxis.range];
    const scale = this.plot.clientWidth / (x[1] - x[0]);
    const inside = (at, [low, high], room) => (at - low) * scale >= room && (high - at) * scale >= room;
    const fits = ({ annotation, box, scale: least }) => least <= scale && inside(annotation.x, x, box[0] / 2)
      && inside(annotation.y + annotation.yshift / scale, y, annotation.bgcolor ? 0 : box[1] / 2);
    const annotations = this.data.names.filter(fits).slice(0, MOST_NAMES).map((name) => name.annotation);
    return this.Plotly.relayout(this.plot, { annotations });
  }

  press({ mode, do: action }) {
    if (mode) {
      this.mode = mode;
      this.showMode();
      this.later(() => this.flat && this.Plotly.relayout(this.plot, { dragmode: mode }));
    }
    if (action === "close") {
      this.zoom = this.data.close_up;
      this.redraw();
    }
    if (action === "reset") this.redraw(true);
    if (action === "save") this.later(() => this.Plotly.downloadImage(this.plot, { filename: "map", scale: 2 }));
  }

  showMode() {
    this.root.querySelector('[data-do="close"]').hidden = !this.data.close_up;
    for (const button of this.root.querySelectorAll("[data-mode]")) {
      button.ariaPressed = button.dataset.mode === this.mode;
      button.hidden = !this.flat;
    }
  }

  // A browser allows only so many WebGL contexts.
  close() {
    this.watcher.disconnect();
    this.Plotly.purge(this.plot);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const map = (parentElement.qvizMap ??= new LiveMap(parentElement));
  Object.assign(map, { data, trigger: setTriggerValue });
  map.redraw();
}
