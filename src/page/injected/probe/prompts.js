// Windows of the browser's own that stop the page, and that no protocol can close.
import { hook } from "./hook.js";

const reject = Promise.reject.bind(Promise);
const NativeException = DOMException;

export function preventPrompts() {
  hook(window, "print", () => {});
  // Firefox and WebKit ask with a menu.
  for (const name of ["read", "readText"]) {
    hook(window.Clipboard?.prototype, name, () => reject(new NativeException("Permission denied.", "NotAllowedError")));
  }
}
