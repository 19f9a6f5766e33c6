// Marks text that is struck out, as in ~~20~~, so that an old price does not read like the current one.
import { attribute, inherited, styleOf, tagOf } from "./dom.js";

/**
 * @param {Element} element
 * @param {boolean} inStruck
 * @param {CSSStyleDeclaration} [style]
 */
export function strikes(element, inStruck, style = styleOf(element)) {
  // A deletion may be shown by its colour alone.
  if (tagOf(element) === "del" || attribute(element, "role") === "deletion") return true;
  if (style.textDecorationLine.includes("line-through")) return true;
  if (!inStruck) return false;
  // The line is not drawn through a box that is laid out on its own.
  const { display, position, float } = style;
  return !display.startsWith("inline-") && position !== "absolute" && position !== "fixed" && float === "none";
}

/** Call `forgetStrikes` before each pass over a page that may have changed. */
export const { valueOf: isStruck, forget: forgetStrikes } = inherited(false, strikes);

/** @param {string} text */
export const asStruck = (text) => text.replace(/\S(?:.*\S)?/g, "~~$&~~");

/**
 * @param {string} text
 * @param {Element} holder
 */
export const markIfStruck = (text, holder) => (/\S/.test(text) && isStruck(holder) ? asStruck(text) : text);

/**
 * Makes one mark of those that touch.
 * @param {string} text
 */
export const joinMarks = (text) => (text.includes("~~") ? text.replace(/(?<=[^\s~])~~( *)~~(?=[^\s~])/g, "$1") : text);

/** @param {string} text */
export const withoutMarks = (text) => text.replaceAll("~~", "");
