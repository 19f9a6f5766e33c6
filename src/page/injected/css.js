// CSS selectors that reach into shadow roots: a host counts as the parent of its root's children.
import { doc, getterOf, isElement, matches, parentOf, shadowRootOf } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { failure, oneLine } from "./outcome.js";
import { visibleText } from "./text.js";

/** Playwright's two additions that agents write most. */
const EXTRA_PSEUDO = /:has-text\((["'])(.*?)\1\)|:visible\b/g;
const previousElementOf = getterOf(Element, "previousElementSibling");

/** @typedef {{combinator: string, css: string, texts: string[], visible: boolean}} Compound */

/**
 * Splits a selector list at its top-level commas and combinators.
 * @param {string} selector
 * @returns {Compound[][]}
 */
function parseSelectorList(selector) {
  const tokens = selector.match(/\\[\da-f]{1,6}\s?|\\.|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|[^]/gi) ?? [];
  /** @type {Compound[][]} */
  const list = [[]];
  let source = "";
  let combinator = " ";
  let depth = 0;
  for (const token of [...tokens, " "]) {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (depth > 0 || !/^[\s>+~,]$/.test(token)) {
      source += token;
      continue;
    }
    if (source) {
      const extras = [...source.matchAll(EXTRA_PSEUDO)];
      const texts = extras.flatMap((extra) => (extra[1] ? [oneLine(extra[2]).toLowerCase()] : []));
      const css = source.replace(EXTRA_PSEUDO, "") || "*";
      list[list.length - 1].push({ combinator, css, texts, visible: texts.length < extras.length });
      source = "";
      combinator = " ";
    }
    if (token === ",") list.push([]);
    else if (token.trim()) combinator = token;
  }
  return list;
}

/** @param {Element} element */
function parentOrHostOf(element) {
  const parent = parentOf(element);
  if (!parent || parent === document) return null;
  return isElement(parent) ? parent : /** @type {ShadowRoot} */ (parent).host;
}

/**
 * @param {Element} element
 * @param {Compound[]} compounds
 * @param {number} index
 * @returns {boolean}
 */
function matchesFrom(element, compounds, index) {
  const { combinator, css, texts, visible } = compounds[index];
  if (!matches(element, css) || (visible && !isDrawn(element))) return false;
  if (!texts.every((text) => oneLine(visibleText(element).body).toLowerCase().includes(text))) return false;
  if (index === 0) return true;
  const step = combinator === " " || combinator === ">" ? parentOrHostOf : previousElementOf;
  for (let other = step(element); other; other = step(other)) {
    if (matchesFrom(other, compounds, index - 1)) return true;
    if (combinator === ">" || combinator === "+") break;
  }
  return false;
}

/** Every element of the document and of its shadow roots. */
export function allElements(most = Infinity) {
  /** @type {Element[]} */
  const elements = [];
  const addAll = (/** @type {NodeListOf<Element>} */ list) => {
    for (let i = 0, count = list.length; i < count && elements.length < most; i++) elements.push(list[i]);
  };
  addAll(doc.querySelectorAll("*"));
  for (let i = 0; i < elements.length; i++) {
    const root = shadowRootOf(elements[i]);
    if (root) addAll(root.querySelectorAll("*"));
  }
  return elements;
}

/** @param {string} selector */
export function queryCss(selector) {
  try {
    doc.querySelectorAll(selector.replace(EXTRA_PSEUDO, ":is(*)"));
  } catch {
    throw failure(`${selector} is not a valid CSS selector. Use CSS, text=, role=, label=, testid=, xpath= or a ref.`);
  }
  const list = parseSelectorList(selector).filter((compounds) => compounds.length);
  return allElements().filter((element) =>
    list.some((compounds) => matchesFrom(element, compounds, compounds.length - 1)),
  );
}
