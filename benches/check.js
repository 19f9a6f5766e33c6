// `browser-mcp check`: what three engines cost beside one, and whether Python's manual raises a false alarm.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";

import { MANUAL, startSite } from "./site.js";

const USAGE = `Usage: node benches/check.js [options]
  --only PART    flow or manual (both)
  --runs N       of the flow, on each engine and on all (5)
  --pages N      of the manual (50)
  --binary FILE  target/release/browser-mcp`;
const ENGINES = ["chromium", "firefox", "webkit"];
const MOST_RATIO = 1.5;
/** Where the three together keep this share of all cores busy, no scheduling could make them much faster. */
const SATURATED = 0.85;
/** A real fault of the manual: beside a long title, the search box drops out of its bar. */
const KNOWN_FAULT = /text spills out of div\.related/;

const { values: options } = parseArgs({
  options: {
    only: { type: "string" },
    runs: { type: "string", default: "5" },
    pages: { type: "string", default: "50" },
    binary: { type: "string", default: join(import.meta.dirname, "../target/release/browser-mcp") },
    help: { type: "boolean" },
  },
});

const STEPS = [
  { navigate: "/shop.html" },
  { type: { selector: "label=Search", text: "seeds" } },
  ...[2, 15, 30, 45, 60].map((item) => ({ click: `role=button[name="Add Item ${item}"]` })),
  { expect: { text: "Cart holds 5" } },
  { click: "text=Check stock" },
  { expect: { text: "Stock confirmed" } },
  { compare: "shop" },
  { navigate: "/checkout.html" },
  { type: { selector: "label=Recipient", text: "Gardener" } },
  { type: { selector: "label=City", text: "Busan" } },
  { click: "label=Accept terms" },
  { expect: { text: "agreed" } },
  { click: "text=Place order" },
  { expect: { text: "Ordered for Gardener in Busan" } },
  { expect: { noErrors: true } },
  { compare: "order" },
];

/** Of the whole machine, since browsers leave their process trees. Linux counts in hundredths of a second. */
function busySeconds() {
  const [user, nice, system, , , irq, softIrq] = readFileSync("/proc/stat", "utf8").split(/\s+/).slice(1).map(Number);
  return (user + nice + system + irq + softIrq) / 100;
}

/** @param {string[]} args */
async function check(args) {
  const [began, busy] = [performance.now(), busySeconds()];
  const flags = ["--json", "--base-url", site.origin, ...args];
  const child = spawn(options.binary, ["check", ...flags], { env: { PATH: process.env.PATH, HOME: folder } });
  const [json, log, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const [seconds, cpuSeconds] = [(performance.now() - began) / 1000, busySeconds() - busy];
  return { code, log, seconds, cpuSeconds, flows: JSON.parse(json).flows };
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measureFlow() {
  const file = join(folder, "shop.json");
  writeFileSync(file, JSON.stringify({ steps: STEPS }));
  const choices = [...ENGINES, "all"].map((browser) => ({
    browser,
    runs: /** @type {Awaited<ReturnType<typeof check>>[]} */ ([]),
  }));
  for (let round = 0; round < Number(options.runs); round++) {
    for (const { browser, runs } of choices) {
      const run = await check([file, "--browser", browser]);
      assert.equal(run.code, 0, run.log);
      runs.push(run);
    }
  }
  const rows = choices.map(({ browser, runs }) => ({
    browser,
    seconds: median(runs.map((run) => run.seconds)),
    cpuSeconds: median(runs.map((run) => run.cpuSeconds)),
  }));
  const cores = availableParallelism();
  console.log(`A flow of ${STEPS.length} steps, from start to exit. Medians of ${options.runs}, on ${cores} cores.\n`);
  console.log("| --browser | Seconds | CPU seconds | Cores busy |\n|---|---|---|---|");
  for (const { browser, seconds, cpuSeconds } of rows) {
    const figures = [seconds, cpuSeconds, cpuSeconds / seconds].map((figure) => figure.toFixed(1));
    console.log(`| ${browser} | ${figures.join(" | ")} |`);
  }
  const [alone, all] = [rows.slice(0, -1), rows[ENGINES.length]];
  const slowest = Math.max(...alone.map((row) => row.seconds));
  const floor = alone.reduce((sum, row) => sum + row.cpuSeconds, 0) / cores / slowest;
  const ratio = all.seconds / slowest;
  console.log(`\nAll three take ${ratio.toFixed(2)} times the slowest alone; the target is ${MOST_RATIO}.`);
  console.log(`Their CPU time alone, spread evenly over ${cores} cores, comes to ${floor.toFixed(2)} times.\n`);
  return ratio <= MOST_RATIO || all.cpuSeconds / all.seconds >= SATURATED * cores;
}

async function measureManual() {
  const all = readdirSync(MANUAL, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".html"));
  const count = Number(options.pages);
  const pages = Array.from({ length: count }, (_, index) => all.toSorted()[Math.floor((index * all.length) / count)]);
  const { code, log, seconds, flows } = await check([
    "--allowed-domains=127.0.0.1",
    ...pages.map((page) => `/${page}`),
  ]);
  const having = (/** @type {string} */ status) => flows.filter((/** @type {any} */ flow) => flow.status === status);
  if (having("passed").length < count) console.log(log);
  console.log(
    `${count} of the ${all.length} pages of Python's manual, evenly spaced by name, in ${seconds.toFixed(0)} s:`,
    `${having("passed").length} passed, ${having("notChecked").length} not fully checked, ${having("failed").length} alarms.`,
  );
  const isKnown = (/** @type {any} */ { comparisons: [{ differences }] }) =>
    differences.length > 0 && differences.every((/** @type {any} */ { summary }) => KNOWN_FAULT.test(summary));
  return code !== 2 && having("failed").every(isKnown) && flows.length === count;
}

if (options.help) {
  console.log(USAGE);
  process.exit(0);
}
const [site, folder] = [await startSite(), mkdtempSync(join(tmpdir(), "check-bench-"))];
try {
  const isMet = [
    options.only === "manual" || (await measureFlow()),
    options.only === "flow" || (await measureManual()),
  ];
  process.exitCode = isMet.every(Boolean) ? 0 : 1;
} finally {
  site.close();
  rmSync(folder, { recursive: true, force: true });
}
