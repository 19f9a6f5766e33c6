// Decides whether a box still shows the same row of a list. Lists that are keyed by position, and virtual lists, keep
// their elements and move the contents through them. A row is known by its key: the least that told it from its
// twins, which are the siblings near it with the same tag.
import { memoized } from "./dom.js";
import { textRunsOf, sizeOf } from "./outline.js";
import { CELL_ROLES } from "./spans.js";
import { isDistinctive, Rank, titleOf, traitsOf } from "./traits.js";

const ROW_ROLES = new Set(["article", "listitem", "option", "row", "treeitem"]);
/** A box with more texts than this is a part of the page, not a row. */
export const BIGGEST_ROW = 400;
/** How many siblings on each side a row is compared with. */
const NEIGHBOURS = 20;
const MOST_RUNS_BESIDE = 6;

/** @type {<T>(compute: (box: Box) => T) => (box: Box) => T} */
const perBox = memoized;

/** @param {Box} box */
const similarSiblingsOf = (box) =>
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
  const shapes = similarSiblingsOf(box).map(shapeOf);
  return shapes.includes(shapeOf(box)) || new Set(shapes).size < shapes.length - 1;
});

/** @param {Box} box */
const isOnlyControls = (box) =>
  sizeOf(box) <= MOST_RUNS_BESIDE && textRunsOf(box).every((run) => run.kind !== "text");

/** @param {Box} box */
const contentKeyOf = (box) => textRunsOf(box).reduce((key, run) => `${key}\n${run.text}`, box.tag);

/** The children that hold only controls, grouped with those that show just the same. */
const repeatsIn = perBox((parent) => {
  /** @type {Map<string, Box[]>} */
  const groups = new Map();
  for (const child of parent.children.filter(isOnlyControls)) {
    const key = contentKeyOf(child);
    if (!groups.get(key)?.push(child)) groups.set(key, [child]);
  }
  return groups;
});

/**
 * The rest of a box's record, the nearest first. Controls that each record repeats mark where records begin or end.
 * @type {(box: Box) => TextRun[]}
 */
export const textRunsBeside = perBox((box) => {
  const { parent, start, end, index } = box;
  if (!parent) return [];
  const back = (/** @type {Box | undefined} */ stop) =>
    textRunsOf(box, Math.max(stop?.end ?? parent.start, start - MOST_RUNS_BESIDE), start).reverse();
  const repeats = isOnlyControls(box) && repeatsIn(parent).get(contentKeyOf(box));
  if (!repeats) {
    const siblings = parent.children.slice(Math.max(0, index - MOST_RUNS_BESIDE), index);
    return back(siblings.findLast((other) => other.tag === box.tag));
  }
  const [first, second] = repeats;
  const [lead, trail] = [first.start - parent.start, parent.end - repeats[repeats.length - 1].end];
  const gap = second && second.start - first.end;
  const place = repeats.indexOf(box);
  const beside =
    !lead || (trail === gap && lead !== gap)
      ? textRunsOf(box, end, Math.min(repeats[place + 1]?.start ?? parent.end, end + MOST_RUNS_BESIDE))
      : back(repeats[place - 1]);
  // The buttons of a toolbar are no record.
  return second ? beside : beside.filter((run) => run.kind === "text");
});

const traitsOfRow = perBox((box) => traitsOf(textRunsOf(box), box.depth, textRunsBeside(box)));

/** The words that a row shares with none of its twins. */
const ownWordsOf = perBox((box) => {
  const twins = similarSiblingsOf(box).map(traitsOfRow);
  const words = [...traitsOfRow(box)].filter(([, { rank }]) => rank < Rank.CONTROL).map(([trait]) => trait);
  return words.filter((trait) => !twins.some((twin) => twin.has(trait)));
});

/** `isUnique` is false where twins show just the same. */
const keyOf = perBox((box) => {
  const traits = traitsOfRow(box);
  const twins = similarSiblingsOf(box).map(traitsOfRow);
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
  keyOf(row).key.some((trait) => traitsOfRow(row).get(trait)?.source === "beside");

/** @type {(a: TextRun[], b: TextRun[]) => boolean} */
const areSameRuns = (a, b) => a.length === b.length && a.every((run, index) => run.text === b[index].text);

/**
 * @param {Box} before
 * @param {Box} now
 */
export const showsSameText = (before, now) => areSameRuns(textRunsOf(before), textRunsOf(now));

/**
 * A filter or the next page of a list may put a row with the same key in the same place. Then the rest of the row
 * differs, and most of its twins have gone.
 * @param {Box} before
 * @param {Box} now
 */
function isInAnotherList(before, now) {
  const [oldSiblings, newSiblings] = [similarSiblingsOf(before), similarSiblingsOf(now)];
  const lost = [...traitsOfRow(before)].filter(
    ([trait, { source }]) => source === "text" && !traitsOfRow(now).has(trait),
  );
  const hasOtherWords = lost.some(([, { rank }]) => rank < Rank.CONTROL);
  // A filter alone may change a row's number, and two rows may both change their status.
  if (!hasOtherWords && (!lost.length || newSiblings.length < oldSiblings.length || oldSiblings.length < 2)) return false;
  const isGone = (/** @type {Box} */ old) => {
    const steady = keyOf(old).key.filter((trait) => !traitsOfRow(old).get(trait)?.ticks);
    const marks = hasOtherWords && oldSiblings.length > 1 ? [...steady, ...ownWordsOf(old)] : steady;
    return !newSiblings.some((twin) => marks.every((trait) => traitsOfRow(twin).has(trait)));
  };
  return oldSiblings.filter(isGone).length > oldSiblings.length / 2;
}

/**
 * @param {Box} before
 * @param {Box} now The same element, later.
 * @param {{typed: boolean, pressed: boolean}} input What the element has had meanwhile.
 */
export function isAnotherRow(before, now, input) {
  if (!before.parent || !now.parent || sizeOf(before) > BIGGEST_ROW) return false;
  if (showsSameText(before, now) && areSameRuns(textRunsBeside(before), textRunsBeside(now))) return false;
  if (!sizeOf(before) || !sizeOf(now) || sizeOf(now) > BIGGEST_ROW || !(isRow(before) || isRow(now))) return false;

  const [had, has] = [traitsOfRow(before), traitsOfRow(now)];
  const [oldSiblings, newSiblings] = [similarSiblingsOf(before), similarSiblingsOf(now)];
  const { key, isUnique } = keyOf(before);
  const keptIn = (/** @type {Box} */ box) => [...had.keys()].filter((trait) => traitsOfRow(box).has(trait));
  const kept = keptIn(now);
  const hasMoved = (/** @type {Box} */ twin) => fitsKey(twin, before) && keptIn(twin).length > kept.length;
  if (key.length && isUnique && newSiblings.some(hasMoved)) return true;
  if (input.typed) return false;

  const vanished = () => oldSiblings.filter((old) => !newSiblings.some((twin) => fitsKey(twin, old)));
  const lost = key.flatMap((trait) => (has.has(trait) ? [] : (had.get(trait) ?? [])));
  if (!lost.length) return isInAnotherList(before, now);
  if (lost.every((about) => about.ticks)) return vanished().some((old) => fitsKey(now, old));

  // Where all its twins are still there, the row may only have been edited.
  if (lost.every(({ source }) => source === "volatile" || (source === "control" && input.pressed)))
    return vanished().some((old) => !input.pressed || fitsKey(now, old));
  const isOwn = (/** @type {string} */ trait) =>
    isDistinctive(trait) && ![...oldSiblings, ...newSiblings].some((twin) => traitsOfRow(twin).has(trait));
  return !oldSiblings.length || !kept.some(isOwn) || vanished().length > 0;
}

/**
 * Whether a control or heading has other words, and not just more or fewer of them or another count.
 * @param {Box} before
 * @param {Box} now
 */
export function isRenamed(before, now) {
  if (sizeOf(before) > BIGGEST_ROW || showsSameText(before, now)) return false;
  const [had, has] = [before, now].map((box) => traitsOf(textRunsOf(box), box.depth));
  const [words, id] = titleOf(had);
  if (!words || (id && !has.has(id))) return !!words;
  const [newWords = ""] = titleOf(has);
  return !has.has(words) && !newWords.startsWith(`${words} `) && !words.startsWith(`${newWords} `);
}
