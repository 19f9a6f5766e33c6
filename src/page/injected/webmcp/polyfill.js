// `document.modelContext`, for a browser that lacks it.
import { memoized } from "../dom.js";
import { listen } from "../wire.js";
import { formTools, supportToolForms } from "./forms.js";

/**
 * @typedef {object} PageTool
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {string} [schema] As JSON, so that the page can't change it later.
 * @property {object} [annotations]
 * @property {Function} execute
 */

const TOOL_NAME = /^[\w.-]{1,128}$/;

/** @param {string} message */
const invalidState = (message) => new DOMException(message, "InvalidStateError");

class ModelContext extends EventTarget {
  /** @type {Map<string, PageTool>} */
  #tools = new Map();
  /** @type {Function | null} */
  ontoolchange = null;

  constructor() {
    super();
    listen(this, "toolchange", (event) => this.ontoolchange?.(event));
  }

  #announce() {
    queueMicrotask(() => this.dispatchEvent(new Event("toolchange")));
  }

  /** @returns {PageTool[]} */
  #all() {
    const isFree = (/** @type {PageTool} */ form, /** @type {number} */ index, /** @type {PageTool[]} */ forms) =>
      TOOL_NAME.test(form.name) && !this.#tools.has(form.name) && forms.findIndex((it) => it.name === form.name) === index;
    return [...this.#tools.values(), ...formTools().filter(isFree)];
  }

  /**
   * @param {any} given
   * @param {AbortSignal} [signal]
   */
  #add({ name, title = "", description, inputSchema, annotations, execute }, signal) {
    if (name === undefined || description === undefined || typeof execute !== "function")
      throw new TypeError("A tool needs a name, a description and an execute function");
    if (!TOOL_NAME.test(name)) throw invalidState("A tool's name is 1 to 128 letters, digits and the marks _ - .");
    if (!description) throw invalidState("A tool's description can't be empty");
    if (this.#tools.has(`${name}`)) throw invalidState(`There is already a tool named ${name}`);
    signal?.throwIfAborted();
    const texts = { name: `${name}`, title: `${title}`, description: `${description}` };
    const tool = { ...texts, schema: JSON.stringify(inputSchema), annotations, execute };
    this.#tools.set(tool.name, tool);
    if (signal) listen(signal, "abort", () => this.#tools.get(tool.name) === tool && this.unregisterTool(tool.name));
    this.#announce();
  }

  /**
   * @param {object} tool
   * @param {{signal?: AbortSignal}} [options]
   */
  async registerTool(tool, options) {
    this.#add(tool, options?.signal);
  }

  async getTools() {
    const sorted = this.#all().sort((a, b) => (a.name < b.name ? -1 : 1));
    return sorted.map(({ name, title, description, schema, annotations }) => {
      const inputSchema = schema && JSON.parse(schema);
      return { name, title, description, inputSchema, annotations, origin: location.origin, window };
    });
  }

  /**
   * @param {{name: string}} wanted
   * @param {object | string} [input] Earlier drafts pass it as JSON.
   * @param {{signal?: AbortSignal}} [options]
   */
  async executeTool({ name }, input = {}, options) {
    const tool = this.#all().find((each) => each.name === name);
    if (!tool) throw new DOMException(`There is no tool named ${name}`, "UnknownError");
    const signal = options?.signal ?? new AbortController().signal;
    signal.throwIfAborted();
    // Earlier drafts have a tool ask for its turn before it shows a prompt.
    const client = { signal, requestUserInteraction: async (/** @type {Function} */ interact) => interact() };
    const { execute } = tool;
    const result = await new Promise((resolve, reject) => {
      listen(signal, "abort", () => reject(signal.reason));
      const copy = JSON.parse(typeof input === "string" ? input : JSON.stringify(input));
      Promise.resolve(execute(copy, client)).then(resolve, reject);
    });
    return typeof result === "object" ? JSON.stringify(result) : `${result}`;
  }

  // The rest is of earlier drafts, which had the API on `navigator`.

  /** @param {string} name */
  unregisterTool(name) {
    if (this.#tools.delete(name)) this.#announce();
  }

  /** @param {{tools?: object[]}} [context] */
  provideContext(context) {
    this.clearContext();
    for (const tool of context?.tools ?? []) this.#add(tool);
  }

  clearContext() {
    for (const name of this.#tools.keys()) this.unregisterTool(name);
  }
}

export function supplyModelContext() {
  if (!isSecureContext || "modelContext" in document || "modelContext" in navigator) return;
  // A frame's first blank document hands its window to the next one, but not its tools.
  const contextOf = memoized(() => new ModelContext());
  for (const { prototype } of [Document, Navigator])
    Object.defineProperty(prototype, "modelContext", { configurable: true, enumerable: true, get: () => contextOf(document) });
  supportToolForms();
}
