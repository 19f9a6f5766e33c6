// When our own script kept the page's thread busy, so that this time is not laid to the page.

/** A shorter spell hardly adds to a long task. */
const SHORTEST_OWN_WORK_MS = 2;
const MOST_OWN_WORK = 2000;
const ownClock = performance.now.bind(performance);

/** The start and end of each spell. @type {[number, number][]} */
const ownWork = [];
/** @type {number | null} */
let ownWorkBegan = null;

/**
 * Notes whose code runs from now on.
 * @param {boolean} isOurs
 * @returns {boolean} Whose ran until now.
 */
export function setOwnWork(isOurs) {
  const began = ownWorkBegan;
  const at = ownClock();
  if (began !== null && at - began >= SHORTEST_OWN_WORK_MS && ownWork.length < MOST_OWN_WORK)
    ownWork[ownWork.length] = [began, at];
  ownWorkBegan = isOurs ? at : null;
  return began !== null;
}

/** To be called as our scripts finish loading. In a document that is still empty, the page has done nothing yet. */
export function noteOwnSetup() {
  if (!document.documentElement) ownWork[0] = [0, ownClock()];
}

/**
 * How many milliseconds between two times were ours.
 * @param {number} start
 * @param {number} end
 */
export const ownWorkBetween = (start, end) =>
  ownWork.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(end, to) - Math.max(start, from)), 0);
