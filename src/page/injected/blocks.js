// Keeps the items of a big page's blocks from one snapshot to the next, so that a step's cost follows its change. A
// block is read again if it is in view, if the DOM changed in it or above it, or if the browser gives it another size
// or text, which is how styles show.
import { boxOf, isBoxInView } from "./boxes.js";
import { attribute, childrenOf, doc, elementById, getterOf, isElement, shadowRootOf, textContentOf } from "./dom.js";
import { holdsMoreThan, isTooBig } from "./drawn.js";
import {
  beginWatchedWalk,
  catchUpWithMutations,
  forgetMutations,
  hasMutatedSinceLastWalk,
  lastChangeIn,
  lastRestyleOf,
  noteChangeIn,
  watchMutationsIn,
} from "./mutations.js";
import { labelsOf, selectedOptionsOf } from "./names.js";
import { sizeOf, textRunsOf } from "./outline.js";
import { pageListener, refreshFromProbe } from "./probe-link.js";
import { BIGGEST_ROW } from "./rows.js";
import { isField } from "./states.js";

/** A page with fewer elements is read whole in about the time that a click takes. */
const SMALLEST_BIG_PAGE = 5000;
/** An element's tier is how many of these sizes it exceeds. A block is an element of a lower tier than its parent. */
const TIER_SIZES = [48, 800, 12000];
/** Each walk's outline stays in memory while one of its blocks does. */
const MOST_KEPT_WALKS = 40;
const TEXT_REFERENCES = ["aria-labelledby", "aria-describedby", "aria-errormessage", "aria-activedescendant"];

/**
 * @typedef {object} Block
 * @property {number} time Of the walk that read it.
 * @property {string} place The state of the walk before and after it.
 * @property {string} lead The text before it, which a control may take as its label.
 * @property {Item[]} items
 * @property {string} text
 * @property {number} controls
 * @property {Box} box
 * @property {Box | null} heading The last one in it.
 * @property {Element[]} live Its elements whose lines can change with no mutation in the block.
 * @property {string} liveState
 * @property {string} size
 * @property {string} drawnText
 */

/**
 * @typedef {object} OpenElement
 * @property {Rendering} rendering
 * @property {number} tier
 * @property {number} restyled The last time for it or an ancestor.
 * @property {BlockStart} [start]
 */

/**
 * How the walk stood before a block.
 * @typedef {object} BlockStart
 * @property {string} place
 * @property {Item} container
 * @property {number} count Of the container's children.
 * @property {Item | undefined} last
 * @property {string} text
 * @property {number} controls
 * @property {Box | null} heading
 * @property {number} live
 */

/** @typedef {NonNullable<ReturnType<typeof startBlocks>>} Blocks */

/** @type {WeakMap<Element, Block>} */
let keptBlocks = new WeakMap();
let keptWalks = 0;
/** No action and no mutation has come since the walk that read all the kept blocks. */
let areBlocksFresh = false;
let lastPageSetting = "";
let hadPageListener = false;

/** @type {(element: Element) => string} */
const drawnTextOf = getterOf(HTMLElement, "innerText");
/** @param {DOMRect} box */
const roundedSize = ({ width, height }) => `${Math.round(width)} ${Math.round(height)}`;

/** @param {Item | undefined} item */
const leadOf = (item) => (item?.role === "text" ? item.text : "");

export function forgetBlocks() {
  keptBlocks = new WeakMap();
  keptWalks = 0;
  forgetMutations();
}

/** @param {CSSStyleSheet} sheet */
function ruleCountOf(sheet) {
  try {
    return sheet.disabled ? 0 : sheet.cssRules.length;
  } catch {
    return "of another origin";
  }
}

/** What any line may depend on. Links are written as seen from the page's URL. */
function pageSetting() {
  const urls = [doc.baseURI, doc.URL].map((url) => url.split("#")[0]);
  return `${urls} ${[...doc.styleSheets, ...doc.adoptedStyleSheets].map(ruleCountOf)}`;
}

/** @param {Element} element */
function liveStateOf(element) {
  const ids = TEXT_REFERENCES.flatMap((name) => attribute(element, name)?.split(/\s+/) ?? []);
  const texts = ids.map((id) => elementById(element, id)).map((each) => each && textContentOf(each));
  if (!isField(element)) return texts.join("\n");
  const { value, checked, indeterminate, multiple } = /** @type {HTMLInputElement} */ (element);
  const chosen = multiple && "options" in element ? selectedOptionsOf(element).map(textContentOf) : [];
  return [value, checked, indeterminate, ...chosen, ...texts, ...labelsOf(element).map(textContentOf)].join("\n");
}

/** @param {Element[]} elements */
const liveStateOfAll = (elements) => elements.map(liveStateOf).join("\0");

/**
 * @param {Element} element
 * @param {number} restyled
 */
function untouchedBlockAt(element, restyled) {
  const block = keptBlocks.get(element);
  return block && block.time > Math.max(restyled, lastChangeIn(element)) ? block : null;
}

/**
 * @param {Element} element
 * @param {Block} block
 */
function looksAsKept(element, block) {
  const box = boxOf(element);
  if (isBoxInView(box) || roundedSize(box) !== block.size) return false;
  return liveStateOfAll(block.live) === block.liveState && drawnTextOf(element) === block.drawnText;
}

/** Whether a block's refs stand for something around it, so that each snapshot has to check them. @param {Block} block */
const hasRefsKeyedAround = ({ controls, box }) =>
  controls > 0 && (sizeOf(box.parent ?? box) <= BIGGEST_ROW || textRunsOf(box).every((run) => run.kind !== "text"));

/** The elements outside of the untouched blocks, or null if no block is kept. */
export function elementsOutsideBlocks() {
  if (!keptWalks) return null;
  catchUpWithMutations();
  const found = [{ element: /** @type {Element} */ (doc.documentElement), restyled: 0 }];
  for (const outer of found) {
    const restyled = Math.max(outer.restyled, lastRestyleOf(outer.element));
    const root = shadowRootOf(outer.element);
    for (const element of [...childrenOf(outer.element), ...(root ? childrenOf(root) : [])].filter(isElement))
      if (!untouchedBlockAt(element, Math.max(restyled, lastRestyleOf(element)))) found.push({ element, restyled });
  }
  return found.map(({ element }) => element);
}

/**
 * Follows a walk of the whole page, if that is big.
 * @param {Element} root
 * @param {Outline} outline
 * @param {boolean} afresh Use no block that a style may have changed unseen.
 */
export function startBlocks(root, outline, afresh) {
  if (root !== doc.documentElement) return null;
  if (afresh && !(areBlocksFresh &&= keptWalks > 0 && !hasMutatedSinceLastWalk())) return null;
  // Listeners that are reported during the walk would count as changes since it.
  refreshFromProbe("pressables");
  const setting = holdsMoreThan(root, SMALLEST_BIG_PAGE) && !isTooBig(root) ? pageSetting() : "";
  if (setting !== lastPageSetting || keptWalks === MOST_KEPT_WALKS) forgetBlocks();
  lastPageSetting = setting;
  if (!setting) return null;
  areBlocksFresh = afresh || !keptWalks;
  keptWalks++;
  const time = beginWatchedWalk();
  /** Those around the walk's place, down to the first of the lowest tier. @type {OpenElement[]} */
  const open = [];
  /** @type {Element[]} */
  const live = [];
  /** @type {Map<Element, Block>} */
  const read = new Map();

  return {
    /**
     * Gives `container` the element's kept items, if they still hold. Returns false if the element has to be read.
     * @param {Rendering} rendering
     * @param {Item} container
     * @param {() => string | null} placeNow The walk's state, or null in the middle of a text or of a table's row.
     */
    reuse(rendering, container, placeNow) {
      const { element, parent, inline, shown } = rendering;
      const outer = open.at(-1);
      // Any element may be a control by such a listener, which the probe reports only as the walk begins.
      if (hadPageListener !== pageListener.exists) [keptBlocks, hadPageListener] = [new WeakMap(), true];
      if (outer && (outer.rendering !== parent || !outer.tier)) return false;
      const restyled = Math.max(outer?.restyled ?? 0, lastRestyleOf(element));
      const place = outer && shown && !inline && element instanceof HTMLElement ? placeNow() : null;
      const { children, text, controls } = container;
      const [count, last, block] = [children.length, children.at(-1), untouchedBlockAt(element, restyled)];
      if (block && block.place === place && block.lead === leadOf(last) && looksAsKept(element, block)) {
        for (const item of block.items) children.push(item);
        for (const each of block.live) live.push(each);
        container.text += block.text;
        container.controls += block.controls;
        outline.copy(block.box, block.heading);
        return true;
      }
      keptBlocks.delete(element);
      const tier = [...TIER_SIZES, Infinity].findIndex((size) => size === Infinity || !holdsMoreThan(element, size));
      open.push({ rendering, tier, restyled });
      if (place === null || !outer || tier >= outer.tier) return false;
      const heading = outline.lastHeading();
      open[open.length - 1].start = { place, container, count, last, text, controls, heading, live: live.length };
      container.text = "";
      return false;
    },

    /**
     * @param {Rendering} rendering
     * @param {boolean} hasAria
     */
    enter({ element, tag }, hasAria) {
      if (isField(element) || (hasAria && TEXT_REFERENCES.some((name) => attribute(element, name)))) live.push(element);
      const shadow = shadowRootOf(element);
      if (shadow) watchMutationsIn(shadow);
      // The browser's text leaves shadow roots out, and a custom element may get one, or new states, at any time.
      if (shadow || tag === "slot" || tag.includes("-")) noteChangeIn(element);
    },

    /**
     * @param {Rendering} rendering
     * @param {() => string | null} placeNow
     */
    leave(rendering, placeNow) {
      const start = open.at(-1)?.rendering === rendering && open.pop()?.start;
      if (!start) return;
      const { place, container, count, last } = start;
      const [{ text }, box] = [container, outline.boxes.get(rendering.element)];
      container.text = start.text + text;
      if (!box || placeNow() !== place || container.children[count - 1] !== last) return;
      const heading = outline.lastHeading() === start.heading ? null : outline.lastHeading();
      const [items, controls] = [container.children.slice(count), container.controls - start.controls];
      const block = { time, place, lead: leadOf(last), items, text, controls, box, heading, live: live.slice(start.live) };
      read.set(rendering.element, { ...block, liveState: "", size: "", drawnText: "" });
    },

    /** Keeps the blocks that were read. @param {Element[]} inView What is fixed may be in view though its block is not. */
    finish(inView) {
      for (const element of inView) noteChangeIn(element);
      for (const [element, block] of read) {
        if (lastChangeIn(element) >= time || hasRefsKeyedAround(block)) continue;
        const [size, liveState] = [roundedSize(boxOf(element)), liveStateOfAll(block.live)];
        keptBlocks.set(element, Object.assign(block, { size, liveState, drawnText: drawnTextOf(element) }));
      }
    },
  };
}
