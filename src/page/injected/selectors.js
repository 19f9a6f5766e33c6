// Finds the elements of one frame that a selector means. The server parses selectors, and chooses among frames.
import { ariaModalLayers } from "./aria-modal.js";
import { allElements, elementsIn, queryCss } from "./css.js";
import {
  attribute,
  closest,
  doc,
  flatChildrenOf,
  flatParentOf,
  internalsAttributes,
  isElement,
  isWithin,
  setOf,
  shadowRoots,
  tagOf,
} from "./dom.js";
import { isDrawn, isFrame, isInert, openModal, walkDrawn } from "./drawn.js";
import { matchesEitherWay } from "./glyphs.js";
import { LABELABLE_TAGS, labelsOf, nameOf } from "./names.js";
import { choosing, offeredOptions, optionsFor } from "./options.js";
import { failure, oneLine } from "./outcome.js";
import { elementOf, handleOf } from "./refs.js";
import { roleOf, TAGS_BY_ROLE } from "./roles.js";
import { CONTROL_ROLES, statesOf } from "./states.js";
import { textOfControl } from "./text.js";
import { Fit, fitterOf } from "./text-match.js";
import { buildTree } from "./tree.js";

/** @typedef {import("./text-match.js").TextMatch} TextMatch */
/**
 * @typedef {{kind: "css" | "xpath", source: string}
 *   | {kind: "text" | "label", words: TextMatch}
 *   | {kind: "attribute", name: string, words: TextMatch}
 *   | {kind: "role", role: string, name: TextMatch | null, states: [string, boolean][]}
 *   | {kind: "chain", parts: Selector[]}
 *   | {kind: "nth", index: number}
 *   | {kind: "visible", wanted: boolean}
 *   | {kind: "held", handle: number}
 *   | {kind: "choice", list: number, value: string, isFiltered: boolean}} Selector
 */
/** @typedef {{element: Element, fit: number}} Match */

const MOST_HANDLES = 10;
const ENTRY_ROLES = setOf("textbox searchbox combobox spinbutton slider checkbox switch");
/** People read these. Any other attribute is an identifier, which has to match whole. */
const READ_ATTRIBUTES = setOf("placeholder alt title");

/**
 * The innermost elements that show the words.
 * @param {TextMatch} words
 */
function queryText(words) {
  /** @type {Match[]} */
  const found = [];
  const fitOf = fitterOf(words);
  const open = [{ text: "", matched: false }];
  const add = (/** @type {string} */ text) => void (open[open.length - 1].text += text);
  walkDrawn(doc.documentElement, {
    text: add,
    enter: ({ element, shown }) => void open.push({ text: shown ? textOfControl(element) : "", matched: false }),
    leave({ element, tag, inline }) {
      const { text, matched } = /** @type {(typeof open)[0]} */ (open.pop());
      const shown = matched ? "" : oneLine(text);
      const fit = shown ? fitOf(shown) : Fit.NONE;
      // A slot has no box of its own to act on.
      if (fit) found.push({ element: (tag === "slot" && flatParentOf(element)) || element, fit });
      if (fit || matched) open[open.length - 1].matched = true;
      else add(inline && tag !== "br" ? text : ` ${text} `);
    },
  });
  return found;
}

/** The browser finds the usual controls many times faster than a walk does. @param {string} role */
function mayHaveRole(role) {
  const tags = !shadowRoots.wereMet && !internalsAttributes.byElement && TAGS_BY_ROLE.get(role);
  return tags ? [...doc.querySelectorAll(`[role], ${tags}`)] : allElements();
}

/** @param {Extract<Selector, {kind: "role"}>} selector */
function queryRole({ role, name, states }) {
  const fitOf = name && fitterOf(name);
  if (role === "clickable") {
    const items = [buildTree(doc.documentElement, false)];
    for (const item of items) items.push(...item.children);
    const clickables = items.filter((item) => item.role === role);
    return clickables.map((item) => ({
      element: item.element,
      fit: fitOf ? fitOf(item.name || item.text) : Fit.WHOLE,
    }));
  }
  return mayHaveRole(role).flatMap((element) => {
    if (roleOf(element) !== role) return [];
    const present = states.length ? statesOf(element, role, "", true) : [];
    if (states.some(([state, wanted]) => present.includes(state) !== wanted)) return [];
    return [{ element, fit: fitOf ? fitOf(nameOf(element, role)) : Fit.WHOLE }];
  });
}

/**
 * The control that a label names: its own if that can be reached, or else the only one in the label's box.
 * @param {Element} label
 */
export function controlLabelledBy(label) {
  const { control } = /** @type {HTMLLabelElement} */ (label);
  const box = flatParentOf(label);
  if ((control && isReachable(control)) || !box || !isDrawn(label)) return control;
  const inside = elementsIn(box);
  if (inside.some((each) => each !== label && tagOf(each) === "label" && isDrawn(each))) return control;
  const fields = inside.filter((each) => ENTRY_ROLES.has(roleOf(each)) && isDrawn(each));
  return fields.length === 1 ? fields[0] : control;
}

/** @param {TextMatch} words */
function queryLabel(words) {
  const fitOf = fitterOf(words);
  return allElements().flatMap((element) => {
    const fitOfLabel = tagOf(element) === "label" && fitOf(oneLine(element.textContent ?? ""));
    const beside = fitOfLabel && controlLabelledBy(element);
    // Many pages don't tie a label to its field, or tie it to a hidden one.
    if (beside && beside !== /** @type {HTMLLabelElement} */ (element).control)
      return [{ element: beside, fit: fitOfLabel - 0.25 }];
    const field = LABELABLE_TAGS.has(tagOf(element));
    const stated = attribute(element, "aria-label") !== null || attribute(element, "aria-labelledby") !== null;
    if (!stated && !(field && labelsOf(element).length)) return [];
    const role = roleOf(element);
    const labels = field ? labelsOf(element).map((label) => oneLine(label.textContent ?? "")) : [];
    const fit = Math.max(...[nameOf(element, role), ...labels].map(fitOf));
    // A field wins over the group or list that shares its label.
    return [{ element, fit: fit && !CONTROL_ROLES.has(role) ? fit - 0.5 : fit }];
  });
}

/** @param {Extract<Selector, {kind: "attribute"}>} selector */
function queryAttribute({ name, words }) {
  const fitOf = fitterOf(words);
  const least = READ_ATTRIBUTES.has(name) ? Fit.PART : Fit.WHOLE;
  return allElements().flatMap((element) => {
    const value = attribute(element, name);
    const fit = value === null ? Fit.NONE : fitOf(oneLine(value));
    return fit >= least ? { element, fit } : [];
  });
}

/**
 * @param {string} path
 * @param {Node} from
 */
function queryXPath(path, from) {
  let result;
  try {
    const relative = from === document ? path : path.replace(/^\(*(?=\/)/, "$&.");
    result = doc.evaluate(relative, from, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw failure(`${path} is not an XPath that gives elements.`);
  }
  const nodes = Array.from({ length: result.snapshotLength }, (_, at) => /** @type {Node} */ (result.snapshotItem(at)));
  return [...new Set(nodes.flatMap((node) => (isElement(node) ? node : (flatParentOf(node) ?? []))))];
}

/**
 * In the order of the page, with a shadow root's content in its host's place.
 * @param {Match[]} found
 */
function inPageOrder(found) {
  const places = new Map();
  for (const waiting = [/** @type {Element} */ (doc.documentElement)]; waiting.length;) {
    const element = /** @type {Element} */ (waiting.pop());
    places.set(element, places.size);
    for (const child of flatChildrenOf(element).filter(isElement).reverse()) waiting.push(child);
  }
  const placeOf = (/** @type {Match} */ { element }) => places.get(element) ?? places.size;
  return found.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** One match for each element. @param {Match[]} found */
const bestOfEach = (found) => [
  ...new Map(found.toSorted((a, b) => a.fit - b.fit).map((match) => [match.element, match])).values(),
];

/**
 * The matches of the next part of a chain.
 * @param {Match[]} found Those of the parts before it.
 * @param {Selector} part
 * @returns {Match[]}
 */
function narrow(found, part) {
  if (part.kind === "nth") return [inPageOrder(found).at(part.index) ?? []].flat();
  if (part.kind === "visible") return found.filter(({ element }) => isReachable(element) === part.wanted);
  const fits = new Map(found.map(({ element, fit }) => [element, fit]));
  if (part.kind === "xpath") {
    const reach = (/** @type {Match} */ { element, fit }) =>
      queryXPath(part.source, element).map((each) => ({ element: each, fit }));
    return bestOfEach(found.flatMap(reach));
  }
  const inner = part.kind === "css" ? queryCss(part.source, new Set(fits.keys())).map(wholeMatch) : queryInChain(part);
  return inner.flatMap(({ element, fit }) => {
    // As in Playwright, `button >> text=Save` may be the button itself.
    const start = part.kind === "text" ? element : flatParentOf(element);
    const scope = start && closest(start, (each) => fits.has(each));
    if (!scope) return part.kind === "css" ? { element, fit } : [];
    return { element, fit: (3 * fit + Number(fits.get(scope))) / 4 };
  });
}

/**
 * As in Playwright, a role counts no hidden element, so that `nth=` picks the same one.
 * @param {Selector} part
 */
const queryInChain = (part) =>
  query(part).filter(({ element, fit }) => fit && (part.kind !== "role" || isReachable(element)));

/** @param {Selector[]} parts */
function queryChain([first, ...rest]) {
  const found = rest.reduce(narrow, queryInChain(first));
  // Each frame has its own nth match. The page's is the one that is meant.
  const yields = window !== window.top && rest.some((part) => part.kind === "nth");
  return yields ? found.map(({ element }) => ({ element, fit: Fit.PART / 4 })) : found;
}

/** @param {Element} element */
const wholeMatch = (element) => ({ element, fit: Fit.WHOLE });

/**
 * None in another frame, or once it has left the page.
 * @param {number} handle
 */
function heldElements(handle) {
  try {
    return [elementOf({ handle })];
  } catch {
    return [];
  }
}

/**
 * @param {Selector} selector
 * @returns {Match[]}
 */
export function query(selector) {
  switch (selector.kind) {
    case "css":
      return queryCss(selector.source).map(wholeMatch);
    case "xpath":
      return queryXPath(selector.source, document).map(wholeMatch);
    case "attribute":
      return queryAttribute(selector);
    case "text":
      return queryText(selector.words);
    case "label":
      return bestOfEach(queryLabel(selector.words));
    case "role":
      return queryRole(selector);
    case "chain":
      return queryChain(selector.parts);
    case "held":
      return heldElements(selector.handle).map(wholeMatch);
    case "choice":
      if (!choosing.widget || handleOf(choosing.widget) !== selector.list) return [];
      return optionsFor(offeredOptions(), selector.value, selector.isFiltered).map(wholeMatch);
    default:
      return [];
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
  const matched = doc.documentElement ? matchesEitherWay(() => query(selector).filter((match) => match.fit)) : [];
  const modal = matched.length ? openModal() : null;
  const front = matched.length && !modal ? ariaModalLayers() : null;
  const ranked = matched.map(({ element, fit }) => {
    const isBehind = isInert(element, modal) || front?.every((layer) => !isWithin(element, layer));
    const usability = !isReachable(element) ? 0 : isBehind ? 1 : 2;
    // Libraries keep such twins of a control for their own ends.
    const isDecoy = attribute(element, "aria-hidden") === "true" && attribute(element, "tabindex") === "-1";
    return { element, visible: usability > 0, rank: 2 * Math.round(100 * (usability * 5 + fit)) + (isDecoy ? 0 : 1) };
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
