// The processes that a contender started: their memory, and their end.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";

const BROWSER = /^(chromium(-browser?)?|chrome|chrome_crashpad.*|firefox(-esr|-bin)?|MiniBrowser|Xvfb)$/;

/** @typedef {{pid: number, megabytes: number, inBrowser: boolean}} Process */

/**
 * @param {number[]} roots
 * @returns {Process[]} those of the roots that are running, and their descendants
 */
export function processesUnder(roots) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,comm="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => {
      const [pid, parent, kilobytes, ...name] = line.trim().split(/\s+/);
      return {
        pid: +pid,
        parent: +parent,
        megabytes: +kilobytes / 1024,
        inBrowser: BROWSER.test(basename(name.join(" "))),
      };
    });
  const found = table.filter(({ pid }) => roots.includes(pid));
  for (const parent of found) {
    const children = table.filter((each) => each.parent === parent.pid && !roots.includes(each.pid));
    found.push(...children.map((child) => ({ ...child, inBrowser: child.inBrowser || parent.inBrowser })));
  }
  return found;
}

/** @param {Process[]} processes */
export const megabytesOf = (processes) => processes.reduce((sum, each) => sum + each.megabytes, 0);

/**
 * @param {number} pid
 * @param {string} file under the process's folder in /proc
 * @param {string} field
 */
export function megabytesIn(pid, file, field) {
  try {
    return Number(readFileSync(`/proc/${pid}/${file}`, "utf8").match(`\n${field}:\\s+(\\d+)`)?.[1] ?? 0) / 1024;
  } catch {
    // It ended in the meantime.
    return 0;
  }
}

/**
 * Ends whatever is left of these, lest it slow the next contender.
 * @param {Process[]} processes
 */
export function endSurvivors(processes) {
  for (const { pid } of processesUnder(processes.map((each) => each.pid))) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It ended by itself in the meantime.
    }
  }
}
