/* exported insertText */

/**
 * Replaces the selection with `text`: through the add-on where it runs, or else with no trusted `beforeinput`.
 * @param {string} text
 */
function insertText(text) {
  const isLeftToUs = dispatchEvent(new CustomEvent("browser-mcp-insert-text", { detail: text, cancelable: true }));
  if (isLeftToUs) document.execCommand("insertText", false, text);
  return "";
}
