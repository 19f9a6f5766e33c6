// The results as Markdown.

import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { chromiumPath, firefoxPath } from "./contenders.js";
import { formatNumber } from "./results.js";
import { TARGET_HEADING, appTargets, scaleTargets, shopTargets } from "./targets.js";

/** @typedef {import("./results.js").Result} Result */
/** @typedef {import("./apps/launcher.js").PreparedApp} App */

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
 * @param {App[]} apps
 */
function appSections(results, apps) {
  const heading = ["", "Done", "Characters", "Time, ms", "Steps with a second look"];
  const figures = /** @type {const} */ (["characters", "ms", "late"]);
  /** @param {App[]} members */
  const table = (members) =>
    markdownTable([
      heading,
      ...results.map((result) => {
        const { done, tried } = result.tasks(members);
        const cells = figures.map((figure) => {
          const total = result.total(members, figure);
          if (Number.isNaN(total)) return "";
          return members.length > 1 ? formatNumber(total) : cell(result, `${members[0].id}.${figure}`);
        });
        return [result.label, `${done} of ${tried}`, ...cells];
      }),
    ]);
  const unfinished = results.flatMap(({ label, unfinished }) => unfinished.map((why) => `- ${label}: ${why}`));
  return [
    ...(apps.length > 1 ? ["### All applications", table(apps)] : []),
    ...apps.flatMap((app) => [`### ${app.name} ${app.version}, ${app.task.length} steps`, table([app])]),
    ...(unfinished.length ? ["### Tasks that a peer didn't finish", unfinished.join("\n")] : []),
    "### Targets in the applications",
    markdownTable([TARGET_HEADING, ...appTargets(results, apps)]),
  ];
}

/** @param {Result[]} results */
function shopSections(results) {
  const truthHeading = ["", "`Stock confirmed` in the first look after the click", "Words of the big page shown"];
  return [
    "### Time and memory",
    figureTable(results, TIME_COLUMNS),
    "### Characters",
    figureTable(results, SIZE_COLUMNS),
    "### What the model gets to see",
    markdownTable([truthHeading, ...results.map(truthRow)]),
  ];
}

/**
 * @param {Result[]} results
 * @param {{runs: number, shop: boolean, apps: App[]}} measured
 */
export function markdownReport(results, { runs, shop, apps }) {
  const failures = results.flatMap(({ label, failures }) => failures.map((failure) => `- ${label}: ${failure}`));
  const inApps = results.filter(({ attempts }) => attempts.size);
  const targets = [...(shop ? shopTargets(results) : []), ...scaleTargets(results)];
  const sections = [
    `Medians, with the quartiles in brackets. Interleaved runs: ${runs}. ${machine(results)}.`,
    ...(apps.length ? appSections(inApps, apps) : []),
    ...(shop ? shopSections(results) : []),
    ...(targets.length ? ["### Targets", markdownTable([TARGET_HEADING, ...targets])] : []),
    ...(failures.length ? ["### Failures", failures.join("\n")] : []),
  ];
  return `${sections.join("\n\n")}\n`;
}
