// Finds the signs by which a page says that it is at work: a spinner, a skeleton, a splash screen, `aria-busy`,
// or a main area that is still empty.
import { checkVisibility, doc, flatParentOf, matches, tagOf, uncurry, viewport, writtenAttribute } from "../dom.js";
import { matchText, now, queryAll, weakGet, weakSet } from "./hook.js";
import { userInput } from "./idle-timers.js";
import { isWaiting } from "./outlook.js";
import { hasUnrunScript } from "./parts.js";

const DECLARED = "[aria-busy=true i], progress:not([value])";
const PICTURE_WITH_DOTS = "[role=img]:is([aria-label$='...'], [aria-label$='…']), img:is([alt$='...'], [alt$='…'])";
/** As in "Running…". More words before the dots are a caption that was cut. */
const WORK_LABEL = /^\p{L}+ ?(…|\.\.\.)$/u;
const INDICATOR_NAME = /spin|loading|(?<!up|down)loader|skeleton|shimmer|progress|busy|splash|throbber/i;
/** The moving part may be this far inside the element that has the name. */
const NAMED_LEVELS = 4;
/** What turns more slowly is an ornament. */
const LONGEST_TURN_MS = 3000;
const MOST_CANDIDATES = 100;
/** An empty main area is being filled if a timer is due within this time, or an answer is awaited. */
const NEXT_STEP_MS = 1000;
/** These show something without text. A custom element may have its text in a shadow root. */
const WORDLESS_TAG = /^(img|canvas|video|iframe|embed|object|input|textarea|select)$|-/;

const descendantsOf = uncurry(Element.prototype.getElementsByTagName);
const boxOfIndicator = uncurry(Element.prototype.getBoundingClientRect);
/** When each was first found, and by which search last. @type {WeakMap<Element, {since: number, search: number}>} */
const sightings = new WeakMap();
let searches = 0;

/** @param {Element} element */
export function labelOfIndicator(element) {
  const read = (/** @type {string} */ name) => writtenAttribute(element, name) ?? "";
  return `${tagOf(element)} ${read("id")} ${read("class")} ${read("role")}`;
}

/** @param {Element} element */
const isDeclared = (element) =>
  matches(element, DECLARED) ||
  !!matchText(WORK_LABEL, writtenAttribute(element, "aria-label") ?? writtenAttribute(element, "alt") ?? "");

/** @param {Animation} animation */
function spinnerOf(animation) {
  const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
  const { endTime, duration } = effect?.getComputedTiming() ?? {};
  const turns = endTime === Infinity && Number(duration) <= LONGEST_TURN_MS && animation.playState === "running";
  if (!effect || !turns) return null;
  let names = /** @type {CSSAnimation} */ (animation).animationName ?? "";
  let each = effect.target;
  for (let i = 0; each && each !== doc.body && i < NAMED_LEVELS; i++, each = flatParentOf(each))
    names += ` ${labelOfIndicator(each)}`;
  return matchText(INDICATOR_NAME, names) ? effect.target : null;
}

/** One at the end of a long list turns until it is scrolled to. @param {Element} element */
function isInSight(element) {
  if (!checkVisibility(element, { opacityProperty: true, visibilityProperty: true })) return false;
  const { top, bottom, left, right } = boxOfIndicator(element);
  return right > left && bottom >= 0 && right > 0 && top < viewport.innerHeight && left < viewport.innerWidth;
}

/** The main area of an application that is still starting, or its body before it has one. */
function unfilledMain() {
  if (userInput.hasCome) return null;
  const isStarting = hasUnrunScript();
  const marked = (isStarting || isWaiting(NEXT_STEP_MS)) && queryAll("main, [role=main]")[0];
  const main = /** @type {HTMLElement | null} */ (marked || (isStarting ? doc.body : null));
  const inside = main && descendantsOf(main, "*");
  if (!inside || inside[MOST_CANDIDATES] || matchText(/\S/, main.innerText)) return null;
  for (let i = 0; i < inside.length; i++) if (matchText(WORDLESS_TAG, tagOf(inside[i]))) return null;
  return matchText(WORDLESS_TAG, tagOf(main)) ? null : main;
}

/**
 * The newest indicator, if it has come since then.
 * @param {number} since
 */
export function findIndicator(since) {
  /** @type {{element: Element, since: number} | undefined} */
  let newest;
  const consider = (/** @type {Element | null | undefined} */ element) => {
    if (!element || !isInSight(element)) return;
    const last = weakGet(sightings, element);
    const first = last?.search >= searches - 1 ? last.since : now();
    weakSet(sightings, element, { since: first, search: searches });
    if (first >= (newest?.since ?? since)) newest = { element, since: first };
  };
  searches++;
  const main = unfilledMain();
  consider(main);
  const declared = queryAll(`${DECLARED}, ${PICTURE_WITH_DOTS}`);
  const animations = doc.getAnimations();
  for (let i = 0; i < declared.length && i < MOST_CANDIDATES; i++) consider(isDeclared(declared[i]) ? declared[i] : null);
  for (let i = 0; i < animations.length && i < MOST_CANDIDATES; i++) consider(spinnerOf(animations[i]));
  return newest && { ...newest, kind: newest.element === main ? "emptyMain" : "spinner" };
}
