// The shell commands beside other browser CLIs: the time of a click with its result, from process start to exit.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";

import { agentBrowserProgram, MODULES, OFFLINE_CHROMIUM, packageLabel, quietEnvironment } from "./contenders.js";
import { startSite } from "./site.js";

const USAGE = `Usage: node benches/shell.js [options]
  --only IDS     ours-chromium, ours-firefox, ours-webkit, agent-browser, playwright (all)
  --runs N       each with a new daemon, the contenders taking turns (5)
  --binary FILE  target/release/browser-mcp`;
const CLICKS = 20;
const MOST_RATIO = 0.5;

const { values: options } = parseArgs({
  options: {
    only: { type: "string" },
    runs: { type: "string", default: "5" },
    binary: { type: "string", default: join(import.meta.dirname, "../target/release/browser-mcp") },
    help: { type: "boolean" },
  },
});

/**
 * Each action resolves to all that the agent has to read to know the page.
 * @typedef {object} Actions
 * @property {(url: string) => Promise<string>} open
 * @property {(ref: string) => Promise<string>} click
 * @property {() => Promise<unknown>} quit
 */

/** @typedef {{id: string, label: () => string, actions: (home: string) => Actions}} Contender */

/**
 * @param {string} home
 * @param {{command: string, env?: object}} program
 * @returns {(...args: string[]) => Promise<string>}
 */
const commandsOf =
  (home, { command, env }) =>
  async (...args) => {
    const child = spawn(command, args, { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env } });
    child.stdin.end();
    const [output, log, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    assert.equal(code, 0, `${command} ${args.join(" ")}\n${output}${log}`);
    return output;
  };

/**
 * @param {string} engine
 * @returns {Contender}
 */
const ours = (engine) => ({
  id: `ours-${engine}`,
  label: () => `browser-mcp on ${engine}`,
  actions(home) {
    const run = commandsOf(home, { command: options.binary });
    const program = engine === "chromium" ? ["--executable-path", OFFLINE_CHROMIUM] : [];
    return {
      open: (url) => run("navigate", url, "--browser", engine, ...program),
      click: (ref) => run("click", ref),
      quit: () => run("stop"),
    };
  },
});

/** @type {Contender} */
const agentBrowser = {
  id: "agent-browser",
  label: () => packageLabel("agent-browser"),
  actions(home) {
    const run = commandsOf(home, agentBrowserProgram(home, site));
    // Its actions don't show the page, and one process for both steps is quicker than two.
    const thenLook = (/** @type {string} */ action) => run("batch", "--bail", action, "snapshot -c");
    return { open: (url) => thenLook(`open ${url}`), click: (ref) => thenLook(`click @${ref}`), quit: () => run("close") };
  },
};

/** @type {Contender} */
const playwright = {
  id: "playwright",
  label: () => packageLabel("@playwright/cli"),
  actions(home) {
    const env = {
      ...quietEnvironment(site),
      PLAYWRIGHT_MCP_EXECUTABLE_PATH: OFFLINE_CHROMIUM,
      PLAYWRIGHT_MCP_VIEWPORT_SIZE: "1280x720",
    };
    const run = commandsOf(home, { command: join(MODULES, ".bin/playwright-cli"), env });
    // An action leaves its snapshot in a file, which the reply names.
    const withFile = (/** @type {string} */ reply) =>
      reply + readFileSync(join(home, reply.match(/\[Snapshot\]\((.+)\)/)?.[1] ?? assert.fail(reply)), "utf8");
    return {
      open: (url) => run("open", url).then(withFile),
      click: (ref) => run("click", ref).then(withFile),
      quit: () => run("close"),
    };
  },
};

/** @param {() => Promise<string>} action */
async function timed(action) {
  const began = performance.now();
  return { reply: await action(), ms: performance.now() - began };
}

/** @param {Contender} contender */
async function measure(contender) {
  const home = mkdtempSync(join(tmpdir(), "shell-bench-"));
  const { open, click, quit } = contender.actions(home);
  try {
    const first = await timed(() => open(`${site.origin}/shop.html`));
    const clicks = [];
    for (let count = 1; count <= CLICKS; count++) {
      const ref = first.reply.match(`"Add Item ${count}".*\\bref=(\\w+)`)?.[1] ?? assert.fail(first.reply);
      clicks.push(await timed(() => click(ref)));
      assert.match(clicks[count - 1].reply, new RegExp(`Cart holds ${count}\\b`));
    }
    return { first, clicks };
  } finally {
    await quit();
    rmSync(home, { recursive: true, force: true });
  }
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

if (options.help) {
  console.log(USAGE);
  process.exit(0);
}
const site = await startSite();
const all = [...["chromium", "firefox", "webkit"].map(ours), agentBrowser, playwright];
const results = all
  .filter(({ id }) => options.only?.split(",").includes(id) ?? true)
  .map((contender) => ({ contender, runs: /** @type {Awaited<ReturnType<typeof measure>>[]} */ ([]) }));
try {
  for (let round = 0; round < Number(options.runs); round++) {
    for (const { contender, runs } of results) runs.push(await measure(contender));
  }
} finally {
  site.close();
}

console.log(`Medians of ${options.runs} runs, each with ${CLICKS} clicks.\n`);
console.log("| Program | First command | Click with its result | Characters of that result |\n|---|---|---|---|");
const times = new Map();
for (const { contender, runs } of results) {
  const clicks = runs.flatMap((run) => run.clicks);
  const [first, click] = [runs.map((run) => run.first), clicks].map((each) => median(each.map(({ ms }) => ms)));
  const characters = median(clicks.map(({ reply }) => reply.length));
  console.log(`| ${contender.label()} | ${first.toFixed(0)} ms | ${click.toFixed(0)} ms | ${characters} |`);
  times.set(contender.id, click);
}
const ratio = times.get("ours-chromium") / Math.min(...["agent-browser", "playwright"].map((id) => times.get(id) ?? Infinity));
if (ratio > 0) {
  console.log(`\nOn Chromium a click takes ${ratio.toFixed(2)} of the faster peer's time; the target is ${MOST_RATIO}.`);
  process.exitCode = ratio <= MOST_RATIO ? 0 : 1;
}
