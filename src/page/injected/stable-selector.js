// Selectors that will find an element again in another run, on any engine. Refs last only as long as their session.
import { attribute, childrenOf, flatParentOf, isElement, parentOf, tagOf } from "./dom.js";
import { labelsOf, nameOf } from "./names.js";
import { oneLine, quote } from "./outcome.js";
import { elementOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { controlLabelledBy, findMatches } from "./selectors.js";
import { visibleText } from "./text.js";
import { isField } from "./states.js";
import { isSteadyText, steadyPartOf } from "./steady-text.js";

/** @typedef {[written: string, parsed: import("./selectors.js").Selector]} Proposal */

const LONGEST_SELECTOR_TEXT = 100;
const MOST_ANCESTORS_TRIED = 6;
const MOST_LINES_TRIED = 5;
/** Ids that a framework numbers or hashes differ from run to run. */
const CHOSEN_ID = /^[a-z][a-z_-]*\d?$/i;
const NUMBERED_ID =
  /^(mui|ember|tippy|radix|headlessui|react|rc|downshift|ui|ext|el|mat|cdk|ng|gwt|yui|v|u?id|input)([_-].*)?\d$/i;
/** The address of a record holds its number or key, which the next run's record won't have. */
const RECORD_ADDRESS = /[/=#-]\d+([/?&#]|$)/;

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
 * @param {boolean} onlySteady Leave out what may be different in another run.
 */
function markedCompoundsOf(element, onlySteady) {
  const id = attribute(element, "id") ?? "";
  const marks = ["data-testid", "data-test", "data-cy", "name", "aria-label", "title", "href"].flatMap((name) => {
    const value = attribute(element, name) ?? "";
    if (onlySteady && (!isSteadyText(value) || (name === "href" && RECORD_ADDRESS.test(value)))) return [];
    return fitsSelector(value) && value === oneLine(value) ? [`${cssTagOf(element)}[${name}=${quote(value)}]`] : [];
  });
  return CHOSEN_ID.test(id) && !NUMBERED_ID.test(id) ? [`#${id}`, ...marks] : marks;
}

/**
 * The text of a label that stands beside a field without being tied to it.
 * @param {Element} field
 */
function looseLabelOf(field) {
  let box = flatParentOf(field);
  for (let level = 0; box && level < MOST_ANCESTORS_TRIED; level++, box = flatParentOf(box)) {
    const label = childrenOf(box).filter(isElement).find((child) => tagOf(child) === "label");
    if (label) return controlLabelledBy(label) === field ? oneLine(label.textContent ?? "") : "";
  }
  return "";
}

/**
 * By what a person reads.
 * @param {Element} element
 * @param {boolean} onlySteady
 * @returns {Generator<Proposal>}
 */
function* readableProposals(element, onlySteady) {
  const role = roleOf(element);
  const name = nameOf(element, role);
  const testId = oneLine(attribute(element, "data-testid") ?? "");
  /** @type {Proposal[]} */
  const byTestId =
    testId && (!onlySteady || isSteadyText(testId))
      ? [[`testid=${quote(testId)}`, { kind: "attribute", name: "data-testid", words: { text: testId, exact: true } }]]
      : [];
  const usablePartOf = (/** @type {string} */ text) => (onlySteady ? steadyPartOf(text, element) : text);
  /**
   * @param {string} role
   * @param {string} text A part of a name is enough.
   * @returns {Proposal[]}
   */
  const byRole = (role, text) =>
    fitsSelector(text)
      ? [[`role=${role}[name=${quote(text)}]`, { kind: "role", role, name: { text, exact: false }, states: [] }]]
      : [];
  /**
   * @param {"label" | "placeholder" | "text"} kind
   * @param {string} text
   * @returns {Proposal[]}
   */
  const byWords = (kind, text) => {
    const words = { text, exact: true };
    /** @type {Proposal[1]} */
    const parsed = kind === "placeholder" ? { kind: "attribute", name: kind, words } : { kind, words };
    return fitsSelector(text) && usablePartOf(text) === text ? [[`${kind}=${quote(text)}`, parsed]] : [];
  };
  // A name with a number in it may be a count, a price or a date.
  if (/\d/.test(name)) yield* byTestId;
  if (role) yield* byRole(role, usablePartOf(name));
  if (isField(element) && labelsOf(element).length) yield* byWords("label", name);
  yield* byTestId;
  yield* byWords("placeholder", oneLine(attribute(element, "placeholder") ?? ""));
  if (isField(element) && !name) yield* byWords("label", looseLabelOf(element));
  if (isField(element) || /** @type {HTMLElement} */ (element).isContentEditable) return;
  const text = oneLine(visibleText(element).body);
  yield* byWords("text", text);
  // `text=` finds the innermost holder of the words, which may be a part of the element that no press can reach.
  if (!role) yield* byRole("clickable", usablePartOf(name || text));
}

/**
 * One of many alike, by the row or card that it is in.
 * @param {Element} element
 * @param {boolean} onlySteady
 * @returns {Generator<Proposal>}
 */
function* enclosedProposals(element, onlySteady) {
  const ownLines = quotableLinesOf(element);
  const isTypedIn = isField(element) || /** @type {HTMLElement} */ (element).isContentEditable;
  const [ownWords] = onlySteady ? ownLines.map((line) => steadyPartOf(line, element)).filter(Boolean) : ownLines;
  const byText = !isTypedIn && ownWords ? `:has-text("${ownWords}")` : "";
  const role = attribute(element, "role") ?? "";
  const byRole = /^[a-z]+$/.test(role) ? `[role=${role}]` : "";
  const own = markedCompoundsOf(element, onlySteady)[0] ?? cssTagOf(element) + byRole + byText;
  let between = " > ";
  let outer = flatParentOf(element);
  for (let level = 0; outer && tagOf(outer) !== "body" && level < MOST_ANCESTORS_TRIED; level++) {
    const holder = outer;
    for (const compound of markedCompoundsOf(holder, onlySteady).slice(0, 1)) yield cssProposal(`${compound} ${own}`);
    const lines = quotableLinesOf(holder).filter((line) => !ownLines.includes(line));
    const bareLines = lines.map((line) => (ownLines.length ? oneLine(line.split(ownLines[0])[0]) : line));
    const tried = bareLines.slice(0, MOST_LINES_TRIED);
    const words = onlySteady ? tried.map((line) => steadyPartOf(line, holder)).find(Boolean) : tried[0];
    // A `div` that holds the words has others around it that hold them too, so only the exact depth tells it apart.
    const step = /^(div|span)$/.test(tagOf(holder)) ? between : " ";
    if (words) yield cssProposal(`${cssTagOf(holder)}:has-text("${words}")${step}${own}`);
    between = ` > ${cssTagOf(holder)}${between}`;
    outer = flatParentOf(holder);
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
    if (path) for (const compound of markedCompoundsOf(each, true).slice(0, 1)) yield cssProposal(compound + path);
    const parent = /** @type {Node} */ (parentOf(each));
    if (parent === document) return yield cssProposal(cssTagOf(each) + path);
    const alike = childrenOf(parent).filter((child) => isElement(child) && tagOf(child) === tagOf(each));
    path = ` > ${cssTagOf(each)}${alike.length > 1 ? `:nth-of-type(${alike.indexOf(each) + 1})` : ""}${path}`;
    each = isElement(parent) ? parent : /** @type {ShadowRoot} */ (parent).host;
  }
}

/** @param {Element} element */
function isNamedByNumbers(element) {
  const name = nameOf(element, roleOf(element));
  return !!name && !steadyPartOf(name, element);
}

/**
 * @param {Element} element
 * @returns {Generator<Proposal>}
 */
function* proposalsFor(element) {
  for (const onlySteady of [true, false]) {
    yield* readableProposals(element, onlySteady);
    yield* markedCompoundsOf(element, onlySteady).map(cssProposal);
    // A day or an hour that is all of a name says which one is meant, and its surroundings don't.
    if (!onlySteady || !isNamedByNumbers(element)) yield* enclosedProposals(element, onlySteady);
  }
  yield* positionalProposals(element);
}

/**
 * Selectors that mean this element and no other of its frame, the most stable first.
 * @param {Element} element
 * @param {{most: number}} params
 */
export function stableSelectors(element, { most }) {
  const found = [];
  const tried = new Set();
  for (const [written, selector] of proposalsFor(element)) {
    if (tried.has(written)) continue;
    tried.add(written);
    const { count, handles } = findMatches({ selector, withFrames: false });
    if (count === 1 && elementOf({ handle: handles[0] }) === element && found.push(written) === most) break;
  }
  return found;
}
