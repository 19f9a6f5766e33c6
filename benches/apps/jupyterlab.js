// JupyterLab: one page of Lumino widgets and CodeMirror editors, with a Python kernel behind a WebSocket.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, field, menuitem } from "../elements.js";
import { fetchText, inPython, installFromPypi } from "./launcher.js";

const FILES = {
  "harvest.csv": "plant,grams\nbasil,1200\nbeans,34000\nleeks,15500\npeas,8021\n",
  "notes.md": "# Allotment\n\nWeigh every crop.\n",
  "plan.txt": "Sow in March.\n",
};

/** Each cell's code, and what it prints. */
const CELLS = [
  ["rows = open('harvest.csv').read().split()[1:]; print(len(rows), 'crops')", "4 crops"],
  ["grams = {r.split(',')[0]: int(r.split(',')[1]) for r in rows}; print(sum(grams.values()))", "58721"],
  ["print(max(grams, key=grams.get).upper())", "BEANS"],
];
const PLAN = "Harvest in July.";

const FILE_MENU = menuitem(/^File$/, ".lm-MenuBar-item");
/** @param {string} css */
const lastField = (css) => ({ ...field(undefined, css), last: true });
/**
 * A menu's command, by its label: geckodriver can't click the item, which is laid out as a table row.
 * @type {(name: RegExp, id: string) => import("../elements.js").Target}
 */
const command = (name, id) => ({ role: "any", name, css: `[data-command='${id}'] .lm-Menu-itemLabel` });

/** @type {import("./launcher.js").App} */
export default {
  id: "jupyterlab",
  name: "JupyterLab",
  install: () => installFromPypi("jupyterlab", "4.7.0"),

  prepare({ folder }) {
    mkdirSync(join(folder, "work"));
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, "work", name), text);
    const settings = join(folder, ".jupyter/lab/user-settings/@jupyterlab/apputils-extension");
    mkdirSync(settings, { recursive: true });
    writeFileSync(join(settings, "notification.jupyterlab-settings"), '{"fetchNews": "false"}');
  },

  command: ({ folder, port }) => [
    inPython("jupyter-lab"),
    "--allow-root",
    "--no-browser",
    "--ip=127.0.0.1",
    `--port=${port}`,
    "--IdentityProvider.token=",
    `--ServerApp.root_dir=${join(folder, "work")}`,
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
  ],

  async warmUp({ origin }) {
    for (const path of ["/lab/api/settings", "/api/kernelspecs", "/api/contents"]) await fetchText(origin + path);
  },

  // Runs three cells in a new notebook and renames it, edits a text file, and saves both.
  task: [
    { open: "/lab", effect: "Markdown File" },
    { click: button(/^Python 3/, ".jp-LauncherCard"), effect: "| Idle" },
    ...CELLS.flatMap(([code, output]) => [
      { type: lastField(".jp-mod-active .cm-content"), text: code, effect: `Ln 1, Col ${code.length + 1}` },
      { press: "Shift+Enter", effect: output },
    ]),
    { click: FILE_MENU, effect: "Rename Notebook" },
    { click: command(/^Rename Notebook/, "docmanager:rename"), effect: "New Name" },
    { type: lastField(".jp-Dialog input"), text: "totals.ipynb", submit: true, effect: "totals.ipynb" },
    { click: FILE_MENU, effect: "Open from Path" },
    { click: command(/^Open from Path/, "filebrowser:open-path"), effect: "Open Path" },
    { type: lastField(".jp-Dialog input"), text: "plan.txt", submit: true, effect: "Sow in March" },
    { type: lastField(".jp-FileEditor .cm-content"), text: PLAN, effect: PLAN },
    { click: FILE_MENU, effect: "Save All" },
    { click: command(/^Save All/, "docmanager:save-all"), effect: "Saving completed" },
  ],

  async verify({ folder }) {
    /** @param {string} name */
    const read = (name) => readFileSync(join(folder, "work", name), "utf8");
    assert.ok(read("plan.txt").includes(PLAN), "plan.txt lacks the new text");
    /** @type {{outputs: {text?: string[]}[]}[]} */
    const cells = JSON.parse(read("totals.ipynb")).cells;
    assert.deepEqual(
      cells.flatMap(({ outputs }) => outputs.flatMap(({ text }) => text)),
      CELLS.map(([, output]) => `${output}\n`),
    );
  },
};
