/* exported confineFiles */

/**
 * Runs before a document is parsed. Firefox neither reports nor intercepts what a local page loads from the disk, but
 * it heeds a content security policy, which outlasts its element.
 *
 * @param {string} policy
 */
function confineFiles(policy) {
  if (location.protocol !== "file:") return;
  const make = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  const [root, head, meta] = ["html", "head", "meta"].map(make);
  meta.setAttribute("http-equiv", "Content-Security-Policy");
  meta.setAttribute("content", policy);
  root.appendChild(head).append(meta);
  const own = document.documentElement;
  if (own) own.replaceWith(root);
  else document.append(root);
  if (own) root.replaceWith(own);
  else root.remove();
}
