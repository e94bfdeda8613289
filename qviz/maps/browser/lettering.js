// Placed names as SVG, for the screen and for a file. Text is never read as markup.

const SWATCHES = { circle: "●", square: "■", diamond: "◆", cross: "✚" };
const STAND_INS = "Helvetica, Arial, sans-serif"; // a file cannot use the page's font

export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A name with a halo in the colour of the ground. Each row keeps its measured width in any font, so none overlap. */
export function nameElement({ kind, x, y, size, width, ink, rows, swatch }, { ground, font }) {
  const halo = { stroke: ground, "stroke-opacity": 0.88, "stroke-width": 2 + size / 6, "stroke-linejoin": "round" };
  const look = { fill: ink, "font-family": `${font.split(",")[0]}, ${STAND_INS}`, "text-anchor": "middle" };
  const texts = rows.map((row) => {
    const type = { "font-size": row.size, "font-weight": row.weight, textLength: row.width };
    return svgElement("text", { y: row.y, lengthAdjust: "spacingAndGlyphs", ...type }, row.text);
  });
  if (swatch) {
    const place = { x: -width / 2 - 10, y: rows[0].y };
    texts.push(svgElement("text", { ...place, fill: swatch.colour, "font-size": size }, SWATCHES[swatch.symbol]));
  }
  return svgElement("g", { class: kind, transform: `translate(${x} ${y})`, "paint-order": "stroke", ...halo, ...look }, ...texts);
}
