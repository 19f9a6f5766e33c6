// How far the document has loaded, for what the browser's events leave open.
import { doc } from "./dom.js";
import { awaitedRequests } from "./probe-link.js";

const SCRIPTS = "script[src]:not([nomodule]):is(:not([type]), [type=''], [type=module i], [type$=script i])";
const STYLE_SHEETS = "link[rel=stylesheet i][href]:not([disabled])";
const timingsOf = performance.getEntriesByName.bind(performance);

/**
 * A resource is timed once it has come or failed.
 * @param {string} selector
 * @param {"src" | "href"} property
 * @returns {string[]}
 */
function untimed(selector, property) {
  if (doc.readyState === "complete") return [];
  const urls = [...doc.querySelectorAll(selector)].map((/** @type {any} */ element) => element[property]);
  return urls.filter((url) => /^https?:/.test(url) && !timingsOf(url).length);
}

/** @param {{since: number, withParts: boolean}} params */
export const readProgress = ({ since, withParts }) => ({
  isParsing: doc.readyState === "loading",
  scripts: withParts ? untimed(SCRIPTS, "src") : [],
  styleSheets: withParts ? untimed(STYLE_SHEETS, "href") : [],
  awaited: awaitedRequests(since),
});
