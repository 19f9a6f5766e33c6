// Finds texts and controls that lie on each other, and tells them from what is meant to cover the page.
import { attribute, matches, memoized } from "./dom.js";
import { areaAround, encloses, excessAcross, sharedArea, spanAcross, spanDown, spansOver } from "./layout-areas.js";
import { isDisplaced } from "./layout-fit.js";
import { faultLabel } from "./layout-names.js";
import { fillOfBox, hasBorderAt, inkOfBox, paintedLayersOf, showsPicture } from "./layout-paint.js";
import { blockAround, edgesOfBox, isOutOfFlow, nearestBox, unclippedPart } from "./layout-scene.js";

/** @typedef {import("./layout-areas.js").Edges} Edges */
/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */
/** @typedef {import("./layout-scene.js").Scene} Scene */
/** @typedef {import("./layout-scene.js").TextRun} TextRun */
/** @typedef {{box: LaidBox, area: Edges, run?: TextRun}} Piece A line of text, or a control. */

const BAND_HEIGHT = 64;
/** A control that is taller is a surface, on which other things are meant to lie. */
const TALLEST_CONTROL = 1000;
const PLAIN_OVERLAP_ACROSS_EMS = 0.5;
const PLAIN_OVERLAP_DOWN_EMS = 0.2;
const PLAIN_OVERLAP_OF_CONTROLS = 6;
/** Paler text is a watermark. */
const LEAST_PLAIN_INK = 0.3;
const LEAST_ORNAMENT_SCALE = 3;
const LEAST_COVERING_ALPHA = 0.7;

/** @param {LaidBox} box */
const isFieldBox = ({ tag, element }) =>
  tag === "textarea" ||
  tag === "select" ||
  (tag === "input" && !matches(element, "[type=button], [type=submit], [type=reset], [type=checkbox], [type=radio]"));

/** Whether it is a control whose edges can be seen. @param {LaidBox} box */
function isFramedControl(box) {
  const { tag, element } = box;
  if (!/^(button|input|select|textarea)$/.test(tag) && attribute(element, "role") !== "button") return false;
  const isNative =
    tag === "input" && box.style.appearance !== "none" && matches(element, "[type=checkbox], [type=radio]");
  return isNative || fillOfBox(box)[3] > 0.05 || hasBorderAt(box, "bottom");
}

/** @param {Scene} scene */
function piecesOf(scene) {
  /** @type {Piece[]} */
  const pieces = [];
  for (const run of scene.runs) {
    if (inkOfBox(run.box)[3] <= 0.05) continue;
    for (const line of run.lines) pieces.push({ box: run.box, area: unclippedPart(line, run.box.clipper), run });
  }
  for (const box of scene.boxes) {
    if (box.isShown && !box.isIgnored && isFramedControl(box))
      pieces.push({ box, area: unclippedPart(edgesOfBox(box), box.outerClipper) });
  }
  return pieces.filter(({ area }) => spansOver(area, 2) && spanDown(area) < TALLEST_CONTROL);
}

/**
 * Sweeps each band of the page from left to right, so that only neighbours are compared.
 * @param {Scene} scene
 * @param {(a: Piece, b: Piece, shared: Edges) => void} meet
 */
function forEachTouchingPair(scene, meet) {
  const bandAt = (/** @type {number} */ y) => Math.floor(y / BAND_HEIGHT);
  // A box that scrolls is a plane for its content only.
  const planeOf = (/** @type {Piece} */ { box, run }) =>
    run || /fixed|sticky/.test(box.position) ? box.plane : box.parent?.plane;
  for (const pieces of Map.groupBy(piecesOf(scene), planeOf).values()) {
    /** @type {Map<number, Piece[]>} */
    const open = new Map();
    for (const piece of pieces.sort((a, b) => a.area.left - b.area.left)) {
      if (scene.isOutOfTime()) return;
      for (let band = bandAt(piece.area.top); band <= bandAt(piece.area.bottom); band++) {
        const near = (open.get(band) ?? []).filter((other) => other.area.right > piece.area.left + 1);
        for (const other of near) {
          const shared = sharedArea(piece.area, other.area);
          if (spansOver(shared, 0) && bandAt(shared.top) === band) meet(other, piece, shared);
        }
        open.set(band, [...near, piece]);
      }
    }
  }
}

/**
 * The boxes from each of two up to their common ancestor, without it.
 * @param {LaidBox} a
 * @param {LaidBox} b
 */
function branchesOf(a, b) {
  /** @type {LaidBox[][]} */
  const branches = [[], []];
  for (const ends = [a, b]; ends[0] !== ends[1];) {
    const later = ends[0].order > ends[1].order ? 0 : 1;
    branches[later].push(ends[later]);
    ends[later] = ends[later].parent ?? ends[1 - later];
  }
  return branches;
}

/** Roughly where a branch comes in the order of painting. @param {LaidBox[]} branch */
function paintLevelOf(branch) {
  const stacked = branch.findLast((box) => box.style.zIndex !== "auto");
  if (stacked) return Number(stacked.style.zIndex);
  return branch.some((box) => box.position !== "static" || box.isTransformed) ? 0 : -0.5;
}

const hidesWhatIsBehind = memoized(
  (/** @type {LaidBox} */ box) =>
    fillOfBox(box)[3] >= LEAST_COVERING_ALPHA ||
    showsPicture(box) ||
    /blur/.test(box.style.backdropFilter) ||
    paintedLayersOf(box).length > 0,
);

/** Whether it is a round control, as in a stack of avatars. @param {Piece} piece */
function isDisc({ box, area, run }) {
  const radius = box.style.borderTopLeftRadius;
  const isRound = parseFloat(radius) >= (radius.endsWith("%") ? 50 : spanAcross(area) / 2);
  return !run && isRound && Math.abs(spanAcross(area) - spanDown(area)) < 2;
}

/**
 * Whether the upper of two pieces belongs to something that is meant to lie on the other.
 * @param {Piece} upper
 * @param {Piece} lower
 * @param {LaidBox[][]} branches Of the two, in that order.
 * @param {Edges} shared
 */
function isMeantToCover(upper, lower, [above, below], shared) {
  const isGridStack = /grid/.test(above.at(-1)?.parent?.display ?? "") && above.at(-1)?.style.gridArea !== "auto";
  const isPlaced = isGridStack || above.some(isDisplaced) || below.some(isDisplaced);
  // Floating labels, and the icons and buttons inside a field.
  for (const [field, other] of [
    [upper, lower],
    [lower, upper],
  ]) {
    if (field.run || !isFieldBox(field.box)) continue;
    if (encloses(field.area, other.area) || (isPlaced && other.run && excessAcross(other.area, field.area) <= 2))
      return true;
  }
  if (isDisc(upper) && isDisc(lower)) return true;
  if (!isPlaced) return false;
  // An ornament, such as a huge quotation mark, or what is sent behind the page.
  const [larger, smaller] = [Math.max, Math.min].map((pick) => pick(upper.run?.em ?? NaN, lower.run?.em ?? NaN));
  if (larger > smaller * LEAST_ORNAMENT_SCALE || paintLevelOf(below) <= -1) return true;
  // A button on a card that is one too.
  if (!upper.run && !lower.run && encloses(lower.area, upper.area)) return true;
  // A button or a caption in the corner of a block of code.
  if (above.some(isOutOfFlow) && nearestBox(lower.box, (box) => box.tag === "pre")) return true;
  const covers = (/** @type {LaidBox} */ box) => hidesWhatIsBehind(box) && encloses(edgesOfBox(box), shared);
  // A control's own background makes it no menu.
  const control = upper.run ? above.find(isFramedControl) : upper.box;
  const panels = control ? above.slice(above.indexOf(control) + 1) : above;
  return panels.some(
    (box) => covers(box) || box.children.some((child) => child !== control && isOutOfFlow(child) && covers(child)),
  );
}

/** @param {Piece} piece */
function pieceLabel({ box, run }) {
  const own = box.tag === "button" || attribute(box.element, "role") ? box.element.textContent : "";
  const marks = ["aria-label", "placeholder", "title", "name"].map((name) => attribute(box.element, name));
  return faultLabel(box, run?.text ?? [own?.trim(), ...marks].find(Boolean) ?? "");
}

/**
 * @param {Scene} scene
 * @param {(finding: import("./layout-scene.js").LayoutFinding) => void} report
 */
export function findOverlaps(scene, report) {
  forEachTouchingPair(scene, (a, b, shared) => {
    if (!a.box.isWanted && !b.box.isWanted) return;
    const pair = a.box.order <= b.box.order ? [a, b] : [b, a];
    const [first, second] = pair;
    const branches = branchesOf(first.box, second.box);
    if (!first.run && !branches[0].length) return;
    if (!second.run && !branches[1].length) return;
    // The text of a control is covered only where the control is.
    if (pair.some(({ run }, at) => run && branches[at].some(isFramedControl))) return;
    const em = Math.min(first.run?.em ?? Infinity, second.run?.em ?? Infinity);
    // A copy of a text gives it a shadow or an outline.
    const isCopy = first.run !== second.run && first.run?.text === second.run?.text;
    if (first.run && isCopy && Math.abs(a.area.left - b.area.left) + Math.abs(a.area.top - b.area.top) < em / 2) return;
    const isFirstAbove = paintLevelOf(branches[0]) > paintLevelOf(branches[1]);
    const [upper, lower] = isFirstAbove ? pair : [second, first];
    if (isMeantToCover(upper, lower, isFirstAbove ? branches : branches.toReversed(), shared)) return;
    const isLarge =
      em === Infinity
        ? spansOver(shared, PLAIN_OVERLAP_OF_CONTROLS)
        : spanAcross(shared) >= em * PLAIN_OVERLAP_ACROSS_EMS && spanDown(shared) >= em * PLAIN_OVERLAP_DOWN_EMS;
    const isWeak = (/** @type {Piece} */ { box, run }) =>
      box.isUnsure || box.opacity * (run ? inkOfBox(box)[3] : 1) < LEAST_PLAIN_INK;
    report({
      kind: "overlap",
      boxes: pair.map(({ box }) => blockAround(box)),
      area: areaAround(a.area, b.area),
      isFaint: !isLarge || pair.some(isWeak),
      describe: () =>
        first.run && first.run === second.run
          ? `the lines of ${pieceLabel(first)} overlap`
          : `${pieceLabel(second)} overlaps ${pieceLabel(first)}`,
    });
  });
}
