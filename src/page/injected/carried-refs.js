// Passes a ref to the element that has taken the place of its own, in a new document or in a part that was drawn again.
import { attribute, doc, flatParentOf, isConnected, setOf } from "./dom.js";
import { frontRoots } from "./aria-modal.js";
import { flattenTree } from "./flatten.js";
import { closestBox, digest, joinRuns, meaningsOf, popupOf, withoutCounts } from "./meanings.js";
import { sizeOf, startOutline, textRunsOf } from "./outline.js";
import { bindRef, isRefVacant, refNumberOf } from "./refs.js";
import { isRow, showsSameText } from "./rows.js";
import { startIssuingRefs, takePressedPath } from "./stale-refs.js";
import { buildTree, shownWithRef } from "./tree.js";

/** @typedef {import("./meanings.js").Meaning} Meaning */
/** @typedef {{meanings: Meaning[], outline: Outline, fieldRuns: Set<TextRun>, page: number}} Showing */

/** With more refs or texts than this, working out every meaning would slow each step. */
const BIG_PAGE = { refs: 2000, runs: 20000 };
/** Of a big page's refs, only so many at its start and at its end may pass, which is where its menus are. */
const MENU_REFS = { first: 1000, last: 200 };
const MOST_REMEMBERED_REFS = 10000;
/** One or two lookalikes are no sign that a part was drawn again. */
const FEWEST_CARRIED_REFS = 3;
/** A smaller part may be the buttons of a record that is shown anywhere on the page. */
const SMALLEST_WIDGET = 20;
/** So many texts before a part may say what it is about, as a month does for its days. */
const RUNS_BEFORE = 12;
/** A part and a press belong to one widget in a box of up to this many times the part's size. */
const WIDGET_FACTOR = 4;
const CHOOSER_ROLES = setOf("combobox link listitem menuitemradio option radio row tab treeitem");
const EMBED_ROLES = setOf("audio iframe video");

/** What each ref meant when it was last shown, in this document or an earlier one. @type {Map<number, number>} */
let lastMeanings = new Map();
/** @type {Showing | null} */
let lastShowing = null;
let isShowingReported = true;

/** @param {[number, number][] | null | undefined} meanings Those of earlier documents, each with its ref's number. */
export function inheritRefs(meanings) {
  if (meanings) lastMeanings = new Map(meanings.map(([key, number]) => [number, key]));
}

/** What a control means in another document. @type {(meaning: Meaning, showing: Showing) => number} */
const lastingKeyOf = ({ key, isSiteWide }, { page }) => (isSiteWide ? key : digest(`${key} ${page}`));

/** The meaning and the number of each ref in the last snapshot, once. */
export function takeMeanings() {
  const showing = isShowingReported ? null : lastShowing;
  isShowingReported = true;
  if (lastMeanings.size > MOST_REMEMBERED_REFS) lastMeanings.clear();
  return showing?.meanings.flatMap((meaning) => {
    const [key, number] = [lastingKeyOf(meaning, showing), refNumberOf(meaning.element)];
    if (number === undefined) return [];
    lastMeanings.delete(number);
    lastMeanings.set(number, key);
    return [[key, number]];
  });
}

/**
 * @param {Box} part
 * @param {Showing} showing
 */
function textBefore(part, { fieldRuns }) {
  const runs = textRunsOf(part, Math.max(0, part.start - 2 * RUNS_BEFORE), part.start);
  return joinRuns(runs.filter((run) => !fieldRuns.has(run)).slice(-RUNS_BEFORE));
}

/** @param {Box} row */
const firstRowBeside = (row) => row.parent?.children.find((box) => box.tag === row.tag && isRow(box)) ?? row;

/**
 * Judges a control whose key is that of one which the page has just removed.
 * @param {Showing} before
 * @param {Showing} now
 * @param {Element[]} pressedPath
 * @returns {(old: Meaning, fresh: Meaning) => boolean}
 */
function startJudgingRedraws(before, now, pressedPath) {
  const pressed = new Set(pressedPath.map((element) => before.outline.boxes.get(element)));
  /** @type {Map<Box, boolean>[]} */
  const [listVerdicts, partVerdicts] = [new Map(), new Map()];
  /**
   * Two records may have the same rows, as two users have the same permissions.
   * @type {(was: Box, is: Box) => boolean} Takes the first row of each list.
   */
  const isSameList = (was, is) => {
    const list = /** @type {Box} */ (closestBox(was.parent, (box) => box.tag !== "tbody"));
    const [lead, newLead] = [textBefore(was, before), textBefore(is, now)];
    if (pressed.has(list)) return withoutCounts(lead) === withoutCounts(newLead);
    const choices = [...pressed].filter((box) => box && CHOOSER_ROLES.has(box.role));
    return lead === newLead && choices.every((choice) => closestBox(list, (box) => box === choice));
  };
  /** @type {(was: Box, is: Box) => boolean} */
  const isSamePart = (was, is) => {
    // A press elsewhere may have chosen another record for the same buttons.
    const widget = closestBox(was, (box) => pressed.has(box));
    const isNear = widget === was || (widget && widget.tag !== "body" && sizeOf(widget) <= WIDGET_FACTOR * sizeOf(was));
    if (pressed.size && !isNear) return false;
    if (sizeOf(was) < SMALLEST_WIDGET || was.role === "toolbar") return before.page === now.page;
    return showsSameText(was, is) && textBefore(was, before) === textBefore(is, now);
  };
  return (old, fresh) => {
    if (fresh.isSiteWide) return true;
    const popup = popupOf(old.box);
    if (popup && pressed.size && !pressed.has(popup)) return false;
    if (old.row && fresh.row) {
      const [first, newFirst] = [old.row, fresh.row].map(firstRowBeside);
      if (!listVerdicts.has(first)) listVerdicts.set(first, isSameList(first, newFirst));
      return !!listVerdicts.get(first);
    }
    let [top, outer] = [fresh.element, flatParentOf(fresh.element)];
    while (outer && !before.outline.boxes.has(outer)) [top, outer] = [outer, flatParentOf(outer)];
    const holder = outer && before.outline.boxes.get(outer);
    let [was, is] = [closestBox(old.box, (box) => box.parent === holder), now.outline.boxes.get(top)];
    if (!was || !is || (popup && popup.depth >= was.depth)) return false;
    // A small box is drawn along with its siblings.
    if (holder && is.parent && sizeOf(was) < SMALLEST_WIDGET) [was, is] = [holder, is.parent];
    if (!partVerdicts.has(was)) partVerdicts.set(was, isSamePart(was, is));
    return !!partVerdicts.get(was);
  };
}

/**
 * The controls that stand in for removed ones of the last snapshot, with the numbers of those.
 * @param {Meaning[]} newcomers
 * @param {Showing} before
 * @param {Showing} now
 * @param {Element[]} pressedPath
 */
function findRedrawn(newcomers, before, now, pressedPath) {
  const removed = new Map(before.meanings.filter((old) => !isConnected(old.element)).map((old) => [old.key, old]));
  const isRedrawn = startJudgingRedraws(before, now, pressedPath);
  const found = newcomers.flatMap((fresh) => {
    const old = removed.get(fresh.key);
    return old && isRedrawn(old, fresh) ? [{ meaning: fresh, number: refNumberOf(old.element) }] : [];
  });
  // Where most rows are gone, this is another list, whose rows may only share their words with the old ones.
  const inRecords = (/** @type {Meaning[]} */ meanings) => meanings.filter((meaning) => meaning.row).length;
  const areMostKept = 2 * inRecords(found.map(({ meaning }) => meaning)) > inRecords([...removed.values()]);
  return found.filter(({ meaning }) => areMostKept || !meaning.row);
}

/**
 * Without its footer, which may tell the time that the page took to make.
 * @param {Box[]} controls
 * @param {{item: Item}[]} lines
 */
function digestOfPage(controls, lines) {
  const footers = new Set(controls.map((box) => closestBox(box, (each) => each.role === "contentinfo")));
  const isFooter = (/** @type {Box} */ box) => !closestBox(box, (each) => /^(main|article)$/.test(each.role));
  const leftOut = new Set([...footers].flatMap((box) => (box && isFooter(box) ? textRunsOf(box) : [])));
  const embeds = lines.flatMap(({ item }) => (EMBED_ROLES.has(item.role) ? attribute(item.element, "src") : []));
  return digest(`${joinRuns(controls[0].runs.filter((run) => !leftOut.has(run)))} ${embeds}`);
}

/**
 * To be called with the lines of the whole page, before their refs are issued.
 * @param {{item: Item}[]} lines
 * @param {Outline} outline
 */
export function carryRefs(lines, outline) {
  const [before, pressedPath] = [lastShowing, takePressedPath()];
  lastShowing = null;
  const withRefs = lines.filter(({ item }) => item.ref);
  const isBig = withRefs.length > BIG_PAGE.refs || outline.size() > BIG_PAGE.runs;
  if (isBig) withRefs.splice(MENU_REFS.first, withRefs.length - MENU_REFS.first - MENU_REFS.last);
  const items = withRefs.map(({ item }) => item).filter((item) => outline.boxes.has(item.element));
  if (!items.length) return;
  const meanings = meaningsOf(items, outline, isBig);
  const boxes = items.map((item) => /** @type {Box} */ (outline.boxes.get(item.element)));
  const fieldRuns = new Set(boxes.filter((box) => box.role === "textbox").flatMap((box) => textRunsOf(box)));
  const now = { meanings, outline, fieldRuns, page: isBig ? 0 : digestOfPage(boxes, lines) };
  [lastShowing, isShowingReported] = [now, false];

  const newcomers = meanings.filter(({ element }) => refNumberOf(element) === undefined);
  if (newcomers.length < FEWEST_CARRIED_REFS) return;
  const numbers = new Map([...lastMeanings].map(([number, key]) => [key, number]));
  // Within a document, the same text is not enough: a menu that opens again may be another row's.
  const candidates = newcomers
    .filter((meaning) => meaning.isSiteWide || (!before && !popupOf(meaning.box)))
    .map((meaning) => ({ meaning, number: numbers.get(lastingKeyOf(meaning, now)) }));
  if (before) candidates.unshift(...findRedrawn(newcomers, before, now, pressedPath));
  const heirs = candidates.filter(({ number }) => number !== undefined && isRefVacant(number));
  if (new Set(heirs.map(({ number }) => number)).size < FEWEST_CARRIED_REFS) return;
  for (const { meaning, number = 0 } of heirs)
    if (refNumberOf(meaning.element) === undefined && isRefVacant(number)) bindRef(meaning.element, number);
}

/**
 * Looks for the element of a ref from an earlier document, where no snapshot has done so yet.
 * @param {import("./refs.js").Target | undefined} target
 */
export function findCarriedRef(target) {
  if (lastShowing || !target || !("ref" in target) || !doc.documentElement) return;
  if (!isRefVacant(target.ref) || !lastMeanings.has(target.ref)) return;
  const outline = startOutline();
  const lines = flattenTree(frontRoots().flatMap((root) => buildTree(root, false, () => {}, false, outline).children));
  carryRefs(lines, outline);
  // The agent has seen none of this, and the page may still be filling.
  lastShowing = null;
  const refFor = startIssuingRefs(() => outline);
  for (const { item } of lines) {
    if (!item.ref || refNumberOf(item.element) === undefined) continue;
    shownWithRef.add(item.element);
    refFor(item.element);
  }
}
