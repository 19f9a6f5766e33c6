// Thousands of mixed steps on one stdio server: whether any fails, and whether the server holds on to anything.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

import { Connection } from "./connection.js";
import { megabytesIn, processesUnder } from "./processes.js";
import { startSite } from "./site.js";

const USAGE = `Usage: node benches/soak.js [options]
  --engines LIST  chromium,firefox,webkit
  --steps N       on each engine (5000)
  --binary FILE   target/release/browser-mcp`;
const MOST_MEGABYTES = 30;
/** From the end of the first fifth, by when the logs are full and all the code has been read in. */
const MOST_GROWTH_MEGABYTES = 2;
const CLOSING_MS = 5000;
const ROUNDS_IN_A_SESSION = 4;

const { values: options } = parseArgs({
  options: {
    engines: { type: "string", default: "chromium,firefox,webkit" },
    steps: { type: "string", default: "5000" },
    binary: { type: "string", default: join(import.meta.dirname, "../target/release/browser-mcp") },
    help: { type: "boolean" },
  },
});

/** @typedef {[tool: string, input: object, expected: string]} Step */

/**
 * @param {string} origin
 * @param {number} round
 * @returns {Step[]}
 */
function roundOf(origin, round) {
  /** @type {(item: number) => Step} */
  const add = (item) => ["click", { selector: `role=button[name="Add Item ${item}"]` }, `Cart holds ${item}`];
  const logs = `for (let line = 0; line < 50; line++) console.log("line", line); return ${round} + 0.5`;
  return [
    ["navigate", { url: `${origin}/shop.html?${round}` }, "Add Item 1"],
    ...[1, 2, 3, 4, 5, 6, 7, 8].map(add),
    ["type", { selector: "label=Search", text: `round ${round} 한글` }, `round ${round} 한글`],
    ["press_key", { key: "Backspace" }, `round ${round} 한`],
    ["hover", { selector: 'role=button[name="Add Item 1"]' }, "Hovering"],
    ["scroll", { direction: "down" }, "Scrolled"],
    ["snapshot", {}, "Cart holds 8"],
    ["get_text", {}, "Cart holds 8"],
    ["expect", { text: "Cart holds 8" }, "Cart holds 8"],
    ["evaluate", { script: logs }, `${round}.5`],
    ["console_messages", {}, "line"],
    ["network_requests", { filter: `shop.html?${round}` }, "200"],
    ["evaluate", { script: "confirm('Sure?')" }, "Sure?"],
    ["handle_dialog", { accept: true }, "Accepted"],
    ["screenshot", {}, "1280x720"],
    ...(round % 2
      ? []
      : /** @type {Step[]} */ ([
          ["tabs", { action: "new", url: `${origin}/checkout.html` }, "Checkout"],
          ["tabs", { action: "close" }, "closed"],
        ])),
  ];
}

/**
 * One session stays open throughout. Every other round goes to a second, which is closed and replaced now and then.
 * @param {string} origin
 * @returns {Generator<Step>}
 */
function* stepsFor(origin) {
  for (let round = 0; ; round++) {
    const sessionId = `passing-${Math.floor(round / ROUNDS_IN_A_SESSION)}`;
    for (const [tool, input, expected] of roundOf(origin, round)) yield [tool, input, expected];
    for (const [tool, input, expected] of roundOf(origin, round)) yield [tool, { ...input, sessionId }, expected];
    if ((round + 1) % ROUNDS_IN_A_SESSION === 0) yield ["close", { sessionId }, "Closed"];
  }
}

/**
 * @param {string} engine
 * @param {string} origin
 */
async function soak(engine, origin) {
  const home = mkdtempSync(join(tmpdir(), "soak-"));
  const server = new Connection({ command: options.binary, args: ["--headless", `--browser=${engine}`] }, home);
  const [pid, steps] = [Number(server.pid), Number(options.steps)];
  const held = () => ({ processes: processesUnder([pid]).length, files: readdirSync(`/proc/${pid}/fd`).length });
  const sessions = new Set(["default"]);
  /** @type {{failures: string[], memory: number[]}} */
  const { failures, memory } = { failures: [], memory: [] };
  try {
    await server.start();
    const [before, began] = [held(), performance.now()];
    let done = 0;
    for (const [tool, input, expected] of stepsFor(origin)) {
      const reply = await server.call(`browser_${tool}`, input).catch(String);
      if (reply.startsWith("Error") || !reply.includes(expected))
        failures.push(`step ${done}, ${tool}: ${reply.slice(0, 300)}`);
      if ("sessionId" in input) sessions.add(String(input.sessionId));
      if (++done % Math.floor(steps / 5) === 0) memory.push(megabytesIn(pid, "status", "VmRSS"));
      if (done === steps) break;
    }
    for (const sessionId of sessions) await server.call("browser_close", { sessionId });
    // A crash reporter outlives its browser by a moment, and holds a pipe of ours until then.
    const limit = performance.now() + CLOSING_MS;
    while (held().files > before.files && performance.now() < limit) await setTimeout(50);
    const [after, peak] = [held(), megabytesIn(pid, "status", "VmHWM")];
    await server.close();
    const temporary = readdirSync(home).filter((name) => name !== ".cache");
    const left = [after.processes - before.processes, after.files - before.files, temporary.length];
    const seconds = ((performance.now() - began) / 1000).toFixed(0);
    const sizes = [memory.map((size) => size.toFixed(1)).join(", "), peak.toFixed(1)];
    console.log(
      `| ${[engine, steps, sessions.size, `${seconds} s`, failures.length, left.join(", "), ...sizes].join(" | ")} |`,
    );
    if (left.some((count) => count > 0)) failures.push("it left something behind");
    if (peak >= MOST_MEGABYTES || memory[4] - memory[0] > MOST_GROWTH_MEGABYTES)
      failures.push("it took too much memory");
    return failures.map((failure) => `${engine}: ${failure}`);
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}

if (options.help) {
  console.log(USAGE);
} else {
  assert(/^[1-9]\d+$/.test(options.steps), `--steps is a whole number from 10.\n${USAGE}`);
  assert(process.platform === "linux", "memory is read from /proc, so this runs on Linux only");
  const site = await startSite();
  console.log(
    "| Engine | Steps | Sessions | Time | Failures | Left: processes, descriptors, files | MB after each fifth | Peak MB |\n" +
      `${"|---".repeat(8)}|`,
  );
  const faults = [];
  for (const engine of options.engines.split(",")) faults.push(...(await soak(engine, site.origin)));
  site.close();
  faults.forEach((fault) => console.error(fault));
  process.exitCode = faults.length ? 1 : 0;
}
