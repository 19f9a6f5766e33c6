// Paste and copy, as events. Editors take pasted text as it is, and copy all that is selected, drawn or not.
// The system's clipboard is not touched.
import { tagOf } from "./dom.js";
import { contentOf } from "./fields.js";
import { focusedElement, hasFocus } from "./focus.js";
import { withPageBuiltins } from "./pristine.js";
import { dispatch } from "./wire.js";

/**
 * @param {"paste" | "copy"} type
 * @param {string} text
 * @returns {string | null} What is on the event's clipboard afterwards, if the page handled it.
 */
function sendClipboardEvent(type, text) {
  const init = { clipboardData: new DataTransfer(), bubbles: true, cancelable: true, composed: true };
  const event = new ClipboardEvent(type, init);
  // Firefox gives the event a transfer of its own.
  const data = event.clipboardData;
  if (text) data?.setData("text/plain", text);
  const handled = !withPageBuiltins(() => dispatch(/** @type {Element} */ (focusedElement()), event));
  return handled ? (data?.getData("text/plain") ?? "") : null;
}

/**
 * @param {Element} editor
 * @param {{text: string}} params
 * @returns {boolean} Whether the editor handled it.
 */
export const pasteInto = (editor, { text }) => hasFocus(editor) && sendClipboardEvent("paste", text) !== null;

/**
 * The editor's selection, or null if it gives none.
 * @param {Element} editor
 */
export function copyFrom(editor) {
  if (!hasFocus(editor)) return null;
  let text = sendClipboardEvent("copy", "");
  // Some editors put their selection in the input proxy, for the browser to copy.
  if (text === null && tagOf(editor) === "textarea") {
    const { value, selectionStart, selectionEnd } = /** @type {HTMLTextAreaElement} */ (editor);
    text = value.slice(selectionStart, selectionEnd);
  }
  if (!text) return null;
  // With nothing to select, editors copy the caret's line with its end.
  return /^\r?\n$/.test(text) && !contentOf(editor).includes("\n") ? "" : text;
}
