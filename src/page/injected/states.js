// What a control's line says besides its role and name.
import {
  attribute,
  closest,
  doc,
  elementById,
  matches,
  parentOf,
  rootOf,
  setOf,
  tagOf,
  textContentOf,
  unclobbered,
} from "./dom.js";
import { isDrawn } from "./drawn.js";
import { drawnCode, editorBehind } from "./editors.js";
import { ariaValueOf, isPasswordField, nameOf, selectedOptionsOf } from "./names.js";
import { caps, oneLine, quote, shorten } from "./outcome.js";
import { inputTypeOf, RANGE_ROLES, roleOf } from "./roles.js";
import { isInputProxy } from "./input-proxy.js";
import { asLines } from "./spacing.js";

export const CONTROL_ROLES = setOf(`button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option
  radio scrollbar searchbox slider spinbutton switch tab textbox treeitem`);
const CHECKABLE_ROLES = new Set(["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"]);
const VALUELESS_INPUTS = new Set(["button", "submit", "reset", "image", "checkbox", "radio"]);
/** The arrow keys move the focus among these, and may change nothing else. */
const ROVING_ROLES = setOf("gridcell menuitem menuitemcheckbox menuitemradio option row treeitem");
/** A combobox opens a list without saying so. Some menus make a plain list item of an entry that has a submenu. */
const OPENER_ROLES = setOf("button listitem menuitem");
const CURRENT_CLASS = /(^|\s)(is-)?(active|current|selected)(\s|$)/;
const LONGEST_STATE = 100;
/** Engines round lengths and draw letters in their own ways, and so disagree on an overflow of a few pixels. */
const LEAST_OVERFLOW = 8;

/** Whether a box holds more than it shows. @param {Element} element */
export function overflows(element) {
  const box = unclobbered(element);
  return box.scrollHeight - box.clientHeight > LEAST_OVERFLOW || box.scrollWidth - box.clientWidth > LEAST_OVERFLOW;
}

/** @type {WeakSet<Element>} */
const overflowedBoxes = new WeakSet();

/**
 * Whether a box that may scroll has had anything to scroll to. A comparison of engines doesn't ask, as sizes differ.
 * @param {Element} box
 */
export function hasOverflowed(box) {
  if (caps.areLifted || overflowedBoxes.has(box)) return true;
  return overflows(box) && !!overflowedBoxes.add(box);
}

/** @param {string} label */
const wordsOfLabel = (label) => label.replace(/(\s|:|…|\.\.\.)+$/, "").toLowerCase();

/**
 * Whether a label or placeholder adds nothing to a name.
 * @param {string} name
 * @param {string} label
 */
export const saysTheSame = (name, label) =>
  name === label || (Math.abs(name.length - label.length) <= 4 && wordsOfLabel(name) === wordsOfLabel(label));

/** What has the focus in the document or shadow root of an element. @param {Element} element */
export function focusedElementNear(element) {
  const root = rootOf(element);
  return (root === document ? doc : root).activeElement;
}

/** The option or cell that the keys of a widget are on. @param {Element} widget */
export function activeDescendantOf(widget) {
  const id = attribute(widget, "aria-activedescendant");
  return id ? elementById(widget, id) : id === "" ? (widget.ariaActiveDescendantElement ?? null) : null;
}

/**
 * Whether it is a separator that can be moved.
 * @param {Element} element
 * @param {string} role
 */
export const isSplitter = (element, role) => role === "separator" && attribute(element, "aria-valuenow") !== null;

/**
 * Whether it is a control only by its states: a splitter, or a row that can be opened or selected.
 * @param {Element} element
 * @param {string} role
 */
export const isWidgetPart = (element, role) =>
  role === "row" ? matches(element, "[aria-expanded], [aria-selected], [aria-level]") : isSplitter(element, role);

/**
 * Empty for what is not an `input`.
 * @param {Element} element
 */
export const typeOfInput = (element) => (tagOf(element) === "input" ? inputTypeOf(element) : "");

/** @param {Element} element */
export const isField = (element) => /^(input|textarea|select)$/.test(tagOf(element));

/** Libraries keep such a field only to carry a value for the widget that people see. @param {Element} field */
export const isValueCarrier = (field) =>
  attribute(field, "tabindex") === "-1" && !!closest(field, (each) => attribute(each, "aria-hidden") === "true");

/** @param {Element} element */
export function isDisabled(element) {
  if (matches(element, ":disabled") && tagOf(element) !== "fieldset") return true;
  const stated = closest(element, (each) => attribute(each, "aria-disabled") !== null);
  return !!stated && attribute(stated, "aria-disabled") === "true";
}

/**
 * @param {Element} element
 * @returns {boolean | "mixed" | null} Null for what can't be checked.
 */
export function checkedStateOf(element) {
  const type = typeOfInput(element);
  const input = /** @type {HTMLInputElement} */ (element);
  if (type === "checkbox" || type === "radio")
    return type === "checkbox" && input.indeterminate ? "mixed" : input.checked;
  const stated = attribute(element, "aria-checked") ?? attribute(element, "aria-pressed");
  if (stated === null) return CHECKABLE_ROLES.has(attribute(element, "role") ?? "") ? false : null;
  return stated === "mixed" ? stated : stated === "true";
}

/** Most menus and filters mark their chosen link only by a class, on it or on its own list item. @param {Element} link */
function isCurrentByClass(link) {
  const item = link.parentElement;
  const marked = item && tagOf(item) === "li" && item.firstElementChild === link ? [link, item] : [link];
  return marked.some((each) => CURRENT_CLASS.test(attribute(each, "class") ?? ""));
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @param {boolean} hasAria Whether it has any `aria-` attribute.
 */
export function statesOf(element, role, name, hasAria) {
  const tag = tagOf(element);
  const states = [];
  /** @param {string} state */
  const stated = (state) => hasAria && attribute(element, `aria-${state}`) === "true";
  if (role === "heading") states.push(`level=${Number(attribute(element, "aria-level")) || Number(tag[1]) || 2}`);
  if (CHECKABLE_ROLES.has(role) || tag === "input" || hasAria) {
    const checked = checkedStateOf(element);
    const word = role === "button" ? "pressed" : "checked";
    if (checked) states.push(checked === "mixed" ? `${word}=mixed` : word);
  }
  if (CONTROL_ROLES.has(role) && (role !== "link" || hasAria) ? isDisabled(element) : stated("disabled")) {
    states.push("disabled");
  }
  const opened = tag === "summary" && /** @type {HTMLDetailsElement} */ (parentOf(element)).open;
  if (opened || stated("expanded")) states.push("expanded");
  if (stated("selected") || (tag === "option" && /** @type {HTMLOptionElement} */ (element).selected)) {
    states.push("selected");
  }
  const current = hasAria ? attribute(element, "aria-current") : null;
  if (current === null ? role === "link" && isCurrentByClass(element) : current !== "false") states.push("current");
  if (stated("invalid")) states.push("invalid");
  const field = tag === "input" || tag === "textarea" ? /** @type {HTMLInputElement} */ (element) : null;
  if (field && typeOfInput(field) === "file") states.push("file");
  if (field?.readOnly || stated("readonly")) states.push("readonly");
  if (field?.value && isPasswordField(field)) states.push("filled");
  const placeholder = field && !field.value ? oneLine(field.placeholder) : "";
  if (placeholder && !saysTheSame(name, placeholder)) states.push(`placeholder=${quote(placeholder)}`);
  if (hasAria) addWidgetStates(states, element, role);
  if (role === "meter" || role === "progressbar") {
    const max = Number(attribute(element, "aria-valuemax") ?? attribute(element, "max"));
    if (max && max !== 100 && attribute(element, "aria-valuetext") === null) states.push(`max=${max}`);
  }
  if (ROVING_ROLES.has(role) && attribute(element, "tabindex") !== null && focusedElementNear(element) === element)
    states.push("active");
  return states;
}

/**
 * The message of an invalid field, where it has no line of its own.
 * @param {Element} field
 */
function undrawnMessageOf(field) {
  const ids = attribute(field, "aria-errormessage") ?? attribute(field, "aria-describedby") ?? "";
  const messages = ids.split(/\s+/).flatMap((id) => elementById(field, id) ?? []);
  return messages.some(isDrawn) ? "" : messages.map(textContentOf).join(" ");
}

/**
 * What the ARIA attributes of composite widgets tell.
 * @param {string[]} states
 * @param {Element} element
 * @param {string} role
 */
function addWidgetStates(states, element, role) {
  const aria = (/** @type {string} */ name) => attribute(element, `aria-${name}`) ?? "";
  /** @type {(state: string, text: string) => unknown} */
  const addText = (state, text) =>
    /\S/.test(text) && states.push(`${state}=${quote(shorten(oneLine(text), LONGEST_STATE))}`);
  if (role === "treeitem" || role === "row") {
    // It tells a closed branch from a leaf.
    if (aria("expanded") === "false") states.push("expanded=false");
    if (Number(aria("level")) > 1) states.push(`level=${Number(aria("level"))}`);
  } else if (role === "columnheader" || role === "rowheader") {
    if (/^(ascending|descending|other)$/.test(aria("sort"))) states.push(`sort=${aria("sort")}`);
  } else if (OPENER_ROLES.has(role)) {
    if (/^(true|menu|listbox|tree|grid)$/.test(aria("haspopup")) && aria("expanded") !== "true")
      states.push("haspopup");
  } else if (role === "listbox" || role === "tree") {
    if (aria("multiselectable") === "true") states.push("multiselectable");
  } else if (RANGE_ROLES.has(role) && tagOf(element) === "input" && !isPasswordField(element)) {
    const text = aria("valuetext");
    if (text !== /** @type {HTMLInputElement} */ (element).value) addText("valuetext", text);
  }
  const active = activeDescendantOf(element);
  if (active && isDrawn(active)) addText("active", nameOf(active, roleOf(active) || "option"));
  if (CONTROL_ROLES.has(role))
    addText("description", (states.includes("invalid") && undrawnMessageOf(element)) || aria("description"));
}

/**
 * What a field holds. Never a password.
 * @param {Element} element
 * @param {string} role
 */
export function valueOf(element, role) {
  const tag = tagOf(element);
  if (tag === "select") return selectedOptionsOf(element).map((option) => oneLine(option.label)).join(", ");
  if (tag === "input" || (tag === "textarea" && !isInputProxy(element))) {
    const field = /** @type {HTMLInputElement} */ (element);
    const type = typeOfInput(field);
    if (type === "file") return oneLine([...(field.files ?? [])].map((file) => file.name).join(", "));
    return VALUELESS_INPUTS.has(type) || isPasswordField(field) ? "" : asLines(field.value);
  }
  const editor = role === "textbox" && editorBehind(element);
  if (editor) return asLines(drawnCode(editor));
  const isRange = RANGE_ROLES.has(role) || isSplitter(element, role);
  return isRange ? oneLine(ariaValueOf(element) ?? attribute(element, "value") ?? "") : "";
}
