// The agent: the script that the server calls in each document. Every operation but `settle` is synchronous.
import { takeValidationBubble, watchValidation } from "./validation.js";
import { roleOf } from "./roles.js";
import { forgetZooms } from "./boxes.js";
import { closest, doc, viewport } from "./dom.js";
import { aimAt, aimThroughFrame, isControl, isWithin, pointThroughFrame } from "./aim.js";
import { drawMarks, removeMarks } from "./annotate.js";
import { fillLoginField, findLoginField } from "./credential.js";
import { findPasswords, isInTimeZone, lookAtPoint, useStorage } from "./debugging.js";
import { describeCandidates, describeElement } from "./describe.js";
import { dragOver, endDrag, startDrag } from "./drag.js";
import { elementAt, isDrawn } from "./drawn.js";
import { chosenIndexes, findSelect } from "./choices.js";
import { beginChange, completeChange, wasChangeHeard } from "./change.js";
import { copyFrom, pasteInto } from "./clipboard.js";
import { followField, prepareField, readField, setValue, viewEditor } from "./fields.js";
import { holdThumb, reachThumb, readSlider, releaseThumb, slideBeside } from "./slider.js";
import { noteUnsent, unsentLength } from "./terminal.js";
import { focusedFrame, giveFocus } from "./focus.js";
import { armGuard, installGuard, readGuard } from "./guard.js";
import {
  attributeOf,
  findRootSuspects,
  inspectElement,
  markupOf,
  measureDocument,
  rootSuspects,
  viewportBoxOf,
} from "./inspect.js";
import { lastingSelectors } from "./lasting.js";
import { resetNameCaches } from "./names.js";
import { notYet, Refusal } from "./outcome.js";
import { viewportSize, whatIsAt } from "./person.js";
import { withPristineBuiltins } from "./pristine.js";
import { adoptClosedRoot, connectToProbe, handToProbe, refreshInternals, whenQuiet } from "./probe-link.js";
import { elementOf, numbering, resumeNumbering, whyRetired } from "./refs.js";
import { revealPoint, scrollBox } from "./scroll.js";
import { isAsSeen, requireAsSeen, watchInput } from "./seen.js";
import { findMatches } from "./selectors.js";
import { takeSnapshot } from "./snapshot.js";
import { forgetStrikes } from "./struck.js";
import { takeSurvey } from "./survey.js";
import { visibleText } from "./text.js";
import { endUpload, findFileInput, followsUpload, hearChoosers, uploadReceipt, watchUpload } from "./upload.js";
import { completeUndo, watchUndo } from "./undo.js";
import { wasWheelIgnored } from "./wheel.js";

/** @param {{target?: import("./refs.js").Target}} wish */
const optionalElement = ({ target }) => (target ? elementOf(target) : null);

/** @param {Element} element */
function requireBox(element) {
  const box = viewportBoxOf(element);
  if (!box) throw notYet("it is hidden");
  return box;
}

/**
 * Each takes the server's arguments. A result's `body` travels beside the JSON, unescaped.
 * @type {Record<string, (wish: any) => any>}
 */
const OPERATIONS = {
  title: () => doc.title,
  snapshot(wish) {
    // A screenshot that was cancelled leaves its marks behind.
    removeMarks();
    return { ...takeSnapshot(optionalElement(wish), wish.budget), bubble: takeValidationBubble() };
  },
  text(wish) {
    const root = optionalElement(wish) ?? doc.documentElement;
    return root && (!wish.target || isDrawn(root)) ? visibleText(root, wish.marked) : { body: "", frames: [] };
  },
  markup: (wish) => ({ body: markupOf(optionalElement(wish)) }),
  attribute: (wish) => attributeOf(elementOf(wish.target), wish),
  inspect: (wish) => inspectElement(elementOf(wish.target)),
  find: findMatches,
  candidates: (wish) => describeCandidates(wish.elements.map(elementOf)),
  whyRetired,
  lasting: (wish) => lastingSelectors(elementOf(wish.target), wish),
  survey: (wish) => takeSurvey(optionalElement(wish), wish),
  handOver: (wish) => handToProbe(elementOf(wish.target)),

  aim(wish) {
    const element = elementOf(wish.target);
    const { point, surface, scrolled } = aimAt(element, wish);
    const isMeant = () => !("ref" in wish.target) || isAsSeen(element, false);
    armGuard(surface, { isMeant, isResumed: wish.resumed });
    // The reply names the control that takes the press, which may be around the target or fill it.
    const hit = elementAt(point.x, point.y);
    const taker = surface === element && hit && closest(hit, isControl);
    const named = taker && (isWithin(taker, element) || !roleOf(element)) ? taker : element;
    return { point, scrolled, what: describeElement(named) };
  },
  aimThrough(wish) {
    const aim = aimThroughFrame(elementOf(wish.target), wish.point);
    armGuard(null);
    return aim;
  },
  guard: readGuard,
  startDrag,
  dragOver,
  endDrag,

  focus: (wish) => ({ focused: giveFocus(elementOf(wish.target)), what: describeElement(elementOf(wish.target)) }),
  focusedFrame,
  watchUndo,
  completeUndo,
  prepareField: (wish) => prepareField(elementOf(wish.target), wish),
  setValue: (wish) => setValue(elementOf(wish.target), wish),
  readField: (wish) => readField(() => elementOf(wish.target)),
  followField: (wish) => followField(() => elementOf(wish.target)),
  beginChange: (wish) => beginChange(elementOf(wish.target), wish),
  completeChange,
  wasChangeHeard,
  paste: (wish) => pasteInto(elementOf(wish.target), wish),
  copy: (wish) => copyFrom(elementOf(wish.target)),
  viewEditor: (wish) => viewEditor(elementOf(wish.target)),
  unsentLength: (wish) => unsentLength(elementOf(wish.target)),
  noteUnsent: (wish) => noteUnsent(elementOf(wish.target), wish),
  readSlider: (wish) => readSlider(elementOf(wish.target), wish),
  reachThumb: (wish) => reachThumb(elementOf(wish.target)),
  holdThumb: (wish) => holdThumb(elementOf(wish.target), wish),
  slideBeside: (wish) => slideBeside(elementOf(wish.target), wish),
  releaseThumb,
  findSelect: (wish) => findSelect(elementOf(wish.target), wish),
  chosenIndexes: (wish) => chosenIndexes(elementOf(wish.target)),
  findFileInput: (wish) => findFileInput(elementOf(wish.target), wish),
  watchUpload: (wish) => watchUpload(optionalElement(wish), wish),
  followsUpload,
  endUpload,
  findLoginField: (wish) => findLoginField(elementOf(wish.target), wish),
  fillLoginField: (wish) => fillLoginField(elementOf(wish.target), wish),
  whatIsAt,
  viewportSize,

  scroll: (wish) => scrollBox(optionalElement(wish), wish),
  wasWheelIgnored,
  reveal(wish) {
    const element = elementOf(wish.target);
    const middle = () => {
      if (wish.point) return pointThroughFrame(element, wish.point);
      const box = requireBox(element);
      return {
        x: box.x + Math.min(box.width, viewport.innerWidth) / 2,
        y: box.y + Math.min(box.height, viewport.innerHeight) / 2,
      };
    };
    revealPoint(element, middle, 0.5);
    return { point: middle(), what: describeElement(element) };
  },
  box: (wish) => requireBox(elementOf(wish.target)),
  pointsThrough: (wish) =>
    wish.points.map((/** @type {any} */ point) => pointThroughFrame(elementOf(wish.target), point)),
  measure: measureDocument,
  drawMarks,
  removeMarks,

  lookAtPoint,
  useStorage,
  findPasswords,
  isInTimeZone,
};

/** The operations with which an action begins. */
const FIRST_STEPS = new Set(["aim", "focus", "prepareField", "findSelect", "findFileInput", "findLoginField"]);

/**
 * @param {string} request
 * @returns {string | Promise<string>} A line of JSON, then the body.
 */
function answer(request) {
  const { operation, wish, refs, checkRoots } = JSON.parse(request);
  if (operation === "settle")
    return new Promise((report) => whenQuiet(wish, (outcome) => report(`{"value":"${outcome}"}`)));
  resumeNumbering(refs);
  resetNameCaches();
  forgetStrikes();
  forgetZooms();
  refreshInternals();
  // Half a surrogate pair would be written as an escape that the server's parser refuses.
  const write = (/** @type {object} */ head) =>
    JSON.stringify({ ...head, next: numbering.next }, (key, value) =>
      key === "body" ? undefined : typeof value === "string" ? value.toWellFormed() : value,
    );
  try {
    if (checkRoots && findRootSuspects()) throw new Refusal("roots", "");
    requireAsSeen(wish?.target ?? undefined, FIRST_STEPS.has(operation));
    const value = OPERATIONS[operation](wish) ?? null;
    return `${write({ value })}\n${value?.body ?? ""}`;
  } catch (thrown) {
    if (thrown instanceof Refusal) return write({ refusal: thrown });
    throw thrown;
  }
}

connectToProbe();
hearChoosers();
installGuard();
watchInput();
watchValidation();
Object.defineProperty(globalThis, KEY, {
  configurable: true,
  value: {
    call: (/** @type {string} */ request) => withPristineBuiltins(() => answer(request)),
    element: (/** @type {string} */ handle) => withPristineBuiltins(() => elementOf({ handle: Number(handle) })),
    uploadReceipt,
    rootSuspects,
    adoptClosedRoot,
  },
});
