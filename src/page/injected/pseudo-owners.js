// Finds the elements that may have words in `::before` or `::after`. Asking every element would double the time of
// a snapshot, so the style sheets are asked which ones to try.
import { doc } from "./dom.js";
import { generatedText } from "./generated.js";
import { derivedFromRules } from "./style-rules.js";

const PSEUDO_ELEMENT = /::?(before|after)\b/g;
/** Icon fonts and punctuation are decoration. */
const WORDS = /[\p{L}\p{N}\p{Sc}]/u;

const textSelectorsOf = derivedFromRules(({ selector, style }) => {
  const owner = selector.replace(PSEUDO_ELEMENT, ":is(*)");
  const content = owner === selector ? "" : style.content;
  return WORDS.test(content) && content !== "none" ? [owner] : [];
});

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
