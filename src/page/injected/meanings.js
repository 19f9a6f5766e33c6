// What a ref means, as a digest of all that tells its control from a lookalike. A few kinds of control mean the same on
// every page of a site. Any other may act on whatever its page shows, so its meaning holds the page too.
import { attribute, attributeNames, doc, flatParentOf, inherited, memoized, setOf, tagOf, unclobbered } from "./dom.js";
import { sizeOf, textRunsOf } from "./outline.js";
import { pressables } from "./probe-link.js";
import { BIGGEST_ROW, isRow } from "./rows.js";
import { isField, typeOfInput } from "./states.js";

/**
 * @typedef {object} Meaning
 * @property {Element} element
 * @property {Box} box
 * @property {number} key Equal for two controls that mean the same, if what is around them is the same too.
 * @property {boolean} isSiteWide It means the same whatever else its page shows.
 * @property {Box | null} row Its row, if that has words that tell it from the same control in other rows.
 */

const FURNITURE_ROLES = setOf("banner complementary contentinfo navigation search");
const CONTENT_ROLES = setOf("alertdialog article dialog main");
const POPUP_ROLES = setOf("alertdialog dialog menu tooltip");
const ROLES_OF_ROWS = setOf("article listitem row treeitem");
/** Those that tell how an element looks, or what state it is in. */
const COSMETIC_ATTRIBUTE =
  /^(class|style|tabindex|aria-.*|data-(.*-)?(state|selected|active|highlighted|focus.*|hover.*))$/;
const SCRIPT_ATTRIBUTE = /^(on|(data-)?hx-)/;
/** Such a hidden field is the same for every record. */
const TOKEN_FIELD = /^[^=]*(csrf|xsrf|token|nonce)/i;
/** The text in a box of up to this many runs is about the links in it, as in "Signed in as Ada: Sign out". */
const SMALL_GROUP = 16;

/** 53 bits of two multiplicative hashes. @param {string} text */
export function digest(text) {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high ^ code ^ (high >>> 15), 0x85ebca6b);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** @param {TextRun[]} runs */
export const joinRuns = (runs) => runs.map((run) => run.text.trim()).join("\n");

/**
 * @param {Box | null} box
 * @param {(box: Box) => unknown} test
 */
export function closestBox(box, test) {
  while (box && !test(box)) box = box.parent;
  return box;
}

/**
 * @param {Element} element
 * @param {(name: string) => boolean} isWanted
 */
const attributesOf = (element, isWanted) =>
  attributeNames(element)
    .filter((name) => isWanted(name) && !COSMETIC_ATTRIBUTE.test(name))
    .map((name) => `${name}=${attribute(element, name)}`)
    .join("\n");

/**
 * Where an `href` or an `action` leads, or null if that is left to the page.
 * @param {string | null} written
 */
function targetOf(written) {
  const text = written?.trim() ?? "";
  const url = /^$|^#(?![/!].)/.test(text) ? null : URL.parse(text, doc.baseURI);
  if (!url || !/^(https?|file|mailto|tel):$/.test(url.protocol)) return null;
  if (!text.startsWith("?")) return url.href;
  // On /item?id=1, "?delete" may be about that item.
  return [url.href, ...[...new URL(doc.URL).searchParams].filter(([name]) => !url.searchParams.has(name))].join(" ");
}

/** What a form sends without the agent's doing. @param {HTMLFormElement} form */
const presetsOf = (form) =>
  [.../** @type {HTMLCollectionOf<HTMLInputElement>} */ (unclobbered(form).elements)]
    .filter((field) => typeOfInput(field) === "hidden" || field.readOnly)
    .map((field) => `${field.name}=${field.value}`)
    .join("\n");

/** Whether a form's action or one of its presets holds what may be a record's id. @param {HTMLFormElement} form */
const namesRecord = (form) =>
  /\d/.test(attribute(form, "action") ?? "") ||
  presetsOf(form)
    .split("\n")
    .some((preset) => /=.*\d/.test(preset) && !TOKEN_FIELD.test(preset));

/** @param {Element} element */
const hasScript = (element) => attributeNames(element).some((name) => SCRIPT_ATTRIBUTE.test(name));

/** A count in a menu or a time in a footer says nothing about the links beside it. @param {string} text */
export const withoutCounts = (text) => text.replace(/\b\d{1,3}(\.\d+)?(m?s)?\b/g, "");

/** The page's URL, without a fragment that only points into it. */
function pageAddress() {
  const [address, fragment] = doc.URL.split("#");
  return fragment && !doc.getElementById(fragment) ? doc.URL : address;
}

/** The header, menu or footer that holds a box. @param {Box} box */
function furnitureOf(box) {
  const furniture = closestBox(box, (each) => FURNITURE_ROLES.has(each.role));
  return closestBox(box, (each) => CONTENT_ROLES.has(each.role)) ? null : furniture;
}

/** One menu or dialog serves every record, so its text does not tell which it is about. @param {Box} box */
export const popupOf = (box) => closestBox(box.parent, (each) => POPUP_ROLES.has(each.role));

/** @type {(link: Element, outline: Outline) => boolean} */
function skipsToMain(link, outline) {
  const href = attribute(link, "href");
  const target = href?.startsWith("#") && doc.getElementById(href.slice(1));
  return !!target && outline.boxes.get(target)?.role === "main";
}

/** Whether all that a control does is to show more, or to search. @param {Item} item */
function onlyShows({ element, role, states }) {
  // Any other combobox sets a value, which may be a record's.
  if (role === "combobox") return typeOfInput(element) === "search" || !!element.closest("search, [role=search]");
  const opens = attribute(element, "aria-expanded") ?? attribute(element, "aria-haspopup")?.replace("false", "");
  const isBox = role === "region" || role === "menu" || (states.includes("scrollable") && role !== "clickable");
  return !!opens || isBox || role === "searchbox" || tagOf(element) === "summary";
}

/**
 * The titles over a box: its heading, and the first text of each box around it, unless that is in a twin of its row.
 * @param {Box} box
 */
function titlesOf(box) {
  const titles = box.heading ? textRunsOf(box.heading) : [];
  for (let inner = box, outer = box.parent; outer; inner = outer, outer = outer.parent) {
    const [first] = outer.children;
    const isTwin = first?.start === outer.start && first.tag === inner.tag && isRow(inner);
    if (outer.start < inner.start && !isTwin) titles.push(box.runs[outer.start]);
  }
  return joinRuns(titles);
}

/**
 * @param {Item[]} items Those with a ref and a box, in the order of their lines.
 * @param {Outline} outline
 * @param {boolean} onlySiteWide
 * @returns {Meaning[]} Without the controls that nothing tells apart.
 */
export function meaningsOf(items, outline, onlySiteWide) {
  const boxes = items.map((item) => /** @type {Box} */ (outline.boxes.get(item.element)));
  const controls = new Map(boxes.map((box, index) => [box, items[index]]));
  /** @type {(withLinks: boolean) => (box: Box) => string} */
  const textOutsideControls = (withLinks) => {
    /** @type {(box: Box) => string} */
    const textOf = memoized((box) => {
      let [text, at] = ["", box.start];
      for (const child of box.children) {
        const isControl = controls.has(child) && !(withLinks && child.role === "link");
        text += joinRuns(textRunsOf(box, at, child.start));
        if (!isControl && sizeOf(child) <= BIGGEST_ROW) text += textOf(child);
        at = child.end;
      }
      return text + joinRuns(textRunsOf(box, at));
    });
    return textOf;
  };
  const [plainTextOf, recordTextOf] = [textOutsideControls(false), textOutsideControls(true)];
  const wholeTextOf = memoized((/** @type {Box} */ box) => digest(joinRuns(textRunsOf(box))));
  const formPresetsOf = memoized((/** @type {HTMLFormElement} */ form) => presetsOf(form) && digest(presetsOf(form)));
  const isFormOfRecord = memoized(namesRecord);
  const identity = inherited(0, (element, outer) => {
    // Frameworks keep their state, such as "has unsaved edits", on the page's outer boxes.
    const wanted = /^(html|body|main|form)$/.test(tagOf(element)) ? /^(data-(.*-)?)?id(-value)?$/ : /^(id$|data-)/;
    const marks = attributesOf(element, (name) => wanted.test(name));
    return digest(`${outer} ${tagOf(element)} ${attribute(element, "aria-label")} ${marks}`);
  });

  // A control that each row repeats is told by its row.
  const looks = items.map(({ role, name }, index) => {
    const { parent, depth } = boxes[index];
    return `${role} ${depth} ${parent?.tag} ${name}`;
  });
  const lookCounts = countsOf(looks);
  const records = boxes.map((box, index) => {
    if (lookCounts.get(looks[index]) === 1) return null;
    const own = box.role === "link" ? recordTextOf(box) : "";
    const hasWords = (/** @type {Box} */ each) => /\p{L}{2}/u.test(recordTextOf(each).replace(own, ""));
    return closestBox(box.parent, (each) => sizeOf(each) > BIGGEST_ROW || hasWords(each));
  });
  const recordRows = new Set(records.filter((record) => record && isRow(record)));

  /** @type {(item: Item, box: Box, form: HTMLFormElement | null) => string | null} */
  const siteWideTargetOf = (item, box, form) => {
    const { element } = item;
    const furniture = furnitureOf(box);
    const isScripted = hasScript(element);
    const link = item.role !== "button" && tagOf(element) === "a" && targetOf(attribute(element, "href"));
    if (link && !isScripted && (furniture || !pressables.has(element))) return link;
    if (!isScripted && skipsToMain(element, outline)) return "main";
    // A header may be that of a record, and its menus those of the record.
    const header = closestBox(box, (each) => each.role === "banner");
    if (furniture && onlyShows(item)) return header ? withoutCounts(plainTextOf(header)) : "";
    const { type } = /** @type {HTMLInputElement} */ (element);
    if (!form || isScripted || (!furniture && hasScript(form))) return null;
    const action = targetOf(attribute(element, "formaction") ?? attribute(form, "action"));
    const isGet = /^get$/i.test(attribute(element, "formmethod") ?? attribute(form, "method") ?? "get");
    const isPlain = type !== "button" && (type === "submit" || isField(element));
    if (!action || (isPlain && isGet)) return action;
    if (isPlain && furniture) return `${action} ${wholeTextOf(furniture)}`;
    // The form names its target, so it is the same form when its page comes back with other text.
    if (isGet || !formPresetsOf(form) || !isFormOfRecord(form) || popupOf(box)) return null;
    return `${action} ${pageAddress()} ${box.heading && wholeTextOf(box.heading)}`;
  };

  const meanings = items.flatMap((item, index) => {
    const [{ element }, box, record] = [item, boxes[index], records[index]];
    const isListed = /^(button|input|select|textarea)$/.test(tagOf(element));
    const form = isListed ? /** @type {HTMLInputElement} */ (element).form : null;
    const target = record && sizeOf(record) > BIGGEST_ROW ? null : siteWideTargetOf(item, box, form);
    if (onlySiteWide && target === null) return [];
    const group = closestBox(box.parent, (each) => sizeOf(each) > sizeOf(box) || ROLES_OF_ROWS.has(each.role));
    const parts = [location.origin, item.role, item.name, record && wholeTextOf(record)];
    if (form) parts.push(formPresetsOf(form), attribute(form, "action"));
    const isSiteWide = target !== null;
    const row = isSiteWide ? null : closestBox(box, (each) => recordRows.has(each));
    if (isSiteWide) {
      const landmark = closestBox(box, (each) => FURNITURE_ROLES.has(each.role) || CONTENT_ROLES.has(each.role));
      const beside = group && sizeOf(group) <= SMALL_GROUP ? plainTextOf(group) : "";
      parts.push(target, landmark?.role ?? "", furnitureOf(box) ? withoutCounts(beside) : beside);
      parts.push(attributesOf(element, (name) => name !== "id" && name !== "href"));
    } else {
      parts.push(doc.URL, titlesOf(box), row && wholeTextOf(row), record && group && wholeTextOf(group));
      parts.push(identity.valueOf(flatParentOf(element)), attributesOf(element, () => true));
    }
    return { element, box, key: digest(parts.join("\0")), isSiteWide, row };
  });

  const keyCounts = countsOf(meanings.map(({ key }) => key));
  const twinsSeen = new Map();
  return meanings.filter((meaning) => {
    const { key, isSiteWide, box } = meaning;
    if (keyCounts.get(key) === 1) return true;
    // Links to one place are as good as each other, so their order may tell them apart.
    twinsSeen.set(key, (twinsSeen.get(key) ?? 0) + 1);
    if (twinsSeen.get(key) > 1) meaning.key = digest(`${key} ${twinsSeen.get(key)}`);
    return isSiteWide && box.role === "link";
  });
}

/** @param {unknown[]} values */
function countsOf(values) {
  /** @type {Map<unknown, number>} */
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}
