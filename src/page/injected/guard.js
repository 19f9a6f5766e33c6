// Watches the real events of a press. The page can change between aiming and pressing, so a press that lands on
// something else is stopped before the page sees it, and one that lands nowhere is not taken for a success.
import { boxOf } from "./boxes.js";
import { closest, isConnected, isElement, isWithin, matches, shadowRootOf, tagOf } from "./dom.js";
import { elementAt, isDrawn, isFrame } from "./drawn.js";
import { withPristineBuiltins } from "./pristine.js";
import { probe } from "./probe-link.js";
import { listen, pathOf } from "./wire.js";

const GUARDED_EVENTS =
  `pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu drop dragend
  change blur focus`.split(/\s+/);
/** Any of these can be the first of a press: WebKit sends no `pointerdown` while it thinks that a button is down. */
const PRESS_EVENTS = new Set(["pointerdown", "mousedown", "contextmenu"]);
/** If the server never comes back, a person at the window gets their clicks again after this long. */
const GUARD_LIFE_MS = 10000;

/**
 * What became of a press.
 * - `missed`: it landed on something else, and was kept from the page.
 * - `slipped`: the field that lost the focus changed the page, so the release landed elsewhere and was kept from it.
 * - `consumed`: the page answered the press itself, by moving, covering, disabling or removing the element.
 * - `disabled`: the element was disabled before the press could do anything.
 * @typedef {"none" | "missed" | "pressed" | "slipped" | "consumed" | "disabled" | "clicked"} PressResult
 */

/**
 * @typedef {object} GuardState
 * @property {Element | null} surface Null where no press should land in this document at all.
 * @property {() => boolean} isUnchanged Whether it still shows what the agent saw.
 * @property {boolean} isResumed It has had the press already, and is to get only the release.
 * @property {number} until
 * @property {PressResult} landing
 * @property {MouseEvent} [down]
 * @property {Element | null} [hit] The innermost element that was pressed.
 * @property {string} [place] Where the element was then.
 * @property {boolean} [blurred] The press took the focus from something, with the element still intact.
 * @property {boolean} [focused] It was still intact when the focus arrived, so what follows is the press's own doing.
 * @property {MouseEvent} [move] The last move, if it reached the element.
 * @property {boolean} dragged An HTML drag ended.
 * @property {boolean} dropped
 */

/** @type {GuardState | null} */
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

/** @param {Element | null | undefined} hit */
const isOnDisabled = (hit) => !!hit && !!closest(hit, (each) => matches(each, ":disabled:not(fieldset)"));

/** @param {Element | null} surface */
const placeOf = (surface) => (surface && isConnected(surface) ? `${boxOf(surface).x},${boxOf(surface).y}` : "");

/**
 * @param {string} type
 * @param {GuardState} current
 */
function recordFocusChange(type, current) {
  const { surface, landing, down, hit } = current;
  // The browser moves the focus once the press has been dispatched; a handler that does so means to.
  if (landing !== "pressed" || !down || down.eventPhase) return;
  current[type === "focus" ? "focused" : "blurred"] ??= liesUnder(down, surface) && !isOnDisabled(hit);
}

/**
 * @param {MouseEvent} release
 * @param {GuardState} current
 */
function hasSlipped(release, { surface, blurred, focused, place }) {
  if (!blurred || liesUnder(release, surface)) return false;
  // A field may show its error a moment after it has lost the focus.
  const now = placeOf(surface);
  return !focused || (!!now && now !== place && isDrawn(/** @type {Element} */ (surface)));
}

/**
 * @param {MouseEvent} event
 * @param {GuardState} current
 */
function recordEvent(event, current) {
  const { type } = event;
  const { surface, landing } = current;
  if (type === "pointermove") return void (current.move = reaches(event, surface) ? event : undefined);
  if (type === "dragend") return void (current.dragged = true);
  if (type === "drop") return void (current.dropped = true);
  if (type === "change" || type === "blur" || type === "focus") return recordFocusChange(type, current);
  if (type === "mousedown") current.down ??= event;
  if (PRESS_EVENTS.has(type) && landing === "none") {
    current.hit = elementAt(event.clientX, event.clientY);
    current.place = placeOf(surface);
    const isHit = reaches(event, surface) && current.isUnchanged();
    current.landing = !isHit ? "missed" : isOnDisabled(current.hit) ? "disabled" : "pressed";
  } else if (type === "pointerup" && landing === "pressed" && !reaches(event, surface)) {
    current.landing = hasSlipped(event, current) ? "slipped" : "consumed";
  } else if (type === "click" && (landing === "pressed" || landing === "consumed") && reaches(event, surface)) {
    current.landing = "clicked";
  }
  if ((current.landing === "missed" || current.landing === "slipped") && Date.now() < current.until) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (current.isResumed && current.landing === "pressed" && type.endsWith("down")) {
    event.stopImmediatePropagation();
  }
}

/** @param {MouseEvent} event */
function onGuardedEvent(event) {
  const current = watch;
  if (current && event.isTrusted) withPristineBuiltins(() => recordEvent(event, current));
}

/** Run at the start, to come before the page's listeners, and again at each use, since `document.open` drops them. */
export function installGuard() {
  for (const type of GUARDED_EVENTS) listen(window, type, onGuardedEvent, true);
}

/**
 * @param {Element | null} surface
 * @param {Partial<Pick<GuardState, "isUnchanged" | "isResumed">>} [terms]
 */
export function armGuard(surface, { isUnchanged = () => true, isResumed = false } = {}) {
  installGuard();
  const until = Date.now() + GUARD_LIFE_MS;
  watch = { surface, isUnchanged, isResumed, until, landing: "none", dragged: false, dropped: false };
}

/** Keeps the rest of the current press from the page. */
export function swallowPress() {
  if (watch) watch.landing = "missed";
}

/**
 * Browsers send no click for a press on what is then disabled or removed, and some send no release either.
 * @param {GuardState} seen
 * @returns {PressResult}
 */
function pressResultOf({ landing, hit, blurred, focused }) {
  if (landing !== "pressed" && landing !== "consumed") return landing;
  if (isOnDisabled(hit)) return blurred && !focused ? "disabled" : "consumed";
  // A list's pop-up takes the release, which is all that a click on it is for.
  if (hit && closest(hit, (each) => tagOf(each) === "select")) return "clicked";
  return hit && !isConnected(hit) ? "consumed" : landing;
}

/**
 * What the guard saw. Null where it could see nothing: in a new document, or one in which no script runs.
 * @param {{disarm: boolean}} params
 */
export function readGuard({ disarm }) {
  const seen = watch;
  if (disarm) watch = null;
  if (!seen || !probe.connected) return null;
  const { move, dragged, dropped } = seen;
  const hovered = !!move;
  // A frame that comes up under the pointer would get the press, and no guard could stop it.
  const under = move && elementAt(move.clientX, move.clientY);
  const framed = !!under && under !== seen.surface && isFrame(under);
  return { landing: pressResultOf(seen), hovered, framed, dragged, dropped };
}
