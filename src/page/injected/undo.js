// Undo and redo, for a browser that leaves their keys to a menu of its own.
import { doc } from "./dom.js";
import { withPageBuiltins } from "./pristine.js";
import { listen } from "./wire.js";

/** @type {{key?: Event, isDone: boolean} | null} */
let undoWatch = null;

/** @param {Event} event */
function noteUndoEvent(event) {
  if (!undoWatch) return;
  if (event.type === "keydown") undoWatch.key = event;
  else undoWatch.isDone = true;
}

export function watchUndo() {
  for (const type of ["keydown", "beforeinput", "input"]) listen(window, type, noteUndoEvent, true);
  undoWatch = { isDone: false };
}

/**
 * Runs the command if neither the browser nor the page answered the key.
 * @param {{command: "undo" | "redo"}} params
 */
export function completeUndo({ command }) {
  const seen = undoWatch;
  undoWatch = null;
  if (seen?.key && !seen.key.defaultPrevented && !seen.isDone) withPageBuiltins(() => doc.execCommand(command));
}
