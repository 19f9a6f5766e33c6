// Measures browser-mcp beside its peers. The method is in README.md.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { svgChart } from "./chart.js";
import { CONTENDERS } from "./contenders.js";
import { measureScale, measureSteps, withAgent } from "./measure.js";
import { markdownReport } from "./report.js";
import { Result } from "./results.js";
import { startSite } from "./site.js";

const TARGET = join(import.meta.dirname, "../target");
const IDS = CONTENDERS.map(({ id }) => id);
const USAGE = `Usage: node benches/main.js [OPTIONS]
  --runs N       Runs of each contender (3)
  --only IDS     Contenders, comma-separated (all): ${IDS.join(", ")}
  --scale IDS    Those of ours that also get the ten-times page, or "none" (ours-chromium)
  --binary PATH  Our server (target/release/browser-mcp)
  --out FOLDER   Where report.md, chart.svg and samples.json go (target/bench)`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      runs: { type: "string", default: "3" },
      only: { type: "string", default: IDS.join() },
      scale: { type: "string", default: "ours-chromium" },
      binary: { type: "string", default: join(TARGET, "release/browser-mcp") },
      out: { type: "string", default: join(TARGET, "bench") },
      help: { type: "boolean", short: "h" },
    },
  });
  if (!/^[1-9]\d*$/.test(values.runs)) throw new Error(`--runs takes a whole number above 0, not "${values.runs}"`);
  const only = values.only.split(",");
  const scale = values.scale === "none" ? [] : values.scale.split(",");
  const unknown = [...only, ...scale].find((id) => !IDS.includes(id));
  if (unknown !== undefined) throw new Error(`there is no contender "${unknown}"`);
  if (scale.some((id) => !id.startsWith("ours-"))) throw new Error("--scale takes only our own contenders");
  return { ...values, runs: Number(values.runs), only, scale, binary: resolve(values.binary) };
}

/** @param {ReturnType<typeof readOptions>} options */
async function measureAll({ runs, only, scale, binary }) {
  const results = CONTENDERS.filter(({ id }) => only.includes(id)).map((contender) => new Result(contender));
  const site = await startSite();

  /** @type {(result: Result, title: string, work: Parameters<typeof withAgent>[2]) => Promise<void>} */
  const attempt = async (result, title, work) => {
    console.error(`${title}: ${result.label}`);
    await withAgent(result.contender, { binary, site }, work).catch((error) => {
      console.error(error.message);
      result.failures.push(`${title}: ${error.message.split("\n")[0]}`);
    });
  };

  for (let run = 0; run < runs; run++) {
    // Each run starts with another contender, so that none always meets cold caches or the same neighbour's wake.
    for (const result of results.map((_, index) => results[(index + run) % results.length])) {
      await attempt(result, `run ${run + 1}`, (agent) => measureSteps(agent, result.record));
      for (const times of scale.includes(result.contender.id) ? [1, 10] : []) {
        await attempt(result, `run ${run + 1}, page ×${times}`, (agent) => measureScale(agent, times, result.record));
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

const results = await measureAll(options);
const report = markdownReport(results, options.runs);
const samples = Object.fromEntries(results.map((result) => [result.label, result.samples]));
mkdirSync(options.out, { recursive: true });
writeFileSync(join(options.out, "report.md"), report);
writeFileSync(join(options.out, "chart.svg"), svgChart(results));
writeFileSync(join(options.out, "samples.json"), JSON.stringify(samples));
console.log(report);
console.error(`The report, the chart and the samples are in ${options.out}`);
process.exitCode = results.some((result) => result.failures.length) ? 1 : 0;
