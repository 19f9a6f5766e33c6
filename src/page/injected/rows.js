// Decides whether a box still shows the same row of a list. Lists that are keyed by position, and virtual lists, keep
// their elements and move the contents through them. A row is known by its key: the least that told it from its twins.
import { piecesOf, sizeOf } from "./outline.js";
import { CELL_ROLES } from "./spans.js";
import { isTelling, Rank, titleOf, traitsOf } from "./traits.js";

/** @typedef {import("./outline.js").Box} Box */

const ROW_ROLES = new Set(["article", "listitem", "option", "row", "treeitem"]);
/** A box with more texts than this is a part of the page, not a row. */
export const BIGGEST_ROW = 400;
/** How many siblings on each side a row is compared with. */
const NEIGHBOURS = 20;
const MOST_PIECES_BEFORE = 6;

/**
 * @template T
 * @param {(box: Box) => T} compute
 * @returns {(box: Box) => T}
 */
function perBox(compute) {
  /** @type {WeakMap<Box, T>} */
  const known = new WeakMap();
  return (box) => {
    if (!known.has(box)) known.set(box, compute(box));
    return /** @type {T} */ (known.get(box));
  };
}

/** @param {Box} box */
const twinsOf = (box) =>
  (box.parent?.children.slice(Math.max(0, box.index - NEIGHBOURS), box.index + NEIGHBOURS + 1) ?? []).filter(
    (other) => other !== box && other.tag === box.tag && sizeOf(other) <= BIGGEST_ROW,
  );

/** The markup on the way to the box's first text. Its own class is left out, as rows differ by "odd" or "selected". */
const shapeOf = perBox((box) => {
  let shape = "";
  for (let each = box.children[0]; each?.start === box.start; each = each.children[0])
    shape += ` ${each.tag}.${each.className.split(" ", 1)}`;
  return shape;
});

export const isRow = perBox((box) => {
  if (!box.parent || !sizeOf(box) || sizeOf(box) > BIGGEST_ROW || CELL_ROLES.has(box.role)) return false;
  if (ROW_ROLES.has(box.role)) return true;
  const shapes = twinsOf(box).map(shapeOf);
  return shapes.includes(shapeOf(box)) || new Set(shapes).size < shapes.length - 1;
});

/** @param {Box} box */
function piecesBefore(box) {
  const siblings = box.parent?.children.slice(Math.max(0, box.index - MOST_PIECES_BEFORE), box.index) ?? [];
  const from = siblings.findLast((other) => other.tag === box.tag)?.end ?? box.parent?.start ?? box.start;
  return piecesOf(box, Math.max(from, box.start - MOST_PIECES_BEFORE), box.start);
}

const traitsOfRow = perBox((box) => traitsOf(piecesOf(box), box.depth, piecesBefore(box).reverse()));

/** `isUnique` is false where twins show just the same. */
const keyOf = perBox((box) => {
  const traits = traitsOfRow(box);
  const twins = twinsOf(box).map(traitsOfRow);
  const title = titleOf(traits).slice(0, twins.length ? 1 : 2);
  const key = new Set(title);
  let rivals = twins.filter((twin) => title.every((trait) => twin.has(trait)));
  for (const rank of new Set([...traits.values()].map((about) => about.rank))) {
    if (!rivals.length) break;
    const level = [...traits.keys()].filter((trait) => traits.get(trait)?.rank === rank);
    const decisive = level.find((trait) => !rivals.some((rival) => rival.has(trait)));
    for (const trait of decisive ? [decisive] : level) {
      const left = rivals.filter((rival) => rival.has(trait));
      if (left.length < rivals.length) key.add(trait);
      rivals = left;
    }
  }
  return { key: [...key], isUnique: !rivals.length };
});

/**
 * Whether `box` has the key of `row`.
 * @param {Box} box
 * @param {Box} row
 */
const fitsKey = (box, row) => keyOf(row).key.every((trait) => traitsOfRow(box).has(trait));

/**
 * Whether the text that identifies a row lies outside its box.
 * @param {Box} row
 */
export const isKeyedFromOutside = (row) =>
  keyOf(row).key.some((trait) => traitsOfRow(row).get(trait)?.source === "before");

/** @type {(a: import("./outline.js").Piece[], b: import("./outline.js").Piece[]) => boolean} */
const areSamePieces = (a, b) => a.length === b.length && a.every((piece, index) => piece.text === b[index].text);

/**
 * @param {Box} before
 * @param {Box} now
 */
export const showsSameText = (before, now) => areSamePieces(piecesOf(before), piecesOf(now));

/**
 * @param {Box} before
 * @param {Box} now The same element, later.
 * @param {{typed: boolean, pressed: boolean}} input What the element has had meanwhile.
 */
export function isAnotherRow(before, now, input) {
  if (!before.parent || !now.parent || sizeOf(before) > BIGGEST_ROW) return false;
  if (showsSameText(before, now) && areSamePieces(piecesBefore(before), piecesBefore(now))) return false;
  if (!sizeOf(before) || !sizeOf(now) || sizeOf(now) > BIGGEST_ROW || !(isRow(before) || isRow(now))) return false;

  const [had, has] = [traitsOfRow(before), traitsOfRow(now)];
  const [oldTwins, newTwins] = [twinsOf(before), twinsOf(now)];
  const { key, isUnique } = keyOf(before);
  const keptIn = (/** @type {Box} */ box) => [...had.keys()].filter((trait) => traitsOfRow(box).has(trait));
  const kept = keptIn(now);
  const hasMoved = (/** @type {Box} */ twin) => fitsKey(twin, before) && keptIn(twin).length > kept.length;
  if (key.length && isUnique && newTwins.some(hasMoved)) return true;
  if (input.typed) return false;

  const vanished = () => oldTwins.filter((old) => !newTwins.some((twin) => fitsKey(twin, old)));
  const lost = key.flatMap((trait) => (has.has(trait) ? [] : (had.get(trait) ?? [])));
  if (!lost.length) {
    // The next page of a list may have a row with the same key in the same place.
    const differs = [...had].some(
      ([trait, { rank, source }]) => source === "text" && rank < Rank.EXACT && !has.has(trait),
    );
    return (
      differs && oldTwins.length > 1 && vanished().length > oldTwins.length / 2 && newTwins.length >= oldTwins.length
    );
  }
  if (lost.every((about) => about.isPrice)) return vanished().some((old) => fitsKey(now, old));

  // Where all its twins are still there, the row may only have been edited.
  if (lost.every(({ source }) => source === "aside" || (source === "control" && input.pressed)))
    return vanished().some((old) => !input.pressed || fitsKey(now, old));
  const isOwn = (/** @type {string} */ trait) =>
    isTelling(trait) && ![...oldTwins, ...newTwins].some((twin) => traitsOfRow(twin).has(trait));
  return !oldTwins.length || !kept.some(isOwn) || vanished().length > 0;
}

/**
 * Whether a control or heading has other words, and not just more or fewer of them or another count.
 * @param {Box} before
 * @param {Box} now
 */
export function isRenamed(before, now) {
  if (sizeOf(before) > BIGGEST_ROW || showsSameText(before, now)) return false;
  const [had, has] = [before, now].map((box) => traitsOf(piecesOf(box), box.depth));
  const [words, id] = titleOf(had);
  if (!words || (id && !has.has(id))) return !!words;
  const [newWords = ""] = titleOf(has);
  return !has.has(words) && !newWords.startsWith(`${words} `) && !words.startsWith(`${newWords} `);
}
