// Each console line and each popup is costly in a browser that is being driven. A flood of either would stall it for
// minutes, so it is stopped where it starts.
import { listen } from "../wire.js";
import { apply, hook, nativeTimeout, now } from "./hook.js";

const PERIOD_MS = 5000;
const MOST_LINES = 1000;
const MOST_POPUPS = 5;
/** A flood that fits in one task is reported this long after it. */
const REPORT_DELAY_MS = 100;
const LOGGERS = ["log", "info", "debug", "warn", "error", "dir", "table", "trace"];

const { warn } = console;

/**
 * Lets so many calls of a method through in each period, and tells the console of the rest.
 * @param {object} owner
 * @param {string} name
 * @param {number} most
 * @param {null} [refusal] What a dropped call returns.
 * @returns {() => void} Ends the period early.
 */
function limitCalls(owner, name, most, refusal) {
  let periodEnd = 0;
  let calls = 0;
  let dropped = 0;
  const report = () => {
    warn(`${dropped} calls of ${name}() were dropped: a page may make ${most} in ${PERIOD_MS / 1000} s.`);
    dropped = 0;
  };
  hook(owner, name, (original, receiver, args) => {
    const time = now();
    if (time >= periodEnd) {
      periodEnd = time + PERIOD_MS;
      calls = 0;
    }
    if (++calls <= most) return apply(original, receiver, args);
    if (!dropped++) nativeTimeout(report, REPORT_DELAY_MS);
    return refusal;
  });
  return () => void (periodEnd = 0);
}

export function limitFloods() {
  // Each method counts apart, so that a flood of logs hides no error.
  for (let i = 0; i < LOGGERS.length; i++) limitCalls(console, LOGGERS[i], MOST_LINES);
  const renewPopups = limitCalls(window, "open", MOST_POPUPS, null);
  // An agent presses faster than a person, and that is no flood.
  for (const type of ["pointerdown", "keydown"])
    listen(window, type, (event) => event.isTrusted && renewPopups(), true);
}
