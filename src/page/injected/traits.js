// Turns the texts of a row into traits: the words and numbers by which a person would tell it from its neighbours.
import { memoized } from "./dom.js";

/**
 * Each trait, the most distinctive first, with where it was found. `volatile` is a part that is expected to change, such as
 * a status or a list inside the row. `beside` is the rest of its record, in a list with no box for each.
 * @typedef {Map<string, {rank: number, source: "text" | "control" | "address" | "volatile" | "beside", ticks: boolean}>} Traits
 */

/** Words come before numbers, which may be counts, and those before prices and clocks, which tick. */
export const Rank = { WORDS: 0, WORDS_BY_NUMBER: 1, CONTROL: 2, NUMBER: 4, OUTSIDE: 5, EXACT: 12 };

const RELATIVE_TIME = /\bjust now\b|\b(?:(?:about|less than|over) )?(?:an?|a few|\d+) ?\p{L}+ ago\b/giu;
const PRICE = /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?(?:\p{Sc}|[원円元]|(?:USD|EUR|GBP)\b)|\b(?:USD|EUR|GBP) ?\d[\d.,]*/gu;
const UNIT = "(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|[ap]m|[kmgt]i?b|[kz])\\b|%";
const MEASURE = new RegExp(`t?\\d+(?:[.,:]\\d+)+ ?(?:${UNIT})?|\\b\\d+ ?(?:${UNIT})`, "gi");
/** A word, with any digits that are part of it (`INV-12`, `#40`), a date or a number. */
const TOKEN = /[a-z]+[-_]?\d\w*|#\d+|[\p{L}\p{M}]+|\d+(?:[-/]\d+)*/giu;

/** @param {string} text */
function tokenize(text) {
  const steady = /ago|now/i.test(text) ? text.replace(RELATIVE_TIME, " 0.0 ") : text;
  const hasDigits = /\d/.test(steady);
  const tokens = (hasDigits ? steady.replace(PRICE, " ").replace(MEASURE, " ") : steady).match(TOKEN) ?? [];
  const words = tokens.filter((token) => !/^\d/.test(token)).join(" ");
  return {
    // "1 item" becomes "2 items".
    words: (hasDigits ? words.replace(/s\b/g, "") : words).toLowerCase(),
    numbers: tokens.filter((token) => /^\d/.test(token)),
    hasDigits,
    ticks: steady !== text || (hasDigits && text.search(PRICE) >= 0),
  };
}

/** A text is in each of the rows that hold one another. */
const tokensOfRun = memoized((/** @type {TextRun} */ { text, kind }) => tokenize(kind === "address" ? "" : text));

/**
 * @param {TextRun[]} own
 * @param {number} depth Of the row's box.
 * @param {TextRun[]} [beside] The nearest first.
 * @returns {Traits}
 */
export function traitsOf(own, depth, beside = []) {
  /** @type {[string, NonNullable<ReturnType<Traits["get"]>>][]} */
  const found = [];
  /** @type {Map<string, number>} */
  const numbersSeen = new Map();
  for (const [index, run] of [...own, ...beside].entries()) {
    const { text, kind, volatileDepth } = run;
    const source = index >= own.length ? "beside" : volatileDepth >= depth ? "volatile" : kind;
    const outside = source === "beside" || source === "volatile" ? Rank.OUTSIDE : 0;
    const prefix = source === "beside" ? "<" : "";
    /** @type {(trait: string, rank: number, ticks?: boolean) => unknown} */
    const add = (trait, rank, ticks = false) =>
      found.push([prefix + trait, { rank: rank + outside, source, ticks }]);
    const { words, numbers, hasDigits, ticks } = tokensOfRun(run);
    if (words) add(words, kind === "control" ? Rank.CONTROL : hasDigits ? Rank.WORDS_BY_NUMBER : Rank.WORDS);
    else if (hasDigits) add("0", Rank.NUMBER - 1);
    for (const number of numbers) {
      const place = numbersSeen.get(words) ?? 0;
      numbersSeen.set(words, place + 1);
      add(`${words}:${place}:${number}`, Rank.NUMBER);
    }
    // It alone tells "Draft" from "Draft 2", which has all its other traits.
    add(`=${text.trim()}`, Rank.EXACT, ticks);
  }
  /** @type {Traits} */
  const traits = new Map();
  for (const [trait, about] of found.sort((a, b) => a[1].rank - b[1].rank))
    if (!traits.has(trait)) traits.set(trait, about);
  return traits;
}

/**
 * What names a thing that has no neighbours: its first words, with a number in them that is too long for a count.
 * @param {Traits} traits
 */
export function titleOf(traits) {
  const [first] = traits;
  if (!first || first[1].rank > Rank.CONTROL) return [];
  const id = [...traits.keys()].find((trait) => trait.startsWith(`${first[0]}:0:`) && /\d{4}$/.test(trait));
  return id ? [first[0], id] : [first[0]];
}

/**
 * Whether a trait can name a row alone: it has words, or is too long a number for a position in the list.
 * @param {string} trait
 */
export const isDistinctive = (trait) => !trait.startsWith("=") && /\p{L}|\d{3}/u.test(trait);
