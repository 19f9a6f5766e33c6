// The wheel: how far to turn it, and whether a page did anything about that.
import { listen } from "./wire.js";

const NOTCH_PIXELS = 120;
const MOST_NOTCHES = 20;
/** A box that has stayed as it was after this many tries does not take the wheel, or is at its end. */
const MOST_IDLE_TURNS = 2;
/** A turn that is older than this belongs to another action. */
const TURN_MEMORY_MS = 3000;

/**
 * `gap` is how far the element was from the middle of its box, and `gain` how far a pixel of the wheel moves it.
 * @type {{element: Element, at: number, gap: number, turned: number, gain: number, idle: number,
 *   upright: boolean} | null}
 */
let lastTurn = null;

/**
 * The notches that should bring a point into a box. Scripts scroll by amounts of their own, so the first try is one
 * notch, and each try measures the last.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {Point} point
 * @returns {Point[] | null} Null where the wheel is of no use.
 */
export function nextWheelTurns(element, box, point) {
  const vertical = point.y < box.top || point.y >= box.bottom;
  const gap = vertical ? point.y - box.top - box.height / 2 : point.x - box.left - box.width / 2;
  const last = lastTurn?.element === element && Date.now() - lastTurn.at < TURN_MEMORY_MS ? lastTurn : null;
  const moved = last ? last.gap - gap : 0;
  const idle = last && Math.abs(moved) < 1 ? last.idle + 1 : 0;
  const gain = last && !idle ? moved / last.turned : (last?.gain ?? 1);
  // A strip that runs sideways often takes the ordinary wheel.
  const upright = vertical || (!!last && last.upright !== (idle === 1));
  const notches = last && !idle ? Math.min(Math.ceil(Math.abs(gap / gain) / NOTCH_PIXELS), MOST_NOTCHES) : 1;
  const pixels = Math.sign(gap / gain) * Math.min(Math.ceil(Math.abs(gap / gain) / notches), NOTCH_PIXELS);
  lastTurn = { element, at: Date.now(), gap, turned: pixels * notches, gain, idle, upright };
  return idle >= MOST_IDLE_TURNS ? null : Array(notches).fill(upright ? { x: 0, y: pixels } : { x: pixels, y: 0 });
}

/** @type {{event?: Event, isAnswered: boolean, observer: MutationObserver} | null} */
let wheelWatch = null;

/** @param {Event} event */
function noteWheel(event) {
  if (wheelWatch && event.type === "wheel") wheelWatch.event = event;
  else if (wheelWatch) wheelWatch.isAnswered = true;
}

/** @param {boolean} isOverCanvas What is drawn there can't be watched. */
export function watchWheel(isOverCanvas) {
  wheelWatch?.observer.disconnect();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    if (wheelWatch) wheelWatch.isAnswered = true;
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  wheelWatch = { isAnswered: isOverCanvas, observer };
  for (const type of ["wheel", "scroll"]) listen(window, type, noteWheel, { capture: true, passive: true });
}

/** Whether the page had the wheel and left everything as it was. */
export function wasWheelIgnored() {
  const seen = wheelWatch;
  wheelWatch = null;
  seen?.observer.disconnect();
  return !!seen?.event && !seen.event.defaultPrevented && !seen.isAnswered;
}
