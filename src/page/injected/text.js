// Visible text. `innerText` differs between engines, and stops at shadow roots.
import { FRAME_TAGS, walkDrawn } from "./drawn.js";
import { oneLine } from "./outcome.js";
import { handleOf } from "./refs.js";
import { trackSpans } from "./spans.js";
import { typeOfInput, valueOf } from "./states.js";
import { joinMarks, markIfStruck } from "./struck.js";
import { xmlSourceOf } from "./xml.js";
import { isRelay } from "./relay.js";

/**
 * The text that a form control shows in place of children.
 * @param {Element} element
 * @param {string} tag
 */
export function textOfControl(element, tag) {
  if (tag !== "input") return "";
  return /^(button|submit|reset)$/.test(typeOfInput(element)) ? /** @type {HTMLInputElement} */ (element).value : "";
}

/**
 * @param {Element} root
 * @param {boolean} [marked] For a reader: with marks on what is struck out, and fillers for merged cells.
 * @returns {{body: string, frames: [number, number][]}} Each frame's text belongs after the numbered line.
 */
export function visibleText(root, marked = false) {
  const source = xmlSourceOf(root);
  if (source) return { body: source, frames: [] };
  /** @type {string[]} */
  const lines = [];
  /** @type {[number, number][]} */
  const frames = [];
  let line = "";
  const spans = marked ? trackSpans() : null;
  let hasMarks = false;
  const endLine = (always = false) => {
    const text = (hasMarks ? joinMarks(line) : line).trimEnd();
    hasMarks = false;
    if (text || always) lines.push(text);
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
    }
  };
  /** @param {string[] | undefined} fillers */
  const addFillers = (fillers) => fillers?.forEach((text) => (line += `${text}\t`));
  /** @param {import("./drawn.js").Look} look */
  const breaksLine = ({ inline, display }) => !inline && display !== "table-cell";

  walkDrawn(root, {
    enter(look) {
      const { element, tag, shown } = look;
      if (breaksLine(look) || tag === "br") endLine(tag === "br" && !line && look.parent?.children.length === 1);
      addFillers(spans?.enter(look, ""));
      if (!shown) return;
      const control = textOfControl(element, tag);
      if (control) addCollapsed(` ${control} `);
      else if (tag === "textarea" && !isRelay(element))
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
    text(plain, { element, style }) {
      const text = marked ? markIfStruck(plain, element) : plain;
      if (/\s\s|[\n\t]/.test(text) && /^(pre|break)/.test(style.whiteSpace)) addPreformatted(text);
      else addCollapsed(text);
      hasMarks ||= text !== plain;
    },
    leave(look) {
      addFillers(spans?.leave(look, () => visibleText(look.element).body));
      if (look.display === "table-cell") line = `${line.replace(/ $/, "")}\t`;
      else if (breaksLine(look)) endLine();
    },
  });
  endLine();
  return { body: lines.join("\n"), frames };
}
