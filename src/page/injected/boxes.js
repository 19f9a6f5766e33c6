// Where things are drawn, in the viewport's pixels, whatever the engine makes of CSS `zoom`.
import { doc, inherited, styleOf, uncurry, viewport } from "./dom.js";

/** As the engine gives it, which is enough to tell whether it is empty. @type {(element: Element) => DOMRect} */
export const reportedBoxOf = uncurry(Element.prototype.getBoundingClientRect);
/** @type {(element: Element) => DOMRectList} */
export const reportedBoxesOf = uncurry(Element.prototype.getClientRects);

/** The product of an element's own `zoom` and its ancestors'. */
export const { valueOf: zoomOf, forget: forgetZooms } = inherited(
  1,
  (element, outer) => outer * (Number(styleOf(element).zoom) || 1),
);

/** @type {boolean | undefined} */
let dividesByZoom = "currentCSSZoom" in Element.prototype ? false : undefined;

/** Up to 2.50, WebKit divides each box, as it lies in the document, by its element's zoom. Only a box can tell. */
function measureZoom() {
  const widths = [1, 2].map((zoom) => {
    const ruler = doc.createElement("div");
    ruler.style.cssText = `all: initial; position: fixed; width: 100px; zoom: ${zoom};`.replaceAll(";", " !important;");
    const { width } = reportedBoxOf(doc.documentElement.appendChild(ruler));
    ruler.remove();
    return width;
  });
  return widths[1] < widths[0] * 1.5;
}

/**
 * The part of an element's zoom that the engine leaves out of its boxes.
 * @param {Element} element
 */
export function missedZoomOf(element) {
  const zoom = dividesByZoom === false ? 1 : zoomOf(element);
  return zoom !== 1 && (dividesByZoom ??= measureZoom()) ? zoom : 1;
}

/**
 * @param {DOMRect} box As reported for `element`, or for a range in it.
 * @param {Element} element
 */
export function asDrawn(box, element) {
  const zoom = missedZoomOf(element);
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

/** @param {DOMRect} box */
export const isBoxInView = (box) =>
  box.bottom > 0 && box.top < viewport.innerHeight && box.right > 0 && box.left < viewport.innerWidth;
