// Writing placed names: as SVG on screen and in a vector file, and on a canvas for a PNG. Text is never read as markup.

import { LINE } from "./names.js";

const SWATCHES = { circle: "●", square: "■", diamond: "◆", cross: "✚" };

export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The name's lines and its swatch, each with its offset from the name's centre. */
function strokesOf({ lines, size, ink, swatch, width }) {
  const strokes = lines.map((text, at) => ({ text, ink, x: 0, y: (at - (lines.length - 1) / 2) * size * LINE }));
  if (swatch) strokes.push({ text: SWATCHES[swatch.symbol], ink: swatch.colour, x: -width / 2 - 10, y: 0 });
  return strokes.map((stroke) => ({ ...stroke, y: stroke.y + 0.33 * size })); // from the middle to the baseline
}

const haloOf = ({ size }) => 1.8 + size / 7;
const HALO_OPACITY = 0.85;

/** A name as an SVG group, with a halo in the colour of the ground. */
export function nameElement(name, { ground, font }) {
  const look = {
    class: name.kind,
    transform: `translate(${name.x} ${name.y})`,
    "font-family": font,
    "font-size": name.size,
    "font-weight": name.weight,
    "text-anchor": "middle",
    "paint-order": "stroke",
    stroke: ground,
    "stroke-opacity": HALO_OPACITY,
    "stroke-width": haloOf(name),
    "stroke-linejoin": "round",
  };
  const lines = strokesOf(name).map(({ text, ink, x, y }) => svgElement("text", { x, y, fill: ink }, text));
  return svgElement("g", look, ...lines);
}

/** The same on a canvas, which unlike an SVG image can use the page's font. */
export function writeName(pen, name, { ground, font }) {
  Object.assign(pen, { font: `${name.weight} ${name.size}px ${font}`, textAlign: "center", lineJoin: "round" });
  Object.assign(pen, { strokeStyle: ground, lineWidth: haloOf(name) });
  for (const { text, ink, x, y } of strokesOf(name)) {
    pen.globalAlpha = HALO_OPACITY;
    pen.strokeText(text, name.x + x, name.y + y);
    Object.assign(pen, { globalAlpha: 1, fillStyle: ink }).fillText(text, name.x + x, name.y + y);
  }
}
