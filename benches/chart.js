// The applications' figures as an SVG bar chart: a row for each server, characters on the left and time on the right.

import { formatNumber } from "./results.js";

/** @type {{figure: "characters" | "ms", title: string, format: (value: number) => string}[]} */
const PANELS = [
  { figure: "characters", title: "Characters that the model reads", format: formatNumber },
  { figure: "ms", title: "Seconds", format: (ms) => (ms / 1000).toFixed(1) },
];
// A shade for each application.
const SHADES = { ours: ["#0550ae", "#218bff", "#80ccff"], others: ["#57606a", "#8c959f", "#c6cdd5"] };
const LABEL_WIDTH = 310;
const PANEL_WIDTH = 320;
const BAR_WIDTH = 170;
const LEGEND_WIDTH = 170;
const ROW_HEIGHT = 26;
const TOP = 40;

/**
 * @param {number} x
 * @param {number} y
 * @param {string} words
 * @param {boolean} bold
 */
const text = (x, y, words, bold) =>
  `<text x="${x}" y="${y}"${bold ? ' font-weight="bold"' : ""}>${words.replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`;

/** @type {(x: number, y: number, width: number, fill: string) => string} */
const bar = (x, y, width, fill) =>
  `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="18" fill="${fill}"/>`;

/**
 * @param {import("./results.js").Result[]} results
 * @param {import("./apps/launcher.js").PreparedApp[]} apps
 */
export function svgChart(results, apps) {
  const rows = results
    .filter(({ attempts }) => attempts.size)
    .map((result, index) => ({
      result,
      y: TOP + index * ROW_HEIGHT,
      ours: result.contender.side === "ours",
      done: apps.filter((app) => result.total([app], "ms") > 0),
    }));
  const panels = PANELS.flatMap(({ figure, title, format }, column) => {
    const left = LABEL_WIDTH + column * PANEL_WIDTH;
    const scale = BAR_WIDTH / Math.max(1, ...rows.map(({ result, done }) => result.total(done, figure)));
    const bars = rows.flatMap(({ result, y, ours, done }) => {
      /** @param {number} count */
      const edge = (count) => left + result.total(done.slice(0, count), figure) * scale;
      const shades = SHADES[ours ? "ours" : "others"];
      const total = format(result.total(done, figure));
      const words = done.length < apps.length ? `${total} in ${done.length} of ${apps.length} tasks` : total;
      return [
        ...done.map((app, index) => bar(edge(index), y, edge(index + 1) - edge(index), shades[apps.indexOf(app)])),
        done.length ? text(edge(done.length) + 6, y + 14, words, ours) : text(left, y + 14, "no task done", ours),
      ];
    });
    return [text(left, TOP - 14, title, true), ...bars];
  });
  const bottom = TOP + rows.length * ROW_HEIGHT + 10;
  const legend = apps.flatMap(({ name, task }, index) => {
    const x = LABEL_WIDTH + index * LEGEND_WIDTH;
    return [
      bar(x, bottom, 9, SHADES.ours[index]),
      bar(x + 9, bottom, 9, SHADES.others[index]),
      text(x + 24, bottom + 14, `${name}, ${task.length} steps`, false),
    ];
  });
  const [width, height] = [LABEL_WIDTH + PANELS.length * PANEL_WIDTH, bottom + ROW_HEIGHT + 4];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">`,
    "<title>Characters and time of each server for tasks in real applications; shorter is better</title>",
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    ...rows.map(({ result, y, ours }) => text(12, y + 14, result.label, ours)),
    ...panels,
    ...legend,
    "</svg>\n",
  ].join("\n");
}
