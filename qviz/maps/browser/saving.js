// The map as it is on screen, as a file for print.

import { paintBackdrop } from "./backdrop.js";
import { figureOf } from "./dots.js";
import { nameElement, svgElement, writeName } from "./lettering.js";

const PRINT_PIXELS = 4000; // along the longer side: 34 cm at 300 dots an inch

const backdropOf = (frame, sharpness) => paintBackdrop(document.createElement("canvas"), frame, sharpness);

function vectorDots(frame) {
  const { width, height } = frame.view;
  return Plotly.toImage(figureOf(frame, "scatter"), { format: "svg", width, height });
}

async function png(frame, names, plot) {
  const { width, height } = frame.view;
  const scale = PRINT_PIXELS / Math.max(width, height);
  const dots = new Image();
  dots.src = await (frame.flat ? vectorDots(frame) : Plotly.toImage(plot, { width, height, scale }));
  await dots.decode();
  const canvas = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: frame.ground });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(scale, scale);
  for (const layer of [backdropOf(frame, scale), dots]) pen.drawImage(layer, 0, 0, width, height);
  for (const name of names) writeName(pen, name, frame);
  return canvas.convertToBlob();
}

async function svg(frame, names) {
  const { width, height } = frame.view;
  const source = await vectorDots(frame);
  const dots = new DOMParser().parseFromString(decodeURIComponent(source.slice(source.indexOf(",") + 1)), "image/svg+xml");
  const page = svgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    svgElement("rect", { width, height, fill: frame.ground }),
    svgElement("image", { width, height, href: backdropOf(frame, 2).toDataURL() }),
    dots.documentElement,
    ...names.map((name) => nameElement(name, frame)),
  );
  return new Blob([new XMLSerializer().serializeToString(page)], { type: "image/svg+xml" });
}

/** Download the frame as "png" or "svg". */
export async function save(format, frame, names, plot) {
  const address = URL.createObjectURL(await { png, svg }[format](frame, names, plot));
  Object.assign(document.createElement("a"), { href: address, download: `map.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
