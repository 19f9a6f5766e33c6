// Tracks what the page is waiting for, and what began each chain of waits, so that an action's reply can wait for the
// work that this action started and for no other.
import { now, then } from "./hook.js";
import { closeWait } from "./outlook.js";

/**
 * @typedef {object} Work
 * @property {Work | null} parent The work whose continuation started this one. Kept only while the chain holds.
 * @property {string} key Equal keys in one chain are a repeat: polling, or an animation.
 * @property {number} origin When the chain began.
 * @property {number} steps
 * @property {number} waited Milliseconds of timers in the chain.
 * @property {number} repeated Milliseconds of those that were repeats.
 * @property {boolean} holds Whether a reply waits for it.
 * @property {number} until When it stops holding a reply, even if unfinished.
 * @property {{path: string, at: number, isPoll: boolean}} [request] If it is a `fetch` or an XHR.
 * @property {number} [askedAt] If it is a frame.
 * @property {boolean} [isTick] It counts as a frame, short timer or short interval that is yet to come.
 * @property {Error} [setAt] Where it was set, if it is a timer that may prove idle.
 * @property {number} [source] A hash of that place.
 * @property {boolean} [wasPassedOver] A reply did not wait for it.
 * @property {boolean} [followsInput] By then the document had had input.
 * @property {number} slot Its place in `pendingWork`, or -1.
 */

export const LONGEST_TIMER_MS = 550;
const MOST_WAITED_MS = 1500;
export const MOST_REPEATED_MS = 250;
const MOST_STEPS = 100;
/** How many turns of the microtask queue still count as the continuation of a callback. */
const CONTINUATION_TURNS = 40;

export const resolvedPromise = Promise.resolve();

/** @type {Work[]} */
export const pendingWork = [];
/** @type {{running: Work | null, onChange: (() => void) | null}} */
export const tracker = { running: null, onChange: null };
let turnsLeft = 0;
/** Promise callbacks run between two listeners, so an event carries its work itself. @type {{event: Event, work: Work} | undefined} */
let currentEvent;

/**
 * @param {string} key
 * @param {number} delay How long it is known to take.
 * @param {number} repeatCost What it counts for, against `MOST_REPEATED_MS`, if its chain has had it before.
 * @returns {Work}
 */
export function beginWork(key, delay, repeatCost) {
  const parent = tracker.running ?? (currentEvent?.event.eventPhase ? currentEvent.work : null);
  let earlier = parent;
  while (earlier && earlier.key !== key) earlier = earlier.parent;
  const steps = (parent?.steps ?? 0) + 1;
  const waited = (parent?.waited ?? 0) + delay;
  const repeated = (parent?.repeated ?? 0) + (earlier ? repeatCost : 0);
  const bounded = delay <= LONGEST_TIMER_MS && waited <= MOST_WAITED_MS && repeated <= MOST_REPEATED_MS;
  const holds = (parent?.holds ?? true) && bounded && steps <= MOST_STEPS;
  const origin = parent?.origin ?? now();
  const slot = holds ? pendingWork.length : -1;
  const work = { parent: holds ? parent : null, key, origin, steps, waited, repeated, holds, until: Infinity, slot };
  if (holds) pendingWork[slot] = work;
  return work;
}

/**
 * Work that may never end, and so holds a reply only for a while.
 * @param {string} key
 * @param {number} graceMs
 */
export function beginBriefWork(key, graceMs, repeatCost = Infinity) {
  const work = beginWork(key, 0, repeatCost);
  work.until = now() + graceMs;
  return work;
}

/** @param {Work | undefined} work */
export function endWork(work) {
  if (work) closeWait(work);
  if (!work || work.slot < 0) return;
  const last = pendingWork[pendingWork.length - 1];
  pendingWork[work.slot] = last;
  last.slot = work.slot;
  pendingWork.length -= 1;
  work.slot = -1;
  tracker.onChange?.();
}

function countTurn() {
  if (--turnsLeft > 0) then(resolvedPromise, countTurn);
  else tracker.running = null;
}

/**
 * Says that the code about to run, and the promise callbacks that follow from it, continue `work`.
 * @param {Work} work
 */
export function continueWork(work) {
  tracker.running = work;
  if (turnsLeft <= 0) then(resolvedPromise, countTurn);
  turnsLeft = CONTINUATION_TURNS;
}

/**
 * Says that the page's listeners for an event continue `work`.
 * @param {Event} event
 * @param {Work} work
 */
export function continueWorkIn(event, work) {
  currentEvent = { event, work };
}

/** @param {Work} work */
export function finishWork(work) {
  continueWork(work);
  endWork(work);
}

/**
 * @param {Promise<unknown>} promise
 * @param {Work} work
 */
export function finishWith(promise, work) {
  return then(
    promise,
    (value) => (finishWork(work), value),
    (error) => {
      finishWork(work);
      throw error;
    },
  );
}

/** Only success continues `work`. @type {(promise: Promise<unknown>, work: Work) => void} */
export const finishOnSuccess = (promise, work) => void then(promise, () => finishWork(work), () => endWork(work));

/** The cause of whatever a stream or a repeating timer starts. @type {Work} */
export const BACKGROUND = {
  parent: null,
  key: "",
  origin: 0,
  steps: 0,
  waited: 0,
  repeated: 0,
  holds: false,
  until: 0,
  slot: -1,
};
