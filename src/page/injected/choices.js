// Lists of options, which are chosen from and not typed into.
import { boxOf } from "./boxes.js";
import { allElements, elementsIn } from "./css.js";
import { describeElement } from "./describe.js";
import { attribute, closest, doc, flatParentOf, isWithin, matches, styleOf, tagOf, textContentOf } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { controlFor } from "./fields.js";
import { focusedElement, requireUsable } from "./focus.js";
import { isPasswordField, nameOf, selectedOptionsOf } from "./names.js";
import {
  choosing,
  isChosenAmongSeveral,
  isExpandedList,
  isOption,
  labelOfOption,
  looksLikeOption,
  offeredOptions,
  optionsFor,
  optionsIn,
  shownOptionsOf,
} from "./options.js";
import { failure, hints, oneLine, quote, shorten } from "./outcome.js";
import { withPageBuiltins } from "./pristine.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { controlLabelledBy } from "./selectors.js";
import { isDisabled, isValueCarrier, typeOfInput } from "./states.js";
import { visibleText } from "./text.js";
import { LEAST_LIKENESS, likenessTo } from "./text-match.js";

const MOST_LISTED_OPTIONS = 10;
const MOST_NEAR_OPTIONS = 5;
const LONGEST_OPTION = 80;
/** A list that draws less than this share of its height draws the rest when it is scrolled. */
const MOST_DRAWN_OF_VIRTUAL = 0.8;

/** @typedef {{label: string, value?: string}} Offer */

/** @param {Offer[]} offers */
const listOffers = (offers) =>
  offers
    .map(({ label, value = label }) => {
      const [shown, stated] = [label, value].map((text) => quote(shorten(text, LONGEST_OPTION)));
      return value === label ? shown : `${shown} (value ${stated})`;
    })
    .join(", ");

/**
 * Says that a list lacks an option, and what it has instead.
 * @param {string} wanted
 * @param {Offer[]} offers
 * @param {string} [whenListed]
 */
function describeLack(wanted, offers, whenListed = "") {
  const lack = `it has no option ${quote(shorten(wanted, LONGEST_OPTION))}`;
  const likeness = likenessTo(wanted);
  const ranked = offers
    .map((offer) => ({ ...offer, score: Math.max(likeness(offer.label), likeness(offer.value ?? "")) }))
    .map((offer) => (offer.score < LEAST_LIKENESS ? { ...offer, score: 0 } : offer))
    .sort((a, b) => b.score - a.score);
  if (offers.length <= MOST_LISTED_OPTIONS) return `${lack}. It has ${listOffers(ranked) || "none"}`;
  const near = ranked.filter((offer) => offer.score).slice(0, MOST_NEAR_OPTIONS);
  if (near.length) return `${lack}. The nearest${whenListed ? "" : ` of its ${offers.length}`}: ${listOffers(near)}`;
  const more = offers.length - MOST_LISTED_OPTIONS;
  const first = listOffers(offers.slice(0, MOST_LISTED_OPTIONS));
  return `${lack}. It has ${first} and ${more} more; ${hints.ListOptions}${whenListed}`;
}

/** @param {HTMLOptionElement} option */
const offerOf = (option) => ({ label: oneLine(option.label) || option.value, value: option.value });

/**
 * @param {HTMLOptionElement[]} options
 * @param {string} wanted
 * @returns {HTMLOptionElement | undefined}
 */
function findOption(options, wanted) {
  const label = (/** @type {HTMLOptionElement} */ option) => oneLine(option.label);
  const lower = oneLine(wanted).toLowerCase();
  let found = options.filter((option) => option.value === wanted || label(option) === oneLine(wanted));
  if (!found.length)
    found = options.filter((option) => option.value.toLowerCase() === lower || label(option).toLowerCase() === lower);
  if (found.some((option) => option.value !== found[0].value)) {
    const fitting = listOffers(found.slice(0, MOST_LISTED_OPTIONS).map(offerOf));
    throw failure(`${quote(wanted)} is ambiguous: it fits ${fitting}. Give a value or label that only one has.`);
  }
  if (found.length && matches(found[0], ":disabled"))
    throw failure(`The option ${quote(label(found[0]))} is disabled. Choose another.`);
  return found[0];
}

/**
 * @param {Element} control A `select`, or an `input` with a `datalist`.
 * @param {string[]} values
 */
function chooseNative(control, values) {
  const { list, multiple } = /** @type {HTMLInputElement} */ (control);
  const what = describeElement(control);
  requireUsable(control);
  if (values.length !== 1 && (list || !multiple)) throw failure(`${what} takes exactly one value.`);
  const options = [...(list ?? /** @type {HTMLSelectElement} */ (control)).options].filter((option) => !option.hidden);
  const found = values.map((value) => findOption(options, value));
  if (found.includes(undefined)) return { lack: describeLack(values[found.indexOf(undefined)], options.map(offerOf)) };
  const chosen = [...new Set(/** @type {HTMLOptionElement[]} */ (found))].sort((a, b) => a.index - b.index);
  if (list) return { what, handle: handleOf(control), text: chosen[0].value };
  const labels = chosen.map((option) => oneLine(option.label));
  return { what, handle: handleOf(control), indexes: chosen.map((option) => option.index), labels };
}

/** @param {Element} element */
const isNativeList = (element) =>
  tagOf(element) === "select" || (tagOf(element) === "input" && !!(/** @type {HTMLInputElement} */ (element).list));

/** @param {Element} element */
const isCustomList = (element) =>
  !isNativeList(element) &&
  (/^(combobox|listbox|menu)$/.test(roleOf(element)) || (attribute(element, "aria-haspopup") ?? "false") !== "false");

/**
 * The list that the page draws in or in place of an element, if it does.
 * @param {Element} element
 * @param {Element | null} native The native list that the element stands for.
 * @param {string[]} values
 */
function customListFor(element, native, values) {
  if (isCustomList(element)) return element;
  // A list that fetches its options as it is filtered puts only the chosen ones into its `select`.
  const options = native && tagOf(native) === "select" ? [.../** @type {HTMLSelectElement} */ (native).options] : null;
  const isPartial = !!native && !!options && isValueCarrier(native) && values.some((value) => !findOption(options, value));
  if (native && isDrawn(native) && !isPartial) return null;
  // Libraries hide the native control, and put theirs around or after it.
  const isStandIn = isPartial || (/^(select|input)$/.test(tagOf(native ?? element)) && !isDrawn(native ?? element));
  const hidden = isStandIn ? (native ?? element) : null;
  const parent = hidden && flatParentOf(hidden);
  const wraps = parent && elementsIn(parent).filter((each) => tagOf(each) === "select").length <= 1;
  const isOpener = (/** @type {Element} */ each) => isCustomList(each) && isDrawn(each);
  for (const box of hidden ? [hidden.nextElementSibling, wraps ? parent : null] : [element]) {
    if (!box || !isDrawn(box) || (box === parent && /^(form|body)$/.test(tagOf(box)))) continue;
    const combobox = controlFor(box, (each) => isOpener(each) && roleOf(each) === "combobox");
    const opener = combobox ?? controlFor(box, isOpener);
    if (opener) return opener;
    const isOnlyList = !elementsIn(box).some(isOpener) && optionsIn(box, () => true).length > 0;
    if (isOnlyList && (box !== hidden?.nextElementSibling || !wraps)) return box;
  }
  return hidden ? null : closest(element, isCustomList);
}

/**
 * By its label, also where the page has not tied that to it.
 * @param {Element} widget
 */
function describeList(widget) {
  const role = roleOf(widget);
  const labels = nameOf(widget, role) ? [] : allElements().filter((each) => tagOf(each) === "label");
  const near = labels.filter((each) => isWithin(widget, flatParentOf(each) ?? each));
  const label = near.find((each) => controlLabelledBy(each) === widget);
  if (!label) return describeElement(widget);
  return `${role} ${quote(shorten(oneLine(visibleText(label).body), LONGEST_OPTION))}`;
}

/**
 * The list that an element stands for. A native one comes with the options to choose: others are worked by clicking.
 * @param {Element} element
 * @param {{values: string[]}} params
 */
export function findSelect(element, { values }) {
  const named = (tagOf(element) === "label" && controlLabelledBy(element)) || element;
  const native = controlFor(named, isNativeList);
  const widget = customListFor(named, native, values);
  if (!widget && native) return chooseNative(native, values);
  if (!widget) throw failure(`${describeElement(element)} is not a list of options. Click it, then click the option.`);
  // The text of an open list would end in its options.
  const what = widget === choosing.widget && isExpandedList(widget) ? choosing.what : describeList(widget);
  if (!values.length) throw failure(`Give at least one value for ${what}.`);
  const saysIfOpen = !!attribute(widget, "aria-expanded");
  // Chosen values are often drawn as chips, which look like options.
  const showsOptions = !saysIfOpen && (roleOf(widget) === "listbox" || shownOptionsOf(widget, null).some(isOption));
  const open = isExpandedList(widget) || showsOptions;
  const others = new Set(open ? [] : allElements().filter((each) => looksLikeOption(each) && isDrawn(each)));
  Object.assign(choosing, { widget, what, focused: focusedElement(), others, seen: new Set(), scrolledTo: -1 });
  return { what, handle: handleOf(widget), open };
}

/**
 * Scrolls on through a list that draws only the options in view.
 * @param {Element[]} options
 * @returns {boolean} Whether there was more to see.
 */
function scrollOptions(options) {
  const scrolls = (/** @type {Element} */ each) =>
    each.scrollHeight > each.clientHeight + 1 && styleOf(each).overflowY !== "visible";
  const box = options.length > 1 ? closest(options[0], (each) => each !== options[0] && scrolls(each)) : null;
  if (!box || /^(html|body)$/.test(tagOf(box))) return false;
  const isFirst = choosing.scrolledTo < 0;
  if (isFirst) {
    const tops = options.map((option) => boxOf(option).y);
    const drawn = Math.max(...tops) - Math.min(...tops) + boxOf(options[0]).height;
    if (drawn > box.scrollHeight * MOST_DRAWN_OF_VIRTUAL) return false;
  }
  box.scrollTo({ top: isFirst ? 0 : choosing.scrolledTo + box.clientHeight, behavior: "instant" });
  const hasMoved = box.scrollTop > choosing.scrolledTo;
  choosing.scrolledTo = Math.max(choosing.scrolledTo, box.scrollTop);
  return hasMoved;
}

/**
 * Many lists stop offering what has been chosen, and show it as a chip beside their field.
 * @param {string} value
 */
function showsAsChosen(value) {
  const widget = /** @type {Element} */ (choosing.widget);
  const parent = tagOf(widget) === "input" && flatParentOf(widget);
  const box = parent && (parent.childElementCount > 1 ? parent : flatParentOf(parent));
  /** Its text, and a cross to remove it. @param {Element} each */
  const readsAsChip = (each) =>
    !!each.querySelector("button, [role=button]") && oneLine(textContentOf(each).replace(/[×✕✖]/, "")) === oneLine(value);
  const isChip = (/** @type {Element} */ each) =>
    (attribute(each, "data-value") === value || readsAsChip(each)) &&
    !closest(each, isOption) &&
    !isWithin(widget, each) &&
    isDrawn(each);
  return !!box && elementsIn(box).some(isChip);
}

/** The field that filters the open list: the widget itself, or the one to which it gave the focus. */
function filterField() {
  const field = /** @type {HTMLInputElement | null} */ (focusedElement());
  if (!field || !/^(text|search)$/.test(typeOfInput(field)) || field.readOnly || isPasswordField(field)) return null;
  return field === choosing.widget || field !== choosing.focused || isWithin(field, choosing.widget ?? field)
    ? field
    : null;
}

/**
 * Looks for an option in the list that `findSelect` found, and otherwise says how to go on looking.
 * @param {{value: string, isFiltered: boolean}} params
 */
export function findChoice({ value, isFiltered }) {
  const options = offeredOptions();
  const [found] = optionsFor(options, value, isFiltered);
  if (found) {
    const label = labelOfOption(found);
    const isMarked = attribute(found, "aria-selected") === "true";
    if (isChosenAmongSeveral(found) || (isMarked && showsAsChosen(value))) return { state: "found", label, isChosen: true };
    if (isDisabled(found)) throw failure(`The option ${quote(label)} is disabled. Choose another.`);
    return { state: "found", label, isChosen: false, isMarked };
  }
  if (options.length && !isFiltered && showsAsChosen(value)) return { state: "found", label: value, isChosen: true };
  for (const option of options) choosing.seen.add(labelOfOption(option));
  const field = !isFiltered && filterField();
  if (field) return { state: "filterable", field: handleOf(field), before: field.value };
  const offers = [...choosing.seen].filter(Boolean).map((label) => ({ label }));
  const lack = describeLack(value, offers, " while it is open");
  return { state: scrollOptions(options) ? "scrolled" : "lacking", lack };
}

/**
 * Lists show a choice in too many ways to confirm it, but one that still offers the option may deny it.
 * @param {{value: string, isFiltered: boolean}} params
 */
export function isLeftUnchosen({ value, isFiltered }) {
  const [option] = optionsFor(offeredOptions(), value, isFiltered);
  if (!option || isChosenAmongSeveral(option)) return false;
  return (attribute(option, "aria-checked") ?? attribute(option, "aria-selected")) === "false";
}

/** Whether Escape would close the list that was chosen from, and nothing else: it may close a dialog along with it. */
export function escapeClosesList() {
  const { widget } = choosing;
  if (!widget || roleOf(widget) !== "combobox" || !isExpandedList(widget)) return false;
  const isDialog = (/** @type {Element} */ each) =>
    /dialog$/.test(roleOf(each)) || matches(each, ".modal, [aria-modal=true], [popover]");
  if (closest(widget, isDialog) || !offeredOptions().length) return false;
  // The option that was pressed may have dropped the focus.
  if (focusedElement() === doc.body) withPageBuiltins(HTMLElement.prototype.focus.bind(widget));
  return true;
}

/** @param {Element} select */
export const chosenIndexes = (select) => selectedOptionsOf(select).map((option) => option.index);
