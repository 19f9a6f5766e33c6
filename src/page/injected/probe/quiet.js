// Tells the agent when the work begun since some moment has ended.
import { listen, send } from "../wire.js";
import { animationHold } from "./animations.js";
import { uncurry } from "../dom.js";
import { navigationSince, takeNavigation } from "./navigations.js";
import { nativeFrame, nativeTimeout, now, observe } from "./hook.js";
import { lastChange } from "./changes.js";
import { beginTrials, endTrials, hashOf, isIdleTimer, isSaving } from "./idle-timers.js";
import { findIndicator, labelOfIndicator } from "./indicators.js";
import { awaitParts } from "./parts.js";
import { pendingWork, tracker } from "./work.js";

/** Frameworks render in tasks that they post to themselves; one that never stops doing so is an animation. */
const MOST_TASK_TURNS = 30;
/** A progress bar that starts a new transition at each step is an animation too. */
const MOST_ANIMATION_WAITS = 3;
/** A frame that is out of sight is never painted. */
const LONGEST_FRAME_MS = 250;
/** How long a loading indicator that the action brought up holds a reply. */
const LONGEST_INDICATOR_MS = 1500;
const INDICATOR_POLL_MS = 25;
/** What follows an indicator is drawn once the document has rested for the first time, or after the second. */
const DRAWING_PAUSE_MS = 100;
const LONGEST_DRAWING_MS = 600;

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
 * @param {(work: Work) => boolean} holds
 * @returns {number} When the last piece of such work stops holding a reply.
 */
function heldUntil(holds) {
  let until = 0;
  for (let i = 0; i < pendingWork.length; i++) {
    if (pendingWork[i].until > until && holds(pendingWork[i])) until = pendingWork[i].until;
  }
  return until;
}

/**
 * @typedef {object} QuietParams
 * @property {number} [since]
 * @property {number} limit
 * @property {boolean} [paint] Wait for a frame first, which is when scroll, resize and intersection handlers run.
 * @property {Record<number, boolean> | null} [timers] Whether each known source is idle. Without it, all timers hold.
 * @property {[string, number][]} [parts] The scripts and style sheets that have just arrived.
 * @property {boolean} [isBrief] Leave the longer timers to a later wait.
 * @property {boolean} [onlySaves] Wait only for the timers that replies have passed over.
 */

/**
 * Reports "quiet", "busy" when `limit` ran out, or the navigation that is on its way.
 * @param {QuietParams} params
 * @param {(outcome: string) => void} report
 */
export function watchForQuiet(params, report) {
  const { since = Infinity, limit, paint, timers = null, parts = [], isBrief, onlySaves } = params;
  const watch = ++currentWatch;
  const end = now() + limit;
  const isAwaited = (/** @type {Work} */ work) => work.origin >= since && !(isBrief ? work.setAt : isIdleTimer(work));
  const holds = onlySaves ? isSaving : isAwaited;
  let indicatorKind = "";
  /** Until when what takes the place of an indicator may go on being drawn. */
  let drawnBy = 0;
  let turns = 0;
  let animationWaits = 0;
  let alarm = Infinity;

  function check() {
    if (watch !== currentWatch) return;
    const until = heldUntil(holds);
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
    } else if (awaitsIndicator()) {
      nativeTimeout(recheck, INDICATOR_POLL_MS);
    } else {
      currentWatch++;
      endTrials();
      send("indicator", indicatorKind);
      report(until > now() ? "busy" : (takeNavigation(since) ?? "quiet"));
    }
  }

  function awaitsIndicator() {
    const indicator = lastChange.at >= since && !navigationSince(since) && findIndicator(since);
    indicatorKind = indicator ? indicator.kind : "";
    if (now() >= end) return false;
    if (!indicator) return now() < drawnBy && now() - lastChange.at < DRAWING_PAUSE_MS;
    drawnBy = now() + LONGEST_DRAWING_MS;
    const source = hashOf(labelOfIndicator(indicator.element));
    if (now() < indicator.since + LONGEST_INDICATOR_MS) return !timers?.[source];
    // Its like will only be named from now on: it may stand for a job of minutes.
    send("idle", `${source}`);
    return false;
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

  beginTrials(since, timers);
  awaitParts(parts);
  if (paint) afterPaint();
  else recheck();
}
