// CSS selectors with Playwright's additions. They reach into shadow roots: a host counts as the parent of its
// root's children.
import {
  doc,
  flatChildrenOf,
  getterOf,
  isElement,
  matches,
  ownElements,
  parentOf,
  shadowRootOf,
  TEXT,
  typeOf,
  unclobbered,
} from "./dom.js";
import { isDrawn } from "./drawn.js";
import { failure, oneLine, Refusal } from "./outcome.js";
import { shownTextOf } from "./shown-texts.js";
import { textOfControl } from "./text.js";
import { regexOf } from "./text-match.js";

const ADDED_PSEUDO = /:(?:(?:has-text|contains|text|text-is|text-matches)\(|visible\b)/;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/.source;
const REGEX_LITERAL = /\/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+\/[a-z]*/.source;
const CSS_TOKEN = new RegExp(
  `\\\\[\\da-f]{1,6}\\s?|\\\\.|${STRING}|(?<=\\(\\s*)${REGEX_LITERAL}(?=\\s*\\))|:[\\w-]+\\(?|[^]`,
  "gi",
);
const previousElementOf = getterOf(Element, "previousElementSibling");
const nextElementOf = getterOf(Element, "nextElementSibling");

/** @typedef {(element: Element) => boolean} ElementTest */
/** @typedef {{combinator: string, css: string, tests: ElementTest[]}} Compound */

/**
 * @param {string} name
 * @param {string[]} tokens What stands between its parentheses.
 * @returns {(text: string) => boolean}
 */
function textTestOf(name, tokens) {
  const written = tokens.join("").trim();
  const literal = /^\/(.+)\/([a-z]*)$/s.exec(written);
  const [text = written, flags = ""] = /^["']/.test(written)
    ? tokens.filter((token) => /^["']./s.test(token)).map((token) => token.slice(1, -1))
    : [];
  if (literal || name === ":text-matches(") {
    // CSS asks for `\\d`, and `\d` is as often written.
    const regex = literal ? regexOf(literal[1], literal[2]) : regexOf(text.replace(/\\([\\"'])/g, "$1"), flags);
    return (shown) => regex.test(shown);
  }
  const wanted = oneLine(text.replace(/\\([\\"'])/g, "$1"));
  return (shown) => (name === ":text-is(" ? shown === wanted : shown.toLowerCase().includes(wanted.toLowerCase()));
}

/**
 * The test for a pseudo-class with arguments, or null if the browser has one.
 * @param {string} name
 * @param {string[]} tokens
 * @returns {ElementTest | null}
 */
function testOfPseudo(name, tokens) {
  if (ADDED_PSEUDO.test(name)) {
    const fits = textTestOf(name, tokens);
    const holds = (/** @type {Element} */ element) => fits(shownTextOf(element));
    if (name === ":has-text(" || name === ":contains(") return holds;
    const ownTextOf = (/** @type {Element} */ element) =>
      flatChildrenOf(element).map((node) => (typeOf(node) === TEXT ? oneLine(node.nodeValue ?? "") : ""));
    // The text is its own, or it is the smallest element that shows all of it.
    return (element) =>
      isDrawn(element) &&
      ([textOfControl(element), ...ownTextOf(element)].some((text) => text && fits(text)) ||
        (holds(element) && !flatChildrenOf(element).filter(isElement).some(holds)));
  }
  if (!/^:(has|not|is|where)\($/.test(name) || !tokens.some((token) => ADDED_PSEUDO.test(token))) return null;
  const list = parseSelectorList(tokens);
  if (name !== ":has(") return (element) => matchesList(element, list, null) !== (name === ":not(");
  const looksBeside = list.some(([first]) => /[+~]/.test(first.combinator));
  return (element) => {
    const reach = elementsIn(element);
    for (let next = looksBeside && nextElementOf(element); next; next = nextElementOf(next))
      reach.push(next, ...elementsIn(next));
    return reach.some((each) => matchesList(each, list, new Set([element])));
  };
}

/**
 * Splits a selector list at its top-level commas and combinators. Throws if it is malformed.
 * @param {string[]} tokens
 * @returns {Compound[][]}
 */
function parseSelectorList(tokens) {
  /** @type {Compound[][]} */
  const list = [[]];
  /** @type {Compound} */
  let compound = { combinator: " ", css: "", tests: [] };
  for (let at = 0; at <= tokens.length; at++) {
    const token = tokens[at] ?? ",";
    if (token === ":visible") compound.tests.push(isDrawn);
    else if (/^(:.*)?\($|^\[$/.test(token)) {
      const start = at;
      for (let depth = 1; depth;) {
        if (++at === tokens.length) throw new RangeError("unclosed");
        depth += /^(:.*)?\($|^\[$/.test(tokens[at]) ? 1 : /^[)\]]$/.test(tokens[at]) ? -1 : 0;
      }
      const test = testOfPseudo(token, tokens.slice(start + 1, at));
      if (test) compound.tests.push(test);
      else compound.css += tokens.slice(start, at + 1).join("");
    } else if (!/^[\s>+~,]$/.test(token)) compound.css += token;
    else {
      const compounds = list[list.length - 1];
      if (compound.css || compound.tests.length) {
        matches(doc.createElement("p"), (compound.css ||= "*"));
        compounds.push(compound);
        compound = { combinator: " ", css: "", tests: [] };
      }
      if (token.trim() && (compound.combinator !== " " || (token === "," && !compounds.length)))
        throw new RangeError("incomplete");
      if (token === "," && at < tokens.length) list.push([]);
      else if (token.trim()) compound.combinator = token;
    }
  }
  // `:scope > li` is `> li`.
  return list.map((compounds) => (compounds[0].css === ":scope" && compounds[1] ? compounds.slice(1) : compounds));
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
 * @param {Set<Element> | null} scopes What the first compound is relative to.
 * @returns {boolean}
 */
function matchesFrom(element, compounds, index, scopes) {
  const { combinator, css, tests } = compounds[index];
  if (!matches(element, css) || !tests.every((test) => test(element))) return false;
  if (index === 0 && !scopes) return true;
  const step = combinator === " " || combinator === ">" ? parentOrHostOf : previousElementOf;
  for (let other = step(element); other; other = step(other)) {
    if (index ? matchesFrom(other, compounds, index - 1, scopes) : scopes?.has(other)) return true;
    if (combinator === ">" || combinator === "+") break;
  }
  return false;
}

/** @type {(element: Element, list: Compound[][], scopes: Set<Element> | null) => boolean} */
const matchesList = (element, list, scopes) =>
  list.some((compounds) => matchesFrom(element, compounds, compounds.length - 1, scopes));

/**
 * Every element inside `root`, and in the shadow roots there.
 * @param {Element | Document} root
 */
export function elementsIn(root, most = Infinity) {
  /** @type {Element[]} */
  const elements = [];
  const addAll = (/** @type {NodeListOf<Element>} */ list) => {
    for (let i = 0, count = list.length; i < count && elements.length < most; i++) elements.push(list[i]);
  };
  const addShadowOf = (/** @type {Element} */ host) => {
    const shadow = shadowRootOf(host);
    if (shadow) addAll(shadow.querySelectorAll("*"));
  };
  addAll((root === doc ? doc : unclobbered(/** @type {Element} */ (root))).querySelectorAll("*"));
  if (root !== doc) addShadowOf(/** @type {Element} */ (root));
  for (let i = 0; i < elements.length; i++) addShadowOf(elements[i]);
  return ownElements.size ? elements.filter((element) => !ownElements.has(element)) : elements;
}

/** Every element of the document and of its shadow roots. */
export const allElements = (most = Infinity) => elementsIn(doc, most);

/**
 * @param {string} selector
 * @param {Set<Element> | null} [scopes] The matches of the part of a chain before it.
 */
export function queryCss(selector, scopes = null) {
  let list;
  try {
    list = parseSelectorList(selector.match(CSS_TOKEN) ?? []);
    if (!scopes && list.some(([first]) => first.combinator !== " ")) throw new RangeError("relative");
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw failure(`${selector} is not a valid CSS selector. Use CSS, text=, role=, label=, testid=, xpath= or a ref.`);
  }
  return allElements().filter((element) => matchesList(element, list, scopes));
}
