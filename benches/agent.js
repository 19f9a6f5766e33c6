// One run of one server, driven as a model would drive it: by the refs that it has been shown.

import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Connection } from "./connection.js";
import { endSurvivors, processesUnder } from "./processes.js";

/**
 * What a step cost. `late` says that its effect wasn't in the first look, so that a wait and another look are included.
 * @typedef {{ms: number, characters: number, text: string, late: boolean}} Step
 */

/** @typedef {{binary: string, site: import("./site.js").Site}} Bench */

/**
 * Some replies hold the page inside a JSON string.
 * @param {string} text
 */
export const unescaped = (text) => text.replace(/\\+n/g, "\n").replace(/\\+"/g, '"');

export class Agent {
  /** @type {string[]} the replies since the page was opened, newest first */
  #seen = [];
  #home = mkdtempSync(join(tmpdir(), "bench-"));
  #contender;
  #origin;
  #connection;
  #actions;

  /**
   * @param {import("./contenders.js").Contender} contender
   * @param {Bench} bench
   */
  constructor(contender, bench) {
    const launch = contender.launch({ ...bench, home: this.#home });
    this.#contender = contender;
    this.#origin = bench.site.origin;
    this.startedAt = performance.now();
    this.#connection = new Connection(launch, this.#home);
    this.#actions = contender.actions((tool, input) => this.#connection.call(tool, input));
  }

  listTools() {
    return this.#connection.start();
  }

  /**
   * @param {string} path
   * @param {string} effect
   */
  open(path, effect) {
    this.#seen = [];
    return this.#step(() => this.#actions.open(this.#origin + path), effect);
  }

  /**
   * @param {string} name
   * @param {string} effect
   */
  click(name, effect) {
    const ref = this.#refOf(name);
    return this.#step(() => this.#actions.click(ref), effect);
  }

  /**
   * @param {string} name
   * @param {string} text
   * @param {string} effect
   */
  type(name, text, effect) {
    const ref = this.#refOf(name);
    return this.#step(() => this.#actions.type(ref, text), effect);
  }

  /** @param {string} effect */
  snapshot(effect) {
    return this.#step(() => this.#actions.snapshot(), effect);
  }

  processes() {
    const { daemonPidFile } = this.#contender;
    const path = daemonPidFile && join(this.#home, daemonPidFile);
    const daemon = path && existsSync(path) ? Number(readFileSync(path, "utf8")) : undefined;
    return processesUnder([this.#connection.pid, daemon].filter((pid) => pid !== undefined));
  }

  async close() {
    const processes = this.processes();
    // A server that has failed may fail at this too; its processes are ended all the same.
    await this.#actions.quit?.().catch(() => {});
    await this.#connection.close();
    endSurvivors(processes);
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 5 });
  }

  /**
   * Times an action up to the moment that the page is seen to show `effect`: text that only the page can have made.
   * @param {() => Promise<string>} action
   * @param {string} effect
   * @returns {Promise<Step>}
   */
  async #step(action, effect) {
    const start = performance.now();
    let text = await action();
    const late = !text.includes(effect);
    if (late) {
      const later = await this.#actions.waitFor(effect);
      if (!later.includes(effect)) throw new Error(`the page never showed "${effect}":\n${later.slice(0, 1000)}`);
      text += later;
    }
    const ms = performance.now() - start;
    this.#seen.unshift(text);
    return { ms, characters: text.length, text, late };
  }

  /** @param {string} name */
  #refOf(name) {
    const control = new RegExp(`\\b(button|checkbox|input|textbox)\\b.*"${name}"`);
    for (const line of this.#seen.flatMap((text) => unescaped(text).split("\n"))) {
      const ref = control.test(line) && line.match(this.#contender.ref)?.[1];
      if (ref) return ref;
    }
    throw new Error(`no ref for "${name}" in:\n${this.#seen[0]?.slice(0, 1000)}`);
  }
}
