// Finds toasts and the text of live regions among what the probe saw change, and tells the server when each comes and
// goes. The server knows which of them the agent has seen.
import {
  attribute,
  closest,
  doc,
  inherited,
  isConnected,
  matches,
  styleOf,
  tagOf,
  textContentOf,
  unclobbered,
} from "./dom.js";
import { holdsMoreThan, isDrawn } from "./drawn.js";
import { oneLine } from "./outcome.js";
import { withPristineBuiltins } from "./pristine.js";
import { visibleText } from "./text.js";
import { listenForPointing, receive, send, wire } from "./wire.js";

const LIVE_REGION = "[role=alert], [role=status], [aria-live=polite], [aria-live=assertive]";
const TOAST = "[class*=toast i], [class*=snackbar i], [id=toast], [id=snackbar]";
const TOAST_NAME = /toast|snack|growl/i;
/** These words also name what stays on a page. */
const MESSAGE_NAME = /noti[cf]|noty|flash|alert|message|(^|[\s_-])(msg|error|success|warning)($|[\s_-])/i;
const NOISY_ROLE = /^(tooltip|timer|marquee|log|progressbar|menu|menubar|listbox|navigation|grid|tree|textbox)$/;
const NOISY_NAME = /tooltip|tippy|carousel|swiper|slick-|marquee|ticker|spinner|skeleton/i;
/** A floating box with one of these is something to work in. */
const WORKSPACE = "dialog, nav, input, select, textarea, [role=dialog], [role=menu], [role=listbox], [role=tooltip]";
/** "Saving…", "Loading" and "40% done". */
const PROGRESS_TEXT = /^(\S+ ){0,3}(\S*(…|\.\.\.)|\(?[\d.]+ ?%\)?( done| complete)?)$|^(loading|please wait)\W*$/i;
/** A clock has none. */
const REAL_WORD = /(?!\b[ap]m\b)\p{L}{2}/iu;
/** A box with more is content. */
const MOST_MESSAGE_ELEMENTS = 100;
const LONGEST_MESSAGE = 600;
const MOST_SHOWING = 30;
const MOST_PLACES = 3;
const SHORTEST_READ_MS = 100;

/** @type {{id: number, boxes: Element[], lines: string[], shapes: string[], since: number, ticks: boolean}[]} */
let showing = [];
/** @type {{element: Element, isNew: boolean}[]} */
const candidates = [];
/** Boxes that showed nothing at the last look, so that what they show next is new. @type {WeakSet<Element>} */
const wasEmpty = new WeakSet();

/** @param {Element} element */
const namesOf = (element) => `${tagOf(element)} ${attribute(element, "id") ?? ""} ${attribute(element, "class") ?? ""}`;
/** @param {Element} element */
const isSurelyMessage = (element) => matches(element, LIVE_REGION) || TOAST_NAME.test(namesOf(element));
/** A countdown is one message. @param {string} line */
const withoutNumbers = (line) => line.replace(/\d+/g, "0");
/** @param {object} report */
const tellServer = (report) => send("message", JSON.stringify(report));

/** @typedef {{box: Element, isNamed: boolean} | false | null} MessageBox False inside what never is a message. */

/** The nearest box around an element that may be a message. */
const messageBoxes = inherited(/** @type {MessageBox} */ (null), (element, outer) => {
  if (outer === false || element === doc.body || element === doc.documentElement) return outer;
  const names = `${namesOf(element)} ${attribute(element, "aria-roledescription") ?? ""}`;
  const isEdited = /^(true|plaintext-only|)$/.test(attribute(element, "contenteditable") ?? "no");
  if (isEdited || NOISY_ROLE.test(attribute(element, "role") ?? "") || NOISY_NAME.test(names)) return false;
  if (isSurelyMessage(element) || MESSAGE_NAME.test(names)) return { box: element, isNamed: true };
  return styleOf(element).position === "fixed" ? { box: element, isNamed: false } : outer;
});

/**
 * The box that a change in or of an element may have filled.
 * @param {Element} element
 */
function boxAround(element) {
  const { box, isNamed } = messageBoxes.valueOf(element) || {};
  if (!box || holdsMoreThan(box, MOST_MESSAGE_ELEMENTS)) return null;
  return isNamed || !(matches(box, WORKSPACE) || unclobbered(box).querySelector(WORKSPACE)) ? box : null;
}

/** Those that came as a part of something larger. @param {Element} element */
function boxesIn(element) {
  if (messageBoxes.valueOf(element) === false) return [];
  const selector = holdsMoreThan(element, 20 * MOST_MESSAGE_ELEMENTS) ? LIVE_REGION : `${LIVE_REGION}, ${TOAST}`;
  const found = unclobbered(element).querySelectorAll(selector);
  return Array.from({ length: Math.min(found.length, MOST_SHOWING) }, (_, index) => boxAround(found[index]) ?? []).flat();
}

/** @param {Element} box */
function linesIn(box) {
  const isSmall = !holdsMoreThan(box, MOST_MESSAGE_ELEMENTS) && textContentOf(box).length < 10 * LONGEST_MESSAGE;
  const text = isSmall && isConnected(box) && isDrawn(box) ? visibleText(box).body : "";
  const lines = text.length > LONGEST_MESSAGE ? [] : text.split("\n").map(oneLine);
  return lines.filter((line) => REAL_WORD.test(line));
}

/**
 * Whether each box that may have changed is known to have. One inside a changed element may be as it was.
 * @returns {Map<Element, boolean>}
 */
function takeChangedBoxes() {
  const boxes = new Map();
  for (const { element, isNew } of candidates.splice(0)) {
    const box = boxAround(element);
    if (box) boxes.set(box, isNew || boxes.get(box) || !!closest(box, isSurelyMessage));
    else for (const inner of boxesIn(element)) boxes.set(inner, isNew || !!boxes.get(inner));
  }
  messageBoxes.forget();
  return boxes;
}

/** @param {number} since When the first of the changes came. */
function reviewMessages(since) {
  const added = candidates.filter(({ isNew }) => isNew).map(({ element }) => element);
  const changed = takeChangedBoxes();
  const texts = [...new Set([...showing.flatMap(({ boxes }) => boxes), ...changed.keys()])].map((box) => {
    const lines = linesIn(box);
    const isAdded = lines.length > 0 && !!closest(box, (each) => added.includes(each));
    return { box, lines, shapes: lines.map(withoutNumbers), isAdded };
  });
  // Other numbers make another message only in another box, as "Row 2 deleted" does beside "Row 1 deleted".
  /** @type {(text: {lines: string[], shapes: string[]}, line: string, isExact: boolean) => boolean} */
  const has = ({ lines, shapes }, line, isExact) =>
    isExact ? lines.includes(line) : shapes.includes(withoutNumbers(line));
  // A page may draw a message again, or repeat it in a region for screen readers.
  const placesOf = (/** @type {string[]} */ lines) =>
    texts.filter((text) => lines.every((line) => has(text, line, text.isAdded)));
  showing = showing.filter((message) => {
    const places = placesOf(message.lines);
    const wasBrief = Date.now() - message.since < SHORTEST_READ_MS;
    if (!places.length) tellServer({ what: wasBrief ? "flickered" : "gone", id: message.id });
    else if (!message.ticks && message.lines.some((line) => !places[0].lines.includes(line))) {
      message.ticks = true;
      tellServer({ what: "ticks", id: message.id });
    }
    message.boxes = places.slice(0, MOST_PLACES).map(({ box }) => box);
    return places.length;
  });
  for (const { box, lines: all, isAdded } of texts) {
    const lines = all.filter((line) => !showing.some((message) => has(message, line, isAdded)));
    if (lines.every((line) => PROGRESS_TEXT.test(line))) continue;
    const [id, shapes] = [Math.floor(Math.random() * 2 ** 48), lines.map(withoutNumbers)];
    const boxes = placesOf(lines).map((place) => place.box);
    showing = [...showing.slice(1 - MOST_SHOWING), { id, boxes, lines, shapes, since, ticks: false }];
    const mayBeOld = !changed.get(box) && !wasEmpty.has(box);
    tellServer({ what: "shown", id, text: lines.join("\n").toWellFormed(), mayBeOld });
  }
  for (const { box, lines } of texts) wasEmpty[lines.length ? "delete" : "add"](box);
}

/** Comes before the page is read, so that the server knows of all that has gone by then. */
export const catchUpWithMessages = () => send("review?");

export function watchMessages() {
  const noteCandidate = (/** @type {boolean} */ isNew) => () => {
    if (wire.pointedAt) candidates[candidates.length] = { element: wire.pointedAt, isNew };
  };
  listenForPointing(window);
  receive("added", noteCandidate(true));
  receive("altered", noteCandidate(false));
  receive("review", (since) => withPristineBuiltins(() => reviewMessages(+since)));
}
