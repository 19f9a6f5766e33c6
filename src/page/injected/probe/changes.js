// Watches the document and its shadow roots, and points out to the agent where a message may have come or gone.
import { doc, isConnected, isElement, parentOf, uncurry, writtenAttribute } from "../dom.js";
import { listen, pointAt, send } from "../wire.js";
import { matchText, nativeTimeout, now, observe, weakGet, weakSet } from "./hook.js";
import { noteAddedPart } from "./parts.js";

const WATCHED = {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["class", "style", "hidden", "open", "aria-hidden", "aria-busy", "data-state"],
};
/** Nobody reads what shows for less than this. */
const REVIEW_DELAY_MS = 50;
/** On a page that never rests, reviews are spaced out by this many times their cost, up to the longest delay. */
const REST_FACTOR = 20;
const LONGEST_REVIEW_DELAY_MS = 400;
/** Past the first number of elements in one review only the likely ones are taken, and past the second none. */
const MOST_CHANGED = 40;
const MOST_LIKELY = 80;
const LIKELY = /toast|snack|noti|flash|alert|status|message|polite|assertive/i;

const watchRoot = uncurry(MutationObserver.prototype.observe);
const holdsNode = uncurry(Node.prototype.contains);
const { debug } = console;

/** When the document last changed, when its text or elements did, and when a `style` attribute did. */
export const lastChange = { at: 0, ofContent: 0, ofStyle: 0 };
/** @type {MutationObserver} */
let changeObserver;
/** @typedef {{element: Element, isNew: boolean, review: number}} Changed */
/** @type {Changed[]} */
let changed = [];
/** @type {WeakMap<Element, Changed>} */
const changeOf = new WeakMap();
let reviews = 0;
/** When the first change since the last review came, or 0. */
let unreviewedSince = 0;
let restUntil = 0;

/** @param {Node | null} node */
function isLikely(node) {
  if (!node || !isElement(node)) return false;
  const read = (/** @type {string} */ name) => writtenAttribute(node, name);
  return node === document.body || !!matchText(LIKELY, `${read("class")} ${read("role")} ${read("aria-live")}`);
}

/**
 * @param {Node} node
 * @param {boolean} isNew It was added, and not in the place of something else.
 */
function noteChanged(node, isNew) {
  if (changed.length >= MOST_LIKELY) return;
  const holder = /** @type {any} */ (isElement(node) ? node : parentOf(node));
  const element = holder && (isElement(holder) ? holder : holder.host);
  if (!element) return;
  const known = weakGet(changeOf, element);
  if (known?.review === reviews) known.isNew ||= isNew;
  else if (changed.length < MOST_CHANGED || isLikely(element) || isLikely(parentOf(element)))
    weakSet(changeOf, element, (changed[changed.length] = { element, isNew, review: reviews }));
}

function scheduleReview() {
  if (unreviewedSince) return;
  unreviewedSince = now();
  const rest = restUntil - unreviewedSince;
  const delay = rest > LONGEST_REVIEW_DELAY_MS ? LONGEST_REVIEW_DELAY_MS : rest;
  nativeTimeout(reviewChanges, delay > REVIEW_DELAY_MS ? delay : REVIEW_DELAY_MS);
}

/** @param {MutationRecord[]} records */
function takeMutations(records) {
  lastChange.at = now();
  for (let i = 0; i < records.length; i++) {
    const { type, target, attributeName } = records[i];
    if (attributeName === "style") lastChange.ofStyle = lastChange.at;
    if (type !== "attributes" && lastChange.ofContent < lastChange.at && !(doc.head && holdsNode(doc.head, target)))
      lastChange.ofContent = lastChange.at;
    if (type !== "childList") noteChanged(target, false);
    else if (changed.length < MOST_LIKELY) {
      const { addedNodes, removedNodes } = records[i];
      for (let j = 0; j < addedNodes.length && j < MOST_LIKELY; j++) {
        noteAddedPart(addedNodes[j]);
        noteChanged(addedNodes[j], !removedNodes.length);
      }
    }
  }
  scheduleReview();
}

export function reviewChanges() {
  if (!unreviewedSince) return;
  const began = now();
  const elements = changed;
  const since = unreviewedSince;
  changed = [];
  unreviewedSince = 0;
  reviews++;
  for (let i = 0; i < elements.length; i++) {
    if (!isConnected(elements[i].element)) continue;
    pointAt(elements[i].element);
    send(elements[i].isNew ? "added" : "altered");
  }
  send("review", `${since}`);
  restUntil = now() + REST_FACTOR * (now() - began);
}

/** The console reaches the server at once, from any frame, and even as the page is left. @param {string} report */
export const reportMessage = (report) => debug(KEY, "message", report);

/** The parser's own additions are not watched, since they would cost a record each. */
function watchDocument() {
  watchRoot(changeObserver, document, WATCHED);
  lastChange.at = lastChange.ofContent = now();
  if (doc.documentElement) noteChanged(doc.documentElement, true);
  scheduleReview();
}

export function trackChanges() {
  changeObserver = new MutationObserver(takeMutations);
  listen(window, "DOMContentLoaded", (event) => event.isTrusted && watchDocument(), true);
  if (doc.readyState !== "loading") watchDocument();
  observe(Element.prototype, "attachShadow", (_, __, root) => watchRoot(changeObserver, root, WATCHED));
  // These show and hide things with no change to the DOM.
  for (const type of ["animationend", "transitionend", "toggle"])
    listen(window, type, ({ target }) => target !== window && (noteChanged(target, false), scheduleReview()), true);
  listen(window, "beforeunload", reviewChanges, true);
}
