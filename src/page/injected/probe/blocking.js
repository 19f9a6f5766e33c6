// Firefox runs other tasks while a script waits in one of these calls, so the page would look quiet in the midst of it.
import { apply, hook } from "./hook.js";
import { beginWork, endWork } from "./work.js";

/**
 * @param {object} owner
 * @param {string} name
 */
function holdDuring(owner, name) {
  hook(owner, name, (original, receiver, args) => {
    const work = beginWork(name, 0, 0);
    try {
      return apply(original, receiver, args);
    } finally {
      endWork(work);
    }
  });
}

export function trackBlockingCalls() {
  for (const name of ["alert", "confirm", "prompt", "open"]) holdDuring(window, name);
  holdDuring(XMLHttpRequest.prototype, "send");
}
