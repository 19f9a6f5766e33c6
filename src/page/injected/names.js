// An element's accessible name, after the W3C's Accessible Name Computation and HTML-AAM.

import {
  attribute,
  checkVisibility,
  closest,
  ELEMENT,
  flatChildrenOf,
  rootOf,
  setOf,
  styleOf,
  tagOf,
  TEXT,
  textContentOf,
  typeOf,
  uncurry,
} from "./dom.js";
import { generatedText, joinsText } from "./generated.js";
import { withoutGlyphs, withoutPrivateUse } from "./glyphs.js";
import { firstChildWithTag, inputTypeOf, labelledByOf, RANGE_ROLES, roleOf, takesNameFromContent } from "./roles.js";
import { joinMarks, markIfStruck } from "./strikethrough.js";

/**
 * One computation of a name.
 * @typedef {object} NameWalk
 * @property {Element} root the element being named
 * @property {Set<Element>} used elements that have given their text, which each does once
 * @property {number} depth how many references lead here
 * @property {boolean} inLabelledBy `aria-labelledby` is not followed twice
 * @property {boolean} withHidden a hidden label gives all its text, hidden or not
 */

/**
 * An element whose children are being read.
 * @typedef {object} NameFrame
 * @property {Element} element
 * @property {Node[]} children
 * @property {number} next
 * @property {boolean} visible
 * @property {string} gap what parts its text from its neighbours'
 * @property {number} wordsBefore
 */

// Content is walked with a stack of our own, but references (a label in a legend in a label) recurse.
const MAX_NAME_REFERENCE_DEPTH = 32;
const TAGS_WITHOUT_NAME_TEXT = setOf("datalist desc head metadata noscript script style template title");
const TAGS_WITH_UNDRAWN_CHILDREN = setOf("audio iframe meter progress select textarea video");
export const LABELABLE_TAGS = setOf("button input meter output progress select textarea");
const CAPTION_TAG_OF = new Map([
  ["fieldset", "legend"],
  ["figure", "figcaption"],
  ["table", "caption"],
  ["svg", "title"],
]);

const selectAllInDocument = uncurry(Document.prototype.querySelectorAll);
const selectAllInElement = uncurry(Element.prototype.querySelectorAll);

/** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/** @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/** Forgets what was learnt of the DOM. Call it before each pass over a page that may have changed. */
export const resetNameCaches = () => labelsByRoot.clear();

/**
 * The `<label>`s of a control. Its own `labels` property would search the whole document for each control.
 * @param {Element} control
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(control) {
  const root = rootOf(control);
  let index = labelsByRoot.get(root);
  if (!index) {
    labelsByRoot.set(root, (index = new Map()));
    for (const label of root === document ? selectAllInDocument(root, "label") : root.querySelectorAll("label")) {
      const labelled = label.control;
      if (labelled && !index.get(labelled)?.push(label)) index.set(labelled, [label]);
    }
  }
  return index.get(control) ?? [];
}

/** Whether an `input` draws dots in place of its text. @param {Element} input */
export const isMasked = (input) =>
  inputTypeOf(input) === "password" ||
  /disc|circle|square/.test(styleOf(input).getPropertyValue("-webkit-text-security"));

/**
 * Whether a field holds a password, even one that the page is showing for the moment.
 * @param {Element} element
 */
export function isPasswordField(element) {
  if (tagOf(element) !== "input") return false;
  if (isMasked(element) || /-password\b/i.test(attribute(element, "autocomplete") ?? "")) passwordFields.add(element);
  return passwordFields.has(element);
}

/** @param {Element} range */
export const ariaValueOf = (range) => attribute(range, "aria-valuetext") ?? attribute(range, "aria-valuenow");

/** @param {Element} select */
export const selectedOptionsOf = (select) => [.../** @type {HTMLSelectElement} */ (select).selectedOptions];

/** Hides a field's value from now on. @param {Element} field */
export const treatAsPassword = (field) => void passwordFields.add(field);

/**
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
export function nameOf(element, role) {
  const tag = tagOf(element);
  const label = ownLabelOf(element, tag);
  if (label) return label;
  if (takesNameFromContent(role) && !isUnrendered(element)) {
    const content = collapseNameSpace(contentNameText(element, startNameWalk(element), false)).trim();
    if (content) return content;
  }
  return tooltipNameOf(element, tag, role);
}

/**
 * The name, short of taking it from content. A tooltip ranks below content, so it counts only where there can be none.
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
export function authoredNameOf(element, role) {
  const tag = tagOf(element);
  const contentComesFirst = takesNameFromContent(role) && tag !== "input";
  return ownLabelOf(element, tag) || (contentComesFirst ? "" : tooltipNameOf(element, tag, role));
}

/**
 * Only ASCII white space collapses: a no-break space is part of a name.
 * @param {string} text
 */
const collapseNameSpace = (text) => text && text.replace(/[\t\n\f\r ]+/g, " ").replace(/^ | $/g, "");

/**
 * @param {string | null | undefined} text
 * @returns {string}
 */
const unlessBlank = (text) => (text && /\S/.test(text) ? text : "");

/**
 * @param {Element} root
 * @returns {NameWalk}
 */
const startNameWalk = (root) => ({ root, used: new Set(), depth: 0, inLabelledBy: false, withHidden: false });

/** @param {Element} element */
const isUnrendered = (element) =>
  !checkVisibility(element) && !!closest(element, (each) => styleOf(each).display === "none");

/** @param {Element} element */
const isAriaHidden = (element) => attribute(element, "aria-hidden")?.toLowerCase() === "true";

/**
 * @param {Element} element
 * @param {string} tag
 */
const ownLabelOf = (element, tag) =>
  collapseNameSpace(
    withoutPrivateUse(
      labelledByText(element) || unlessBlank(attribute(element, "aria-label")) || hostLabelText(element, tag),
    ),
  );

/**
 * @param {Element} element
 * @param {string} tag
 * @param {string} role
 */
function tooltipNameOf(element, tag, role) {
  let text = unlessBlank(attribute(element, "title"));
  if (tag === "input" || tag === "textarea") text ||= unlessBlank(attribute(element, "placeholder"));
  if (role === "textbox" || role === "searchbox") text ||= unlessBlank(attribute(element, "aria-placeholder"));
  if (tag === "input" && inputTypeOf(element) === "image") text ||= "Submit";
  return collapseNameSpace(withoutPrivateUse(text));
}

/**
 * @param {Element} element
 * @param {NameWalk} [walk] absent for the element being named, as most never need one
 */
function labelledByText(element, walk) {
  if (walk?.inLabelledBy || attribute(element, "aria-labelledby") === null) return "";
  return referencedNameText(labelledByOf(element), { ...(walk ?? startNameWalk(element)), inLabelledBy: true });
}

/**
 * @param {Element[]} references
 * @param {NameWalk} walk
 * @returns {string}
 */
function referencedNameText(references, walk) {
  if (walk.depth >= MAX_NAME_REFERENCE_DEPTH) return "";
  const texts = references.map((reference) => {
    const withHidden =
      isUnrendered(reference) || styleOf(reference).visibility !== "visible" || !!closest(reference, isAriaHidden);
    return contentNameText(reference, { ...walk, depth: walk.depth + 1, withHidden }, true);
  });
  return unlessBlank(texts.join(" "));
}

/**
 * The label that HTML or SVG gives an element.
 * @param {Element} element
 * @param {string} tag
 * @param {NameWalk} [walk]
 * @returns {string}
 */
function hostLabelText(element, tag, walk) {
  if (tag === "img" || tag === "area") return unlessBlank(attribute(element, "alt"));
  if (tag === "option") return unlessBlank(attribute(element, "label")) || unlessBlank(textContentOf(element));
  if (tag === "optgroup") return unlessBlank(attribute(element, "label"));
  if (tag === "input") return labelElementsText(element, labelsOf(element), walk) || inputButtonText(element);
  // A custom element can be a form control.
  if (LABELABLE_TAGS.has(tag) || tag.includes("-")) return labelElementsText(element, labelsOf(element), walk);
  const captionTag = CAPTION_TAG_OF.get(tag) ?? ("ownerSVGElement" in element && "title");
  const caption = captionTag && firstChildWithTag(element, captionTag);
  if (!caption) return "";
  return captionTag === "title" ? unlessBlank(textContentOf(caption)) : labelElementsText(element, [caption], walk);
}

/**
 * @param {Element} element
 * @param {Element[]} labels
 * @param {NameWalk} [walk]
 */
function labelElementsText(element, labels, walk) {
  if (!labels.length) return "";
  walk ??= startNameWalk(element);
  walk.used.add(element);
  return referencedNameText(labels, walk);
}

/** @param {Element} input */
function inputButtonText(input) {
  const [type, value] = [inputTypeOf(input), attribute(input, "value")];
  if (type === "submit" || type === "reset") return unlessBlank(value ?? (type === "submit" ? "Submit" : "Reset"));
  if (type === "image") return unlessBlank(attribute(input, "alt")) || unlessBlank(value);
  return type === "button" ? unlessBlank(value) : "";
}

/**
 * What a control adds to the name of another element: its value. Null for anything that isn't such a control.
 * @param {Element} element
 * @param {string} tag
 * @param {string} role
 * @param {NameWalk} walk
 * @returns {string | null}
 */
function embeddedValueText(element, tag, role, walk) {
  if (tag === "input" && isPasswordField(element)) return "";
  const value = tag === "input" || tag === "textarea" ? /** @type {HTMLInputElement} */ (element).value : null;
  if (RANGE_ROLES.has(role)) return ariaValueOf(element) ?? value ?? attribute(element, "value");
  if (role !== "textbox" && role !== "searchbox" && role !== "combobox" && role !== "listbox") return null;
  if (tag === "select") return selectedOptionsOf(element).map((each) => each.label).join(" ");
  if (value !== null || walk.depth >= MAX_NAME_REFERENCE_DEPTH) return value ?? "";
  const chosen = [...selectAllInElement(element, "[role=option][aria-selected=true]")];
  if (chosen.length || role === "listbox") return referencedNameText(chosen, walk);
  return contentNameText(element, { ...walk, depth: walk.depth + 1 }, false);
}

/**
 * The text that stands for an element in place of its content, or null if its content is to be read.
 * @param {Element} element
 * @param {string} tag
 * @param {NameWalk} walk
 * @returns {string | null}
 */
function replacementNameText(element, tag, walk) {
  const labelledBy = labelledByText(element, walk);
  if (labelledBy) return labelledBy;
  if (walk.used.has(element)) return "";
  walk.used.add(element);
  if (tag === "slot") return null;
  const role = roleOf(element, tag);
  const value = element === walk.root ? null : embeddedValueText(element, tag, role, walk);
  if (value !== null) return value;
  if (tag === "img" && !role) return "";
  return unlessBlank(attribute(element, "aria-label")) || hostLabelText(element, tag, walk) || null;
}

/**
 * @param {Element} element
 * @param {string} tag
 * @returns {Node[]}
 */
function nameChildrenOf(element, tag) {
  if (TAGS_WITH_UNDRAWN_CHILDREN.has(tag)) return [];
  if (tag !== "details" || attribute(element, "open") !== null) return flatChildrenOf(element, tag);
  const summary = firstChildWithTag(element, "summary");
  return summary ? [summary] : [];
}

/**
 * The text of a subtree.
 * @param {Element} top
 * @param {NameWalk} walk
 * @param {boolean} referenced whether `top` is another's label, so that its own label counts as well as its content
 * @returns {string}
 */
function contentNameText(top, walk, referenced) {
  /** @type {NameFrame[]} */
  const frames = [];
  let text = "";
  let words = 0;

  /** @param {string} part */
  const add = (part) => {
    text += part;
    if (unlessBlank(part)) words++;
  };
  /** @type {(element: Element, tag: string, visible: boolean, gap: string) => void} */
  const open = (element, tag, visible, gap) => {
    frames.push({ element, children: nameChildrenOf(element, tag), next: 0, visible, gap, wordsBefore: words });
    add(walk.withHidden ? gap : gap + generatedText(element, "::before"));
  };
  /** @param {Element} element */
  const enter = (element) => {
    const tag = tagOf(element);
    if (element !== top && TAGS_WITHOUT_NAME_TEXT.has(tag)) return;
    const style = styleOf(element);
    const display = style.display;
    if (!walk.withHidden && (display === "none" || isAriaHidden(element))) return;
    const visible = walk.withHidden || style.visibility === "visible";
    const replacement = visible ? replacementNameText(element, tag, walk) : null;
    const gap = joinsText(display, tag) ? "" : " ";
    if (replacement === null) open(element, tag, visible, gap);
    else add(replacement ? ` ${replacement} ` : gap);
  };

  if (referenced) {
    enter(top);
  } else {
    walk.used.add(top);
    open(top, tagOf(top), true, "");
  }
  while (frames.length) {
    const frame = frames[frames.length - 1];
    if (frame.next < frame.children.length) {
      const child = frame.children[frame.next++];
      const type = typeOf(child);
      if (type === ELEMENT) enter(/** @type {Element} */ (child));
      else if (type === TEXT && frame.visible)
        add(markIfStruck(withoutGlyphs(textContentOf(child), frame.element), frame.element));
      continue;
    }
    frames.pop();
    if (!walk.withHidden) add(generatedText(frame.element, "::after"));
    const wantsTooltip = words === frame.wordsBefore && frame.visible && (referenced || frames.length > 0);
    const tooltip = wantsTooltip && attribute(frame.element, "title");
    add(tooltip ? ` ${tooltip} ` : frame.gap);
  }
  return text.includes("~~") ? joinMarks(collapseNameSpace(text)) : text;
}
