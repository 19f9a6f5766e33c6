// Watches the real events of a press. The page can change between aiming and pressing, so a press that lands on
// something else is stopped before the page sees it, and one that lands nowhere is not taken for a success.
import { isWithin } from "./aim.js";
import { isConnected, shadowRootOf } from "./dom.js";
import { elementAt } from "./drawn.js";
import { withPristineBuiltins } from "./pristine.js";
import { probe } from "./probe-link.js";
import { listen, pathOf } from "./wire.js";

const GUARDED_EVENTS =
  "pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu drop dragend".split(" ");
/** If the server never comes back, a person at the window gets their clicks again after this long. */
const GUARD_LIFE_MS = 10000;

/**
 * @typedef {object} Watch
 * @property {Element | null} surface Null where no press should land in this document at all.
 * @property {number} until
 * @property {boolean} hovered
 * @property {boolean} pressed
 * @property {boolean} missed
 * @property {boolean} clicked
 * @property {boolean} vanished It left the page between the press and the release.
 * @property {boolean} dragged An HTML drag ended.
 * @property {boolean} dropped
 */

/** @type {Watch | null} */
let watch = null;

/**
 * @param {MouseEvent} event
 * @param {Element | null} surface
 */
function reaches(event, surface) {
  if (!surface) return false;
  const path = pathOf(event);
  if (path.includes(surface)) return true;
  // From the window, a path stops at the host of a closed root.
  const hit = shadowRootOf(/** @type {Element} */ (path[0])) && elementAt(event.clientX, event.clientY);
  return !!hit && isWithin(hit, surface);
}

/**
 * @param {MouseEvent} event
 * @param {Watch} current
 */
function judge(event, current) {
  const { type } = event;
  if (type === "pointermove") return void (current.hovered = reaches(event, current.surface));
  if (type === "dragend") return void (current.dragged = true);
  if (type === "drop") return void (current.dropped = true);
  if (type === "pointerdown" && !current.pressed && !current.missed) {
    current.pressed = reaches(event, current.surface);
    current.missed = !current.pressed;
  }
  if (type === "pointerup" && !current.clicked) current.vanished = !!current.surface && !isConnected(current.surface);
  if (type === "click") current.clicked = true;
  if (current.missed && Date.now() < current.until) {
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
  watch = {
    surface,
    until,
    hovered: false,
    pressed: false,
    missed: false,
    clicked: false,
    vanished: false,
    dragged: false,
    dropped: false,
  };
}

/** Keeps the rest of the current press from the page. */
export function swallowPress() {
  if (watch) watch.missed = true;
}

/**
 * What the guard saw. Null where it could see nothing: in a new document, or one in which no script runs.
 * @param {{disarm: boolean}} wish
 */
export function readGuard({ disarm }) {
  const seen = watch && probe.connected ? { ...watch, surface: null } : null;
  if (disarm) watch = null;
  return seen;
}
