// Tells the agent when the work begun since some moment has ended.
import { uncurry } from "../dom.js";
import { departureSince } from "./departures.js";
import { nativeFrame, nativeTimeout, now, observe } from "./hook.js";
import { pendingWork, tracker } from "./work.js";

/** Frameworks render in tasks that they post to themselves; one that never stops doing so is an animation. */
const MOST_TASK_TURNS = 30;
/** A frame that is out of sight is never painted. */
const LONGEST_FRAME_MS = 100;

const post = uncurry(MessagePort.prototype.postMessage);
/** @type {MessageChannel | undefined} */
let taskChannel;
let tasksPosted = 0;
let currentWatch = 0;

export function trackTasks() {
  observe(MessagePort.prototype, "postMessage", () => tasksPosted++);
  observe(/** @type {any} */ (window).Scheduler?.prototype, "postTask", () => tasksPosted++);
}

/** @param {() => void} callback */
function afterQueuedTasks(callback) {
  taskChannel ??= new MessageChannel();
  taskChannel.port1.onmessage = callback;
  post(taskChannel.port2, 0);
}

/**
 * @param {number} since
 * @returns {number} When the last piece of work begun since then stops holding a reply.
 */
function heldUntil(since) {
  let until = 0;
  for (let i = 0; i < pendingWork.length; i++) {
    if (pendingWork[i].origin >= since && pendingWork[i].until > until) until = pendingWork[i].until;
  }
  return until;
}

/**
 * Reports "quiet", "busy" when `limit` ran out, or the departure that is on its way.
 * @param {number} since
 * @param {number} limit
 * @param {boolean} paint Wait for a frame first, which is when scroll, resize and intersection handlers run.
 * @param {(outcome: string) => void} report
 */
export function watchForQuiet(since, limit, paint, report) {
  const watch = ++currentWatch;
  const end = now() + limit;
  let turns = 0;
  let seenTasks = tasksPosted;
  let alarm = Infinity;

  function check() {
    if (watch !== currentWatch) return;
    const until = heldUntil(since);
    if (until > now() && now() < end) {
      tracker.onChange = recheck;
      const wake = until < end ? until : end;
      if (wake < alarm) nativeTimeout(() => ((alarm = Infinity), recheck()), (alarm = wake) - now() + 1);
    } else if (seenTasks !== tasksPosted && turns++ < MOST_TASK_TURNS) {
      recheck();
    } else {
      currentWatch++;
      report(until > now() ? "busy" : (departureSince(since) ?? "quiet"));
    }
  }

  function recheck() {
    if (watch !== currentWatch) return;
    tracker.onChange = null;
    seenTasks = tasksPosted;
    afterQueuedTasks(check);
  }

  if (!paint) return recheck();
  nativeFrame(() => nativeTimeout(recheck, 0));
  nativeTimeout(recheck, LONGEST_FRAME_MS);
}
