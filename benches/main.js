// Measures browser-mcp beside its peers. The method is in README.md.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import gitea from "./apps/gitea.js";
import jupyterlab from "./apps/jupyterlab.js";
import { prepareApp } from "./apps/launcher.js";
import wagtail from "./apps/wagtail.js";
import { svgChart } from "./chart.js";
import { CONTENDERS } from "./contenders.js";
import { measureApp, measureScale, measureSmallChange, measureSteps, withAgent } from "./measure.js";
import { markdownReport } from "./report.js";
import { Result } from "./results.js";
import { startSite } from "./site.js";

/** @typedef {Parameters<typeof withAgent>[2]} Work */

const TARGET = join(import.meta.dirname, "../target");
const IDS = CONTENDERS.map(({ id }) => id);
const APPS = [gitea, wagtail, jupyterlab];
const PARTS = ["shop", "scale", "apps", ...APPS.map(({ id }) => id)];
// It sends the same snapshots as playwright-unsettled, and takes longer.
const NOT_IN_APPS = "playwright";
const USAGE = `Usage: node benches/main.js [OPTIONS]
  --parts NAMES  What to measure, comma-separated (shop,scale,apps): ${PARTS.join(", ")}
  --runs N       Runs of each contender (3)
  --only IDS     Contenders, comma-separated (all): ${IDS.join(", ")}
  --scale IDS    Those of ours that also get the ten-times page, or "none" (ours-chromium)
  --binary PATH  Our server (target/release/browser-mcp)
  --out FOLDER   Where report.md, chart.svg and samples.json go (target/bench)
  --replies      Also write every call and reply in the applications to FOLDER/replies`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      parts: { type: "string", default: "shop,scale,apps" },
      replies: { type: "boolean" },
      runs: { type: "string", default: "3" },
      only: { type: "string" },
      scale: { type: "string", default: "ours-chromium" },
      binary: { type: "string", default: join(TARGET, "release/browser-mcp") },
      out: { type: "string", default: join(TARGET, "bench") },
      help: { type: "boolean", short: "h" },
    },
  });
  if (!/^[1-9]\d*$/.test(values.runs)) throw new Error(`--runs takes a whole number above 0, not "${values.runs}"`);
  const only = values.only?.split(",") ?? IDS;
  const parts = values.parts.split(",");
  const unknownPart = parts.find((part) => !PARTS.includes(part));
  if (unknownPart !== undefined) throw new Error(`there is no part "${unknownPart}"`);
  const scale = values.scale === "none" || !parts.includes("scale") ? [] : values.scale.split(",");
  const unknown = [...only, ...scale].find((id) => !IDS.includes(id));
  if (unknown !== undefined) throw new Error(`there is no contender "${unknown}"`);
  if (scale.some((id) => !id.startsWith("ours-"))) throw new Error("--scale takes only our own contenders");
  return {
    ...values,
    runs: Number(values.runs),
    only,
    scale,
    shop: parts.includes("shop"),
    apps: APPS.filter(({ id }) => parts.includes("apps") || parts.includes(id)),
    inApps: values.only ? only : IDS.filter((id) => id !== NOT_IN_APPS),
    binary: resolve(values.binary),
  };
}

/**
 * @param {ReturnType<typeof readOptions>} options
 * @param {import("./apps/launcher.js").PreparedApp[]} apps
 */
async function measureAll({ runs, only, shop, scale, inApps, binary, out, replies }, apps) {
  const results = CONTENDERS.filter(({ id }) => only.includes(id)).map((contender) => new Result(contender));
  const site = await startSite();
  if (replies) mkdirSync(join(out, "replies"), { recursive: true });

  for (let run = 1; run <= runs; run++) {
    // Each run starts with another contender, so that none always meets cold caches or the same neighbour's wake.
    for (const result of results.map((_, index) => results[(index + run - 1) % results.length])) {
      const { contender, record } = result;
      /** @type {(part: string, uncapped: boolean, work: Work, log?: string[]) => Promise<void>} */
      const attempt = (part, uncapped, work, log = result.failures) => {
        console.error(`run ${run}, ${part}: ${result.label}`);
        return withAgent(contender, { binary, site, uncapped }, work).catch((error) => {
          console.error(error.message);
          log.push(`run ${run}, ${part}: ${error.message.replace(/\s+/g, " ").slice(0, 300)}`);
        });
      };

      if (shop) await attempt("shop", true, (agent) => measureSteps(agent, record));
      for (const times of scale.includes(contender.id) ? [1, 10] : []) {
        await attempt(`page ×${times}`, true, (agent) => measureScale(agent, times, record));
        await attempt(`one line of page ×${times}`, false, (agent) => measureSmallChange(agent, times, record));
      }
      for (const app of inApps.includes(contender.id) ? apps : []) {
        result.attempts.set(app.id, run);
        /** @param {import("./agent.js").Agent} agent */
        const work = (agent) =>
          measureApp(agent, app, record).finally(() => {
            if (replies) writeFileSync(join(out, `replies/${app.id}-${contender.id}-${run}.txt`), agent.transcript);
          });
        const log = contender.side === "ours" ? result.failures : result.unfinished;
        await app.withFreshData(() => attempt(app.name, false, work, log));
      }
    }
  }
  site.close();
  if (site.refused.size) console.error(`Refused requests for: ${[...site.refused].join(", ")}`);
  return results;
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${/** @type {Error} */ (error).message}\n${USAGE}`);
  process.exit(2);
}
if (options.help) {
  console.log(USAGE);
  process.exit(0);
}

// An orderly exit removes the applications' data.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const apps = [];
for (const app of options.apps) apps.push(await prepareApp(app));
const results = await measureAll(options, apps);
const report = markdownReport(results, { ...options, apps });
const samples = Object.fromEntries(results.map((result) => [result.label, result.samples]));
mkdirSync(options.out, { recursive: true });
writeFileSync(join(options.out, "report.md"), report);
if (apps.length) writeFileSync(join(options.out, "chart.svg"), svgChart(results, apps));
writeFileSync(join(options.out, "samples.json"), JSON.stringify(samples));
console.log(report);
console.error(`The results are in ${options.out}`);
process.exitCode = results.some((result) => result.failures.length) ? 1 : 0;
