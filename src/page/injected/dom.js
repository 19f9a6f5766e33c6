// DOM reads that a page can't tamper with. A form's fields and a document's named elements clobber the real properties
// (`<input name="children">`), so these go through accessors taken from the prototypes before the page ran.

/**
 * @param {Function} method
 * @returns {(receiver: any, ...rest: any[]) => any}
 */
export const uncurry = (method) => Function.prototype.call.bind(method);

/**
 * @param {{prototype: object}} type
 * @param {string} property
 * @returns {(receiver: any) => any}
 */
export const getterOf = (type, property) =>
  uncurry(/** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, property)?.get));

/** A set from a list of words. @param {string} words */
export const setOf = (words) => new Set(words.split(/\s+/));

export const ELEMENT = 1;
export const TEXT = 3;

/** @type {(node: Node) => number} */
export const typeOf = getterOf(Node, "nodeType");
/** @type {(element: Element) => string} */
export const tagOf = getterOf(Element, "localName");
/** @type {(element: Element, name: string) => string | null} */
export const writtenAttribute = uncurry(Element.prototype.getAttribute);
/** @type {(element: Element) => string[]} */
const writtenAttributeNames = uncurry(Element.prototype.getAttributeNames);
/** @type {(element: Element, selector: string) => boolean} */
export const matches = uncurry(Element.prototype.matches);
export const checkVisibility = uncurry(Element.prototype.checkVisibility);
/** @type {(node: Node) => boolean} */
export const isConnected = getterOf(Node, "isConnected");
/** @type {(node: Node) => Document | ShadowRoot} */
export const rootOf = uncurry(Node.prototype.getRootNode);
/** @type {(node: Node) => Node | null} */
export const parentOf = getterOf(Node, "parentNode");
/** @type {(node: Node) => Node | null} */
export const firstChildOf = getterOf(Node, "firstChild");
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = getterOf(Node, "nextSibling");
/** @type {(node: Node) => string} */
export const textContentOf = getterOf(Node, "textContent");
/** @type {(element: Element, pseudo?: string) => CSSStyleDeclaration} */
export const styleOf = window.getComputedStyle.bind(window);

/**
 * What custom elements set through `ElementInternals`, as attributes. Most documents have none.
 * @type {{byElement: WeakMap<Element, Map<string, string>> | null}}
 */
export const internalsAttributes = { byElement: null };

/**
 * @param {Element} element
 * @param {string} name
 */
export const attribute = (element, name) =>
  writtenAttribute(element, name) ?? internalsAttributes.byElement?.get(element)?.get(name) ?? null;

/** @param {Element} element */
export function attributeNames(element) {
  const more = internalsAttributes.byElement?.get(element);
  return more ? [...writtenAttributeNames(element), ...more.keys()] : writtenAttributeNames(element);
}

const openRootOf = getterOf(Element, "shadowRoot");
const openSlotOf = getterOf(Element, "assignedSlot");
const findInDocument = uncurry(Document.prototype.getElementById);

const bind = uncurry(Function.prototype.bind);
const { get: getInherited, getOwnPropertyDescriptor: ownProperty, getPrototypeOf } = Reflect;

/**
 * A view of a node in which no named element hides a property.
 * @template {Node} T
 * @param {() => T} current
 */
function viewOf(current) {
  const get = (/** @type {unknown} */ _, /** @type {string} */ key) => {
    const node = current();
    const value = getInherited(/** @type {object} */ (getPrototypeOf(node)), key, node);
    return typeof value === "function" ? bind(value, node) : value;
  };
  return /** @type {T} */ (new Proxy({}, { get }));
}

/**
 * @template {Element} T
 * @param {T} element
 */
export const unclobbered = (element) => (tagOf(element) === "form" ? viewOf(() => element) : element);

/** Not fixed at the start: the first blank document of a frame or popup leaves its window and scripts to the next. */
export const doc = viewOf(() => document);

/** A page's `var scrollY` replaces the window's own. */
export const viewport = /** @type {Window} */ ({});
for (const key of ["innerWidth", "innerHeight", "scrollX", "scrollY", "devicePixelRatio"]) {
  const get = ownProperty(window, key)?.get?.bind(window) ?? (() => getInherited(window, key));
  Object.defineProperty(viewport, key, { get });
}

/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

/**
 * @param {Node} node
 * @returns {node is Element}
 */
export const isElement = (node) => typeOf(node) === ELEMENT;

/** Whether any walk of this document has met a shadow root. A snapshot and a search both begin with one. */
export const shadowRoots = { wereMet: false };

/**
 * @param {Element} element
 * @returns {ShadowRoot | undefined}
 */
export function shadowRootOf(element) {
  const root = openRootOf(element) ?? closedRoots.get(element);
  if (root) shadowRoots.wereMet = true;
  return root;
}

/**
 * The element with that id in the same tree as `from`.
 * @param {Node} from
 * @param {string} id
 * @returns {Element | null}
 */
export function elementById(from, id) {
  const root = rootOf(from);
  return root === document ? findInDocument(root, id) : (root.getElementById?.(id) ?? null);
}

/**
 * @param {Node} parent
 * @returns {Node[]}
 */
export function childrenOf(parent) {
  const children = [];
  for (let child = firstChildOf(parent); child; child = nextSiblingOf(child)) children.push(child);
  return children;
}

/**
 * A replacer for JSON. Half a surrogate pair would be written as an escape that the server's parser refuses.
 * @param {string} _
 * @param {unknown} value
 */
export const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/** What we have put in the page, and no selector is to find. @type {Set<Element>} */
export const ownElements = new Set();

/**
 * What a comparison reads in the place of a node: nothing if it is ignored, or a placeholder. Empty at other times.
 * @type {Map<Node, Node[]>}
 */
export const standIns = new Map();

/**
 * The children as they are drawn: a host shows its shadow root, and a slot what is assigned to it.
 * @param {Element} element
 * @param {string} [tag]
 * @returns {Node[]}
 */
export function flatChildrenOf(element, tag = tagOf(element)) {
  const assigned = tag === "slot" ? /** @type {HTMLSlotElement} */ (element).assignedNodes?.() : undefined;
  const children = assigned?.length ? [...assigned] : childrenOf(shadowRootOf(element) ?? element);
  return standIns.size ? children.flatMap((child) => standIns.get(child) ?? [child]) : children;
}

/**
 * The parent as it is drawn.
 * @param {Node} node
 * @returns {Element | null}
 */
export function flatParentOf(node) {
  const parent = parentOf(node);
  if (!parent || parent === document) return null;
  if (!isElement(parent)) return /** @type {ShadowRoot} */ (parent).host ?? null;
  const root = shadowRootOf(parent);
  if (!root) return parent;
  // A closed root hides `assignedSlot`, so its slots are asked instead.
  const slot = isElement(node) ? openSlotOf(node) : null;
  return slot ?? [...root.querySelectorAll("slot")].find((each) => each.assignedNodes().includes(node)) ?? parent;
}

/**
 * @template {object} K
 * @template T
 * @param {(key: K) => T} compute
 * @returns {(key: K) => T}
 */
export function memoized(compute) {
  const known = new WeakMap();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

/**
 * Gives each element a value that follows from its parent's, and remembers it until `forget`.
 * @template T
 * @param {T} atTop
 * @param {(element: Element, outer: T) => T} derive
 */
export function inherited(atTop, derive) {
  /** @type {Map<Element, T>} */
  const known = new Map();
  const valueOf = (/** @type {Element | null} */ each) => {
    const unknown = [];
    for (; each && !known.has(each); each = flatParentOf(each)) unknown.push(each);
    let value = (each && known.get(each)) ?? atTop;
    for (const inner of unknown.reverse()) known.set(inner, (value = derive(inner, value)));
    return value;
  };
  return { valueOf, forget: () => known.clear() };
}

/**
 * The nearest of `node` and its drawn ancestors that passes `test`.
 * @param {Node} node
 * @param {(element: Element) => unknown} test
 * @returns {Element | null}
 */
export function closest(node, test) {
  let element = isElement(node) ? node : flatParentOf(node);
  while (element && !test(element)) element = flatParentOf(element);
  return element;
}

/**
 * @param {Node} node
 * @param {Element} ancestor
 */
export const isWithin = (node, ancestor) => !!closest(node, (each) => each === ancestor);
