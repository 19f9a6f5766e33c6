// Holds a reply until the scripts and style sheets that came late have run. Their elements' events say when.
import { isElement, tagOf } from "../dom.js";
import { listen } from "../wire.js";
import { beginBriefWork, endWork } from "./work.js";

/** By then the browser has reported the request, and the server waits for that. */
const REQUEST_REPORT_MS = 100;
const MOST_PARTS = 500;

const { create: createTable } = Object;
/** The work that waits for each URL, or true once it has run. @type {Record<string, Work | true>} */
let parts = createTable(null);
let partCount = 0;

/**
 * A module that is only imported has no element, and so no event.
 * @param {any} node
 * @returns {string}
 */
function urlOfPart(node) {
  const tag = isElement(node) ? tagOf(node) : "";
  return tag === "script" ? `${node.src}` : tag === "link" && node.rel === "stylesheet" ? node.href : "";
}

/** @type {(url: string, state: Work | true) => void} */
function setPart(url, state) {
  const old = parts[url];
  if (old !== true) endWork(old);
  if (++partCount % MOST_PARTS === 0) parts = createTable(null);
  parts[url] = state;
}

/** @param {Event} event */
function notePartRun(event) {
  const url = urlOfPart(event.target);
  if (url) setPart(url, true);
}

/** @param {Node} node */
export function noteAddedPart(node) {
  const url = urlOfPart(node);
  if (url) setPart(url, beginBriefWork("part", REQUEST_REPORT_MS, 0));
}

/** @param {[string, number][]} arrived Each one's URL, and how long to wait for it at most. */
export function awaitParts(arrived) {
  for (let i = 0; i < arrived.length; i++)
    if (parts[arrived[i][0]] !== true) setPart(arrived[i][0], beginBriefWork("part", arrived[i][1], 0));
}

export function trackParts() {
  // An element's `load` never reaches the window.
  const listenInDocument = () => {
    listen(document, "load", notePartRun, true);
    listen(document, "error", notePartRun, true);
  };
  listenInDocument();
  listen(window, "DOMContentLoaded", listenInDocument, true);
}
