// Notes that a navigation, popup or download is on its way. Browsers report these a moment after the input that
// caused them has returned, and a reply must not slip into that gap.
import { doc, uncurry, unclobbered } from "../dom.js";
import { listen, pathOf } from "../wire.js";
import { apply, hook, matchText, now, observe } from "./hook.js";

/** @typedef {"navigation" | "tab" | "blank" | "named" | "download" | "program"} PendingNavigation */

/** Any other scheme, such as `mailto:`, is for another program. */
const BROWSER_SCHEME = /^(https?|file|blob|data|about|javascript|chrome|edge|view-source|[a-z]+-extension)?:$/;
const BLANK_SCHEME = /^(about|javascript):$/;
const NEW_TAB = /^_blank$/i;
const OWN_TAB = /^(_self|_parent|_top|)$/i;
const { parse: parseUrl } = URL;
const unlisten = uncurry(EventTarget.prototype.removeEventListener);

/** @type {{kind: PendingNavigation, at: number, from: Document, event?: Event} | null} */
let pendingNavigation = null;
/** @type {Event | undefined} */
let eventToBlock;

/**
 * @param {number} since
 * @returns {PendingNavigation | null}
 */
export function navigationSince(since) {
  // A frame's first blank document leaves its window, and this note, to the next.
  if (pendingNavigation?.from !== document) return null;
  return pendingNavigation.at >= since && !pendingNavigation.event?.defaultPrevented ? pendingNavigation.kind : null;
}

/** Like `navigationSince`, but tells of another program only once. @param {number} since */
export function takeNavigation(since) {
  const kind = navigationSince(since);
  if (kind === "program") pendingNavigation = null;
  return kind;
}

/**
 * @param {PendingNavigation} kind
 * @param {Event} [event] Cancelling it calls the navigation off.
 */
function noteNavigation(kind, event) {
  pendingNavigation = { kind, at: now(), from: document, event };
}

/** @param {string | undefined} protocol */
const isExternalScheme = (protocol) => !!protocol && !matchText(BROWSER_SCHEME, protocol);

/** @param {string} address */
const protocolOf = (address) => parseUrl(address, doc.baseURI)?.protocol;

/**
 * Otherwise one engine replaces the page with an error, and another opens a prompt that we can't close.
 * @param {Event} event
 */
function blockExternalApp(event) {
  if (event.defaultPrevented) return;
  event.preventDefault();
  noteNavigation("program");
}

/** @param {Event} event */
function blockAtLastListener(event) {
  if (event === eventToBlock && (event.cancelBubble || event.currentTarget === window)) blockExternalApp(event);
}

/**
 * Listeners added this late come after the page's own, which may have another use for the event.
 * @param {Event} event
 */
function blockAfterPageListeners(event) {
  eventToBlock = event;
  const path = pathOf(event);
  for (let i = 0; i < path.length; i++) {
    unlisten(path[i], event.type, blockAtLastListener);
    listen(path[i], event.type, blockAtLastListener);
  }
}

/**
 * A name may be that of a frame, of another tab, or of a tab that is yet to open.
 * @param {string} target
 * @returns {PendingNavigation}
 */
function navigationTo(target) {
  if (matchText(NEW_TAB, target)) return "tab";
  return matchText(OWN_TAB, target) ? "navigation" : "named";
}

const baseTarget = () => doc.querySelector("base[target]")?.getAttribute("target") ?? "";

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} [event]
 */
function followLink(link, event) {
  const { protocol } = link;
  const loads = protocol === "http:" || protocol === "https:" || protocol === "file:" || protocol === "blob:";
  if (link.isContentEditable) return;
  if (link.hasAttribute("download") && (loads || protocol === "data:")) return noteNavigation("download", event);
  if (event && isExternalScheme(protocol)) blockAfterPageListeners(event);
  if (!loads) return;
  const kind = navigationTo(link.target || baseTarget());
  if (kind !== "navigation") return noteNavigation(kind, event);
  const sameDocument =
    link.origin + link.pathname + link.search === location.origin + location.pathname + location.search;
  const elsewhere = event && (event.ctrlKey || event.metaKey || event.shiftKey || event.button === 1);
  if (elsewhere || !sameDocument || link.getAttribute("href")?.indexOf("#") === -1) noteNavigation("navigation", event);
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
  const { action, method, target } = unclobbered(form);
  if (method === "dialog" || event?.submitter?.getAttribute("formmethod") === "dialog") return;
  if (event && isExternalScheme(protocolOf(action))) return blockAfterPageListeners(event);
  noteNavigation(navigationTo(event?.submitter?.getAttribute("formtarget") ?? (target || baseTarget())), event);
}

export function trackNavigations() {
  listen(window, "beforeunload", () => noteNavigation("navigation"), true);
  listen(window, "click", noteClick, true);
  listen(window, "auxclick", noteClick, true);
  listen(window, "submit", (event) => noteSubmit(event.target, event), true);
  observe(HTMLFormElement.prototype, "submit", (form) => noteSubmit(form));
  hook(window, "open", (original, receiver, args) => {
    if (args[0] && isExternalScheme(protocolOf(args[0]))) return (noteNavigation("program"), null);
    const opened = apply(original, receiver, args);
    const kind = navigationTo(args[1] || "_blank");
    const staysBlank = !args[0] || matchText(BLANK_SCHEME, protocolOf(args[0]) ?? "");
    // With no address, a name may only fetch a window that is there.
    noteNavigation(!staysBlank ? kind : kind === "tab" ? "blank" : "navigation");
    return opened;
  });
  const { navigation } = /** @type {{navigation?: EventTarget}} */ (window);
  if (navigation) {
    listen(
      navigation,
      "navigate",
      (event) => isExternalScheme(protocolOf(event.destination.url)) && blockExternalApp(event),
    );
  }
  for (const name of ["back", "forward", "go"]) observe(History.prototype, name, () => noteNavigation("navigation"));

  // A link that a script makes only to click it is not in the document, so the window never hears of it.
  observe(HTMLElement.prototype, "click", (link) => isLink(link) && !link.isConnected && followLink(link));
  observe(EventTarget.prototype, "dispatchEvent", (link, args) => {
    if (args[0].type === "click" && isLink(link) && !link.isConnected) followLink(link, args[0]);
  });

  listen(window, "load", () => {
    const refresh = /** @type {HTMLMetaElement | null} */ (doc.querySelector("meta[http-equiv=refresh i]"));
    if (refresh && parseFloat(refresh.content) < 1) noteNavigation("navigation");
  });
}
