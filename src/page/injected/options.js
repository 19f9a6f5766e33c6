// The options of a list that the page draws itself: a combobox, a listbox or a menu.
import { allElements, elementsIn } from "./css.js";
import { attribute, closest, doc, elementById, flatParentOf, isWithin, matches, setOf, textContentOf } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { nameOf } from "./names.js";
import { oneLine } from "./outcome.js";
import { roleOf } from "./roles.js";
import { visibleText } from "./text.js";

const OPTION_ROLES = setOf("option menuitem menuitemradio menuitemcheckbox treeitem");
/** How libraries mark the options to which they give no role. */
const ROLELESS_OPTION =
  ":is([aria-selected], [data-value], :is([role=listbox], [role=menu]) :is(a, button)):not([role], input)";

/** @param {Element} element */
export const isOption = (element) => OPTION_ROLES.has(roleOf(element));

/** @param {Element} element */
export const looksLikeOption = (element) => isOption(element) || matches(element, ROLELESS_OPTION);

/** @param {Element} widget */
export const isExpandedList = (widget) => attribute(widget, "aria-expanded") === "true";

/**
 * The lists that a widget says it opens.
 * @param {Element} widget
 */
export const listsControlledBy = (widget) =>
  `${attribute(widget, "aria-controls") ?? ""} ${attribute(widget, "aria-owns") ?? ""}`
    .split(/\s+/)
    .flatMap((id) => (id && (elementById(widget, id) ?? doc.getElementById(id))) || []);

/**
 * @param {Element} box
 * @param {(element: Element) => boolean} counts
 */
export function optionsIn(box, counts) {
  const inside = elementsIn(box);
  // A slot shows options that are not its descendants.
  const hasSlot = inside.some((each) => matches(each, "slot"));
  const all = hasSlot ? allElements().filter((each) => each !== box && isWithin(each, box)) : inside;
  const withRole = all.filter((each) => isOption(each) && counts(each));
  return withRole.length ? withRole : all.filter((each) => matches(each, ROLELESS_OPTION) && counts(each));
}

/**
 * The options that a widget shows now.
 * @param {Element} widget
 * @param {Set<Element> | null} others With these, look also in a list that the widget does not name, but not at them.
 */
export function shownOptionsOf(widget, others) {
  const lists = listsControlledBy(widget);
  const counts = (/** @type {Element} */ each) => !others?.has(each) && isDrawn(each);
  const own = (lists.length ? lists : [widget]).flatMap((list) => optionsIn(list, lists.length ? isDrawn : counts));
  if (own.length || !others || roleOf(widget) === "listbox") return own;
  // Some libraries name a list that only screen readers get, and draw the real one beside it.
  for (let box = flatParentOf(lists[0] ?? widget); box; box = lists.length ? null : flatParentOf(box)) {
    const found = optionsIn(box, counts);
    if (found.length) return found;
  }
  return [];
}

/** @param {Element} option */
export const labelOfOption = (option) =>
  oneLine(nameOf(option, "option") || visibleText(option).body || textContentOf(option));

/**
 * The options that fit a value best: by label or value, in any letter case, then by the label's first line or part.
 * @param {Element[]} options
 * @param {string} value
 * @param {boolean} isFiltered A filter marks the typed part of each label, so that parts say nothing.
 */
export function optionsFor(options, value, isFiltered) {
  const [wanted, lower] = [oneLine(value), oneLine(value).toLowerCase()];
  const labels = new Map(options.map((option) => [option, labelOfOption(option)]));
  const valueOfOption = (/** @type {Element} */ option) =>
    attribute(option, "data-value") ?? attribute(option, "value");
  const firstPartsOf = (/** @type {Element} */ option) => {
    const parts = isFiltered ? [] : elementsIn(option).map((part) => oneLine(textContentOf(part)));
    const begins = (/** @type {string} */ part) => !!labels.get(option)?.startsWith(`${part} `);
    return [oneLine(visibleText(option).body.split("\n")[0]), ...parts.filter(begins)];
  };
  /** @type {((option: Element) => boolean)[]} */
  const tests = [
    (option) => labels.get(option) === wanted,
    (option) => valueOfOption(option) === value,
    (option) => [labels.get(option), valueOfOption(option)].some((text) => text?.toLowerCase() === lower),
    (option) => firstPartsOf(option).some((part) => part.toLowerCase() === lower),
  ];
  for (const test of tests) {
    const found = options.filter(test);
    // A wrapper may repeat its option's marks.
    const isInnermost = (/** @type {Element} */ option) =>
      !found.some((other) => other !== option && isWithin(other, option));
    if (found.length) return found.filter(isInnermost);
  }
  return [];
}

/**
 * The options of an open list that the page draws, one on each line, as the text of a `select` has them.
 * @param {Element} widget
 */
export function listOptions(widget) {
  const isOpen = roleOf(widget) === "combobox" && isExpandedList(widget);
  const options = isOpen ? shownOptionsOf(widget, new Set()) : [];
  return options.length ? { body: [...new Set(options.map(labelOfOption))].join("\n"), frames: [] } : null;
}

/**
 * Whether a click would take the option out of the choice.
 * @param {Element} option
 */
export const isChosenAmongSeveral = (option) =>
  matches(option, ":is(.checked, .is-checked):not([aria-checked])") ||
  (attribute(option, "aria-checked") === "true" && roleOf(option) !== "menuitemradio") ||
  (attribute(option, "aria-selected") === "true" &&
    !!closest(option, (each) => attribute(each, "aria-multiselectable") === "true"));

/**
 * The list in which a choice is being made. Before it opened, `others` looked like options and `focused` had the
 * focus.
 * @type {{widget: Element | null, what: string, focused: Element | null, others: Set<Element>, seen: Set<string>,
 *   scrolledTo: number}}
 */
export const choosing = { widget: null, what: "", focused: null, others: new Set(), seen: new Set(), scrolledTo: -1 };

export const offeredOptions = () => (choosing.widget ? shownOptionsOf(choosing.widget, choosing.others) : []);
