// What alarms.js and regressions.js share: their options, their folder, and a run of `check` on three engines.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";

import gitea from "./apps/gitea.js";
import jupyterlab from "./apps/jupyterlab.js";
import { PASSWORD } from "./apps/launcher.js";
import wagtail from "./apps/wagtail.js";

const USAGE = `Options:
  --only SITES   of gitea,wagtail,jupyterlab,manual (all)
  --runs N       one after the other (10)
  --keep DIR     for the flows, baselines and reports, which are otherwise removed
  --binary FILE  target/release/browser-mcp`;

export const { values: options } = parseArgs({
  options: {
    only: { type: "string", default: "gitea,wagtail,jupyterlab,manual" },
    runs: { type: "string", default: "10" },
    keep: { type: "string" },
    binary: { type: "string", default: join(import.meta.dirname, "../target/release/browser-mcp") },
    help: { type: "boolean" },
  },
});
if (options.help) {
  console.log(USAGE);
  process.exit(0);
}

export const APPS = [gitea, wagtail, jupyterlab].filter(({ id }) => options.only.includes(id));
export const binary = resolve(options.binary);
export const folder = resolve(options.keep ?? mkdtempSync(join(tmpdir(), "check-runs-")));
mkdirSync(folder, { recursive: true });
if (!options.keep) process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

/**
 * @param {string[]} args
 * @returns {Promise<{status: string, flows: any[], log: string}>}
 */
export async function check(...args) {
  const env = { PATH: process.env.PATH, HOME: folder, PASSWORD };
  const child = spawn(binary, ["check", "--json", "--allowed-domains=127.0.0.1", ...args], { cwd: folder, env });
  const [json, log] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const results = { ...JSON.parse(json), log };
  if (results.error) throw new Error(log);
  return results;
}
