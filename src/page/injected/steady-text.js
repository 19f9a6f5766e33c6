// Tells the parts of a text that may be different in another run: counts, times and generated ids.
import { elementsIn } from "./css.js";
import { tagOf } from "./dom.js";
import { oneLine } from "./outcome.js";

const COUNT = /\d[\d.,]*[km]?\+?/.source;
const MONTH = /(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?/.source;
const SPAN = /(?:\d+|an?|a few) ?(?:(?:sec(?:ond)?|min(?:ute)?|hour|day|week|month|year)s?|[smhdwy])/.source;
/** A number after a word, as in "Page 2", usually says which one is meant, so it stays. */
const CHANGING_TEXT = new RegExp(
  [
    `\\b(?:${SPAN},? )+ago\\b|\\bin ${SPAN}\\b|\\b(?:just now|yesterday)\\b|^now$`,
    /\b\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?|\b\d{4}-\d\d-\d\d|\b\d{1,2}[./]\d{1,2}[./]\d{2,4}\b/.source,
    `\\b${MONTH} \\d{1,2}, \\d{4}|\\b\\d{1,2} ${MONTH} \\d{4}`,
    `[([]${COUNT}[)\\]]|(?:^|(?<=[,:(] ?))${COUNT}(?= \\p{L})`,
    /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,}\b/.source,
  ].join("|"),
  "iu",
);
const WHOLE_COUNT = new RegExp(`^${COUNT}$`, "i");
const MOST_BADGES_SOUGHT = 50;

/**
 * The texts of the badges and times inside an element.
 * @param {Element} element
 */
function changingPartsOf(element) {
  return elementsIn(element, MOST_BADGES_SOUGHT).flatMap((each) => {
    const text = oneLine(each.textContent ?? "");
    return text && (WHOLE_COUNT.test(text) || /(^|-)time(-|$)/.test(tagOf(each))) ? [text] : [];
  });
}

/** @param {string} text */
export const isSteadyText = (text) => !CHANGING_TEXT.test(text) && !WHOLE_COUNT.test(text);

/**
 * The text if none of it is likely to change. Otherwise its longest stretch of words that is not, or "".
 * @param {string} text
 * @param {Element} element What shows the text.
 */
export function steadyPartOf(text, element) {
  const cut = changingPartsOf(element).reduce((rest, part) => rest.replace(part, "\n"), text);
  if (cut === text && isSteadyText(text)) return text;
  const stretches = cut.split("\n").flatMap((each) => each.split(CHANGING_TEXT));
  const trimmed = stretches.map((each) => each.replace(/^[\s\p{P}]+|[\s\p{P}]+$/gu, ""));
  return trimmed.filter((each) => /\p{L}{2}/u.test(each)).sort((a, b) => b.length - a.length)[0] ?? "";
}
