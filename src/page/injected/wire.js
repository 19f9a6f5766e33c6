// How the agent (in the isolated world) and the probe (in the page's world) talk. Worlds share only the DOM, so
// messages are events on a detached node that nobody else holds. Events are synchronous: a reply is in on return.
import { getterOf, uncurry } from "./dom.js";

/** @type {(target: EventTarget, type: string, listener: (event: any) => void, options?: boolean | AddEventListenerOptions) => void} */
export const listen = uncurry(EventTarget.prototype.addEventListener);
/** @type {(target: EventTarget, event: Event) => boolean} */
export const dispatch = uncurry(EventTarget.prototype.dispatchEvent);
/** @type {(event: Event) => Node[]} */
export const pathOf = uncurry(Event.prototype.composedPath);
const detailOf = getterOf(CustomEvent, "detail");
const relatedTargetOf = getterOf(FocusEvent, "relatedTarget");

/** @type {{node: Node | null, pointedAt: Element | null}} */
export const wire = { node: null, pointedAt: null };

/**
 * @param {string} topic
 * @param {string} [text]
 */
export function send(topic, text = "") {
  if (wire.node) dispatch(wire.node, new CustomEvent(topic, { detail: text }));
}

/**
 * @param {string} topic
 * @param {(text: string) => void} handler
 */
export function receive(topic, handler) {
  if (wire.node) listen(wire.node, topic, (event) => handler(detailOf(event)));
}

/**
 * Hands a detached node to the other world.
 * @param {EventTarget} through
 * @param {string} topic
 * @param {Node} node
 */
export function sendNode(through, topic, node) {
  dispatch(through, new FocusEvent(topic, { relatedTarget: node }));
}

/**
 * @param {EventTarget} through
 * @param {string} topic
 * @param {(node: Node) => void} handler
 */
export function receiveNode(through, topic, handler) {
  listen(through, topic, (event) => handler(relatedTargetOf(event)));
}

/** @param {Event} event */
const notePointedAt = (event) => void (wire.pointedAt = /** @type {Element} */ (pathOf(event)[0]));

/**
 * Lets `pointAt` be heard in `scope`: the window, or a closed root, whose inside the window can't see.
 * @param {EventTarget} scope
 */
export const listenForPointing = (scope) => listen(scope, `${KEY}point`, notePointedAt, true);

/**
 * Makes a connected element the other world's `wire.pointedAt`, which is heard last by its innermost root.
 * @param {Element} element
 */
export const pointAt = (element) => dispatch(element, new CustomEvent(`${KEY}point`, { composed: true }));
