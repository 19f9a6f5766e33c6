// Reports what only the page's world can see of its elements: click listeners, and closed shadow roots.
import { endListeners } from "./animations.js";
import { findDelegated, noteDelegator } from "./delegation.js";
import { doc, isConnected, tagOf, uncurry } from "../dom.js";
import { listenForPointing, pointAt, send, sendNode, wire } from "../wire.js";
import { deref, observe, observeSetter, weakGet, weakSet } from "./hook.js";
import { noteListener } from "./requests.js";

/** An element with listeners for more events than this is where a framework listens for all that is inside it. */
const MOST_LISTENERS = 24;
/** Elements that are still not in the document are forgotten, oldest first, past this many. */
const MOST_UNREPORTED = 20000;

/** @type {Record<string, boolean>} */
const PRESS_EVENTS = Object.assign(Object.create(null), {
  click: true,
  dblclick: true,
  contextmenu: true,
  mousedown: true,
  mouseup: true,
  pointerdown: true,
  pointerup: true,
});

const inherits = uncurry(Object.prototype.isPrototypeOf);
const elementPrototype = Element.prototype;
const append = uncurry(Node.prototype.appendChild);
const removeChild = uncurry(Node.prototype.removeChild);
/** @type {WeakMap<Element, number>} */
const listenerCounts = new WeakMap();
/** @type {WeakRef<Element>[]} */
let unreported = [];
/** @type {WeakMap<Element, boolean>} */
const delegatedTo = new WeakMap();
/** The document, or something as wide, listens for a press. */
let pageListens = false;

/** @param {Element} element */
function notePressable(element) {
  const tag = tagOf(element);
  if (tag === "button" || tag === "input" || tag === "body" || tag === "html") return;
  if (unreported.length >= 2 * MOST_UNREPORTED) {
    for (let i = 0; i < MOST_UNREPORTED; i++) unreported[i] = unreported[i + MOST_UNREPORTED];
    unreported.length = MOST_UNREPORTED;
  }
  unreported[unreported.length] = new WeakRef(element);
}

/** Points out each element that got a listener since the last time, if it is in the document by now. */
export function reportPressables() {
  if (pageListens) send("page listens");
  findDelegated((element) => {
    if (weakGet(delegatedTo, element)) return;
    weakSet(delegatedTo, element, true);
    notePressable(element);
  });
  const waiting = unreported;
  unreported = [];
  for (let i = 0; i < waiting.length; i++) {
    const element = deref(waiting[i]);
    if (!element || weakGet(listenerCounts, element) > MOST_LISTENERS) continue;
    if (!isConnected(element)) {
      unreported[unreported.length] = waiting[i];
      continue;
    }
    pointAt(element);
    send("pressable");
  }
}

/** @param {ShadowRoot} root */
function reportClosedRoot(root) {
  if (!wire.node) return;
  listenForPointing(root);
  // No event can carry a closed root. So the agent is sent a node, and asks for its root while it is in there.
  const marker = doc.createComment("");
  sendNode(wire.node, "marker", marker);
  append(root, marker);
  send("root");
  removeChild(root, marker);
}

/**
 * @param {any} target
 * @param {unknown} listener
 */
function notePressListener(target, listener) {
  const tag = inherits(elementPrototype, target) ? tagOf(target) : "";
  if (target === window || target === document || tag === "body" || tag === "html") pageListens = true;
  else if (!tag || tag === "button" || tag === "input" || tag === "a") return;
  noteDelegator(target, listener);
}

export function trackElements() {
  observe(EventTarget.prototype, "addEventListener", (target, args) => {
    if (args[0] === "transitionend" || args[0] === "animationend") endListeners.any = true;
    // Where the agent shares this world, its own listeners capture on the window.
    if (PRESS_EVENTS[args[0]] && args[1] && !(target === window && args[2]))
      notePressListener(target ?? window, args[1]);
    if (!inherits(elementPrototype, target)) return target && noteListener(target, args[0]);
    weakSet(listenerCounts, target, (weakGet(listenerCounts, target) ?? 0) + 1);
    if (PRESS_EVENTS[args[0]] && args[1]) notePressable(target);
  });
  observe(EventTarget.prototype, "removeEventListener", (target) => {
    const count = target && weakGet(listenerCounts, target);
    if (count) weakSet(listenerCounts, target, count - 1);
  });
  for (const { prototype } of [HTMLElement, SVGElement]) {
    for (const type of Object.keys(PRESS_EVENTS)) {
      observeSetter(prototype, `on${type}`, (element, handler) => {
        if (!handler) return;
        notePressable(element);
        notePressListener(element, handler);
      });
    }
  }
  observeSetter(Document.prototype, "onclick", (target, handler) => handler && notePressListener(target, handler));
  observe(Element.prototype, "attachShadow", (host, _, root) => {
    if (root.mode === "closed") return reportClosedRoot(root);
    // No mutation tells of a new root, and the agent expects one only on a custom element.
    if (!isConnected(host) || tagOf(host).indexOf("-") >= 0) return;
    pointAt(host);
    send("open root");
  });
}
