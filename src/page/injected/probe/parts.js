// Holds a reply until the scripts and style sheets that came late have run. Their elements' events say when.
import { isElement, tagOf } from "../dom.js";
import { listen } from "../wire.js";
import { queryAll, weakGet, weakSet } from "./hook.js";
import { beginBriefWork, endWork } from "./work.js";

/** By then the browser has reported the request, and the server waits for that. */
const REQUEST_REPORT_MS = 100;
/** A large script is compiled for a while after it has arrived. */
const LONGEST_COMPILE_MS = 3000;
const MOST_PARTS = 500;
const RUNNABLE_SCRIPTS = "script[src]:not([nomodule]):is(:not([type]), [type=''], [type=module i], [type$=script i])";

const { create: createTable } = Object;
/** The work that waits for each URL, or true once it has run. @type {Record<string, Work | true>} */
let parts = createTable(null);
let partCount = 0;
/** @type {WeakMap<object, true>} */
const ranElements = new WeakMap();
/** The document of which every script's event was heard. @type {Document | null} */
let heardDocument = null;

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
  if (!url) return;
  weakSet(ranElements, event.target, true);
  setPart(url, true);
}

/** @param {Node} node */
export function noteAddedPart(node) {
  const url = urlOfPart(node);
  if (url) setPart(url, beginBriefWork("part", REQUEST_REPORT_MS, 0));
}

/**
 * Whether a script element has yet to run.
 * @param {string} [url]
 */
export function hasUnrunScript(url) {
  const scripts = heardDocument === document ? queryAll(RUNNABLE_SCRIPTS) : [];
  for (let i = 0; i < scripts.length; i++)
    if (!weakGet(ranElements, scripts[i]) && (!url || urlOfPart(scripts[i]) === url)) return true;
  return false;
}

/** @param {[string, number][]} arrived Each one's URL, and how long to wait for it if it has no element. */
export function awaitParts(arrived) {
  for (let i = 0; i < arrived.length; i++) {
    const url = arrived[i][0];
    if (parts[url] === true) continue;
    setPart(url, beginBriefWork("part", hasUnrunScript(url) ? LONGEST_COMPILE_MS : arrived[i][1], 0));
  }
}

export function trackParts() {
  // An element's `load` never reaches the window.
  const listenInDocument = () => {
    listen(document, "load", notePartRun, true);
    listen(document, "error", notePartRun, true);
  };
  listenInDocument();
  if (!queryAll("script").length) heardDocument = document;
  listen(window, "DOMContentLoaded", listenInDocument, true);
}
