// Installs a real application, prepares its data once, and starts it on loopback from a copy of that data for each run.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { endSurvivors, processesUnder } from "../processes.js";

/**
 * Where an application runs. Both stay the same from run to run, since its data may hold them.
 * @typedef {{folder: string, port: number, origin: string}} Place
 */

/**
 * @typedef {object} App
 * @property {string} id
 * @property {string} name
 * @property {() => string} install installs it unless it is there, and returns its version
 * @property {(place: Place) => void} prepare writes its settings and data
 * @property {(place: Place) => Promise<void>} [seed] adds data through the running application
 * @property {(place: Place) => string[]} command
 * @property {(place: Place) => Promise<void>} warmUp makes it load what the task needs
 * @property {import("../agent.js").TaskStep[]} task
 * @property {(place: Place) => Promise<void>} verify throws unless the application holds the task's results
 */

export const CACHE = join(tmpdir(), "apps");
export const [USER, EMAIL, PASSWORD] = ["ada", "ada@example.test", "correct-horse-9"];
const START_LIMIT_MS = 120_000;

/**
 * @param {string[]} argv
 * @param {import("node:child_process").ExecFileSyncOptions} [options]
 */
export const run = ([program, ...args], options) =>
  execFileSync(program, args, { ...options, encoding: "utf8", stdio: "pipe" }).trim();

/** @param {string} program */
export const inPython = (program) => join(CACHE, "py/bin", program);

/**
 * @param {string} name of a package and its program
 * @param {string} version
 * @returns {string} the version that is installed
 */
export function installFromPypi(name, version) {
  if (!existsSync(inPython("pip"))) run(["python3", "-m", "venv", join(CACHE, "py")]);
  run([inPython("pip"), "install", "--quiet", "--disable-pip-version-check", `${name}==${version}`]);
  return version;
}

/**
 * @param {string} url
 * @param {RequestInit} [init]
 */
export async function fetchText(url, init) {
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text.slice(0, 200)}`);
  return text;
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return port;
}

/**
 * @param {App} app
 * @param {Place} place
 * @param {() => Promise<void>} work
 */
async function whileServing(app, place, work) {
  const [program, ...args] = app.command(place);
  const env = { PATH: process.env.PATH, HOME: place.folder, LANG: "C.UTF-8" };
  const server = spawn(program, args, { cwd: place.folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(server, "exit");
  const end = () => endSurvivors(processesUnder(server.pid ? [server.pid] : []));
  process.prependListener("exit", end);
  let log = "";
  server.stderr.on("data", (chunk) => (log = (log + chunk).slice(-500)));
  try {
    const deadline = performance.now() + START_LIMIT_MS;
    while (!(await fetchText(place.origin).then(Boolean, () => false))) {
      if (server.exitCode !== null || performance.now() > deadline) throw new Error(`${app.name} didn't start: ${log}`);
      await delay(100);
    }
    await work();
  } finally {
    process.off("exit", end);
    end();
    await ended;
  }
}

/** @typedef {Awaited<ReturnType<typeof prepareApp>>} PreparedApp */

/** @param {App} app */
export async function prepareApp(app) {
  const version = app.install();
  const root = mkdtempSync(join(tmpdir(), `bench-${app.id}-`));
  process.on("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const port = await freePort();
  const place = { folder: join(root, "live"), port, origin: `http://127.0.0.1:${port}` };
  const saved = join(root, "saved");
  mkdirSync(place.folder);
  app.prepare(place);
  const { seed } = app;
  if (seed) await whileServing(app, place, () => seed(place));
  cpSync(place.folder, saved, { recursive: true, preserveTimestamps: true });

  /**
   * @param {() => Promise<void>} work
   * @param {() => void} [edit] changes the data before the application starts
   */
  function withFreshData(work, edit) {
    rmSync(place.folder, { recursive: true, force: true, maxRetries: 5 });
    cpSync(saved, place.folder, { recursive: true, preserveTimestamps: true });
    edit?.();
    return whileServing(app, place, () => app.warmUp(place).then(work));
  }
  return { ...app, version, place, withFreshData };
}
