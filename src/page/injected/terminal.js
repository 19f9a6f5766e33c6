// A terminal's input line belongs to the program behind it. All that is known of it is what was typed there.
import { focusedElement } from "./focus.js";
import { listen } from "./wire.js";

/**
 * How many characters were typed and not yet entered. Null once a key may have moved the caret among them, completed
 * them, or recalled an earlier line.
 * @type {WeakMap<Element, number | null>}
 */
const unsent = new WeakMap();

/**
 * @param {number | null} length
 * @param {KeyboardEvent} event
 */
function unsentAfter(length, { key, ctrlKey, altKey }) {
  const name = ctrlKey ? `^${key}` : key;
  if (/^(Enter|\^[cjmu])$/.test(name)) return 0;
  if (/^\^?(Shift|Control|Alt|Meta)$|^\^l$/.test(name)) return length;
  if (length === null || altKey) return null;
  if (name === "Backspace") return Math.max(0, length - 1);
  if ([...name].length === 1) return length + 1;
  const mayFillLine = /^(ArrowUp|ArrowDown|Tab|Insert|\^[npryvV])$/.test(name);
  return length || mayFillLine ? null : 0;
}

/** @param {KeyboardEvent} event */
function followKey(event) {
  const proxy = focusedElement();
  if (proxy && event.isTrusted && unsent.has(proxy)) unsent.set(proxy, unsentAfter(unsentLength(proxy), event));
}

/** @param {Element} proxy */
export const unsentLength = (proxy) => (unsent.has(proxy) ? (unsent.get(proxy) ?? null) : 0);

/**
 * @param {Element} proxy
 * @param {{length: number | null}} params
 */
export function noteUnsent(proxy, { length }) {
  listen(window, "keydown", followKey, true);
  unsent.set(proxy, length);
}
