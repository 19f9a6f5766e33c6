// When a page moves under a resting pointer, the engines differ in whether and when `:hover` follows. The server then
// moves the pointer on the spot, and the page hears of it as it would from Chromium: by `mouseover`, with no move.
import { doc, flatChildrenOf, isElement, matches } from "./dom.js";
import { elementAt, isFrame } from "./drawn.js";
import { listen } from "./wire.js";

/** What the move that is on its way should reach. @type {Element | null} */
let awaitsHover = null;
/** A second move would do no more for it. @type {Element | null} */
let lastMovedOnto = null;

/** In quirks mode a bare `:hover` matches only links. @param {Node} node */
const isHovered = (node) => isElement(node) && matches(node, ":is(:hover)");

/**
 * Whether `:hover` is on something other than what lies under the pointer. If so, the next move is kept from the page.
 * @param {Point} point
 */
export function expectHoverMove({ x, y }) {
  const hit = doc.pointerLockElement ? null : elementAt(x, y);
  if (hit !== lastMovedOnto) lastMovedOnto = null;
  if (!hit || hit === lastMovedOnto || isFrame(hit)) return false;
  awaitsHover = !isHovered(hit) || flatChildrenOf(hit).some(isHovered) ? hit : null;
  return !!awaitsHover;
}

export const forgetHoverMove = () => void (awaitsHover = null);

/** @param {MouseEvent} event */
function hideHoverMove(event) {
  if (!event.isTrusted) return;
  lastMovedOnto = awaitsHover;
  // Menus take a move for the user's choice, and would drop the one that the keyboard made.
  if (awaitsHover) event.stopImmediatePropagation();
}

export function watchHoverMoves() {
  for (const type of ["pointermove", "mousemove"]) listen(window, type, hideHoverMove, true);
}
