// Finds text that does not fit its box: it is cut off, spills out, or is squeezed to a sliver.
import { attribute, matches, memoized, unclobbered } from "./dom.js";
import { areaAround, excessAcross, excessDown, sharedArea, spanAcross, spanDown, spansOver } from "./layout-areas.js";
import { faultLabel } from "./layout-names.js";
import {
  blended,
  colourDistance,
  fillOfBox,
  hasBorderAt,
  inkOfBox,
  paintedLayersOf,
  showsPicture,
} from "./layout-paint.js";
import { blockAround, edgesOfBox, isBlockBox, isOutOfFlow, nearestBox, unclippedPart } from "./layout-scene.js";

/** @typedef {import("./layout-areas.js").Edges} Edges */
/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */
/** @typedef {import("./layout-scene.js").TextRun} TextRun */
/** @typedef {import("./layout-scene.js").LayoutFinding} LayoutFinding */

/** About a letter. */
const PLAIN_EXCESS_ACROSS_EMS = 0.6;
/** Over a quarter of a capital letter's height. */
const PLAIN_CUT_DOWN_EMS = 0.2;
const PLAIN_SPILL_DOWN_EMS = 0.5;
const WIDEST_SLIVER_EMS = 3;
const WIDEST_FAINT_SLIVER_EMS = 6;
const WIDEST_SCROLL_BAR = 20;
const INPUT_BUTTON = "[type=button], [type=submit], [type=reset]";
const EXPANDER = "button, summary, label, [role=button], a[href^='#'], a:not([href])";

/** Whether it was moved from where the flow would put it. */
export const isDisplaced = memoized(
  (/** @type {LaidBox} */ box) =>
    isOutOfFlow(box) ||
    box.isTransformed ||
    (box.position === "relative" && [box.style.top, box.style.left].some((by) => Math.abs(parseFloat(by)) > 2)),
);

/** @param {LaidBox} box */
const fadesOut = (box) =>
  box.style.maskImage !== "none" || paintedLayersOf(box).some((layer) => layer.backgroundImage.includes("gradient"));

/** Whether it shows the start of a text, and the rest on request. */
const isPreview = memoized((/** @type {LaidBox} */ box) => {
  const siblings = box.parent?.children ?? [];
  const next = siblings[siblings.indexOf(box) + 1];
  const near = [...box.children.filter(isOutOfFlow), ...(next ? [next, ...next.children.slice(0, 2)] : [])];
  const isLimited = box.style.maxHeight !== "none";
  const opens = (/** @type {LaidBox} */ { element }) =>
    attribute(element, "aria-expanded") === "false" || (isLimited && matches(element, EXPANDER));
  const isFade = (/** @type {LaidBox} */ each) => isOutOfFlow(each) && each.style.backgroundImage.includes("gradient");
  return [box, ...near].some(opens) || near.some(isFade) || (!!box.parent && fadesOut(box.parent));
});

/** Whether the page's own script scrolls it. */
const hasOwnScrolling = memoized((/** @type {LaidBox} */ box) => {
  const { scrollLeft, scrollTop } = unclobbered(box.element);
  const whole = edgesOfBox(box);
  const isBar = (/** @type {LaidBox} */ each) => {
    const [across, down] = [spanAcross(edgesOfBox(each)), spanDown(edgesOfBox(each))];
    const isUpright = across <= WIDEST_SCROLL_BAR && down > Math.max(spanDown(whole) * 0.9, WIDEST_SCROLL_BAR * 2);
    return isUpright && isOutOfFlow(each) && each.children.length > 0;
  };
  return !!scrollLeft || !!scrollTop || box.children.some(isBar);
});

/** Whether its children are of one width and stand in a row, as slides do. */
const isSlideTrack = memoized((/** @type {LaidBox} */ box) => {
  const slides = box.children.filter((child) => isBlockBox(child) && child.display !== "table-cell");
  const [first, second] = slides.slice(0, 2).map(edgesOfBox);
  if (!second || slides[0].tag !== slides[1].tag) return false;
  const isInRow = Math.abs(first.top - second.top) < 2 && first.left !== second.left;
  return isInRow && Math.abs(spanAcross(first) - spanAcross(second)) < 1;
});

/**
 * Whether the page seems to mean to hide a part of the text.
 * @param {LaidBox} holder
 * @param {LaidBox | null} clipping Nothing for the viewport.
 * @param {boolean} isAcross
 */
function isCutOnPurpose(holder, clipping, isAcross) {
  const isMarked = (/** @type {LaidBox} */ box) =>
    /carousel|slide/i.test(attribute(box.element, "aria-roledescription") ?? "");
  if (!clipping) return !isAcross || !!nearestBox(holder, (box) => box.isTransformed);
  if (nearestBox(holder, (box) => isMarked(box) || (isAcross && isSlideTrack(box)), clipping.parent)) return true;
  if (fadesOut(clipping) || hasOwnScrolling(clipping) || (!isAcross && isPreview(clipping))) return true;
  // A surface that is panned or slid behind a window.
  const isPanned = (/** @type {LaidBox} */ box) =>
    box.isTransformed ||
    (isDisplaced(box) &&
      (isAcross ? spanAcross : spanDown)(edgesOfBox(box)) >
        (isAcross ? spanAcross : spanDown)(edgesOfBox(clipping)) + 2);
  return !!nearestBox(holder, isPanned, clipping);
}

/**
 * @param {TextRun} run
 * @param {(finding: LayoutFinding) => void} report
 */
function findCutOff({ box, text, em, lines }, report) {
  const whole = lines.reduce(areaAround);
  unclippedPart(whole, box.clipper, (clipper, edges, area) => {
    const [across, down] = [excessAcross(area, edges), excessDown(area, edges)];
    if (across <= 0.5 && down <= -em * 0.1) return;
    const shown = sharedArea(area, edges);
    // Text that is hidden whole is not cut, but in another font a part of it may show.
    if (!spansOver(shown, -2 * em) || !spansOver(edges, 2)) return;
    const isAcross = across / PLAIN_EXCESS_ACROSS_EMS > down / PLAIN_CUT_DOWN_EMS;
    const hidden = isAcross ? across : down;
    const hasEllipsis = (/** @type {LaidBox} */ { style }) =>
      style.webkitLineClamp !== "none" || (isAcross && style.textOverflow !== "clip");
    if (clipper.box && nearestBox(box, hasEllipsis, clipper.box.parent)) return;
    const isPlain =
      hidden >= em * (isAcross ? PLAIN_EXCESS_ACROSS_EMS : PLAIN_CUT_DOWN_EMS) &&
      spansOver(unclippedPart(shown, clipper), 2) &&
      !isCutOnPurpose(box, clipper.box, isAcross);
    const named = clipper.box ?? blockAround(box);
    const cause = clipper.box ? "in" : "by the edge of the page in";
    report({
      kind: "cutOff",
      // Fonts decide which text an edge meets, so the fault is that of the edge.
      boxes: clipper.box ? [clipper.box] : [],
      area: spansOver(shown, 0) ? shown : area,
      isFaint: !isPlain || box.isUnsure,
      describe: () => `text is cut off ${cause} ${faultLabel(named, text)} (${Math.round(hidden)} px are hidden)`,
    });
  });
}

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let captionRuler;

/**
 * The caption of an `input` is no text node, so it has no boxes to read.
 * @param {LaidBox} box
 * @param {(finding: LayoutFinding) => void} report
 */
function findCutCaption(box, report) {
  const { value, clientWidth } = /** @type {HTMLInputElement} */ (box.element);
  const { fontStyle, fontWeight, fontSize, fontFamily, textIndent, textOverflow } = box.style;
  const area = unclippedPart(edgesOfBox(box), box.outerClipper);
  if (textOverflow !== "clip" || parseFloat(textIndent) || !spansOver(area, 2)) return;
  captionRuler ??= new OffscreenCanvas(1, 1).getContext("2d");
  if (!captionRuler) return;
  captionRuler.font = `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
  const hidden = captionRuler.measureText(value).width - clientWidth;
  const [padding, em] = [parseFloat(box.style.paddingLeft), parseFloat(fontSize)];
  // An icon's padding pushes the caption out of sight on purpose.
  if (hidden <= 0 || padding > clientWidth - em || box.style.whiteSpace !== "pre") return;
  report({
    kind: "cutOff",
    boxes: [box],
    area,
    isFaint: hidden < em * PLAIN_EXCESS_ACROSS_EMS || box.isUnsure,
    describe: () => `text is cut off in ${faultLabel(box, value)} (${Math.round(hidden)} px are hidden)`,
  });
}

/** Whether its background sets it off from what is around it. */
const standsOut = memoized((/** @type {LaidBox} */ box) => {
  if (!fillOfBox(box)[3]) return false;
  const behind = nearestBox(box.parent, (each) => fillOfBox(each)[3] > 0.5 || showsPicture(each));
  const outside = behind ? fillOfBox(behind) : /** @type {import("./layout-paint.js").Rgba} */ ([255, 255, 255, 1]);
  return colourDistance(blended(fillOfBox(box), outside), outside) > 4;
});

const visibleSidesOf = memoized((/** @type {LaidBox} */ box) => {
  if (!isBlockBox(box) || !box.isShown || box.tag === "html" || box.tag === "body") return [];
  return /** @type {const} */ (["left", "right", "top", "bottom"]).filter(
    (side) => standsOut(box) || hasBorderAt(box, side),
  );
});

/**
 * @param {TextRun} run
 * @param {(finding: LayoutFinding) => void} report
 */
function findSpill({ box, text, em, lines }, report) {
  const isLast = (/** @type {LaidBox} */ each) =>
    isDisplaced(each) || each.clipper.box === each || each.tag === "legend";
  const frame = nearestBox(box, (each) => visibleSidesOf(each).length || isLast(each));
  if (!frame || frame.clipper.box === frame || !visibleSidesOf(frame).length) return;
  const [area, edges] = [unclippedPart(lines.reduce(areaAround), box.clipper), edgesOfBox(frame)];
  if (!spansOver(area, 2) || !spansOver(edges, 2)) return;
  for (const side of visibleSidesOf(frame)) {
    const beyond = (area[side] - edges[side]) * (side === "left" || side === "top" ? -1 : 1);
    const least = em * (side === "left" || side === "right" ? PLAIN_EXCESS_ACROSS_EMS : PLAIN_SPILL_DOWN_EMS);
    const inside = sharedArea(area, edges);
    if (beyond <= 0 || !spansOver(inside, -2 * em)) continue;
    const isPulledOut = (/** @type {LaidBox} */ each) =>
      parseFloat(each.style.getPropertyValue(`margin-${side}`)) < 0 || parseFloat(each.style.textIndent) < 0;
    const isPlain = beyond >= least && spansOver(inside, -em / 2) && !nearestBox(box, isPulledOut, frame);
    report({
      kind: "spill",
      boxes: [frame],
      area: spanDown(edges) < 10 * em ? areaAround(area, edges) : area,
      isFaint: !isPlain || box.isUnsure,
      describe: () => `text spills out of ${faultLabel(frame, text)} (by ${Math.round(beyond)} px)`,
    });
  }
}

/**
 * @param {TextRun} run
 * @param {(finding: LayoutFinding) => void} report
 */
function findSliver({ box, text, em, lines }, report) {
  const count = lines.length;
  if (count < 2) return;
  const block = blockAround(box);
  const padding = parseFloat(block.style.paddingLeft) + parseFloat(block.style.paddingRight);
  const width = Math.max(0, spanAcross(edgesOfBox(block)) - (padding || 0));
  const area = unclippedPart(lines.reduce(areaAround), box.clipper);
  if (width > em * WIDEST_FAINT_SLIVER_EMS || !spansOver(area, 2)) return;
  const breaksWords = count > text.split(/[\s/-]+/).length;
  const leastLines = !breaksWords ? 5 : count < text.length ? 4 : 3;
  if (count < leastLines - 2) return;
  const isPlain = width < em * WIDEST_SLIVER_EMS && count >= leastLines && spanDown(area) > 2 * em;
  report({
    kind: "sliver",
    boxes: [block],
    area,
    isFaint: !isPlain || box.isUnsure,
    describe: () => `${faultLabel(block, text)} is squeezed to a sliver (${Math.round(width)} px wide, ${count} lines)`,
  });
}

/**
 * @param {import("./layout-scene.js").Scene} scene
 * @param {(finding: LayoutFinding) => void} report
 */
export function findMisfits(scene, report) {
  for (const run of scene.runs) {
    if (scene.isOutOfTime()) return;
    if (run.box.isWanted && inkOfBox(run.box)[3] > 0.05)
      for (const find of [findCutOff, findSpill, findSliver]) find(run, report);
  }
  for (const box of scene.boxes) {
    if (box.tag !== "input" || !box.isShown || !box.isWanted || box.isIgnored || inkOfBox(box)[3] <= 0.05) continue;
    if (matches(box.element, INPUT_BUTTON)) findCutCaption(box, report);
  }
}
