// A light record of what one walk of the page showed: its texts in order, and the boxes that hold them. It points to
// no element, so it can be kept for as long as a ref lives.
import { attribute, setOf, unclobbered } from "./dom.js";

/**
 * @typedef {object} TextRun
 * @property {string} text
 * @property {"text" | "control" | "address"} kind A control's words are its name or value.
 * @property {number} volatileDepth The depth of the nearest box around it whose content is expected to change.
 */

/**
 * @typedef {object} Box
 * @property {TextRun[]} runs The whole outline's. Its own are those from `start` to `end`.
 * @property {number} start
 * @property {number} end
 * @property {Box | null} parent
 * @property {Box[]} children Those that hold a run.
 * @property {number} index Among its parent's children.
 * @property {number} depth
 * @property {string} tag
 * @property {string} className
 * @property {string} role
 * @property {Box | null} heading The last one before it.
 * @property {boolean} inControl
 * @property {number} volatileDepth
 * @property {boolean} named It is a control that is ready for use, under a name that says what it does.
 */

/** @typedef {ReturnType<typeof startOutline>} Outline */

const VOLATILE_ROLES = setOf("alert feed grid list listbox log marquee menu status table time timer tree");
const FIELD_ROLES = setOf("button combobox searchbox slider spinbutton switch textbox");
const PRESSED_ROLES = setOf("button checkbox clickable link menuitem option radio tab treeitem");
/** Styling inside a phrase, such as a search's highlight. */
const PHRASE_TAGS = setOf("b em i mark strong u");
const LONGEST_RUN = 200;

/** @param {Rendering} rendering */
function isVolatile({ element, tag, overflow }) {
  if (tag === "time" || tag.endsWith("-time")) return true;
  if (overflow !== "auto" && overflow !== "scroll") return false;
  return unclobbered(element).scrollHeight > unclobbered(element).clientHeight + 1;
}

/** A box of an earlier outline, at its place in a new one. Its children are moved only when they are asked for. */
class MovedBox {
  /** @type {Box[] | undefined} */
  #children;
  #old;

  /**
   * @param {Box} old
   * @param {TextRun[]} runs
   * @param {number} shift
   * @param {Box | null} parent
   */
  constructor(old, runs, shift, parent) {
    this.#old = old;
    this.runs = runs;
    this.start = old.start + shift;
    this.end = old.end + shift;
    this.parent = parent;
    this.index = old.index;
    this.depth = old.depth;
    this.tag = old.tag;
    this.className = old.className;
    this.role = old.role;
    this.heading = /** @type {Box | null} */ (null);
    this.inControl = old.inControl;
    this.volatileDepth = old.volatileDepth;
    this.named = old.named;
  }

  /** @returns {Box[]} */
  get children() {
    const shift = this.start - this.#old.start;
    return (this.#children ??= this.#old.children.map((child) => new MovedBox(child, this.runs, shift, this)));
  }
}

export function startOutline() {
  /** @type {TextRun[]} */
  const runs = [];
  /** @type {WeakMap<Element, Box>} */
  const boxes = new WeakMap();
  /** @type {Box | null} */
  let box = null;
  /** @type {Box | null} */
  let heading = null;
  let inPhrase = false;

  /** @type {(text: string, kind: TextRun["kind"]) => void} */
  const add = (text, kind) =>
    void runs.push({ text: text.slice(0, LONGEST_RUN), kind, volatileDepth: box?.volatileDepth ?? -1 });

  return {
    boxes,
    size: () => runs.length,
    lastHeading: () => heading,
    /**
     * Takes a box from an earlier outline, in place of a walk through it.
     * @param {Box} old
     * @param {Box | null} oldHeading The last one in it.
     */
    copy(old, oldHeading) {
      const shift = runs.length - old.start;
      for (let i = old.start; i < old.end; i++) runs.push(old.runs[i]);
      const copied = new MovedBox(old, runs, shift, box);
      if (box && sizeOf(copied)) copied.index = box.children.push(copied) - 1;
      if (oldHeading) heading = new MovedBox(oldHeading, runs, shift, null);
      inPhrase = false;
    },
    /** @type {(rendering: Rendering, item: Item | null) => void} */
    enter(rendering, item) {
      const { element, tag } = rendering;
      const [parent, role, start] = [box, item?.role ?? "", runs.length];
      const depth = parent ? parent.depth + 1 : 0;
      const volatileDepth = VOLATILE_ROLES.has(role) || isVolatile(rendering) ? depth : (parent?.volatileDepth ?? -1);
      const inControl = FIELD_ROLES.has(role) || !!parent?.inControl;
      const className = attribute(element, "class") ?? "";
      box = {
        runs,
        start,
        end: start,
        parent,
        children: [],
        index: 0,
        depth,
        tag,
        className,
        role,
        heading,
        inControl,
        volatileDepth,
        named: false,
      };
      if (rendering.shown) boxes.set(element, box);
      if (item && item.element !== element) boxes.set(item.element, box);
      inPhrase &&= PHRASE_TAGS.has(tag);
    },
    /** @param {string} text */
    text(text) {
      if (inPhrase) {
        const last = runs[runs.length - 1];
        last.text = (last.text + text).slice(0, LONGEST_RUN);
      } else if (/\S/.test(text)) {
        add(text, box?.inControl ? "control" : "text");
        inPhrase = true;
      }
    },
    /** @type {(rendering: Rendering, item: Item | null) => void} */
    leave({ element, tag, shown }, item) {
      const left = /** @type {Box} */ (box);
      if (item && !item.text && item.name) add(item.name, "control");
      if (item?.ref && item.value && (!item.text || item.role === "link"))
        add(item.value, item.role === "link" ? "address" : "control");
      if (tag === "img" && shown) add(attribute(element, "src")?.slice(-LONGEST_RUN) ?? "", "address");
      left.end = runs.length;
      left.named = !!item && PRESSED_ROLES.has(item.role) && !item.states.includes("disabled");
      if (left.parent && left.end > left.start) left.index = left.parent.children.push(left) - 1;
      if (left.role === "heading") heading = left;
      box = left.parent;
      inPhrase &&= PHRASE_TAGS.has(tag);
    },
  };
}

/**
 * @param {Box} box
 * @param {number} [from]
 * @param {number} [to]
 */
export const textRunsOf = (box, from = box.start, to = box.end) => box.runs.slice(from, to);

/** @param {Box} box */
export const sizeOf = (box) => box.end - box.start;
