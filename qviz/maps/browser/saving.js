// The map as it is on screen, as a file for print: one SVG, which is also what a PNG is drawn from.

import { paintBackdrop } from "./backdrop.js";
import { figureOf } from "./dots.js";
import { nameElement, svgElement } from "./lettering.js";

const PRINT_PIXELS = 4000; // along the longer side: 34 cm at 300 dots an inch

async function dotsOf(frame, plot, scale) {
  const { width, height } = frame.view;
  if (!frame.flat) return svgElement("image", { width, height, href: await Plotly.toImage(plot, { width, height, scale }) });
  const source = await Plotly.toImage(figureOf(frame, "scatter"), { format: "svg", width, height, imageDataOnly: true });
  return new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
}

/** Download a LiveMap as "png" or "svg". */
export async function save({ frame, names, plot }, format) {
  const { width, height } = frame.view;
  const scale = PRINT_PIXELS / Math.max(width, height);
  const backdrop = paintBackdrop(document.createElement("canvas"), frame, format === "png" ? scale : 2);
  const page = svgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    svgElement("rect", { width, height, fill: frame.ground }),
    svgElement("image", { width, height, href: backdrop.toDataURL() }),
    await dotsOf(frame, plot, scale),
    ...names.map((name) => nameElement(name, frame)),
  );
  let file = new Blob([new XMLSerializer().serializeToString(page)], { type: "image/svg+xml" });
  if (format === "png") {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
    await image.decode();
    const canvas = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    file = await canvas.convertToBlob();
  }
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `map.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
