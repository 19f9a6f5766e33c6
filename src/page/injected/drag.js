// An HTML drag made of synthetic events: for files, and for engines whose real input starts a drag but never drops it.
import { closest } from "./dom.js";
import { elementAt } from "./drawn.js";
import { swallowPress } from "./guard.js";
import { withPageBuiltins } from "./pristine.js";
import { dispatch } from "./wire.js";

/** @type {{source: Element | null, over: Element | null, data: DataTransfer} | null} */
let drag = null;

/**
 * @param {Element} element
 * @param {string} type
 * @param {Point} point
 * @returns {boolean} Whether the page cancelled it.
 */
function fireDragEvent(element, type, point) {
  const init = { bubbles: true, cancelable: true, composed: true, dataTransfer: drag?.data };
  const event = new DragEvent(type, { ...init, clientX: point.x, clientY: point.y });
  return !withPageBuiltins(() => dispatch(element, event));
}

/**
 * Called with the button down, since libraries make an element draggable only then.
 * @param {{point: Point}} params
 * @returns {[string, string][] | null} What is carried, or null if no HTML drag starts here.
 */
export function startDrag({ point }) {
  const hit = elementAt(point.x, point.y);
  const source = hit && closest(hit, (each) => /** @type {HTMLElement} */ (each).draggable === true);
  if (!source) return null;
  const data = new DataTransfer();
  drag = { source, over: null, data };
  if (fireDragEvent(source, "dragstart", point)) return (drag = null);
  return [...data.types].map((type) => [type, data.getData(type)]);
}

/**
 * Begins a drag that comes from outside this document.
 * @param {DataTransfer} data
 */
export const beginOutsideDrag = (data) => (drag = { source: null, over: null, data });

/**
 * @param {Element} hit
 * @param {Point} point
 * @returns {{enter: boolean, over: boolean}} Which events the page cancelled. With `over`, it would take the drop.
 */
export function dragOnto(hit, point) {
  const cancelled = { enter: false, over: false };
  if (!drag) return cancelled;
  if (drag.source) fireDragEvent(drag.source, "drag", point);
  if (hit !== drag.over) {
    cancelled.enter = fireDragEvent(hit, "dragenter", point);
    if (drag.over) fireDragEvent(drag.over, "dragleave", point);
    drag.over = hit;
  }
  return { ...cancelled, over: fireDragEvent(hit, "dragover", point) };
}

/**
 * Drops on what the drag is over, or leaves it.
 * @param {Point} point
 * @param {boolean} drops
 */
export function finishDrag(point, drops) {
  if (drag?.over) fireDragEvent(drag.over, drops ? "drop" : "dragleave", point);
  if (!drag?.source) drag = null;
}

/**
 * @param {{point: Point, carried: [string, string][], drop: boolean}} params
 * @returns {boolean} Whether what is there takes the drop.
 */
export function dragOver({ point, carried, drop }) {
  if (!drag) {
    const { data } = beginOutsideDrag(new DataTransfer());
    for (const [type, value] of carried) data.setData(type, value);
  }
  const hit = elementAt(point.x, point.y);
  const accepted = !!hit && dragOnto(hit, point).over;
  if (drop) finishDrag(point, accepted);
  return accepted;
}

/** @param {{point: Point}} params */
export function endDrag({ point }) {
  if (drag?.source) fireDragEvent(drag.source, "dragend", point);
  drag = null;
  // The real button is still down, and its release would be a click.
  swallowPress();
}
