// What a control's line says besides its role and name.
import { attribute, closest, matches, parentOf, setOf, tagOf } from "./dom.js";
import { drawnCode, editorBehind } from "./editors.js";
import { ariaValueOf, isPasswordField, selectedOptionsOf } from "./names.js";
import { capped, oneLine, quote, shorten } from "./outcome.js";
import { inputTypeOf, RANGE_ROLES } from "./roles.js";
import { isInputProxy } from "./input-proxy.js";
import { asLines } from "./spacing.js";

export const CONTROL_ROLES = setOf(`button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option
  radio scrollbar searchbox slider spinbutton switch tab textbox treeitem`);
const CHECKABLE_ROLES = new Set(["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"]);
const VALUELESS_INPUTS = new Set(["button", "submit", "reset", "image", "checkbox", "radio"]);
const LONGEST_URL = 200;

/**
 * Empty for what is not an `input`.
 * @param {Element} element
 */
export const typeOfInput = (element) => (tagOf(element) === "input" ? inputTypeOf(element) : "");

/** @param {Element} element */
export const isField = (element) => /^(input|textarea|select)$/.test(tagOf(element));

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
  if (hasAria && (attribute(element, "aria-current") ?? "false") !== "false") states.push("current");
  if (stated("invalid")) states.push("invalid");
  const field = tag === "input" || tag === "textarea" ? /** @type {HTMLInputElement} */ (element) : null;
  if (field && typeOfInput(field) === "file") states.push("file");
  if (field?.readOnly || stated("readonly")) states.push("readonly");
  if (field?.value && isPasswordField(field)) states.push("filled");
  const placeholder = field && !field.value ? oneLine(field.placeholder) : "";
  if (placeholder && placeholder !== name) states.push(`placeholder=${quote(placeholder)}`);
  return states;
}

/**
 * What a field holds, or where a link leads. Never a password.
 * @param {Element} element
 * @param {string} role
 */
export function valueOf(element, role) {
  const tag = tagOf(element);
  if (role === "link") {
    const url = oneLine(attribute(element, "href") ?? "");
    return url === "#" || /^(javascript|data|blob):/i.test(url) ? "" : shorten(url, capped(LONGEST_URL));
  }
  if (tag === "select") return selectedOptionsOf(element).map((option) => oneLine(option.label)).join(", ");
  if (tag === "input" || (tag === "textarea" && !isInputProxy(element))) {
    const field = /** @type {HTMLInputElement} */ (element);
    const type = typeOfInput(field);
    if (type === "file") return oneLine([...(field.files ?? [])].map((file) => file.name).join(", "));
    return VALUELESS_INPUTS.has(type) || isPasswordField(field) ? "" : asLines(field.value);
  }
  const editor = role === "textbox" && editorBehind(element);
  if (editor) return asLines(drawnCode(editor));
  return RANGE_ROLES.has(role) ? oneLine(ariaValueOf(element) ?? attribute(element, "value") ?? "") : "";
}
