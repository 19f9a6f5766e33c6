// A browser that refuses to submit a form says why in a bubble, which is not part of the page.
import { describeElement } from "./describe.js";
import { focusedElement } from "./focus.js";
import { listen, pathOf } from "./wire.js";

/** In our own words, since each engine has its own. @type {[keyof ValidityState, string][]} */
const VALIDITY_FAULTS = [
  ["valueMissing", "it is required"],
  ["typeMismatch", "its value is not of the kind asked for"],
  ["badInput", "its value is not of the kind asked for"],
  ["patternMismatch", "its value does not fit the pattern"],
  ["tooShort", "its value is too short"],
  ["tooLong", "its value is too long"],
  ["rangeUnderflow", "its value is too low"],
  ["rangeOverflow", "its value is too high"],
  ["stepMismatch", "its value is not on a step"],
];

/** @type {{event: Event, field: HTMLInputElement}[]} */
let invalidFields = [];

export function watchValidation() {
  const note = (/** @type {Event} */ event) => {
    invalidFields[invalidFields.length % 100] = { event, field: /** @type {HTMLInputElement} */ (pathOf(event)[0]) };
  };
  listen(window, "invalid", note, true);
}

/** What the bubble says, once. The browser shows it on the field that it focuses. */
export function takeValidationMessage() {
  const { field } = invalidFields.find((each) => !each.event.defaultPrevented && each.field === focusedElement()) ?? {};
  invalidFields = [];
  if (!field || field.validity.valid) return null;
  const fault = VALIDITY_FAULTS.find(([flag]) => field.validity[flag])?.[1] ?? field.validationMessage;
  return `${describeElement(field)} is invalid: ${fault}`;
}
