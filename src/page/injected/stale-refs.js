// A ref stands for what the agent saw. Where its element has come to show something else, the ref is retired.
import { closest, flatParentOf, isConnected, isWithin } from "./dom.js";
import { holdsMoreThan } from "./drawn.js";
import { noteChangeIn } from "./mutations.js";
import { resetNameCaches } from "./names.js";
import { oneLine, Refusal, shorten } from "./outcome.js";
import { sizeOf, startOutline, textRunsOf } from "./outline.js";
import { elementOf, refOf, retireRef } from "./refs.js";
import {
  BIGGEST_ROW,
  isAnotherRow,
  isKeyedFromOutside,
  isRenamed,
  isRow,
  showsSameText,
  textRunsBeside,
} from "./rows.js";
import { forgetStrikes } from "./strikethrough.js";
import { buildTree } from "./tree.js";
import { listen, pathOf } from "./wire.js";

/** A box this small may turn out to be a row once it has a twin. */
const SMALL_BOX = 30;
/** A heading speaks for the controls after it only in a box of up to this many texts. */
const BIGGEST_SECTION = 100;
/** No row has more elements than this. */
const MOST_ELEMENTS_IN_ROW = 1500;
const LONGEST_QUOTE = 80;

/** @type {WeakMap<Element, Outline>} */
const outlineWhenShown = new WeakMap();

/** Counts the agent's snapshots, so that input can be told to have come after one. */
let snapshotNumber = 0;
/** @type {WeakMap<Outline, number>} */
const snapshotNumbers = new WeakMap();
/** @type {Record<"typed" | "pressed", WeakMap<Node, number>>} */
const lastInput = { typed: new WeakMap(), pressed: new WeakMap() };
let lastAnyInput = -1;
/** @type {EventTarget[]} */
let pressedPath = [];

/** Where the last press or key went, and all around that. Empty if there was none since this was last asked. */
export function takePressedPath() {
  const path = /** @type {Element[]} */ (pressedPath);
  pressedPath = [];
  return path;
}

/** @param {Event} event */
function noteInput(event) {
  lastAnyInput = snapshotNumber;
  if (event.type === "pointerover" || event.type === "wheel") return;
  const path = pathOf(event);
  if (event.isTrusted && (event.type === "pointerdown" || event.type === "keydown")) pressedPath = path;
  const { type, isContentEditable } = /** @type {HTMLInputElement} */ (path[0]);
  const isText = isContentEditable || type === "textarea";
  const edits =
    event.type === "input" ? type !== "checkbox" && type !== "radio" : isText && event.type !== "pointerdown";
  for (let i = 0; i < path.length; i++) lastInput[edits ? "typed" : "pressed"].set(path[i], snapshotNumber);
}

export function watchInput() {
  for (const type of ["pointerover", "pointerdown", "wheel", "keydown", "paste", "input"])
    listen(window, type, noteInput, { capture: true, passive: true });
}

/** @param {Element} root */
function outlineOf(root) {
  const outline = startOutline();
  buildTree(root, false, () => {}, true, outline);
  return outline;
}

/**
 * An outline that holds every row around the elements, and their twins.
 * @param {Element[]} elements
 */
export function outlineAround(...elements) {
  const holdsAll = (/** @type {Element} */ outer) => elements.every((each) => isWithin(each, outer));
  const isEnough = (/** @type {Element} */ each) =>
    !flatParentOf(each) || (holdsMoreThan(each, MOST_ELEMENTS_IN_ROW) && holdsAll(each));
  return outlineOf(closest(elements[0], isEnough) ?? elements[0]);
}

/**
 * The box that holds both a control and the heading over it, if they belong together.
 * @param {Box} box
 */
function sectionOf({ heading, parent }) {
  let section = parent;
  while (heading && section && section.start > heading.start) section = section.parent;
  return heading && section && sizeOf(section) <= BIGGEST_SECTION ? section : null;
}

/**
 * What a box showed and what it shows, with as much as it takes to tell the two apart.
 * @param {[Box, Box]} change
 */
function quotesOf(change) {
  const withBeside = isRow(change[0]) && isKeyedFromOutside(change[0]);
  const quotes = (/** @type {boolean} */ withAddresses) =>
    change.map((box) => {
      const beside = new Set(withBeside ? textRunsBeside(box) : []);
      const before = textRunsOf(box, box.parent?.start, box.start).filter((run) => beside.delete(run));
      const all = [...before, ...textRunsOf(box), ...beside];
      const shown = all.filter(({ kind }) => withAddresses || kind !== "address");
      return shorten(oneLine(shown.map((run) => run.text).join(" ")), LONGEST_QUOTE);
    });
  const plain = quotes(false);
  return plain[0] === plain[1] ? quotes(true) : plain;
}

/**
 * @param {Element} element
 * @param {Outline} old
 * @param {Outline} fresh
 * @param {boolean} withNames Its own name and its heading count too, unless input may have changed them.
 * @param {Set<Box>} cleared Old boxes that are known to be unchanged, as are all around them.
 * @returns {[Box, Box] | null} The box that shows something else, as it was and as it is.
 */
function findChange(element, old, fresh, withNames, cleared) {
  const [was, is] = [old.boxes.get(element), fresh.boxes.get(element)];
  if (!was || !is) return null;
  const seenAt = snapshotNumbers.get(old) ?? 0;
  const passed = [];
  /** @type {[Box, Box] | null} */
  let change = null;
  for (let each = /** @type {Element | null} */ (element); each; each = flatParentOf(each)) {
    const [before, now] = [old.boxes.get(each), fresh.boxes.get(each)];
    if (!before || !now) continue;
    if (cleared.has(before) || sizeOf(before) > BIGGEST_ROW) break;
    const typed = (lastInput.typed.get(each) ?? -1) >= seenAt;
    const pressed = (lastInput.pressed.get(each) ?? -1) >= seenAt;
    // The outermost row that changed makes the most useful message.
    if (isAnotherRow(before, now, { typed, pressed })) change = [before, now];
    passed.push(before);
  }
  if (change) return change;
  for (const box of passed) cleared.add(box);
  if (!withNames || lastAnyInput >= seenAt) return null;
  if (was.named && isRenamed(was, is)) return [was, is];
  const isRetitled = sectionOf(was) && was.heading && is.heading && isRenamed(was.heading, is.heading);
  return isRetitled ? /** @type {[Box, Box]} */ ([was.heading, is.heading]) : null;
}

/**
 * Starts to show the agent a part of the page.
 * @param {() => Outline} outlineNow Asked for at most once, and only if a ref is shown.
 * @returns {(element: Element) => string} Gives an element's ref, which is a new one if it has become something else.
 */
export function startIssuingRefs(outlineNow) {
  /** @type {Set<Box>} */
  const cleared = new Set();
  /** @type {Outline | undefined} */
  let fresh;
  return (element) => {
    if (!fresh) snapshotNumbers.set((fresh = outlineNow()), ++snapshotNumber);
    const old = outlineWhenShown.get(element);
    // In a block that was not read again, it is still as its old outline has it.
    if (old && !fresh.boxes.has(element)) {
      snapshotNumbers.set(old, snapshotNumber);
      return refOf(element);
    }
    const change = old && old !== fresh && findChange(element, old, fresh, true, cleared);
    if (change) retireRef(element, quotesOf(change));
    outlineWhenShown.set(element, fresh);
    return refOf(element);
  };
}

/**
 * The outermost box whose text says what a box stands for.
 * @param {Box} box
 * @param {boolean} withNames
 */
function contextOf(box, withNames) {
  let context = (withNames && sectionOf(box)) || box;
  for (let each = box; each.parent && sizeOf(each) <= BIGGEST_ROW; each = each.parent) {
    const wanted = isRow(each) ? (isKeyedFromOutside(each) ? each.parent : each) : sizeOf(each) <= SMALL_BOX && each;
    if (wanted && wanted.depth < context.depth) context = wanted;
  }
  return context;
}

/**
 * Retires the element's ref if it no longer stands for what the agent saw.
 * @param {Element} element
 * @param {boolean} withNames
 */
export function isAsSeen(element, withNames) {
  const old = outlineWhenShown.get(element);
  const box = old?.boxes.get(element);
  if (!old || !box || !isConnected(element)) return true;
  resetNameCaches();
  forgetStrikes();
  // Most often nothing near it has changed, which a short walk shows.
  const context = contextOf(box, withNames);
  const root = closest(element, (each) => old.boxes.get(each) === context);
  const now = root && outlineOf(root).boxes.get(root);
  if (now && showsSameText(context, now)) return true;
  const change = findChange(element, old, outlineAround(root ?? element), withNames, new Set());
  if (!change) return true;
  retireRef(element, quotesOf(change));
  outlineWhenShown.delete(element);
  noteChangeIn(element);
  return false;
}

/**
 * @param {import("./refs.js").Target | undefined} target
 * @param {boolean} withNames
 */
export function requireAsSeen(target, withNames) {
  if (target && "ref" in target && !isAsSeen(elementOf(target), withNames))
    throw new Refusal("detached", "it shows something else");
}
