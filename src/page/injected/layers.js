// Tells a layer of an element's own widget from a cover. A person presses straight through the first, without knowing
// that it is there, and the widget is built to take the press on it. The second belongs to something else.
import { boxOf } from "./boxes.js";
import {
  attribute,
  closest,
  flatChildrenOf,
  flatParentOf,
  isElement,
  isWithin,
  matches,
  rootOf,
  styleOf,
  tagOf,
  textContentOf,
  unclobbered,
  viewport,
} from "./dom.js";
import { elementAt, isDrawn, isFrame } from "./drawn.js";
import { pressables } from "./probe-link.js";
import { roleOf } from "./roles.js";
import { clippingBoxOf } from "./scroll.js";
import { checkedStateOf, CONTROL_ROLES, isDisabled, isField, typeOfInput } from "./states.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */

/** Nobody notices what is fainter than this. */
const FAINTEST_ALPHA = 0.1;
/** A layer that belongs to one control is at most this many times its size. */
const SNUG_LAYER_RATIO = 4;
const POP_UPS = "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu]";
const BACKDROP_NAMES = /backdrop|scrim|click-?(away|outside)|block(er|-?ui)|loading|mask\b/i;

/** @param {Edges} edges */
const areaWithin = ({ left, top, right, bottom }) => Math.max(0, right - left) * Math.max(0, bottom - top);

/** @type {(a: Edges, b: Edges) => Edges} */
const sharedEdges = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(inner: Edges, outer: Edges) => boolean} */
const liesMostlyIn = (inner, outer) => areaWithin(sharedEdges(inner, outer)) >= 0.8 * areaWithin(inner);
/** @type {(a: Edges, b: Edges) => boolean} */
const coincide = (a, b) => liesMostlyIn(a, b) && liesMostlyIn(b, a);

/** @param {Edges} edges */
export const fillsViewport = ({ left, top, right, bottom }) =>
  right - left >= viewport.innerWidth * 0.9 && bottom - top >= viewport.innerHeight * 0.9;

/** @param {Element} element */
const isWholePage = (element) => /^(html|body)$/.test(tagOf(element));
/** @param {Element} element */
const isPictureTag = (element) => /^(canvas|svg|img|video)$/.test(tagOf(element));
/** @param {Element} element */
const isControlOrField = (element) => CONTROL_ROLES.has(roleOf(element)) || isField(element);
/** @param {Element} element */
export const listensForPress = (element) => pressables.has(element) || attribute(element, "onclick") !== null;
/** @param {Element} element */
const isFadedOut = (element) => !!closest(element, (each) => Number(styleOf(each).opacity) <= FAINTEST_ALPHA);

/** @param {string} colour A computed one. */
const isClearColour = (colour) =>
  colour === "none" || Number(/(?:^rgba\(.*,|\/) *([\d.]+)\)$/.exec(colour)?.[1] ?? 1) <= FAINTEST_ALPHA;

/**
 * Whether its box hides nothing, text aside. What a canvas draws is taken to be part of what lies under it.
 * @param {Element} element
 */
function isSeeThrough(element) {
  if (isFadedOut(element)) return true;
  const { backgroundColor, backgroundImage, backdropFilter, fill, fillOpacity } = styleOf(element);
  if (/^(rect|path|circle|ellipse|polygon)$/.test(tagOf(element)))
    return isClearColour(fill) || Number(fillOpacity) <= FAINTEST_ALPHA;
  const hasBackground = !isClearColour(backgroundColor) || backgroundImage !== "none";
  return !hasBackground && (backdropFilter ?? "none") === "none" && !/^(img|video)$/.test(tagOf(element));
}

/**
 * Whether it says that it is there to keep the pointer away.
 * @param {Element} element
 */
const isMeantToBlock = (element) =>
  isFrame(element) ||
  matches(element, `${POP_UPS}, [role=alert], [role=progressbar], [aria-busy=true]`) ||
  /^(wait|progress|not-allowed)$/.test(styleOf(element).cursor) ||
  BACKDROP_NAMES.test(`${attribute(element, "id")} ${attribute(element, "class")}`);

/**
 * An element, and what lies over it at one point.
 * @typedef {object} Overlap
 * @property {Element} element
 * @property {Element | null} control The element, or the control that it is in.
 * @property {Element} hit
 * @property {Element} widget The nearest that holds both.
 * @property {Element[]} parts `hit` and its ancestors inside the widget.
 * @property {Edges} edges Of as much of `hit` as is not clipped away.
 * @property {boolean} isSnug The layer is not much larger than the element or its control.
 */

/** @param {Overlap} overlap */
const holdsOtherControls = ({ widget, element, hit }) =>
  [...unclobbered(widget).querySelectorAll("a, button, input, select, textarea, [role]")].some(
    (each) =>
      !isWithin(element, each) && !isWithin(each, element) && each !== hit && isControlOrField(each) && isDrawn(each),
  );

/**
 * Whether the element is only the face of a field that lies over it: a styled button under a transparent file input, or
 * a placeholder under a text box.
 * @param {Element} field
 * @param {Overlap} overlap
 */
function isFaceOf(field, overlap) {
  const { element, control, widget, isSnug } = overlap;
  const type = typeOfInput(field);
  const isEditor = /** @type {HTMLElement} */ (field).isContentEditable === true;
  if (!(isField(field) || isEditor) || isDisabled(field) || /^(button|submit|reset|image)$/.test(type)) return false;
  const label = /** @type {HTMLLabelElement | null} */ (closest(element, (each) => tagOf(each) === "label"));
  if (label?.control && !control) return label.control === field;
  if (/^(textbox|searchbox|combobox)$/.test(roleOf(field)) && !isFadedOut(field)) {
    const isInSight = isSeeThrough(field) || styleOf(element).pointerEvents === "none";
    return !control && isInSight && liesMostlyIn(boxOf(element), boxOf(field));
  }
  const isToggle = type === "checkbox" || type === "radio";
  if (!isFadedOut(field) || (isToggle && control && (isField(control) || checkedStateOf(control) === null)))
    return false;
  return isSnug || (!isWholePage(widget) && !holdsOtherControls(overlap));
}

/**
 * Whether something is open above the layer, which is then there to close it at a click elsewhere.
 * @param {Overlap} overlap
 */
function liesUnderPopUp({ widget, element, parts, edges }) {
  const isOther = (/** @type {Element} */ each) => !isWithin(element, each) && !parts.includes(each) && isDrawn(each);
  if ([...unclobbered(widget).querySelectorAll(POP_UPS)].some(isOther)) return true;
  if (tagOf(parts[0]) === "canvas") return false;
  return flatChildrenOf(widget).some((each) => {
    if (!isElement(each) || !/^(absolute|fixed)$/.test(styleOf(each).position)) return false;
    const shared = sharedEdges(boxOf(each), edges);
    const top = areaWithin(shared) && elementAt((shared.left + shared.right) / 2, (shared.top + shared.bottom) / 2);
    return !!top && isWithin(top, each) && isOther(each) && !!textContentOf(each).trim();
  });
}

/**
 * For a layer that is no control.
 * @param {Overlap} overlap
 */
function takesPressesFor(overlap) {
  const { element, control, hit, widget, parts, edges, isSnug } = overlap;
  const isCanvas = tagOf(hit) === "canvas";
  const hasText = !isCanvas && parts.some((part) => textContentOf(part).trim());
  const hidesNothing = parts.every(isSeeThrough);
  if (liesUnderPopUp(overlap)) return false;
  // A floating label, or a placeholder.
  if (control && /^(textbox|searchbox|combobox|spinbutton)$/.test(roleOf(control)))
    return hidesNothing ? isSnug && !fillsViewport(edges) : hasText && liesMostlyIn(edges, boxOf(control));
  if (!hidesNothing || (hasText && !isPictureTag(element))) return false;
  if (isPictureTag(element) && !control && coincide(edges, boxOf(element))) return true;

  const collection = closest(element, (each) => matches(each, "table") || /grid$|^(listbox|tree)$/.test(roleOf(each)));
  if (isCanvas && collection && liesMostlyIn(boxOf(collection), edges) && !fillsViewport(edges)) return true;
  const isOverItsBox = closest(element, (each) => each === widget || coincide(edges, boxOf(each))) !== widget;
  if (!isOverItsBox && (isWholePage(widget) || !liesMostlyIn(edges, boxOf(widget)))) return false;
  if (isCanvas) return !!collection || (!control && !(fillsViewport(edges) && isWholePage(widget)));
  if (fillsViewport(edges)) return false;
  if (control ? /^(option|treeitem)$/.test(roleOf(control)) : collection || !listensForPress(element)) return true;
  // What takes presses itself gets none through a layer, unless the layer is there to pass them on.
  return isSnug && !isWholePage(widget) && [...parts, widget].some(listensForPress) && !holdsOtherControls(overlap);
}

/**
 * Whether a link takes the pointer outside its own box, as a card's title does for the whole card.
 * @param {Element} link
 * @param {Point} point
 */
function isStretchedLink(link, { x, y }) {
  const { left, top, right, bottom } = boxOf(link);
  return matches(link, "a[href]") && (x < left || x > right || y < top || y > bottom);
}

/**
 * Whether a press on `hit` is how a person presses `element` at that point.
 * @param {Element} hit
 * @param {Element} element
 * @param {Point} point
 */
export function isOwnLayer(hit, element, point) {
  const widget = closest(hit, (each) => isWithin(element, each));
  if (!widget || clippingBoxOf(element, point)) return false;
  const control = closest(element, isControlOrField);
  // A control's own pseudo-element lies over its text, and a picture may leave the pointer to the box around it.
  if (hit === widget)
    return hit === control || (isPictureTag(element) && styleOf(element).pointerEvents === "none" && !isWholePage(hit));

  const parts = [];
  /** @type {Edges} */
  let edges = boxOf(hit);
  for (let each = hit; each !== widget; each = /** @type {Element} */ (flatParentOf(each))) parts.push(each);
  for (const each of [...parts, widget])
    if (styleOf(each).overflow !== "visible" && !isWholePage(each)) edges = sharedEdges(edges, boxOf(each));
  const isStackedCanvas = tagOf(hit) === "canvas" && tagOf(element) === "canvas" && coincide(edges, boxOf(element));
  const floats = (/** @type {Element} */ part) =>
    styleOf(part).position === "fixed" || (styleOf(part).position === "sticky" && tagOf(hit) !== "canvas");
  if (parts.some(isMeantToBlock) || (parts.some(floats) && !isStackedCanvas)) return false;

  const stack = rootOf(element).elementsFromPoint(point.x, point.y);
  const depth = stack.findIndex((each) => isWithin(each, element));
  const between = stack.slice(0, Math.max(depth, 0)).filter((each) => !isWithin(hit, each) && !isWithin(element, each));
  if (between.some((each) => !isSeeThrough(each) || isControlOrField(each) || isMeantToBlock(each))) return false;

  if (!control && !isWholePage(widget) && isStretchedLink(hit, point)) return !listensForPress(element);

  const isSnug = areaWithin(edges) <= SNUG_LAYER_RATIO * areaWithin(boxOf(control ?? element));
  const overlap = { element, control, hit, widget, parts, edges, isSnug };
  const taker = parts.find((part) => isControlOrField(part) || /** @type {HTMLLabelElement} */ (part).control);
  if (taker) return isFaceOf(taker, overlap);
  return isStackedCanvas || takesPressesFor(overlap);
}
