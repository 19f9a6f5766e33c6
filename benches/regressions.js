// Whether a recorded session makes a test: exported and given a baseline, it has to pass each time, and to name a change.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { prepareApp } from "./apps/launcher.js";
import { SESSIONS } from "./apps/sessions.js";
import { APPS, binary, check, folder, options } from "./check-runs.js";
import { Connection } from "./connection.js";

/**
 * Works by refs, as an agent does.
 * @param {string} id
 * @param {string} origin
 */
async function record(id, origin) {
  const args = ["--browser=chromium", "--allowed-domains=127.0.0.1", "--snapshot-max-chars=200000", `--downloads-dir=${folder}`];
  const agent = new Connection({ command: binary, args }, folder);
  try {
    await agent.start();
    for (const [tool, pattern, input = {}, index = -1] of SESSIONS[id].calls) {
      const page = pattern ? await agent.call("browser_snapshot") : "";
      const line = page.split("\n").filter((line) => line.includes("[ref=") && pattern?.test(line)).at(index);
      assert.ok(!pattern || line, `no line fits ${pattern} in:\n${page}`);
      const url = "url" in input ? origin + input.url : undefined;
      await agent.call(`browser_${tool}`, { ...input, url, ref: line?.match(/\[ref=(\w+)/)?.[1] });
    }
    await agent.call("browser_flow", { action: "export", path: `${id}.yaml`, unique: SESSIONS[id].unique });
  } finally {
    await agent.close();
  }
  return readFileSync(join(folder, `${id}.yaml`), "utf8").match(/^ {2}- /gm)?.length;
}

console.log("| Application | Steps | Runs that passed | The change is named |\n|---|---|---|---|");
for (const app of APPS) {
  const [{ id, name, version, place, withFreshData }, session] = [await prepareApp(app), SESSIONS[app.id]];
  let [steps, passed, isNamed] = [0, 0, false];
  await withFreshData(async () => {
    steps = (await record(id, place.origin)) ?? 0;
    const update = await check(`${id}.yaml`, "--update");
    assert.equal(update.status, "passed", update.log);
    for (let run = 0; run < Number(options.runs); run++) {
      const { status, log } = await check(`${id}.yaml`);
      if (status === "passed") passed++;
      else console.error(log);
    }
  });
  const checkChange = async () => {
    const { status, log } = await check(`${id}.yaml`, `--report=${id}-report`);
    isNamed = status === "failed" && session.named.test(log);
    if (!isNamed) console.error(log);
  };
  await withFreshData(checkChange, () => session.changeTemplate(place.folder));
  console.log(`| ${name} ${version} | ${steps} | ${passed} of ${options.runs} | ${isNamed ? "yes" : "no"} |`);
  if (passed < Number(options.runs) || !isNamed) process.exitCode = 1;
}
