// The visible text of many elements at once. Reading each by itself would walk the page once for each level of nesting.
import { doc } from "./dom.js";
import { isTooBig } from "./drawn.js";
import { editorBehind } from "./editors.js";
import { oneLine } from "./outcome.js";
import { isField } from "./states.js";
import { visibleText } from "./text.js";

/** After this many elements, one walk of the whole page is the quicker way. */
const MOST_READ_ALONE = 40;

/** @type {Map<Element, string>} */
const shownTexts = new Map();
/** @type {{lines: string[], places: Map<Element, number[]>} | null} */
let pageText = null;

/** Call it before each pass over a page that may have changed. */
export function forgetShownTexts() {
  shownTexts.clear();
  pageText = null;
}

function readPageText() {
  const places = new Map();
  const body = isTooBig(doc.documentElement) ? "" : visibleText(doc.documentElement, false, places).body;
  return { lines: body.split("\n"), places };
}

/** @param {Element} element */
function readShownText(element) {
  if (shownTexts.size >= MOST_READ_ALONE) pageText ??= readPageText();
  const place = pageText?.places.get(element);
  // Asked for by itself, a field gives more than it adds to the page's text.
  if (!pageText || !place || isField(element) || editorBehind(element)) return visibleText(element).body;
  const [firstLine, start, lastLine, end] = place;
  const cut = (/** @type {string} */ line, /** @type {number} */ at) =>
    line.slice(at ? 0 : start, firstLine + at === lastLine ? end : undefined);
  return pageText.lines.slice(firstLine, lastLine + 1).map(cut).join("\n");
}

/** On one line. @param {Element} element */
export function shownTextOf(element) {
  if (!shownTexts.has(element)) shownTexts.set(element, oneLine(readShownText(element)));
  return shownTexts.get(element) ?? "";
}
