// The agent's part in waiting: it asks the probe, gathers what that found, and reads the page for its trials.
import { attribute, closest, doc, tagOf, viewport } from "./dom.js";
import { frontRoots } from "./aria-modal.js";
import { forgetZooms } from "./boxes.js";
import { holdsMoreThan } from "./drawn.js";
import { flattenTree } from "./flatten.js";
import { focusedElement } from "./focus.js";
import { expectHoverMove } from "./hover.js";
import { resetNameCaches } from "./names.js";
import { notYet } from "./outcome.js";
import { withPristineBuiltins } from "./pristine.js";
import { probe, refreshFromProbe } from "./probe-link.js";
import { lineOf } from "./snapshot.js";
import { forgetStrikes } from "./strikethrough.js";
import { buildTree } from "./tree.js";
import { receive, send } from "./wire.js";

/** Reading a larger page twice would cost more than waiting for its timers. */
const MOST_ELEMENTS_TRIED = 5000;

const noFindings = () => ({ idle: "", effective: "", doubted: "", triedAt: "", changedAt: "", maySave: "" });
/** As JSON, since they come while the page's own builtins are in place. */
let findings = noFindings();
let indicatorKind = "";
/** @type {((outcome: string) => void) | null} */
let onQuiet = null;
/** @type {Element | null} */
let lastFocused = null;
let focusMoves = 0;

/** What a snapshot shows of this document, and what else the next action could depend on. It issues no ref. */
function takeFingerprint() {
  resetNameCaches();
  forgetStrikes();
  forgetZooms();
  refreshFromProbe("internals");
  const roots = frontRoots();
  if (roots.some((root) => holdsMoreThan(root, MOST_ELEMENTS_TRIED))) return "";
  const items = flattenTree(roots.flatMap((root) => buildTree(root, false).children));
  // Nothing tells what a timer draws there.
  if (items.some(({ item }) => tagOf(item.element) === "canvas")) return "";
  if (focusedElement() !== lastFocused) [lastFocused, focusMoves] = [focusedElement(), focusMoves + 1];
  const lines = items.map(({ item, depth }) => lineOf(item, depth, item.ref ? "?" : ""));
  return [doc.URL, focusMoves, viewport.scrollX, viewport.scrollY, ...lines].join("\n");
}

export function listenForQuiet() {
  for (const key of /** @type {(keyof typeof findings)[]} */ (Object.keys(findings)))
    receive(key, (value) => (findings[key] += findings[key] ? `,${value}` : value));
  receive("indicator", (kind) => (indicatorKind = kind));
  receive("quiet", (outcome) => onQuiet?.(outcome));
  receive("fingerprint?", () => send("fingerprint", withPristineBuiltins(takeFingerprint)));
}

/**
 * @param {import("./probe/quiet.js").QuietParams & {pointer?: Point | null}} params
 * @param {(answer: string) => void} report
 */
export function whenQuiet(params, report) {
  onQuiet?.("busy");
  [findings, indicatorKind] = [noFindings(), ""];
  onQuiet = (outcome) => {
    const { idle, effective, doubted, triedAt, changedAt, maySave } = findings;
    const lists = `"idle":[${idle}],"effective":[${effective}],"doubted":[${doubted}]`;
    const found = `{${lists},"triedAt":${triedAt || null},"changedAt":${changedAt || 0},"maySave":${!!maySave}}`;
    onQuiet = null;
    const { pointer } = params;
    const isStale = outcome === "quiet" && !!pointer && withPristineBuiltins(() => expectHoverMove(pointer));
    const flags = `"showsIndicator":${!!indicatorKind},"hoverIsStale":${isStale}`;
    report(`{"value":{"report":"${outcome}",${flags},"findings":${found}}}`);
  };
  if (probe.connected) send("quiet?", JSON.stringify(params));
  else onQuiet("quiet");
}

/** @param {{since: number}} params */
export function readIndicator({ since }) {
  indicatorKind = "";
  send("indicator?", `${since}`);
  return indicatorKind || null;
}

/**
 * A link or a form may leave the page, and so drop a timer that the last reply passed over.
 * @param {Element} element
 */
export function requireSaved(element) {
  findings.maySave = "";
  send("saving?");
  const mayLeave = (/** @type {any} */ each) =>
    tagOf(each) === "a" ? /^[^#]/.test(attribute(each, "href") ?? "") : each.type === "submit" && each.form;
  if (findings.maySave && closest(element, mayLeave)) throw notYet("the page may still be saving");
}
