// The visible text as Markdown, in GitHub's dialect.
import { shortestAddress } from "./addresses.js";
import { attribute, closest, flatParentOf, setOf, tagOf } from "./dom.js";
import { FRAME_TAGS, walkDrawn } from "./drawn.js";
import { editorBehind, editorDrawnIn, isLineNumber } from "./editors.js";
import { isInputProxy } from "./input-proxy.js";
import { authoredNameOf } from "./names.js";
import { oneLine } from "./outcome.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { keepSpaces, restoreSpaces, withDrawnSpaces } from "./spacing.js";
import { CELL_ROLES, trackSpans } from "./spans.js";
import { checkedStateOf, typeOfInput, valueOf } from "./states.js";
import { joinMarks, markIfStruck } from "./strikethrough.js";
import { textOfControl, visibleText } from "./text.js";
import { xmlSourceOf } from "./xml.js";

/**
 * An element that Markdown has a form for, and what has been read of it.
 * @typedef {object} Construct
 * @property {Rendering | null} rendering
 * @property {string} kind
 * @property {string[]} blocks
 * @property {string} run The text since the last block.
 * @property {string[]} cells A row's.
 * @property {boolean} isHeader Whether a row has header cells only.
 * @property {Construct[]} rows A table's.
 * @property {number} number Of a numbered list's next item, and otherwise NaN.
 */

const KIND_BY_TAG = new Map(
  Object.entries({
    strong: "strong b",
    emphasis: "em i",
    code: "code kbd samp tt",
    quote: "blockquote",
    list: "ul ol menu",
    listitem: "li",
  }).flatMap(([kind, tags]) => tags.split(" ").map((tag) => [tag, kind])),
);
const INLINE_KINDS = setOf("link strong emphasis code");
const MARKED_ROLES = setOf("heading link list listitem row table");
/** Deeper lists and quotes are not indented further. */
const DEEPEST_CONSTRUCT = 60;
/** Boxes in one link that are this short together are one label. */
const LONGEST_PHRASE = 80;
/** A noncharacter, which stands with a number where a frame's text belongs. */
const FRAME_PLACE = /\ufdd3(\d+)\ufdd3/g;
const LIST_START = /^(- |\d+\. )/;

/** @param {string} text */
const escapeInline = (text) =>
  text
    .replaceAll("\ufdd3", "\ufffd")
    .replace(/\\(?=[!-/:-@[-`{-~]|$)|`|(?<!\s)\*|\*(?!\s)|\](?=\()|<(?=[a-z/!?])|&(?=#?\w+;)/gi, "\\$&")
    .replace(/(?<![\p{L}\p{N}_])_+(?=[^\s_])/gu, (run) => run.replaceAll("_", "\\_"));

/** @param {string} text */
const escapeLineStarts = (text) =>
  text
    .replace(/^( *)(#{1,6}(?= |$)|>|[-+*](?= |$)|[-=]+$|~~~)/gm, "$1\\$2")
    .replace(/^( *\d{1,9})([.)](?= |$))/gm, "$1\\$2");

/**
 * More backticks in a row than the text has.
 * @param {string} text
 * @param {number} least
 */
const ticksFor = (text, least) =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/**
 * @param {Element} element
 * @param {"href" | "src"} name
 */
function destinationOf(element, name) {
  const written = oneLine(attribute(element, name) ?? "");
  if (/^(#!?$|$|javascript:|data:|blob:)/i.test(written)) return "";
  return shortestAddress(element, written).replace(/[()]/g, "\\$&").replaceAll(" ", "%20");
}

/** @param {Element} element */
function codeBlockOf(element) {
  const code = visibleText(element, true).body.replace(/^\n+|\s+$/g, "");
  const parent = flatParentOf(element);
  const marked = [element.querySelector("code"), element, parent, parent && flatParentOf(parent)];
  const classes = marked.map((each) => (each && attribute(each, "class")) ?? "").join(" ");
  const [, language = ""] = /\b(?:language|lang|highlight(?:-source)?)-([\w+#]+)/.exec(classes) ?? [];
  const ticks = ticksFor(code, 3);
  return code && `${ticks}${/^(default|none|text)$/.test(language) ? "" : language}\n${code}\n${ticks}`;
}

/**
 * @param {Rendering} rendering
 * @param {string} role
 * @param {Construct[]} open
 */
function kindOf({ tag, style }, role, open) {
  const outer = open[open.length - 1].kind;
  if (open.length > DEEPEST_CONSTRUCT || outer === "code") return "";
  if (CELL_ROLES.has(role)) return outer === "row" ? "cell" : "";
  if (role === "row") return outer === "table" ? role : "";
  const kind = /grid$/.test(role) ? "table" : MARKED_ROLES.has(role) ? role : (KIND_BY_TAG.get(tag) ?? "");
  // `<i>` is as often an icon, and a heading is bold already.
  if (kind === "emphasis" && style.fontStyle === "normal") return "";
  const isBold = (/** @type {Construct} */ each) => kind === "strong" && each.kind === "heading";
  return INLINE_KINDS.has(kind) && open.some((each) => each.kind === kind || isBold(each)) ? "" : kind;
}

/**
 * @param {Construct} construct
 * @param {string} text
 */
function inlineForm({ kind, rendering }, text) {
  const { element, shown } = /** @type {Rendering} */ (rendering);
  if (kind === "link") {
    const name = () => authoredNameOf(element, "link") || (attribute(element, "title") ?? "");
    const label = text || (shown ? escapeInline(oneLine(name())) : "");
    const destination = destinationOf(element, "href");
    const isBalanced = !/[[\]]/.test(label.replace(/\\.|\[[^[\]]*\]/g, ""));
    return label && destination ? `[${isBalanced ? label : label.replace(/[[\]]/g, "\\$&")}](${destination})` : text;
  }
  if (!text) return "";
  const mark = kind === "code" ? ticksFor(text, 1) : kind === "strong" ? "**" : "*";
  return kind === "code" && text.includes("`") ? `${mark} ${text} ${mark}` : mark + text + mark;
}

/**
 * @param {Construct} table
 * @returns {string[]}
 */
function tableForm({ rows, blocks }) {
  const filled = rows.filter((row) => row.cells.some(Boolean));
  const width = filled.reduce((most, row) => Math.max(most, row.cells.length), 0);
  const columns = [...Array(width).keys()].filter((at) => filled.some((row) => row.cells[at]));
  const hasHeader = !!filled[0]?.isHeader;
  // A table around other tables, or around a page's sections, only lays them out.
  const holdsSections = filled.some((row) => row.cells.some((cell) => /^(\| --- |```)/m.test(cell)));
  if (holdsSections || (!hasHeader && (columns.length < 2 || filled.length < 2)))
    return [...blocks, ...filled.flatMap((row) => row.cells.filter(Boolean))];
  const flat = (/** @type {string} */ cell = "") =>
    cell
      .replace(/^#+ |^\\(?=[-+>#=])|(?<=^\d+)\\(?=[.)])/gm, "")
      .replace(/ *\n+/g, "<br>")
      .replaceAll("|", "\\|");
  const lineOf = (/** @type {string[]} */ cells) => `| ${columns.map((at) => flat(cells[at])).join(" | ")} |`;
  const lines = filled.map((row) => lineOf(row.cells));
  const head = hasHeader ? lines.shift() : lineOf([]);
  return [...blocks, [head, lineOf(Array(width).fill("---")), ...lines].join("\n")];
}

/**
 * @param {Construct} construct
 * @param {Construct} outer
 * @returns {string[]} Its blocks, for the construct around it.
 */
function blockForm(construct, outer) {
  const { kind, blocks } = construct;
  const { element, tag } = /** @type {Rendering} */ (construct.rendering);
  const whole = blocks.join("\n\n");
  if (kind === "table") return tableForm(construct);
  if (kind === "cell") {
    outer.cells.push(whole);
    outer.isHeader &&= !whole || tag === "th" || roleOf(element) === "columnheader";
    return [];
  }
  if (kind === "row") return (outer.rows.push(construct), blocks);
  if (!whole) return [];
  if (kind === "quote") return [whole.replace(/^/gm, "> ").replace(/^> $/gm, ">")];
  if (kind === "heading") {
    const level = Math.min(Math.max(Number(attribute(element, "aria-level")) || Number(tag[1]) || 2, 1), 6);
    return [`${"#".repeat(level)} ${oneLine(whole).replace(/^(\d+)\\/, "$1")}`];
  }
  /** A list follows the line before it with no gap. @type {(all: string, block: string) => string} */
  const join = (all, block) => all + (LIST_START.test(block) ? "\n" : "\n\n") + block;
  if (kind === "list") return [blocks.reduce(join)];
  if (kind === "listitem") {
    if (outer.number >= 0 && attribute(element, "value")) outer.number = /** @type {HTMLLIElement} */ (element).value;
    const marker = outer.number >= 0 ? `${outer.number}. ` : "- ";
    outer.number += outer.rendering && attribute(outer.rendering.element, "reversed") !== null ? -1 : 1;
    return [marker + blocks.reduce(join).replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`)];
  }
  const isPhrase = whole.length <= LONGEST_PHRASE && !blocks.some((block) => /^(#|- |> |\d+\. |\ufdd3)|\n/.test(block));
  if (isPhrase) return [inlineForm(construct, blocks.join(" "))];
  // An inline construct around more, such as a card that is one link, marks the first line of prose.
  const at = blocks.findIndex((block) => !/^(```|\| |\ufdd3)|\n/.test(block));
  if (at < 0) return kind === "link" ? [...blocks, inlineForm(construct, "Link")] : blocks;
  const [, prefix, text] = /** @type {RegExpExecArray} */ (/^(#+ |- |\d+\. |> |)(.*)$/s.exec(blocks[at]));
  return blocks.with(at, prefix + inlineForm(construct, text));
}

/**
 * What an element shows that is not among its children.
 * @param {Element} element
 * @param {string} role
 */
function leafTextOf(element, role) {
  if (role === "img") {
    const name = escapeInline(oneLine(authoredNameOf(element, role))).replace(/(?<!\\)[[\]]/g, "\\$&");
    return name && `![${name}](${destinationOf(element, "src")})`;
  }
  const isTask = typeOfInput(element) === "checkbox" && closest(element, (each) => tagOf(each) === "li");
  if (isTask) return checkedStateOf(element) === true ? "[x] " : "[ ] ";
  const text = tagOf(element) === "select" ? valueOf(element, "") : textOfControl(element);
  return text && ` ${escapeInline(text)} `;
}

/**
 * @param {Rendering | null} rendering
 * @param {string} kind
 * @returns {Construct}
 */
function startConstruct(rendering, kind) {
  const list = rendering?.tag === "ol" ? /** @type {HTMLOListElement} */ (rendering.element) : null;
  const countsDown = list?.reversed && attribute(list, "start") === null;
  const number = !list ? NaN : countsDown ? list.childElementCount : list.start;
  return { rendering, kind, blocks: [], run: "", cells: [], isHeader: true, rows: [], number };
}

/** @param {Construct} construct */
function endRun(construct) {
  const text = restoreSpaces(joinMarks(oneLine(construct.run))).replace(/^\n+|\s+$/g, "");
  construct.run = "";
  // Two spaces keep a line break.
  if (text) construct.blocks.push(escapeLineStarts(text).replace(/(?<=\S) *\n(?=.)/g, "  \n"));
}

/**
 * @param {Element} root
 * @returns {ReturnType<typeof visibleText>}
 */
export function visibleMarkdown(root) {
  if (xmlSourceOf(root) || editorBehind(root) || isInputProxy(root)) return { body: codeBlockOf(root), frames: [] };
  if (/^(input|select)$/.test(tagOf(root))) return visibleText(root, true);
  const open = [startConstruct(null, "")];
  const top = () => open[open.length - 1];
  const spans = trackSpans();
  /** @type {Element[]} */
  const frameElements = [];
  /** @param {string} block */
  const addBlock = (block) => {
    endRun(top());
    if (block) top().blocks.push(block);
  };
  /** @param {Rendering} rendering */
  const separate = ({ inline, tag, parent }) => {
    if (inline && !/^h\d$/.test(tag)) return;
    const isInRow = parent?.display.endsWith("flex") && parent.style.flexDirection.startsWith("row");
    if (top().kind === "code" || (isInRow && tag !== "p")) top().run += " ";
    else endRun(top());
  };

  walkDrawn(root, {
    enter(rendering) {
      const { element, tag, shown } = rendering;
      const role = roleOf(element);
      const kind = kindOf(rendering, role, open);
      if (kind && !INLINE_KINDS.has(kind)) endRun(top());
      else separate(rendering);
      top().cells.push(...(spans.enter(rendering, role) ?? []).map(escapeInline));
      if (kind) open.push(startConstruct(rendering, kind));
      if (!shown) return;
      if (isLineNumber(element)) return false;
      const isCode = tag === "pre" || (tag === "code" && !rendering.inline && /^pre/.test(rendering.style.whiteSpace));
      if (isCode || editorDrawnIn(element) || (tag === "textarea" && !isInputProxy(element))) {
        if (kind === "code") open.pop();
        addBlock(codeBlockOf(element));
        return false;
      }
      if (editorBehind(element)) return false;
      if (tag === "br") top().run += top().kind === "code" ? " " : keepSpaces("\n");
      else if (tag === "hr") addBlock("---");
      else if (FRAME_TAGS.has(tag)) addBlock(`\ufdd3${frameElements.push(element) - 1}\ufdd3`);
      else {
        const leaf = leafTextOf(element, role);
        top().run += leaf;
        return !leaf;
      }
    },
    text(plain, rendering) {
      const text = top().kind === "code" ? plain : markIfStruck(escapeInline(plain), rendering.element);
      const keepsBreaks = rendering.style.whiteSpace === "pre-line";
      top().run += keepsBreaks ? text.replace(/\n/g, keepSpaces) : withDrawnSpaces(text, rendering);
    },
    leave(rendering) {
      const construct = top();
      const fillers = spans.leave(rendering, () => visibleText(rendering.element).body);
      construct.cells.push(...(fillers ?? []).map(escapeInline));
      if (construct.rendering !== rendering) return separate(rendering);
      open.pop();
      if (INLINE_KINDS.has(construct.kind) && !construct.blocks.length) {
        const { run } = construct;
        const [before, after] = [/^[\s\ufdd0-\ufdd2]*/, /(?<=[^\s\ufdd0-\ufdd2])[\s\ufdd0-\ufdd2]*$/].map(
          (edge) => edge.exec(run)?.[0] ?? "",
        );
        top().run += before + inlineForm(construct, run.slice(before.length, run.length - after.length)) + after;
        return separate(rendering);
      }
      endRun(construct);
      for (const block of blockForm(construct, top())) addBlock(block);
    },
  });
  endRun(open[0]);

  /** @type {[number, number][]} */
  const frames = [];
  /** @type {string[]} */
  const lines = [];
  for (const line of open[0].blocks.join("\n\n").split("\n")) {
    const handles = [...line.matchAll(FRAME_PLACE)].flatMap(([, index]) => frameElements[+index] ?? []).map(handleOf);
    const rest = line.replace(FRAME_PLACE, "");
    if (rest || !handles.length || !lines.length) lines.push(rest);
    for (const handle of handles) frames.push([lines.length - 1, handle]);
  }
  return { body: lines.join("\n"), frames };
}
