// The Plotly figure of a frame: the dots that there is time to draw, and the marks that the server added.

import { FULL, GHOST, clamp } from "./view.js";

export const MOST_DOTS = { scatter: 3500, scattergl: 15000, scatter3d: 60000 }; // each type draws these at once
const FEW_DOTS = 1500; // up to here SVG starts sooner than WebGL, and uses up none of a page's few contexts
const FEW_LIT = 150; // so few lit points are drawn large, with a rim
const OPACITY = [0, 0.13, 0.24, 0.9]; // by tone
export const [FAINT, HOLLOW] = [1, 2]; // the flags of picture.py
const USUAL_SIZE = 100; // in the picture's sizes

let webGL;

/** The Plotly trace type for a picture. */
export function traceType(picture) {
  if (picture.z) return "scatter3d";
  if (picture.vector || picture.drawn <= FEW_DOTS) return "scatter";
  webGL ??= Boolean(document.createElement("canvas").getContext("webgl"));
  return webGL ? "scattergl" : "scatter";
}

/** Draw flat maps as SVG from now on: the browser offered WebGL, but Plotly could not use it or has lost it. */
export function giveUpWebGL() {
  webGL = false;
}

const standsOut = ({ picture, tones, pointed }, rank) => (picture.lit || pointed) && tones[rank] === FULL;
const fewLit = ({ picture, pointed }) => !pointed && picture.litCount <= FEW_LIT;

/** A dot's width in pixels. Dots grow with the room between them, so that a crowd still shows its shape. */
export function dotSize(frame, rank) {
  const size = (clamp(1.1 * frame.room ** 0.6, 1.5, 10) * frame.picture.sizes[rank]) / USUAL_SIZE;
  if (!standsOut(frame, rank)) return size;
  return fewLit(frame) ? Math.max(1.2 * size, 11 - Math.log(frame.picture.litCount)) : Math.max(1.2 * size, 3);
}

function trace(frame, ranks, type) {
  const { picture, tones, ground } = frame;
  const [first] = ranks;
  const { [frame.theme]: colour, symbol } = picture.styles[tones[first] === GHOST ? 0 : picture.codes[first]];
  const hollow = picture.flags[first] & HOLLOW;
  const faint = picture.flags[first] & FAINT && !standsOut(frame, first);
  const rimmed = standsOut(frame, first) && fewLit(frame);
  const along = (values) => values && Float32Array.from(ranks, (rank) => values[rank]);
  const marker = {
    color: colour,
    symbol: hollow ? "circle-open" : symbol,
    size: Float32Array.from(ranks, (rank) => dotSize(frame, rank)),
    opacity: rimmed ? 1 : OPACITY[tones[first]] * (faint ? 0.45 : 1) * (standsOut(frame, first) ? 1 : clamp(frame.room / 2, 0.5, 1)),
    line: { width: hollow || rimmed ? 1.3 : 0, color: hollow ? colour : ground },
  };
  const place = { x: along(picture.x), y: along(picture.y), z: along(picture.z) };
  return { type, mode: "markers", ...place, marker, customdata: ranks, hoverinfo: "none" };
}

/** One trace for each look, since Plotly is slow to colour points one by one. What stands out is drawn last. */
export function figureOf(frame, type) {
  const { picture, tones, view } = frame;
  const looks = Map.groupBy(frame.dots, (rank) => tones[rank] * 1024 + (3 - picture.flags[rank]) * 256
    + (tones[rank] === GHOST ? 0 : picture.codes[rank]));
  const dots = [...looks].sort(([one], [other]) => one - other).map(([, ranks]) => trace(frame, ranks, type));
  const [left, right, bottom, top] = view.bounds;
  const layout = structuredClone(picture.layout);
  Object.assign(layout, { width: view.width, height: view.height, font: { color: frame.text, family: frame.font } });
  Object.assign(layout.xaxis, { range: [left, right] });
  Object.assign(layout.yaxis, { range: [bottom, top] });
  return { data: [...dots, ...picture.marks.map((mark) => ({ type, ...structuredClone(mark) }))], layout };
}
