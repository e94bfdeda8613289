// Which names go where. As on a road map, the most important are placed first, each where it covers nothing that
// matters, and a name with no such place waits for a closer zoom. Only the browser can measure text, so it is done here.

import { dotSize } from "./dots.js";
import { DIM, FULL, clamp } from "./view.js";

const LINE = 1.15; // the height of a line, in font sizes
const BASELINE = 0.88; // from a line's top, in font sizes
const NOTE = 0.7; // the size of what follows the " · " in a name, against what comes before
const POINT_SIZE = 11.5; // pixels
const LEAST_SIZE = 10; // pixels
const LANDMARKS = 0.08; // from afar, only this best known share of the points may be named
const LANDMARK_LETTERS = 22; // and only if the name is short, since it lies across a whole cluster
const BREATH = 9; // pixels kept free around a cluster's name, lest it be read as one with the next
const FIRST_FINE_ZOOM = 1.6; // fine names replace coarse ones no sooner than this,
const FINE_ROOM = 130 ** 2; // and only once each has so many square pixels
const LINGERING = 2; // coarse names stay until the zoom is so many times that,
const HEART = 12; // on so many of their spots
const DOT_COST = 12; // a cluster's name passes over so many spots rather than hide one more dot
const MOST_GUARDED = 400; // more lit points in view are a crowd, whose shape shows around a name
const MOST_TRIED = 4000; // points in view that are tried for a name
const MOST_DODGED = 900; // with no more dots in view, names go where they hide the fewest
const FEW = 60; // with no more dots in view, no name hides one, and each is named at any zoom
const NUDGES = [[0, 0], [0, -0.9], [0, 0.9], [-0.6, 0], [0.6, 0], [0, -1.8], [0, 1.8]]; // in sizes of the name
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1]];
const LEGEND_LINE = 17; // pixels

let ruler;

/** The name with its size in pixels, and its `rows`: its lines and then, smaller, those of its note. */
function sized(name, font) {
  ruler ??= new OffscreenCanvas(1, 1).getContext("2d");
  const { lines, notes = [], size, weight } = name;
  const small = { size: Math.max(NOTE * size, LEAST_SIZE), weight: 600 };
  const rows = [...lines.map((text) => ({ text, size, weight })), ...notes.map((text) => ({ text, ...small }))];
  let [width, height] = [0, 0];
  for (const row of rows) {
    ruler.font = `${row.weight} ${row.size}px ${font}`;
    row.width = ruler.measureText(row.text).width;
    width = Math.max(width, row.width);
    row.y = height + BASELINE * row.size;
    height += LINE * row.size;
  }
  return { ...name, width, height, rows: rows.map((row) => ({ ...row, y: row.y - height / 2 })) };
}

/** Whether two boxes, each given by its centre and size, come within `gap` pixels of each other. */
export const touch = (one, other, gap = 0) => Math.abs(one.x - other.x) < (one.width + other.width) / 2 + gap
  && Math.abs(one.y - other.y) < (one.height + other.height) / 2 + gap;

const padded = (box, pixels) => ({ ...box, width: box.width + 2 * pixels, height: box.height + 2 * pixels });
const hiddenBy = (box, dots) => dots.reduce((count, dot) => count + touch(box, dot), 0);

/** The legend's lines, in columns from the top left. */
export function legendOf({ picture, theme, text, font }, height) {
  const perColumn = Math.max(Math.floor((height - 50) / LEGEND_LINE), 1);
  let [left, right] = [26, 26];
  return picture.legend.map(({ name, code }, place) => {
    if (place && place % perColumn === 0) left = right + 26;
    const line = sized({ kind: "legend", name, lines: [name], size: 12.5, weight: 400, ink: text, among: "codes", code }, font);
    right = Math.max(right, left + line.width);
    const y = 18 + (place % perColumn) * LEGEND_LINE;
    const { [theme]: colour, symbol } = picture.styles[code];
    return { ...line, x: left + line.width / 2, y, height: LEGEND_LINE, swatch: { colour, symbol } };
  });
}

class Sheet {
  constructor(frame, reserved) {
    Object.assign(this, { frame, taken: [...reserved], names: [] });
  }

  dot(rank) {
    const { picture, view } = this.frame;
    const [x, y] = view.toScreen(picture.x[rank], picture.y[rank]);
    return { x, y, width: dotSize(this.frame, rank), height: dotSize(this.frame, rank) };
  }

  shows({ x, y, width, height }) {
    const { view } = this.frame;
    return x > width / 2 + 3 && x < view.width - width / 2 - 3 && y > height / 2 && y < view.height - height / 2;
  }

  /** Put the name in the first of the boxes that is free, and say whether there was one. */
  put(name, boxes, gap) {
    const box = boxes.find((each) => this.shows(each) && !this.taken.some((other) => touch(each, other, gap)));
    if (!box) return false;
    this.names.push({ ...name, ...box });
    this.taken.push(box);
    return true;
  }

  cluster(cluster, kind, size, weight, dodged) {
    const { picture, view, theme, text, font } = this.frame;
    const ink = picture.byCluster ? cluster.inks[theme] : text; // or it would be read as a colour of the legend
    const spots = cluster.spots.map((spot) => view.toScreen(...spot))
      .filter(([x, y]) => this.shows({ x, y, width: 0, height: 0 }));
    for (const shrinking of spots.length ? [1, 0.82] : []) {
      const name = sized({ ...cluster, kind, weight, size: Math.max(size * shrinking, LEAST_SIZE), ink }, font);
      const { width, height } = name;
      const boxes = NUDGES.flatMap(([across, down]) =>
        spots.map(([x, y]) => ({ x: x + across * width, y: y + down * height, width, height })));
      const costs = new Map(boxes.map((box, at) => [box, at + DOT_COST * hiddenBy(box, dodged)]));
      if (this.put(name, boxes.sort((one, other) => costs.get(one) - costs.get(other)), BREATH)) return;
    }
  }

  beside(dot, style, dodged = []) {
    const name = sized(style, this.frame.font);
    const { width, height } = name;
    const boxes = SIDES.map(([across, down]) => {
      const box = { x: dot.x + (across * (dot.width + width + 7)) / 2, y: dot.y + (down * (dot.height + height + 4)) / 2 };
      Object.assign(box, { width, height });
      return { ...box, hidden: hiddenBy(box, dodged) };
    });
    return this.put(name, boxes.sort((one, other) => one.hidden - other.hidden), 1.5);
  }
}

/** The zoom from which fine names are shown. */
export const fineZoom = ({ picture, homeArea }) =>
  Math.max(FIRST_FINE_ZOOM, Math.sqrt((picture.clusterNames.fine.length * FINE_ROOM) / homeArea));

/** The names of a frame, each with its box on screen. `reserved` boxes stay free. */
export function placeNames(frame, reserved) {
  const { picture, tones, view, zoom, text } = frame;
  const sheet = new Sheet(frame, reserved);
  const visible = frame.dots.filter((rank) => tones[rank] >= DIM && sheet.shows(sheet.dot(rank)));
  const full = visible.filter((rank) => tones[rank] === FULL);
  const guarded = full.length <= (picture.lit ? MOST_GUARDED : FEW) ? full : [];
  sheet.taken.push(...[...guarded, ...picture.joined].map((rank) => sheet.dot(rank)));

  const pin = picture.pin && view.toScreen(...picture.pin.at);
  if (pin) {
    const dot = { x: pin[0], y: pin[1], width: 16, height: 16 };
    const style = { kind: "pin", lines: [picture.pin.name], size: 14, weight: 700, ink: picture.pin.inks[frame.theme] };
    sheet.taken.push(dot);
    // In a crowd of lit points, the name stands further off rather than on them.
    if (picture.pin.name) [16, 40, 70, 110].some((room) => sheet.beside({ ...dot, width: room, height: room }, style));
  }

  const [named, pointNames] = [new Set(picture.pin ? [picture.pin.rank] : []), []];
  const dodged = visible.length <= MOST_DODGED ? visible.map((rank) => sheet.dot(rank)) : [];
  const labelOf = (rank) => picture.shortNames[rank] || picture.fullNames[rank];
  const namePoints = (ranks, apart, weight, ink = text, size = POINT_SIZE) => {
    for (const rank of ranks) {
      const dot = sheet.dot(rank);
      if (named.has(rank) || !sheet.shows(dot) || pointNames.some((other) => touch(dot, other, apart))) continue;
      if (sheet.names.some((other) => touch(dot, other, -dot.width / 2))) continue;
      const style = { kind: "point", lines: [labelOf(rank)], size, weight, ink, rank };
      if (!sheet.beside(dot, style, dodged)) continue;
      named.add(rank);
      pointNames.push(sheet.names.at(-1));
      sheet.taken.push(dot);
    }
  };
  namePoints([...picture.joined, ...picture.firstLit], 0, 700, text, POINT_SIZE + 1);

  const present = (level) => picture.clusterNames[level].filter(({ code }) => !picture.absent[level].includes(code));
  const [base, close] = [clamp(Math.sqrt(frame.homeArea) / 35, 12, 24), zoom >= fineZoom(frame)];
  const each = close || visible.length <= FEW;
  const gaps = close ? dodged : []; // from afar a name belongs in the middle of its cluster, whatever it covers
  if (close) for (const cluster of present("fine")) sheet.cluster(cluster, "fine", clamp(0.82 * base, 13, 17), 700, gaps);
  for (const cluster of present("coarse")) {
    const size = base * (picture.lit ? 0.85 : 0.85 + 0.3 * Math.sqrt(cluster.share));
    if (!close || !cluster.divided) sheet.cluster(cluster, "coarse", size, picture.lit ? 500 : 700, gaps);
    // Among its parts' names it stays for a while, and only at its heart: on an outlying part it would mislead.
    else if (zoom < LINGERING * fineZoom(frame)) {
      sheet.cluster({ ...cluster, spots: cluster.spots.slice(0, HEART), notes: [] }, "coarse", 1.25 * base, 400, gaps);
    }
  }

  if (!each && !picture.lit) sheet.taken.push(...sheet.names.map((name) => padded(name, BREATH)));

  // From afar a few landmarks are named, and then ever more points, until all are.
  const apart = clamp(560 / frame.room - 8, each ? 0 : 40, 75);
  if (picture.lit) namePoints(full.slice(0, MOST_TRIED), apart / 3, 600);
  if (each) namePoints(visible.slice(0, MOST_TRIED), picture.lit ? apart + 25 : apart, 400, picture.lit ? frame.quiet : text);
  else if (!picture.lit) {
    const known = visible.slice(0, clamp(LANDMARKS * visible.length * zoom ** 2, 40, MOST_TRIED));
    namePoints(known.filter((rank) => labelOf(rank).length <= LANDMARK_LETTERS), apart, 400, frame.quiet);
  }
  return sheet.names;
}
