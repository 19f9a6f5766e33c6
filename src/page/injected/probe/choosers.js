// Tells the agent which file input a script is about to open the chooser of.
import { getterOf, isConnected } from "../dom.js";
import { pointAt, send, sendNode, wire } from "../wire.js";
import { apply, hook } from "./hook.js";

const typeOfChooser = getterOf(HTMLInputElement, "type");
let staysShut = false;

export const keepChooserShut = () => void (staysShut = true);

/** @param {HTMLInputElement} input */
function mayOpenChooser(input) {
  staysShut = false;
  if (!wire.node || typeOfChooser(input) !== "file") return true;
  if (isConnected(input)) {
    pointAt(input);
    send("chooser");
  } else {
    sendNode(wire.node, "detached chooser", input);
  }
  return !staysShut;
}

export function trackChoosers() {
  for (const name of ["click", "showPicker", "dispatchEvent"]) {
    // Inputs alone get the hook, and still reach what a page later puts on the prototypes above.
    const above = name === "showPicker" ? null : HTMLElement.prototype;
    hook(HTMLInputElement.prototype, name, (original, input, args) => {
      const opens = name !== "dispatchEvent" || args[0]?.type === "click";
      if (opens && !mayOpenChooser(input)) return undefined;
      return apply(/** @type {any} */ (above)?.[name] ?? original, input, args);
    });
  }
}
