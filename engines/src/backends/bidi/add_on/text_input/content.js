// Firefox fires `beforeinput` for an editing command only when an add-on gives it. Cancelling says that it was done.
addEventListener(
  "browser-mcp-insert-text",
  (event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    document.execCommand("insertText", false, /** @type {CustomEvent<string>} */ (event).detail);
  },
  true,
);
