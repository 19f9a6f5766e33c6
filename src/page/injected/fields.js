// Form fields: preparing them for real input, setting those that take none, and reading them back.
import { isWithin, requireLive, requireNoWall } from "./aim.js";
import { allElements } from "./css.js";
import { describeElement } from "./describe.js";
import { attribute, childrenOf, closest, doc, getterOf, isElement, matches, shadowRootOf, tagOf } from "./dom.js";
import { FRAME_TAGS, isDrawn } from "./drawn.js";
import { isPasswordField } from "./names.js";
import { failure, notYet, oneLine, quote } from "./outcome.js";
import { withPageBuiltins } from "./pristine.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { isDisabled, typeOfInput } from "./states.js";
import { visibleText } from "./text.js";
import { dispatch } from "./wire.js";

/** Inputs whose keys differ by engine and locale, with the form of their value. They are set, not typed into. */
const SET_INPUTS = new Map([
  ["date", "2027-03-04"],
  ["time", "13:45"],
  ["datetime-local", "2027-03-04T13:45"],
  ["month", "2027-03"],
  ["week", "2027-W09"],
  ["color", "#3366cc"],
  ["range", "50"],
]);
const UNTYPED_INPUTS = /^(button|submit|reset|image|checkbox|radio|file|hidden)$/;
const MOST_LISTED_OPTIONS = 20;

const focusedInDocument = getterOf(Document, "activeElement");
// Frameworks put their own `value` on the element, to ignore changes that they made themselves.
const setInputValue = /** @type {(value: string) => void} */ (
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set
);

/** @param {Element} element */
const isTextControl = (element) =>
  tagOf(element) === "textarea" || (tagOf(element) === "input" && !UNTYPED_INPUTS.test(typeOfInput(element)));
/** @param {Element} element */
const isEditorRoot = (element) =>
  /** @type {HTMLElement} */ (element).isContentEditable === true &&
  (tagOf(element) === "body" || !element.parentElement?.isContentEditable);

/**
 * The element itself, the control that it labels, or the only one inside it.
 * @param {Element} element
 * @param {(element: Element) => boolean} fits
 */
export function controlFor(element, fits) {
  if (fits(element)) return element;
  const labelled = /** @type {HTMLLabelElement | null} */ (closest(element, (each) => tagOf(each) === "label"))
    ?.control;
  if (labelled && fits(labelled)) return labelled;
  const inside = allElements().filter((each) => fits(each) && isWithin(each, element));
  const drawn = inside.length > 1 ? inside.filter(isDrawn) : inside;
  return drawn.length === 1 ? drawn[0] : null;
}

export function focusedElement() {
  let element = focusedInDocument(document);
  for (let inner = element; inner; inner = shadowRootOf(inner)?.activeElement) element = inner;
  return /** @type {Element | null} */ (element);
}

/** The frame that holds the focus, if one does. */
export function focusedFrame() {
  const element = focusedElement();
  return element && FRAME_TAGS.has(tagOf(element)) ? handleOf(element) : null;
}

/** @param {Element} element */
function requireUsable(element) {
  if (!isDrawn(element)) throw notYet("it is hidden");
  if (isDisabled(element)) throw notYet("it is disabled");
  requireLive(element);
  if (focusedElement() !== element) requireNoWall(element);
}

/**
 * @param {Element} element
 * @returns {boolean} Whether it, or something in it, has the focus now.
 */
export function giveFocus(element) {
  requireUsable(element);
  const { focus } = /** @type {HTMLElement} */ (element).namespaceURI?.endsWith("svg")
    ? SVGElement.prototype
    : HTMLElement.prototype;
  const focusIt = focus.bind(element);
  withPageBuiltins(() => focusIt());
  return hasFocus(element);
}

/** @param {Element} element */
function hasFocus(element) {
  const focused = focusedElement();
  return tagOf(element) === "body" || tagOf(element) === "html" || (!!focused && isWithin(focused, element));
}

/** @param {Element} element */
function announceChange(element) {
  withPageBuiltins(() => {
    dispatch(element, new Event("input", { bubbles: true, composed: true }));
    dispatch(element, new Event("change", { bubbles: true }));
  });
}

/** @param {Element} field */
export const contentOf = (field) =>
  isTextControl(field) ? /** @type {HTMLInputElement} */ (field).value : visibleText(field).body;

/**
 * The value as the field would hold it, or a refusal before the field is touched.
 * @param {Element} field
 * @param {string} type
 * @param {string} text
 */
function validValue(field, type, text) {
  const trial = doc.createElement("input");
  trial.type = type === "range" ? "number" : type;
  trial.value = text.trim();
  const valid =
    type === "color" ? /^#[\da-f]{6}$/i.test(text.trim()) : trial.value || (!text.trim() && type !== "range");
  if (valid) return trial.value;
  throw failure(
    `${describeElement(field)} does not take ${quote(text)}. Give a value like ${SET_INPUTS.get(type) ?? "42.5"}.`,
  );
}

/**
 * The last place for the caret. After an editor's last paragraph, text would begin a new one.
 * @param {Element} editor
 * @returns {[Node, number]}
 */
function endOfContent(editor) {
  /** @type {Node} */
  let node = editor;
  for (;;) {
    const content = childrenOf(node).filter((child) => isElement(child) || child.nodeValue?.trim());
    const last = content.at(-1);
    if (!last) return [node, node.childNodes.length];
    if (!isElement(last)) return [last, /** @type {Text} */ (last).length];
    const index = childrenOf(node).indexOf(last);
    if (tagOf(last) === "br") return [node, index];
    if (!last.firstChild || !(/** @type {HTMLElement} */ (last).isContentEditable)) return [node, index + 1];
    node = last;
  }
}

/**
 * Focuses a field and selects what the text should replace.
 * @param {Element} element
 * @param {{text: string, clear: boolean, focus: boolean}} wish
 */
export function prepareField(element, { text, clear, focus }) {
  const field =
    closest(element, isEditorRoot) ?? controlFor(element, (each) => isTextControl(each) || isEditorRoot(each));
  if (!field) {
    const tool =
      tagOf(element) === "select"
        ? "browser_select_option"
        : typeOfInput(element) === "file"
          ? "browser_file_upload"
          : "";
    throw failure(
      `${describeElement(element)} does not take text. ${tool ? `Use ${tool}.` : "Choose a textbox from the snapshot."}`,
    );
  }
  const type = typeOfInput(field);
  const set = SET_INPUTS.has(type);
  const value = set || (type === "number" && clear) ? validValue(field, type, text) : text;
  const hadFocus = hasFocus(field);
  const focused = focus ? giveFocus(field) : hadFocus;
  const input = /** @type {HTMLInputElement} */ (field);
  const readOnly = input.readOnly === true || attribute(field, "aria-readonly") === "true";
  const rich = !isTextControl(field);
  const before = contentOf(field);

  let selectedAll = clear;
  if (rich && focused) {
    const selection = /** @type {Selection} */ (doc.getSelection());
    const part = isWithin(element, field) ? element : field;
    if (clear) selection.selectAllChildren(part);
    else selection.collapse(...endOfContent(part));
  } else if (!set && focused) {
    // E-mail and number fields have no caret to place, so there the arrow key goes to the end of the selection.
    selectedAll ||= input.selectionStart === null;
    if (selectedAll) input.select();
    else input.setSelectionRange(before.length, before.length);
  }
  const kind = set ? "set" : rich ? "rich" : tagOf(field) === "textarea" ? "lines" : "line";
  const secret = isPasswordField(field);
  return {
    handle: handleOf(field),
    what: describeElement(field),
    kind,
    value,
    before,
    hadFocus,
    focused,
    readOnly,
    selectedAll,
    secret,
  };
}

/**
 * @param {Element} field
 * @param {{value: string}} wish
 */
export function setValue(field, { value }) {
  setInputValue.call(field, value);
  announceChange(field);
}

/**
 * What a field holds. Where a render has replaced it, its successor has the focus.
 * @param {() => Element} find
 */
export function readField(find) {
  try {
    return contentOf(find());
  } catch {
    const successor = focusedElement();
    return successor && (isTextControl(successor) || isEditorRoot(successor)) ? contentOf(successor) : null;
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} wanted
 */
function findOption(select, wanted) {
  const options = [...select.options].filter((option) => !option.hidden);
  const label = (/** @type {HTMLOptionElement} */ option) => oneLine(option.label);
  const list = (/** @type {HTMLOptionElement[]} */ some) =>
    some
      .slice(0, MOST_LISTED_OPTIONS)
      .map((option) => `${quote(label(option))} (value ${quote(option.value)})`)
      .join(", ");
  const lower = oneLine(wanted).toLowerCase();
  let found = options.filter((option) => option.value === wanted || label(option) === oneLine(wanted));
  if (!found.length)
    found = options.filter((option) => option.value.toLowerCase() === lower || label(option).toLowerCase() === lower);
  if (!found.length) throw notYet(`it has no option ${quote(wanted)}. It has ${list(options) || "none"}`);
  if (found.some((option) => option.value !== found[0].value)) {
    throw failure(`${quote(wanted)} is ambiguous: it fits ${list(found)}. Give a value or label that only one has.`);
  }
  if (matches(found[0], ":disabled"))
    throw failure(`The option ${quote(label(found[0]))} is disabled. Choose another.`);
  return found[0];
}

/**
 * The list that an element stands for. A handle only for a native `select`: other lists are worked by clicking.
 * @param {Element} element
 * @param {{values: string[]}} wish
 */
export function findSelect(element, { values }) {
  const role = roleOf(element);
  const custom =
    tagOf(element) !== "select" && (role === "combobox" || role === "listbox" || attribute(element, "aria-haspopup"));
  if (custom)
    return {
      what: describeElement(element),
      open: role === "listbox" || attribute(element, "aria-expanded") === "true",
    };
  const select = /** @type {HTMLSelectElement | null} */ (controlFor(element, (each) => tagOf(each) === "select"));
  if (!select) throw failure(`${describeElement(element)} is not a list of options. Click it, then click the option.`);
  requireUsable(select);
  if (values.length !== 1 && !select.multiple) throw failure(`${describeElement(select)} takes exactly one value.`);
  const labels = [...new Set(values.map((value) => findOption(select, value)))].sort((a, b) => a.index - b.index);
  return {
    what: describeElement(select),
    handle: handleOf(select),
    indexes: labels.map((option) => option.index),
    labels: labels.map((option) => oneLine(option.label)),
  };
}

/**
 * @param {Element} element
 * @param {{indexes: number[]}} wish
 */
export function chooseOptions(element, { indexes }) {
  const select = /** @type {HTMLSelectElement} */ (element);
  giveFocus(select);
  for (const option of select.options) option.selected = indexes.includes(option.index);
  announceChange(select);
}

/** @param {Element} select */
export const chosenIndexes = (select) =>
  [.../** @type {HTMLSelectElement} */ (select).selectedOptions].map((option) => option.index);

/**
 * The file input that an element stands for, if any.
 * @param {Element} element
 */
export function findFileInput(element) {
  const input = /** @type {HTMLInputElement | null} */ (controlFor(element, (each) => typeOfInput(each) === "file"));
  if (input && isDisabled(input)) throw notYet("it is disabled");
  return input && { handle: handleOf(input), what: describeElement(input), multiple: input.multiple };
}
