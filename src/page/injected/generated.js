// The text that CSS adds with `::before` and `::after`.

import { attribute, setOf, styleOf, tagOf } from "./dom.js";
import { PRIVATE_USE, withoutGlyphs } from "./glyphs.js";

// Engines disagree on whether these draw generated content.
const TAGS_WITHOUT_GENERATED_TEXT = setOf(`audio br canvas embed hr iframe img input meter object option progress select
  svg textarea video wbr`);

// A string, a function's opening (with the name in it, for `attr`), a closing bracket, or the slash before alt text.
const CONTENT_TOKEN = /"((?:[^"\\]|\\[^])*)"|attr\(\s*([^\s,)]+)|url\([^"][^)]*\)|[()/]/g;
const CSS_ESCAPE = /\\(?:([\da-f]{1,6}) ?|([^]))/gi;

// `<br>` is inline, and engines disagree on the `display` of SVG text and MathML tokens.
export const TAGS_THAT_PART_TEXT = setOf("br foreignObject math mi mn mo ms mspace mtext text");

/**
 * Whether a box runs on with the text beside it.
 * @param {string} display
 * @param {string} [tag]
 */
export const joinsText = (display, tag = "") =>
  (display === "inline" || display === "contents" || display === "ruby") && !TAGS_THAT_PART_TEXT.has(tag);

/**
 * The text of a pseudo-element, or its alternative text where it has one. A box of its own gets a space each side.
 * Counters and quotes are left out, as no engine tells what they came to.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 * @returns {string}
 */
export function generatedText(element, pseudo) {
  const style = styleOf(element, pseudo);
  const content = style.content;
  if (content === "none" || content === "normal" || content === '""') return "";
  if (TAGS_WITHOUT_GENERATED_TEXT.has(tagOf(element))) return "";
  const display = style.display;
  if (display === "none" || style.visibility !== "visible") return "";
  const text = withoutGlyphs(contentValueText(element, content).replace(PRIVATE_USE, ""), element, style);
  return !text || joinsText(display) ? text : ` ${text} `;
}

/**
 * @param {Element} element
 * @param {string} content a computed value of the `content` property
 */
function contentValueText(element, content) {
  let text = "";
  let depth = 0;
  for (const [token, string, attributeName] of content.matchAll(CONTENT_TOKEN)) {
    if (attributeName) text += depth++ ? "" : (attribute(element, attributeName) ?? "");
    else if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (depth) continue;
    else if (token === "/") text = "";
    else if (string)
      text += string.replace(CSS_ESCAPE, (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16)));
  }
  return text;
}
