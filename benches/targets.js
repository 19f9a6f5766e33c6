// The targets, most of them a ratio to the best peer of the same run.

import { formatNumber } from "./results.js";

/** @typedef {import("./results.js").Result} Result */

/** What is measured on the big page's article, once and ten times over. */
const SCALED_FIGURES = {
  snapshotMs: "snapshot, ms",
  snapshotMegabytes: "memory added by the page and its snapshot, MB",
  diffMs: "click and diff, ms",
  lineMs: "click that changes one line, ms",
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
 * Title, our engine, figure, the side and the engine of the peers that count, and the limit.
 * @type {[string, string, "ms" | "characters", string, string?, number?][]}
 */
const APP_RATIOS = [
  ["characters", "chromium", "characters", "peer", undefined, 0.25],
  ["ms on Chromium", "chromium", "ms", "peer", "chromium", 0.8],
  ["ms on Firefox", "firefox", "ms", "peer", "firefox", 0.8],
  ["ms on WebKit, which no peer drives", "webkit", "ms", "peer", "chromium"],
  ["characters, against delta snapshots", "chromium", "characters", "aside"],
  ["ms on Chromium, against delta snapshots", "chromium", "ms", "aside"],
];

export const TARGET_HEADING = ["Target", "Ours", "Against", "Ratio", "Limit", "Result"];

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

/** @param {Result[]} results */
export function shopTargets(results) {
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

  return [...againstPeers, ...againstAsides, ...absolute];
}

/** @param {Result[]} results */
export const scaleTargets = (results) =>
  results
    .filter((result) => result.samples["snapshotMs×1"])
    .flatMap((result) =>
      Object.entries(SCALED_FIGURES).map(([figure, title]) => {
        const [once, tenfold] = [result.median(`${figure}×1`), result.median(`${figure}×10`)];
        const limit = figure === "lineMs" ? 2 : 12;
        return ratioRow(`Ten times the page, ${result.label}: ${title}`, tenfold, once, "once", limit);
      }),
    );

/**
 * @param {Result[]} results
 * @param {{id: string, name: string, task: unknown[]}[]} apps
 */
export function appTargets(results, apps) {
  /** @type {(side: string) => Result[]} */
  const onSide = (side) => results.filter(({ contender }) => contender.side === side);
  const done = onSide("ours").map((result) => {
    const { done, tried } = result.tasks(apps);
    return [`Tasks done, ${result.label}`, `${done} of ${tried}`, "", "", "all", verdict(done, done === tried)];
  });

  const groups = apps.map((app) => ({ name: app.name, members: [app] }));
  if (apps.length > 1) groups.unshift({ name: "All applications", members: apps });
  const ratios = groups.flatMap(({ name, members }) =>
    APP_RATIOS.flatMap(([title, engine, figure, side, peerEngine, limit]) => {
      const ours = onSide("ours").find(({ contender }) => contender.engine === engine);
      if (!ours) return [];
      // Each application has its own best peer, so a peer counts wherever it finished.
      const best = members.map((app) => {
        const finishers = onSide(side).filter(
          (peer) => (!peerEngine || peer.contender.engine === peerEngine) && peer.total([app], figure) > 0,
        );
        const [peer] = finishers.toSorted((a, b) => a.total([app], figure) - b.total([app], figure));
        return { label: peer?.label, value: peer?.total([app], figure) ?? NaN };
      });
      const base = best.reduce((sum, { value }) => sum + value, 0);
      const labels = new Set(best.map(({ label }) => label));
      const baseName = labels.size > 1 ? "the best peer in each" : best[0].label;
      return [ratioRow(`${name}: ${title}`, ours.total(members, figure), base, baseName, limit)];
    }),
  );
  return [...done, ...ratios, ...floorRows(results, apps)];
}

/**
 * How much of the time is the applications' own: each step at the pace of whichever server is quickest at it.
 * @param {Result[]} results
 * @param {{id: string, task: unknown[]}[]} apps
 */
function floorRows(results, apps) {
  const rivals = results.filter(({ contender }) => contender.engine === "chromium" && contender.side !== "aside");
  const peers = rivals.filter(({ contender }) => contender.side === "peer");
  /** @type {(among: Result[], figures: string[]) => number} */
  const sumOfBest = (among, figures) =>
    figures.reduce((sum, figure) => sum + Math.min(...among.flatMap((each) => each.median(figure) || [])), 0);
  const steps = apps.flatMap(({ id, task }) => task.map((_, index) => `${id}.step${index + 1}.ms`));
  const base = sumOfBest(peers, apps.map(({ id }) => `${id}.ms`));
  const title = "The quickest server at each step, added up: ms on Chromium";
  return Number.isFinite(base) ? [ratioRow(title, sumOfBest(rivals, steps), base, "the best peer in each")] : [];
}
