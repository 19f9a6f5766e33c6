// Fills a field with a value from the vault. The server has checked the frame's origin in this same call.
import { describeElement } from "./describe.js";
import { doc, tagOf } from "./dom.js";
import { controlFor, fireValueEvent, setValue } from "./fields.js";
import { focusedElement } from "./focus.js";
import { treatAsPassword } from "./names.js";
import { failure, notYet } from "./outcome.js";
import { withPageBuiltins } from "./pristine.js";
import { handleOf } from "./refs.js";

/**
 * @param {Element} element
 * @param {boolean} isPassword
 */
function requireField(element, isPassword) {
  const field = /** @type {HTMLInputElement | null} */ (controlFor(element, (each) => tagOf(each) === "input"));
  if (field && (isPassword ? /^password$/ : /^(text|email|tel|number)$/).test(field.type)) return field;
  const rule = isPassword
    ? "A password goes only into a password field"
    : "A user name goes only into a one-line text or e-mail field";
  throw failure(`${rule}, which ${describeElement(element)} is not.`);
}

/**
 * @param {Element} element
 * @param {{isPassword: boolean}} params
 */
export const findLoginField = (element, { isPassword }) => handleOf(requireField(element, isPassword));

/**
 * @param {Element} element
 * @param {{isPassword: boolean, value: string}} params
 */
export function fillLoginField(element, { isPassword, value }) {
  // On getting the focus the field may have changed its type, or stopped being read-only.
  const field = requireField(element, isPassword);
  if (field.readOnly) throw notYet("it is read-only");
  treatAsPassword(field);
  field.select();
  // An editing command gives a trusted `input`, and unlike keys it can't reach a document that comes after this one.
  const typed = focusedElement() === field && withPageBuiltins(() => doc.execCommand("insertText", false, value));
  if (typed) fireValueEvent(field, "change");
  else setValue(field, { value });
  return describeElement(field);
}
