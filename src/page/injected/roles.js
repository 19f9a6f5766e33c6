// An element's role, after WAI-ARIA and HTML-AAM. Generic and presentational elements have the role "".

import {
  attribute,
  attributeNames,
  childrenOf,
  closest,
  elementById,
  firstChildOf,
  flatParentOf,
  isElement,
  matches,
  setOf,
  tagOf,
} from "./dom.js";
import { tidying } from "./glyphs.js";
import { hasEditContext } from "./input-proxy.js";

/**
 * The words of a list such as `role` or `aria-labelledby`.
 * @param {string | null} text
 * @returns {string[]}
 */
const tokensOf = (text) => text?.match(/[^\t\n\f\r ]+/g) ?? [];

const ROLES_NAMED_BY_CONTENT = setOf(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem doc-backlink doc-biblioref doc-glossref
  doc-noteref`);

const ROLES_NAMED_BY_AUTHOR = setOf(`alert alertdialog application article banner blockquote caption code combobox
  comment complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid group img
  insertion list listbox listitem log main mark marquee math menu menubar meter navigation none note paragraph
  progressbar radiogroup region rowgroup scrollbar search searchbox separator slider spinbutton status strong subscript
  suggestion superscript table tablist tabpanel term textbox time timer toolbar tree treegrid graphics-document
  graphics-object graphics-symbol doc-abstract doc-acknowledgments doc-afterword doc-appendix doc-bibliography
  doc-chapter doc-colophon doc-conclusion doc-cover doc-credit doc-credits doc-dedication doc-endnotes doc-epigraph
  doc-epilogue doc-errata doc-example doc-footnote doc-foreword doc-glossary doc-index doc-introduction doc-notice
  doc-pagebreak doc-pagefooter doc-pageheader doc-pagelist doc-part doc-preface doc-prologue doc-pullquote doc-qna
  doc-subtitle doc-tip doc-toc`);

/**
 * A table from lines of `value key key ...`.
 * @param {string} lines
 * @returns {Map<string, string>}
 */
function roleTable(lines) {
  const table = new Map();
  for (const line of lines.split("\n")) {
    const [role, ...keys] = tokensOf(line);
    for (const key of keys) table.set(key, role);
  }
  return table;
}

const ROLE_SYNONYMS = roleTable(`
  img image
  list directory
  none presentation`);

const ROLE_BY_TAG = roleTable(`
  article article
  blockquote blockquote
  button button
  caption caption
  code code
  definition dd
  deletion del s
  dialog dialog
  emphasis em
  figure figure
  group address details fieldset hgroup optgroup
  heading h1 h2 h3 h4 h5 h6
  iframe iframe frame
  insertion ins
  list menu ol ul
  listbox datalist
  main main
  mark mark
  math math
  meter meter
  navigation nav
  option option
  paragraph p
  progressbar progress
  search search
  separator hr
  status output
  strong strong
  subscript sub
  superscript sup
  table table
  term dfn dt
  textbox textarea
  time time`);

const ROLE_BY_INPUT_TYPE = roleTable(`
  button button file image reset submit
  checkbox checkbox
  radio radio
  searchbox search
  slider range
  spinbutton number`);

/** For the commonest roles of controls, all the tags that can have them without a `role`. */
export const TAGS_BY_ROLE = new Map([
  ["button", "button, input, summary"],
  ["checkbox", "input"],
  ["link", "a, area"],
]);

const TEXT_FIELD_ROLES = setOf("combobox searchbox spinbutton textbox");
export const RANGE_ROLES = setOf("meter progressbar scrollbar slider spinbutton");
const TABLE_PART_TAGS = setOf("thead tbody tfoot tr td th");
const GLOBAL_ARIA_ATTRIBUTE =
  /^aria-(atomic|busy|controls|current|describedby|description|details|flowto|keyshortcuts|label|labelledby|live|owns|relevant|roledescription)$/;
const NATIVELY_FOCUSABLE = "a[href], area[href], summary, iframe, :is(button, input, select, textarea):enabled";
const SECTIONING_CONTENT =
  "article, aside, nav, section, [role=article], [role=complementary], [role=navigation], [role=region]";
const SECTIONING_OR_MAIN = `${SECTIONING_CONTENT}, main, [role=main]`;

/** @param {string} role */
export const takesNameFromContent = (role) => ROLES_NAMED_BY_CONTENT.has(role);

/**
 * The type of an `<input>`. It is read from the attribute, as engines differ in the types that they know.
 * @param {Element} input
 */
export const inputTypeOf = (input) => attribute(input, "type")?.toLowerCase() ?? "text";

/**
 * The elements that `aria-labelledby` points to.
 * @param {Element} element
 * @returns {Element[]}
 */
export function labelledByOf(element) {
  const ids = attribute(element, "aria-labelledby");
  // A script that hands over the elements themselves leaves the attribute empty.
  if (ids === "") return [...(element.ariaLabelledByElements ?? [])];
  return tokensOf(ids).flatMap((id) => elementById(element, id) ?? []);
}

/**
 * @param {Element} parent
 * @param {string} tag
 */
export const firstChildWithTag = (parent, tag) =>
  /** @type {Element | undefined} */ (childrenOf(parent).find((child) => isElement(child) && tagOf(child) === tag));

/**
 * @param {Element} element
 * @param {string} [tag]
 * @param {string | null} [explicit] the `role` attribute
 * @returns {string}
 */
export function roleOf(element, tag = tagOf(element), explicit = attribute(element, "role")) {
  const role = explicit ? explicitRoleOf(element, explicit) : "";
  if (role && role !== "none" && role !== "generic") {
    // Editors call their region a document, a group or an application, and none of those invites typing.
    if (tidying.isOff || TEXT_FIELD_ROLES.has(role) || !isEditingHost(element, tag)) return role;
    tidying.happened = true;
    return "textbox";
  }
  if (isEditingHost(element, tag)) return "textbox";
  if (role === "generic" || (role === "none" && !refusesPresentation(element))) return "";
  return ROLE_BY_TAG.get(tag) ?? contextualRoleOf(element, tag);
}

/**
 * The first token that is a role and applies.
 * @param {Element} element
 * @param {string | null} tokens
 */
function explicitRoleOf(element, tokens = attribute(element, "role")) {
  if (!tokens) return "";
  for (const token of tokensOf(tokens.toLowerCase())) {
    const role = ROLE_SYNONYMS.get(token) ?? token;
    if ((role === "region" || role === "form") && !hasAuthorLabel(element)) continue;
    if (ROLES_NAMED_BY_CONTENT.has(role) || ROLES_NAMED_BY_AUTHOR.has(role)) return role;
  }
  return "";
}

/**
 * @param {Element} element
 * @param {string} tag
 * @returns {string}
 */
function contextualRoleOf(element, tag) {
  switch (tag) {
    case "a":
    case "area":
      return (attribute(element, "href") ?? attribute(element, "xlink:href")) === null ? "" : "link";
    case "li":
      return ownerRoleOf(flatParentOf(element)) === "none" ? "" : "listitem";
    case "input":
      return inputRoleOf(element);
    case "select":
      return attribute(element, "multiple") !== null || Number(attribute(element, "size")) > 1 ? "listbox" : "combobox";
    case "img":
      return attribute(element, "alt") === "" && !hasAuthorLabel(element) && !refusesPresentation(element) ? "" : "img";
    case "svg":
      return hasAuthorLabel(element) || firstChildWithTag(element, "title") ? "img" : "";
    case "summary":
      return matches(element, "details > summary:first-of-type") ? "button" : "";
    case "section":
      return hasAuthorLabel(element) ? "region" : "";
    case "form":
      return hasAuthorLabel(element) ? "form" : "";
    case "header":
      return liesWithin(element, SECTIONING_OR_MAIN) ? "" : "banner";
    case "footer":
      return liesWithin(element, SECTIONING_OR_MAIN) ? "" : "contentinfo";
    case "aside":
      return hasAuthorLabel(element) || !liesWithin(element, SECTIONING_CONTENT) ? "complementary" : "";
    default:
      return TABLE_PART_TAGS.has(tag) ? tablePartRoleOf(element, tag) : "";
  }
}

/** @param {Element} input */
function inputRoleOf(input) {
  const type = inputTypeOf(input);
  if (type === "hidden") return "";
  const list = /^(text|search|email|tel|url|)$/.test(type) && attribute(input, "list");
  const suggestions = list && elementById(input, list);
  if (suggestions && tagOf(suggestions) === "datalist") return "combobox";
  return ROLE_BY_INPUT_TYPE.get(type) ?? "textbox";
}

/**
 * @param {Element} part
 * @param {string} tag
 */
function tablePartRoleOf(part, tag) {
  const tableRole = ownerRoleOf(closest(part, (each) => tagOf(each) === "table"));
  if (tableRole === "none") return "";
  if (tag === "td") return tableRole === "grid" || tableRole === "treegrid" ? "gridcell" : "cell";
  if (tag === "th") return headsRow(part) ? "rowheader" : "columnheader";
  return tag === "tr" ? "row" : "rowgroup";
}

/** @param {Element} header */
function headsRow(header) {
  const scope = attribute(header, "scope")?.toLowerCase();
  if (scope === "row" || scope === "rowgroup") return true;
  if (scope === "col" || scope === "colgroup" || matches(header, "thead > tr > th")) return false;
  const row = flatParentOf(header);
  // An empty corner cell doesn't make a row of headers a row of data.
  return !!row && childrenOf(row).some((cell) => isElement(cell) && tagOf(cell) === "td" && firstChildOf(cell));
}

/**
 * The explicit role of a list or table, whose parts are presentational when it is.
 * @param {Element | null} owner
 */
function ownerRoleOf(owner) {
  if (!owner) return "";
  const role = explicitRoleOf(owner);
  return role === "none" && refusesPresentation(owner) ? "" : role;
}

/**
 * What can take the focus or carries a global ARIA attribute keeps its role in spite of `role="none"`.
 * @param {Element} element
 */
const refusesPresentation = (element) =>
  attributeNames(element).some((name) => name === "tabindex" || GLOBAL_ARIA_ATTRIBUTE.test(name)) ||
  matches(element, NATIVELY_FOCUSABLE);

/** @param {Element} element */
const hasAuthorLabel = (element) =>
  !!attribute(element, "aria-label")?.trim() ||
  !!attribute(element, "title")?.trim() ||
  labelledByOf(element).length > 0;

/**
 * @param {Element} element
 * @param {string} selector
 */
function liesWithin(element, selector) {
  const parent = flatParentOf(element);
  return !!parent && !!closest(parent, (each) => matches(each, selector));
}

/**
 * @param {Element} element
 * @param {string} tag
 */
function isEditingHost(element, tag) {
  if (tag === "body" && document.designMode === "on") return true;
  if ((tag === "div" || tag === "canvas") && hasEditContext(element)) return true;
  const editable = attribute(element, "contenteditable");
  if (editable === null || tag === "input" || !/^(true|plaintext-only|)$/i.test(editable)) return false;
  return /** @type {HTMLElement | null} */ (flatParentOf(element))?.isContentEditable !== true;
}
