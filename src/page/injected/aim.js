// Finds a point at which a press really reaches an element.
import { boxOfArea, imageOfArea } from "./image-map.js";
import { describeCover, describeElement } from "./describe.js";
import { asDrawn, boxOf, missedZoomOf, rangeIn, reportedBoxesOf } from "./boxes.js";
import {
  closest,
  doc,
  flatChildrenOf,
  flatParentOf,
  isElement,
  isWithin,
  styleOf,
  tagOf,
  unclobbered,
  viewport,
} from "./dom.js";
import { elementAt, isDrawn, isInert, openModal } from "./drawn.js";
import { fillsViewport, isOwnLayer, listensForPress } from "./layers.js";
import { labelsOf } from "./names.js";
import { completeOffset, ownPixelsOf, pixelsAround } from "./offset.js";
import { coveredBy, failure, hints, notYet } from "./outcome.js";
import { scriptsAreTicking } from "./probe-link.js";
import { roleOf } from "./roles.js";
import { clippingBoxOf, revealPoint } from "./scroll.js";
import { CONTROL_ROLES, isDisabled, isField, typeOfInput } from "./states.js";
import { nextWheelTurns } from "./wheel.js";

/**
 * @typedef {object} Needs
 * @property {boolean} enabled
 * @property {boolean} still
 * @property {import("./offset.js").Offset | null} [offset] Without it, any point of the element will do.
 * @property {boolean} [mayTurnWheel]
 */

/**
 * @typedef {object} Aim
 * @property {Point} point
 * @property {Element} surface What is to get the pointer.
 * @property {boolean} scrolled
 * @property {boolean} [isLayer] The surface is a layer of the element's widget, which lies over it.
 * @property {Point} [offset]
 * @property {Point[]} [wheel] The element is out of sight, and these turns of the wheel at `point` come first.
 */

/** Where in the view to put a target, in turn, to get it out from under a sticky header or footer. */
const VIEW_HEIGHTS = [0.5, 0.9, 0.1, 0.7, 0.3, 0.98, 0.02];
/** Where in a box to try, the middle first. */
const BOX_FRACTIONS = [0.5, 0.25, 0.75, 0.06, 0.94];
const MOST_BOXES = 8;
/** A box that has not moved for this long, about two frames, is still. */
const STILL_MS = 30;
/** What never stops moving is pressed on the move after this long; the guard catches a miss. */
const LONGEST_MOVE_MS = 1500;
/** A check after a longer pause than this belongs to another action. */
const LONGEST_PAUSE_MS = 10000;

/** Not kept by element, since a page may replace it between checks. */
let lastCheck = { box: "", since: 0, movingSince: 0 };

/** @param {Element} element */
export const isControl = (element) => CONTROL_ROLES.has(roleOf(element));

/**
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
const overlaps = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom && a.width < 4 * b.width;

/** @param {Element} element */
function requireStill(element) {
  const isRunning = (/** @type {Animation} */ animation) => animation.playState === "running";
  const animated = closest(element, (each) => unclobbered(each).getAnimations().some(isRunning));
  if (!animated && !scriptsAreTicking()) return;
  const { x, y, width, height } = boxOf(element);
  const box = [x, y, width, height].join();
  const at = Date.now();
  if (lastCheck.box !== box) {
    const movingSince = at - lastCheck.since < LONGEST_PAUSE_MS ? lastCheck.movingSince || at : at;
    lastCheck = { box, since: at, movingSince };
  }
  if (at - lastCheck.since < STILL_MS && at - lastCheck.movingSince < LONGEST_MOVE_MS) throw notYet("it is moving");
  lastCheck.movingSince = 0;
}

/**
 * The boxes of an element, or of its content where it has none itself (floats, `display: contents`).
 * @param {Element} element
 */
function drawnBoxesOf(element) {
  const image = imageOfArea(element);
  if (image) return [boxOfArea(element, image)];
  /** @type {DOMRect[]} */
  const boxes = [];
  /** @type {Node[]} */
  const waiting = [element];
  for (let node = waiting.shift(); node && boxes.length < MOST_BOXES; node = waiting.shift()) {
    const reported = isElement(node) ? reportedBoxesOf(node) : rangeIn(node).getClientRects();
    const own = [...reported].filter((box) => box.width && box.height);
    const holder = isElement(node) ? node : (flatParentOf(node) ?? element);
    boxes.push(...own.map((box) => asDrawn(box, holder)));
    if (!own.length && isElement(node)) waiting.push(...flatChildrenOf(node));
  }
  return boxes.slice(0, MOST_BOXES);
}

/** @param {Element} element */
function middleOf(element) {
  const [box] = drawnBoxesOf(element);
  if (!box) throw notYet("it has no size");
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** @param {DOMRect} box */
function pointsIn(box) {
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, viewport.innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, viewport.innerHeight)];
  if (right <= left || bottom <= top) return [];
  return BOX_FRACTIONS.flatMap((down) =>
    BOX_FRACTIONS.map((across) => ({
      x: Math.floor(left + (right - left) * across),
      y: Math.floor(top + (bottom - top) * down),
    })),
  );
}

/**
 * @param {Element} surface
 * @param {Element} element What the press is for: `surface`, or the control that it labels.
 * @param {Point[]} points
 */
function findPoint(surface, element, points = drawnBoxesOf(surface).flatMap(pointsIn)) {
  /** @type {{point?: Point, cover?: Element}} */
  const found = {};
  for (const point of points) {
    const hit = elementAt(point.x, point.y);
    if (!hit) continue;
    // Some engines give the image for a point of its map.
    if (hit === imageOfArea(surface)) return { point };
    if (!isWithin(hit, surface)) {
      found.cover ??= hit;
      continue;
    }
    // A control inside the target would take the press for itself, so it is the last resort, and none for a label.
    const receiver = closest(hit, (each) => each === surface || isControl(each));
    if (receiver === surface || receiver === element) return { point };
    if (surface === element) found.point ??= point;
  }
  return found;
}

/**
 * A point at which a layer of the element's own widget takes the pointer for it.
 * @param {Element} element
 * @param {Point[]} points
 */
function findLayer(element, points) {
  const tried = new Set();
  for (const point of points) {
    const hit = elementAt(point.x, point.y);
    if (!hit || tried.has(hit)) continue;
    if (isOwnLayer(hit, element, point)) return { point, surface: hit, isLayer: true };
    tried.add(hit);
  }
  return null;
}

/**
 * For an element in a box that the page's script scrolls, and that the browser so can't.
 * @param {Element} element
 * @param {Element} box
 * @param {() => Point} pointNow
 * @param {Needs} needs
 * @returns {Aim}
 */
function aimWheelAt(element, box, pointNow, needs) {
  revealPoint(box, () => middleOf(box), null);
  const { point, cover } = findPoint(box, box);
  if (!point && cover && !isWithin(box, cover)) throw coveredBy(describeCover(cover, box));
  const wheel = point && needs.mayTurnWheel && nextWheelTurns(element, boxOf(box), pointNow());
  if (wheel) return { point, surface: box, scrolled: true, wheel };
  throw notYet(`it is clipped out of sight, ${hints.KeyboardOnly}`);
}

/**
 * The elements whose boxes stand for `element` on screen, the best first.
 * @param {Element} element
 */
export function clickAreasOf(element) {
  const labels = isField(element) ? labelsOf(element).filter(isDrawn) : [];
  if (!isDrawn(element))
    return /^(checkbox|radio|file)$/.test(/** @type {HTMLInputElement} */ (element).type) ? labels : [];
  const box = boxOf(element);
  const isOutOfSight =
    box.width <= 2 || box.height <= 2 || box.right + viewport.scrollX <= 0 || box.bottom + viewport.scrollY <= 0;
  if (isOutOfSight && labels.length) return labels;
  // The text or icon of a control is often left out of hit testing.
  const holder = styleOf(element).pointerEvents === "none" && closest(element, isControl);
  // Libraries lay a listening box of their own over a checkbox.
  const overlays = /^(checkbox|radio)$/.test(typeOfInput(element))
    ? [element.previousElementSibling, element.nextElementSibling]
    : [];
  const listening = overlays.filter(
    (sibling) => sibling && !isControl(sibling) && overlaps(boxOf(sibling), box) && listensForPress(sibling),
  );
  return [holder || element, ...labels, .../** @type {Element[]} */ (listening)];
}

/** @param {Element} element */
export function requireNotInert(element) {
  const modal = openModal();
  if (!isInert(element, modal)) return;
  throw modal && !isWithin(element, modal) ? coveredBy(`the modal ${describeElement(modal)}`) : notYet("it is inert");
}

/**
 * An element that has locked the pointer gets every press. A person would free it with Escape.
 * @param {Element} element
 */
function requireFreePointer(element) {
  if (!doc.pointerLockElement || isWithin(element, doc.pointerLockElement)) return;
  doc.exitPointerLock();
  throw notYet("the page has locked the pointer");
}

/**
 * Scrolls as little as it can.
 * @param {Element} element
 * @param {Needs} needs
 * @returns {Aim}
 */
export function aimAt(element, needs) {
  const surfaces = needs.offset ? [element].filter(isDrawn) : clickAreasOf(element);
  const list = tagOf(element) === "option" && closest(element, (each) => roleOf(each) === "combobox");
  if (list) throw failure(`That is an option of ${describeElement(list)}. ${hints.SelectInList}`);
  if (!surfaces.length) throw notYet("it is hidden");
  const control =
    tagOf(element) === "label" ? /** @type {HTMLLabelElement} */ (element).control : closest(element, isControl);
  if (needs.enabled && isDisabled(control ?? element)) throw notYet("it is disabled");
  requireNotInert(surfaces[0]);
  requireFreePointer(element);
  if (needs.still) requireStill(surfaces[0]);

  const offset = needs.offset ? completeOffset(element, needs.offset) : undefined;
  const spotOf = (/** @type {Element} */ surface) => (offset ? pixelsAround(surface, offset)[0] : middleOf(surface));
  const pointsOf = (/** @type {Element} */ surface) =>
    offset ? pixelsAround(surface, offset) : drawnBoxesOf(surface).flatMap(pointsIn);
  let cover;
  for (const height of [undefined, null, ...VIEW_HEIGHTS]) {
    const scrolled = height !== undefined;
    for (const surface of surfaces) {
      if (scrolled) revealPoint(surface, () => spotOf(surface), height);
      const points = pointsOf(surface);
      // The given point holds even where a control inside the element lies there.
      const exact = offset && points.find((point) => findPoint(surface, element, [point]).point);
      const found = exact ? { point: exact } : findPoint(surface, element, points);
      if (found.point) return { point: found.point, surface, scrolled, offset };
      if (scrolled) cover ??= found.cover;
    }
    // A layer moves with its element, so the further heights would only find it again.
    const layer = (height ?? 0.5) === 0.5 && findLayer(surfaces[0], pointsOf(surfaces[0]));
    if (layer) return { ...layer, scrolled, offset };
  }
  if (styleOf(surfaces[0]).pointerEvents === "none") throw notYet("it takes no pointer input (pointer-events: none)");
  const clipping = clippingBoxOf(surfaces[0], spotOf(surfaces[0]));
  if (clipping) return aimWheelAt(element, clipping, () => spotOf(surfaces[0]), needs);
  if (offset && cover && isWithin(element, cover))
    throw failure(`(${offset.x}, ${offset.y}) is outside the shape of ${describeElement(element)}.`);
  if (cover && isWithin(element, cover)) throw notYet(`it is clipped out of sight, ${hints.KeyboardOnly}`);
  throw cover ? coveredBy(describeCover(cover, element)) : notYet("it can't be scrolled into view");
}

/**
 * A field needs no point to press, and labels often lie over it; but an overlay over the page keeps people from it.
 * @param {Element} field
 */
export function requireNoOverlay(field) {
  if (!drawnBoxesOf(field).length) return;
  revealPoint(field, () => middleOf(field), null);
  const { cover, point } = findPoint(field, field);
  const overlay = !point && cover && closest(cover, (each) => styleOf(each).position === "fixed");
  if (overlay && fillsViewport(boxOf(overlay)) && !isWithin(field, overlay)) throw coveredBy(describeElement(overlay));
}

/**
 * Where a point of a frame's viewport lies in ours, through borders, padding and transforms.
 * @param {Element} owner
 * @param {Point} point
 * @returns {Point}
 */
export function pointThroughFrame(owner, point) {
  const { paddingLeft, paddingTop } = styleOf(owner);
  // An engine that divides boxes by the zoom also keeps it out of frames.
  const inner = missedZoomOf(owner);
  return ownPixelsOf(owner).toViewport({
    x: point.x / inner + owner.clientLeft + parseFloat(paddingLeft),
    y: point.y / inner + owner.clientTop + parseFloat(paddingTop),
  });
}

/**
 * Like `aimAt`, for a point inside one of this document's frames.
 * @param {Element} owner
 * @param {Point} inner
 */
export function aimThroughFrame(owner, inner) {
  if (!isDrawn(owner)) throw notYet("its frame is hidden");
  requireNotInert(owner);
  requireFreePointer(owner);
  requireStill(owner);
  const pointNow = () => pointThroughFrame(owner, inner);
  let cover;
  for (const height of [undefined, null, ...VIEW_HEIGHTS]) {
    if (height !== undefined) revealPoint(owner, pointNow, height);
    const point = { x: Math.round(pointNow().x), y: Math.round(pointNow().y) };
    const hit = elementAt(point.x, point.y);
    if (hit === owner) return { point, scrolled: height !== undefined };
    if (height !== undefined) cover ??= hit;
  }
  throw cover ? coveredBy(describeCover(cover, owner)) : notYet("its frame can't be scrolled into view");
}

/**
 * The place in a frame's viewport that is drawn at `point`.
 * @param {Element} owner
 * @param {Point} point
 */
export function pointIntoFrame(owner, point) {
  const corner = pointThroughFrame(owner, { x: 0, y: 0 });
  const right = pointThroughFrame(owner, { x: 1, y: 0 });
  const down = pointThroughFrame(owner, { x: 0, y: 1 });
  const axes = [right.x - corner.x, right.y - corner.y, down.x - corner.x, down.y - corner.y];
  const { x, y } = new DOMMatrix([...axes, corner.x, corner.y]).inverse().transformPoint(point);
  return { x: x || 0, y: y || 0 };
}
