// Where the agent shares the page's world, the page may have replaced any builtin. For the length of each call the
// originals are put back, so the rest of the agent is ordinary code and the page never notices.
import { setOwnWork } from "./own-work.js";

const { defineProperty: define, deleteProperty: undefine, getOwnPropertyDescriptor: describe, ownKeys } = Reflect;

/** @typedef {{owner: any, key: PropertyKey, property: PropertyDescriptor | undefined}} Builtin */

/** @returns {Builtin[]} */
function listBuiltins() {
  const types = [Object, Array, String, Number, RegExp, Function, Map, Set, WeakMap, WeakSet, WeakRef];
  const domTypes = [Node, Element, HTMLElement, Document, DocumentFragment, Event, NodeList];
  const prototypes = [...types, ...domTypes].map((type) => type.prototype);
  /** @type {Builtin[]} */
  const found = [];
  for (const owner of [JSON, Math, Date, Object, Array, String, Number, ...prototypes]) {
    for (const key of ownKeys(owner)) {
      const property = describe(owner, key);
      if (typeof property?.value === "function") found.push({ owner, key, property });
    }
  }
  for (const { prototype } of [Object, Array, String])
    found.push({ owner: prototype, key: "toJSON", property: undefined });
  return found;
}

const builtins = SHARED_WORLD ? listBuiltins() : [];
/** The page's versions of the builtins that are swapped out now. @type {Builtin[]} */
let pageVersions = [];

/** @param {Builtin[]} list */
function install(list) {
  /** @type {Builtin[]} */
  const replaced = [];
  for (let i = 0; i < list.length; i++) {
    const { owner, key, property } = list[i];
    if (property && !("get" in property) && owner[key] === property.value) continue;
    replaced[replaced.length] = { owner, key, property: describe(owner, key) };
    if (property) define(owner, key, property);
    else undefine(owner, key);
  }
  return replaced;
}

/**
 * @template T
 * @param {() => T} work
 */
export function withPristineBuiltins(work) {
  const wasOurs = setOwnWork(true);
  const outer = pageVersions;
  pageVersions = install(builtins);
  try {
    return work();
  } finally {
    install(pageVersions);
    pageVersions = outer;
    setOwnWork(wasOurs);
  }
}

/**
 * Runs what may call the page's handlers, which expect the page's builtins.
 * @template T
 * @param {() => T} work
 */
export function withPageBuiltins(work) {
  const originals = install(pageVersions);
  const wasOurs = setOwnWork(false);
  try {
    return work();
  } finally {
    setOwnWork(wasOurs);
    pageVersions = install(originals);
  }
}
