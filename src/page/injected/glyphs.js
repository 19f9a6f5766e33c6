// Text that an icon font draws as a picture: private-use characters, and ligatures such as `delete`.
import { attribute, styleOf, tagOf } from "./dom.js";

/** Icon fonts draw these; as text they mean nothing. */
export const PRIVATE_USE = /\p{Co}/gu;
const MAY_BE_PRIVATE_USE = /[\ue000-\uf8ff\udb80-\udbff]/;
const LIGATURE_WORD = /^\s*\d*[a-z][a-z\d_-]{0,40}\s*$/;
/** Of a list of fonts, only the first counts: text fonts fall back on fonts of symbols. */
const LIGATURE_FONT = /^"?(material|google|ligature) ?(icons|symbols)/i;
/** Most such fonts have no ligatures, and leave a word to the next font. */
const ICON_FONT = /^[^,]*(icon|icomoon|symbols|awesome)/i;
/** These mean a ligature even where the font's style sheet has not arrived. */
const LIGATURE_CLASS = /(^|\s)(material-(icons|symbols)|google-symbols)/;

/**
 * Names and roles are tidied for the agent, but a selector may be written for those of the standards. While `isOff`,
 * nothing is tidied. `happened` tells whether that would make a difference.
 */
export const tidying = { isOff: false, happened: false };

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let ruler;

/**
 * @param {string} word
 * @param {string} fontFamily
 */
function isDrawnAsOneGlyph(word, fontFamily) {
  const context = (ruler ??= new OffscreenCanvas(1, 1).getContext("2d"));
  if (!context) return false;
  context.font = `100px ${fontFamily}`;
  const widthOf = (/** @type {string} */ text) => context.measureText(text).width;
  const lettersWidth = [...word].reduce((sum, letter) => sum + widthOf(letter), 0);
  // Kerning and a text font's own ligatures change a word's width by less.
  return Math.abs(widthOf(word) - lettersWidth) > lettersWidth / 4;
}

/**
 * @param {string} text
 * @param {Element} holder
 * @param {CSSStyleDeclaration} [style] That of the text, if it is not the holder's.
 */
export function isLigature(text, holder, style) {
  if (!LIGATURE_WORD.test(text)) return false;
  if (LIGATURE_CLASS.test(attribute(holder, "class") ?? "") || /^(mat|md)-icon$/.test(tagOf(holder))) return true;
  const { fontFamily } = style ?? styleOf(holder);
  return ICON_FONT.test(fontFamily) && (LIGATURE_FONT.test(fontFamily) || isDrawnAsOneGlyph(text.trim(), fontFamily));
}

/** @param {string} text */
export function withoutPrivateUse(text) {
  if (tidying.isOff || !MAY_BE_PRIVATE_USE.test(text)) return text;
  tidying.happened = true;
  return text.replace(PRIVATE_USE, "");
}

/**
 * What is being edited and what is preformatted stay as they are.
 * @param {string} text
 * @param {Element} holder
 * @param {CSSStyleDeclaration} [style]
 */
export function withoutGlyphs(text, holder, style) {
  if (tidying.isOff) return text;
  const isWord = isLigature(text, holder, style);
  if (!isWord && !MAY_BE_PRIVATE_USE.test(text)) return text;
  if (/** @type {HTMLElement} */ (holder).isContentEditable === true) return text;
  if (!isWord) return styleOf(holder).whiteSpaceCollapse === "preserve" ? text : withoutPrivateUse(text);
  tidying.happened = true;
  return "";
}

/** A whole match with what is not tidied ranks below one with what the agent reads, in any letter case. */
const UNTIDIED_FIT = 0.6;

/**
 * The matches of a selector, whether it was written for the tidied names and roles or for the standard ones.
 * @param {() => {element: Element, fit: number}[]} search
 */
export function matchesEitherWay(search) {
  tidying.happened = false;
  const matches = search();
  if (!tidying.happened) return matches;
  const fits = new Map(matches.map(({ element, fit }) => [element, fit]));
  tidying.isOff = true;
  try {
    for (const { element, fit } of search()) fits.set(element, Math.max(fits.get(element) ?? 0, fit * UNTIDIED_FIT));
  } finally {
    tidying.isOff = false;
  }
  return [...fits].map(([element, fit]) => ({ element, fit }));
}
