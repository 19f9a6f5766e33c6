// Whether a document is still working on something that could bring an element, or is at rest.
import { attribute, doc } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { scriptsAreWaiting } from "./probe-link.js";

const SHOWS_WORK = "[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow], progress)";

/**
 * @param {Animation} animation
 * @param {number} withinMs
 */
const endsWithin = ({ playState, effect, currentTime }, withinMs) =>
  playState === "running" && Number(effect?.getComputedTiming().endTime) - Number(currentTime) <= withinMs;

/** A clock's digits may fade at each tick, so only a longer animation counts. */
const SHORTEST_AWAITED_ANIMATION_MS = 1500;

/** A bar with a value may stand still for good, as a quota's does. One that has moved counts for this long. */
const BAR_PAUSE_MS = 2500;
let lastBars = { values: "", at: 0, movedAt: 0 };

function hasBarMoved() {
  const bars = [...doc.querySelectorAll("progress, [role=progressbar]")].filter(isDrawn);
  const values = bars.map((bar) => attribute(bar, "aria-valuenow") ?? attribute(bar, "value")).join();
  const at = Date.now();
  const hasMoved = values !== lastBars.values && at - lastBars.at < BAR_PAUSE_MS;
  lastBars = { values, at, movedAt: hasMoved ? at : lastBars.movedAt };
  return at - lastBars.movedAt < BAR_PAUSE_MS;
}

/** @param {number} withinMs */
function refreshesWithin(withinMs) {
  const refresh = doc.querySelector("meta[http-equiv=refresh i]");
  return !!refresh && parseFloat(attribute(refresh, "content") ?? "") * 1000 <= performance.now() + withinMs;
}

/** @param {{within: number}} params How many milliseconds are left to wait. */
export const isWorking = ({ within }) =>
  doc.readyState === "loading" ||
  hasBarMoved() ||
  refreshesWithin(within) ||
  scriptsAreWaiting(within) ||
  [...doc.querySelectorAll(SHOWS_WORK)].some(isDrawn) ||
  doc
    .getAnimations()
    .some(
      (each) =>
        endsWithin(each, within) && Number(each.effect?.getComputedTiming().endTime) >= SHORTEST_AWAITED_ANIMATION_MS,
    );
