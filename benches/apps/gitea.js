// Gitea: pages drawn by the server, with Fomantic's drop-downs and some Vue.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, field, link } from "../elements.js";
import { CACHE, EMAIL, PASSWORD, USER, fetchText, run } from "./launcher.js";

/** @typedef {import("./launcher.js").Place} Place */

const ENVIRONMENT = join(CACHE, "gitea-env");
const PROGRAM = join(ENVIRONMENT, "bin/gitea");
const REPOSITORY = `/repos/${USER}/garden`;
const PLANTS = ["basil", "beans", "leeks", "mint", "peas", "roses"];
const CHORES = ["Sow", "Water", "Weed", "Feed"];
const ISSUES = link(/^Issues \d+$/, ".secondary-nav [href$='/issues']");
const COMMENT = field(/^Leave a comment/, ":is(#comment-form, #new-issue) textarea");
const MILESTONE = ".issue-sidebar-combo:has([name=milestone_id])";

/** @param {Place} place */
const gitea = ({ folder }) => [PROGRAM, "--work-path", folder, "--config", join(folder, "app.ini")];

/**
 * @param {Place} place
 * @param {string} path
 * @param {object} [body] to be posted
 */
async function api({ origin }, path, body) {
  const headers = { authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}`, "content-type": "application/json" };
  const init = { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) };
  return JSON.parse(await fetchText(`${origin}/api/v1${path}`, init));
}

/** @type {import("./launcher.js").App} */
export default {
  id: "gitea",
  name: "Gitea",

  install() {
    if (!existsSync(PROGRAM)) {
      run(["micromamba", "create", "-y", "-p", ENVIRONMENT, "-c", "conda-forge", "gitea=1.25.5"]);
    }
    return run([PROGRAM, "--version"]).split(" ")[2];
  },

  prepare(place) {
    const settings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${place.port}
ROOT_URL = ${place.origin}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`;
    writeFileSync(join(place.folder, "app.ini"), settings);
    run([...gitea(place), "migrate"]);
    const user = ["--username", USER, "--password", PASSWORD, "--email", EMAIL, "--must-change-password=false"];
    run([...gitea(place), "admin", "user", "create", "--admin", ...user]);
  },

  async seed(place) {
    const description = "Plans for the allotment";
    await api(place, "/user/repos", { name: "garden", description, auto_init: true, issue_labels: "Default" });
    await api(place, `${REPOSITORY}/milestones`, { title: "Spring planting" });
    // The oldest issue is on the list's second page, so only a search shows it.
    await api(place, `${REPOSITORY}/issues`, { title: "Frost on the seedlings", body: "Three trays froze." });
    for (const title of CHORES.flatMap((chore) => PLANTS.map((plant) => `${chore} the ${plant}`))) {
      await api(place, `${REPOSITORY}/issues`, { title });
    }
  },

  command: (place) => [...gitea(place), "web"],

  async warmUp({ origin }) {
    for (const path of ["", "/issues", "/issues/1", "/milestones"]) await fetchText(`${origin}/${USER}/garden${path}`);
  },

  // Finds an issue and closes it with a comment, then files another under a milestone.
  task: [
    { open: "/user/login", effect: "Remember This Device" },
    { type: field(/^Username/, "#user_name"), text: EMAIL, effect: EMAIL },
    { type: field(/^Password/, "#password"), text: PASSWORD, submit: true, effect: "opened issue" },
    { click: link(/^Explore$/, "#navbar [href^='/explore']"), effect: "Plans for the allotment" },
    { click: link(/^garden$/, ".flex-item-title [href$=garden]"), effect: "Initial commit" },
    { click: ISSUES, effect: "Water the mint" },
    { type: field(/^Search/, "[name=q]"), text: "frost", submit: true, effect: "Frost on the seedlings" },
    { click: link(/^Frost on/, ".issue-title"), effect: "Three trays froze" },
    { type: COMMENT, text: "Moved them indoors.", effect: "Close with Comment" },
    { click: button(/^Close with/, "#status-button"), effect: "closed this issue" },
    { click: button(/^New Issue$/, ".issue-title-buttons a"), effect: "Create Issue" },
    { type: field(/^Title/, "#issue_title"), text: "Build a cold frame", effect: "Build a cold frame" },
    { type: COMMENT, text: "Use the old windows.", effect: "Use the old windows." },
    { click: button(/^Create Issue$/, "#new-issue .primary.button"), effect: "Lock conversation" },
    { click: { role: "any", name: /^Milestone$/, css: `${MILESTONE} .dropdown` }, effect: "Spring planting" },
    { click: { role: "any", name: /^Spring planting$/, css: `${MILESTONE} a[data-value='1']` }, effect: "added this" },
    { click: ISSUES, effect: "Water the mint" },
  ],

  async verify(place) {
    const [old, comments, filed] = await Promise.all(
      ["1", "1/comments", "26"].map((path) => api(place, `${REPOSITORY}/issues/${path}`)),
    );
    assert.deepEqual(
      [old.state, comments.length, comments[0]?.body, filed.title, filed.body, filed.milestone?.title],
      ["closed", 1, "Moved them indoors.", "Build a cold frame", "Use the old windows.", "Spring planting"],
    );
  },
};
