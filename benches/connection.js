// A bare MCP client over stdio. An SDK would add its own parsing and validation to every time measured.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";

const CALL_LIMIT_MS = 120_000;
const EXIT_LIMIT_MS = 5_000;

/** @typedef {{command: string, args: string[], env?: Record<string, string>}} Launch */

export class Connection {
  /** @type {Map<number, (message: any) => void>} */
  #waiters = new Map();
  #lastId = 0;
  #log = "";
  #child;
  /** @type {Promise<string>} */
  #ended;

  /**
   * @param {Launch} launch
   * @param {string} home an empty folder, so that no run finds the settings or caches of another
   */
  constructor({ command, args, env }, home) {
    this.#child = spawn(command, args, {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...env },
    });
    this.#ended = new Promise((resolve) => {
      this.#child.on("error", (error) => resolve(error.message));
      this.#child.on("exit", (code, signal) => resolve(`the server ended with ${signal ?? code}: ${this.#log}`));
    });
    // A write to a dead server is reported through its exit.
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.on("data", (chunk) => (this.#log = (this.#log + chunk).slice(-500)));
    createInterface(this.#child.stdout).on("line", (line) => {
      const message = JSON.parse(line);
      if (!message.method) this.#waiters.get(message.id)?.(message);
    });
  }

  get pid() {
    return this.#child.pid;
  }

  /** Shakes hands as any client does, and returns the tools as JSON text. */
  async start() {
    const clientInfo = { name: "bench", version: "1.0.0" };
    await this.#request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    this.#send({ method: "notifications/initialized" });
    return JSON.stringify((await this.#request("tools/list", {})).tools);
  }

  /**
   * @param {string} name
   * @param {object} [input]
   * @returns {Promise<string>} the text that a model would be given
   */
  async call(name, input = {}) {
    /** @type {{content: {text?: string}[], isError?: boolean}} */
    const result = await this.#request("tools/call", { name, arguments: input });
    const text = result.content.map((part) => part.text ?? "").join("\n");
    if (result.isError) throw new Error(`${name} failed: ${text.slice(0, 500)}`);
    return text;
  }

  async close() {
    this.#child.stdin.end();
    await Promise.race([this.#ended, delay(EXIT_LIMIT_MS, null, { ref: false })]);
  }

  /** @param {object} message */
  #send(message) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  async #request(method, params) {
    const id = ++this.#lastId;
    const answered = new Promise((resolve) => this.#waiters.set(id, resolve));
    this.#send({ id, method, params });
    const failed = Promise.race([this.#ended, delay(CALL_LIMIT_MS, "no answer in time", { ref: false })]);
    const { result, error } = await Promise.race([answered, failed.then((message) => ({ error: { message } }))]);
    this.#waiters.delete(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
}
