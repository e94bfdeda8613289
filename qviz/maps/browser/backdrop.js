// What lies behind Plotly's dots: territories that glow where points are dense, and a grain for each point that
// Plotly has no time to draw. It is worked out for the view, so it stays sharp at any zoom and follows the filter.

import { DIM, FULL, clamp } from "./view.js";

const CELL = 3; // pixels; density is smooth, so a coarse grid is enough
const SHORE = [0.1, 0.16]; // the densities, against an even spread, between which the land begins
const LAND = { light: 0.085, dark: 0.1 }; // opacity of a territory,
const GLOW = { light: 0.24, dark: 0.34 }; // and what is added where it is densest
const HALF_GLOW = 5; // the density that gets half of that
const PALE = 0.35; // what is left of a territory in which nothing is lit
const GRAIN = [0, 0.04, 0.1, 0.55]; // opacity of a grain, by tone

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** Three running means along each axis come close to a Gaussian blur. The grid is changed in place. */
export function blur(grid, columns, rows, radius) {
  const spare = new Float32Array(grid.length);
  const smooth = (from, to, lines, lineStep, length, step) => {
    for (let line = 0; line < lines; line++) {
      const start = line * lineStep;
      for (let at = -radius, sum = 0; at < length; at++) {
        if (at + radius < length) sum += from[start + (at + radius) * step];
        if (at > radius) sum -= from[start + (at - radius - 1) * step];
        if (at >= 0) to[start + at * step] = sum / (2 * radius + 1);
      }
    }
  };
  for (let pass = 0; pass < 3; pass++) {
    smooth(grid, spare, rows, columns, columns, 1);
    smooth(spare, grid, columns, 1, rows, columns);
  }
  return grid;
}

/** Pixels over which a point's density spreads: more where points are few and far apart. */
export const spread = (spacing) => clamp(2.6 * spacing ** 0.55, 5, 42);

function territories({ picture, tones, ranks, view, spacing, theme }) {
  const cell = Math.max(CELL, spread(spacing) / 5);
  const radius = Math.round(spread(spacing) / cell);
  const pad = 3 * radius; // cells beyond the view, whose points still reach into it
  const [columns, rows] = [view.width, view.height].map((pixels) => Math.ceil(pixels / cell) + 2 * pad);
  const grid = () => new Float32Array(columns * rows);
  const [counts, full, all, weights, mixed] = [new Map(), grid(), grid(), grid(), [grid(), grid(), grid()]];
  const [left, top] = view.toMap(-pad * cell, -pad * cell);
  const [share, cells] = [(spacing / cell) ** 2, view.scale / cell];
  for (const rank of ranks) {
    const column = Math.floor((picture.x[rank] - left) * cells);
    const row = Math.floor((top - picture.y[rank]) * cells);
    if (tones[rank] < DIM || column < 0 || column >= columns || row < 0 || row >= rows) continue;
    const code = picture.codes[rank];
    if (!counts.has(code)) counts.set(code, grid());
    counts.get(code)[row * columns + column] += share;
    if (tones[rank] === FULL) full[row * columns + column] += share;
  }
  for (const [code, count] of counts) {
    const [density, colour] = [blur(count, columns, rows, radius), channels(picture.styles[code][theme])];
    for (let at = 0; at < density.length; at++) {
      const own = density[at];
      if (own < 1e-3) continue;
      // The commonest category takes a place for itself, which draws borders. Shades of a number blend.
      const weight = picture.shaded ? own : own * own * own * own;
      all[at] += own;
      weights[at] += weight;
      for (let channel = 0; channel < 3; channel++) mixed[channel][at] += weight * colour[channel];
    }
  }
  blur(full, columns, rows, radius);
  const image = new ImageData(columns, rows);
  for (let at = 0; at < all.length; at++) {
    if (!weights[at]) continue;
    const land = clamp((all[at] - SHORE[0]) / (SHORE[1] - SHORE[0]), 0, 1);
    const opacity = LAND[theme] * land + (GLOW[theme] * all[at]) / (all[at] + HALF_GLOW);
    for (let channel = 0; channel < 3; channel++) image.data[4 * at + channel] = mixed[channel][at] / weights[at];
    image.data[4 * at + 3] = 255 * opacity * (PALE + ((1 - PALE) * full[at]) / all[at]);
  }
  return { image, place: [-pad * cell, -pad * cell, columns * cell, rows * cell] };
}

function grains({ picture, tones, view, undrawn, room, theme }, sharpness) {
  const image = new ImageData(Math.ceil(view.width * sharpness), Math.ceil(view.height * sharpness));
  const { data, width, height } = image;
  const colours = picture.styles.map((style) => channels(style[theme]));
  const [[left, top], pixels] = [view.toMap(0, 0), view.scale * sharpness];
  const side = Math.round(clamp(room / 2, 1, 2.5) * sharpness);
  const thinning = Math.min(room, 1); // grains that pile up must still show where they are densest
  for (let at = undrawn.length - 1; at >= 0; at--) {
    const rank = undrawn[at];
    const [colour, opacity] = [colours[picture.codes[rank]], GRAIN[tones[rank]] * thinning];
    const column = Math.round((picture.x[rank] - left) * pixels - side / 2);
    const row = Math.round((top - picture.y[rank]) * pixels - side / 2);
    if (column < 0 || column + side > width || row < 0 || row + side > height) continue;
    for (let part = 0; part < side * side; part++) {
      const pixel = 4 * ((row + Math.floor(part / side)) * width + column + (part % side));
      for (let channel = 0; channel < 3; channel++) data[pixel + channel] = colour[channel];
      data[pixel + 3] += (255 - data[pixel + 3]) * opacity;
    }
  }
  return { image, place: [0, 0, width / sharpness, height / sharpness] };
}

/** Paint a frame's backdrop, with `sharpness` pixels of the canvas for each of the view. */
export function paintBackdrop(canvas, frame, sharpness) {
  Object.assign(canvas, { width: frame.view.width * sharpness, height: frame.view.height * sharpness });
  if (!frame.flat) return canvas;
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.scale(sharpness, sharpness);
  for (const { image, place } of [territories(frame), ...(frame.undrawn.length ? [grains(frame, sharpness)] : [])]) {
    const layer = new OffscreenCanvas(image.width, image.height);
    layer.getContext("2d").putImageData(image, 0, 0);
    pen.drawImage(layer, ...place);
  }
  return canvas;
}
