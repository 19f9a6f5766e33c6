// The names by which the server means an element: refs, which agents see, and handles, which last for one action.
import { isConnected } from "./dom.js";
import { Refusal } from "./outcome.js";

/** @typedef {{ref: number} | {handle: number}} Target */

/** @type {WeakMap<Element, number>} */
const refNumbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const refElements = new Map();
/** What the last retired refs stood for, and what took its place. @type {Map<number, string[]>} */
const retiredRefs = new Map();
const MOST_RETIRED_REFS = 10000;
/** @type {WeakMap<Element, number>} */
const handleNumbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const handleElements = new Map();
// A random start, so that a handle from an earlier document names nothing in this one.
let nextHandle = Math.floor(Math.random() * 2 ** 48);
let issuedUpTo = 0;
let sweepAt = 1000;

/** The server counts refs, so that none is used twice in a session. */
export const numbering = { prefix: "", next: 1 };

/** @param {{prefix: string, next: number, seen: number}} given `seen` is where the last answer that arrived ended. */
export function resumeNumbering({ prefix, next, seen }) {
  // Refs in an answer that was lost may have been given to other elements since.
  for (let number = seen; number < issuedUpTo; number++) {
    const element = refElements.get(number)?.deref();
    if (element) refNumbers.delete(element);
    refElements.delete(number);
    retiredRefs.delete(number);
  }
  issuedUpTo = Math.min(issuedUpTo, seen);
  Object.assign(numbering, { prefix, next });
  if (refElements.size + handleElements.size < sweepAt) return;
  for (const elements of [refElements, handleElements]) {
    for (const [number, element] of elements) if (!element.deref()) elements.delete(number);
  }
  sweepAt = 2 * (refElements.size + handleElements.size) + 1000;
}

/** @param {Element} element */
export function refOf(element) {
  let number = refNumbers.get(element);
  if (number === undefined) {
    number = numbering.next++;
    issuedUpTo = numbering.next;
    refNumbers.set(element, number);
    refElements.set(number, new WeakRef(element));
  }
  return `${numbering.prefix}e${number}`;
}

/** @param {Element} element */
export const refNumberOf = (element) => refNumbers.get(element);

/** Whether a ref is neither retired nor that of an element in the page. @param {number} number */
export function isRefVacant(number) {
  const element = refElements.get(number)?.deref();
  return !retiredRefs.has(number) && !(element && isConnected(element));
}

/**
 * Gives a vacant ref to an element that has none.
 * @param {Element} element
 * @param {number} number
 */
export function bindRef(element, number) {
  const former = refElements.get(number)?.deref();
  if (former) refNumbers.delete(former);
  refNumbers.set(element, number);
  refElements.set(number, new WeakRef(element));
}

/**
 * Ends the element's ref, so that it gets another when it is next shown.
 * @param {Element} element
 * @param {string[]} change The text that it stood for, and the text that is there now.
 */
export function retireRef(element, change) {
  const number = refNumbers.get(element);
  if (number === undefined) return;
  refNumbers.delete(element);
  refElements.delete(number);
  retiredRefs.set(number, change);
  if (retiredRefs.size > MOST_RETIRED_REFS) retiredRefs.delete(retiredRefs.keys().next().value ?? 0);
}

/** @param {{ref: number}} params */
export const whyRetired = ({ ref }) => retiredRefs.get(ref);

/** @param {Element} element */
export function handleOf(element) {
  let number = handleNumbers.get(element);
  if (number === undefined) {
    number = nextHandle++;
    handleNumbers.set(element, number);
    handleElements.set(number, new WeakRef(element));
  }
  return number;
}

/** @param {Target} target */
export function elementOf(target) {
  const element = ("ref" in target ? refElements.get(target.ref) : handleElements.get(target.handle))?.deref();
  if (!element || !isConnected(element)) throw new Refusal("detached", "it was removed from the page");
  return element;
}
