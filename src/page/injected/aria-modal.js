// A dialog with `aria-modal` hides the page behind it. Nothing but the layout tells whether it is open, and what else
// is in front: libraries leave closed dialogs in the page, and put a dialog's lists and toasts outside it.
import { boxOf } from "./boxes.js";
import {
  attribute,
  closest,
  doc,
  flatChildrenOf,
  flatParentOf,
  isElement,
  isWithin,
  matches,
  rootOf,
  shadowRootOf,
  styleOf,
  tagOf,
  textContentOf,
  unclobbered,
  viewport,
} from "./dom.js";
import { elementAt, isDrawn, openModal } from "./drawn.js";

const ARIA_MODAL = "[aria-modal=true]";
/** How far from the viewport's edges its corners are tried, which is clear of any scroll bar. */
const CORNER_INSET = 24;
/** One of these that fills the viewport is the page itself, such as a map. */
const CONTENT_TAGS = /^(canvas|iframe|img|video)$/;

/**
 * The level at which an element is stacked as a whole, or null if its descendants are stacked on their own.
 * @param {Element} element
 */
function readStackLevel(element) {
  if (attribute(element, "popover") !== null && matches(element, ":popover-open")) return Infinity;
  const { zIndex, position, transform, opacity, isolation, filter, contain } = styleOf(element);
  const parent = flatParentOf(element);
  if (zIndex !== "auto" && (position !== "static" || (parent && /flex|grid/.test(styleOf(parent).display))))
    return Number(zIndex);
  const isGrouped = transform !== "none" || opacity !== "1" || isolation === "isolate" || filter !== "none";
  return isGrouped || position === "fixed" || position === "sticky" || /strict|content|paint|layout/.test(contain)
    ? 0
    : null;
}

/** @type {Map<Element, number | null>} */
const stackLevels = new Map();

/** @param {Element} element */
function stackLevelOf(element) {
  if (!stackLevels.has(element)) stackLevels.set(element, readStackLevel(element));
  return stackLevels.get(element) ?? null;
}

/** An element's ancestors, the outermost first, and itself. @param {Element} element */
function lineageOf(element) {
  const lineage = [];
  for (let each = /** @type {Element | null} */ (element); each; each = flatParentOf(each)) lineage.push(each);
  return lineage.reverse();
}

/**
 * Whether one positioned element is painted over another. An element is over its ancestors.
 * @param {Element} element
 * @param {Element} other
 */
function isPaintedOver(element, other) {
  const [own, others] = [lineageOf(element), lineageOf(other)];
  const fork = own.findIndex((each, depth) => each !== others[depth]);
  if (fork < 0 || fork === others.length) return fork >= 0;
  const [level, otherLevel] = [own, others].map((lineage) => {
    const levels = lineage.slice(fork).map(stackLevelOf);
    return levels.includes(Infinity) ? Infinity : (levels.find((each) => each !== null) ?? 0);
  });
  if (level !== otherLevel) return level > otherLevel;
  const siblings = flatChildrenOf(own[fork - 1]);
  return siblings.indexOf(own[fork]) > siblings.indexOf(others[fork]);
}

/**
 * The dialog and all that is painted over it, in the document's order.
 * @param {Element} dialog
 * @param {Element | undefined} backdrop All that it holds is in front, if it holds the dialog.
 */
function layersFrom(dialog, backdrop) {
  const lineage = new Set(lineageOf(dialog));
  const holder = backdrop && lineage.has(backdrop) ? backdrop : null;
  // The dialog may be a plain box around the layer that shows it.
  const isLayered = [...lineage].some((each) => stackLevelOf(each) !== null);
  const layer =
    (!isLayered &&
      flatChildrenOf(dialog)
        .filter(isElement)
        .findLast((each) => stackLevelOf(each) !== null)) ||
    dialog;
  const layers = [];
  /** @type {Element[]} */
  const waiting = [doc.documentElement];
  for (let element = waiting.pop(); element; element = waiting.pop()) {
    if (!lineage.has(element)) {
      const { display, position } = styleOf(element);
      if (display === "none") continue;
      const isBeside =
        holder && lineage.has(/** @type {Element} */ (flatParentOf(element))) && isWithin(element, holder);
      const floats =
        position === "fixed" || position === "absolute" || (position !== "static" && stackLevelOf(element));
      if (isBeside || (floats && isPaintedOver(element, layer))) {
        layers.push(element);
        continue;
      }
    }
    if (element === dialog) layers.push(dialog);
    else for (const child of flatChildrenOf(element).reverse()) if (isElement(child)) waiting.push(child);
  }
  return layers;
}

/** @param {Element} dialog */
function mayBeOpen(dialog) {
  const isFadedOut = (/** @type {Element} */ each) =>
    styleOf(each).opacity === "0" &&
    !unclobbered(each)
      .getAnimations()
      .some(({ playState }) => playState === "running");
  if (attribute(dialog, "aria-hidden") === "true" || !isDrawn(dialog)) return false;
  return !closest(dialog, (each) => attribute(each, "inert") !== null || isFadedOut(each));
}

/**
 * What is topmost in the middle of the part of an element that is in view.
 * @param {Element} element
 */
function topmostOver(element) {
  const box = boxOf(element);
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, viewport.innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, viewport.innerHeight)];
  return right - left > 1 && bottom - top > 1 ? elementAt((left + right) / 2, (top + bottom) / 2) : null;
}

/** The topmost elements at the points of a grid. @type {(xs: number[], ys: number[]) => Element[]} */
const elementsAcross = (xs, ys) => xs.flatMap((x) => ys.flatMap((y) => elementAt(x, y) ?? []));

/** @param {Element} element */
const isFloating = (element) => /fixed|absolute/.test(styleOf(element).position);

/**
 * Whether a box lays out other text beside a dialog, as an application's shell does and an overlay doesn't.
 * @param {Element} box
 * @param {Element} dialog
 */
function holdsPageBeside(box, dialog) {
  const isPageText = (/** @type {Node} */ node) =>
    isElement(node) && !isFloating(node) && isDrawn(node) && /\p{L}/u.test(textContentOf(node));
  const lineage = lineageOf(dialog);
  const between = lineage.includes(box) ? lineage.slice(lineage.indexOf(box), -1) : [];
  return between.some((each, depth) =>
    flatChildrenOf(each).some((child) => child !== (between[depth + 1] ?? dialog) && isPageText(child)),
  );
}

/**
 * Whether an element is in a box that lies over the page, and doesn't hold the page.
 * @param {Element} element
 * @param {Element} dialog
 */
function isInOverlay(element, dialog) {
  const overlay = closest(element, isFloating);
  return !!overlay && !holdsPageBeside(overlay, dialog);
}

/**
 * @param {Element} element
 * @param {Element} dialog
 */
function isBackdropOf(element, dialog) {
  const { width, height } = boxOf(element);
  if (width < viewport.innerWidth * 0.9 || height < viewport.innerHeight * 0.9) return false;
  if (CONTENT_TAGS.test(tagOf(element)) || !isInOverlay(element, dialog)) return false;
  return isWithin(dialog, element) || !/\S/.test(textContentOf(element));
}

/**
 * The topmost open `aria-modal` dialog, with what is painted over it. A bar at the edge that leaves the page free
 * to use, as many cookie notices do, is no such dialog whatever it claims.
 * @returns {Element[] | null}
 */
export function ariaModalLayers() {
  stackLevels.clear();
  const dialogs = new Set(doc.querySelectorAll(ARIA_MODAL));
  const [width, height] = [viewport.innerWidth, viewport.innerHeight];
  // A web component keeps its dialog in a shadow root, with its backdrop.
  const corner = elementAt(0, 0);
  for (const each of corner ? lineageOf(corner) : []) {
    const root = rootOf(each) === document ? shadowRootOf(each) : rootOf(each);
    for (const dialog of root?.querySelectorAll(ARIA_MODAL) ?? []) dialogs.add(dialog);
  }
  const open = [...dialogs].filter(mayBeOpen).sort((a, b) => (isPaintedOver(a, b) ? -1 : 1));
  if (!open.length) return null;

  const middle = elementAt(width / 2, height / 2);
  const corners = elementsAcross([CORNER_INSET, width - CORNER_INSET], [CORNER_INSET, height - CORNER_INSET]);
  for (const dialog of open) {
    const own = topmostOver(dialog);
    const isInDialog = (/** @type {Element | null} */ hit) => !!hit && isWithin(hit, dialog);
    const isReached = [own, middle, ...corners].some(isInDialog);
    if (!own && !isReached) continue;
    const isOwn = (/** @type {Element | null} */ hit) => !!hit && isInDialog(hit) && isInOverlay(hit, dialog);
    const backdrops = corners.filter((hit) => isBackdropOf(hit, dialog));
    const isModal = isOwn(middle) || styleOf(doc.body ?? dialog).pointerEvents === "none";
    if (!isModal && corners.filter((hit) => backdrops.includes(hit) || isOwn(hit)).length < 3) continue;
    const layers = layersFrom(dialog, backdrops[0]);
    const isInLayers = (/** @type {Element | null} */ hit) => !!hit && layers.some((layer) => isWithin(hit, layer));
    // A page's fixed background fills the corners too, but the page shows in front of it.
    const isCovered = (/** @type {Element} */ hit) => isInLayers(hit) || isBackdropOf(hit, dialog);
    if (!isModal && !elementsAcross([width / 4, width / 2, width * 0.75], [height / 4, height / 2]).every(isCovered))
      continue;
    if (isReached || isInLayers(own)) return layers;
  }
  return null;
}

/** The parts of the document that no modal dialog hides. */
export function frontRoots() {
  const modal = openModal();
  if (modal) return [modal];
  return doc.documentElement ? (ariaModalLayers() ?? [doc.documentElement]) : [];
}
