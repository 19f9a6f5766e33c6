// Keeps a table's cells in their columns, with a filler for each place that a merged cell covers.
import { attribute } from "./dom.js";
import { oneLine, shorten } from "./outcome.js";

/** @typedef {"table" | "group" | "row" | "cell"} TablePart */
/**
 * @typedef {object} Grid
 * @property {({text: string, lastRow: number} | undefined)[]} above By column, the cell that reaches down into it.
 * @property {number} row
 * @property {number} column
 * @property {string[]} pads The places that the last cell covers to its right.
 * @property {number} width Of the widest row so far.
 */

export const CELL_ROLES = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const SAME_AS_LEFT = "←";
const LONGEST_REPEAT = 60;
/** HTML's own limit. */
const WIDEST_SPAN = 1000;
/** A first row that ends in a wider span only means "to the end". */
const WIDEST_REAL_SPAN = 30;

/** @returns {Grid} */
const emptyGrid = () => ({ above: [], row: 0, column: 0, pads: [], width: 0 });

/**
 * @param {Rendering} rendering
 * @param {string} role
 * @returns {TablePart | null}
 */
function tablePartOf({ tag, display }, role) {
  // Spans mean nothing in a table that is laid out as something else.
  if (tag === "td" || tag === "th") return display === "table-cell" ? "cell" : null;
  if (tag === "tr" || role === "row") return "row";
  if (tag === "thead" || tag === "tbody" || tag === "tfoot") return "group";
  if (tag === "table" || role === "table" || role === "grid" || role === "treegrid") return "table";
  return CELL_ROLES.has(role) ? "cell" : null;
}

/**
 * @param {Rendering} rendering
 * @param {"colspan" | "rowspan"} name
 */
function spanOf({ element, tag }, name) {
  const native = tag === "td" || tag === "th" ? attribute(element, name) : null;
  const span = parseInt(native ?? attribute(element, `aria-${name}`) ?? "", 10);
  return span === 0 && name === "rowspan" ? Infinity : Math.max(span || 1, 1);
}

/**
 * @param {Grid} grid
 * @param {number} column
 */
function textFromAbove({ above, row }, column) {
  const cell = above[column];
  return cell && cell.lastRow >= row ? cell.text : null;
}

/**
 * @param {Grid} grid
 * @param {Rendering} rendering
 */
function startCell(grid, { element }) {
  const fillers = grid.pads.splice(0);
  if (!grid.above.length) return fillers;
  // Some grids keep the cells that another covers, and number them.
  const stated = Number(attribute(element, "aria-colindex")) || Infinity;
  for (let text; grid.column < stated - 1 && (text = textFromAbove(grid, grid.column)) !== null; grid.column++)
    fillers.push(text);
  return fillers;
}

/**
 * @param {Grid} grid
 * @param {Rendering} rendering
 * @param {() => string} textOf
 */
function endCell(grid, rendering, textOf) {
  const [columns, rows] = [Math.min(spanOf(rendering, "colspan"), WIDEST_SPAN), spanOf(rendering, "rowspan")];
  if (columns > 1 || rows > 1) {
    const text = shorten(oneLine(textOf()), LONGEST_REPEAT);
    grid.pads = Array(columns - 1).fill(text && SAME_AS_LEFT);
    for (const [offset, each] of rows > 1 ? [text, ...grid.pads].entries() : [])
      grid.above[grid.column + offset] = { text: each, lastRow: grid.row + rows - 1 };
  }
  grid.column += columns;
}

/** @param {Grid} grid */
function endRow(grid) {
  const fillers = grid.pads.splice(0);
  const written = grid.column - fillers.length;
  const end = grid.above.findLastIndex((cell) => !!cell && cell.lastRow >= grid.row) + 1;
  for (let column = grid.column; column < end; column++) fillers.push(textFromAbove(grid, column) ?? "");
  const width = Math.max(end, grid.width || (fillers.length < WIDEST_REAL_SPAN ? Infinity : 0));
  fillers.splice(Math.max(0, width - written));
  Object.assign(grid, { row: grid.row + 1, column: 0, width: Math.max(grid.width, written + fillers.length) });
  return fillers;
}

/** Follows a walk of the page. `enter` gives the fillers that go before a cell, and `leave` those that end a row. */
export function trackSpans() {
  /** @type {{rendering: Rendering | null, part: TablePart, grid: Grid}[]} */
  const open = [{ rendering: null, part: "table", grid: emptyGrid() }];
  return {
    /** All that the next rows depend on, or null inside a row or below a merged cell. */
    place() {
      const { part, grid } = open[open.length - 1];
      return part === "row" || grid.above.length ? null : grid.width;
    },
    /** @type {(rendering: Rendering, role: string) => string[] | undefined} */
    enter(rendering, role) {
      const part = tablePartOf(rendering, role);
      if (!part) return;
      const outer = open[open.length - 1];
      const grid = part === "table" || outer.part === "cell" ? emptyGrid() : outer.grid;
      open.push({ rendering, part, grid });
      if (part === "group") grid.above = [];
      if (part === "cell") return startCell(grid, rendering);
    },
    /** @type {(rendering: Rendering, textOf: () => string) => string[] | undefined} */
    leave(rendering, textOf) {
      const { rendering: innermost, part, grid } = open[open.length - 1];
      if (innermost !== rendering) return;
      open.pop();
      if (part === "cell") endCell(grid, rendering, textOf);
      if (part === "row") return endRow(grid);
    },
  };
}
