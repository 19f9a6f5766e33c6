// Writes the tree as lines.
import { boxOf } from "./boxes.js";
import { attribute, doc, viewport } from "./dom.js";
import { isDrawn, openModal, TOO_BIG } from "./drawn.js";
import { makeItem, textItem } from "./items.js";
import { nameOf } from "./names.js";
import { quote } from "./outcome.js";
import { startOutline } from "./outline.js";
import { handleOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { outlineAround, startIssuingRefs } from "./stale-refs.js";
import { escapeLines } from "./spacing.js";
import { buildTree, shownWithRef } from "./tree.js";

/** Deeper lines are indented no further, or a deep tree would cost the square of its size. */
const DEEPEST_INDENT = 40;
/** The server knows this line too. */
const UNREAD_REST = "(the rest of the page is not read)";

/**
 * @param {Item} item
 * @param {number} depth
 * @param {string} [ref]
 */
export function lineOf({ role, name, states, value }, depth, ref) {
  let line = `${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}- ${role}`;
  if (name) line += ` ${quote(name)}`;
  for (const state of states) line += ` [${state}]`;
  if (ref) line += ` [ref=${ref}]`;
  return value ? `${line}: ${escapeLines(value)}` : line;
}

/** @param {Element} element */
export function hiddenItem(element) {
  const role = roleOf(element);
  return { ...makeItem(element, role || "generic", false), name: nameOf(element, role), states: ["hidden"] };
}

/** @param {Item} item */
function isInView({ element }) {
  const box = boxOf(element);
  return box.bottom > 0 && box.top < viewport.innerHeight && box.right > 0 && box.left < viewport.innerWidth;
}

/** @param {Item} item */
const isDialog = ({ role, element }) =>
  role === "dialog" || role === "alertdialog" || (role !== "text" && attribute(element, "aria-modal") === "true");

/** The items and all that are inside them, in the order of their lines. @param {Item[]} items */
export function flattenTree(items) {
  const lines = [];
  const waiting = items.map((item) => ({ item, depth: 0, inDialog: false })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { item, depth } = next;
    const inDialog = (next.inDialog ||= isDialog(item));
    lines.push(next);
    for (let i = item.children.length; i--;) waiting.push({ item: item.children[i], depth: depth + 1, inDialog });
  }
  return lines;
}

/** Each frame's line number and handle. @param {{item: Item}[]} lines */
export const framesAmong = (lines) =>
  lines.flatMap(({ item }, index) => (item.role === "iframe" ? [[index, handleOf(item.element)]] : []));

/**
 * @param {Element | null} scope
 * @param {number} budget Past this many characters the text will be cut, and the server needs to know what is in view.
 */
export function takeSnapshot(scope, budget) {
  const root = scope ?? openModal() ?? doc.documentElement;
  let notice;
  const cut = () => (notice = `${TOO_BIG} The snapshot holds only its start.`);
  const outline = startOutline();
  const treeOf = (/** @type {Element} */ top) => buildTree(top, !!scope, cut, false, outline).children;
  const items = !root ? [] : scope && !isDrawn(scope) ? [hiddenItem(scope)] : treeOf(root);
  if (notice) items.push(textItem(root, UNREAD_REST));
  const refFor = startIssuingRefs(() => (scope ? outlineAround(scope) : outline));
  const lines = flattenTree(items);
  const texts = lines.map(({ item, depth }) => {
    if (item.ref) shownWithRef.add(item.element);
    return lineOf(item, depth, item.ref ? refFor(item.element) : "");
  });
  const body = texts.join("\n");
  const inView = body.length > budget ? lines.flatMap(({ item }, index) => (isInView(item) ? [index] : [])) : null;
  const inDialog = lines.flatMap((line, index) => (line.inDialog ? [index] : []));
  return { body, frames: framesAmong(lines), inView, inDialog, notice, title: doc.title };
}
