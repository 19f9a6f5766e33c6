// An agent's session in each application, and a change to one of the application's templates.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { CACHE, PASSWORD, USER, run } from "./launcher.js";

/**
 * A tool, a pattern for the line whose ref it gets, its other arguments, and which of the lines that fit (the last).
 * @typedef {[tool: string, line: RegExp | null, input?: object, index?: number]} Call
 */

/**
 * @typedef {object} Session
 * @property {Call[]} calls
 * @property {string[]} unique the typed names that have to be new in each run
 * @property {(folder: string) => void} changeTemplate
 * @property {RegExp} named what the check has to say of that change
 */

/**
 * @param {string} path
 * @param {(text: string) => string} edit
 * @param {string} [from]
 */
function rewrite(path, edit, from = path) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, edit(readFileSync(from, "utf8")));
}

/** @type {(name: string) => Call} */
const compare = (name) => ["compare", null, { name, repeatWrites: false }];

/** @type {Record<string, Session>} */
export const SESSIONS = {
  gitea: {
    calls: [
      ["navigate", null, { url: "/user/login" }],
      compare("login"),
      ["type", /textbox "Username/, { text: USER }],
      ["type", /textbox "Password/, { text: PASSWORD, submit: true }],
      ["click", /"Create…"/],
      ["click", /menuitem "New Repository"/],
      ["type", /textbox "Repository Name/, { text: "demo" }],
      ["type", /textbox "Description/, { text: "Seeds and tools" }],
      ["click", /"Select an issue label set/],
      ["click", /(option|menuitem|clickable) "Default/],
      ["click", /checkbox "Initialize Repository/],
      ["click", /button "Create Repository"/],
      compare("repository"),
      ["click", /link "Issues".*demo/],
      ["click", /"New Issue"/],
      ["type", /textbox "Title/, { text: "Build a cold frame" }],
      ["type", /textbox "Leave a comment/, { text: "Use the old windows." }],
      ["click", /button "Create Issue"/],
      ["type", /textbox "Leave a comment/, { text: "Done on Sunday." }],
      ["click", /button "Close with Comment"/],
      ["expect", null, { text: "closed this issue" }],
      compare("closed issue"),
    ],
    unique: ["demo"],
    changeTemplate(folder) {
      const template = "templates/repo/issue/view_title.tmpl";
      mkdirSync(join(folder, "custom"), { recursive: true });
      const places = ["--work-path", folder, "--config", join(folder, "app.ini")];
      run([join(CACHE, "gitea-env/bin/gitea"), ...places, "embedded", "extract", "--custom", template]);
      rewrite(join(folder, "custom", template), (text) => text.replace('"repo.issues.new"', '"repo.issues.create"'));
    },
    named: /differs from the baseline at button "New Issue"/,
  },

  wagtail: {
    calls: [
      ["navigate", null, { url: "/admin/" }],
      ["type", /textbox "Username/, { text: USER }],
      ["type", /textbox "Password/, { text: PASSWORD, submit: true }],
      ["click", /button "Pages"/],
      ["click", /link "Home.*\/admin\/pages\/3\/$/],
      ["click", /link "Add child page"/],
      ["click", /link "Article page"/],
      compare("new article"),
      ["type", /textbox "(Page t|T)itle/, { text: "Winter salads" }],
      ["type", /textbox "Intro/, { text: "Leaves for cold months" }],
      ["type", /textbox(?! "(Search|Intro|Title|Page))/, { text: "Sow rocket in September." }],
      ["click", /tab "Promote/],
      ["type", /textbox "Meta description/, { text: "What to sow in autumn" }],
      ["click", /button "More actions"/],
      ["click", /button "Publish"/],
      ["expect", null, { text: "View live" }],
      compare("published"),
      ["navigate", null, { url: "/winter-salads/" }],
      compare("article"),
      ["navigate", null, { url: "/admin/pages/3/" }],
      ["click", /button "More options for 'Winter salads'"/],
      ["click", /link "Delete/],
      ["click", /button "Yes, delete/],
    ],
    unique: ["Winter salads"],
    changeTemplate: (folder) =>
      rewrite(join(folder, "home/templates/home/article.html"), (text) => text.replace("page.intro", "page.introduction")),
    named: /baseline at .*Leaves for cold months|lacks .*Leaves for cold months/,
  },

  jupyterlab: {
    calls: [
      ["navigate", null, { url: "/lab?reset" }],
      ["wait_for", null, { text: "Markdown File" }],
      ["click", /button "New Folder"/],
      ["type", /textbox.*Untitled Folder/, { text: "harvest", submit: true }],
      ["click", /"(Name: )?harvest(?!\.)/, { doubleClick: true }],
      ["click", /button "Python 3/, {}, 0],
      ["wait_for", null, { text: "| Idle" }],
      ["type", /textbox(?! ")/, { text: "grams = {'basil': 1200, 'beans': 34000}" }],
      ["press_key", null, { key: "Shift+Enter" }],
      ["type", /textbox(?! ")/, { text: "print(sum(grams.values()))" }],
      ["press_key", null, { key: "Shift+Enter" }],
      ["expect", null, { text: "35200" }],
      ["click", /menuitem "File"/],
      ["click", /menuitem "Rename Notebook/],
      ["type", /textbox.*Untitled.ipynb/, { text: "totals.ipynb", submit: true }],
      ["click", /button "Save and create checkpoint/],
      ["wait_for", null, { text: "| Idle", textGone: "Saving" }],
      compare("notebook"),
      ["click", /menuitem "File"/],
      ["click", /menuitem.* "Close and Shut Down Notebook/],
      ["click", /button "(Ok|Confirm)/],
    ],
    unique: ["harvest"],
    changeTemplate(folder) {
      const templates = join(folder, "templates");
      const original = join(CACHE, "py/share/jupyter/lab/static");
      const setting = '{% set _ = page_config.disabledExtensions.append("@jupyterlab/toc-extension") %}';
      for (const name of readdirSync(original).filter((name) => name.endsWith(".html")))
        rewrite(join(templates, name), (text) => setting + text, join(original, name));
      writeFileSync(join(folder, ".jupyter/jupyter_lab_config.py"), `c.LabApp.templates_dir = ${JSON.stringify(templates)}`);
    },
    named: /lacks .*Table of Contents/,
  },
};
