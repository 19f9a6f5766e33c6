// Where things are drawn, in the viewport's pixels. WebKit divides each box, as it lies in the document, by its element's CSS `zoom`.
import { flatParentOf, styleOf, uncurry, viewport } from "./dom.js";

export const DIVIDES_BY_ZOOM = !("currentCSSZoom" in Element.prototype);

/** As the engine gives it, which is enough to tell whether it is empty. @type {(element: Element) => DOMRect} */
export const reportedBoxOf = uncurry(Element.prototype.getBoundingClientRect);
/** @type {(element: Element) => DOMRectList} */
export const reportedBoxesOf = uncurry(Element.prototype.getClientRects);

/** @type {Map<Element, number>} */
const zooms = new Map();
export const forgetZooms = () => zooms.clear();

/**
 * The product of its own `zoom` and its ancestors'.
 * @param {Element} element
 */
export function zoomOf(element) {
  const unknown = [];
  let each = /** @type {Element | null} */ (element);
  for (; each && !zooms.has(each); each = flatParentOf(each)) unknown.push(each);
  let zoom = (each && zooms.get(each)) ?? 1;
  for (const inner of unknown.reverse()) zooms.set(inner, (zoom *= Number(styleOf(inner).zoom) || 1));
  return zoom;
}

/**
 * @param {DOMRect} box As reported for `element`, or for a range in it.
 * @param {Element} element
 */
export function asDrawn(box, element) {
  const zoom = DIVIDES_BY_ZOOM ? zoomOf(element) : 1;
  if (zoom === 1) return box;
  const { scrollX, scrollY } = viewport;
  const [x, y] = [(box.x + scrollX) * zoom - scrollX, (box.y + scrollY) * zoom - scrollY];
  return new DOMRect(x, y, box.width * zoom, box.height * zoom);
}

/** @param {Element} element */
export const boxOf = (element) => asDrawn(reportedBoxOf(element), element);
