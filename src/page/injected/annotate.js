// Draws each ref beside its element, for a screenshot.
import { frontRoots } from "./aria-modal.js";
import { boxOf } from "./boxes.js";
import { doc, viewport } from "./dom.js";

import { startOutline } from "./outline.js";
import { startIssuingRefs } from "./stale-refs.js";
import { buildTree } from "./tree.js";

export const MARK_COLOR = "#d6006f";

/** @type {HTMLElement | null} */
let marks = null;

/**
 * Styles set by script pass any CSP.
 * @param {string} css
 */
function styledBox(css) {
  const box = doc.createElement("div");
  box.style.cssText = `all:initial;position:absolute;${css}`;
  return box;
}

export function removeMarks() {
  marks?.remove();
  marks = null;
}

export function drawMarks() {
  removeMarks();
  if (!doc.documentElement) return;
  const outline = startOutline();
  const items = frontRoots().map((root) => buildTree(root, false, undefined, false, outline));
  const refFor = startIssuingRefs(() => outline);
  marks = styledBox("left:0;top:0;pointer-events:none");
  for (const item of items) {
    for (const child of item.children) items.push(child);
    const { x, y, width, height } = boxOf(item.element);
    if (!item.ref || !width || !height) continue;
    const place = `left:${x + viewport.scrollX}px;top:${y + viewport.scrollY}px;width:${width}px;height:${height}px`;
    const outline = styledBox(`${place};outline:1px solid ${MARK_COLOR};pointer-events:none`);
    const look = `padding:0 2px;background:${MARK_COLOR};color:#fff;font:bold 11px/12px sans-serif`;
    const label = styledBox(`left:0;top:${y < 12 ? 0 : -12}px;${look}`);
    label.textContent = refFor(item.element);
    outline.append(label);
    marks.append(outline);
  }
  // As a popover it is above everything, modal dialogs too.
  marks.popover = "manual";
  doc.documentElement.append(marks);
  marks.showPopover();
}
