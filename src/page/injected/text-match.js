// How well a text fits the words or the regular expression of a selector.
import { failure } from "./outcome.js";
import { withoutMarks } from "./strikethrough.js";

/** @typedef {{text: string, exact: boolean, flags?: string | null}} TextMatch With flags, a regular expression. */

/** Only the best matches count. */
export const Fit = { NONE: 0, PART: 1, WHOLE_BUT_CASE: 2, WHOLE: 3 };

/**
 * @param {string} source
 * @param {string} flags
 */
export function regexOf(source, flags) {
  try {
    // These two make it start where it last ended.
    return new RegExp(source, flags.replace(/[gy]/g, ""));
  } catch (error) {
    const cause = `${/** @type {Error} */ (error).message}`.split(": ").at(-1)?.toLowerCase();
    throw failure(`/${source}/${flags} is not a valid regular expression: ${cause}. Put plain text in quotes.`);
  }
}

/**
 * @param {TextMatch} words
 * @returns {(text: string) => number}
 */
export function fitterOf(words) {
  if (typeof words.flags === "string") {
    const regex = regexOf(words.text, words.flags);
    return (text) => (regex.test(withoutMarks(text)) ? Fit.WHOLE : Fit.NONE);
  }
  // A name that is struck out is still the same name.
  const wanted = withoutMarks(words.text) || words.text;
  const want = wanted.toLowerCase();
  return (text) => {
    const plain = withoutMarks(text);
    if (text === words.text || plain === wanted) return Fit.WHOLE;
    const have = plain.toLowerCase();
    if (have === want) return Fit.WHOLE_BUT_CASE;
    return !words.exact && have.includes(want) ? Fit.PART : Fit.NONE;
  };
}

/** Texts less alike than this are not offered for each other. */
export const LEAST_LIKENESS = 0.5;
const MOST_COMPARED_LETTERS = 80;

/**
 * Lower-case words without accents, from prose or from an identifier such as `saveButton`.
 * @param {string} text
 * @returns {string[]}
 */
const plainWordsOf = (text) =>
  text
    .slice(0, MOST_COMPARED_LETTERS)
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+|\p{So}/gu) ?? [];

/**
 * 1 less the share of letters that are wrong, missing, extra or swapped, or 0 where over two in five are.
 * @param {string} a
 * @param {string} b
 */
function spellingLikeness(a, b) {
  if (a === b) return 1;
  const longest = Math.max(a.length, b.length);
  const most = longest * 0.4;
  if (Math.abs(a.length - b.length) > most) return 0;
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  let twoAbove = above;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        row[j] = Math.min(row[j], twoAbove[j - 2] + 1);
    }
    [twoAbove, above] = [above, row];
  }
  return above[b.length] > most ? 0 : 1 - above[b.length] / longest;
}

/**
 * Scores texts from 0 to 1 by how likely each is what was meant: misspelt, or with words added or left out.
 * @param {string} wanted
 * @returns {(text: string) => number}
 */
export function likenessTo(wanted) {
  const words = plainWordsOf(wanted);
  const joined = words.join("");
  /** Pages repeat their words. @type {Map<string, number[]>} */
  const known = new Map();
  /** @param {string} other */
  const fitsOf = (other) => {
    const begins = (/** @type {string} */ long, /** @type {string} */ short) =>
      short.length >= 3 && long.startsWith(short) ? 0.6 + (0.3 * short.length) / long.length : 0;
    const fitOf = (/** @type {string} */ word) =>
      Math.max(spellingLikeness(word, other), begins(word, other), begins(other, word));
    if (!known.has(other)) known.set(other, words.map(fitOf));
    return /** @type {number[]} */ (known.get(other));
  };
  return (text) => {
    const others = plainWordsOf(text);
    if (!joined || !others.length) return text && text === wanted ? 1 : 0;
    const whole = others.join("");
    const fits = others.map(fitsOf);
    const found = words.reduce((sum, word, at) => sum + word.length * Math.max(...fits.map((each) => each[at])), 0);
    const used = others.reduce((sum, other, at) => sum + other.length * Math.max(...fits[at]), 0);
    const shares = [found / joined.length, used / whole.length];
    const byWords = 0.65 * Math.max(...shares) + 0.3 * Math.min(...shares);
    const inside = joined.length > 1 && whole.includes(joined) ? 0.5 + (0.4 * joined.length) / whole.length : 0;
    return Math.max(spellingLikeness(joined, whole), byWords, inside);
  };
}
