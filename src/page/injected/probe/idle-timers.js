// Applications set many timers that change nothing a reply shows: they save a layout, or end a transition. A timer that
// alone holds a reply is tried: the page is read before and after it. Later replies pass over one that changed nothing.
import { isElement, tagOf, uncurry } from "../dom.js";
import { listen, pathOf, send } from "../wire.js";
import { lastChange } from "./changes.js";
import { nativeTimeout, now } from "./hook.js";
import { answersRead } from "./requests.js";
import { pendingWork } from "./work.js";

/** A trial costs two readings of the page, which a shorter timer would not repay. */
export const SHORTEST_TRIED_MS = 100;
const MOST_TRIALS = 6;
const MOST_HASHED = 2000;

const codeAt = uncurry(String.prototype.charCodeAt);
const { imul } = Math;

/**
 * @typedef {object} Trials Those of one wait for quiet.
 * @property {number} since
 * @property {Record<number, boolean>} isIdle What the server knows of each source.
 * @property {{source: number, at: number, answers: number, page: string, isAlone: boolean}[]} begun
 */

/** @type {Trials | null} */
let trials = null;
let lastEditAt = -1;
/** When Enter was last pressed in a field of one line. */
let lastSubmitAt = -1;
/** Whether the document has had a press or a key. */
export const userInput = { hasCome: false };
/** The agent's answer to "fingerprint?". */
export const fingerprint = { value: "" };
/** Sources that were passed over and then changed the page. @type {number[]} */
const doubted = [];

/** FNV-1a, of the text's start. @param {string} text */
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length && i < MOST_HASHED; i++) hash = imul(hash ^ codeAt(text, i), 0x1000193);
  return hash >>> 0;
}

/**
 * The stack tells apart the many uses of one `debounce` or `sleep`. A page's start may wait on a timer that later only
 * saves, so the two count apart.
 * @param {Work} work
 */
const sourceOfTimer = (work) =>
  (work.source ??= hashOf(`${userInput.hasCome} ${hashOf(work.key)} ${hashOf(`${work.setAt?.stack}`)}`));

/** Empty for a page that can't be judged. */
function readFingerprint() {
  fingerprint.value = "";
  send("fingerprint?");
  return fingerprint.value;
}

/**
 * What follows an edit depends on the text, and a reply that shows no effect yet may be missing it. What follows Enter
 * is judged as after a click on the form's button.
 * @param {Work} work
 */
function mayPassOver(work) {
  if (!trials) return false;
  const followsSubmit = lastSubmitAt >= trials.since && work.origin >= lastSubmitAt;
  return followsSubmit ? lastChange.at > lastSubmitAt : lastEditAt < trials.since && lastChange.at >= trials.since;
}

/** @type {(since: number, isIdle: Trials["isIdle"] | null) => void} */
export function beginTrials(since, isIdle) {
  trials = isIdle && { since, isIdle, begun: [] };
}

/** @param {Work} work */
export const isIdleTimer = (work) => !!work.setAt && mayPassOver(work) && trials?.isIdle[sourceOfTimer(work)] === true;

/** Comes just before a timer's callback. @param {Work} work */
export function beforeTimer(work) {
  if (work.wasPassedOver) {
    const at = now();
    return void nativeTimeout(() => lastChange.ofContent >= at && (doubted[doubted.length] = sourceOfTimer(work)), 0);
  }
  if (!trials || !mayPassOver(work) || work.origin < trials.since || trials.begun.length >= MOST_TRIALS) return;
  let isAlone = true;
  for (let i = 0; i < pendingWork.length; i++) {
    const other = pendingWork[i];
    if (other === work || other.origin < trials.since || other.until <= now()) continue;
    if (!other.setAt) return;
    isAlone &&= isIdleTimer(other);
  }
  const source = sourceOfTimer(work);
  // A trial lasts to the end of the wait, and so covers the later timers of its source.
  for (let i = 0; i < trials.begun.length; i++) if (trials.begun[i].source === source) return;
  const page = trials.isIdle[source] === undefined && readFingerprint();
  if (page) trials.begun[trials.begun.length] = { source, at: now(), answers: answersRead.count, page, isAlone };
}

/** Whether a timer that was passed over, or the work that it began, may yet save something. @param {Work} work */
export function isSaving(work) {
  let timer = /** @type {Work | null} */ (work);
  while (timer && !timer.wasPassedOver) timer = timer.parent;
  return !!timer?.followsInput && work.until > now();
}

export function hasPendingSave() {
  for (let i = 0; i < pendingWork.length; i++) if (isSaving(pendingWork[i])) return true;
  return false;
}

/** Tells the agent what this wait has found out. */
export function endTrials() {
  const { begun = [], since = Infinity } = trials ?? {};
  for (let i = 0; i < pendingWork.length; i++) {
    const work = pendingWork[i];
    if (work.origin < since || !isIdleTimer(work)) continue;
    work.wasPassedOver = true;
    work.followsInput = userInput.hasCome;
  }
  trials = null;
  let page;
  for (let i = 0; i < begun.length; i++) {
    // What is drawn again, or comes from the server, may well differ the next time.
    const mayDiffer = lastChange.ofContent >= begun[i].at || answersRead.count > begun[i].answers;
    if (!mayDiffer && begun[i].page === (page ??= readFingerprint())) send("idle", `${begun[i].source}`);
    // Otherwise the change may be another timer's or a stream's, and the timer is tried again.
    else if (begun[i].isAlone && answersRead.unaskedAt < begun[i].at) send("effective", `${begun[i].source}`);
  }
  for (; since !== Infinity && doubted.length; doubted.length--) send("doubted", `${doubted[doubted.length - 1]}`);
  if (begun.length) send("triedAt", `${begun[0].at}`);
  send("changedAt", `${lastChange.at}`);
  if (hasPendingSave()) send("maySave", "true");
}

/** @param {KeyboardEvent} event */
function noteEnter(event) {
  const target = event.key === "Enter" && pathOf(event)[0];
  // The clock counts whole milliseconds, and the last edit's timers may be from this one.
  if (target && isElement(target) && tagOf(target) === "input") lastSubmitAt = now() > lastEditAt ? now() : lastEditAt + 1;
}

export function trackEdits() {
  for (const type of ["beforeinput", "input", "change", "paste"])
    listen(window, type, () => (lastEditAt = now()), true);
  listen(window, "keydown", noteEnter, true);
  for (const type of ["pointerdown", "keydown"]) listen(window, type, () => (userInput.hasCome = true), true);
}
