// Watches the real events of a press. The page can change between aiming and pressing, so a press that lands on
// something else is stopped before the page sees it, and one that lands nowhere is not taken for a success.
import { isWithin } from "./aim.js";
import { closest, isElement, matches, shadowRootOf, tagOf } from "./dom.js";
import { elementAt, FRAME_TAGS } from "./drawn.js";
import { withPristineBuiltins } from "./pristine.js";
import { probe } from "./probe-link.js";
import { listen, pathOf } from "./wire.js";

const GUARDED_EVENTS =
  "pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu drop dragend change blur".split(
    " ",
  );
/** If the server never comes back, a person at the window gets their clicks again after this long. */
const GUARD_LIFE_MS = 10000;

/**
 * What became of a press.
 * - `missed`: it landed on something else, and was kept from the page.
 * - `slipped`: the field that lost the focus changed the page, so the release landed elsewhere and was kept from it.
 * - `consumed`: the page answered the press itself by moving, covering or removing the element, so no click followed.
 * @typedef {"none" | "missed" | "pressed" | "slipped" | "consumed" | "disabled" | "clicked"} Landing
 */

/**
 * @typedef {object} Watch
 * @property {Element | null} surface Null where no press should land in this document at all.
 * @property {number} until
 * @property {Landing} landing
 * @property {MouseEvent} [down]
 * @property {Element | null} [hit] The innermost element that was pressed.
 * @property {boolean} [blurred] The press took the focus from something, with the element still in its place.
 * @property {MouseEvent} [move] The last move, if it reached the element.
 * @property {boolean} dragged An HTML drag ended.
 * @property {boolean} dropped
 */

/** @type {Watch | null} */
let watch = null;

/**
 * @param {MouseEvent} event
 * @param {Element | null} surface
 */
function liesUnder(event, surface) {
  const hit = elementAt(event.clientX, event.clientY);
  return !!hit && !!surface && isWithin(hit, surface);
}

/**
 * @param {MouseEvent} event
 * @param {Element | null} surface
 */
function reaches(event, surface) {
  const path = pathOf(event);
  if (surface && path.includes(surface)) return true;
  // From the window, a path stops at the host of a closed root.
  return isElement(path[0]) && !!shadowRootOf(path[0]) && liesUnder(event, surface);
}

/**
 * @param {MouseEvent} event
 * @param {Watch} current
 */
function judge(event, current) {
  const { type } = event;
  const { surface, landing, down } = current;
  if (type === "pointermove") return void (current.move = reaches(event, surface) ? event : undefined);
  if (type === "dragend") return void (current.dragged = true);
  if (type === "drop") return void (current.dropped = true);
  if (type === "change" || type === "blur") {
    // The browser moves the focus once the press has been dispatched; a handler that does so means to.
    if (landing === "pressed" && down && !down.eventPhase) current.blurred ??= liesUnder(down, surface);
    return;
  }
  if (type === "pointerdown" && landing === "none") {
    current.landing = reaches(event, surface) ? "pressed" : "missed";
    current.hit = elementAt(event.clientX, event.clientY);
  } else if (type === "mousedown") current.down ??= event;
  else if (type === "pointerup" && landing === "pressed" && !reaches(event, surface)) {
    current.landing = current.blurred && !liesUnder(event, surface) ? "slipped" : "consumed";
  } else if (type === "click" && (landing === "pressed" || landing === "consumed") && reaches(event, surface)) {
    current.landing = "clicked";
  }
  if ((current.landing === "missed" || current.landing === "slipped") && Date.now() < current.until) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** @param {MouseEvent} event */
function onGuardedEvent(event) {
  const current = watch;
  if (current && event.isTrusted) withPristineBuiltins(() => judge(event, current));
}

/** Run at the start, to come before the page's listeners, and again at each use, since `document.open` drops them. */
export function installGuard() {
  for (const type of GUARDED_EVENTS) listen(window, type, onGuardedEvent, true);
}

/** @param {Element | null} surface */
export function armGuard(surface) {
  installGuard();
  const until = Date.now() + GUARD_LIFE_MS;
  watch = { surface, until, landing: "none", dragged: false, dropped: false };
}

/** Keeps the rest of the current press from the page. */
export function swallowPress() {
  if (watch) watch.landing = "missed";
}

/**
 * What the guard saw. Null where it could see nothing: in a new document, or one in which no script runs.
 * @param {{disarm: boolean}} wish
 */
export function readGuard({ disarm }) {
  const seen = watch;
  if (disarm) watch = null;
  if (!seen || !probe.connected) return null;
  const { landing, hit, move, dragged, dropped } = seen;
  const hovered = !!move;
  // A frame that comes up under the pointer would get the press, and no guard could stop it.
  const under = move && elementAt(move.clientX, move.clientY);
  const framed = !!under && under !== seen.surface && FRAME_TAGS.has(tagOf(under));
  const disabled =
    (landing === "pressed" || landing === "consumed") &&
    !!hit &&
    !!closest(hit, (each) => matches(each, ":disabled:not(fieldset)"));
  return { landing: disabled ? "disabled" : landing, hovered, framed, dragged, dropped };
}
