// Whether `check` raises false alarms: the same sound pages, at a desktop's and a phone's size, again and again.

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { PASSWORD, USER, prepareApp } from "./apps/launcher.js";
import { APPS, check, folder, options } from "./check-runs.js";
import { MANUAL, startSite } from "./site.js";

const MANUAL_PAGES = 8;

/** @param {string} paths */
const visits = (paths) => paths.split(/\s+/).flatMap((path) => [{ navigate: path }, { compare: path }]);
/** @type {(user: string, password: string) => object[]} */
const login = (user, password) => [
  { type: { selector: user, text: USER } },
  { type: { selector: password, text: PASSWORD, submit: true } },
];

/** @type {Record<string, object[]>} */
const STEPS = {
  gitea: [
    ...visits("/user/login"),
    ...login("#user_name", "#password"),
    { compare: "dashboard" },
    ...visits(`/explore/repos /ada /ada/garden /ada/garden/issues /ada/garden/issues/1 /repo/create /user/settings`),
  ],
  wagtail: [
    ...visits("/admin/login/"),
    ...login("#id_username", "#id_password"),
    { compare: "dashboard" },
    ...visits(`/admin/pages/3/ /admin/pages/4/edit/ /admin/images/ /admin/users/ /admin/account/
      /admin/reports/site-history/ /django-admin/auth/user/`),
  ],
  jupyterlab: [
    { navigate: "/lab/workspaces/${RUN_ID}" },
    { wait_for: { text: "Markdown File" } },
    { compare: "launcher" },
    { navigate: "/lab/workspaces/${RUN_ID}/tree/notes.md" },
    { wait_for: { text: "Weigh every crop" } },
    { compare: "editor" },
  ],
};

/**
 * @param {string} name
 * @param {string} baseUrl
 * @param {object[]} steps
 */
async function measure(name, baseUrl, steps) {
  writeFileSync(join(folder, `${name}.json`), JSON.stringify({ baseUrl, steps }));
  /** @type {Map<string, number>} */
  const alarms = new Map();
  const counts = { passed: 0, notChecked: 0, failed: 0 };
  for (let run = 0; run < Number(options.runs); run++) {
    const { status, flows, log } = await check(`${name}.json`, "--viewport=1280x720", "--viewport=375x667");
    if (status !== "passed") writeFileSync(join(folder, `${name}-${run + 1}.log`), log);
    for (const { viewport, runs, comparisons } of flows) {
      const found = runs.flatMap((/** @type {any} */ { problem }) => problem ?? []);
      for (const { name, status, differences } of comparisons) {
        counts[/** @type {keyof typeof counts} */ (status)]++;
        found.push(...differences.map((/** @type {any} */ { summary }) => `${name}: ${summary}`));
      }
      for (const alarm of found) alarms.set(`${viewport} ${alarm}`, (alarms.get(`${viewport} ${alarm}`) ?? 0) + 1);
    }
  }
  console.log(`${name}: ${counts.passed} passed, ${counts.notChecked} not fully checked, ${counts.failed} failed.`);
  for (const [alarm, count] of alarms) console.log(`  ${count} × ${alarm}`);
}

for (const app of APPS) {
  const { id, place, withFreshData } = await prepareApp(app);
  await withFreshData(() => measure(id, place.origin, STEPS[id]));
}
if (options.only.includes("manual")) {
  const all = readdirSync(MANUAL, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".html"));
  const pageAt = (/** @type {number} */ index) => all.toSorted()[Math.floor(((index + 0.5) * all.length) / MANUAL_PAGES)];
  const site = await startSite();
  const paths = Array.from({ length: MANUAL_PAGES }, (_, index) => `/${pageAt(index)}`);
  await measure("manual", site.origin, visits(paths.join(" "))).finally(() => site.close());
}
