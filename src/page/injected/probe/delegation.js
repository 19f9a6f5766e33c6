// Finds the elements that a listener further up is for, where the page's own world tells: by jQuery's records, by the
// selectors in a listener's source, and by the handlers that React, Solid and Svelte keep on elements.
import { uncurry } from "../dom.js";
import { apply, deref, weakGet, weakSet } from "./hook.js";

const MOST_DELEGATORS = 10000;
/** jQuery adds one listener to an element, however many selectors it is given later. */
const MOST_IDLE_DELEGATORS = 300;
const LONGEST_LISTENER = 5000;
const DELEGATED_EVENTS = ["click", "dblclick", "mousedown", "contextmenu"];
/** React gives an element with `onClick` an `onclick` of its own. */
const REACT_HANDLERS = ["onDoubleClick", "onMouseDown", "onPointerDown", "onContextMenu"];
const HANDLER_PROPERTIES = ["$$click", "$$dblclick", "$$mousedown", "__click", "__dblclick", "__mousedown"];
/** `target.closest(".row")`, `target.matches(".row")` or `target.classList.contains("row")`. */
const TARGET_TEST = /\.(closest|matches|classList\.contains)\(\s*(["'`])((?:(?!\2)[^\\$\n]){1,200})\2\s*\)/g;
/** `target.dataset.action` or `target.getAttribute("data-action")`. */
const TARGET_DATA = /target\??\.(?:dataset\.(\w+)|(?:get|has)Attribute\(["'`]data-([\w-]+))/g;
/** A listener that asks for these is only looking where a press has landed. */
const VAGUE_SELECTOR = /^\s*(\*|html|body|div|span|p|form|svg|label|\[id\]|\[class\])\s*$/;

const sourceOfFunction = uncurry(Function.prototype.toString);
const execute = uncurry(RegExp.prototype.exec);
const queryDocument = uncurry(Document.prototype.querySelectorAll);
const queryElement = uncurry(Element.prototype.querySelectorAll);
const { observe: startObserving, disconnect: stopObserving, takeRecords } = MutationObserver.prototype;
const { keys: ownKeysOf } = Object;

/** @typedef {{target: WeakRef<any>, listener: WeakRef<Function>, searched: string}} Delegator */

/** Those that have selectors or may get some, then those that have not been looked at yet. @type {Delegator[]} */
let delegators = [];
/** @type {WeakMap<Function, string[]>} */
const selectorsByListener = new WeakMap();
let reactPropsKey = "";
/** Nothing is searched again until the document changes. */
let isSearched = false;
const searchObserver = new MutationObserver(() => {
  isSearched = false;
  apply(stopObserving, searchObserver, []);
});

/**
 * @param {any} target An element, the document or the window.
 * @param {unknown} listener For a press.
 */
export function noteDelegator(target, listener) {
  if (typeof listener !== "function" || (delegators.length >= MOST_DELEGATORS && target !== document)) return;
  delegators[delegators.length] = { target: new WeakRef(target), listener: new WeakRef(listener), searched: "" };
}

/** @param {Function} listener */
function selectorsWrittenIn(listener) {
  let selectors = weakGet(selectorsByListener, listener);
  if (selectors) return selectors;
  weakSet(selectorsByListener, listener, (selectors = []));
  const source = sourceOfFunction(listener);
  if (source.length > LONGEST_LISTENER) return selectors;
  for (let test; (test = execute(TARGET_TEST, source));)
    selectors[selectors.length] = test[1] === "classList.contains" ? `.${test[3]}` : test[3];
  for (let read; (read = execute(TARGET_DATA, source));)
    selectors[selectors.length] = `[data-${read[2] ?? read[1].replace(/[A-Z]/g, "-$&").toLowerCase()}]`;
  return selectors;
}

/**
 * @param {any} target
 * @param {string} prefix
 */
function keyStartingWith(target, prefix) {
  const keys = target === window ? [] : ownKeysOf(target);
  for (let i = 0; i < keys.length; i++) if (keys[i].startsWith(prefix)) return keys[i];
  return "";
}

/** @param {any} target */
function jQuerySelectorsOf(target) {
  const selectors = [];
  const keys = target === window ? [] : ownKeysOf(target);
  for (let k = 0; k < keys.length; k++) {
    if (!keys[k].startsWith("jQuery")) continue;
    // Before 2.2, the element holds only an index into jQuery's own store.
    const data = target[keys[k]];
    const events = typeof data === "object" ? data?.events : /** @type {any} */ (window).jQuery?.cache?.[data]?.events;
    for (let e = 0; events && e < DELEGATED_EVENTS.length; e++) {
      const handlers = events[DELEGATED_EVENTS[e]];
      for (let i = 0; i < handlers?.delegateCount; i++) selectors[selectors.length] = handlers[i].selector;
    }
  }
  return selectors;
}

/**
 * @param {Delegator} delegator
 * @param {(element: Element) => void} found
 */
function findBySelectors(delegator, found) {
  const target = deref(delegator.target);
  reactPropsKey ||= keyStartingWith(target, "__reactContainer$").replace("Container", "Props");
  const selectors = jQuerySelectorsOf(target);
  const written = selectorsWrittenIn(deref(delegator.listener));
  for (let i = 0; i < written.length; i++) selectors[selectors.length] = written[i];
  let list = "";
  for (let i = 0; i < selectors.length; i++) {
    if (!execute(VAGUE_SELECTOR, selectors[i])) list += `${selectors[i].replace(/^\s*>/, ":scope >")},`;
  }
  if (!list || (isSearched && list === delegator.searched)) return;
  delegator.searched = list;
  // `:is` forgives the selectors that only jQuery knows.
  const selector = `:is(${list}):not(a[href])`;
  const elements =
    target === window || target === document ? queryDocument(document, selector) : queryElement(target, selector);
  for (let i = 0; i < elements.length; i++) found(elements[i]);
}

const hasHandlerProperties = () => "_$DX_DELEGATE" in document || "__svelte" in window;

/** @param {(element: Element) => void} found */
function findByHandlers(found) {
  const hasProperties = hasHandlerProperties();
  const elements = reactPropsKey || hasProperties ? queryDocument(document, "*") : [];
  for (let i = 0, count = elements.length; i < count; i++) {
    const element = /** @type {any} */ (elements[i]);
    const props = reactPropsKey && element[reactPropsKey];
    for (let h = 0; props && h < REACT_HANDLERS.length; h++) if (props[REACT_HANDLERS[h]]) found(element);
    for (let h = 0; hasProperties && h < HANDLER_PROPERTIES.length; h++)
      if (element[HANDLER_PROPERTIES[h]]) found(element);
  }
}

/** @param {(element: Element) => void} found May be given an element more than once. */
export function findDelegated(found) {
  if (!delegators.length && !reactPropsKey && !hasHandlerProperties()) return;
  if (apply(takeRecords, searchObserver, []).length) isSearched = false;
  const all = delegators;
  delegators = [];
  for (let i = 0; i < all.length; i++) {
    const target = deref(all[i].target);
    if (!target || !deref(all[i].listener)) continue;
    try {
      findBySelectors(all[i], found);
      const mayGetSome =
        target === document || (delegators.length < MOST_IDLE_DELEGATORS && keyStartingWith(target, "jQuery"));
      if (all[i].searched || mayGetSome) delegators[delegators.length] = all[i];
    } catch {
      // The page's own objects were read, and they may throw.
    }
  }
  if (isSearched) return;
  findByHandlers(found);
  isSearched = true;
  apply(startObserving, searchObserver, [document, { childList: true, subtree: true, attributes: true }]);
}
