// Drops files on a page. The browser reads them into an input that the page never sees, and drag events carry them on.
import { isControl } from "./aim.js";
import { closest, doc, styleOf, tagOf } from "./dom.js";
import { beginOutsideDrag, dragOnto, finishDrag } from "./drag.js";
import { elementAt } from "./drawn.js";
import { listensForPress } from "./layers.js";
import { notYet } from "./outcome.js";
import { roleOf } from "./roles.js";
import { receive, send } from "./wire.js";

/** @type {HTMLInputElement | null} */
let carrierInput = null;
/** What the probe has seen the page do with the files. */
const dropWatch = { isRead: false, effect: "" };

export const fileCarrier = () =>
  (carrierInput = Object.assign(doc.createElement("input"), { type: "file", multiple: true }));

export function listenForDrops() {
  receive("files read", () => (dropWatch.isRead = true));
  receive("drop effect", (effect) => (dropWatch.effect = effect));
}

/**
 * A page can reach dragged files only during the events, so the probe serves and watches them only then.
 * @param {() => boolean} fireEvents
 */
function withFilesDragged(fireEvents) {
  send("files dragged");
  try {
    return fireEvents();
  } finally {
    send("files gone");
  }
}

/**
 * Whether it is there to be pressed, so that a file chooser is likelier than a drop zone.
 * @param {Element} element
 */
export const isButtonLike = (element) =>
  !!closest(element, (each) => isControl(each) && /^(button|link|menuitem)$/.test(roleOf(each)));

/**
 * How the page answers files that are dragged onto an element.
 * @param {Element | null} hit
 * @param {Point} point
 */
function offerFiles(hit, point) {
  if (!hit) return { accepts: false, manner: "" };
  dropWatch.effect = "";
  const { enter, over } = dragOnto(hit, point);
  // Browsers let files be dropped on what is editable, whether or not the page asks for that.
  const isEditable = tagOf(hit) === "textarea" || /** @type {HTMLElement} */ (hit).isContentEditable === true;
  return { accepts: (over || isEditable) && dropWatch.effect !== "none", manner: `${enter} ${dropWatch.effect}` };
}

/**
 * Brings the files over a point of the element.
 * @param {Element} element
 * @param {{point: Point, count: number, wasClicked: boolean}} params
 * @returns {boolean} False if a drop would not be the element's own, and so is not to be made.
 */
export function dragFilesOver(element, { point, count, wasClicked }) {
  if (carrierInput?.files?.length !== count) throw notYet("the browser has not read the files");
  const data = new DataTransfer();
  for (const file of carrierInput.files) data.items.add(file);
  carrierInput = null;
  beginOutsideDrag(data);
  // Some pages take a drop anywhere, for another purpose than a button's. A zone answers otherwise than its page.
  const mayOpenChooser = !wasClicked && (listensForPress(element) || styleOf(element).cursor === "pointer");
  return withFilesDragged(() => {
    const anywhere = (mayOpenChooser || isButtonLike(element)) && offerFiles(doc.body, point);
    const here = offerFiles(elementAt(point.x, point.y), point);
    const isOwn = !anywhere || !anywhere.accepts || anywhere.manner !== here.manner;
    if (!isOwn) finishDrag(point, false);
    return isOwn;
  });
}

/**
 * Drops on what is at the point by now: the page may have put a layer there for that.
 * @param {{point: Point}} params
 * @returns {boolean} Whether the page read the files. Many cancel every drop, only to keep the browser from opening it.
 */
export const dropFiles = ({ point }) =>
  withFilesDragged(() => {
    const { accepts } = offerFiles(elementAt(point.x, point.y), point);
    dropWatch.isRead = false;
    finishDrag(point, accepts);
    return accepts && dropWatch.isRead;
  });
