// Selectors that will find an element again in another run, on any engine. Refs last only as long as their session.
import { attribute, childrenOf, flatParentOf, isElement, isWithin, parentOf, tagOf } from "./dom.js";
import { labelsOf, nameOf } from "./names.js";
import { oneLine, quote } from "./outcome.js";
import { elementOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { findMatches } from "./selectors.js";
import { visibleText } from "./text.js";
import { isField } from "./states.js";

/** @typedef {[written: string, parsed: import("./selectors.js").Selector]} Proposal */

const LONGEST_SELECTOR_TEXT = 100;
const MOST_ANCESTORS_TRIED = 6;
/** Ids that a framework numbers or hashes differ from run to run. */
const CHOSEN_ID = /^[a-z][a-z_-]*\d?$/i;

/** @param {string | null | undefined} text */
const fitsSelector = (text) => !!text && text.length <= LONGEST_SELECTOR_TEXT;

/**
 * @param {string} source
 * @returns {Proposal}
 */
const cssProposal = (source) => [source, { kind: "css", source }];

/**
 * A line of the element's text that `:has-text()` can hold.
 * @param {Element} element
 */
const quotableLinesOf = (element) =>
  visibleText(element)
    .body.split(/[\n\t|]/)
    .map(oneLine)
    .filter((line) => fitsSelector(line) && !/["\\]/.test(line));

/** @param {Element} element */
const cssTagOf = (element) => tagOf(element).replace(/[^\w-]/g, "\\$&");

/**
 * CSS for the attributes that an author chose, the most distinctive first.
 * @param {Element} element
 */
function markedCompoundsOf(element) {
  const id = attribute(element, "id") ?? "";
  const marks = ["data-testid", "data-test", "data-cy", "name", "aria-label", "title", "href"].flatMap((name) => {
    const value = attribute(element, name) ?? "";
    return fitsSelector(value) && value === oneLine(value) ? [`${cssTagOf(element)}[${name}=${quote(value)}]`] : [];
  });
  return CHOSEN_ID.test(id) ? [`#${id}`, ...marks] : marks;
}

/**
 * By what a person reads.
 * @param {Element} element
 * @returns {Generator<Proposal>}
 */
function* readableProposals(element) {
  const role = roleOf(element);
  const name = nameOf(element, role);
  const testId = oneLine(attribute(element, "data-testid") ?? "");
  /** @type {Proposal[]} */
  const byTestId = testId
    ? [[`testid=${quote(testId)}`, { kind: "attribute", name: "data-testid", words: { text: testId, exact: true } }]]
    : [];
  // A name with a number in it may be a count, a price or a date.
  if (/\d/.test(name)) yield* byTestId;
  if (role && fitsSelector(name))
    yield [`role=${role}[name=${quote(name)}]`, { kind: "role", role, name: { text: name, exact: false }, states: [] }];
  /**
   * @param {"label" | "placeholder" | "text"} kind
   * @param {string} text
   * @returns {Proposal[]}
   */
  const byWords = (kind, text) => {
    const words = { text, exact: true };
    /** @type {Proposal[1]} */
    const parsed = kind === "placeholder" ? { kind: "attribute", name: kind, words } : { kind, words };
    return fitsSelector(text) ? [[`${kind}=${quote(text)}`, parsed]] : [];
  };
  if (isField(element) && labelsOf(element).length) yield* byWords("label", name);
  yield* byTestId;
  yield* byWords("placeholder", oneLine(attribute(element, "placeholder") ?? ""));
  if (!isField(element) && !(/** @type {HTMLElement} */ (element).isContentEditable))
    yield* byWords("text", oneLine(visibleText(element).body));
}

/**
 * One of many alike, by the row or card that it is in.
 * @param {Element} element
 * @returns {Generator<Proposal>}
 */
function* enclosedProposals(element) {
  const ownLines = quotableLinesOf(element);
  const isTypedIn = isField(element) || /** @type {HTMLElement} */ (element).isContentEditable;
  const byText = !isTypedIn && ownLines.length ? `:has-text("${ownLines[0]}")` : "";
  const role = attribute(element, "role") ?? "";
  const byRole = /^[a-z]+$/.test(role) ? `[role=${role}]` : "";
  const own = markedCompoundsOf(element)[0] ?? cssTagOf(element) + byRole + byText;
  let outer = flatParentOf(element);
  let between = " > ";
  for (let level = 0; outer && tagOf(outer) !== "body" && level < MOST_ANCESTORS_TRIED; level++) {
    for (const compound of markedCompoundsOf(outer).slice(0, 1)) yield cssProposal(`${compound} ${own}`);
    const [words] = quotableLinesOf(outer).filter((line) => !ownLines.includes(line));
    // A `div` that holds the words has others around it that hold them too, so only the exact depth tells it apart.
    const step = /^(div|span)$/.test(tagOf(outer)) ? between : " ";
    const bare = words && ownLines.length ? oneLine(words.replace(ownLines[0], "\n").split("\n")[0]) : words;
    if (bare) yield cssProposal(`${cssTagOf(outer)}:has-text("${bare}")${step}${own}`);
    between = ` > ${cssTagOf(outer)}${between}`;
    outer = flatParentOf(outer);
  }
}

/**
 * By its place under the nearest element that has a mark, or else under the root.
 * @param {Element} element
 * @returns {Generator<Proposal>}
 */
function* positionalProposals(element) {
  let path = "";
  for (let each = element; ;) {
    if (path) for (const compound of markedCompoundsOf(each).slice(0, 1)) yield cssProposal(compound + path);
    const parent = /** @type {Node} */ (parentOf(each));
    if (parent === document) return yield cssProposal(cssTagOf(each) + path);
    const alike = childrenOf(parent).filter((child) => isElement(child) && tagOf(child) === tagOf(each));
    path = ` > ${cssTagOf(each)}${alike.length > 1 ? `:nth-of-type(${alike.indexOf(each) + 1})` : ""}${path}`;
    each = isElement(parent) ? parent : /** @type {ShadowRoot} */ (parent).host;
  }
}

/**
 * @param {Element} element
 * @returns {Generator<Proposal>}
 */
function* proposalsFor(element) {
  yield* readableProposals(element);
  yield* markedCompoundsOf(element).map(cssProposal);
  yield* enclosedProposals(element);
  yield* positionalProposals(element);
}

/**
 * Selectors that mean this element and no other of its frame, the most stable first.
 * @param {Element} element
 * @param {{most: number}} params
 */
export function stableSelectors(element, { most }) {
  const found = [];
  for (const [written, selector] of proposalsFor(element)) {
    const { count, handles } = findMatches({ selector, withFrames: false });
    const match = count === 1 ? elementOf({ handle: handles[0] }) : null;
    // `text=` finds the innermost holder of the words, and a press on that reaches a box that listens around it.
    const isSame =
      match === element || (match && selector.kind === "text" && !roleOf(element) && isWithin(match, element));
    if (isSame && found.push(written) === most) break;
  }
  return found;
}
