// Notes that a navigation, popup or download is on its way. Browsers report these a moment after the input that
// caused them has returned, and a reply must not slip into that gap.
import { doc, unshadowed } from "../dom.js";
import { listen, pathOf } from "../wire.js";
import { hook, now, observe } from "./hook.js";

/** @typedef {"navigation" | "tab" | "download"} Departure */

/** @type {{kind: Departure, at: number, event?: Event} | null} */
let departure = null;

/**
 * @param {number} since
 * @returns {Departure | null}
 */
export function departureSince(since) {
  return departure && departure.at >= since && !departure.event?.defaultPrevented ? departure.kind : null;
}

/**
 * @param {Departure} kind
 * @param {Event} [event] Cancelling it calls the departure off.
 */
function depart(kind, event) {
  departure = { kind, at: now(), event };
}

/** @param {string | undefined} target */
function opensTab(target) {
  return target === "_blank";
}

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} [event]
 */
function followLink(link, event) {
  const { protocol } = link;
  const loads = protocol === "http:" || protocol === "https:" || protocol === "file:" || protocol === "blob:";
  if (link.isContentEditable) return;
  if (link.hasAttribute("download") && (loads || protocol === "data:")) return depart("download", event);
  if (!loads) return;
  if (opensTab(link.target)) return depart("tab", event);
  const sameDocument =
    link.origin + link.pathname + link.search === location.origin + location.pathname + location.search;
  const elsewhere = event && (event.ctrlKey || event.metaKey || event.shiftKey || event.button === 1);
  if (elsewhere || !sameDocument || link.getAttribute("href")?.indexOf("#") === -1) depart("navigation", event);
}

/** @param {any} node */
const isLink = (node) => node?.localName === "a" || node?.localName === "area";

/** @param {MouseEvent} event */
function noteClick(event) {
  if (event.button === 2) return;
  const path = pathOf(event);
  for (let i = 0; i < path.length; i++) {
    if (isLink(path[i])) return followLink(/** @type {HTMLAnchorElement} */ (path[i]), event);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {SubmitEvent} [event]
 */
function noteSubmit(form, event) {
  const { method, target } = unshadowed(form);
  if (method === "dialog" || event?.submitter?.getAttribute("formmethod") === "dialog") return;
  depart(opensTab(target) ? "tab" : "navigation", event);
}

export function trackDepartures() {
  // No protocol can close a print dialog, and the page stops until it is closed.
  hook(window, "print", () => {});
  listen(window, "beforeunload", () => depart("navigation"), true);
  listen(window, "click", noteClick, true);
  listen(window, "auxclick", noteClick, true);
  listen(window, "submit", (event) => noteSubmit(event.target, event), true);
  observe(HTMLFormElement.prototype, "submit", (form) => noteSubmit(form));
  observe(window, "open", (_, args) => depart(!args[1] || opensTab(args[1]) ? "tab" : "navigation"));
  for (const name of ["back", "forward", "go"]) observe(History.prototype, name, () => depart("navigation"));

  // A link that a script makes only to click it is not in the document, so the window never hears of it.
  observe(HTMLElement.prototype, "click", (link) => isLink(link) && !link.isConnected && followLink(link));
  observe(EventTarget.prototype, "dispatchEvent", (link, args) => {
    if (args[0].type === "click" && isLink(link) && !link.isConnected) followLink(link, args[0]);
  });

  listen(window, "load", () => {
    const refresh = /** @type {HTMLMetaElement | null} */ (doc.querySelector("meta[http-equiv=refresh i]"));
    if (refresh && parseFloat(refresh.content) < 1) depart("navigation");
  });
}
