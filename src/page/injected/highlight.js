// Draws a box around an element for a person who watches, and keeps it there.
import { MARK_COLOR } from "./annotate.js";
import { zoomOf, boxOf, forgetZooms } from "./boxes.js";
import { closedRoots, doc, isConnected, ownElements, styleOf, viewport } from "./dom.js";
import { requireBox } from "./inspect.js";
import { failure, Refusal } from "./outcome.js";
import { withPristineBuiltins } from "./pristine.js";
import { clippingAncestorsOf } from "./scroll.js";
import { listen } from "./wire.js";

const MOST_HIGHLIGHTS = 50;
/** The white line shows it on a background of its own colour. None of it takes room, or adds to what can be scrolled. */
const HIGHLIGHT_LOOK = `all:initial;position:absolute;pointer-events:none;outline:3px solid ${MARK_COLOR};
  outline-offset:-1px;box-shadow:0 0 0 3px #fff;background:${MARK_COLOR}1a`;

/** @type {Map<Element, {host: HTMLElement, box: HTMLElement, place: string}>} */
const highlights = new Map();
let isFollowing = false;

/**
 * The part of an element that the boxes around it and the viewport leave in sight, as CSS.
 * @param {Element} element
 */
function highlightPlace(element) {
  let whole;
  try {
    whole = requireBox(element);
  } catch (thrown) {
    if (thrown instanceof Refusal) return "display:none";
    throw thrown;
  }
  const page = doc.scrollingElement ?? doc.documentElement;
  const { scrollX, scrollY, innerWidth, innerHeight } = viewport;
  let [left, top] = [whole.x, whole.y];
  let right = Math.min(left + whole.width, Math.max(innerWidth, page.scrollWidth - scrollX));
  let bottom = Math.min(top + whole.height, Math.max(innerHeight, page.scrollHeight - scrollY));
  for (const outer of clippingAncestorsOf(element)) {
    const [edges, { overflowX, overflowY }] = [boxOf(outer), styleOf(outer)];
    if (overflowX !== "visible") [left, right] = [Math.max(left, edges.left), Math.min(right, edges.right)];
    if (overflowY !== "visible") [top, bottom] = [Math.max(top, edges.top), Math.min(bottom, edges.bottom)];
  }
  if (right <= left || bottom <= top) return "display:none";
  const px = (/** @type {number} */ length) => `${length / zoomOf(doc.documentElement)}px`;
  return `left:${px(left + scrollX)};top:${px(top + scrollY)};width:${px(right - left)};height:${px(bottom - top)}`;
}

function placeHighlights() {
  forgetZooms();
  for (const [element, highlight] of highlights) {
    const place = isConnected(element) && isConnected(highlight.host) && highlightPlace(element);
    if (!place) removeHighlights(element);
    else if (place !== highlight.place) highlight.box.style.cssText = `${HIGHLIGHT_LOOK};${(highlight.place = place)}`;
  }
}

/** An empty animation ends with the next frame. Unlike `requestAnimationFrame`, it never counts as the page's work. */
function followHighlights() {
  withPristineBuiltins(placeHighlights);
  isFollowing = highlights.size > 0;
  if (!isFollowing) return;
  const frame = new Animation(new KeyframeEffect(null, null, 1));
  frame.onfinish = followHighlights;
  frame.play();
}

/** In the top layer the latest is uppermost, so a dialog that has just opened would cover them. */
function raiseHighlights() {
  for (const { box } of highlights.values()) {
    if (!isConnected(box)) continue;
    box.togglePopover(false);
    box.togglePopover(true);
  }
}

/** @param {Element} element */
export function addHighlight(element) {
  removeHighlights(element);
  if (highlights.size >= MOST_HIGHLIGHTS)
    throw failure(`A document has at most ${MOST_HIGHLIGHTS} highlights. Remove them with \`clear\`.`);
  if (!(doc.documentElement instanceof HTMLElement)) throw failure("Only an HTML document can show a highlight.");
  const [host, box] = [doc.createElement("browser-mcp-highlight"), doc.createElement("div")];
  host.style.cssText = "all:initial!important;display:contents!important";
  box.popover = "manual";
  // The root keeps out the page's styles, such as those for `::backdrop`.
  host.attachShadow({ mode: "closed" }).append(box);
  closedRoots.delete(host);
  ownElements.add(host);
  doc.documentElement.append(host);
  highlights.set(element, { host, box, place: "" });
  for (const type of ["toggle", "focusin", "fullscreenchange"]) listen(window, type, raiseHighlights, true);
  raiseHighlights();
  if (isFollowing) placeHighlights();
  else followHighlights();
}

/**
 * @param {Element | null} element `null` means all.
 * @returns {number} How many there were.
 */
export function removeHighlights(element) {
  const count = highlights.size;
  for (const [marked, { host }] of highlights) {
    if (element && marked !== element) continue;
    highlights.delete(marked);
    ownElements.delete(host);
    host.remove();
  }
  return count - highlights.size;
}
