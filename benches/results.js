// One contender's samples, and the figures drawn from them.

// A snapshot with fewer of the page's words was cut short, and its time and size compare with nothing.
const WHOLE_ENOUGH = 0.95;

export class Result {
  /** @type {Record<string, number[]>} */
  samples = {};
  /** @type {string[]} */
  failures = [];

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
   * @param {string} figure
   * @returns {boolean}
   */
  isCutShort(figure) {
    return (figure === "bigMs" || figure === "bigCharacters") && this.median("bigCoverage") < WHOLE_ENOUGH;
  }
}

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 20 ? 1 : 0 });
