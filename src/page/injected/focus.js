// The keyboard focus, through shadow roots.
import { requireNoOverlay, requireNotInert } from "./aim.js";
import { getterOf, isWithin, shadowRootOf, tagOf } from "./dom.js";
import { isDrawn, isFrame } from "./drawn.js";
import { notYet } from "./outcome.js";
import { withPageBuiltins } from "./pristine.js";
import { handleOf } from "./refs.js";
import { isDisabled } from "./states.js";

const focusedInDocument = getterOf(Document, "activeElement");

export function focusedElement() {
  let element = focusedInDocument(document);
  for (let inner = element; inner; inner = shadowRootOf(inner)?.activeElement) element = inner;
  return /** @type {Element | null} */ (element);
}

/** The frame that holds the focus, if one does. */
export function focusedFrame() {
  const element = focusedElement();
  return element && isFrame(element) ? handleOf(element) : null;
}

/** @param {Element} element */
export function requireUsable(element) {
  if (!isDrawn(element)) throw notYet("it is hidden");
  if (isDisabled(element)) throw notYet("it is disabled");
  requireNotInert(element);
  if (focusedElement() !== element) requireNoOverlay(element);
}

/**
 * @param {Element} element
 * @returns {boolean} Whether it, or something in it, has the focus now.
 */
export function giveFocus(element) {
  requireUsable(element);
  const { focus } = (element.namespaceURI?.endsWith("svg") ? SVGElement : HTMLElement).prototype;
  withPageBuiltins(focus.bind(element));
  return hasFocus(element);
}

/** @param {Element} element */
export function hasFocus(element) {
  const focused = focusedElement();
  return tagOf(element) === "body" || tagOf(element) === "html" || (!!focused && isWithin(focused, element));
}
