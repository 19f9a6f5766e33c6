// A canvas's fallback content has no place on the screen. People work its controls with the keyboard.
import { describeElement } from "./describe.js";
import { setOf } from "./dom.js";
import { canvasAround, isDrawn } from "./drawn.js";
import { giveFocus } from "./focus.js";
import { failure } from "./outcome.js";
import { roleOf } from "./roles.js";

const ROLES_WORKED_BY_ENTER = setOf("button link menuitem menuitemcheckbox menuitemradio option tab treeitem");
const ROLES_WORKED_BY_SPACE = setOf("checkbox radio switch");

/** @param {Element} element */
export function requireOutsideCanvas(element) {
  const canvas = canvasAround(element);
  if (!canvas || !isDrawn(element)) return;
  throw failure(
    `${describeElement(element)} is fallback content of ${describeElement(canvas)}, so the page does not say where it ` +
      "is drawn. Find the place in a screenshot, and aim at the canvas with x and y.",
  );
}

/**
 * Focuses a fallback control, and gives the key that stands for a click on it. Null for anything else.
 * @param {Element} element
 */
export function focusFallback(element) {
  const role = canvasAround(element) ? roleOf(element) : "";
  const key = ROLES_WORKED_BY_ENTER.has(role) ? "Enter" : ROLES_WORKED_BY_SPACE.has(role) ? "Space" : "";
  return key && giveFocus(element) ? { key, what: describeElement(element) } : null;
}
