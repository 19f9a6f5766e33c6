// How a layout fault names its elements: for a reader, and for a comparison of runs.
import { attribute, childrenOf, flatParentOf, isElement, parentOf, tagOf } from "./dom.js";
import { oneLine, quote, shorten } from "./outcome.js";

/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */

const LONGEST_FAULT_QUOTE = 60;
/** A name that a framework numbers or hashes may differ from run to run. */
const LASTING_NAME = /^([a-z][a-z_-]{0,50})?[a-z]\d?$/i;

/** Such as `p#total` or `div.card`. @param {Element} element */
function compoundOf(element) {
  const tag = tagOf(element);
  if (tag === "html" || tag === "body") return tag;
  const id = attribute(element, "id") ?? "";
  if (LASTING_NAME.test(id)) return `${tag}#${id}`;
  const name = (attribute(element, "class") ?? "").split(/\s+/).find((each) => LASTING_NAME.test(each));
  return name ? `${tag}.${name}` : tag;
}

/**
 * @param {LaidBox} box
 * @param {string} text
 */
export function faultLabel(box, text) {
  const words = shorten(oneLine(text.slice(0, LONGEST_FAULT_QUOTE * 50)), LONGEST_FAULT_QUOTE);
  return compoundOf(box.element) + (words && ` ${quote(words)}`);
}

/**
 * Makes a function that gives an element's place in the document. Items of one list share theirs, since lists grow
 * from run to run.
 */
export function startNamingPlaces() {
  /** @type {Map<Element, string>} */
  const steps = new Map();
  const stepOf = (/** @type {Element} */ element) => {
    if (!steps.has(element)) {
      /** @type {Map<string, number>} */
      const counts = new Map();
      for (const sibling of childrenOf(parentOf(element) ?? element).filter(isElement)) {
        const compound = compoundOf(sibling);
        const count = (counts.get(compound) ?? 0) + 1;
        counts.set(compound, count);
        steps.set(sibling, count === 1 || /[.#]|^(li|tr)$/.test(compound) ? compound : `${compound}:${count}`);
      }
    }
    return steps.get(element) ?? "";
  };
  return (/** @type {Element} */ element) => {
    const path = [];
    for (let each = /** @type {Element | null} */ (element); each; each = flatParentOf(each)) path.push(stepOf(each));
    return path.reverse().join(">");
  };
}
