// The hand-off viewer on loopback: its frame rate, the time from a key to its frame, and its cost with nobody watching.

import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";

import { Connection } from "./connection.js";
import { processesUnder } from "./processes.js";

const USAGE = `Usage: node benches/handoff.js [options]
  --engines LIST  chromium,firefox,webkit
  --seconds N     of each period of watching or resting (5)
  --keys N        presses to time (20)
  --binary FILE   target/release/browser-mcp`;
/** Long enough for polling to have slowed down, as it has when a person stops to read. */
const PAUSE_BEFORE_KEY_MS = 1000;
const FRAME_LIMIT_MS = 30_000;
const MS_PER_CPU_TICK = 10;

/** Each key shows. Enter starts a movement. */
const PAGE = `<!doctype html><title>Hand-off</title><style>
@keyframes slide { to { left: 80% } }
#box { position: fixed; top: 40%; left: 0; width: 20%; height: 30%; background: linear-gradient(teal, gold) }
</style><h1 id="typed">Typed: </h1><div id="box"></div>${"<p>A line of text, as most login pages have a few of.".repeat(20)}
<script>onkeydown = ({ key }) =>
  key === "Enter" ? (box.style.animation = "slide 2s linear infinite") : typed.append(key)</script>`;

const { values: options } = parseArgs({
  options: {
    engines: { type: "string", default: "chromium,firefox,webkit" },
    seconds: { type: "string", default: "5" },
    keys: { type: "string", default: "20" },
    binary: { type: "string", default: join(import.meta.dirname, "../target/release/browser-mcp") },
    help: { type: "boolean" },
  },
});
const periodMs = Number(options.seconds) * 1000;

/**
 * The share of one core that a server and its browser use over one period.
 * @param {Connection} server
 */
async function cpuPercent(server) {
  const processes = processesUnder([/** @type {number} */ (server.pid)]);
  const ticksOf = (/** @type {{pid: number}} */ { pid }) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
      return Number(fields[11]) + Number(fields[12]);
    } catch {
      return NaN;
    }
  };
  const before = processes.map(ticksOf);
  await delay(periodMs);
  const ticks = processes.reduce((sum, each, index) => sum + (ticksOf(each) - before[index] || 0), 0);
  return (100 * ticks * MS_PER_CPU_TICK) / periodMs;
}

/** Does what the viewer's script does, but for drawing. @param {string} link */
async function watch(link) {
  const post = async (/** @type {object} */ body) =>
    (await fetch(`${link}/input`, { method: "POST", body: JSON.stringify(body) })).json();
  const { body } = await fetch(`${link}/events`);
  const stream = Readable.fromWeb(/** @type {any} */ (body));
  const frames = new EventTarget();
  const viewer = {
    count: 0,
    press: (/** @type {string} */ key) => post({ events: [{ type: "key", key }] }),
    frame: () => once(frames, "frame", { signal: AbortSignal.timeout(FRAME_LIMIT_MS) }),
    leave: () => stream.destroy(),
  };
  createInterface(stream).on("line", (line) => {
    if (!line.startsWith("id:")) return;
    viewer.count++;
    frames.dispatchEvent(new Event("frame"));
    post({ seen: Number(line.slice(3)) }).catch(() => {});
  });
  await viewer.frame();
  return viewer;
}

/**
 * @param {Connection} server
 * @param {string} url
 */
async function measure(server, url) {
  await server.start();
  await server.call("browser_navigate", { url });
  // A browser is busy for a while after its start.
  await delay(periodMs);
  const withoutLink = await cpuPercent(server);
  const link = /Link: (\S+)/.exec(await server.call("browser_request_human"))?.[1] ?? "";
  (await watch(link)).leave();
  const unwatched = await cpuPercent(server);

  const viewer = await watch(link);
  const times = [];
  for (let key = 0; key < Number(options.keys); key++) {
    await delay(PAUSE_BEFORE_KEY_MS + key * 37);
    const began = performance.now();
    const shown = viewer.frame().then(() => performance.now() - began);
    times.push((await Promise.all([shown, viewer.press("a")]))[0]);
  }
  times.sort((a, b) => a - b);
  await delay(PAUSE_BEFORE_KEY_MS);
  viewer.count = 0;
  const watched = await cpuPercent(server);
  const stillFrames = viewer.count;

  await Promise.all([viewer.frame(), viewer.press("Enter")]);
  viewer.count = 0;
  await delay(periodMs);
  const rate = (viewer.count * 1000) / periodMs;
  viewer.leave();
  return { rate, median: times[times.length >> 1], slowest: times.at(-1) ?? NaN, stillFrames, withoutLink, unwatched, watched };
}

if (options.help) {
  console.log(USAGE);
  process.exit();
}
const site = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(PAGE));
await once(site.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());

console.log(`1280x720, ${availableParallelism()} cores. CPU is of one core, for the server and browser on a still page.\n`);
console.log("| Engine | Frames a second | Key to frame, median | Slowest | Frames while still | CPU, no link | Viewer gone | Watched |");
console.log(`${"|---".repeat(8)}|`);
for (const engine of options.engines.split(",")) {
  const home = mkdtempSync(join(tmpdir(), "handoff-"));
  const args = ["--headless", "--browser", engine, "--tools", "standard,human"];
  const server = new Connection({ command: options.binary, args }, home);
  try {
    const { rate, median, slowest, stillFrames, ...cpu } = await measure(server, `http://127.0.0.1:${port}/`);
    const times = [median, slowest].map((ms) => `${ms.toFixed(0)} ms`);
    const shares = Object.values(cpu).map((percent) => `${percent.toFixed(1)}%`);
    console.log(`| ${[engine, rate.toFixed(1), ...times, stillFrames, ...shares].join(" | ")} |`);
    const [leastRate, mostMs] = engine === "webkit" ? [5, 400] : [10, 200];
    if (rate < leastRate || median >= mostMs || stillFrames > 0) {
      console.error(`${engine} misses a target: ${leastRate} frames a second, under ${mostMs} ms, no frame while still`);
      process.exitCode = 1;
    }
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}
site.close().closeAllConnections();
