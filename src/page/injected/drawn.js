// What is drawn, decided from the DOM and computed style alone: pixel sizes differ between engines.
import { TAGS_THAT_PART_TEXT } from "./generated.js";
import {
  attribute,
  boxOf,
  closest,
  doc,
  ELEMENT,
  flatChildrenOf,
  flatParentOf,
  matches,
  shadowRootOf,
  styleOf,
  tagOf,
  TEXT,
  typeOf,
  uncurry,
} from "./dom.js";

/** Elements that draw nothing, though some engine gives them a `display`. */
const UNDRAWN_TAGS = new Set(
  "script style noscript template title desc metadata defs symbol clipPath mask pattern marker datalist annotation annotation-xml".split(
    " ",
  ),
);
/** Elements whose children are not what they show. */
const REPLACED_TAGS = new Set(
  "input textarea select iframe frame embed video audio canvas img progress meter".split(" "),
);
export const FRAME_TAGS = new Set(["iframe", "frame", "object", "embed"]);

/** Folded content is inside a box of no size that clips it. What is positioned outside that box still shows. */
const Fold = { NONE: 0, UNLESS_POSITIONED: 1, UNLESS_FIXED: 2 };

/** Engines round lengths smaller than this in their own ways. */
const LEAST_PIXELS = 0.5;
const isNoLength = (/** @type {string} */ length) => length[0] === "0" && parseFloat(length) < LEAST_PIXELS;

const checkVisibility = uncurry(Element.prototype.checkVisibility);

/**
 * @typedef {object} Look
 * @property {Element} element
 * @property {string} tag
 * @property {Look | null} parent
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} inline
 * @property {boolean} spaced Inline, but a word of its own.
 * @property {string} overflow Vertical.
 * @property {boolean} shown Its own box and text are drawn. Descendants may be even where this is false.
 * @property {number} fold
 * @property {Node[]} children
 * @property {number} position The next of `children` to visit.
 */

/**
 * @param {Element} element
 * @param {Look | null} parent
 * @returns {Look | null} Nothing if neither it nor anything inside is drawn.
 */
function lookAt(element, parent) {
  const tag = tagOf(element);
  if (UNDRAWN_TAGS.has(tag)) return null;
  const style = styleOf(element);
  const { display } = style;
  if (display === "none" || display === "") return null;
  const boxless = display === "inline" || display === "contents";
  const overflow = boxless ? "visible" : style.overflowY;

  let fold = parent?.fold ?? Fold.NONE;
  if (fold && (style.position === "fixed" || (fold === Fold.UNLESS_POSITIONED && style.position === "absolute"))) {
    fold = Fold.NONE;
  }
  const clips = overflow !== "visible" && tag !== "html" && tag !== "body" && !REPLACED_TAGS.has(tag);
  if (!fold && clips && (isNoLength(style.height) || isNoLength(style.width)) && hasNoArea(element)) {
    fold = style.position === "static" ? Fold.UNLESS_POSITIONED : Fold.UNLESS_FIXED;
  }
  const shown = !fold && style.visibility === "visible";
  const spaced = tag !== "br" && TAGS_THAT_PART_TEXT.has(tag);
  const inline = boxless || spaced || display.startsWith("inline") || display.startsWith("ruby");
  return { element, tag, parent, style, display, inline, spaced, overflow, shown, fold, children: [], position: 0 };
}

/** @param {Element} element */
export function hasNoArea(element) {
  const { width, height } = boxOf(element);
  return width < LEAST_PIXELS || height < LEAST_PIXELS;
}

/** @param {Look} look */
function drawnChildrenOf({ element, tag, style, display }) {
  if (REPLACED_TAGS.has(tag) || (display !== "inline" && style.contentVisibility === "hidden")) return [];
  const children = flatChildrenOf(element, tag);
  if (tag !== "details" || attribute(element, "open") !== null) return children;
  return children
    .filter((child) => typeOf(child) === ELEMENT && tagOf(/** @type {Element} */ (child)) === "summary")
    .slice(0, 1);
}

/**
 * Visits what is drawn, in order, through shadow roots. It keeps its own stack: pages nest deeper than calls can.
 * @param {Element} root
 * @param {{enter: (look: Look) => boolean | void, leave?: (look: Look) => void, text?: (text: string, look: Look) => void}} visitor
 *   `enter` returns false to skip the children.
 */
export function walkDrawn(root, visitor) {
  /**
   * @param {Element} element
   * @param {Look | null} parent
   */
  const enter = (element, parent) => {
    const entered = lookAt(element, parent);
    if (entered && visitor.enter(entered) !== false) entered.children = drawnChildrenOf(entered);
    return entered;
  };
  let look = enter(root, null);
  while (look) {
    const child = look.children[look.position++];
    if (!child) {
      visitor.leave?.(look);
      look = look.parent;
      continue;
    }
    const type = typeOf(child);
    if (type === ELEMENT) look = enter(/** @type {Element} */ (child), look) ?? look;
    else if (type === TEXT && look.shown) visitor.text?.(/** @type {Text} */ (child).data, look);
  }
}

/** @param {Element} element */
export function isDrawn(element) {
  const chain = [];
  for (let each = /** @type {Element | null} */ (element); each; each = flatParentOf(each)) chain.push(each);
  const boxed = chain.find((each) => styleOf(each).display !== "contents");
  if (!boxed || !checkVisibility(boxed)) return false;
  /** @type {Look | null} */
  let look = null;
  for (const each of chain.reverse()) {
    if (look?.tag === "details" && !drawnChildrenOf(look).includes(each)) return false;
    look = lookAt(each, look);
    if (!look) return false;
  }
  return !!look?.shown;
}

/**
 * The topmost element at a point of the viewport, inside shadow roots too.
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let element = doc.elementFromPoint(x, y);
  for (let root = element && shadowRootOf(element); root;) {
    const host = root.host;
    // Over slotted text the host comes first, though the press goes to what holds the slot.
    const inner = root.elementsFromPoint(x, y).find((each) => each !== host);
    if (!inner || !closest(inner, (each) => each === host)) break;
    element = inner;
    root = shadowRootOf(inner);
  }
  return element;
}

/** @param {Element} element */
const isModal = (element) => tagOf(element) === "dialog" && matches(element, ":modal");

/** The modal `dialog` that makes the rest of the document inert. Its backdrop covers every corner. */
export function openModal() {
  const corner = elementAt(0, 0);
  return (corner && closest(corner, isModal)) ?? [...doc.querySelectorAll("dialog:modal")].pop() ?? null;
}

/**
 * @param {Element} element
 * @param {Element | null} modal
 */
export function isInert(element, modal) {
  return closest(element, (each) => each === modal || attribute(each, "inert") !== null) !== modal;
}
