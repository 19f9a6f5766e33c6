// Writes the result of an agent's script as JSON, as far as it has a JSON form, whatever the page did to `toJSON`.
import { uncurry } from "../dom.js";
import { stringify } from "./hook.js";

const DEEPEST_VALUE = 64;
const LONGEST_VALUE = 5_000_000;

const classOf = uncurry(Object.prototype.toString);
const eachOfMap = uncurry(Map.prototype.forEach);
const eachOfSet = uncurry(Set.prototype.forEach);
const keysOf = Object.keys;
const { isArray } = Array;

/** @param {string} text */
function withinLimit(text) {
  if (text.length > LONGEST_VALUE) throw new RangeError(`the result is over ${LONGEST_VALUE} characters`);
  return text;
}

/** @param {any} thrown */
export const describeThrown = (thrown) =>
  typeof thrown?.message === "string" ? `${thrown.name ?? "Error"}: ${thrown.message}` : writeValue(thrown);

/**
 * @param {any} value
 * @param {string} kind
 * @returns {ArrayLike<unknown> | null}
 */
function itemsOf(value, kind) {
  if (isArray(value) || (typeof value.length === "number" && kind !== "[object Object]" && !value.key)) return value;
  /** @type {unknown[]} */
  const items = [];
  if (kind === "[object Set]") eachOfSet(value, (/** @type {unknown} */ item) => (items[items.length] = item));
  else if (kind !== "[object Map]") return null;
  else
    eachOfMap(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) => (items[items.length] = [key, item]));
  return items;
}

/**
 * @param {any} value
 * @param {unknown[]} [ancestors]
 * @returns {string}
 */
export function writeValue(value, ancestors = []) {
  if (typeof value === "string") return stringify(withinLimit(value));
  if (typeof value === "function") return stringify(`[function ${value.name}]`);
  if (typeof value === "symbol") return stringify(value.toString());
  if (value === undefined && ancestors.length) return "null";
  if (value === null || typeof value !== "object") return `${value}`;

  const kind = classOf(value);
  if (value.window === value) return '"[window]"';
  if (kind === "[object Error]" || kind === "[object DOMException]") return stringify(describeThrown(value));
  if (kind === "[object RegExp]") return stringify(`${value}`);
  if (kind !== "[object Object]" && value.nodeType) return writeValue(value.outerHTML ?? value.nodeValue ?? kind);
  for (let i = 0; i < ancestors.length; i++) if (ancestors[i] === value) return '"[circular]"';
  if (ancestors.length >= DEEPEST_VALUE) return '"[too deep]"';

  ancestors[ancestors.length] = value;
  const items = itemsOf(value, kind);
  const ownForm = !items && typeof value.toJSON === "function" && value.toJSON !== /** @type {any} */ ({}).toJSON;
  let text = ownForm ? writeValue(value.toJSON(), ancestors) : "";
  if (!ownForm) {
    const keys = items ?? keysOf(value);
    for (let i = 0; i < keys.length; i++) {
      const key = /** @type {string} */ (keys[i]);
      if (!items && value[key] === undefined) continue;
      text += text && ",";
      text += items ? writeValue(items[i], ancestors) : `${stringify(key)}:${writeValue(value[key], ancestors)}`;
      withinLimit(text);
    }
    text = items ? `[${text}]` : `{${text}}`;
  }
  ancestors.length -= 1;
  return text;
}
