// Marks text that is struck out, as in ~~20~~, so that an old price does not read like the current one.
import { attribute, flatParentOf, styleOf, tagOf } from "./dom.js";

/** @type {Map<Element, boolean>} */
const struckElements = new Map();

/** Call it before each pass over a page that may have changed. */
export const forgetStrikes = () => struckElements.clear();

/**
 * @param {Element} element
 * @param {boolean} inStruck
 */
function strikes(element, inStruck) {
  const style = styleOf(element);
  // A deletion may be shown by its colour alone.
  if (tagOf(element) === "del" || attribute(element, "role") === "deletion") return true;
  if (style.textDecorationLine.includes("line-through")) return true;
  if (!inStruck) return false;
  // The line is not drawn through a box that is laid out on its own.
  const { display, position, float } = style;
  return !display.startsWith("inline-") && position !== "absolute" && position !== "fixed" && float === "none";
}

/** @param {Element} element */
function isStruck(element) {
  const unknown = [];
  let each = /** @type {Element | null} */ (element);
  for (; each && !struckElements.has(each); each = flatParentOf(each)) unknown.push(each);
  let struck = !!each && !!struckElements.get(each);
  for (const inner of unknown.reverse()) struckElements.set(inner, (struck = strikes(inner, struck)));
  return struck;
}

/**
 * @param {string} text
 * @param {Element} holder
 */
export const markIfStruck = (text, holder) =>
  /\S/.test(text) && isStruck(holder) ? text.replace(/\S(?:.*\S)?/g, "~~$&~~") : text;

/**
 * Makes one mark of those that touch.
 * @param {string} text
 */
export const joinMarks = (text) => (text.includes("~~") ? text.replace(/(?<=[^\s~])~~( *)~~(?=[^\s~])/g, "$1") : text);

/** @param {string} text */
export const withoutMarks = (text) => text.replaceAll("~~", "");
