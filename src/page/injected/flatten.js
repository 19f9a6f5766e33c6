// Puts the items of a tree in the order of their lines.
import { attribute } from "./dom.js";
import { cappedChildrenOf, withoutNamelessRuns } from "./long-lists.js";

/** @param {Item} item */
const isDialog = ({ role, element }) =>
  role === "dialog" || role === "alertdialog" || (role !== "text" && attribute(element, "aria-modal") === "true");

/**
 * The items and all that are inside them, in the order of their lines.
 * @param {Item[]} items
 * @param {boolean} [capsLists]
 */
export function flattenTree(items, capsLists = false) {
  const lines = [];
  const top = capsLists ? withoutNamelessRuns(items) : items;
  const waiting = top.map((item) => ({ item, depth: 0, inDialog: false })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { item, depth } = next;
    const inDialog = (next.inDialog ||= isDialog(item));
    lines.push(next);
    const children = capsLists ? cappedChildrenOf(item) : item.children;
    for (let i = children.length; i--;) waiting.push({ item: children[i], depth: depth + 1, inDialog });
  }
  return lines;
}
