// Tracks timers, animation frames and idle callbacks, as work that a reply waits for.
import { uncurry } from "../dom.js";
import { lastChange } from "./changes.js";
import { apply, hook, now, observe, then } from "./hook.js";
import { beforeTimer, SHORTEST_TRIED_MS } from "./idle-timers.js";
import { expectTimer } from "./outlook.js";
import {
  BACKGROUND,
  beginBriefWork,
  beginWork,
  continueWork,
  endWork,
  finishWork,
  MOST_REPEATED_MS,
  tracker,
} from "./work.js";

/** A script that moves things runs at least this often. */
const TICK_MS = 120;
const SHORTEST_TIMER_MS = 4;
/** A script that sets styles at each frame is an animation. Others count frames to the steps of a transition. */
const FRAME_REPEAT_COST = { animating: MOST_REPEATED_MS * 0.4, counting: MOST_REPEATED_MS / 10 };

const sourceOf = uncurry(Function.prototype.toString);
const NativeError = Error;
let lastTick = 0;
/** How many frames, short timers and short intervals are asked for. */
let ticksAhead = 0;

/** Whether a script is asking for frames or short timers, and so may be moving something. */
export const isTicking = () => ticksAhead > 0 && now() - lastTick < 2 * TICK_MS;

/** @param {Work | undefined} work */
function endTick(work) {
  if (!work?.isTick) return;
  work.isTick = false;
  ticksAhead--;
}

/**
 * @param {string} name
 * @param {string} cancelName
 * @param {(args: any[]) => Work} begin
 * @param {Record<number, Work>} [table] The work under way, by the id that cancels it.
 */
function trackScheduler(name, cancelName, begin, table = Object.create(null)) {
  hook(window, name, (original, receiver, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(original, receiver, args);
    const work = begin(args);
    if (name === "setTimeout") expectTimer(work, callback, +args[1] || 0);
    const ticks = name === "setInterval" && args[1] <= TICK_MS;
    work.isTick = name === "requestAnimationFrame" || (name !== "requestIdleCallback" && !(args[1] > TICK_MS));
    if (work.isTick) ticksAhead++;
    if (name === "setTimeout" && work.holds && args[1] >= SHORTEST_TRIED_MS) work.setAt = new NativeError();
    let first = true;
    /** @this {unknown} */
    args[0] = function (/** @type {unknown[]} */ ...given) {
      if (work.setAt) beforeTimer(work);
      // Only an interval's first tick counts: some libraries debounce with an interval that they then clear.
      if (first) finishWork(work);
      else continueWork(BACKGROUND);
      if (ticks) lastTick = now();
      first = false;
      if (name !== "setInterval") {
        endTick(work);
        delete table[id];
      }
      return apply(callback, this, given);
    };
    const id = apply(original, receiver, args);
    table[id] = work;
    return id;
  });
  observe(window, cancelName, (_, args) => {
    endTick(table[args[0]]);
    endWork(table[args[0]]);
    delete table[args[0]];
  });
}

/** @param {any[]} args */
function beginTimer(args) {
  const delay = args[1] > SHORTEST_TIMER_MS ? +args[1] : SHORTEST_TIMER_MS;
  if (delay <= TICK_MS) lastTick = now();
  return beginWork(`${delay} ${sourceOf(args[0])}`, delay, delay);
}

function beginFrame() {
  lastTick = now();
  const isAnimating = lastChange.ofStyle >= (tracker.running?.askedAt ?? Infinity);
  const work = beginWork("frame", 0, FRAME_REPEAT_COST[isAnimating ? "animating" : "counting"]);
  work.askedAt = lastTick;
  // A hidden document gets no frames.
  if (document.hidden === true) work.until = 0;
  return work;
}

/** A task that is posted with a delay is a timer. */
function trackDelayedTasks() {
  hook(/** @type {any} */ (window).Scheduler?.prototype, "postTask", (original, receiver, args) => {
    const callback = args[0];
    if (typeof callback !== "function" || !(args[1]?.delay > 0)) return apply(original, receiver, args);
    const work = beginTimer([callback, args[1].delay]);
    expectTimer(work, callback, +args[1].delay);
    args[0] = () => (finishWork(work), callback());
    const fail = (/** @type {unknown} */ error) => {
      endWork(work);
      throw error;
    };
    return then(apply(original, receiver, args), (value) => value, fail);
  });
}

export function trackTimers() {
  trackDelayedTasks();
  // Either function clears either kind of timer.
  const timers = Object.create(null);
  trackScheduler("setTimeout", "clearTimeout", beginTimer, timers);
  trackScheduler("setInterval", "clearInterval", beginTimer, timers);
  trackScheduler("requestAnimationFrame", "cancelAnimationFrame", beginFrame);
  trackScheduler("requestIdleCallback", "cancelIdleCallback", () => beginBriefWork("idle", TICK_MS));
}
