// Where a link leads, in a short form that means the same when it is resolved against the tab's URL.
import { attribute, closest, doc, matches } from "./dom.js";
import { capped, oneLine, shorten } from "./outcome.js";

const { parse: urlFrom } = URL;
const decodeEscapes = decodeURIComponent;

const LONGEST_URL = 200;
/** An address on the page's own site that a query makes this long is left to the link's ref. */
const LONGEST_QUERY_URL = 120;
/** A longer name for a part of the same page only spells out the link's own. */
const LONGEST_FRAGMENT = 30;
const MENUS = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo], [role=complementary]";
const PLAIN_PATH = /^\/(?![/\\])[!-~]*$/;
const PLAIN_FRAGMENT = /^#[\w.:-]+$/;
const ESCAPED_NON_ASCII = /(?:%[89A-F][0-9A-F])+/g;

/** Null in a frame of another origin. */
function readTabUrl() {
  try {
    return urlFrom(/** @type {Window} */ (window.top).location.href);
  } catch {
    return null;
  }
}

/** @param {URL} url */
const siteOf = (url) => `${url.protocol}//${url.host}`;

/**
 * @param {string} base
 * @param {string} own The document's URL.
 */
function readLocation(base, own) {
  const [tab, baseUrl] = [readTabUrl(), urlFrom(base)];
  const site = tab && /^(https?|file):$/.test(tab.protocol) ? siteOf(tab) : "";
  const [here] = tab && window === window.top ? pathOfUrl(tab).split("#") : [""];
  const isBasedOnSite = !!baseUrl && siteOf(baseUrl) === site;
  const isBasedHere = isBasedOnSite && !!here && !here.startsWith("//") && base.split("#")[0] === own.split("#")[0];
  return { base, own, site, here, ownPath: here.split("?")[0], isBasedOnSite, isBasedHere };
}

/** @type {ReturnType<typeof readLocation> | undefined} */
let knownLocation;

function currentLocation() {
  const [base, own] = [doc.baseURI, location.href];
  if (knownLocation?.base !== base || knownLocation.own !== own) knownLocation = readLocation(base, own);
  return knownLocation;
}

/** Letters read better unescaped, in a ninth of the room. @param {string} address */
const withLetters = (address) =>
  address.replace(ESCAPED_NON_ASCII, (escaped) => {
    try {
      const letters = decodeEscapes(escaped);
      return /^[\p{L}\p{N}]+$/u.test(letters) ? letters : escaped;
    } catch {
      return escaped;
    }
  });

/**
 * All that follows the host. Engines differ on whether they escape `|` and `^` in a path.
 * @param {URL} url
 */
function pathOfUrl({ pathname, href }) {
  const rest = href.search(/[?#]/);
  return pathname.replaceAll("|", "%7C").replaceAll("^", "%5E") + (rest < 0 ? "" : href.slice(rest));
}

/**
 * @param {Element} link
 * @param {string} written
 */
export function shortestAddress(link, written) {
  const { base, site, here, ownPath, isBasedOnSite, isBasedHere } = currentLocation();
  if (isBasedHere && PLAIN_FRAGMENT.test(written)) return written;
  let path = written;
  if (!isBasedOnSite || !PLAIN_PATH.test(written)) {
    // The property encodes a query as the document's charset has it.
    const { href } = /** @type {HTMLAnchorElement} */ (link);
    const url = urlFrom(typeof href === "string" ? href : written, base);
    if (!url || !/^(https?|file):$/.test(url.protocol)) return written;
    const isAbsolute = /^[a-z]+:\/\//i.test(written);
    if (isAbsolute && (url.username || siteOf(url) !== site)) return written;
    path = pathOfUrl(url);
    if (siteOf(url) !== site || path.startsWith("//")) return siteOf(url) + path;
  }
  if (!here) return path;
  const start = path.startsWith(`${here}#`) ? here : path.startsWith(`${ownPath}?`) ? ownPath : "";
  // A menu's link must read the same on the page that it leads to as on the others.
  const staysWhole = !start || (!/^[?#]/.test(written) && closest(link, (each) => matches(each, MENUS)));
  return staysWhole ? path : path.slice(start.length);
}

/**
 * Empty where the address tells nothing.
 * @param {Element} link
 */
export function addressOf(link) {
  const written = oneLine(attribute(link, "href") ?? "");
  if (/^(#!?$|$|javascript:|data:|blob:)/i.test(written)) return "";
  return shorten(withLetters(shortestAddress(link, written)), capped(LONGEST_URL));
}

/**
 * Whether a named link's address costs more than it tells. One that was cut could not be opened either.
 * @param {Item} item
 */
export const hasCostlyAddress = ({ role, name, value }) =>
  role === "link" &&
  !!name &&
  /^[/?#]/.test(value) &&
  value.length >= capped(value[0] === "#" ? LONGEST_FRAGMENT : value.includes("?") ? LONGEST_QUERY_URL : LONGEST_URL);
