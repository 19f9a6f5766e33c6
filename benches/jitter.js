// Runs a command, and pauses each browser process under it at random. A busy machine slows all processes alike; this
// changes which of them comes first, and so brings out races that load alone seldom does.

import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { processesUnder } from "./processes.js";

const ROUND_MS = 500;
const LONGEST_PAUSE_MS = 200;

/**
 * @param {number} pid
 * @param {NodeJS.Signals} name
 */
function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch {
    // It ended in the meantime.
  }
}

/** @param {number} pid */
async function pauseOnce(pid) {
  await sleep(Math.random() * (ROUND_MS - LONGEST_PAUSE_MS));
  signal(pid, "SIGSTOP");
  await sleep(Math.random() ** 2 * LONGEST_PAUSE_MS);
  signal(pid, "SIGCONT");
}

const [program, ...given] = process.argv.slice(2);
const command = spawn(program, given, { stdio: "inherit" });
command.on("exit", (code) => (process.exitCode = code ?? 1));
// Ctrl+C ends the command, and this round must still wake what it paused.
process.on("SIGINT", () => {});

while (command.pid && process.exitCode === undefined) {
  const browsers = processesUnder([command.pid]).filter(({ inBrowser }) => inBrowser);
  await Promise.all([sleep(ROUND_MS), ...browsers.map(({ pid }) => pauseOnce(pid))]);
}
