// White space that means something: in preformatted text, in code, and in what is being edited.
import { reportedBoxOf } from "./boxes.js";
import { attribute, tagOf } from "./dom.js";
import { isMonospace } from "./editors.js";
import { oneLine } from "./outcome.js";

/** Noncharacters stand for a space, a tab and a line break while the white space around them is collapsed. */
const PLAIN_SPACES = " \t\n";
const KEPT_SPACES = "\ufdd0\ufdd1\ufdd2";
const KEPT_SPACE = /[\ufdd0-\ufdd2]/g;

/** @param {Rendering} rendering */
const isPreformatted = ({ style }) => /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse);
/** @param {Rendering} rendering */
const isEdited = ({ element }) => /** @type {HTMLElement} */ (element).isContentEditable === true;

/**
 * Whether the line breaks and blank lines in an element are part of its text.
 * @param {Rendering} rendering
 */
export const keepsLines = (rendering) => isPreformatted(rendering) || isEdited(rendering);

/**
 * Whether an empty box is a blank line among lines of code.
 * @param {Rendering} rendering
 */
export function isBlankLine(rendering) {
  const { element, tag, children, display } = rendering;
  if (tag !== "div" || children.length || display !== "block" || !rendering.shown) return false;
  const isAlike = (/** @type {Element | null} */ other) =>
    !!other && tagOf(other) === tag && attribute(other, "class") === attribute(element, "class");
  const inCode = isPreformatted(rendering) || isMonospace(rendering.style);
  return inCode && isAlike(element.previousElementSibling) && reportedBoxOf(element).height > 0;
}

/** @param {string} text */
export const keepSpaces = (text) =>
  text.replace(/[ \t\n\u00a0]/g, (space) => KEPT_SPACES[Math.max(0, PLAIN_SPACES.indexOf(space))]);

/**
 * A text node's text, in which the white space that is drawn survives `oneLine`.
 * @param {string} text
 * @param {Rendering} rendering Its parent.
 */
export function withDrawnSpaces(text, rendering) {
  if (!/^\s|\s\s|[\n\t\u00a0]/.test(text)) return text;
  // These boxes draw no white space between their children.
  if (isPreformatted(rendering)) return text.trim() || !/flex|grid|table(?!-c)/.test(rendering.display) ? keepSpaces(text) : text;
  if (!text.includes("\u00a0") || !(isMonospace(rendering.style) || isEdited(rendering))) return text;
  return text.replace(/ ?\u00a0(?: ?\u00a0)* ?/g, keepSpaces);
}

/**
 * A collapsible space is not drawn at the start of a line.
 * @param {string} text
 */
export const restoreSpaces = (text) =>
  text.replaceAll("\ufdd2 ", "\ufdd2").replace(KEPT_SPACE, (kept) => PLAIN_SPACES[KEPT_SPACES.indexOf(kept)]);

/**
 * With no control character but tabs and line feeds, and no white space at its end.
 * @param {string} text
 */
export const asLines = (text) => restoreSpaces(oneLine(keepSpaces(text))).trimEnd();

/**
 * A value for a snapshot's line. In one of several lines, `\n` is a line break and `\\` a backslash.
 * @param {string} value
 */
export const escapeLines = (value) =>
  value.includes("\n") ? value.replaceAll("\\", "\\\\").replaceAll("\n", "\\n") : value;
