// Windows of the browser's own that stop the page.
import { apply, hook } from "./hook.js";
import { beginWork, endWork } from "./work.js";

const reject = Promise.reject.bind(Promise);
const NativeException = DOMException;

/** Firefox runs other tasks while a dialog is on its way, so the page would look quiet before the dialog is reported. */
export function trackDialogs() {
  for (const name of ["alert", "confirm", "prompt"]) {
    hook(window, name, (original, receiver, args) => {
      const work = beginWork("dialog", 0, 0);
      try {
        return apply(original, receiver, args);
      } finally {
        endWork(work);
      }
    });
  }
}

/** No protocol can close these. */
export function preventPrompts() {
  hook(window, "print", () => {});
  // Firefox and WebKit ask with a menu.
  for (const name of ["read", "readText"]) {
    hook(window.Clipboard?.prototype, name, () => reject(new NativeException("Permission denied.", "NotAllowedError")));
  }
}
