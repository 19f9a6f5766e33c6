// Where things are drawn, in the viewport's pixels. WebKit divides each box, as it lies in the document, by its element's CSS `zoom`.
import { doc, inherited, styleOf, uncurry, viewport } from "./dom.js";

export const DIVIDES_BY_ZOOM = !("currentCSSZoom" in Element.prototype);

/** As the engine gives it, which is enough to tell whether it is empty. @type {(element: Element) => DOMRect} */
export const reportedBoxOf = uncurry(Element.prototype.getBoundingClientRect);
/** @type {(element: Element) => DOMRectList} */
export const reportedBoxesOf = uncurry(Element.prototype.getClientRects);

/** The product of an element's own `zoom` and its ancestors'. */
export const { valueOf: zoomOf, forget: forgetZooms } = inherited(
  1,
  (element, outer) => outer * (Number(styleOf(element).zoom) || 1),
);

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

/** @param {Node} node */
export function rangeIn(node) {
  const range = doc.createRange();
  range.selectNodeContents(node);
  return range;
}

/** @param {Element} element */
export const boxOf = (element) => asDrawn(reportedBoxOf(element), element);
