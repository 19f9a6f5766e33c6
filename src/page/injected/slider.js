// Range inputs, and elements with the role of a slider or a spin button.
import { boxOf } from "./boxes.js";
import { forgetChange, watchChange } from "./change.js";
import { attribute, doc, styleOf, textContentOf, viewport } from "./dom.js";
import { elementAt } from "./drawn.js";
import { fireValueEvent, isSpinButton, putValue } from "./fields.js";
import { hasFocus } from "./focus.js";
import { ariaValueOf } from "./names.js";
import { oneLine } from "./outcome.js";
import { roleOf } from "./roles.js";
import { isSplitter, typeOfInput } from "./states.js";
import { listen } from "./wire.js";

/** About the width of a thumb in every engine. */
const THUMB_PIXELS = 16;

/**
 * @param {Element} element
 * @param {string} name
 */
function numberIn(element, name) {
  const number = parseFloat(attribute(element, name) ?? "");
  return Number.isFinite(number) ? number : null;
}

/** @param {string} text */
const asNumber = (text) => (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : null);

/**
 * Without the marks of direction that dates are written with.
 * @param {string} text
 */
const plainValue = (text) => oneLine(text.replace(/\p{Cf}/gu, ""));

/**
 * The value as a snapshot shows it.
 * @param {Element} slider
 */
export const valueTextOf = (slider) =>
  plainValue(ariaValueOf(slider) ?? /** @type {HTMLInputElement} */ (slider).value ?? textContentOf(slider));

/** @param {Element} slider */
const takesDigits = (slider) => isSpinButton(slider) && /** @type {HTMLElement} */ (slider).isContentEditable === true;

/** @param {Element} slider */
function numberHeldBy(slider) {
  if (typeOfInput(slider) === "range") return Number(/** @type {HTMLInputElement} */ (slider).value);
  // An hour that reads 3 may count as 15.
  const written = takesDigits(slider) ? asNumber(plainValue(textContentOf(slider))) : null;
  return written ?? numberIn(slider, "aria-valuenow") ?? asNumber(valueTextOf(slider));
}

/**
 * The number that a text stands for: itself, or the one in "$40" where the slider says "$25" for 25.
 * @param {Element} slider
 * @param {{text: string}} params
 * @returns {number | null} Null for a text that has to be looked for among the slider's own.
 */
export function numberMeantBy(slider, { text }) {
  const [asked, told, held] = [plainValue(text), valueTextOf(slider), numberHeldBy(slider)];
  const countsOtherwise = !takesDigits(slider) && asNumber(told) !== null && asNumber(told) !== held;
  if (asNumber(asked) !== null) return countsOtherwise ? null : asNumber(asked);
  const [wanted, shown] = [asked, told].map((each) => /^(\D*?)(-?\d[\d,]*(?:\.\d+)?)(\D*)$/.exec(each.toLowerCase()));
  if (!wanted || !shown || wanted[1] !== shown[1] || wanted[3] !== shown[3]) return null;
  const [number, current] = [wanted, shown].map((parts) => Number(parts[2].replace(/,(?=\d{3})/g, "")));
  // Any scale starts with 0 or 1, so those don't show that the two agree.
  return current === held && Math.abs(held) > 1 && Number.isFinite(number) ? number : null;
}

/**
 * The value that a range input would hold, by its bounds and its step.
 * @param {Element} range
 * @param {number} value
 */
function snapToStep(range, value) {
  const trial = doc.createElement("input");
  // Without `min`, steps count from the `value` attribute.
  for (const name of ["min", "max", "step", "value"]) {
    const given = attribute(range, name);
    if (given !== null) trial.setAttribute(name, given);
  }
  trial.type = "range";
  trial.value = String(value);
  return Number(trial.value);
}

/**
 * @param {Element} slider
 * @param {{value: number}} params
 */
export function readSlider(slider, { value }) {
  const native = typeOfInput(slider) === "range";
  const min = native ? (numberIn(slider, "min") ?? 0) : numberIn(slider, "aria-valuemin");
  const max = native ? (numberIn(slider, "max") ?? 100) : numberIn(slider, "aria-valuemax");
  return {
    native,
    spins: isSpinButton(slider),
    takesDigits: takesDigits(slider),
    focused: hasFocus(slider),
    now: numberHeldBy(slider),
    text: attribute(slider, "aria-valuetext") && valueTextOf(slider),
    min,
    max,
    nearest: native ? snapToStep(slider, value) : Math.max(min ?? -Infinity, Math.min(max ?? Infinity, value)),
    // A splitter moves across its own line.
    vertical: (attribute(slider, "aria-orientation") === "vertical") !== isSplitter(slider, roleOf(slider)),
    view: { x: viewport.innerWidth, y: viewport.innerHeight },
  };
}

/**
 * How a range input lies, or null where it has no room for a thumb.
 * @param {Element} range
 */
function trackOf(range) {
  const box = boxOf(range);
  if (Math.max(box.width, box.height) < 2 * THUMB_PIXELS || Math.min(box.width, box.height) < 1) return null;
  const { direction, writingMode } = styleOf(range);
  const vertical = box.height > box.width;
  const backwards = direction === "rtl" || (vertical && writingMode === "horizontal-tb");
  return { box, vertical, backwards };
}

/** Until then, a press on a range input does not change its value. */
let thumbHeldUntil = 0;
const LONGEST_HOLD_MS = 10000;

/** @param {Event} event */
function keepThumbStill(event) {
  if (event.isTrusted && Date.now() < thumbHeldUntil) event.preventDefault();
}

/** @type {Animation | undefined} */
let pointerEventsOverride;

/**
 * Ranges that share a track take the pointer only on their thumbs. An animation lifts that and leaves the markup alone.
 * @param {Element} range
 */
export function reachThumb(range) {
  if (styleOf(range).pointerEvents === "none")
    pointerEventsOverride = range.animate({ pointerEvents: ["auto", "auto"] }, LONGEST_HOLD_MS);
}

/**
 * Where the thumb will be at `value`, if the pointer reaches the input there. Until `releaseThumb`, a press leaves the
 * value alone, since pixels are coarser than steps.
 * @param {Element} range
 * @param {{value: number}} params
 */
export function holdThumb(range, params) {
  const track = trackOf(range);
  if (!track) return null;
  const { box, vertical, backwards } = track;
  const { min, max } = /** @type {{min: number, max: number}} */ (readSlider(range, params));
  const share = (params.value - min) / (max - min) || 0;
  const along = ((backwards ? 1 - share : share) - 0.5) * ((vertical ? box.height : box.width) - THUMB_PIXELS);
  const x = Math.floor(box.x + box.width / 2 + (vertical ? 0 : along));
  const y = Math.floor(box.y + box.height / 2 + (vertical ? along : 0));
  if (elementAt(x, y) !== range) return null;
  listen(window, "mousedown", keepThumbStill, true);
  thumbHeldUntil = Date.now() + LONGEST_HOLD_MS;
  return { x, y };
}

export function releaseThumb() {
  thumbHeldUntil = 0;
  pointerEventsOverride?.cancel();
  forgetChange();
}

/**
 * Slides a range input to one step from `value`. The page is told, since some take the keys themselves.
 * @param {Element} range
 * @param {{value: number}} params
 * @returns {string} The key for the last step.
 */
export function slideBeside(range, { value }) {
  const { min, max } = /** @type {{min: number, max: number}} */ (readSlider(range, { value }));
  const step = numberIn(range, "step") || (attribute(range, "step") === "any" ? (max - min) / 100 : 1);
  // Towards the middle, so that the key has an effect whichever way an engine takes it.
  const rises = value > (min + max) / 2;
  putValue(range, String(rises ? value - step : value + step));
  fireValueEvent(range, "input");
  watchChange({ control: range, apply: () => putValue(range, String(value)) });
  // Under a thumb of the page's own, the input's shape says nothing. Up means more in every language.
  const track = (thumbHeldUntil && trackOf(range)) || { vertical: true, backwards: true };
  const [back, forth] = track.vertical ? ["ArrowUp", "ArrowDown"] : ["ArrowLeft", "ArrowRight"];
  return rises === track.backwards ? back : forth;
}
