// One run of one server, driven as a model would drive it: by the refs that it has been shown.

import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Connection } from "./connection.js";
import { refIn, unfolded } from "./elements.js";
import { endSurvivors, processesUnder } from "./processes.js";

/**
 * What a step cost. `late` says that one look didn't show its element or its effect, so that another is included.
 * @typedef {{ms: number, characters: number, text: string, late: boolean}} Step
 */

/** @typedef {Omit<import("./contenders.js").Setting, "home">} Bench */

/**
 * One action of a task, and the text that only its result shows.
 * @typedef {{effect: string} & (
 *   {open: string} | {click: Target} | {type: Target, text: string, submit?: boolean} | {press: string}
 * )} TaskStep
 */

/** @typedef {import("./elements.js").Target} Target */

/** @type {(name: string) => Target} */
const control = (name) => ({ role: "control", name: new RegExp(`^${name}$`) });

export class Agent {
  /** @type {string[]} the replies whose refs may still hold, newest first */
  #seen = [];
  /** Every call and its reply. */
  transcript = "";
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
    this.#actions = contender.actions(async (tool, input) => {
      const start = performance.now();
      this.transcript += `>>> ${tool} ${JSON.stringify(input ?? {})}\n`;
      const reply = await this.#connection.call(tool, input);
      this.transcript += `${reply}\n<<< ${Math.round(performance.now() - start)} ms, ${reply.length} characters\n\n`;
      return reply;
    });
  }

  get isPeer() {
    return this.#contender.side !== "ours";
  }

  listTools() {
    return this.#connection.start();
  }

  /**
   * @param {string} path
   * @param {string} effect
   */
  open(path, effect) {
    return this.do({ open: path, effect }, this.#origin);
  }

  /**
   * @param {string} name
   * @param {string} effect
   */
  click(name, effect) {
    return this.do({ click: control(name), effect }, this.#origin);
  }

  /**
   * @param {string} name
   * @param {string} text
   * @param {string} effect
   */
  type(name, text, effect) {
    return this.do({ type: control(name), text, effect }, this.#origin);
  }

  /**
   * @param {TaskStep} step
   * @param {string} origin
   */
  do(step, origin) {
    const actions = this.#actions;
    if ("open" in step) return this.#step(() => actions.open(origin + step.open), step.effect);
    if ("press" in step) return this.#step(() => actions.press(step.press), step.effect);
    if ("click" in step) return this.#stepOn(step.click, actions.click, step.effect);
    return this.#stepOn(step.type, (ref) => actions.type(ref, step.text, step.submit), step.effect);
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
    const replies = [await action()];
    const late = !this.#asRead(replies[0]).includes(effect);
    if (late) {
      const later = await this.#actions.waitFor(effect);
      if (!later.includes(effect)) throw new Error(`the page never showed "${effect}":\n${later.slice(0, 1000)}`);
      replies.push(later);
    }
    const ms = performance.now() - start;
    for (const reply of replies) this.#remember(reply);
    const text = replies.join("");
    return { ms, characters: text.length, text, late };
  }

  /**
   * A step on an element. If the replies so far have no ref for it, the step pays for another look.
   * @param {Target} target
   * @param {(ref: string) => Promise<string>} action
   * @param {string} effect
   * @returns {Promise<Step>}
   */
  async #stepOn(target, action, effect) {
    const { lookAt, snapshot } = this.#actions;
    // The last field of a snapshot that leaves elements out may not be the page's last.
    const known = lookAt && target.last ? undefined : this.#refOf(target);
    if (known) return this.#step(() => action(known), effect);

    const narrowed = lookAt && target.css;
    const start = performance.now();
    const look = await (narrowed ? lookAt(narrowed) : snapshot());
    const lookMs = performance.now() - start;
    this.#remember(look);
    const ref = narrowed ? look.match(this.#contender.ref)?.[1] : this.#refOf(target);
    if (!ref) throw new Error(`no ref for the ${target.role} ${target.name ?? target.css}`);
    const step = await this.#step(() => action(ref), effect);
    return { ms: lookMs + step.ms, characters: look.length + step.characters, text: look + step.text, late: true };
  }

  /** @param {string} reply */
  #asRead(reply) {
    return this.isPeer ? reply : unfolded(reply, this.#seen);
  }

  /** @param {string} reply */
  #remember(reply) {
    this.#seen = this.#contender.sendsChanges ? [this.#asRead(reply), ...this.#seen] : [reply];
  }

  /** @param {Target} target */
  #refOf(target) {
    for (const reply of this.#seen) {
      const ref = refIn(reply, target, this.#contender.ref);
      if (ref) return ref;
    }
  }
}
