// The links of an image map, which have no box of their own: they are parts of their image.
import { boxOf } from "./boxes.js";
import { attribute, closest, doc, tagOf } from "./dom.js";

/** @param {Element} image */
export function areasOf(image) {
  const name = attribute(image, "usemap")?.slice(1);
  const map = name && [...doc.querySelectorAll("map")].find((each) => each.name === name || each.id === name);
  return map ? [...map.querySelectorAll("area[href]")] : [];
}

/** @param {Element} element */
export function imageOfArea(element) {
  if (tagOf(element) !== "area" || !closest(element, (each) => tagOf(each) === "map")) return undefined;
  return [...doc.querySelectorAll("img[usemap]")].find((image) => areasOf(image).includes(element));
}

/**
 * The bounds of an area's shape in the viewport.
 * @param {Element} area
 * @param {Element} image
 */
export function boxOfArea(area, image) {
  const box = boxOf(image);
  const numbers = (attribute(area, "coords")?.match(/-?[\d.]+/g) ?? []).map(Number);
  if (numbers.length < 3) return box;
  const [x, y, radius] = numbers;
  const corners = /^circ/i.test(attribute(area, "shape") ?? "")
    ? [x - radius, y - radius, x + radius, y + radius]
    : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(box.x + left, box.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}
