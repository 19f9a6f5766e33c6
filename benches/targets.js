// The targets, most of them a ratio to the best peer of the same run.

import { formatNumber } from "./results.js";

/** @typedef {import("./results.js").Result} Result */

/** What is measured on the big page's article, once and ten times over. */
const SCALED_FIGURES = {
  snapshotMs: "snapshot, ms",
  snapshotMegabytes: "memory added by the page and its snapshot, MB",
  diffMs: "click and diff, ms",
  diffMegabytes: "memory added after the diff, MB",
  serverMegabytes: "server memory, MB",
};

/**
 * Title, our engine, figure, limit, and the engine of the peers where only those count.
 * @type {[string, string, string, number, string?][]}
 */
const RATIOS = [
  ["Click and see on Chromium, ms", "chromium", "clickMs", 0.35],
  ["Click and see on Firefox, ms", "firefox", "clickMs", 0.25, "firefox"],
  ["Click and see on WebKit, ms", "webkit", "clickMs", 1, "chromium"],
  ["Characters per click", "chromium", "clickCharacters", 0.05],
  ["Shop snapshot, characters", "chromium", "shopCharacters", 0.9],
  ["Big snapshot, ms", "chromium", "bigMs", 0.33],
  ["Big snapshot, characters", "chromium", "bigCharacters", 0.6],
  ["Start to first page on Chromium, ms", "chromium", "startMs", 0.9],
];

/**
 * @param {number} value NaN where a contender didn't run
 * @param {boolean} met
 */
const verdict = (value, met) => (Number.isNaN(value) ? "not measured" : met ? "met" : "**missed**");

/** @param {number} value */
const shown = (value) => (Number.isNaN(value) ? "" : formatNumber(value));

/**
 * @param {string} title
 * @param {number} value
 * @param {number} base
 * @param {string} baseName
 * @param {number} [limit]
 */
function ratioRow(title, value, base, baseName, limit) {
  const ratio = value / base;
  const against = Number.isNaN(base) ? "" : `${formatNumber(base)} (${baseName})`;
  const goal = limit ? [`≤ ${limit}`, verdict(ratio, ratio > 0 && ratio <= limit)] : ["none", ""];
  return [title, shown(value), against, Number.isNaN(ratio) ? "" : ratio.toPrecision(3), ...goal];
}

/**
 * @param {Result[]} results
 * @returns {string[][]} a table with its heading
 */
export function targetTable(results) {
  const ours = results.filter(({ contender }) => contender.side === "ours");
  /** @type {(engine: string, figure: string) => number} */
  const ourMedian = (engine, figure) => ours.find((each) => each.contender.engine === engine)?.median(figure) ?? NaN;
  /**
   * The least (0) or greatest (1) sample on any of our engines.
   * @type {(figure: string, share: 0 | 1) => number}
   */
  const ourExtreme = (figure, share) => {
    const values = ours.map((each) => each.quantile(figure, share));
    return values.length ? (share ? Math.max : Math.min)(...values) : NaN;
  };

  const againstPeers = RATIOS.map(([title, engine, figure, limit, peerEngine]) => {
    const [best] = results
      .filter(({ contender }) => contender.side === "peer" && contender.engine === (peerEngine ?? contender.engine))
      .filter((peer) => !Number.isNaN(peer.median(figure)))
      .toSorted((a, b) => a.median(figure) - b.median(figure));
    return ratioRow(title, ourMedian(engine, figure), best?.median(figure) ?? NaN, best?.label, limit);
  });
  const againstAsides = results
    .filter(({ contender }) => contender.side === "aside")
    .map((aside) =>
      ratioRow(
        "Characters per click",
        ourMedian("chromium", "clickCharacters"),
        aside.median("clickCharacters"),
        aside.label,
      ),
    );

  const memory = ourExtreme("serverMegabytes", 1);
  const tools = ourExtreme("toolsCharacters", 1);
  const words = ourExtreme("bigCoverage", 0) * 100;
  const stock = ourExtreme("stockSeen", 0);
  const stockShown = Number.isNaN(stock) ? "" : stock ? "always" : "not always";
  const absolute = [
    ["Big snapshot, % of the words", words ? words.toFixed(2) : "", "", "", "100", verdict(words, words === 100)],
    ["Server memory, MB", shown(memory), "", "", "< 20", verdict(memory, memory < 20)],
    ["`tools/list`, characters", shown(tools), "", "", "< 16,000", verdict(tools, tools < 16_000)],
    ["`Stock confirmed` is in the click's reply", stockShown, "", "", "always", verdict(stock, stock === 1)],
  ];

  const scaled = ours
    .filter((result) => result.samples["snapshotMs×1"])
    .flatMap((result) =>
      Object.entries(SCALED_FIGURES).map(([figure, title]) => {
        const [once, tenfold] = [result.median(`${figure}×1`), result.median(`${figure}×10`)];
        return ratioRow(`Ten times the page, ${result.label}: ${title}`, tenfold, once, "once", 12);
      }),
    );

  const heading = ["Target", "Ours", "Against", "Ratio", "Limit", "Result"];
  return [heading, ...againstPeers, ...againstAsides, ...absolute, ...scaled];
}
