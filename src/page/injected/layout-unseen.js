// Finds what has its place but can't be seen: images that are broken, and text in the colour of its background.
import { attribute, matches } from "./dom.js";
import { areaAround, encloses, sharedArea, spansOver } from "./layout-areas.js";
import { faultLabel } from "./layout-names.js";
import { blended, colourDistance, fillOfBox, inkOfBox, paintedLayersOf, showsPicture } from "./layout-paint.js";
import { edgesOfBox, isOutOfFlow, nearestBox, unclippedPart } from "./layout-scene.js";

/** @typedef {import("./layout-areas.js").Edges} Edges */
/** @typedef {import("./layout-paint.js").Rgba} Rgba */
/** @typedef {import("./layout-scene.js").LaidBox} LaidBox */
/** @typedef {import("./layout-scene.js").Scene} Scene */
/** @typedef {(finding: import("./layout-scene.js").LayoutFinding) => void} Reporter */

/** Of 255, in each channel. */
const PLAIN_COLOUR_DISTANCE = 12;
const FAINT_COLOUR_DISTANCE = 32;

/** @param {HTMLImageElement} image */
function isBrokenImage(image) {
  if (!image.complete || image.naturalWidth) return false;
  if (!image.currentSrc && (image.loading === "lazy" || !attribute(image, "src"))) return false;
  // The stand-ins that scripts replace when the image comes into view.
  return !/^(data:[^,]*,?|about:blank|#)$/.test(attribute(image, "src") ?? "");
}

/**
 * @param {Scene} scene
 * @param {Reporter} report
 */
export function findBrokenImages(scene, report) {
  for (const box of scene.boxes) {
    if (box.tag !== "img" || !box.isShown || !box.isWanted || box.isIgnored) continue;
    const image = /** @type {HTMLImageElement} */ (box.element);
    if (!isBrokenImage(image)) continue;
    const area = edgesOfBox(box);
    const source = image.currentSrc || image.src;
    const file = source.startsWith("data:") ? source.split(/[;,]/)[0] : source.split(/[?#]/)[0].split("/").pop();
    // Engines give a broken image different sizes, so the page's own word counts too.
    const isTracker = ["width", "height"].some((side) => parseFloat(attribute(image, side) ?? "") <= 2);
    report({
      kind: "brokenImage",
      boxes: [box],
      area,
      isFaint: isTracker || !spansOver(unclippedPart(area, box.outerClipper), 2),
      describe: () => `the image ${faultLabel(box, image.alt || file || "")} did not load or decode`,
    });
  }
}

/**
 * The colour that a text's ancestors paint behind it, or nothing if that is unknown.
 * @param {LaidBox} holder
 * @param {Edges} area
 */
function backdropOf(holder, area) {
  /** @type {Rgba} */
  let colour = [0, 0, 0, 0];
  for (let box = /** @type {LaidBox | null} */ (holder); box && colour[3] < 0.99; box = box.parent) {
    if (showsPicture(box)) return null;
    if (!fillOfBox(box)[3]) continue;
    // What a box scrolls stays on its background.
    if (box.clipper.box === box) area = edgesOfBox(box);
    const isBehind = box.tag === "html" || box.tag === "body" || encloses(edgesOfBox(box), area);
    if (isBehind) colour = blended(colour, fillOfBox(box));
    else if (spansOver(sharedArea(edgesOfBox(box), area), 0)) return null;
  }
  if (colour[3] >= 0.99) return colour;
  // Behind a frame is its parent, and a dark scheme has a canvas of the engine's choosing.
  const scheme = nearestBox(holder, (box) => !box.parent)?.style.colorScheme ?? "";
  const hasScheme =
    scheme.includes("dark") || !!holder.element.ownerDocument.querySelector("meta[name=color-scheme][content*=dark]");
  return hasScheme || window.parent !== window ? null : blended(colour, [255, 255, 255, 1]);
}

/** Whether something other than its colour may set a text off. @param {LaidBox} holder */
function hasOtherPaint(holder) {
  const { textShadow, webkitTextStrokeWidth } = holder.style;
  const ground = nearestBox(holder, (box) => fillOfBox(box)[3] >= 0.99);
  const alters = (/** @type {LaidBox} */ box) =>
    box.style.mixBlendMode !== "normal" ||
    box.style.backgroundClip.includes("text") ||
    box.style.boxShadow.includes("inset") ||
    box.style.borderImageSource !== "none" ||
    (box !== ground && (box.style.filter !== "none" || /\(/.test(box.style.backdropFilter))) ||
    paintedLayersOf(box).length > 0;
  return textShadow !== "none" || parseFloat(webkitTextStrokeWidth) > 0 || !!nearestBox(holder, alters, ground?.parent);
}

/**
 * @param {Scene} scene
 * @param {Reporter} report
 */
export function findInvisibleTexts(scene, report) {
  /** @type {LaidBox[] | undefined} */
  let painted;
  for (const { box, text, lines } of scene.runs) {
    if (scene.isOutOfTime()) return;
    // Transparent text is so on purpose.
    const ink = inkOfBox(box);
    if (!box.isWanted || ink[3] <= 0.05 || !/[\p{L}\p{N}]/u.test(text)) continue;
    const area = unclippedPart(lines.reduce(areaAround), box.clipper);
    const backdrop = spansOver(area, 2) && backdropOf(box, area);
    if (!backdrop) continue;
    const distance = colourDistance(blended(ink, backdrop), backdrop);
    if (distance > FAINT_COLOUR_DISTANCE || hasOtherPaint(box)) continue;
    painted ??= scene.boxes.filter((each) => showsPicture(each) || fillOfBox(each)[3] > 0.05);
    // What is outside an opaque panel lies behind that panel.
    const panel = nearestBox(
      nearestBox(box, (each) => fillOfBox(each)[3] >= 0.99),
      isOutOfFlow,
    );
    const liesBehind = (/** @type {LaidBox} */ other) =>
      spansOver(sharedArea(edgesOfBox(other), area), 1) &&
      (showsPicture(other) || colourDistance(fillOfBox(other), backdrop) > PLAIN_COLOUR_DISTANCE) &&
      !nearestBox(box, (each) => each === other) &&
      (!panel || !!nearestBox(other, (each) => each === panel));
    const isDisabled = !!nearestBox(box, ({ element }) => matches(element, ":disabled, [aria-disabled=true]"));
    report({
      kind: "invisibleText",
      boxes: [box],
      area,
      isFaint: distance > PLAIN_COLOUR_DISTANCE || box.isUnsure || isDisabled || painted.some(liesBehind),
      describe: () => `text has the colour of its background in ${faultLabel(box, text)}`,
    });
  }
}
