// An XML file that is not a page. Each engine shows one in a viewer of its own, so it is read as its source.
import { doc } from "./dom.js";

const PAGE_NAMESPACES = /^http:\/\/www\.w3\.org\/(1999\/xhtml|2000\/svg|1998\/Math\/MathML)$/;

/**
 * Null unless `element` is the root of such a file.
 * @param {Element} element
 */
export function xmlSourceOf(element) {
  if (element !== doc.documentElement || !doc.contentType.endsWith("xml")) return null;
  const root = doc.getElementById("webkit-xml-viewer-source-xml")?.firstElementChild ?? element;
  return PAGE_NAMESPACES.test(root.namespaceURI ?? "") ? null : new XMLSerializer().serializeToString(root);
}
