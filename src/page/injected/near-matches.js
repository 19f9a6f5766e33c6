// What a selector that matches nothing may have meant.
import { allElements, queryCss } from "./css.js";
import { describeCandidates } from "./describe.js";
import { attribute, childrenOf, closest, flatParentOf, setOf, tagOf, TEXT, typeOf } from "./dom.js";
import { isDrawn, isInert, openModal } from "./drawn.js";
import { hintFor } from "./icon-hints.js";
import { nameOf } from "./names.js";
import { listsControlledBy } from "./options.js";
import { oneLine, quote, shorten } from "./outcome.js";
import { roleOf } from "./roles.js";
import { controlLabelledBy, isReachable, query } from "./selectors.js";
import { CONTROL_ROLES, isField, statesOf } from "./states.js";
import { fitterOf, LEAST_LIKENESS, likenessTo } from "./text-match.js";

/** @typedef {import("./selectors.js").Selector} Selector */
/** @typedef {{element: Element, score: number, note: string}} NearMatch */
/**
 * What a selector asks for.
 * @typedef {object} Wish
 * @property {((text: string) => number)[]} likenesses One for each of its texts and identifiers.
 * @property {string} role
 * @property {string} tag
 * @property {boolean} byMarkup
 */

const MOST_NEAR_MATCHES = 5;
const MOST_COMPARED_ELEMENTS = 30_000;
/** Only so many of the best are checked for being drawn, which is slow. */
const MOST_RANKED = 300;
/** One that scores this much below the best is noise. */
const WIDEST_SPREAD = 0.3;
const LEAST_SCORE_OF_HIDDEN = 0.6;
const LONGEST_NOTE = 80;
const NAMED_ROLES = setOf("heading img dialog alertdialog region navigation form group table grid tabpanel menu");
const TEXTLESS_TAGS = setOf("html head title script style noscript template textarea");
const WORDED_ATTRIBUTES = ["placeholder", "title", "alt", "aria-label"];
const MARKUP_ATTRIBUTES = ["id", "name", "data-testid", "data-test", "data-test-id", "data-cy"];
/** Roles that are taken for each other. */
const ROLE_FAMILIES = [
  "button link menuitem tab",
  "textbox searchbox combobox spinbutton",
  "checkbox switch radio",
  "option menuitem treeitem",
  "dialog alertdialog",
  "table grid",
  "cell gridcell",
  "combobox listbox",
  "alert status",
].map(setOf);

/** @param {import("./text-match.js").TextMatch} words */
function likenessToWords(words) {
  if (typeof words.flags !== "string") return likenessTo(words.text);
  const fit = fitterOf({ ...words, flags: `${words.flags.replace("i", "")}i` });
  const branches = words.text.replace(/\\[a-z]|\[.*?\]|\{.*?\}/gi, " ").split("|");
  const likenesses = branches.map(likenessTo);
  return (/** @type {string} */ text) => (fit(text) ? 0.9 : Math.max(...likenesses.map((each) => each(text))));
}

/** The part of a CSS selector that describes the element itself. @param {string} source */
const lastCompoundOf = (source) =>
  source.match(/(?:\\.|\[[^\]]*\]|\((?:"[^"]*"|\([^)]*\)|[^)])*\)|[^\s>+~,])+/g)?.at(-1) ?? source;

/**
 * @param {Selector} selector
 * @returns {Wish}
 */
function wishOf(selector) {
  const wish = { likenesses: [], role: "", tag: "", byMarkup: false };
  if (selector.kind === "role")
    return { ...wish, role: selector.role, likenesses: selector.name ? [likenessToWords(selector.name)] : [] };
  if ("words" in selector) {
    const name = selector.kind === "attribute" ? selector.name : selector.kind;
    const role = name === "label" || name === "placeholder" ? "textbox" : "";
    return { ...wish, role, byMarkup: MARKUP_ATTRIBUTES.includes(name), likenesses: [likenessToWords(selector.words)] };
  }
  if (!("source" in selector)) return wish;
  const isCss = selector.kind === "css";
  const own = isCss ? lastCompoundOf(selector.source) : selector.source;
  const marks = isCss ? /["'](.*?)["']|\(\/(.*?)\/|[#.]((?:\\.|[^#.:[\]()\s])+)|=([^\]"']+)\]/g : /["'](.*?)["']/g;
  const texts = [...own.matchAll(marks)].map((found) => found.slice(1).join(""));
  // Words with no prefix are read as tags.
  if (/^[\p{L}\p{N} -]+$/u.test(selector.source)) texts.push(selector.source);
  const tag = (isCss ? /^[a-z][\w-]*/i : /[a-z][\w-]*(?=(\[[^\]]*\])*$)/i).exec(own)?.[0].toLowerCase() ?? "";
  return { ...wish, tag, byMarkup: true, likenesses: texts.filter(Boolean).map(likenessTo) };
}

/**
 * The texts by which an element could be asked for, each with its weight and with what shows it if its line does not.
 * @param {Element} element
 * @param {string} role
 * @param {Wish} wish
 * @returns {[text: string, weight: number, note: string][]}
 */
function marksOf(element, role, wish) {
  /** @type {[string, number, string][]} */
  const marks = [];
  const isNamed = CONTROL_ROLES.has(role) || NAMED_ROLES.has(role) || isField(element) || (role && role === wish.role);
  const name = isNamed ? nameOf(element, role) : "";
  const own = childrenOf(element).map((node) => (typeOf(node) === TEXT ? node.nodeValue : " "));
  const weight = wish.byMarkup ? 0.9 : 1;
  marks.push([name, weight, ""], [oneLine(own.join("")), weight, ""]);
  if (!name && !isField(element) && CONTROL_ROLES.has(role)) marks.push([hintFor(element), weight, ""]);
  for (const key of [...WORDED_ATTRIBUTES, ...(wish.byMarkup || CONTROL_ROLES.has(role) ? MARKUP_ATTRIBUTES : [])]) {
    const value = oneLine(attribute(element, key) ?? "");
    const note = value && `[${key}=${quote(shorten(value, LONGEST_NOTE))}]`;
    if (value !== name) marks.push([value, MARKUP_ATTRIBUTES.includes(key) === wish.byMarkup ? 1 : 0.8, note]);
  }
  if (wish.byMarkup) {
    for (const each of oneLine(attribute(element, "class") ?? "").split(" "))
      marks.push([each, 0.95, each && `[class~=${quote(shorten(each, LONGEST_NOTE))}]`]);
    if (role === "link") marks.push([attribute(element, "href") ?? "", 0.8, ""]);
  }
  return marks.filter(([text]) => text);
}

/**
 * What is acted on for the sake of an element's text.
 * @param {Element} element
 */
function actorFor(element) {
  const actor = closest(element, (each) => CONTROL_ROLES.has(roleOf(each)) || tagOf(each) === "label");
  return (actor && tagOf(actor) === "label" ? controlLabelledBy(actor) : actor) ?? element;
}

/**
 * @param {Wish} wish
 * @returns {NearMatch[]}
 */
function resembling(wish) {
  const isKin = (/** @type {string} */ role) => ROLE_FAMILIES.some((kin) => kin.has(role) && kin.has(wish.role));
  return allElements(MOST_COMPARED_ELEMENTS).flatMap((found) => {
    if (TEXTLESS_TAGS.has(tagOf(found)) && !isField(found)) return [];
    let [score, note] = [0, ""];
    const marks = wish.likenesses.length ? marksOf(found, roleOf(found), wish) : [];
    for (const likeness of wish.likenesses) {
      let best = 0;
      for (const [text, weight, shown] of marks) {
        const fit = likeness(text) * weight;
        if (fit > best && fit >= LEAST_LIKENESS) [best, note] = [fit, fit > score ? shown : note];
      }
      // Each further text that fits counts for a little.
      score = Math.max(score, best) + 0.1 * Math.min(score, best);
    }
    const element = score && !(note && wish.byMarkup) ? actorFor(found) : found;
    const role = roleOf(element);
    const kinship = (role && role === wish.role) || tagOf(element) === wish.tag ? 0.15 : isKin(role) ? 0.08 : 0;
    if (!score && !kinship) return [];
    return { element, note, score: score + kinship + (score && CONTROL_ROLES.has(role) ? 0.1 : 0) };
  });
}

/**
 * The elements that a selector would match with fewer conditions.
 * @param {Selector} selector
 * @returns {NearMatch[]}
 */
function matchesOfLooser(selector) {
  const near = (/** @type {Element} */ element, score = 1.2, note = "") => ({ element, score, note });
  const matchesOf = (/** @type {Selector} */ each) =>
    query(each).flatMap(({ element, fit }) => (fit ? [element] : []));
  const hidden = matchesOf(selector).map((element) => near(element, 1.3));
  if (selector.kind === "role" && selector.states.length) {
    const statesIn = (/** @type {Element} */ element) => statesOf(element, selector.role, "", true);
    const note = (/** @type {Element} */ element) =>
      selector.states.map(([state]) => (statesIn(element).includes(state) ? `[${state}]` : `[not ${state}]`)).join(" ");
    return [...hidden, ...matchesOf({ ...selector, states: [] }).map((each) => near(each, 1.3, note(each)))];
  }
  const own = selector.kind === "css" && lastCompoundOf(selector.source);
  if (!own || !/[#.[(]/.test(own)) return hidden;
  try {
    return [...hidden, ...queryCss(own).map((element) => near(element))];
  } catch {
    return hidden;
  }
}

/**
 * @param {Selector} selector
 * @returns {NearMatch[]}
 */
function nearTo(selector) {
  if (selector.kind !== "chain") return [...matchesOfLooser(selector), ...resembling(wishOf(selector))];
  const { parts } = selector;
  const upTo = (/** @type {number} */ end) => query({ kind: "chain", parts: parts.slice(0, end) });
  const failing = parts.findIndex((_, at) => !upTo(at + 1).length);
  if (failing === 0) return nearTo(parts[0]);
  const before = upTo(failing < 0 ? parts.length : failing).map(({ element }) => element);
  if (failing < 0 || /^(nth|visible)$/.test(parts[failing].kind))
    return before.map((element) => ({ element, score: 1, note: "" }));
  const scopes = new Set(before);
  return nearTo(parts[failing]).map((near) =>
    closest(near.element, (each) => scopes.has(each)) ? { ...near, score: near.score + 0.2 } : near,
  );
}

/**
 * What a person would press to see a hidden element.
 * @param {Element} element
 */
function openerOf(element) {
  const boxes = new Set();
  let outer = /** @type {Element | null} */ (element);
  for (; outer && !isDrawn(outer); outer = flatParentOf(outer)) boxes.add(outer);
  const opens = (/** @type {Element} */ each) =>
    listsControlledBy(each).some((list) => boxes.has(list)) ||
    boxes.has(/** @type {HTMLButtonElement} */ (each).popoverTargetElement) ||
    (flatParentOf(each) === outer && tagOf(each) === "summary") ||
    ((each === outer || boxes.has(each.nextElementSibling)) && attribute(each, "aria-expanded") === "false");
  return allElements(MOST_COMPARED_ELEMENTS).find((each) => opens(each) && isDrawn(each));
}

/**
 * The elements of this frame that come nearest to a selector, each as a line with a ref, and how near.
 * @param {{selector: Selector}} params
 * @returns {[score: number, line: string][]}
 */
export function findNearMatches({ selector }) {
  /** @type {Map<Element, NearMatch>} */
  const distinct = new Map();
  for (const near of nearTo(selector).sort((a, b) => b.score - a.score))
    if (!distinct.has(near.element) && distinct.size < MOST_RANKED) distinct.set(near.element, near);
  const modal = openModal();
  const ranked = [...distinct.values()]
    .map((near) => {
      const state = !isReachable(near.element) ? "hidden" : isInert(near.element, modal) ? "inert" : "";
      return { ...near, state, score: near.score - (state ? 0.25 : 0) };
    })
    // What the agent has not seen is offered only where it is a close match.
    .filter(({ state, score }) => state !== "hidden" || score > LEAST_SCORE_OF_HIDDEN)
    .sort((a, b) => b.score - a.score);
  const best = ranked.filter((near) => near.score >= ranked[0].score - WIDEST_SPREAD).slice(0, MOST_NEAR_MATCHES);
  const openers = best.map(({ element, state }) => (state === "hidden" && openerOf(element)) || null);
  const elements = [...new Set([...best.map((near) => near.element), ...openers.flatMap((opener) => opener ?? [])])];
  const lines = describeCandidates(elements, false);
  const lineOf = (/** @type {Element} */ element) => lines[elements.indexOf(element)];
  return best.map(({ element, score, note, state }, at) => {
    const opener = openers[at];
    const parts = [lineOf(element), note, state && `[${state}]`, opener && `behind ${lineOf(opener)}`];
    return [score, parts.filter(Boolean).join(" ")];
  });
}
