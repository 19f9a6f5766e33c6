// Rectangles in the viewport, as the search for layout faults computes with them.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */

/** @param {Edges} area */
export const spanAcross = (area) => area.right - area.left;
/** @param {Edges} area */
export const spanDown = (area) => area.bottom - area.top;

/** Its spans are negative if the two are apart. @type {(a: Edges, b: Edges) => Edges} */
export const sharedArea = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(a: Edges, b: Edges) => Edges} */
export const areaAround = (a, b) => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

/** @type {(area: Edges, least: number) => boolean} */
export const spansOver = (area, least) => spanAcross(area) > least && spanDown(area) > least;

/** How far `inner` reaches beyond the sides of `outer`. @type {(inner: Edges, outer: Edges) => number} */
export const excessAcross = (inner, outer) => Math.max(outer.left - inner.left, inner.right - outer.right);
/** @type {(inner: Edges, outer: Edges) => number} */
export const excessDown = (inner, outer) => Math.max(outer.top - inner.top, inner.bottom - outer.bottom);

/** With a pixel or two to spare, for rounding. @type {(outer: Edges, inner: Edges) => boolean} */
export const encloses = (outer, inner) => excessAcross(inner, outer) <= 2 && excessDown(inner, outer) <= 2;
