// The results as Markdown.

import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { chromiumPath, firefoxPath } from "./contenders.js";
import { formatNumber } from "./results.js";
import { targetTable } from "./targets.js";

/** @typedef {import("./results.js").Result} Result */

const TIME_COLUMNS = {
  startMs: "Start to first page, ms",
  clickMs: "Click and see, ms",
  taskMs: "Ten-step task, ms",
  bigMs: "Big snapshot, ms",
  serverMegabytes: "Server memory, MB",
};
const SIZE_COLUMNS = {
  clickCharacters: "Per click",
  taskCharacters: "Ten-step task",
  shopCharacters: "Shop snapshot",
  bigCharacters: "Big snapshot",
  toolsCharacters: "`tools/list`",
};

/** @param {string[][]} rows the first is the heading */
const markdownTable = ([heading, ...rows]) =>
  [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");

/**
 * @param {Result} result
 * @param {string} figure
 */
function cell(result, figure) {
  if (result.isCutShort(figure)) return "cut short";
  if (!result.samples[figure]) return "failed";
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => formatNumber(result.quantile(figure, share)));
  return low === high ? median : `${median} (${low}–${high})`;
}

/**
 * @param {Result[]} results
 * @param {Record<string, string>} columns
 */
const figureTable = (results, columns) =>
  markdownTable([
    ["", ...Object.values(columns)],
    ...results.map((result) => [result.label, ...Object.keys(columns).map((figure) => cell(result, figure))]),
  ]);

/** @param {Result} result */
function truthRow(result) {
  const { stockSeen, bigCoverage } = result.samples;
  return [
    result.label,
    stockSeen ? `${stockSeen.filter(Boolean).length} of ${stockSeen.length}` : "failed",
    bigCoverage ? `${(result.median("bigCoverage") * 100).toFixed(2)}%` : "failed",
  ];
}

/** @param {Result[]} results */
function machine(results) {
  const browsers = Object.entries({ chromium: chromiumPath, firefox: firefoxPath })
    .filter(([engine]) => results.some(({ contender }) => contender.engine === engine))
    .map(([, path]) => execFileSync(path(), ["--version"], { encoding: "utf8", stdio: "pipe" }).trim());
  const hardware = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [hardware, `Node ${process.versions.node}`, ...browsers].join("; ");
}

/**
 * @param {Result[]} results
 * @param {number} runs
 */
export function markdownReport(results, runs) {
  const failures = results.flatMap(({ label, failures }) => failures.map((failure) => `- ${label}: ${failure}`));
  const truthHeading = ["", "`Stock confirmed` in the first look after the click", "Words of the big page shown"];
  const sections = [
    `Medians, with the quartiles in brackets. Interleaved runs: ${runs}. ${machine(results)}.`,
    "### Time and memory",
    figureTable(results, TIME_COLUMNS),
    "### Characters",
    figureTable(results, SIZE_COLUMNS),
    "### What the model gets to see",
    markdownTable([truthHeading, ...results.map(truthRow)]),
    "### Targets",
    markdownTable(targetTable(results)),
    ...(failures.length ? ["### Failures", failures.join("\n")] : []),
  ];
  return `${sections.join("\n\n")}\n`;
}
