// One contender's samples, and the figures drawn from them.

// A snapshot with fewer of the page's words was cut short, and its time and size compare with nothing.
const WHOLE_ENOUGH = 0.95;

export class Result {
  /** @type {Record<string, number[]>} */
  samples = {};
  /** @type {string[]} */
  failures = [];
  /** @type {string[]} where a peer didn't get through an application's task */
  unfinished = [];
  /** @type {Map<string, number>} how often each application's task was tried */
  attempts = new Map();

  /** @param {import("./contenders.js").Contender} contender */
  constructor(contender) {
    this.contender = contender;
    this.label = contender.label();
  }

  /** @type {import("./measure.js").Recorder} */
  record = (figure, value) => {
    (this.samples[figure] ??= []).push(value);
  };

  /**
   * @param {string} figure
   * @param {number} share from 0 for the least sample to 1 for the greatest
   * @returns {number} NaN where nothing was measured
   */
  quantile(figure, share) {
    if (this.isCutShort(figure)) return NaN;
    const sorted = (this.samples[figure] ?? []).toSorted((a, b) => a - b);
    const position = (sorted.length - 1) * share;
    const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
    return below + (above - below) * (position % 1);
  }

  /** @param {string} figure */
  median(figure) {
    return this.quantile(figure, 0.5);
  }

  /**
   * The sum of the applications' medians, or NaN if a task was never done.
   * @param {{id: string}[]} apps
   * @param {"ms" | "characters" | "late"} figure
   */
  total(apps, figure) {
    return apps.reduce((sum, { id }) => sum + this.median(`${id}.${figure}`), 0);
  }

  /** @param {{id: string}[]} apps */
  tasks(apps) {
    return {
      done: apps.reduce((sum, { id }) => sum + (this.samples[`${id}.ms`]?.length ?? 0), 0),
      tried: apps.reduce((sum, { id }) => sum + (this.attempts.get(id) ?? 0), 0),
    };
  }

  /**
   * @param {string} figure
   * @returns {boolean}
   */
  isCutShort(figure) {
    return (figure === "bigMs" || figure === "bigCharacters") && this.median("bigCoverage") < WHOLE_ENOUGH;
  }
}

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 20 ? 1 : 0 });
