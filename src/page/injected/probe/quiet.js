// Tells the agent when the work begun since some moment has ended.
import { listen } from "../wire.js";
import { animationHold } from "./animations.js";
import { uncurry } from "../dom.js";
import { navigationSince } from "./navigations.js";
import { nativeFrame, nativeTimeout, now, observe } from "./hook.js";
import { pendingWork, tracker } from "./work.js";

/** Frameworks render in tasks that they post to themselves; one that never stops doing so is an animation. */
const MOST_TASK_TURNS = 30;
/** A progress bar that starts a new transition at each step is an animation too. */
const MOST_ANIMATION_WAITS = 3;
/** A frame that is out of sight is never painted. */
const LONGEST_FRAME_MS = 250;

const post = uncurry(MessagePort.prototype.postMessage);
/** @type {MessageChannel | undefined} */
let taskChannel;
let tasksPosted = 0;
// Its value at our last turn, and at the one before. WebKit serves the ports that have messages in any order, so a task
// of the page is sure to have run only after two of our turns.
let tasksSeen = 0;
let tasksRun = 0;
let currentWatch = 0;

export function trackTasks() {
  // A hook on `postMessage` would make this window the source of what other frames post to it.
  listen(window, "message", () => tasksPosted++, true);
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
 * Reports "quiet", "busy" when `limit` ran out, or the navigation that is on its way.
 * @param {number} since
 * @param {number} limit
 * @param {boolean} paint Wait for a frame first, which is when scroll, resize and intersection handlers run.
 * @param {(outcome: string) => void} report
 */
export function watchForQuiet(since, limit, paint, report) {
  const watch = ++currentWatch;
  const end = now() + limit;
  let turns = 0;
  let animationWaits = 0;
  let alarm = Infinity;

  function check() {
    if (watch !== currentWatch) return;
    const until = heldUntil(since);
    let hold;
    if (until > now() && now() < end) {
      tracker.onChange = recheck;
      const wake = until < end ? until : end;
      if (wake < alarm) nativeTimeout(() => ((alarm = Infinity), recheck()), (alarm = wake) - now() + 1);
    } else if (tasksRun !== tasksPosted && turns++ < MOST_TASK_TURNS) {
      recheck();
    } else if (now() < end && animationWaits < MOST_ANIMATION_WAITS && (hold = animationHold(since)) > 0) {
      animationWaits++;
      nativeTimeout(afterPaint, hold);
    } else {
      currentWatch++;
      report(until > now() ? "busy" : (navigationSince(since) ?? "quiet"));
    }
  }

  function recheck() {
    if (watch !== currentWatch) return;
    tracker.onChange = null;
    tasksRun = tasksSeen;
    tasksSeen = tasksPosted;
    afterQueuedTasks(check);
  }

  function afterPaint() {
    let painted = false;
    const once = () => painted || ((painted = true), recheck());
    nativeFrame(() => nativeTimeout(once, 0));
    nativeTimeout(once, LONGEST_FRAME_MS);
  }

  if (paint) afterPaint();
  else recheck();
}
