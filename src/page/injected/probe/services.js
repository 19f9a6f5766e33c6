// What the browser does for a page by itself, such as storage, cryptography and permissions.
import { listen } from "../wire.js";
import { apply, hook, observe } from "./hook.js";
import { beginBriefWork, continueWorkIn, endWork, finishOnSuccess, finishWith, finishWork } from "./work.js";

/** These answer at once, unless the machine is busy or another tab holds the database. */
const SERVICE_GRACE_MS = 3000;

/** @param {string} name */
const beginService = (name) => beginBriefWork(name, SERVICE_GRACE_MS, 0);

/** @param {any} globals */
function trackPromises(globals) {
  /** @type {[object | undefined, string][]} */
  const services = [
    [globals, "createImageBitmap"],
    [globals.Cache?.prototype, "match put delete keys"],
    [globals.CacheStorage?.prototype, "open match delete keys"],
    [globals.Clipboard?.prototype, "write writeText"],
    [globals.CookieStore?.prototype, "get getAll set delete"],
    [globals.HTMLImageElement.prototype, "decode"],
    [globals.MediaDevices?.prototype, "getUserMedia enumerateDevices"],
    [globals.Notification, "requestPermission"],
    [globals.Permissions?.prototype, "query"],
    [globals.StorageManager?.prototype, "estimate persist persisted"],
    [globals.SubtleCrypto?.prototype, "digest encrypt decrypt sign verify generateKey importKey deriveKey deriveBits"],
    [globals.WebAssembly, "compile instantiate"],
  ];
  for (const [owner, names] of services) {
    for (const name of names.split(" ")) {
      hook(owner, name, (original, receiver, args) => finishWith(apply(original, receiver, args), beginService(name)));
    }
  }
}

/**
 * For a method that answers through one of its first two arguments.
 * @param {object | undefined} owner
 * @param {string} name
 */
function trackCallbacks(owner, name) {
  hook(owner, name, (original, receiver, args) => {
    const work = beginService(name);
    for (let i = 0; i < 2; i++) {
      const callback = args[i];
      if (typeof callback === "function") args[i] = (/** @type {unknown} */ got) => (finishWork(work), callback(got));
    }
    return apply(original, receiver, args);
  });
}

/** @param {EventTarget} request */
function trackStorage(request) {
  const work = beginService("storage");
  listen(request, "success", (event) => continueWorkIn(event, work), true);
  const ends = "readyState" in request ? ["success", "error"] : ["complete", "abort"];
  for (let i = 0; i < ends.length; i++)
    listen(request, ends[i], (event) => (continueWorkIn(event, work), endWork(work)));
}

export function trackServices() {
  const globals = /** @type {any} */ (window);
  trackPromises(globals);
  trackCallbacks(HTMLCanvasElement.prototype, "toBlob");
  trackCallbacks(globals.Geolocation?.prototype, "getCurrentPosition");
  observe(globals.IDBFactory?.prototype, "open", (_, __, request) => trackStorage(request));
  observe(globals.IDBDatabase?.prototype, "transaction", (_, __, transaction) => trackStorage(transaction));
  observe(Document.prototype, "startViewTransition", (_, __, transition) => {
    const work = beginBriefWork("view transition", SERVICE_GRACE_MS);
    finishOnSuccess(transition.updateCallbackDone, work);
  });
}
