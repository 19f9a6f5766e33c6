// Sets controls whose keys differ by engine and locale. Arrow keys have the browser fire its own `input` and `change`,
// and the value is put right before the page hears of it. Where no key does that, the events are ours.
import { matches, rootOf, styleOf, tagOf } from "./dom.js";
import { fireValueEvent, putValue } from "./fields.js";
import { focusedElement, giveFocus } from "./focus.js";
import { withPristineBuiltins } from "./pristine.js";
import { typeOfInput } from "./states.js";
import { listen } from "./wire.js";

/** If the server never comes back, a person at the window gets their keys again after this long. */
const CHANGE_LIFE_MS = 10000;

/**
 * @typedef {object} Change
 * @property {Element} control
 * @property {() => void} apply Gives the control its new value, with no event.
 * @property {string[]} [keys] Hidden from the page, which might act on them itself. It gets only the events that
 *   follow the last one.
 * @property {() => void} [beforeKeys] Leaves the control where the keys lead to its new value.
 */

/** @type {(Change & {until: number, pressed: number, fired: Set<string>}) | null} */
let pendingChange = null;

/** @param {KeyboardEvent} event */
function interceptChangeEvent(event) {
  const change = pendingChange;
  if (!change || !event.isTrusted || Date.now() > change.until) return;
  withPristineBuiltins(() => {
    const { control, keys = [], fired } = change;
    if (event.target !== control && focusedElement() !== control) return;
    if (event.type === "keydown") {
      if (event.key !== keys[change.pressed]) return;
      event.stopImmediatePropagation();
      if (!change.pressed++) change.beforeKeys?.();
    } else if (change.pressed && change.pressed < keys.length) event.stopImmediatePropagation();
    else if (event.type !== "keyup") {
      if (!fired.size) change.apply();
      fired.add(event.type);
    }
  });
}

/** @param {Change} change */
export function watchChange(change) {
  // `change` does not leave a shadow root.
  for (const type of ["keydown", "keyup", "input", "change"]) {
    for (const scope of [window, rootOf(change.control)]) listen(scope, type, interceptChangeEvent, true);
  }
  pendingChange = { ...change, until: Date.now() + CHANGE_LIFE_MS, pressed: 0, fired: new Set() };
}

/** Whether the keys have had the browser tell the page of the new value. */
export const wasChangeHeard = () => !!pendingChange?.fired.size;

export function forgetChange() {
  pendingChange = null;
}

/**
 * @param {HTMLSelectElement} select
 * @param {number[]} indexes
 * @returns {Change}
 */
function changeOfSelect(select, indexes) {
  const apply = () => {
    for (const option of select.options) option.selected = indexes.includes(option.index);
  };
  const usable = [...select.options].filter(
    (option) => !matches(option, ":disabled") && !option.hidden && styleOf(option).display !== "none",
  );
  const other = usable.find((option) => option.index !== indexes[0]);
  const keyOpensList = navigator.platform.startsWith("Mac") || styleOf(select).appearance === "base-select";
  if (!other || select.multiple || keyOpensList) return { control: select, apply };
  const keys = [other.index < indexes[0] ? "ArrowDown" : "ArrowUp"];
  const neighbours = usable.filter((option) => option.index < indexes[0]);
  const start = neighbours.at(-1) ?? other;
  return { control: select, apply, keys, beforeKeys: () => void (select.selectedIndex = start.index) };
}

/**
 * @param {HTMLInputElement} control
 * @param {string} value
 * @returns {Change}
 */
function changeOfInput(control, value) {
  // Chromium fires no `change` for a value that a script has set, even to what it was.
  const apply = () => void ((control.value !== value || !value) && putValue(control, value));
  if (typeOfInput(control) === "color") return { control, apply };
  if (!value) return { control, apply, keys: ["Backspace"] };
  return { control, apply, keys: ["ArrowDown", "ArrowUp"], beforeKeys: apply };
}

/**
 * @param {Element} control
 * @param {{value: string, indexes: number[]}} params `indexes` for a `select`.
 * @returns {string[]} The keys to press, if any will do.
 */
export function beginChange(control, { value, indexes }) {
  const select = tagOf(control) === "select" && /** @type {HTMLSelectElement} */ (control);
  if (select) giveFocus(select);
  const input = /** @type {HTMLInputElement} */ (control);
  const change = select ? changeOfSelect(select, indexes) : changeOfInput(input, value);
  watchChange(change);
  return (focusedElement() === control && change.keys) || [];
}

/**
 * Does what the keys left undone.
 * @returns {boolean} Whether the keys had made the change.
 */
export function completeChange() {
  const change = pendingChange;
  pendingChange = null;
  if (!change) return true;
  if (!change.fired.size) change.apply();
  if (!change.fired.has("input")) fireValueEvent(change.control, "input");
  if (!change.fired.has("change")) fireValueEvent(change.control, "change");
  return change.fired.size > 0;
}
