// Puts a data grid's rows as they are drawn. Grids that draw only the rows in view keep them in any order, and a grid
// with pinned columns keeps each row in two or three parts. Only `aria-rowindex` tells which belong together.
import { attribute, flatParentOf } from "./dom.js";

/** @param {Item} item */
const holdsRows = ({ role }) => role === "generic" || role === "rowgroup" || role === "group";

/** @type {(item: Item) => Item[]} */
const rowsIn = (item) =>
  item.children.flatMap((child) => (child.role === "row" ? child : holdsRows(child) ? rowsIn(child) : []));

/** @type {(item: Item) => Item[]} */
const childrenBesideRows = (item) =>
  item.children.flatMap((child) => {
    if (child.role === "row") return [];
    if (!holdsRows(child) || !child.children.length) return child;
    const children = childrenBesideRows(child);
    return children.length || child.ref ? { ...child, children } : [];
  });

/**
 * @param {Item} row
 * @param {Item} part
 * @returns {Item}
 */
function withPart(row, part) {
  if (part.value && !row.children.length)
    return { ...row, value: row.value ? `${row.value} | ${part.value}` : part.value, children: part.children };
  const lead = part.value ? [{ ...part, role: "text", name: "", states: [], ref: false, children: [] }] : [];
  return { ...row, children: [...row.children, ...lead, ...part.children] };
}

/** @param {Item} grid Its content is all in. */
export function arrangeRows(grid) {
  const rows = rowsIn(grid);
  const indexes = rows.map((row) => Number(attribute(row.element, "aria-rowindex")));
  if (!indexes.every((index) => index > 0) || indexes.every((index, at) => !at || index > indexes[at - 1])) return;
  // Parts of one row are in different boxes. Otherwise the page just counts wrongly.
  const parents = rows.map((row) => flatParentOf(row.element));
  const boxes = [...new Set(parents)];
  if (new Set(parents.map((parent, at) => `${boxes.indexOf(parent)} ${indexes[at]}`)).size < rows.length) return;
  /** @type {Map<number, Item>} */
  const whole = new Map();
  for (const [at, row] of rows.entries()) {
    const start = whole.get(indexes[at]);
    whole.set(indexes[at], start ? withPart(start, row) : row);
  }
  const ordered = [...whole].sort(([a], [b]) => a - b).map(([, row]) => row);
  // A label such as "Press Space to select this row" names none of them.
  const isShared = (/** @type {Item} */ row) => ordered.some((other) => other !== row && other.name === row.name);
  const lines = ordered.map((row) => (row.name && isShared(row) ? { ...row, name: "" } : row));
  grid.children = [...lines, ...childrenBesideRows(grid)];
}
