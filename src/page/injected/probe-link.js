// The agent's side of its link with the probe. Without a probe it misses listeners, closed roots and pending work.
import { closedRoots, doc, internalsAttributes, rootOf, shadowRoots } from "./dom.js";
import { noteRestyle } from "./mutations.js";
import { listenForPointing, listen, pointAt, receive, receiveNode, send, sendNode, wire } from "./wire.js";

/** Elements with a listener for a press or a click. @type {WeakSet<Element>} */
export const pressables = new WeakSet();
/** @type {{connected: boolean, ticking: boolean}} */
export const probe = { connected: false, ticking: false };
/** Whether the whole page has a listener for a press, as delegation and analytics add. */
export const pageListener = { exists: false };

/** @type {string[]} */
let awaited = [];
let expecting = false;

const { parse: parseUrl } = URL;
const rememberPressable = WeakSet.prototype.add.bind(pressables);
const rememberRoot = WeakMap.prototype.set.bind(closedRoots);

/** @param {ShadowRoot} root */
export function adoptClosedRoot(root) {
  rememberRoot(root.host, root);
  shadowRoots.wereMet = true;
  listenForPointing(root);
  noteRestyle(root.host);
}

/** @param {string} json */
function adoptInternals(json) {
  const attributes = Object.entries(JSON.parse(json)).filter(([, value]) => typeof value === "string");
  if (wire.pointedAt) (internalsAttributes.byElement ??= new WeakMap()).set(wire.pointedAt, new Map(attributes));
}

export function connectToProbe() {
  const node = (wire.node = doc.createComment(""));
  /** @type {Node} */
  let marker;
  receiveNode(node, "marker", (given) => (marker = given));
  receive("root", () => adoptClosedRoot(/** @type {ShadowRoot} */ (rootOf(marker))));
  receive("pressable", () => wire.pointedAt && rememberPressable(wire.pointedAt) && noteRestyle(wire.pointedAt));
  receive("open root", () => wire.pointedAt && noteRestyle(wire.pointedAt));
  receive("internals", adoptInternals);
  receive("page listens", () => (pageListener.exists = true));
  receive("ticking", () => (probe.ticking = true));
  receive("expecting", () => (expecting = true));
  receive("awaited", (url) => awaited.push(parseUrl(url, doc.baseURI)?.href ?? ""));
  receive("connected", () => (probe.connected = true));
  // Either script may come first.
  const offer = () => sendNode(window, `${KEY}wire`, node);
  listen(window, `${KEY}wire?`, offer);
  offer();
}

/** Has the probe report what it has seen since it was last asked. @param {"pressables" | "internals"} topic */
export function refreshFromProbe(topic) {
  listenForPointing(window);
  send(`${topic}?`);
}

export function scriptsAreTicking() {
  probe.ticking = false;
  send("ticking?");
  return probe.ticking;
}

/** Whether a timer or a request may yet change the page within that time. @param {number} withinMs */
export function scriptsAreWaiting(withinMs) {
  expecting = !probe.connected;
  send("expecting?", `${withinMs}`);
  return expecting;
}

/** The URLs of the requests, begun since then, whose answers a script is waiting for. @param {number} since */
export function awaitedRequests(since) {
  awaited = [];
  send("awaited?", `${since}`);
  return awaited.filter(Boolean);
}

/** @param {Element} element */
export function handToProbe(element) {
  send("listen for pointing");
  pointAt(element);
}
