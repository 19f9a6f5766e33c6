// Whether a document is still working on something that could bring an element, or is at rest.
import { doc } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { scriptsAreWaiting } from "./probe-link.js";

/** A bar with a value may stand still for good, as a quota's does. */
const SHOWS_WORK = "[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow], progress)";

/**
 * @param {Animation} animation
 * @param {number} withinMs
 */
const endsWithin = ({ playState, effect, currentTime }, withinMs) =>
  playState === "running" && Number(effect?.getComputedTiming().endTime) - Number(currentTime) <= withinMs;

/** A clock's digits may fade at each tick, so only a longer animation counts. */
const SHORTEST_AWAITED_ANIMATION_MS = 1500;

/** @param {{within: number}} params How many milliseconds are left to wait. */
export const isWorking = ({ within }) =>
  doc.readyState === "loading" ||
  scriptsAreWaiting(within) ||
  [...doc.querySelectorAll(SHOWS_WORK)].some(isDrawn) ||
  doc
    .getAnimations()
    .some(
      (each) =>
        endsWithin(each, within) && Number(each.effect?.getComputedTiming().endTime) >= SHORTEST_AWAITED_ANIMATION_MS,
    );
