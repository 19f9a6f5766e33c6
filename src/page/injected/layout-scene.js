// Measures a document once for the search for layout faults: its boxes, what clips each, and its lines of text.
import { asDrawn, boxOf, zoomOf } from "./boxes.js";
import { attribute, doc, setOf, shadowRootOf, styleOf, unclobbered, viewport } from "./dom.js";
import { walkDrawn } from "./drawn.js";
import { areaAround, sharedArea, spanAcross, spansOver } from "./layout-areas.js";

/** @typedef {import("./layout-areas.js").Edges} Edges */

/**
 * @typedef {object} LaidBox
 * @property {Element} element
 * @property {string} tag
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {string} position
 * @property {LaidBox | null} parent
 * @property {LaidBox[]} children
 * @property {number} order In the document.
 * @property {boolean} isShown
 * @property {boolean} isWanted It is in the part that was asked for.
 * @property {boolean} isIgnored
 * @property {boolean} isUnsure It moves, or is drawn in another shape than its box, so its faults are only faint.
 * @property {boolean} isTransformed
 * @property {number} opacity With that of its ancestors.
 * @property {Clipper} outerClipper The nearest that clips the box itself.
 * @property {Clipper} clipper The nearest that clips its content.
 * @property {Clipper} clipperOfAbsolute
 * @property {Clipper} clipperOfFixed
 * @property {object} plane What shares it keeps its distance when anything is scrolled.
 * @property {Edges} [edges] See `edgesOfBox`.
 */

/**
 * @typedef {object} Clipper
 * @property {LaidBox | null} box Nothing for the viewport.
 * @property {Edges} edges Infinite where it hides nothing, or where scrolling shows the rest.
 * @property {boolean} scrollsAcross
 * @property {boolean} scrollsDown
 * @property {Clipper | null} outer
 */

/**
 * @typedef {object} TextRun
 * @property {LaidBox} box
 * @property {string} text
 * @property {number} em The size of its font, as drawn.
 * @property {Edges[]} lines From the top of a capital letter to the baseline, roughly: fonts differ in the rest.
 */

/**
 * @typedef {object} Scene
 * @property {LaidBox[]} boxes
 * @property {TextRun[]} runs
 * @property {number} end The time at which the search stops.
 * @property {() => boolean} isOutOfTime Once true, the scene has gaps.
 * @property {boolean} hasGaps
 */

/**
 * What a check finds.
 * @typedef {object} LayoutFinding
 * @property {"cutOff" | "spill" | "overlap" | "sideways" | "sliver" | "brokenImage" | "invisibleText"} kind
 * @property {LaidBox[]} boxes Those that tell it from other faults of its kind.
 * @property {Edges} area
 * @property {boolean} isFaint
 * @property {() => string} describe
 */

/** What they hold is placed as in a drawing. */
const DRAWING_TAGS = setOf("svg math rt");
const CAPITAL_HEIGHT_EMS = 0.72;
const MOVING_PROPERTY =
  /^(trans|scale|rotate|opacity|left|right|top|bottom|inset|margin|padding|flex|grid|clip|font)|(width|height)$/i;
const CLIPPED_TO_NOTHING = /^(inset\((50|100)%|circle\(0(px|%)?[ )]|polygon\((0(px|%)? 0(px|%)?(, )?)+\))/;
const UNBOUNDED = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** @param {LaidBox} box */
export const edgesOfBox = (box) => (box.edges ??= boxOf(box.element));
/** @param {LaidBox} box */
export const isOutOfFlow = (box) => box.position === "absolute" || box.position === "fixed";
/** @param {LaidBox} box */
export const isBlockBox = (box) => box.display !== "inline" && box.display !== "contents";

/**
 * The nearest of a box and its ancestors that passes `test`, below `end`.
 * @param {LaidBox | null} box
 * @param {(box: LaidBox) => unknown} test
 * @param {LaidBox | null} [end]
 */
export function nearestBox(box, test, end = null) {
  for (; box && box !== end; box = box.parent) if (test(box)) return box;
  return null;
}

/** Fonts decide which of a block's inline boxes is hit, so a fault is that of the block. @param {LaidBox} box */
export const blockAround = (box) => nearestBox(box, isBlockBox) ?? box;

/**
 * What can be seen of an area, if need be by scrolling.
 * @param {Edges} area
 * @param {Clipper | null} clipper
 * @param {(clipper: Clipper, edges: Edges, before: Edges) => void} [meet] Is told of each clipper on the way out.
 */
export function unclippedPart(area, clipper, meet) {
  for (let [across, down] = [true, true]; clipper && (across || down) && spansOver(area, 0); clipper = clipper.outer) {
    const edges = { ...clipper.edges };
    if (!across) [edges.left, edges.right] = [-Infinity, Infinity];
    if (!down) [edges.top, edges.bottom] = [-Infinity, Infinity];
    meet?.(clipper, edges, area);
    area = sharedArea(area, edges);
    across &&= !clipper.scrollsAcross;
    down &&= !clipper.scrollsDown;
  }
  return area;
}

/** The element whose `overflow` is that of the viewport. */
export function viewportOverflowSource() {
  const root = doc.documentElement;
  return styleOf(root).overflow === "visible" && doc.body ? doc.body : root;
}

/** The clippers of what scrolls with the page, and of what is fixed. @returns {Clipper[]} */
function viewportClippers() {
  const isLocked = /hidden|clip/.test(styleOf(viewportOverflowSource()).overflowX);
  const isReversed = styleOf(doc.body ?? doc.documentElement).direction === "rtl";
  const { scrollX, scrollY, innerWidth, innerHeight } = viewport;
  // A script or the focus can scroll a page that is locked, and what is then in view is not cut.
  const page = {
    left: isReversed && !isLocked ? -Infinity : Math.min(0, -scrollX),
    right: isReversed || isLocked ? innerWidth + Math.max(0, -scrollX) : Infinity,
    top: -scrollY,
    bottom: Infinity,
  };
  const view = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  return [page, view].map((edges) => ({ box: null, edges, scrollsAcross: false, scrollsDown: false, outer: null }));
}

/**
 * @param {LaidBox} box
 * @returns {Clipper | null}
 */
function ownClipperOf(box) {
  const { overflowX, overflowY, contain, contentVisibility } = box.style;
  // Out of view, such a box has a guessed size.
  if (contentVisibility === "auto")
    return { box, edges: UNBOUNDED, scrollsAcross: true, scrollsDown: true, outer: box.outerClipper };
  const clipsAll = /paint|strict|content/.test(contain);
  if ((overflowX === "visible" && overflowY === "visible" && !clipsAll) || /^table-.*row/.test(box.display))
    return null;
  const element = unclobbered(box.element);
  const scrollsAcross = /auto|scroll/.test(overflowX) && element.scrollWidth > element.clientWidth;
  const scrollsDown = /auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight;
  const outer = edgesOfBox(box);
  const border = (/** @type {string} */ side) => parseFloat(box.style.getPropertyValue(`border-${side}-width`)) || 0;
  const margin = (overflowX === "clip" && parseFloat(box.style.getPropertyValue("overflow-clip-margin"))) || 0;
  const edges = { ...UNBOUNDED };
  // What is too small to show its content hides it on purpose, even if it could be scrolled.
  const isShut = !spansOver(outer, 2);
  if ((overflowX !== "visible" || clipsAll) && (!scrollsAcross || isShut))
    [edges.left, edges.right] = [outer.left + border("left") - margin, outer.right - border("right") + margin];
  if ((overflowY !== "visible" || clipsAll) && (!scrollsDown || isShut))
    [edges.top, edges.bottom] = [outer.top + border("top") - margin, outer.bottom - border("bottom") + margin];
  const isAway = !spansOver(unclippedPart(outer, box.outerClipper), 0);
  return {
    box,
    edges,
    scrollsAcross: scrollsAcross && !isAway,
    scrollsDown: scrollsDown && !isAway,
    outer: box.outerClipper,
  };
}

/**
 * @param {Document | ShadowRoot} root
 * @param {Set<Element>} moving
 */
function noteAnimated(root, moving) {
  for (const animation of root.getAnimations()) {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    if (animation.playState !== "running" || !effect?.target || effect.pseudoElement) continue;
    const properties = effect.getKeyframes().flatMap((keyframe) => Object.keys(keyframe));
    if (properties.some((name) => MOVING_PROPERTY.test(name) || /^(color|backgroundColor)$/.test(name)))
      moving.add(effect.target);
  }
}

/** Whether its box is only a frame around what is drawn. @param {CSSStyleDeclaration} style */
function isTurned({ transform, rotate, writingMode }) {
  if (rotate !== "none" || writingMode !== "horizontal-tb") return true;
  const matrix = transform === "none" ? null : new DOMMatrix(transform);
  return !!matrix && (Math.abs(matrix.b) > 0.01 || Math.abs(matrix.c) > 0.01 || matrix.a < 0 || matrix.d < 0);
}

/** @param {string} clip */
function isClipEmpty(clip) {
  const [top, right, bottom, left] = clip.slice("rect(".length).split(/,? /).map(parseFloat);
  return right - left <= 2 || bottom - top <= 2;
}

/**
 * @param {Text} node
 * @param {LaidBox} box
 * @param {Range} range
 * @param {Scene} scene
 */
function addRuns(node, box, range, scene) {
  const { fontSize, whiteSpace } = box.style;
  const size = parseFloat(fontSize) * zoomOf(box.element);
  // Spaces that are kept take room, but show nothing.
  const stretches = /^(pre|break)/.test(whiteSpace) ? /\S+(?: \S+)*/g : /\S(?:.*\S)?/gs;
  for (const { 0: text, index } of node.data.matchAll(stretches)) {
    if (scene.isOutOfTime()) return;
    range.setStart(node, index);
    range.setEnd(node, index + text.length);
    /** @type {Edges[]} */
    const lines = [];
    let em = size;
    for (const reported of range.getClientRects()) {
      const { left, right, top, height } = asDrawn(reported, box.element);
      em = Math.min(size, height);
      const [middle, half] = [top + height / 2, (em * CAPITAL_HEIGHT_EMS) / 2];
      const line = { left, right, top: middle - half, bottom: middle + half };
      if (spanAcross(line) <= 1 || em <= 3) continue;
      // A line comes in parts where its direction changes, and twice where an ellipsis ends it.
      const last = lines.at(-1);
      if (last && Math.abs(last.top - line.top) < 0.5) lines[lines.length - 1] = areaAround(last, line);
      else lines.push(line);
    }
    if (lines.length) scene.runs.push({ box, text, em, lines });
  }
}

/**
 * @param {Element} root
 * @param {{wanted: Set<Element>, ignored: Set<Element>, end: number}} options `end` is a time.
 */
export function measureScene(root, { wanted, ignored, end }) {
  /** @type {Scene} */
  const scene = {
    boxes: [],
    runs: [],
    hasGaps: false,
    end,
    isOutOfTime: () => Date.now() > scene.end && (scene.hasGaps = true),
  };
  const [page, view] = viewportClippers();
  const [range, overflowSource, moving] = [doc.createRange(), viewportOverflowSource(), new Set()];
  noteAnimated(doc, moving);
  /** @type {Map<object | null, LaidBox>} */
  const boxes = new Map();
  walkDrawn(root, {
    enter(rendering) {
      const { element, tag, style, display } = rendering;
      if (scene.isOutOfTime() || rendering.fallback) return false;
      const parent = boxes.get(rendering.parent) ?? null;
      const [hasBox, isBlock] = [display !== "contents", display !== "contents" && display !== "inline"];
      const position = hasBox ? style.position : "static";
      const { clipPath } = style;
      const clip = position === "absolute" || position === "fixed" ? style.clip : "auto";
      const opacity = (parent?.opacity ?? 1) * Number(style.opacity);
      if (opacity < 0.05 || CLIPPED_TO_NOTHING.test(clipPath) || (clip !== "auto" && isClipEmpty(clip))) return false;

      const shadow = shadowRootOf(element);
      if (shadow) noteAnimated(shadow, moving);
      const isTransformed = isBlock && (style.transform !== "none" || style.translate !== "none");
      const [inFlow, ofAbsolute, ofFixed] = parent
        ? [parent.clipper, parent.clipperOfAbsolute, parent.clipperOfFixed]
        : [page, page, view];
      const isOnTop = (tag === "dialog" || attribute(element, "popover") !== null) && position === "fixed";
      const outerClipper = isOnTop
        ? view
        : position === "fixed"
          ? ofFixed
          : position === "absolute"
            ? ofAbsolute
            : inFlow;
      const isReshaped = clipPath !== "none" || clip !== "auto" || (isBlock && isTurned(style));
      /** @type {LaidBox} */
      const box = {
        element,
        tag,
        style,
        display,
        position,
        parent,
        children: [],
        order: scene.boxes.length,
        isShown: rendering.shown,
        isWanted: !!parent?.isWanted || wanted.has(element),
        isIgnored: !!parent?.isIgnored || ignored.has(element),
        isUnsure: !!parent?.isUnsure || isReshaped || moving.has(element) || tag === "marquee",
        isTransformed,
        opacity,
        outerClipper,
        clipper: outerClipper,
        clipperOfAbsolute: ofAbsolute,
        clipperOfFixed: ofFixed,
        plane: parent?.plane ?? page,
      };
      const own = isBlock && element !== overflowSource && tag !== "html" ? ownClipperOf(box) : null;
      box.clipper = own ?? outerClipper;
      const holdsFixed = isTransformed || (isBlock && /paint|layout|strict|content/.test(style.contain));
      if (holdsFixed) box.clipperOfFixed = box.clipper;
      if (holdsFixed || position !== "static") box.clipperOfAbsolute = box.clipper;
      if (position === "fixed" || position === "sticky" || own?.scrollsAcross || own?.scrollsDown) box.plane = box;
      boxes.set(rendering, box);
      parent?.children.push(box);
      scene.boxes.push(box);
      return !DRAWING_TAGS.has(tag);
    },
    text(text, rendering) {
      const box = boxes.get(rendering);
      const node = /** @type {Text} */ (rendering.children[rendering.position - 1]);
      if (box && !box.isIgnored && /\S/.test(text)) addRuns(node, box, range, scene);
    },
    leave: (rendering) => void boxes.delete(rendering),
    cut: () => void (scene.hasGaps = true),
  });
  return scene;
}
