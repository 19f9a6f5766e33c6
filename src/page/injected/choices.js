// Lists of options, which are chosen from and not typed into.
import { describeElement } from "./describe.js";
import { attribute, matches, tagOf } from "./dom.js";
import { controlFor } from "./fields.js";
import { requireUsable } from "./focus.js";
import { failure, notYet, oneLine, quote } from "./outcome.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { selectedOptionsOf } from "./names.js";

const MOST_LISTED_OPTIONS = 20;

/**
 * @param {HTMLSelectElement} select
 * @param {string} wanted
 */
function findOption(select, wanted) {
  const options = [...select.options].filter((option) => !option.hidden);
  const label = (/** @type {HTMLOptionElement} */ option) => oneLine(option.label);
  const list = (/** @type {HTMLOptionElement[]} */ some) =>
    some
      .slice(0, MOST_LISTED_OPTIONS)
      .map((option) => `${quote(label(option))} (value ${quote(option.value)})`)
      .join(", ");
  const lower = oneLine(wanted).toLowerCase();
  let found = options.filter((option) => option.value === wanted || label(option) === oneLine(wanted));
  if (!found.length)
    found = options.filter((option) => option.value.toLowerCase() === lower || label(option).toLowerCase() === lower);
  if (!found.length) throw notYet(`it has no option ${quote(wanted)}. It has ${list(options) || "none"}`);
  if (found.some((option) => option.value !== found[0].value)) {
    throw failure(`${quote(wanted)} is ambiguous: it fits ${list(found)}. Give a value or label that only one has.`);
  }
  if (matches(found[0], ":disabled"))
    throw failure(`The option ${quote(label(found[0]))} is disabled. Choose another.`);
  return found[0];
}

/**
 * The list that an element stands for. A handle only for a native `select`: other lists are worked by clicking.
 * @param {Element} element
 * @param {{values: string[]}} params
 */
export function findSelect(element, { values }) {
  const role = roleOf(element);
  const custom =
    tagOf(element) !== "select" && (role === "combobox" || role === "listbox" || attribute(element, "aria-haspopup"));
  const open = role === "listbox" || attribute(element, "aria-expanded") === "true";
  if (custom) return { what: describeElement(element), open };
  const select = /** @type {HTMLSelectElement | null} */ (controlFor(element, (each) => tagOf(each) === "select"));
  if (!select) throw failure(`${describeElement(element)} is not a list of options. Click it, then click the option.`);
  requireUsable(select);
  if (values.length !== 1 && !select.multiple) throw failure(`${describeElement(select)} takes exactly one value.`);
  const labels = [...new Set(values.map((value) => findOption(select, value)))].sort((a, b) => a.index - b.index);
  return {
    what: describeElement(select),
    handle: handleOf(select),
    indexes: labels.map((option) => option.index),
    labels: labels.map((option) => oneLine(option.label)),
  };
}

/** @param {Element} select */
export const chosenIndexes = (select) => selectedOptionsOf(select).map((option) => option.index);
