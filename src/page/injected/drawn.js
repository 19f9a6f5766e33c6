// What is drawn, decided from the DOM and computed style alone: pixel sizes differ between engines.
import { failure } from "./outcome.js";
import { imageOfArea } from "./image-map.js";
import { TAGS_THAT_PART_TEXT } from "./generated.js";
import { withoutGlyphs } from "./glyphs.js";
import { reportedBoxOf } from "./boxes.js";
import {
  attribute,
  checkVisibility,
  closest,
  doc,
  ELEMENT,
  flatChildrenOf,
  flatParentOf,
  getterOf,
  isElement,
  isWithin,
  matches,
  setOf,
  shadowRootOf,
  styleOf,
  tagOf,
  TEXT,
  textContentOf,
  typeOf,
  uncurry,
} from "./dom.js";
import { isInputProxy } from "./input-proxy.js";

/** Elements that draw nothing, though some engine gives them a `display`. */
const UNDRAWN_TAGS = setOf(`script style noscript template title desc metadata defs symbol clipPath mask pattern marker
  datalist annotation annotation-xml`);
/** Elements whose children are not what they show. */
const REPLACED_TAGS = setOf("input textarea select iframe frame embed video audio canvas img progress meter");
export const FRAME_TAGS = new Set(["iframe", "frame", "object", "embed"]);
/** @param {Element} element */
export const isFrame = (element) => FRAME_TAGS.has(tagOf(element));

/** What a canvas holds only for browsers that can't draw one. */
const NO_CANVAS_NOTICE = /^(?=.{0,300}$)(?=.*(browser|support))(?=.*(canvas|html ?5|(not|n't) support))/is;

/**
 * The canvas whose fallback content an element is. Such content stands for what is drawn, but has no box of its own.
 * @param {Element} element
 */
export const canvasAround = (element) => closest(element, (each) => each !== element && tagOf(each) === "canvas");

/** Folded content is inside a box of no size that clips it. What is positioned outside that box still shows. */
const Fold = { NONE: 0, UNLESS_POSITIONED: 1, UNLESS_FIXED: 2 };

/** Engines round lengths smaller than this in their own ways. */
const LEAST_PIXELS = 0.5;

const WORD_GAP_PIXELS = 3;
const WORD_END = /[\p{L}\p{N}\p{Sc}%.:!?]/u;
const WORD_START = /[\p{L}\p{N}\p{Sc}]/u;

const clientHeightOf = getterOf(Element, "clientHeight");
const clientWidthOf = getterOf(Element, "clientWidth");

/**
 * @typedef {object} Rendering
 * @property {Element} element
 * @property {string} tag
 * @property {Rendering | null} parent
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} inline
 * @property {boolean} math
 * @property {boolean} fallback It is inside a canvas.
 * @property {string} overflow Vertical.
 * @property {boolean} shown Its own box and text are drawn. Descendants may be even where this is false.
 * @property {number} fold
 * @property {Node[]} children
 * @property {number} position The next of `children` to visit.
 */

/**
 * @param {Element} element
 * @param {Rendering | null} parent
 * @returns {Rendering | null} Nothing if neither it nor anything inside is drawn.
 */
function renderingOf(element, parent) {
  const tag = tagOf(element);
  if (UNDRAWN_TAGS.has(tag)) return null;
  const style = styleOf(element);
  const { display } = style;
  if (display === "none" || display === "") return null;
  const boxless = display === "inline" || display === "contents";
  // Transparency alone is no hiding: content fades in as it is scrolled to, and real inputs lie over styled ones.
  if (!boxless && style.opacity === "0" && (style.pointerEvents === "none" || style.contentVisibility === "hidden"))
    return null;
  // Trackers and payment libraries keep frames of a pixel or none.
  if (tag === "iframe" && (clientHeightOf(element) <= 1 || clientWidthOf(element) <= 1)) return null;
  const fallback = parent ? parent.fallback || parent.tag === "canvas" : !!canvasAround(element);
  const overflow = boxless || fallback ? "visible" : style.overflowY;

  let fold = parent?.fold ?? Fold.NONE;
  if (fold && (style.position === "fixed" || (fold === Fold.UNLESS_POSITIONED && style.position === "absolute"))) {
    fold = Fold.NONE;
  }
  const clips =
    overflow !== "visible" && tag !== "html" && tag !== "body" && tag !== "foreignObject" && !REPLACED_TAGS.has(tag);
  if (!fold && clips && !(clientHeightOf(element) && clientWidthOf(element))) {
    fold = style.position === "static" ? Fold.UNLESS_POSITIONED : Fold.UNLESS_FIXED;
  }
  // Neither eyes nor screen readers get this. Libraries keep copies of their controls there, to measure them.
  if (clips && clientHeightOf(element) === 1 && attribute(element, "aria-hidden") === "true") fold = Fold.UNLESS_FIXED;
  // An editor's input proxy is clipped away by itself or by its wrapper, and still stands for the editor.
  const shown = (!fold || (!parent?.parent?.fold && isInputProxy(element))) && style.visibility === "visible";
  // Engines disagree on the `display` of everything in MathML.
  const math = tag === "math" || !!parent?.math;
  const inline =
    boxless || math || TAGS_THAT_PART_TEXT.has(tag) || display.startsWith("inline") || display.startsWith("ruby");
  /** @type {Node[]} */
  const children = [];
  return { element, tag, parent, style, display, inline, math, fallback, overflow, shown, fold, children, position: 0 };
}

/** @param {Element} element */
export function hasNoArea(element) {
  const { width, height } = reportedBoxOf(element);
  return width < LEAST_PIXELS || height < LEAST_PIXELS;
}

/** @param {Rendering} rendering */
function drawnChildrenOf({ element, tag, style, display }) {
  if (tag === "canvas") {
    const isPlain = !element.querySelector("button, input, table, [role]");
    const isNotice = isPlain && NO_CANVAS_NOTICE.test(textContentOf(element));
    return isNotice ? [] : flatChildrenOf(element, tag);
  }
  if (REPLACED_TAGS.has(tag) || (display !== "inline" && style.contentVisibility === "hidden")) return [];
  if (tag === "object" && /** @type {HTMLObjectElement} */ (element).contentWindow) return [];
  const children = flatChildrenOf(element, tag);
  if (tag !== "details" || attribute(element, "open") !== null) return children;
  return children.filter((child) => isElement(child) && tagOf(child) === "summary").slice(0, 1);
}

/**
 * Whether an inline box keeps its text apart from the text beside it, though no space stands between them.
 * @param {Rendering} rendering
 */
function hasSideGap({ tag, display, style }) {
  if (TAGS_THAT_PART_TEXT.has(tag) || tag === "canvas" || (display !== "inline" && display !== "contents")) return true;
  return [style.marginLeft, style.marginRight, style.paddingLeft, style.paddingRight].some(
    (gap) => parseFloat(gap) >= WORD_GAP_PIXELS,
  );
}

/**
 * What to put between two texts that meet at the edges of boxes, so that `1` and `20` don't read as `120`.
 * @param {string} before
 * @param {string} after
 * @param {Rendering[]} edges
 */
function separatorBetween(before, after, edges) {
  if (!WORD_END.test(before.slice(-1)) || !WORD_START.test(after[0]) || edges.some((edge) => !edge.inline)) return "";
  if (edges.some(hasSideGap)) return " ";
  return /\d\d/.test(before.slice(-1) + after[0]) && edges.at(-1)?.tag === "sup" ? "^" : "";
}

const MOST_ELEMENTS = 250_000;
/** How many are read of a part that has more than the most. */
export const FIRST_ELEMENTS = 5000;
const elementsByTag = uncurry(Element.prototype.getElementsByTagName);
/** @type {(root: Element, count: number) => boolean} */
export const holdsMoreThan = (root, count) => !!elementsByTag(root, "*")[count];
/** @param {Element | null} root */
export const isTooBig = (root) => !!root && holdsMoreThan(root, MOST_ELEMENTS);
export const TOO_BIG = `The page has over ${MOST_ELEMENTS} elements, too many to read at once. Pick a part by CSS selector or ref.`;

/**
 * @typedef {object} Visitor
 * @property {(rendering: Rendering) => boolean | void} enter Returns false to skip the children.
 * @property {(rendering: Rendering) => void} [leave]
 * @property {(text: string, rendering: Rendering) => void} [text]
 * @property {() => void} [cut] Takes the start of a page that is too big, which is otherwise refused.
 */

/**
 * Visits what is drawn, in order, through shadow roots. It keeps its own stack: pages nest deeper than calls can.
 * @param {Element} root
 * @param {Visitor} visitor
 */
export function walkDrawn(root, visitor) {
  let lastText = "";
  let count = 0;
  let isCut = false;
  /** The boxes entered or left since the last text. @type {Rendering[]} */
  const edges = [];
  /**
   * @param {Element} element
   * @param {Rendering | null} parent
   */
  const enter = (element, parent) => {
    isCut = ++count > MOST_ELEMENTS || (count === FIRST_ELEMENTS && isTooBig(root));
    if (isCut && !visitor.cut) throw failure(TOO_BIG);
    if (isCut) visitor.cut?.();
    const entered = renderingOf(element, parent);
    if (entered && visitor.enter(entered) !== false) entered.children = drawnChildrenOf(entered);
    if (entered) edges.push(entered);
    return entered;
  };
  let rendering = enter(root, null);
  while (rendering) {
    const child = rendering.children[rendering.position++];
    if (!child || isCut) {
      visitor.leave?.(rendering);
      edges.push(rendering);
      rendering = rendering.parent;
      continue;
    }
    const type = typeOf(child);
    if (type === ELEMENT) rendering = enter(/** @type {Element} */ (child), rendering) ?? rendering;
    else if (type === TEXT && rendering.shown) {
      const data = withoutGlyphs(/** @type {Text} */ (child).data, rendering.element, rendering.style);
      if (!data) continue;
      visitor.text?.(separatorBetween(lastText, data, edges) + data, rendering);
      lastText = data;
      edges.length = 0;
    }
  }
}

/** @param {Element} element */
export function isDrawn(element) {
  const chain = [];
  for (let each = /** @type {Element | null} */ (imageOfArea(element) ?? element); each; each = flatParentOf(each))
    chain.push(each);
  const boxed =
    chain.findLast((each) => tagOf(each) === "canvas") ?? chain.find((each) => styleOf(each).display !== "contents");
  if (!boxed || !checkVisibility(boxed)) return false;
  /** @type {Rendering | null} */
  let rendering = null;
  for (const each of chain.reverse()) {
    if (rendering?.tag === "details" && !drawnChildrenOf(rendering).includes(each)) return false;
    rendering = renderingOf(each, rendering);
    if (!rendering) return false;
  }
  return !!rendering?.shown;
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
    if (!inner || !isWithin(inner, host)) break;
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
