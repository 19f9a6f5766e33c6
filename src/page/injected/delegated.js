// Guesses which elements a listener further up is for. A listener alone says little, so each guess needs a second sign.
import { reportedBoxOf } from "./boxes.js";
import {
  attribute,
  attributeNames,
  closest,
  doc,
  flatParentOf,
  matches,
  rootOf,
  setOf,
  tagOf,
  textContentOf,
} from "./dom.js";
import { pageListener, pressables } from "./probe-link.js";
import { roleOf } from "./roles.js";
import { CONTROL_ROLES } from "./states.js";
import { derivedFromRules } from "./style-rules.js";

/** A listener further up than this is for a whole panel or page. */
const FARTHEST_LISTENER = 6;
const WIDEST_ICON = 40;
const LONGEST_HOVERED_TEXT = 80;
const ACTION_ICON_CLASS = /close|remove|delete|dismiss|clear(?!fix)|expander|collapser|toggle|twist|switcher/i;
const LIST_ARROW_CLASS = /dropdown[ _-]+(icon|arrow)|select[_-]+arrow/i;
const REPEATED_TAGS = setOf("li tr div span td th img");

/** The selectors of what lights up under the pointer, each with a class or the tag of what it matches. */
const hoverRulesOf = derivedFromRules(({ selector, style }) => {
  if (!selector.includes(":hover") || !/background|cursor: pointer/.test(style.cssText)) return [];
  return selector.split(/,(?![^(]*\))/).flatMap((one) => {
    const subject =
      one
        .replace(/\([^()]*\)|(?<!\\)\[[^\]]*\]/g, "")
        .split(/[\s>+~]/)
        .at(-1) ?? "";
    const key = /\.((?:\\.|[\w-])+)/.exec(subject)?.[1].replaceAll("\\", "") ?? /^[a-z]+/.exec(subject)?.[0];
    const isOwn = /(?<!\\):hover/.test(subject) && !subject.includes("::");
    return key && isOwn ? [{ key, selector: one.replace(/(?<!\\):hover/g, ":is(*)") }] : [];
  });
});

/** @type {WeakMap<Node, {lists: unknown[], selectors: Map<string, string>}>} */
const hoverSelectorsByRoot = new WeakMap();
/**
 * For this walk, each root's selectors by key, and those that it has joined for a tag and its classes.
 * @type {Map<Node, {byKey: Map<string, string>, byClasses: Map<string, string>}>}
 */
const currentHoverSelectors = new Map();

/** Call it before each walk of a page whose style sheets may have changed. */
export const forgetHoverRules = () => currentHoverSelectors.clear();

/** @param {Document | ShadowRoot} root */
function hoverSelectorsOf(root) {
  const scope = root === document ? doc : root;
  const lists = [...scope.styleSheets, ...Array.from(scope.adoptedStyleSheets ?? [])].map(hoverRulesOf);
  let known = hoverSelectorsByRoot.get(root);
  if (known?.lists.length !== lists.length || known.lists.some((list, index) => list !== lists[index])) {
    hoverSelectorsByRoot.set(root, (known = { lists, selectors: new Map() }));
    for (const { key, selector } of lists.flat())
      known.selectors.set(key, `${known.selectors.get(key) ?? ""}${selector},`);
  }
  return known.selectors;
}

/**
 * @param {Element} element
 * @param {string} keys Its tag and its classes.
 */
function lightsUp(element, keys) {
  const root = rootOf(element);
  let current = currentHoverSelectors.get(root);
  if (!current) currentHoverSelectors.set(root, (current = { byKey: hoverSelectorsOf(root), byClasses: new Map() }));
  const { byKey, byClasses } = current;
  let selectors = byClasses.get(keys);
  if (selectors === undefined) {
    selectors = keys.replace(/\s*(\S*)/g, (_, key) => byKey.get(key) ?? "");
    byClasses.set(keys, selectors);
  }
  // `:is` forgives the selectors that only a style sheet may hold.
  return !!selectors && matches(element, `:is(${selectors})`);
}

/**
 * How many levels up the nearest listener is, or 0 if none is near.
 * @param {Rendering} rendering
 */
function levelsToListener(rendering) {
  /** @type {Rendering | null} */
  let known = rendering;
  /** @type {Element | null} */
  let element = rendering.element;
  for (let levels = 1; levels <= FARTHEST_LISTENER; levels++) {
    known = known?.parent ?? null;
    element = known?.element ?? flatParentOf(element);
    if (!element) break;
    if (pressables.has(element)) return levels;
  }
  return 0;
}

/**
 * Whether an element is one of the like items that the listener's element is there to hold.
 * @param {Rendering} rendering
 * @param {number} levels
 */
function isRepeatedItem({ element, tag, style }, levels) {
  if (!REPEATED_TAGS.has(tag) || levels > (tag === "tr" ? 4 : 3)) return false;
  const firstClass = element.classList[0];
  const isTwin = (/** @type {Element | null} */ other) =>
    !!other &&
    tagOf(other) === tag &&
    (tag === "li" || tag === "tr" || (!!firstClass && other.classList.contains(firstClass)));
  // A handler needs some way to tell the items apart.
  const isKeyed = attributeNames(element).some((name) =>
    /^data-(.*-)?(id|key|index|value|path|name|sort|col|row)$/.test(name),
  );
  if (tag === "li" || tag === "tr") {
    if (tag === "tr" && matches(element, "thead > tr")) return false;
    if (isKeyed || (style.userSelect ?? style.webkitUserSelect) === "none") return true;
    // The listener may as well be for the controls in it.
    return levels <= (tag === "tr" ? 2 : 1) && !element.querySelector("a[href], button");
  }
  return isKeyed && (isTwin(element.previousElementSibling) || isTwin(element.nextElementSibling) || levels === 1);
}

/**
 * A small picture that does something of its own, such as the cross on a tab or the arrow of a tree's branch.
 * @param {Element} element
 */
export function isActionIcon(element) {
  if (!ACTION_ICON_CLASS.test(attribute(element, "class") ?? "")) return false;
  if (/[\p{L}\p{N}]{2}/u.test(textContentOf(element)) || element.querySelector("a, button, input, [role]"))
    return false;
  // It only shows the state of the heading that it is in.
  const parent = flatParentOf(element);
  if (parent && attribute(parent, "aria-expanded") !== null && roleOf(parent) === "heading") return false;
  const { width, height } = reportedBoxOf(element);
  if (!width || !height || width > WIDEST_ICON || height > WIDEST_ICON) return false;
  // Alone in what listens, it is only that element's picture.
  const owner = closest(
    element,
    (each) => each !== element && (pressables.has(each) || CONTROL_ROLES.has(roleOf(each))),
  );
  return !!owner && /\S/.test(textContentOf(owner));
}

/**
 * The arrow of a drop-down list may have a listener, but does what the rest of the list's box does.
 * @param {Element} element
 */
export function isListArrow(element) {
  if (!LIST_ARROW_CLASS.test(attribute(element, "class") ?? "") || /\S/.test(textContentOf(element))) return false;
  const parent = flatParentOf(element);
  return !!parent && pressables.has(parent);
}

/**
 * @param {Rendering} rendering Of an element that is not in a link or a button.
 * @param {string} cursor
 * @returns {"icon" | "item" | null}
 */
export function guessDelegated(rendering, cursor) {
  const { element, tag } = rendering;
  const levels = levelsToListener(rendering);
  if (!levels && !pageListener.exists) return null;
  if (levels && isActionIcon(element)) return "icon";
  const classes = attribute(element, "class") ?? "";
  // What shows the pointer's hand has its ref by that, or is a part of what has.
  if (cursor === "pointer" || (!levels && (!classes || /^t[rdh]$/.test(tag)))) return null;
  const isItem =
    (levels && isRepeatedItem(rendering, levels)) ||
    (lightsUp(element, `${tag} ${classes}`) && (levels || textContentOf(element).length <= LONGEST_HOVERED_TEXT));
  if (!isItem) return null;
  const control = closest(element, (each) => CONTROL_ROLES.has(roleOf(each)));
  return !control || roleOf(control) === "listbox" ? "item" : null;
}
