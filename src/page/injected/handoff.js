// What lies where a person points, during a hand-off.
import { pointIntoFrame } from "./aim.js";
import { matches, tagOf, viewport } from "./dom.js";
import { elementAt, isFrame } from "./drawn.js";
import { readGuard } from "./guard.js";
import { oneLine } from "./outcome.js";
import { handleOf } from "./refs.js";

const MOST_CHOICES = 2000;

export const viewportSize = () => [viewport.innerWidth, viewport.innerHeight];

/**
 * The browser draws a drop-down's list outside the page, where no picture of the page shows it.
 * @param {Element} element
 */
function dropDownOf(element) {
  const select = /** @type {HTMLSelectElement} */ (element);
  if (tagOf(select) !== "select" || select.multiple || select.size > 1 || matches(select, ":disabled")) return null;
  const usable = [...select.options].filter((option) => !option.hidden && !matches(option, ":disabled"));
  const listed = usable.slice(0, MOST_CHOICES);
  const choices = listed.map(({ index, label, selected }) => ({ index, label: oneLine(label), chosen: selected }));
  return [handleOf(select), choices];
}

/** @param {{point: Point, isFraction: boolean}} params `isFraction` gives the point from 0 to 1 across the viewport. */
export function whatIsAt({ point: given, isFraction }) {
  // The guard of an action that the hand-off cut short would swallow the person's press.
  readGuard({ disarm: true });
  const [width, height] = viewportSize();
  const within = (/** @type {number} */ at, /** @type {number} */ size) =>
    Math.max(0, Math.min(Math.round(isFraction ? at * size : at), size - 1));
  const point = { x: within(given.x, width), y: within(given.y, height) };
  const hit = elementAt(point.x, point.y);
  if (hit && isFrame(hit)) return { point, frame: [handleOf(hit), pointIntoFrame(hit, point)] };
  return { point, dropDown: hit && dropDownOf(hit) };
}
