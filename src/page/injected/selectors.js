// Finds the elements of one frame that a selector means. The server parses selectors, and chooses among frames.
import { allElements, queryCss } from "./css.js";
import { attribute, doc, flatParentOf, isElement, tagOf } from "./dom.js";
import { isDrawn, isFrame, isInert, openModal, walkDrawn } from "./drawn.js";
import { LABELABLE_TAGS, labelsOf, nameOf } from "./names.js";
import { failure, oneLine } from "./outcome.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { CONTROL_ROLES, statesOf } from "./states.js";
import { withoutMarks } from "./strikethrough.js";
import { textOfControl } from "./text.js";
import { buildTree } from "./tree.js";

/** @typedef {{text: string, exact: boolean}} TextMatch */
/**
 * @typedef {{kind: "css" | "xpath" | "testid", source: string}
 *   | {kind: "text" | "label" | "placeholder", words: TextMatch}
 *   | {kind: "role", role: string, name: TextMatch | null, states: [string, boolean][]}} Selector
 */
/** @typedef {{element: Element, fit: number}} Match */

/** How well a text fits. Only the best matches count. */
const Fit = { NONE: 0, PART: 1, WHOLE_BUT_CASE: 2, WHOLE: 3 };
const MOST_HANDLES = 10;

/**
 * @param {string} text
 * @param {TextMatch} words
 */
function fitOf(text, words) {
  if (text === words.text) return Fit.WHOLE;
  // A name that is struck out is still the same name.
  const [plain, wanted] = [withoutMarks(text), withoutMarks(words.text) || words.text];
  if (plain === wanted) return Fit.WHOLE;
  const [have, want] = [plain.toLowerCase(), wanted.toLowerCase()];
  if (have === want) return Fit.WHOLE_BUT_CASE;
  return !words.exact && have.includes(want) ? Fit.PART : Fit.NONE;
}

/**
 * The innermost elements that show the words.
 * @param {TextMatch} words
 */
function queryText(words) {
  /** @type {Match[]} */
  const found = [];
  const open = [{ text: "", matched: false }];
  const add = (/** @type {string} */ text) => void (open[open.length - 1].text += text);
  walkDrawn(doc.documentElement, {
    text: add,
    enter: ({ element, shown }) => void open.push({ text: shown ? textOfControl(element) : "", matched: false }),
    leave({ element, tag, inline }) {
      const { text, matched } = /** @type {(typeof open)[0]} */ (open.pop());
      const fit = matched ? Fit.NONE : fitOf(oneLine(text), words);
      // A slot has no box of its own to act on.
      if (fit) found.push({ element: (tag === "slot" && flatParentOf(element)) || element, fit });
      if (fit || matched) open[open.length - 1].matched = true;
      else add(inline && tag !== "br" ? text : ` ${text} `);
    },
  });
  return found;
}

/** @param {Extract<Selector, {kind: "role"}>} selector */
function queryRole({ role, name, states }) {
  if (role === "clickable") {
    const items = [buildTree(doc.documentElement, false)];
    for (const item of items) items.push(...item.children);
    const clickables = items.filter((item) => item.role === role);
    return clickables.map((item) => ({
      element: item.element,
      fit: name ? fitOf(item.name || item.text, name) : Fit.WHOLE,
    }));
  }
  return allElements().flatMap((element) => {
    if (roleOf(element) !== role) return [];
    const present = states.length ? statesOf(element, role, "", true) : [];
    if (states.some(([state, wanted]) => present.includes(state) !== wanted)) return [];
    return [{ element, fit: name ? fitOf(nameOf(element, role), name) : Fit.WHOLE }];
  });
}

/** @param {TextMatch} words */
function queryLabel(words) {
  return allElements().flatMap((element) => {
    const field = LABELABLE_TAGS.has(tagOf(element));
    const stated = attribute(element, "aria-label") !== null || attribute(element, "aria-labelledby") !== null;
    if (!stated && !(field && labelsOf(element).length)) return [];
    const role = roleOf(element);
    const labels = field ? labelsOf(element).map((label) => oneLine(label.textContent ?? "")) : [];
    const fit = Math.max(...[nameOf(element, role), ...labels].map((text) => fitOf(text, words)));
    // A field wins over the group or list that shares its label.
    return [{ element, fit: fit && !CONTROL_ROLES.has(role) ? fit - 0.5 : fit }];
  });
}

/** @param {string} path */
function queryXPath(path) {
  let result;
  try {
    result = doc.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw failure(`${path} is not an XPath that gives elements.`);
  }
  const nodes = Array.from({ length: result.snapshotLength }, (_, at) => /** @type {Node} */ (result.snapshotItem(at)));
  return [...new Set(nodes.flatMap((node) => (isElement(node) ? node : (flatParentOf(node) ?? []))))];
}

/**
 * @param {Selector} selector
 * @returns {Match[]}
 */
export function query(selector) {
  const whole = (/** @type {Element} */ element) => ({ element, fit: Fit.WHOLE });
  switch (selector.kind) {
    case "css":
      return queryCss(selector.source).map(whole);
    case "xpath":
      return queryXPath(selector.source).map(whole);
    case "testid":
      return allElements()
        .filter((element) => attribute(element, "data-testid") === selector.source)
        .map(whole);
    case "placeholder":
      return allElements().map((element) => ({
        element,
        fit: fitOf(attribute(element, "placeholder") ?? "", selector.words),
      }));
    case "text":
      return queryText(selector.words);
    case "label":
      return queryLabel(selector.words);
    case "role":
      return queryRole(selector);
  }
}

/**
 * Drawn, or a hidden input that is worked through its label.
 * @param {Element} element
 */
export const isReachable = (element) =>
  isDrawn(element) ||
  (/^(checkbox|radio|file)$/.test(attribute(element, "type") ?? "") && labelsOf(element).some(isDrawn));

/**
 * The best matches and their rank: what can be used beats what is inert, that beats what is hidden, then the fit.
 * @param {{selector: Selector, withFrames: boolean}} params
 */
export function findMatches({ selector, withFrames }) {
  const matched = doc.documentElement ? query(selector).filter((match) => match.fit) : [];
  const modal = matched.length ? openModal() : null;
  const ranked = matched.map(({ element, fit }) => {
    const usability = !isReachable(element) ? 0 : isInert(element, modal) ? 1 : 2;
    // Libraries keep such twins of a control for their own ends.
    const isDecoy = attribute(element, "aria-hidden") === "true" && attribute(element, "tabindex") === "-1";
    return { element, visible: usability > 0, rank: usability * 10 + fit * 2 + (isDecoy ? 0 : 1) };
  });
  const rank = ranked.reduce((best, match) => Math.max(best, match.rank), 0);
  const best = ranked.filter((match) => match.rank === rank);
  const frames = withFrames ? allElements().filter((element) => isFrame(element) && isDrawn(element)) : [];
  return {
    rank,
    count: best.length,
    visible: best.some((match) => match.visible),
    handles: best.slice(0, MOST_HANDLES).map((match) => handleOf(match.element)),
    frames: frames.map(handleOf),
  };
}
