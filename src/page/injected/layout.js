// The faults of a document's layout that a person would see, found from its boxes and styles.
import { pointThroughFrame } from "./aim.js";
import { frontRoots } from "./aria-modal.js";
import { doc } from "./dom.js";
import { isFrame, isTooBig } from "./drawn.js";
import { spanAcross, spanDown, spansOver } from "./layout-areas.js";
import { findMisfits } from "./layout-fit.js";
import { startNamingPlaces } from "./layout-names.js";
import { findOverlaps } from "./layout-overlap.js";
import { edgesOfBox, measureScene, unclippedPart } from "./layout-scene.js";
import { findBrokenImages, findInvisibleTexts } from "./layout-unseen.js";
import { findSideways } from "./layout-widths.js";
import { handleOf } from "./refs.js";
import { elementsToIgnore } from "./survey.js";

/** @typedef {import("./layout-scene.js").LayoutFinding} LayoutFinding */

/** One engine ends a script that runs for 10 s. */
const LONGEST_LAYOUT_MS = 6000;
const MOST_PLAIN_FAULTS = 200;
const MOST_FAINT_FAULTS = 2000;

/**
 * The descriptions are the lines of the body, where the server redacts secrets.
 * @param {Element | null} scope
 * @param {{ignore: Parameters<typeof elementsToIgnore>[0][]}} params
 */
export function findLayoutFaults(scope, { ignore }) {
  const top = doc.documentElement;
  if (!top) return { body: "", faults: [], frames: [], hasGaps: false };
  const scene = measureScene(scope && isTooBig(top) ? scope : top, {
    wanted: new Set(scope ? [scope] : frontRoots()),
    ignored: new Set(ignore.flatMap(elementsToIgnore)),
    end: Date.now() + LONGEST_LAYOUT_MS,
  });
  const placeOf = startNamingPlaces();
  /** @type {Map<string, LayoutFinding>} */
  const found = new Map();
  const counts = { plain: 0, faint: 0 };
  const report = (/** @type {LayoutFinding} */ finding) => {
    const key = [finding.kind, ...finding.boxes.map((box) => placeOf(box.element)).sort()].join(" ");
    const known = found.get(key);
    if (known && (finding.isFaint || !known.isFaint)) return;
    if (finding.isFaint ? ++counts.faint <= MOST_FAINT_FAULTS : ++counts.plain <= MOST_PLAIN_FAULTS)
      found.set(key, finding);
    else if (!finding.isFaint) [scene.end, scene.hasGaps] = [0, true];
  };
  for (const find of [findSideways, findBrokenImages, findMisfits, findOverlaps, findInvisibleTexts])
    find(scene, report);

  const kept = [...found];
  const frames = scene.boxes
    .filter((box) => isFrame(box.element) && box.isShown && box.isWanted && !box.isIgnored)
    .filter((box) => spansOver(unclippedPart(edgesOfBox(box), box.outerClipper), 2));
  return {
    body: kept.map(([, { describe }]) => describe()).join("\n"),
    faults: kept.map(([key, { kind, area, isFaint }]) => ({
      kind,
      key,
      area: { x: area.left, y: area.top, width: spanAcross(area), height: spanDown(area) },
      isFaint,
    })),
    frames: frames.map(({ element }) => ({
      handle: handleOf(element),
      place: placeOf(element),
      origin: pointThroughFrame(element, { x: 0, y: 0 }),
    })),
    hasGaps: scene.hasGaps,
  };
}
