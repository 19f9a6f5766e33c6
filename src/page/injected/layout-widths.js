// The page's width: whether it is more than the viewport's, and at which widths its styles change.
import { doc, styleOf, viewport } from "./dom.js";
import { areaAround, spansOver } from "./layout-areas.js";
import { faultLabel } from "./layout-names.js";
import { edgesOfBox, nearestBox, viewportOverflowSource } from "./layout-scene.js";

/** @typedef {import("./layout-areas.js").Edges} Edges */
/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */
/** @typedef {import("./layout-scene.js").Clipper} Clipper */

const PLAIN_SIDEWAYS_PIXELS = 8;
/** In a media query an `em` is the browser's default size, whatever the page sets. */
const DEFAULT_FONT_PIXELS = 16;

/** Whether what it clips makes the page wider. @param {Clipper | null} clipper */
function reachesPage(clipper) {
  for (; clipper?.box; clipper = clipper.outer)
    if (clipper.scrollsAcross || clipper.edges.right < Infinity) return false;
  return clipper?.edges.bottom === Infinity;
}

/**
 * @param {import("./layout-scene.js").Scene} scene
 * @param {(finding: import("./layout-scene.js").LayoutFinding) => void} report
 */
export function findSideways(scene, report) {
  const { scrollWidth, clientWidth } = doc.scrollingElement ?? doc.documentElement;
  const [root] = scene.boxes;
  if (!root || scrollWidth <= clientWidth || /hidden|clip/.test(styleOf(viewportOverflowSource()).overflowX)) return;
  const { direction, writingMode } = styleOf(doc.body ?? doc.documentElement);
  if (writingMode !== "horizontal-tb") return;
  // A scroll bar's width is left out: only some engines have one that takes room.
  const { innerWidth, scrollX } = viewport;
  const reachOf = (/** @type {Edges} */ area) =>
    direction === "rtl" ? -area.left - scrollX : area.right + scrollX - innerWidth;
  const all = [
    ...scene.boxes.map((box) => ({ box, area: edgesOfBox(box), clipper: box.outerClipper })),
    ...scene.runs.map(({ box, lines }) => ({ box, area: lines.reduce(areaAround), clipper: box.clipper })),
  ].filter(({ area, clipper }) => reachOf(area) > 0 && spansOver(area, 0) && reachesPage(clipper));
  const wanted = all.filter(({ box }) => box.isWanted && !box.isIgnored);
  if (!wanted.length && (all.length || !root.isWanted)) return;
  // Of those that reach equally far, the outermost. With none, a margin or generated content is the cause.
  const shown = wanted.filter(({ box }) => box.isShown);
  const causes = shown.length ? shown : wanted;
  const { box, area } = causes.reduce(
    (best, each) => (reachOf(each.area) > reachOf(best.area) + 1 ? each : best),
    causes[0] ?? { box: root, area: edgesOfBox(root) },
  );
  const excess = Math.min(scrollWidth - innerWidth, wanted.length < all.length ? Math.round(reachOf(area)) : Infinity);
  const text = scene.runs.find((run) => nearestBox(run.box, (each) => each === box))?.text ?? "";
  const cause = wanted.length ? ` because of ${faultLabel(box, text)}` : "";
  report({
    kind: "sideways",
    boxes: [],
    area,
    isFaint: excess < PLAIN_SIDEWAYS_PIXELS || box.isUnsure,
    describe: () => `the page scrolls sideways by ${excess} px${cause}`,
  });
}

/** Takes the transitions that a new width has started to their ends. Returns whether there were any. */
export function finishTransitions() {
  const transitions = doc.getAnimations().filter((each) => "transitionProperty" in each && each.playbackRate);
  for (const transition of transitions) transition.finish();
  return transitions.length > 0;
}

/** For each width in the page's media queries, the last whole width on its narrow side. The most used come first. */
export function listBreakpoints() {
  /** @type {Map<number, number>} */
  const uses = new Map();
  const visit = (/** @type {any} */ holder) => {
    for (const [feature] of (holder.media?.mediaText ?? "").matchAll(/\([^()]*width[^()]*\)/g)) {
      for (const { 1: number, 2: unit, index } of feature.matchAll(/([\d.]+)(px|r?em)/g)) {
        const width = number * (unit === "px" ? 1 : DEFAULT_FONT_PIXELS);
        const isOnWideSide = index > feature.indexOf("width") ? /min-|width (>=|< )/ : /\w (<=|>) width/;
        const last = isOnWideSide.test(feature) ? Math.ceil(width) - 1 : Math.floor(width);
        if (last > 0 && last < 1e6) uses.set(last, (uses.get(last) ?? 0) + 1);
      }
    }
    try {
      for (const rule of holder.cssRules ?? holder.styleSheet?.cssRules ?? []) visit(rule);
    } catch {
      // A sheet from another origin can't be read.
    }
  };
  for (const sheet of [...doc.styleSheets, ...doc.adoptedStyleSheets]) visit(sheet);
  return [...uses].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([width]) => width);
}
