// How replies name an element.
import { attribute, closest, flatParentOf, isWithin, styleOf, tagOf, textContentOf } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { hintFor, hintState } from "./icon-hints.js";
import { nameOf } from "./names.js";
import { oneLine, quote, shorten } from "./outcome.js";
import { roleOf } from "./roles.js";
import { outlineAround, startIssuingRefs } from "./stale-refs.js";
import { visibleText } from "./text.js";
import { CONTROL_ROLES, isField } from "./states.js";

const LONGEST_DESCRIPTION = 60;

/** @param {Element} element */
const shortTextOf = (element) => shorten(oneLine(visibleText(element).body), LONGEST_DESCRIPTION);

/** Like `shortTextOf`, but a hidden element has its text too. @param {Element} element */
const captionOf = (element) =>
  shortTextOf(element) || (isDrawn(element) ? "" : shorten(oneLine(textContentOf(element)), LONGEST_DESCRIPTION));

/** @param {Element} element */
export function describeElement(element) {
  const role = roleOf(element);
  const id = oneLine(attribute(element, "id") ?? "");
  const firstClass = oneLine(attribute(element, "class") ?? "").split(" ")[0];
  const markup = shorten(tagOf(element) + (id ? `#${id}` : firstClass && `.${firstClass}`), LONGEST_DESCRIPTION);
  const name = shorten(nameOf(element, role), LONGEST_DESCRIPTION) || (isField(element) ? "" : captionOf(element));
  const hint = !name && !isField(element) && CONTROL_ROLES.has(role) && hintFor(element);
  if (hint) return `${role} [${hintState(hint)}]`;
  return name ? `${role || markup} ${quote(name)}` : role ? `${role} (${markup})` : markup;
}

/**
 * Several matches: each with a ref, and the text around it that tells it from the others.
 * @param {Element[]} elements
 * @param {boolean} [areAlike] Otherwise only those that read the same get that text.
 */
export function describeCandidates(elements, areAlike = true) {
  const names = elements.map(describeElement);
  const refFor = startIssuingRefs(() => outlineAround(...elements));
  return elements.map((element, at) => {
    const own = shortTextOf(element);
    const parent = flatParentOf(element);
    const hasTwin = areAlike || names.indexOf(names[at]) !== names.lastIndexOf(names[at]);
    const around = hasTwin && parent && closest(parent, (each) => shortTextOf(each) !== own);
    return `${names[at]} [ref=${refFor(element)}]${around ? ` in ${quote(shortTextOf(around))}` : ""}`;
  });
}

/**
 * The whole overlay that a covering element is part of.
 * @param {Element} cover
 * @param {Element} covered
 */
export function describeCover(cover, covered) {
  const overlay = closest(cover, (each) => /^(fixed|sticky|absolute)$/.test(styleOf(each).position));
  return describeElement(overlay && !isWithin(covered, overlay) ? overlay : cover);
}
