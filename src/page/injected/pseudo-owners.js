// Finds the elements that may have words in `::before` or `::after`. Asking every element would double the time of
// a snapshot, so the style sheets are asked which ones to try.
import { doc } from "./dom.js";
import { generatedText } from "./generated.js";

const PSEUDO_ELEMENT = /::?(before|after)\b/g;
/** Icon fonts and punctuation are decoration. */
const WORDS = /[\p{L}\p{N}\p{Sc}]/u;

/** @type {WeakMap<CSSStyleSheet, {count: number, selectors: string[]}>} */
const selectorsBySheet = new WeakMap();

/**
 * @param {CSSRuleList} rules
 * @param {string} parent The selector that these rules are nested in.
 * @returns {string[]}
 */
function textSelectorsIn(rules, parent) {
  return [...rules].flatMap((/** @type {any} */ rule) => {
    if (rule.styleSheet) return textSelectorsOf(rule.styleSheet);
    const selector = rule.selectorText?.replaceAll("&", `:is(${parent})`) ?? parent;
    const nested = rule.cssRules?.length ? textSelectorsIn(rule.cssRules, selector) : [];
    const owner = selector.replace(PSEUDO_ELEMENT, ":is(*)");
    const content = owner === selector ? "" : (rule.style?.content ?? "");
    return WORDS.test(content) && content !== "none" ? [owner, ...nested] : nested;
  });
}

/** @param {CSSStyleSheet} sheet */
function textSelectorsOf(sheet) {
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    // A sheet from another origin can't be read. Empty elements are where its words would matter most.
    return [":empty"];
  }
  let known = selectorsBySheet.get(sheet);
  if (known?.count !== rules.length) {
    known = { count: rules.length, selectors: textSelectorsIn(rules, "*") };
    selectorsBySheet.set(sheet, known);
  }
  return known.selectors;
}

/**
 * @param {Document | ShadowRoot} root
 * @param {Set<Element>} found
 */
export function collectPseudoOwners(root, found) {
  const scope = root === document ? doc : root;
  const selectors = new Set([...scope.styleSheets].flatMap(textSelectorsOf));
  if (!selectors.size) return;
  // `:is` forgives the selectors that only a style sheet may hold.
  const selector = `:is(${[...selectors].join(",")})`;
  for (const element of scope.querySelectorAll(selector)) found.add(element);
}

/**
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 */
export function generatedWords(element, pseudo) {
  const text = generatedText(element, pseudo);
  return WORDS.test(text) ? text : "";
}
