// Writing placed names: as SVG on screen and in a vector file, and on a canvas for a PNG. Text is never read as markup.

const SWATCHES = { circle: "●", square: "■", diamond: "◆", cross: "✚" };

export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The name's lines and its swatch, each with its offset from the name's centre. */
function strokesOf({ rows, ink, swatch, width }) {
  const strokes = rows.map((row) => ({ ...row, ink, x: 0 }));
  return swatch ? [...strokes, { ...rows[0], text: SWATCHES[swatch.symbol], ink: swatch.colour, x: -width / 2 - 10 }] : strokes;
}

const haloOf = ({ size }) => 2 + size / 6;
const HALO_OPACITY = 0.88;

/** A name as an SVG group, with a halo in the colour of the ground. */
export function nameElement(name, { ground, font }) {
  const look = {
    class: name.kind,
    transform: `translate(${name.x} ${name.y})`,
    "font-family": font,
    "text-anchor": "middle",
    "paint-order": "stroke",
    stroke: ground,
    "stroke-opacity": HALO_OPACITY,
    "stroke-width": haloOf(name),
    "stroke-linejoin": "round",
  };
  const lines = strokesOf(name).map(({ text, ink, x, y, size, weight }) =>
    svgElement("text", { x, y, fill: ink, "font-size": size, "font-weight": weight }, text));
  return svgElement("g", look, ...lines);
}

/** The same on a canvas, which unlike an SVG image can use the page's font. */
export function writeName(pen, name, { ground, font }) {
  Object.assign(pen, { textAlign: "center", lineJoin: "round", strokeStyle: ground, lineWidth: haloOf(name) });
  for (const { text, ink, x, y, size, weight } of strokesOf(name)) {
    Object.assign(pen, { font: `${weight} ${size}px ${font}`, globalAlpha: HALO_OPACITY });
    pen.strokeText(text, name.x + x, name.y + y);
    Object.assign(pen, { globalAlpha: 1, fillStyle: ink }).fillText(text, name.x + x, name.y + y);
  }
}
