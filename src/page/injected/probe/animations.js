// Most animations change nothing that a snapshot shows. One that opens or closes something does: at its first instant
// a menu is still hidden and a panel has no height.
import { doc, styleOf, uncurry } from "../dom.js";
import { listen, pathOf } from "../wire.js";
import { now, observe } from "./hook.js";
import { beginWork, finishOnSuccess, LONGEST_TIMER_MS } from "./work.js";

const REVEALING = [
  "visibility",
  "display",
  "contentVisibility",
  "height",
  "maxHeight",
  "width",
  "maxWidth",
  "gridTemplateRows",
];
/** How far a longer one has to get for its content to show. */
const FIRST_FRAMES_MS = 80;

const animationsInRoot = uncurry(ShadowRoot.prototype.getAnimations);
/** A page that listens for the end of animations may remove what has faded out. */
export const endListeners = { any: false };
/** The document does not list the animations in shadow roots, so those around the last press are asked too. @type {Node[]} */
let pressedPath = [];

export function trackAnimations() {
  // Scripts go on from the end of an animation that they made.
  observe(Element.prototype, "animate", (_, __, animation) => {
    const length = Number(animation.effect.getComputedTiming().endTime);
    if (length > LONGEST_TIMER_MS) return;
    const work = beginWork("animation", length, Infinity);
    work.until = now() + length + LONGEST_TIMER_MS;
    finishOnSuccess(animation.finished, work);
  });
  listen(window, "pointerdown", (event) => (pressedPath = pathOf(event)), true);
}

/** @param {KeyframeEffect} effect */
function opensOrCloses(effect) {
  const keyframes = effect.getKeyframes();
  const last = keyframes[keyframes.length - 1] ?? {};
  for (let i = 0; i < REVEALING.length; i++) if (REVEALING[i] in last) return true;
  const target = /** @type {HTMLElement | null} */ (effect.target);
  if (target?.ontransitionend ?? target?.onanimationend) return true;
  if (!target || !("opacity" in last)) return false;
  // What is transparent and takes no pointer counts as hidden, at the start of a fade as at its end.
  const { opacity, pointerEvents } = styleOf(target);
  return last.opacity === "0" ? endListeners.any || pointerEvents === "none" : opacity === "0" && pointerEvents === "none";
}

/**
 * @param {Animation[]} animations
 * @param {number} since
 */
function longestHold(animations, since) {
  let longest = 0;
  for (let i = 0; i < animations.length; i++) {
    const { effect, currentTime, playState } = animations[i];
    const elapsed = Number(currentTime);
    if (!effect || playState !== "running" || elapsed > now() - since + FIRST_FRAMES_MS) continue;
    const { endTime, delay = 0 } = effect.getComputedTiming();
    const end = Number(endTime) <= LONGEST_TIMER_MS ? Number(endTime) : delay + FIRST_FRAMES_MS;
    const left = end <= LONGEST_TIMER_MS && endTime !== Infinity ? end - elapsed : 0;
    if (left > longest && opensOrCloses(/** @type {KeyframeEffect} */ (effect))) longest = left;
  }
  return longest;
}

/**
 * How much longer the opening and closing animations begun since then will hold a reply.
 * @param {number} since
 */
export function animationHold(since) {
  let longest = longestHold(doc.getAnimations(), since);
  for (let i = 0; i < pressedPath.length; i++) {
    const hold = pressedPath[i].nodeType === 11 ? longestHold(animationsInRoot(pressedPath[i]), since) : 0;
    if (hold > longest) longest = hold;
  }
  return longest;
}
