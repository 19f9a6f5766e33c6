// Caps long lists of choices. It depends on where they are scrolled to, so it is done as the lines are written.
import { boxOf } from "./boxes.js";
import { attribute, closest, elementById, flatParentOf, isWithin, setOf, styleOf, tagOf, viewport } from "./dom.js";
import { MOST_OPTIONS, textItem } from "./items.js";
import { hints } from "./outcome.js";
import { activeDescendantOf, focusedElementNear, overflows } from "./states.js";

/** A note costs as much as a few options do. */
const SHORTEST_CAPPED_LIST = MOST_OPTIONS + 5;
const CHOICE_ROLES = setOf("button checkbox clickable link listitem menuitem menuitemcheckbox menuitemradio option");
const CHOSEN_STATE = /^(selected|checked|current|active|pressed)/;
const CHOSEN_CLASS = /(^|[\s_-])(selected|active|highlighted)(\s|$)/;
/** How many boxes may lie between a pop-up and the part of it that scrolls. */
const DEEPEST_IN_POPUP = 4;
/** Of the viewport's height. A positioned box that is taller is a pane of the page. */
const TALLEST_POPUP = 0.75;
/** More nameless controls in a row than a board or a palette has are the marks of a chart. */
const MOST_NAMELESS = 100;
const NAMELESS_SHOWN = 3;

/**
 * The options in an item, through its groups.
 * @param {Item} list
 * @param {(item: Item) => boolean} isOption
 * @returns {Item[]}
 */
const optionItemsIn = (list, isOption) =>
  list.children.flatMap((child) => {
    if (isOption(child)) return child;
    return holdsOptions(child) ? optionItemsIn(child, isOption) : [];
  });

/** @param {Item} item */
const holdsOptions = ({ role, controls }) => controls > 0 && /^(generic|group|list|listitem)$/.test(role);

/** @param {Element} option */
function scrollerAround(option) {
  const scrolls = (/** @type {Element} */ each) =>
    !/^(html|body)$/.test(tagOf(each)) && /auto|scroll|hidden/.test(styleOf(each).overflowY) && overflows(each);
  return closest(flatParentOf(option) ?? option, scrolls);
}

/**
 * Whether a box lies over the page, as a drop-down does.
 * @param {Element | null} box
 */
function isInPopup(box) {
  for (let depth = 0; box && depth <= DEEPEST_IN_POPUP; depth++, box = flatParentOf(box)) {
    if (/absolute|fixed/.test(styleOf(box).position)) return boxOf(box).height < TALLEST_POPUP * viewport.innerHeight;
  }
  return false;
}

/**
 * Whether an option is in the list of a combobox or menu button.
 * @param {Element} opener
 * @param {Element} option
 */
function isOpenedBy(opener, option) {
  if (attribute(opener, "role") !== "combobox" && attribute(opener, "aria-haspopup") === null) return false;
  const ids = attribute(opener, "aria-controls") ?? attribute(opener, "aria-owns") ?? "";
  return ids.split(/\s+/).some((id) => isWithin(option, elementById(opener, id) ?? opener));
}

/**
 * The options that are not among the first, nor chosen, nor on the screen.
 * @param {Item} list
 */
function spareOptionsOf(list) {
  const isListbox = list.role === "listbox";
  // What is in a box that doesn't scroll is capped with the box that does.
  if (!isListbox && !list.states.includes("scrollable") && list.role !== "menu") return [];
  const options = optionItemsIn(list, ({ role, ref, controls }) =>
    isListbox ? role === "option" : ref && !controls && CHOICE_ROLES.has(role),
  );
  if (options.length < SHORTEST_CAPPED_LIST) return [];
  const scroller = scrollerAround(options[0].element);
  const focused = focusedElementNear(list.element);
  const isDropDown = !!focused && isOpenedBy(focused, options[0].element);
  const hasOwnScroller = !!scroller && (isWithin(scroller, list.element) || flatParentOf(list.element) === scroller);
  if (!isDropDown && !(isListbox && hasOwnScroller) && !isInPopup(scroller ?? list.element)) return [];

  const { top, bottom } = scroller ? boxOf(scroller) : { top: 0, bottom: viewport.innerHeight };
  const active = [focused, focused && activeDescendantOf(focused), activeDescendantOf(list.element)];
  return options.slice(MOST_OPTIONS).filter(({ element, states }) => {
    if (active.includes(element) || states.some((state) => CHOSEN_STATE.test(state))) return false;
    const box = boxOf(element);
    return (box.bottom <= top || box.top >= bottom) && !CHOSEN_CLASS.test(attribute(element, "class") ?? "");
  });
}

/**
 * @param {Item} item
 * @param {Set<Item>} spare
 * @returns {Item[]} Its children, without those and without the groups that are left empty.
 */
const childrenWithout = (item, spare) =>
  item.children.flatMap((child) => {
    if (spare.has(child)) return [];
    if (!holdsOptions(child)) return child;
    const children = childrenWithout(child, spare);
    return children.length ? { ...child, children } : [];
  });

/** @param {Item} item */
const isNameless = ({ role, ref, name, value, children }) =>
  ref && role === "clickable" && !name && !value && !children.length;

/**
 * Keeps the start of each long run of lines that differ only in their refs.
 * @param {Item[]} lines
 */
export function withoutNamelessRuns(lines) {
  if (lines.length <= MOST_NAMELESS || !lines.some(isNameless)) return lines;
  const kept = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    const first = lines[start];
    const isAlike = (/** @type {Item} */ line) => isNameless(line) && `${line.states}` === `${first.states}`;
    while (end < lines.length && isNameless(first) && isAlike(lines[end])) end++;
    const shown = end - start > MOST_NAMELESS ? start + NAMELESS_SHOWN : end;
    kept.push(...lines.slice(start, shown));
    if (shown < end) kept.push(textItem(first.element, `… ${end - shown} more like these; ${hints.FindOptions}`));
  }
  return kept;
}

/**
 * The children of an item that get a line.
 * @param {Item} item
 */
export function cappedChildrenOf(item) {
  if (item.controls < SHORTEST_CAPPED_LIST) return item.children;
  const spare = spareOptionsOf(item);
  if (spare.length < SHORTEST_CAPPED_LIST - MOST_OPTIONS) return withoutNamelessRuns(item.children);
  const note = textItem(item.element, `… ${spare.length} more options; ${hints.FindOptions}`);
  return [...childrenWithout(item, new Set(spare)), note];
}
