// Notes where a big page has changed, so that a snapshot need not read the rest again.
import { flatParentOf, isElement, parentOf } from "./dom.js";
import { listen, pathOf } from "./wire.js";

/** Past this many changes between two snapshots, reading the whole page is quicker than going through them. */
const MOST_PENDING = 20000;
const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
/** With these, styles change though the DOM doesn't. */
const STATE_EVENTS = ["pointerover", "pointerout", "focusin", "focusout"];
const RESTYLE_EVENTS = ["transitionend", "animationend", "toggle", "change"];

/** Counts walks. What is noted during or after a walk has that walk's time. */
let walkTime = 0;
/** When something in an element last changed. @type {WeakMap<Element, number>} */
const changeTimes = new WeakMap();
/** When an element last changed in a way that may reach everything in it. @type {WeakMap<Element, number>} */
const restyleTimes = new WeakMap();
let everythingChangedAt = 0;
let anythingChangedAt = 0;
/** @type {MutationObserver | null} */
let observer = null;
/** @type {(MutationRecord | {type: string, target: Node})[]} */
let pending = [];

/** @param {Node} node */
export function noteChangeIn(node) {
  let each = observer && (isElement(node) ? node : flatParentOf(node));
  for (; each && changeTimes.get(each) !== walkTime; each = flatParentOf(each)) changeTimes.set(each, walkTime);
}

/** @param {Node} node */
export function noteRestyle(node) {
  if (observer && isElement(node)) restyleTimes.set(node, walkTime);
  noteChangeIn(node);
}

/** Counts everything as changed, and stops watching until the next walk. */
export function forgetMutations() {
  observer?.disconnect();
  [observer, pending, everythingChangedAt] = [null, [], walkTime];
}

/** It runs among the page's builtins, so it only keeps the records. @param {typeof pending} records */
function keepRecords(records) {
  if (pending.length + records.length > MOST_PENDING) return forgetMutations();
  for (let i = 0; observer && i < records.length; i++) pending[pending.length] = records[i];
}

/** @param {Event} event */
const keepEvent = (event) => observer && keepRecords([{ type: event.type, target: pathOf(event)[0] }]);

/** @param {(typeof pending)[number]} record */
function applyRecord(record) {
  const { type, target } = record;
  if (!("nodeType" in target)) return;
  if (type === "change") noteRestyle(parentOf(target) ?? target); // As for `:checked ~ *`.
  else if (type === "attributes" || RESTYLE_EVENTS.includes(type)) noteRestyle(target);
  // A shadow root is no element, and has no parent.
  else noteChangeIn(parentOf(target) || isElement(target) ? target : (/** @type {ShadowRoot} */ (target).host ?? target));
  // A node may come from elsewhere, or have changed while it was out of the page.
  if ("addedNodes" in record) for (const node of record.addedNodes) noteRestyle(node);
}

/** @param {Node} root */
export const watchMutationsIn = (root) => observer?.observe(root, EVERYTHING);

export function catchUpWithMutations() {
  if (observer) keepRecords(observer.takeRecords());
  if (pending.length) anythingChangedAt = walkTime;
  for (const record of pending.splice(0)) applyRecord(record);
}

/** @returns {number} The time of the walk that now begins. */
export function beginWatchedWalk() {
  catchUpWithMutations();
  observer ??= new MutationObserver(keepRecords);
  watchMutationsIn(document);
  for (const type of [...STATE_EVENTS, ...RESTYLE_EVENTS]) listen(window, type, keepEvent, true);
  return ++walkTime;
}

export function hasMutatedSinceLastWalk() {
  catchUpWithMutations();
  return Math.max(anythingChangedAt, everythingChangedAt) === walkTime;
}

/** @param {Element} element */
export const lastChangeIn = (element) => Math.max(changeTimes.get(element) ?? 0, everythingChangedAt);

/** @param {Element} element */
export const lastRestyleOf = (element) => restyleTimes.get(element) ?? 0;
