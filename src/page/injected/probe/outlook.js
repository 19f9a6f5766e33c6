// Tells whether the page is still waiting for something that may change it: a timer of any length, or a request.
// What comes round again with no input in between is a clock or a poll, and does not count.
import { uncurry } from "../dom.js";
import { listen } from "../wire.js";
import { matchText, now } from "./hook.js";

/**
 * @typedef {object} Wait
 * @property {Work} work
 * @property {string} key What it shares with an exact repeat.
 * @property {string} kin What it shares with a repeat that is not exact, if anything.
 * @property {number} due When a timer fires. 0 for a request.
 * @property {Function | null} callback A timer's.
 * @property {boolean} isKnownRepeat
 */

/** A clock that corrects its drift has a new delay at each tick, up to this. */
const LONGEST_TICK_MS = 1000;
/** Two alike are often two steps of one job. */
const KIN_IN_A_ROUTINE = 2;
/** Work begun this soon after input is for that input, even where it has been a poll before. */
const ANSWER_TO_INPUT_MS = 1000;
/** A stream that has been silent for this long is taken to be over. */
const STREAM_PAUSE_MS = 2000;
const MOST_REMEMBERED = 500;
/** Browsers round their clocks. */
const EARLY_MS = 3;

const { create: createObject } = Object;
const functionSource = uncurry(Function.prototype.toString);
const mapGet = uncurry(Map.prototype.get);
const mapSet = uncurry(Map.prototype.set);
const mapDelete = uncurry(Map.prototype.delete);
const mapEach = uncurry(Map.prototype.forEach);

/** @type {Map<Work, Wait>} */
const openWaits = new Map();
/** How many waits of each key and kin have run to their end since the last input. @type {Record<string, number>} */
let timesEnded = createObject(null);
/** The keys that have been seen to repeat. @type {Record<string, boolean>} */
let routines = createObject(null);
let remembered = 0;
let lastInputAt = 0;
let streamedAt = 0;

/** 0 before any input. */
export const timeOfLastInput = () => lastInputAt;

export function trackOutlook() {
  const restart = () => ((timesEnded = createObject(null)), (lastInputAt = now()));
  for (const type of ["pointerdown", "click", "keydown", "input"]) listen(window, type, restart, true);
}

/** @type {(work: Work, key: string, kin: string, due: number, callback: Function | null) => void} */
function openWait(work, key, kin, due, callback) {
  const repeats = !!timesEnded[key] || timesEnded[kin] >= KIN_IN_A_ROUTINE;
  if (repeats) routines[key] = true;
  const isKnownRepeat = repeats || (!!routines[key] && now() - lastInputAt > ANSWER_TO_INPUT_MS);
  mapSet(openWaits, work, { work, key, kin, due, callback, isKnownRepeat });
  // An interval asks again without waiting for the last answer.
  if (!callback && kin && !work.origin) timesEnded[kin] = KIN_IN_A_ROUTINE;
}

/** @type {(work: Work, callback: Function, delay: number) => void} */
export function expectTimer(work, callback, delay) {
  const source = delay <= LONGEST_TICK_MS ? functionSource(callback) : "";
  // Every promise's `resolve` has the same source.
  openWait(work, work.key, matchText(/\[native code\]\s*\}$/, source) ? "" : source, now() + delay, callback);
}

/** @type {(work: Work, kin: string, key?: string) => void} */
export const expectAnswer = (work, kin, key = work.key) => openWait(work, key, kin, 0, null);

/**
 * A stream that began after the last input is the answer to it, as a chat's is. An older one is a feed.
 * @param {number} beganAt
 */
export function noteStreaming(beganAt) {
  if (lastInputAt && beganAt >= lastInputAt) streamedAt = now();
}

/** @param {Work} work */
export function closeWait(work) {
  const wait = mapGet(openWaits, work);
  if (!wait) return;
  mapDelete(openWaits, work);
  // A timer that is cleared and set again is a debounce.
  if (wait.due > now() + EARLY_MS) return;
  if (!timesEnded[wait.key] && ++remembered > MOST_REMEMBERED) {
    timesEnded = createObject(null);
    routines = createObject(null);
    remembered = 0;
  }
  timesEnded[wait.key] = 1;
  if (wait.kin) timesEnded[wait.kin] = (timesEnded[wait.kin] ?? 0) + 1;
}

/**
 * Whether a function sets a timer for itself, which shows a poll before its first round is over.
 * @param {Function} callback
 */
function setsItself(callback) {
  const timer = /setTimeout\(\s*(?:\(\)\s*=>\s*)?([\w$]+)/g;
  const source = functionSource(callback);
  for (let found; (found = matchText(timer, source));) if (found[1] === callback.name) return true;
  return false;
}

/**
 * Whether anything that happens only once may end within that time.
 * @param {number} withinMs
 */
export function isExpecting(withinMs) {
  let found = now() - streamedAt < STREAM_PAUSE_MS;
  mapEach(openWaits, (/** @type {Wait} */ { work, key, due, callback, isKnownRepeat }) => {
    if (found || isKnownRepeat || timesEnded[key]) return;
    found = callback ? due <= now() + withinMs && !setsItself(callback) : work.until === Infinity;
  });
  return found;
}

/**
 * Like `isExpecting`, but repeats count too.
 * @param {number} withinMs
 */
export function isWaiting(withinMs) {
  let found = false;
  mapEach(openWaits, (/** @type {Wait} */ { work, due, callback }) => {
    found ||= callback ? due <= now() + withinMs : work.until === Infinity;
  });
  return found;
}
