// Tracks requests, file reads, and the messages of workers and sockets, as work that a reply waits for.
import { listen, send } from "../wire.js";
import { apply, construct, defineProperty, hook, matchText, now, observe, then, weakGet, weakSet } from "./hook.js";
import { expectAnswer, noteStreaming, timeOfLastInput } from "./outlook.js";
import {
  BACKGROUND,
  beginBriefWork,
  beginWork,
  continueWorkIn,
  endWork,
  finishWith,
  MOST_REPEATED_MS,
  pendingWork,
  resolvedPromise,
  tracker,
} from "./work.js";

/** How long a reply waits for a request whose answer nobody reads (analytics), or for the next piece of a stream. */
const GRACE_MS = 100;
/** How long it waits for a worker or a socket to answer a message, which they may never do. */
const ANSWER_GRACE_MS = 500;
/** A chain that asks for the same path again after this long is polling. */
const POLL_MS = 1000;

/** How many answers the work of actions has read, and when a socket or worker last spoke unasked. */
export const answersRead = { count: 0, unaskedAt: 0 };
/**
 * The last response to input that the page reads piece by piece, as a chat does. One from the page's start is a feed.
 * @type {{path: string, origin: number, isOpen: boolean} | undefined}
 */
let answerStream;
const promiseCatch = Promise.prototype.catch;
/** @type {WeakMap<object, {url?: string, work?: Work, hasListener?: boolean, answeredAt?: number, beganAt: number}>} */
const states = new WeakMap();

/**
 * Lets `work` hold a reply for as long as it takes, once the page asks for the promise's value.
 * @param {Promise<unknown>} promise
 * @param {Work} work
 */
function holdIfAwaited(promise, work) {
  // Both `await` and `then` look up the constructor.
  defineProperty(promise, "constructor", { configurable: true, get: () => ((work.until = Infinity), Promise) });
  defineProperty(promise, "catch", {
    configurable: true,
    writable: true,
    value(/** @type {unknown} */ handler) {
      const { until } = work;
      const caught = apply(promiseCatch, promise, [handler]);
      work.until = until;
      return holdIfAwaited(caught, work);
    },
  });
  return promise;
}

/**
 * @param {Work} work
 * @param {string} url
 * @param {unknown} body
 */
function noteRequest(work, url, body) {
  const path = matchText(/^[^?#]*/, url)[0];
  expectAnswer(work, `${path} ${typeof body === "string" ? body : ""}`);
  let earlier = work.parent;
  while (earlier && earlier.request?.path !== path) earlier = earlier.parent;
  const last = earlier?.request;
  work.request = { path, at: now(), isPoll: !!last && (last.isPoll || now() - last.at > POLL_MS) };
}

/** Names the requests that hold a reply until their answer, or the rest of its body, has come. @param {number} since */
export function reportAwaited(since) {
  for (let i = 0; i < pendingWork.length; i++) {
    const { key, origin, parent, until } = pendingWork[i];
    const request = key === "body" ? parent?.request : pendingWork[i].request;
    if (request && !request.isPoll && origin >= since && until === Infinity) send("awaited", request.path);
  }
  if (answerStream?.isOpen && answerStream.origin >= since) send("awaited", answerStream.path);
}

export function trackFetch() {
  hook(window, "fetch", (original, receiver, args) => {
    const answer = apply(original, receiver, args);
    const body = typeof args[1]?.body === "string" ? args[1].body : "";
    const url = `${args[0]?.url ?? args[0]}`;
    const work = beginBriefWork(`fetch ${url} ${body}`, GRACE_MS);
    noteRequest(work, url, body);
    const tracked = finishWith(answer, work);
    return args[1]?.keepalive ? tracked : holdIfAwaited(tracked, work);
  });
  for (const type of [Response, Blob]) {
    for (const name of ["text", "json", "blob", "arrayBuffer", "bytes", "formData"]) {
      hook(type.prototype, name, (original, receiver, args) => {
        const answer = apply(original, receiver, args);
        const work = beginWork("body", 0, 0);
        if (work.holds) answersRead.count++;
        expectAnswer(work, "", `body ${receiver.url}`);
        return finishWith(answer, work);
      });
    }
  }
  hook(ReadableStreamDefaultReader.prototype, "read", (original, receiver, args) => {
    const work = beginBriefWork("read", GRACE_MS, MOST_REPEATED_MS / 4);
    if (!weakGet(states, receiver)) beginReading(receiver, work);
    noteStreaming(weakGet(states, receiver).beganAt);
    return finishWith(apply(original, receiver, args), work);
  });
}

/**
 * @param {ReadableStreamDefaultReader} reader
 * @param {Work} work Its first read.
 */
function beginReading(reader, work) {
  weakSet(states, reader, { beganAt: now() });
  const path = work.parent?.request?.path;
  if (path === undefined || !timeOfLastInput()) return;
  const stream = { path, origin: work.origin, isOpen: true };
  answerStream = stream;
  const close = () => (stream.isOpen = false);
  then(reader.closed, close, close);
}

/**
 * Makes the events of each new object of a type continue its work, by listening before the page can.
 * @param {string} name
 * @param {string[]} types
 * @param {(event: Event, source: any) => void} handler
 * @param {() => Work} [begin] The work that making one begins.
 */
function listenFirst(name, types, handler, begin) {
  const globals = /** @type {any} */ (window);
  if (!globals[name]) return;
  const proxy = new Proxy(globals[name], {
    construct(type, args, newTarget) {
      const source = /** @type {EventTarget} */ (construct(type, args, newTarget));
      weakSet(states, source, { work: begin?.(), beganAt: now() });
      for (let i = 0; i < types.length; i++) listen(source, types[i], (event) => handler(event, source));
      return source;
    },
  });
  globals[name] = globals[name].prototype.constructor = proxy;
}

/**
 * @param {Event} event
 * @param {object} source
 */
function continueSource(event, source) {
  const work = weakGet(states, source).work;
  if (!work) return;
  // The page's `load` handler may already have sent the next request on the same object.
  const reused = event.type === "loadend" && /** @type {XMLHttpRequest} */ (source).readyState === 1;
  if (reused) return;
  continueWorkIn(event, work);
  if (event.type === "loadend") endWork(work);
}

/**
 * Notes that the page listens for the answer to a request.
 * @param {object} source
 * @param {string} type
 */
export function noteListener(source, type) {
  const state = (type === "load" || type === "loadend" || type === "readystatechange") && weakGet(states, source);
  if (state) state.hasListener = true;
}

/**
 * @param {any} source
 * @param {(state: {url?: string, hasListener?: boolean, answeredAt?: number}) => Work} begin
 */
function restartSource(source, begin) {
  const state = weakGet(states, source);
  if (!state) return;
  endWork(state.work);
  state.work = begin(state);
}

export function trackEventSources() {
  const progress = ["readystatechange", "load", "error", "timeout", "abort", "loadend"];
  listenFirst("XMLHttpRequest", progress, continueSource);
  observe(XMLHttpRequest.prototype, "open", (request, args) => {
    const state = weakGet(states, request);
    if (state) state.url = `${args[1]}`;
  });
  observe(XMLHttpRequest.prototype, "send", (request, args) => {
    if (request.readyState === 4) return;
    restartSource(request, (state) => {
      const work = beginWork(`fetch ${state.url} ${typeof args[0] === "string" ? args[0] : ""}`, 0, Infinity);
      noteRequest(work, state.url ?? "", args[0]);
      // Handlers are often set just after the request is sent.
      then(resolvedPromise, () => {
        const hasListener = state.hasListener || request.onload || request.onloadend || request.onreadystatechange;
        if (!hasListener) work.until = now() + GRACE_MS;
        else if (work.holds) answersRead.count++;
      });
      return work;
    });
  });

  listenFirst("FileReader", progress, continueSource);
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"]) {
    observe(FileReader.prototype, name, (reader) => restartSource(reader, () => beginWork("body", 0, 0)));
  }

  listenFirst("Worker", ["message"], takeMessage);
  for (const name of ["WebSocket", "EventSource"]) {
    listenFirst(name, ["open", "message", "error"], takeMessage, () => beginBriefWork("connect", ANSWER_GRACE_MS));
  }
  observe(Worker.prototype, "postMessage", awaitMessage);
  observe(WebSocket.prototype, "send", awaitMessage);
}

/** @param {object} source */
function awaitMessage(source) {
  restartSource(source, (state) => ((state.answeredAt = 0), beginBriefWork("message", ANSWER_GRACE_MS)));
}

/**
 * The first message after one was sent, or just after connecting, is taken for an answer, and the rest for a stream.
 * A socket's answer may come in several messages, as a kernel's "busy", output and "idle" do.
 * @param {Event} event
 * @param {object} source
 */
function takeMessage(event, source) {
  const state = weakGet(states, source);
  const { work } = state;
  const isOver = !work || (state.answeredAt && work.until < now());
  noteStreaming(state.beganAt);
  if (isOver) answersRead.unaskedAt = now();
  continueWorkIn(event, isOver ? BACKGROUND : work);
  const isAnswer = !isOver && event.type === "message" && "bufferedAmount" in source && state.answeredAt >= 0;
  if (isAnswer && now() - (state.answeredAt ||= now()) < ANSWER_GRACE_MS) {
    work.until = now() + GRACE_MS;
    return tracker.onChange?.();
  }
  endWork(state.work);
  state.work = event.type === "open" ? beginBriefWork("read", GRACE_MS) : undefined;
}
