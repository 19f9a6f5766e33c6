// Terminals and some code editors draw their own text, and take keys through a field that nobody sees: an input proxy.
// Its value and selection are not the editor's.
import { attribute, closest, flatParentOf, getterOf, styleOf, tagOf } from "./dom.js";

const WIDEST_PROXY = 12;

const outerWidthOf = getterOf(HTMLElement, "offsetWidth");
const isHtml = Object.prototype.isPrototypeOf.bind(HTMLElement.prototype);

/** @param {Element | null} element */
const isTinyOrBehind = (element) =>
  !!element && isHtml(element) && (outerWidthOf(element) <= WIDEST_PROXY || Number(styleOf(element).zIndex) < 0);

/** @param {Element} element */
export const hasEditContext = (element) =>
  tagOf(element) !== "form" && !!(/** @type {{editContext?: object}} */ (element).editContext);

/** @param {Element} element */
export function isInputProxy(element) {
  if (tagOf(element) !== "textarea") return hasEditContext(element);
  if (styleOf(element).position !== "absolute") return false;
  const parent = flatParentOf(element);
  return isTinyOrBehind(element) || (!!parent && styleOf(parent).overflowX === "hidden" && isTinyOrBehind(parent));
}

/**
 * The box in which the editor draws its text.
 * @param {Element} proxy
 */
export const editorOf = (proxy) =>
  closest(proxy, (each) => tagOf(each) !== "textarea" && !isTinyOrBehind(each)) ?? proxy;

/** @param {Element} proxy */
export const isTerminal = (proxy) =>
  /terminal|xterm/i.test([attribute(proxy, "aria-label"), attribute(proxy, "class")].join());
