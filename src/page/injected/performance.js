// Reads the document's performance timeline. It observes nothing ahead: the browser keeps the first entries of each type.
import { describeCandidates } from "./describe.js";
import { closest, doc, isConnected } from "./dom.js";
import { ownWorkBetween } from "./own-work.js";

/** @typedef {PerformanceEntry & {element: Element | null, url: string}} LargestPaint */
/** @typedef {PerformanceEntry & {value: number, hadRecentInput: boolean, sources: {node: Node | null}[]}} LayoutShift */

const TimelineObserver = globalThis.PerformanceObserver;
/** The sizes of the browser's buffers, from the registry of entry types. */
const KEPT_ENTRIES = { "largest-contentful-paint": 150, "layout-shift": 150, longtask: 200, resource: 250 };
const MOST_TIMINGS_LISTED = 5;
const LONG_TASK_MS = 50;
const SHIFT_GAP_MS = 1000;
const LONGEST_SHIFT_WINDOW_MS = 5000;

/**
 * @param {string} type
 * @returns {any[] | null} Null where the browser does not measure it.
 */
function bufferedEntries(type) {
  if (!TimelineObserver.supportedEntryTypes.includes(type)) return null;
  /** @type {PerformanceEntry[]} */
  const entries = [];
  // WebKit calls back at once. The others queue the entries.
  const observer = new TimelineObserver((list) => entries.push(...list.getEntries()));
  observer.observe({ type, buffered: true });
  entries.push(...observer.takeRecords());
  observer.disconnect();
  return entries;
}

/**
 * @template {object} T
 * @param {keyof typeof KEPT_ENTRIES} type
 * @param {(entries: any[]) => T} summarize
 */
function summarizeEntries(type, summarize) {
  const entries = bufferedEntries(type);
  return entries && { ...summarize(entries), fullAt: entries.length === KEPT_ENTRIES[type] ? entries.length : null };
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} size
 */
const largestOf = (items, size) => [...items].sort((a, b) => size(b) - size(a)).slice(0, MOST_TIMINGS_LISTED);

/** @param {Node | null} node */
function elementInPage(node) {
  const element = node && closest(node, () => true);
  return element && isConnected(element) ? element : null;
}

/** @param {LargestPaint[]} candidates */
function summarizeLargestPaint(candidates) {
  const last = candidates.at(-1);
  if (!last) return { paint: null };
  const element = elementInPage(last.element);
  return { paint: { at: last.startTime, url: last.url, element: element && describeCandidates([element], false)[0] } };
}

/**
 * CLS is the score of the worst session window: shifts less than a second apart, for at most five seconds.
 * @param {LayoutShift[]} shifts
 */
function summarizeShifts(shifts) {
  /** @type {{score: number, from: number, to: number, shifts: LayoutShift[]}[]} */
  const windows = [];
  for (const shift of shifts.filter((each) => !each.hadRecentInput)) {
    const [last, at] = [windows.at(-1), shift.startTime];
    if (!last || at - last.to >= SHIFT_GAP_MS || at - last.from >= LONGEST_SHIFT_WINDOW_MS)
      windows.push({ score: 0, from: at, to: at, shifts: [] });
    const current = windows[windows.length - 1];
    current.score += shift.value;
    current.to = at;
    current.shifts.push(shift);
  }
  const worst = largestOf(windows, ({ score }) => score)[0] ?? { score: 0, from: 0, to: 0, shifts: [] };
  /** @type {Map<Element, number>} */
  const scores = new Map();
  for (const { sources, value } of worst.shifts) {
    for (const element of new Set(sources.map(({ node }) => elementInPage(node))))
      if (element) scores.set(element, (scores.get(element) ?? 0) + value);
  }
  const moved = largestOf([...scores], ([, score]) => score).map(([element]) => element);
  return {
    ...worst,
    shifts: worst.shifts.length,
    afterInput: shifts.filter((each) => each.hadRecentInput).length,
    elements: moved.length ? describeCandidates(moved, false) : [],
  };
}

/** @param {PerformanceEntry[]} entries */
function summarizeLongTasks(entries) {
  const all = entries.map(({ startTime: at, duration }) => {
    const ours = ownWorkBetween(at, at + duration);
    return { at, duration: duration - ours, ours };
  });
  const tasks = all.filter(({ duration }) => duration >= LONG_TASK_MS);
  return {
    count: tasks.length,
    total: tasks.reduce((sum, { duration }) => sum + duration, 0),
    longest: largestOf(tasks, ({ duration }) => duration),
    ours: all.reduce((sum, { ours }) => sum + ours, 0),
  };
}

/** @param {(PerformanceResourceTiming & {responseStatus?: number})[]} entries */
function summarizeRequests(entries) {
  const slowest = largestOf(entries, ({ duration }) => duration).map((entry) => ({
    url: entry.name,
    initiator: entry.initiatorType,
    at: entry.startTime,
    duration: entry.duration,
    // Zero stands for what the browser keeps to itself, as for another origin.
    status: entry.responseStatus || null,
    bytes: entry.encodedBodySize || null,
  }));
  return { count: entries.length, slowest };
}

export function readPerformance() {
  /** @type {PerformanceNavigationTiming | undefined} */
  const navigation = bufferedEntries("navigation")?.[0];
  const paints = bufferedEntries("paint");
  return {
    loadedAs: navigation && navigation.name.split("#")[0] !== doc.URL.split("#")[0] ? navigation.name : null,
    navigation: navigation && {
      firstByte: navigation.responseStart || null,
      domContentLoaded: navigation.domContentLoadedEventEnd || null,
      load: navigation.loadEventEnd || null,
    },
    firstPaint: paints && { at: paints.find(({ name }) => name === "first-contentful-paint")?.startTime ?? null },
    largestPaint: summarizeEntries("largest-contentful-paint", summarizeLargestPaint),
    layoutShifts: summarizeEntries("layout-shift", summarizeShifts),
    longTasks: summarizeEntries("longtask", summarizeLongTasks),
    requests: summarizeEntries("resource", summarizeRequests),
  };
}
