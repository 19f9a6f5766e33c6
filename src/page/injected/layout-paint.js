// What a box paints, as far as its computed style tells.
import { memoized, setOf, styleOf } from "./dom.js";

/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */
/** @typedef {[red: number, green: number, blue: number, alpha: number]} Rgba Alpha is from 0 to 1. */

const PICTURE_TAGS = setOf("img svg canvas video iframe object embed");
/** What is no thicker divides or underlines, and is no background. */
const THICKEST_RULE = 4;
const MOST_KNOWN_COLOURS = 1000;

/** @type {Map<string, Rgba>} */
const knownColours = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let palette;

/** A computed colour keeps its space, such as `oklch()`. A canvas converts it. @param {string} colour */
function paintedColour(colour) {
  palette ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!palette) return [0, 0, 0, 0];
  palette.clearRect(0, 0, 1, 1);
  palette.fillStyle = colour;
  palette.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/** @param {string} colour */
export function rgbaOf(colour) {
  let known = knownColours.get(colour);
  if (!known) {
    const parts = colour.startsWith("rgb") ? colour.match(/[\d.]+/g)?.map(Number) : null;
    const [red, green, blue, alpha = 1] = parts ?? paintedColour(colour);
    if (knownColours.size > MOST_KNOWN_COLOURS) knownColours.clear();
    knownColours.set(colour, (known = [red, green, blue, alpha]));
  }
  return known;
}

/** @type {(upper: Rgba, lower: Rgba) => Rgba} */
export function blended(upper, lower) {
  const alpha = upper[3] + lower[3] * (1 - upper[3]);
  const mix = (/** @type {number} */ at) => (upper[at] * upper[3] + lower[at] * lower[3] * (1 - upper[3])) / alpha;
  return alpha ? [mix(0), mix(1), mix(2), alpha] : lower;
}

/** In the channel in which they differ most, of 255. @type {(a: Rgba, b: Rgba) => number} */
export const colourDistance = (a, b) => Math.max(...[0, 1, 2].map((at) => Math.abs(a[at] - b[at])));

export const fillOfBox = memoized((/** @type {LaidBox} */ box) =>
  rgbaOf(box.isShown && box.display !== "contents" ? box.style.backgroundColor : "rgba(0, 0, 0, 0)"),
);

export const inkOfBox = memoized((/** @type {LaidBox} */ box) => rgbaOf(box.style.webkitTextFillColor));

/** Whether it paints something whose colours are unknown. */
export const showsPicture = memoized(
  (/** @type {LaidBox} */ box) => box.isShown && (PICTURE_TAGS.has(box.tag) || box.style.backgroundImage !== "none"),
);

/** The styles of its `::before` and `::after`, if they are placed freely and paint a background. */
export const paintedLayersOf = memoized((/** @type {LaidBox} */ box) =>
  ["::before", "::after"]
    .map((pseudo) => styleOf(box.element, pseudo))
    .filter(({ content, display, position }) => content !== "none" && display !== "none" && /^(abs|fix)/.test(position))
    .filter(({ width, height }) => !(parseFloat(width) <= THICKEST_RULE || parseFloat(height) <= THICKEST_RULE))
    .filter(({ backgroundImage, backgroundColor }) => backgroundImage !== "none" || rgbaOf(backgroundColor)[3] > 0),
);

/**
 * @param {LaidBox} box
 * @param {string} side
 */
export const hasBorderAt = ({ style }, side) =>
  parseFloat(style.getPropertyValue(`border-${side}-width`)) > 0 &&
  rgbaOf(style.getPropertyValue(`border-${side}-color`))[3] > 0.05;
