// What code editors draw. They draw only the lines near the view, and some in an order and with spaces of their own.
import { rangeIn, reportedBoxOf } from "./boxes.js";
import { attribute, childrenOf, closest, isElement, matches, styleOf, tagOf, viewport } from "./dom.js";
import { editorOf, isInputProxy, isTerminal } from "./input-proxy.js";
import { roleOf } from "./roles.js";

/**
 * Selectors for an editor's parts.
 * @typedef {object} Markup
 * @property {string} box
 * @property {string} content Holds the rows.
 * @property {string} row A line, or a piece of a wrapped one.
 * @property {string} number In the gutter.
 * @property {string} extent As tall as the whole text would be.
 * @property {string} omission Stands for text that is not drawn.
 */

/** @typedef {{markup: Markup, box: Element, content: Element}} Editor */

/** @type {Markup} */
const MONACO = {
  box: ".monaco-editor",
  content: ".lines-content > .view-lines",
  row: ".view-line",
  number: ".margin-view-overlays .line-numbers",
  extent: ".lines-content > .view-lines",
  omission: ".inline-folded, .mtkoverflow",
};
/** @type {Markup} */
const ACE = {
  box: ".ace_editor",
  content: ".ace_text-layer",
  row: ".ace_line",
  number: ".ace_gutter-cell",
  extent: ".ace_scrollbar-v > .ace_scrollbar-inner",
  omission: ".ace_fold",
};
/** @type {Markup} */
const CODEMIRROR_5 = {
  box: ".CodeMirror",
  content: ".CodeMirror-code",
  row: ".CodeMirror-line",
  number: ".CodeMirror-code .CodeMirror-linenumber",
  extent: ".CodeMirror-sizer",
  omission: ".CodeMirror-foldmarker",
};
/** @type {Markup} */
const CODEMIRROR_6 = {
  box: ".cm-editor",
  content: ".cm-content",
  row: ".cm-line",
  number: ".cm-lineNumbers > .cm-gutterElement",
  extent: ".cm-content",
  omission: ".cm-gap, .cm-foldPlaceholder, .cm-line > span[contenteditable=false][style*=width]:empty",
};
const EDITORS = [MONACO, ACE, CODEMIRROR_5, CODEMIRROR_6];
/** Spares most elements the selectors. */
const PART_CLASSES = /view-lines|line-numbers|ace_|CodeMirror-|cm-content|cm-gutterElement/;
const SUGGESTIONS = "[class*=ghost-text], .ace_ghost_text";
const SPACE_MARKS = ".mtkw, .mtkz, .ace_invisible";
/** Editors give some layers a height that stands for "endless". */
const ENDLESS_PIXELS = 1e6;

/** @param {Element} element */
const mayBePart = (element) => tagOf(element) === "div" && PART_CLASSES.test(attribute(element, "class") ?? "");

/**
 * The well-known editor around an element.
 * @param {Element} element
 * @returns {Editor | null}
 */
function editorAround(element) {
  const box = closest(element, (each) => EDITORS.some((markup) => matches(each, markup.box)));
  const markup = box && EDITORS.find((each) => matches(box, each.box));
  const content = markup && box.querySelector(markup.content);
  return content ? { markup, box, content } : null;
}

/**
 * The editor whose rows are in this element, unless they read well as they stand.
 * @param {Element} element
 */
export function editorDrawnIn(element) {
  const editor = mayBePart(element) ? editorAround(element) : null;
  return editor?.content === element && editor.markup !== CODEMIRROR_6 ? editor : null;
}

/** @param {Element} element */
export const editorBehind = (element) => (isInputProxy(element) ? editorAround(element) : null);

/** @param {Element} element */
export const isLineNumber = (element) => mayBePart(element) && EDITORS.some(({ number }) => matches(element, number));

/** @param {CSSStyleDeclaration} style */
export const isMonospace = ({ fontFamily }) => /mono|courier|consolas|menlo/i.test(fontFamily);

/**
 * Whether an editable element is for code, not for rich text.
 * @param {Element} element
 */
export function isCodeEditor(element) {
  if (editorAround(element)?.content === element) return true;
  const style = styleOf(element);
  const looksLikeCode = isMonospace(style) || style.whiteSpace === "pre";
  const isOneLine = style.display.startsWith("inline") || attribute(element, "aria-multiline") === "false";
  // Paragraphs are copied with a blank line between them, which would read as a change.
  return looksLikeCode && !isOneLine && roleOf(element) === "textbox" && !element.querySelector("p");
}

/**
 * From top to bottom, which is not their order in the DOM once the editor has scrolled.
 * @param {Element} holder
 * @param {string} selector
 */
const placedIn = (holder, selector) =>
  [...holder.querySelectorAll(selector)]
    .map((element) => ({ element, box: reportedBoxOf(element) }))
    .filter(({ box }) => box.height)
    .sort((a, b) => a.box.top - b.box.top);

/** @param {Editor} editor */
const lineNumbersOf = ({ box, markup }) =>
  placedIn(box, markup.number).filter(({ element }) => /^\d+$/.test(element.textContent.trim()));

/**
 * @param {Node} node
 * @returns {string}
 */
function textOfRow(node) {
  if (!isElement(node)) return (node.nodeValue ?? "").replaceAll("\u00a0", " ");
  if (matches(node, SUGGESTIONS)) return "";
  if (matches(node, SPACE_MARKS)) return node.textContent.replace(/[\u200c¶¬]/g, "").replace(/./g, " ");
  return attribute(node, "cm-text") ?? childrenOf(node).map(textOfRow).join("");
}

/**
 * The lines that an editor draws, with wrapped ones whole.
 * @param {Editor} editor
 */
export function drawnCode(editor) {
  const numbers = editor.markup === MONACO ? lineNumbersOf(editor) : [];
  /** @param {{element: Element, box: DOMRect}} row */
  const continues = ({ element, box }) =>
    numbers.length
      ? !numbers.some((number) => Math.abs(number.box.top - box.top) < box.height / 2)
      : matches(element, ".ace_line_group > .ace_line + .ace_line");
  /** @type {string[]} */
  const lines = [];
  for (const row of placedIn(editor.content, editor.markup.row)) {
    const text = textOfRow(row.element);
    if (lines.length && continues(row)) lines[lines.length - 1] += text.trimStart();
    else lines.push(text);
  }
  return lines.join("\n");
}

/**
 * Whether the rows run to an edge of the view, with room for more beyond them.
 * @param {Editor} editor
 */
function hasUndrawnRows({ markup, box, content }) {
  const [rows, extent] = [placedIn(content, markup.row), box.querySelector(markup.extent)];
  if (!rows.length || !extent || markup === CODEMIRROR_6) return false;
  const [first, last] = [rows[0].box, rows[rows.length - 1].box];
  const [view, whole] = [reportedBoxOf(box), reportedBoxOf(extent)];
  const line = 0.9 * Math.min(...rows.map((row) => row.box.height));
  const above = first.top <= view.top + 2 && first.top - whole.top >= line;
  const below = last.bottom >= view.bottom - line && whole.bottom - last.bottom >= line;
  return !!whole.height && (above || below);
}

/**
 * For an editor of unknown make: its text fills the view, and it keeps room for at least a view more.
 * @param {Element} box
 */
function hasRoomForMore(box) {
  let [top, bottom, tallest] = [Infinity, -Infinity, box.scrollHeight];
  for (const element of [box, ...box.querySelectorAll(":not(textarea)")]) {
    const place = reportedBoxOf(element);
    if (place.height < ENDLESS_PIXELS) tallest = Math.max(tallest, place.height);
    for (const text of childrenOf(element).filter((child) => !isElement(child) && child.nodeValue?.trim())) {
      const drawn = rangeIn(text).getBoundingClientRect();
      if (drawn.height) [top, bottom] = [Math.min(top, drawn.top), Math.max(bottom, drawn.bottom)];
    }
  }
  const scroller = closest(box, (each) => styleOf(each).overflowY !== "visible");
  const view = Math.min(scroller?.clientHeight || Infinity, viewport.innerHeight);
  return bottom - top > 0.8 * view && tallest - (bottom - top) > view;
}

/**
 * Which part of its text an editor draws, in words. Empty where it draws all, or is no editor.
 * @param {Element} element An input proxy, an editable element, or what holds an editor's rows.
 */
function drawnPartOf(element) {
  const proxy = isInputProxy(element);
  const editor = editorAround(element);
  if (editor && (proxy || editor.content === element)) {
    if (!editor.content.querySelector(editor.markup.omission) && !hasUndrawnRows(editor)) return "";
    const numbers = lineNumbersOf(editor).map((number) => Number(number.element.textContent));
    const [first, last] = [numbers[0], numbers[numbers.length - 1]];
    const unbroken = last - first + 1 === numbers.length && editor.markup !== CODEMIRROR_6;
    return unbroken && hasUndrawnRows(editor) ? `lines ${first} to ${last} of its text` : "a part of its text";
  }
  const editable = /** @type {HTMLElement} */ (element).isContentEditable && isCodeEditor(element);
  const box = proxy ? !isTerminal(element) && editorOf(element) : editable && element;
  return box && tagOf(box) !== "body" && hasRoomForMore(box) ? "a part of its text" : "";
}

/**
 * What a reader is told after an editor's text, if anything.
 * @param {Element} element
 */
export function noteOnEditor(element) {
  const part = drawnPartOf(element);
  return part && `… the editor draws only ${part}; scroll it to read the rest`;
}

/**
 * Whether this is a textbox that may stand for more text than is drawn.
 * @param {Element} element
 */
export const mayBeEditor = (element) =>
  isInputProxy(element) || /^(|true|plaintext-only)$/.test(attribute(element, "contenteditable") ?? "no");
