// A hint at what a control with no name does, from its tooltip, its icon or its test id.
import {
  attribute,
  childrenOf,
  elementById,
  flatChildrenOf,
  flatParentOf,
  isElement,
  matches,
  setOf,
  styleOf,
  tagOf,
  textContentOf,
} from "./dom.js";
import { isLigature, withoutPrivateUse } from "./glyphs.js";
import { textItem } from "./items.js";
import { labelsOf } from "./names.js";
import { oneLine, quote, shorten } from "./outcome.js";
import { CELL_ROLES } from "./spans.js";
import { CONTROL_ROLES, isField, typeOfInput } from "./states.js";

const LONGEST_HINT = 50;
const MOST_HINT_WORDS = 4;
const LONGEST_IDENTIFIER = 100;
/** How many of a control's elements are looked at. */
const MOST_HINT_PARTS = 12;

/** With a ref and nothing to read, these stand for a button. */
const PRESSED_PLACE_ROLES = setOf("cell columnheader gridcell img listitem menu");

/** A tick in one of these tells that it is chosen or done. In a button outside a menu, it pictures the name. */
const TICKED_ROLES = setOf("listitem menuitem option treeitem");
const TICK = /(^|[ _])(check(mark)?|done|tick|radio_button)([ _]|$)/;

/** Tooltip libraries move `title` to one of these, or take their text from it. */
const TOOLTIP_ATTRIBUTES = setOf(`aria-label title alt aria-description data-tooltip-content data-tippy-content
  data-bs-original-title data-bs-title data-original-title data-title data-tooltip data-tip data-hint data-balloon
  data-content mattooltip ngbtooltip ptooltip nztooltiptitle uib-tooltip uk-tooltip tooltip`);
const ICON_ATTRIBUTES = setOf(`data-icon data-icon-name data-lucide data-feather data-mat-icon-name icon icon-name
  svgicon fonticon uk-icon`);
const TEST_ID_ATTRIBUTES = setOf(`data-testid data-test-id data-test data-test-subj data-cy data-qa data-automation-id
  data-component-id`);
const COMMAND_ATTRIBUTES = setOf("data-command data-cmd data-action data-bs-dismiss data-dismiss data-bs-slide");

/** The prefix of an icon set, then the icon: `fa-trash`, `octicon-gear`, `i-mdi-home`, `icon-[mdi--home]`. */
const ICON_CLASS = new RegExp(
  "^(?:(?:fa|bi|mdi|ti|ri|pi|ph(?!-no-capture)|bx[sl]?|la|lni|uil|gg|ci[lbf]|zmdi|typcn|oi|fe|fi-[a-z]{2}" +
    "|ion(?:-md|-ios)?|lucide|feather|k-i|i-[a-z]+)[-:]|icon-\\[.+--" +
    "|(?:.*[-_])?(?:[a-z]*icons?|ico)(?:-tabler)?[-_]+)([\\w-]+)\\]?$",
);
/** `trash-icon`, `jp-CloseIcon`. Such a class may as well name the icon's place, so it comes after the others. */
const CLASS_ENDING_IN_ICON = /([a-zA-Z]+)(?:-icon|_icon|Icon)(?:_|$)/;
/** These tell how an icon is drawn, and not what it shows. */
const STYLE_WORDS = setOf(`icon icons ico svg img image btn button ic symbol glyph sprite solid regular light thin
  duotone brands sharp outline outlined filled fill line round rounded twotone baseline alt alternate fw lg md sm xs xl
  xxl px dp spin pulse fixed inverse inverted white black gray grey dark red green blue primary secondary default mini
  tiny small medium large big huge size only wrapper wrap container holder root inner inline base active disabled
  hover clickable tabler fitted circular bordered ui fa mdi bi octicon material symbols font color with has no`);
/** As the whole of an icon's name, these do tell what it shows. */
const PICTURED_STYLE = /^(image|font|fill)$/;
/** The class that a library gives each of its icons begins with the library's name. */
const LIBRARY_NAME = /^(..|mui.*|mat|arco|chakra|eui|semi|slds|van)$/;
/** As the whole of a class's meaning, these tell where the icon stands. */
const PLACE_WORDS = /^(left|right|start|end|before|after|top|bottom|leading|trailing|prefix|suffix|text|label|item)$/;
/** Any class or id may hold one of these, which are worth telling whatever stands around them. */
const ACTION_WORDS = setOf(`add attach back bold calendar cancel clear close collapse collapser copy delete dismiss
  download edit expand favorite filter forward fullscreen hamburger help italic like logout maximize menu minimize more
  mute next pause play prev previous print redo refresh reload remove reply reset resize save search send settings share
  sort submit switcher toggle toggler trash underline undo upload zoom`);

/**
 * The words of an identifier, less its hashes and numbers.
 * @param {string} identifier
 */
function wordsOfIdentifier(identifier) {
  const isHash = (/** @type {string} */ part) =>
    /[a-z]/.test(part) && /\d[a-z]+\d|[a-z]\d+[a-z]|^\d+[a-z]{3}|([A-Z][a-z]?){3}[A-Z]/.test(part);
  return identifier
    .slice(0, LONGEST_IDENTIFIER)
    .split(/[^\p{L}\d]+/u)
    .filter((part) => !isHash(part) && !/\d.*[A-Z].*\d|\d[A-Z]{2}|^[a-f\d]{8,}$/.test(part))
    .flatMap((part) =>
      part
        .replace(/([a-z\d])([A-Z])/g, "$1 $2")
        .toLowerCase()
        .split(" "),
    )
    .map((word) => (/^h[1-6]$/.test(word) ? word : word.replace(/^\d.*|\d+$/, "")))
    .filter((word) => (word.length > 1 || word === "x") && word.length < 20 && !/^[b-df-hj-np-tv-xz]{5}/.test(word));
}

/** @param {string | null | undefined} identifier */
function meaningOf(identifier) {
  const words = wordsOfIdentifier(identifier ?? "").filter((word) => !STYLE_WORDS.has(word));
  return words.slice(-MOST_HINT_WORDS).join(" ");
}

/** @param {string} [name] */
const meaningOfIcon = (name = "") => (PICTURED_STYLE.test(name) ? name : meaningOf(name));

/**
 * The first thing that `read` makes of one of the candidates.
 * @template T
 * @param {Iterable<T>} candidates
 * @param {(candidate: T) => string | null | undefined | false} read
 */
function firstTold(candidates, read) {
  for (const candidate of candidates) {
    const told = read(candidate);
    if (told) return told;
  }
  return "";
}

/** @type {(element: Element) => string[]} */
const classListOf = (element) =>
  (attribute(element, "class")?.match(/\S+/g) ?? []).filter((name) => name.length <= LONGEST_IDENTIFIER);

/** @param {string | null | undefined} text */
function asTooltip(text) {
  const line = oneLine(withoutPrivateUse(text ?? ""));
  // Some libraries keep a switch, a place, markup or their options in the same attributes.
  return /\p{L}/u.test(line) && !/^(true|false|tooltip|top|bottom|left|right)$|^[{<#]/.test(line) ? line : "";
}

/** @param {Element} element */
function tooltipOf(element) {
  if (tagOf(element) === "title") return asTooltip(textContentOf(element));
  const described = elementById(element, attribute(element, "aria-describedby") ?? "");
  return (
    firstTold(TOOLTIP_ATTRIBUTES, (name) => asTooltip(attribute(element, name))) ||
    (described && attribute(described, "role") === "tooltip" ? asTooltip(textContentOf(described)) : "")
  );
}

/** @param {Element} element */
function ligatureOf(element) {
  const text = textContentOf(element);
  if (isLigature(text, element)) return text.trim().length > 1 ? text.trim() : "";
  return firstTold(element instanceof SVGElement ? [] : ["::before", "::after"], (pseudo) => {
    const style = styleOf(element, pseudo);
    const word = /^"(.{2,})"$/.exec(style.content)?.[1];
    return word && isLigature(word, element, style) && word;
  });
}

/** @param {string} url */
function meaningOfFile(url) {
  if (/^(data|blob):/.test(url)) return "";
  const [, path, fragment] = /** @type {string[]} */ (/^([^?#]*)[^#]*#?(.*)/s.exec(url));
  const file = path.slice(path.lastIndexOf("/") + 1).slice(0, LONGEST_IDENTIFIER);
  // A bundler puts its hash between the name and the extension.
  const name = file.includes(".") ? file.replace(/(-(?=\w*[A-Z\d])\w{8})?[.@].*/, "") : "";
  return (
    meaningOf(fragment) || (/sprite|^(blank|spacer|pixel)$/i.test(name) ? "" : meaningOf(name.replace(/%../g, " ")))
  );
}

/** @param {Element} element */
function declaredIconOf(element) {
  const tag = tagOf(element);
  if (tag === "use") return meaningOfFile(attribute(element, "href") ?? attribute(element, "xlink:href") ?? "");
  const testId = attribute(element, "data-testid");
  const name =
    firstTold(ICON_ATTRIBUTES, (each) => attribute(element, each)) ||
    (/-icon(-button)?$/.test(tag) && attribute(element, "name")) ||
    (tag === "svg" && testId?.endsWith("Icon") && testId);
  // What comes before a colon names the set.
  return name ? meaningOfIcon(name.replace(/^[\w-]+:/, "")) : "";
}

/** @param {Element} element */
function iconClassOf(element) {
  const classes = classListOf(element);
  const prefixed = firstTold(classes, (name) => {
    const meaning =
      !/^fa-(rotate-\d|flip|pull|stack|beat|fade|border)/.test(name) && meaningOfIcon(ICON_CLASS.exec(name)?.[1]);
    return meaning && !PLACE_WORDS.test(meaning) && meaning;
  });
  // Semantic UI spells an icon out: `trash alternate icon`.
  const isSpelt = tagOf(element) === "i" && classes.includes("icon");
  return prefixed || (isSpelt ? meaningOf(classes.filter((name) => /^[a-z]+$/.test(name)).join(" ")) : "");
}

/** @param {Element} element */
function pictureFileOf(element) {
  const source = attribute(element, "src");
  if (source) return meaningOfFile(source);
  return firstTold([undefined, "::before", "::after"], (pseudo) => {
    const { backgroundImage, maskImage, content } = styleOf(element, pseudo);
    return meaningOfFile(/url\("(.*?)"\)/.exec(`${maskImage} ${backgroundImage} ${content}`)?.[1] ?? "");
  });
}

/** @param {Element} element */
const testIdOf = (element) => firstTold(TEST_ID_ATTRIBUTES, (name) => meaningOf(attribute(element, name)));

/** @param {Element} element */
const commandOf = (element) =>
  firstTold(COMMAND_ATTRIBUTES, (name) => {
    const value = attribute(element, name);
    return value !== null && (name.endsWith("dismiss") ? "close" : meaningOf(value.replace(/.*[#:]/s, "")));
  });

/**
 * What a box to tick stands for, or that a plain element is drawn as one.
 * @param {Element} control
 */
function toggleOf(control) {
  if (/^(checkbox|radio)$/.test(typeOfInput(control)))
    return meaningOf(attribute(control, "value")?.replace(/^(on|true)$/i, "")) || meaningOf(attribute(control, "name"));
  const classes = attribute(control, "role") ? [] : classListOf(control);
  const kind = firstTold(classes, (name) => /(?:^|[-_])(checkbox|radio|switch)$/i.exec(name)?.[1].toLowerCase());
  const state = firstTold(classes, (name) => /(?:^|[-_])(checked|indeterminate)$/.exec(name)?.[1]);
  return kind && `${state} ${kind}`.trim();
}

/** @param {Element} element */
function actionWordsOf(element) {
  const names = [...classListOf(element), attribute(element, "id") ?? ""];
  return firstTold(names, (name) => {
    // Utility classes, such as `resize-none` and `hover:underline`, tell nothing.
    if (/[:[]|-(none|both)$|^(no-)?(underline|italic|filter|resize)$|(font|fw|text|fst)-/.test(name)) return "";
    const words = wordsOfIdentifier(name);
    const actions = words.filter(
      (word, at) => ACTION_WORDS.has(word) || (words[at - 1] === "zoom" && /^(in|out)$/.test(word)),
    );
    return [...new Set(actions)].join(" ");
  });
}

/** @param {Element} element */
const iconPlaceOf = (element) =>
  firstTold(classListOf(element), (name) => {
    const meaning = meaningOf(CLASS_ENDING_IN_ICON.exec(name)?.[1]);
    return !PLACE_WORDS.test(meaning) && !LIBRARY_NAME.test(meaning) && meaning;
  });

/**
 * The elements that make up a control, the outermost first.
 * @param {Element} control
 */
function partsOfControl(control) {
  const drawn = [control, ...(isField(control) ? labelsOf(control) : [])];
  const hidden = [];
  for (const part of drawn) {
    for (const child of isField(part) ? [] : flatChildrenOf(part)) {
      if (drawn.length >= MOST_HINT_PARTS) break;
      if (!isElement(child) || child === control || /^(path|style|script|template|defs|desc)$/.test(tagOf(child)))
        continue;
      const { display, visibility } = styleOf(child);
      if (tagOf(child) === "title" || (display !== "none" && visibility === "visible")) drawn.push(child);
      else hidden.push(child);
    }
  }
  return { drawn, hidden };
}

/** @param {Element[]} parts */
const iconAmong = (parts) =>
  firstTold(parts, ligatureOf) || firstTold(parts, declaredIconOf) || firstTold(parts.toReversed(), iconClassOf);

/**
 * @param {Element} control
 * @returns {string} Empty if the page offers nothing.
 */
export function hintFor(control) {
  const { drawn, hidden } = partsOfControl(control);
  const parent = flatParentOf(control);
  const isContent = (/** @type {Node} */ node) => isElement(node) || /\S/.test(node.nodeValue ?? "");
  // A tooltip is often set on a wrapper, since a disabled control hears no pointer.
  const wrapper = parent && !parent.childNodes[3] && childrenOf(parent).filter(isContent).length === 1 ? [parent] : [];
  const takesText = isField(control) && !/^(checkbox|radio|button|submit|image)$/.test(typeOfInput(control));
  const hint = takesText
    ? tooltipOf(control) || testIdOf(control) || meaningOf(attribute(control, "name"))
    : firstTold([...drawn, ...wrapper], tooltipOf) ||
      iconAmong(drawn) ||
      // A narrow layout hides the words beside an icon.
      firstTold(hidden, (part) => textContentOf(part).length <= LONGEST_HINT && asTooltip(textContentOf(part))) ||
      firstTold(drawn, pictureFileOf) ||
      // The radio buttons of a group may share all else.
      (typeOfInput(control) === "radio" && toggleOf(control)) ||
      firstTold(drawn, testIdOf) ||
      commandOf(control) ||
      toggleOf(control) ||
      firstTold(drawn, actionWordsOf) ||
      firstTold(drawn, iconPlaceOf) ||
      (styleOf(control).cursor.endsWith("-resize") ? "resize" : "");
  return shorten(hint, LONGEST_HINT);
}

/** @param {string} hint */
export const hintState = (hint) => `hint=${quote(hint)}`;

/**
 * Gives a finished item its hint, if it is a control that no word describes.
 * @param {Item} item
 */
export function addHint(item) {
  const { element, role, name, text } = item;
  if (
    !item.ref ||
    !(item.clickable || CONTROL_ROLES.has(role) || PRESSED_PLACE_ROLES.has(role)) ||
    /\p{L}/u.test(name ?? "")
  )
    return;
  if (item.controls || /\p{L}/u.test(text) || item.states.some((state) => /^(placeholder|hint)=/.test(state))) return;
  // A number may be all that there is to say, as in a calendar. Beside an icon, it counts something.
  const hint = /\p{N}/u.test(name || text) ? iconAmong(partsOfControl(element).drawn) : hintFor(element);
  if (hint) item.states.push(hintState(shorten(hint, LONGEST_HINT)));
}

/**
 * A cell that shows only an icon, such as a tick, would read as empty.
 * @param {Item} item Its content is all in.
 */
export function hintAtIconCell(item) {
  if (item.children.length || item.ref || !CELL_ROLES.has(item.role) || !item.element.firstElementChild) return;
  const hint = iconAmong(partsOfControl(item.element).drawn.slice(1));
  if (!hint) return;
  item.text = `[${hintState(shorten(hint, LONGEST_HINT))}]`;
  item.children.push(textItem(item.element, item.text));
}

/**
 * Many lists tell what is chosen only by a tick.
 * @param {Rendering} rendering Of an element that is shown.
 * @param {Item} item The nearest around it.
 */
export function hintAtTick(rendering, item) {
  const { element, tag } = rendering;
  const isItem = item.clickable || TICKED_ROLES.has(item.role);
  if (!isItem && item.role !== "link" && item.role !== "button") return;
  if (tag !== "svg" && tag !== "i" && !/icon|symbols|check/.test(attribute(element, "class") ?? "")) return;
  if (!isItem && !item.element.closest("[role=listbox], [role=menu]")) return;
  const hint = iconAmong([element]);
  if (!TICK.test(hint) || matches(item.element, "[aria-checked], [aria-selected=true]")) return;
  // An item that is not chosen often has a transparent tick.
  for (let each = rendering; each.parent && each.element !== item.element; each = each.parent)
    if (each.style.opacity === "0") return;
  if (!item.states.some((state) => state.startsWith("hint="))) item.states.push(hintState(shorten(hint, LONGEST_HINT)));
}
