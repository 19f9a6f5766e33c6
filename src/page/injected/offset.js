// Points given from an element's top left, in its own pixels: those that it has before any transform or zoom.
import { boxOf } from "./boxes.js";
import { describeElement } from "./describe.js";
import { flatParentOf, styleOf, unclobbered } from "./dom.js";
import { failure, notYet } from "./outcome.js";

/** A part that is left out means the middle. @typedef {{x: number | null, y: number | null}} Offset */

/**
 * How the transforms and zooms of an element and its ancestors turn and stretch it.
 * @param {Element} element
 */
function stretchOf(element) {
  let matrix = new DOMMatrix();
  // A shape in a drawing has no CSS box, so its pixels are those of the screen.
  if (/** @type {SVGElement} */ (element).ownerSVGElement) return matrix;
  for (let each = /** @type {Element | null} */ (element); each; each = flatParentOf(each)) {
    const { transform, rotate, scale, zoom } = styleOf(each);
    const turn = /^-?[\d.]+deg$/.test(rotate) ? `rotate(${rotate})` : "";
    const stretch = scale === "none" ? "" : `scale(${scale.split(" ").slice(0, 2)})`;
    const own = `scale(${Number(zoom) || 1}) ${turn} ${stretch} ${transform === "none" ? "" : transform}`;
    matrix = new DOMMatrix(own).multiply(matrix);
  }
  return matrix;
}

/**
 * The size of an element's border box in its own pixels, and where a point of it lies in the viewport.
 * @param {Element} element
 */
export function ownPixelsOf(element) {
  const { a, b, c, d } = stretchOf(element);
  const box = boxOf(element);
  const { offsetWidth, offsetHeight, clientWidth, clientHeight } = unclobbered(/** @type {HTMLElement} */ (element));
  // Those sizes are rounded, so the box is the better measure where it has not been turned.
  const width = b || c ? (offsetWidth ?? clientWidth) : box.width / Math.abs(a);
  const height = b || c ? (offsetHeight ?? clientHeight) : box.height / Math.abs(d);
  // A flat transform takes the middle of a box to the middle of its bounds.
  const toViewport = (/** @type {Point} */ { x, y }) => ({
    x: box.x + box.width / 2 + a * (x - width / 2) + c * (y - height / 2),
    y: box.y + box.height / 2 + b * (x - width / 2) + d * (y - height / 2),
  });
  return { width, height, toViewport };
}

/**
 * Fills in what is left out, and refuses a point outside the element.
 * @param {Element} element
 * @param {Offset} offset
 * @returns {Point}
 */
export function completeOffset(element, offset) {
  const size = ownPixelsOf(element);
  const [width, height] = [Math.round(size.width), Math.round(size.height)];
  if (!width || !height) throw notYet("it has no size");
  const [x, y] = [offset.x ?? Math.floor(width / 2), offset.y ?? Math.floor(height / 2)];
  if (x <= width && y <= height) return { x, y };
  throw failure(
    `(${x}, ${y}) is outside ${describeElement(element)}, which is ${width} px wide and ${height} px high. ` +
      "Count from the element's top left.",
  );
}

/**
 * The whole pixels of the viewport around a point of an element, the nearest first. At an edge, some lie outside it.
 * @param {Element} element
 * @param {Point} offset
 */
export function pixelsAround(element, offset) {
  const { width, height, toViewport } = ownPixelsOf(element);
  const exact = toViewport({ x: Math.min(offset.x, width - 1), y: Math.min(offset.y, height - 1) });
  const distance = (/** @type {Point} */ { x, y }) => Math.hypot(x - exact.x, y - exact.y);
  return [Math.floor, Math.ceil]
    .flatMap((down) => [Math.floor, Math.ceil].map((across) => ({ x: across(exact.x), y: down(exact.y) })))
    .sort((one, other) => distance(one) - distance(other));
}
