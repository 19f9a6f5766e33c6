// The probe lives among the page's globals, so it calls only builtins that it took before the page ran.
import { uncurry } from "../dom.js";

export const { apply, construct, defineProperty } = Reflect;
const { getOwnPropertyDescriptor } = Reflect;
export const { now } = Date;
export const { stringify } = JSON;
export const matchText = uncurry(RegExp.prototype.exec);
export const weakGet = uncurry(WeakMap.prototype.get);
export const weakSet = uncurry(WeakMap.prototype.set);
const findAllInDocument = uncurry(Document.prototype.querySelectorAll);
/** @type {(selector: string) => NodeListOf<HTMLElement>} */
export const queryAll = (selector) => findAllInDocument(document, selector);
export const deref = uncurry(WeakRef.prototype.deref);
/** @type {(promise: Promise<any>, fulfilled: (value: any) => any, rejected?: (error: any) => any) => Promise<any>} */
export const then = uncurry(Promise.prototype.then);
/** @type {(callback: () => void, ms: number) => number} */
export const nativeTimeout = window.setTimeout.bind(window);
/** @type {(callback: () => void) => number} */
export const nativeFrame = window.requestAnimationFrame.bind(window);

/**
 * Puts `around` in the place of a method. A proxy keeps the name, length and native look that libraries test for.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, receiver: any, args: any[]) => any} around
 */
export function hook(owner, name, around) {
  if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: around });
}

/**
 * Calls `observer` after each call of a method that did not throw.
 * @param {any} owner
 * @param {string} name
 * @param {(receiver: any, args: any[], result: any) => void} observer
 */
export function observe(owner, name, observer) {
  hook(owner, name, (original, receiver, args) => {
    const result = apply(original, receiver, args);
    observer(receiver, args, result);
    return result;
  });
}

/**
 * Calls `observer` after each write to a property.
 * @param {object} owner
 * @param {string} name
 * @param {(receiver: any, value: any) => void} observer
 */
export function observeSetter(owner, name, observer) {
  const property = getOwnPropertyDescriptor(owner, name);
  if (!property?.set) return;
  observe(property, "set", (receiver, args) => observer(receiver, args[0]));
  defineProperty(owner, name, property);
}
