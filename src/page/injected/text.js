// Visible text. `innerText` differs between engines, and stops at shadow roots.
import { FRAME_TAGS, walkDrawn } from "./drawn.js";
import { drawnCode, editorBehind, editorDrawnIn, isLineNumber, mayBeEditor, noteOnEditor } from "./editors.js";
import { oneLine } from "./outcome.js";
import { handleOf } from "./refs.js";
import { isBlankLine, keepsLines, restoreSpaces, withDrawnSpaces } from "./spacing.js";
import { trackSpans } from "./spans.js";
import { typeOfInput, valueOf } from "./states.js";
import { joinMarks, markIfStruck } from "./strikethrough.js";
import { xmlSourceOf } from "./xml.js";
import { editorOf, hasEditContext, isInputProxy } from "./input-proxy.js";

/**
 * The text that a form control shows in place of children.
 * @param {Element} element
 */
export const textOfControl = (element) =>
  /^(button|submit|reset)$/.test(typeOfInput(element)) ? /** @type {HTMLInputElement} */ (element).value : "";

/**
 * @param {Element} root
 * @param {boolean} [marked] For a reader: with marks on what is struck out, and fillers for merged cells.
 * @param {Map<Element, number[]>} [places] Gets the line and column at which each element's text starts, and then ends.
 * @returns {{body: string, frames: [number, number][]}} Each frame's text belongs after the numbered line.
 */
export function visibleText(root, marked = false, places) {
  const source = xmlSourceOf(root);
  if (source) return { body: source, frames: [] };
  const behind = editorBehind(root);
  const drawnIn = behind?.content ?? (isInputProxy(root) ? editorOf(root) : root);
  if (drawnIn !== root) return visibleText(drawnIn, marked);
  /** @type {string[]} */
  const lines = [];
  /** @type {[number, number][]} */
  const frames = [];
  let line = "";
  const spans = marked ? trackSpans() : null;
  let hasMarks = false;
  /** The line has white space that is drawn. */
  let isSpaced = false;
  /** Each follows the box in which its editor draws. @type {Map<Element, string>} */
  const notes = new Map();
  const endLine = (always = false) => {
    const text = (hasMarks ? joinMarks(line) : line).trimEnd();
    hasMarks = false;
    if (text || always || (isSpaced && line)) lines.push(text);
    isSpaced = false;
    line = "";
  };
  /** @param {string} text */
  const addCollapsed = (text) => {
    const collapsed = text.replace(/\s+/g, " ");
    line += !line || line.endsWith(" ") || line.endsWith("\t") ? collapsed.trimStart() : collapsed;
  };
  /** @param {string} text */
  const addPreformatted = (text) => {
    for (const [index, part] of text.split("\n").entries()) {
      if (index) endLine(true);
      line += part;
      isSpaced = true;
    }
  };
  /** @param {string[] | undefined} fillers */
  const addFillers = (fillers) => fillers?.forEach((text) => (line += `${text}\t`));
  /** @param {Rendering} rendering */
  const breaksLine = ({ inline, display }) => !inline && display !== "table-cell";

  walkDrawn(root, {
    enter(rendering) {
      const { element, tag, shown } = rendering;
      const isBlank = tag === "br" && !line && (rendering.parent?.children.length === 1 || keepsLines(rendering));
      if (breaksLine(rendering) || tag === "br") endLine(isBlank);
      addFillers(spans?.enter(rendering, ""));
      places?.set(element, [lines.length, line.length]);
      if (!shown) return;
      if (isLineNumber(element)) return false;
      const editor = editorDrawnIn(element);
      const note = marked && (editor || (mayBeEditor(element) && !editorBehind(element))) && noteOnEditor(element);
      if (note) notes.set(isInputProxy(element) ? editorOf(element) : element, note);
      if (editor) addPreformatted(`${drawnCode(editor)}\n`);
      if (editor || (hasEditContext(element) && editorBehind(element))) return false;
      const control = textOfControl(element);
      if (control) addCollapsed(` ${control} `);
      else if (tag === "textarea" && !isInputProxy(element))
        addPreformatted(/** @type {HTMLTextAreaElement} */ (element).value);
      else if (tag === "select" && element === root) {
        addPreformatted(
          [.../** @type {HTMLSelectElement} */ (element).options].map((option) => oneLine(option.label)).join("\n"),
        );
      } else if (tag === "select" || (tag === "input" && element === root)) addCollapsed(` ${valueOf(element, "")} `);
      else if (FRAME_TAGS.has(tag)) {
        endLine(!lines.length);
        frames.push([lines.length - 1, handleOf(element)]);
      }
    },
    text(plain, rendering) {
      const { element, style } = rendering;
      const text = marked ? markIfStruck(plain, element) : plain;
      const spaced = withDrawnSpaces(text, rendering);
      if (spaced !== text) addPreformatted(restoreSpaces(spaced.replace(/\s+/g, " ")));
      else if (text.includes("\n") && style.whiteSpace === "pre-line") addPreformatted(text);
      else addCollapsed(text);
      hasMarks ||= text !== plain;
    },
    leave(rendering) {
      places?.get(rendering.element)?.push(lines.length, line.length);
      addFillers(spans?.leave(rendering, () => visibleText(rendering.element).body));
      if (rendering.display === "table-cell") line = `${line.replace(/ $/, "")}\t`;
      else if (breaksLine(rendering)) endLine(isBlankLine(rendering));
      if (notes.has(rendering.element)) {
        endLine();
        lines.push(`[${notes.get(rendering.element)}]`);
      }
    },
  });
  endLine();
  return { body: lines.join("\n"), frames };
}
