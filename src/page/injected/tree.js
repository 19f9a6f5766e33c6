// Builds the snapshot's tree in one walk of the DOM.
import { areasOf } from "./image-map.js";
import { attribute, attributeNames, rootOf, setOf, shadowRootOf, styleOf, tagOf } from "./dom.js";
import { FRAME_TAGS, hasNoArea, isDrawn, walkDrawn } from "./drawn.js";
import { drawnCode, editorBehind, editorDrawnIn, isLineNumber, noteOnEditor } from "./editors.js";
import { collectPseudoOwners, generatedWords } from "./pseudo-owners.js";
import { authoredNameOf, nameOf } from "./names.js";
import { fillerItem, finishItem, makeItem, textItem } from "./items.js";
import { oneLine } from "./outcome.js";
import { pressables, refreshFromProbe } from "./probe-link.js";
import { roleOf } from "./roles.js";
import { asLines, isBlankLine, keepsLines, keepSpaces, restoreSpaces, withDrawnSpaces } from "./spacing.js";
import { trackSpans } from "./spans.js";
import { CONTROL_ROLES, isField, typeOfInput } from "./states.js";
import { joinMarks, markIfStruck } from "./strikethrough.js";
import { xmlSourceOf } from "./xml.js";

/** Roles that say too little to earn a line, unless they have a name. */
const WRAPPER_ROLES = setOf(`blockquote caption code definition deletion document emphasis figure generic group
  insertion mark math paragraph rowgroup sectionfooter sectionheader separator strong subscript superscript term time`);
const PRESS_ATTRIBUTE = /^on(click|dblclick|mousedown|mouseup|pointerdown|pointerup|contextmenu|drop)$/;
const DRAG_CURSORS = new Set(["grab", "grabbing", "move", "-webkit-grab"]);
const MEDIA_TAGS = new Set(["video", "audio", "canvas"]);

/**
 * What an element hands down to those inside it.
 * @typedef {object} Scope
 * @property {Item} container The item that takes their lines.
 * @property {Item | null} item Its own, if it has one.
 * @property {string} cursor
 * @property {boolean} inControl
 * @property {boolean} muted Its text is already some control's name.
 * @property {boolean} row It lays its children side by side.
 * @property {boolean} decorative It is within `aria-hidden`, where only what is really seen counts.
 * @property {boolean} skipped
 */

/** @param {Element} element */
function readAttributes(element) {
  const found = { role: false, aria: false, named: false, inert: false, press: false, drag: false, focus: false };
  for (const name of attributeNames(element)) {
    if (name === "class" || name === "id" || name === "href") continue;
    if (name === "role") found.role = true;
    else if (name === "inert") found.inert = true;
    else if (name === "draggable") found.drag = attribute(element, name) === "true";
    else if (name === "tabindex") found.focus = Number(attribute(element, name)) >= 0;
    else if (PRESS_ATTRIBUTE.test(name)) found.press = true;
    else if (name.startsWith("aria-")) {
      found.aria = true;
      found.named ||= name === "aria-label" || name === "aria-labelledby";
    }
  }
  return found;
}

/**
 * The item for an element, or null where only its content matters.
 * @param {Rendering} rendering
 * @param {Scope} outer
 * @param {Scope} scope
 * @param {ReturnType<typeof readAttributes>} has
 */
function itemFor({ element, tag, overflow }, outer, scope, has) {
  let role = roleOf(element, tag, has.role ? attribute(element, "role") : null);
  if (FRAME_TAGS.has(tag) && (tag === "embed" || /** @type {HTMLIFrameElement} */ (element).contentWindow))
    role = "iframe";
  if (!role && MEDIA_TAGS.has(tag)) role = tag;
  // A link or button can be pressed whatever role it is given.
  const native = tag === "button" || (tag === "a" && attribute(element, "href") !== null);
  const control = native || CONTROL_ROLES.has(role);
  // Libraries keep such fields only to carry a value for the widget that people see.
  if (scope.decorative && isField(element) && attribute(element, "tabindex") === "-1") return null;
  if (scope.decorative && (role === "img" || role === "group") && scope.cursor === outer.cursor) return null;

  if (tag === "label" && !role) {
    const labelled = /** @type {HTMLLabelElement} */ (element).control;
    if (labelled && isDrawn(labelled)) {
      scope.muted = attribute(labelled, "aria-label") === null && attribute(labelled, "aria-labelledby") === null;
      return null;
    }
    // People work such a hidden input through its label.
    if (labelled && /^(checkbox|radio|file)$/.test(typeOfInput(labelled)))
      return { ...makeItem(labelled, roleOf(labelled), true), ref: true };
  }

  const page = tag === "html" || tag === "body";
  const newCursor = scope.cursor !== outer.cursor && !outer.inControl && !page;
  const draggable = has.drag || (newCursor && DRAG_CURSORS.has(scope.cursor));
  const pointed = newCursor && scope.cursor === "pointer";
  const listens = !page && !outer.inControl && (has.press || has.focus || pressables.has(element));
  const scrolls = (overflow === "auto" || overflow === "scroll") && !page && !control && role !== "iframe";
  const wrapper = !role || WRAPPER_ROLES.has(role);
  const named = wrapper && (has.named || role === "group") && authoredNameOf(element, role);
  if (wrapper && !control && !named && !draggable && !pointed && !listens && !scrolls) return null;

  if (outer.muted && !control && role !== "iframe") return null;

  const item = makeItem(element, role || "generic", has.aria);
  item.ref = control || draggable || pointed || scrolls || role === "region" || MEDIA_TAGS.has(role);
  item.wrapper = wrapper && !named;
  item.listens = listens && !item.ref;
  if (wrapper && (control || draggable || pointed || (listens && !scrolls))) item.clickable = true;
  // It may load only once it is scrolled to.
  if (role === "iframe" && attribute(element, "loading") === "lazy")
    Object.assign(item, { ref: true, states: ["lazy"] });
  if (tag === "canvas" && role !== tag) item.states.push(tag);
  if (draggable) item.states.push("draggable");
  if (scrolls) item.states.push("scrollable");
  scope.inControl ||= native || role === "link" || role === "button";
  return item;
}

/** What has had a line with a ref. @type {WeakSet<Element>} */
export const shownWithRef = new WeakSet();

/**
 * A ref that still works stays in the snapshot, though its element no longer looks like a control.
 * @param {Element} element
 * @param {Scope} scope
 * @param {boolean} hasAria
 */
function keepRef(element, scope, hasAria) {
  if (scope.item?.ref) return;
  scope.item ??= { ...makeItem(element, roleOf(element) || "generic", hasAria), wrapper: true };
  const { item } = scope;
  Object.assign(item, { ref: true, listens: false, clickable: item.clickable || item.wrapper });
}

/**
 * @param {Element} root
 * @param {boolean} scoped Give `root` a line with its whole name, whatever it is.
 * @param {() => void} [cut]
 * @param {boolean} [withInert]
 * @param {Outline} [outline] Is filled in on the way.
 * @returns {Item} A nameless holder of the lines.
 */
export function buildTree(root, scoped, cut, withInert, outline) {
  refreshFromProbe("pressables");
  /** @type {Set<Element>} */
  const pseudoOwners = new Set();
  collectPseudoOwners(rootOf(root), pseudoOwners);
  const top = makeItem(root, "", false);
  const source = xmlSourceOf(root);
  if (source) {
    const lines = source.split("\n").map(oneLine).filter(Boolean);
    return { ...top, children: lines.map((line) => textItem(root, line)) };
  }
  /** @type {Scope[]} */
  const scopes = [];
  /** @type {Scope} */
  let scope = {
    container: top,
    item: null,
    cursor: "",
    inControl: false,
    muted: false,
    row: false,
    decorative: false,
    skipped: false,
  };
  let run = "";
  let runElement = root;
  const spans = trackSpans();

  /** The run began after an inline item, on the same line. */
  let beganInLine = false;
  /** Those since the last text. They are written before the next, if that is beside it. */
  let blankLines = "";

  /**
   * @param {Element} element
   * @param {string} text
   * @param {string} value
   */
  const addLine = (element, text, value) => {
    const { children } = scope.container;
    children.push(textItem(element, text, children.at(-1)?.role === "text" ? blankLines + value : value));
    scope.container.text += text;
    blankLines = "";
  };
  /** @param {boolean} [inLine] An inline item ends it. */
  const endRun = (inLine = false) => {
    const [collapsed, began] = [run && joinMarks(oneLine(run)), beganInLine];
    [run, beganInLine] = ["", inLine];
    if (!collapsed) return;
    const spaced = restoreSpaces(collapsed);
    if (spaced === collapsed) return addLine(runElement, collapsed, collapsed);
    const words = spaced.trim();
    if (!words) {
      if (!began && !inLine) blankLines += "\n".repeat(Math.max(1, spaced.split("\n").length - 1));
      return;
    }
    // Beside a link, only a line break and the indentation after it are worth keeping.
    const [before, after] = [spaced.slice(0, -spaced.trimStart().length), spaced.slice(spaced.trimEnd().length)];
    const [start, end] = [began && !before.includes("\n") ? "" : before, inLine && after.includes("\n") ? after : ""];
    addLine(runElement, oneLine(words), start + words + end);
  };
  /**
   * @param {string} text
   * @param {Rendering} rendering
   */
  const addText = (text, rendering) => {
    if (text) outline?.text(text);
    if (scope.muted) return;
    if (!run || run === " ") runElement = rendering.element;
    run += withDrawnSpaces(markIfStruck(text, rendering.element), rendering);
  };
  /**
   * @param {string[] | undefined} fillers
   * @param {Item} row
   */
  const addFillers = (fillers, row) => {
    if (fillers && row.role === "row") for (const text of fillers) row.children.push(fillerItem(row.element, text));
  };
  /**
   * @param {Rendering} rendering
   * @param {Scope} outer
   * @param {boolean} [isEnd]
   */
  const separate = (rendering, outer, isEnd) => {
    if (rendering.inline && rendering.tag !== "br") return;
    if (outer.row) run += " ";
    else if (rendering.tag !== "br" || !keepsLines(rendering)) endRun();
    else if (isEnd && !outer.muted) run += keepSpaces("\n");
  };
  /**
   * An editor's text is its textbox's value, where that has a line.
   * @param {import("./editors.js").Editor} editor
   */
  const addCode = (editor) => {
    const isOwnProxy = (/** @type {Element} */ each) =>
      editorBehind(each)?.box === editor.box && attribute(each, "aria-hidden") !== "true" && isDrawn(each);
    const proxies = [...editor.box.querySelectorAll("textarea, [role=textbox]")].filter(isOwnProxy);
    if (!editor.box.contains(root) && proxies.length) return;
    if (proxies.some((proxy) => root.contains(proxy))) return;
    const code = asLines(drawnCode(editor));
    if (code) addLine(editor.content, oneLine(code), code);
    const note = scope.item?.role !== "textbox" && noteOnEditor(editor.content);
    if (note) addLine(editor.content, note, note);
  };

  const textOfCell = () => scope.item?.children.map((item) => item.text || item.name).join(" ") ?? "";

  walkDrawn(root, {
    cut,
    text: addText,
    enter(rendering) {
      const { element, style, display } = rendering;
      const outer = scope;
      const isRoot = scoped && element === root;
      const has = readAttributes(element);
      const row =
        display === "contents" ? outer.row : display.endsWith("flex") && style.flexDirection.startsWith("row");
      const { container, inControl, muted } = outer;
      const cursor = inControl ? outer.cursor : style.cursor;
      const decorative = outer.decorative || (has.aria && attribute(element, "aria-hidden") === "true");
      const skipped = !isRoot && ((has.inert && !withInert) || (decorative && style.opacity === "0"));
      /** @type {Scope} */
      const inner = { container, item: null, cursor, inControl, muted, row, decorative, skipped };
      if (rendering.shown && !inner.skipped) inner.item = itemFor(rendering, outer, inner, has);
      if (outline && rendering.shown && !skipped && !muted && shownWithRef.has(element))
        keepRef(element, inner, has.aria);
      if (isRoot) {
        inner.item ??= makeItem(element, roleOf(element) || "generic", has.aria);
        Object.assign(inner.item, { wrapper: false, name: nameOf(inner.item.element, inner.item.role), kept: true });
        inner.muted = false;
      }
      if (inner.item) {
        endRun(rendering.inline);
        inner.container = inner.item;
      } else separate(rendering, outer);
      addFillers(spans.enter(rendering, inner.item?.role ?? ""), container);
      // A cell that shows nothing still takes its column.
      if (!inner.item && display === "table-cell" && (!rendering.shown || skipped)) addFillers([""], container);
      outline?.enter(rendering, inner.item);
      scopes.push(outer);
      scope = inner;
      if (inner.skipped || isLineNumber(element)) return false;
      if (inner.item?.role === "textbox" && editorBehind(element)) return false;
      const editor = editorDrawnIn(element);
      if (editor) {
        addCode(editor);
        return false;
      }
      const shadow = shadowRootOf(element);
      if (shadow) collectPseudoOwners(shadow, pseudoOwners);
      if (rendering.shown && pseudoOwners.has(element)) addText(generatedWords(element, "::before"), rendering);
      return inner.item?.role !== "iframe";
    },
    leave(rendering) {
      const { item, skipped } = scope;
      if (rendering.shown && !skipped && pseudoOwners.has(rendering.element))
        addText(generatedWords(rendering.element, "::after"), rendering);
      if (item) endRun(rendering.inline);
      if (rendering.tag === "img" && rendering.shown) {
        for (const area of areasOf(rendering.element))
          finishItem({ ...makeItem(area, "link", false), ref: true }, scope.container, isEmptyBox);
      }
      addFillers(spans.leave(rendering, textOfCell), scope.container);
      scope = /** @type {Scope} */ (scopes.pop());
      if (item) finishItem(item, scope.container, isEmptyBox);
      else separate(rendering, scope, true);
      if (isBlankLine(rendering)) blankLines += "\n";
      outline?.leave(rendering, item);
    },
  });
  endRun();
  return top;
}

/** @param {Element} element */
const isEmptyBox = (element) =>
  hasNoArea(element) && styleOf(element).display !== "contents" && !/^(a|button)$/.test(tagOf(element));
