// The headline figures as an SVG bar chart, one panel a figure.

import { formatNumber } from "./results.js";

const PANELS = { clickMs: "Click and see, ms", clickCharacters: "Characters per click", taskMs: "Ten-step task, ms" };
const LABEL_WIDTH = 300;
const PANEL_WIDTH = 200;
const BAR_WIDTH = 135;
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

/** @param {import("./results.js").Result[]} results */
export function svgChart(results) {
  const rows = results.map((result, index) => ({
    result,
    y: TOP + index * ROW_HEIGHT,
    ours: result.contender.side === "ours",
  }));
  const panels = Object.entries(PANELS).flatMap(([figure, title], column) => {
    const x = LABEL_WIDTH + column * PANEL_WIDTH;
    const measured = rows.filter(({ result }) => result.samples[figure]);
    const greatest = Math.max(...measured.map(({ result }) => result.median(figure)));
    const bars = measured.flatMap(({ result, y, ours }) => {
      const width = Math.ceil((result.median(figure) / greatest) * BAR_WIDTH);
      return [
        `<rect x="${x}" y="${y}" width="${width}" height="18" fill="${ours ? "#0969da" : "#afb8c1"}"/>`,
        text(x + width + 6, y + 14, formatNumber(result.median(figure)), ours),
      ];
    });
    return [text(x, TOP - 14, title, true), ...bars];
  });
  const [width, height] = [LABEL_WIDTH + Object.keys(PANELS).length * PANEL_WIDTH, TOP + rows.length * ROW_HEIGHT + 8];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">`,
    "<title>Time and characters for each server; shorter is better</title>",
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    ...rows.map(({ result, y, ours }) => text(12, y + 14, result.label, ours)),
    ...panels,
    "</svg>\n",
  ].join("\n");
}
