// How each server is started, and the cheapest calls with which it acts and then shows the page, text included.

import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * @typedef {object} Setting
 * @property {string} binary our server
 * @property {boolean} [uncapped] whether our replies may be of any length, as the peers' are
 * @property {string} home the run's own folder
 * @property {import("./site.js").Site} site
 */

/**
 * Each action resolves to all the text that the model is given for it.
 * @typedef {object} Actions
 * @property {(url: string) => Promise<string>} open
 * @property {(ref: string) => Promise<string>} click
 * @property {(ref: string, text: string, submit?: boolean) => Promise<string>} type
 * @property {(key: string) => Promise<string>} press
 * @property {(text: string) => Promise<string>} waitFor
 * @property {() => Promise<string>} snapshot the whole page
 * @property {(css: string) => Promise<string>} [lookAt] for a server whose snapshot leaves deep elements out
 * @property {() => Promise<unknown>} [quit] for a server whose browser outlives its stdin
 */

/** @typedef {(tool: string, input?: object) => Promise<string>} Call */

/**
 * @typedef {object} Contender
 * @property {string} id
 * @property {"ours" | "peer" | "aside"} side an "aside" is shown and compared with, but sets no target
 * @property {string} engine
 * @property {() => string} label
 * @property {RegExp} ref finds the ref in a line of a snapshot
 * @property {boolean} [sendsChanges] whether a reply builds on earlier ones, whose refs are then used too
 * @property {(setting: Setting) => import("./connection.js").Launch} launch
 * @property {(call: Call) => Actions} actions
 * @property {string} [daemonPidFile] in the run's folder, for a process that has left the server's tree
 */

const ROOT = join(import.meta.dirname, "..");
export const OFFLINE_CHROMIUM = join(ROOT, "tests/sdk/offline-chromium");
export const MODULES = join(import.meta.dirname, "node_modules");
const VIEWPORT = "1280x720";
// As long as our own default, for the peers whose default is shorter.
const WAIT_MS = 15_000;
const REF = /\bref=(\w+)/;
const UID = /\buid=(\w+)/;

/** @param {string[]} names */
function findProgram(...names) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!path) throw new Error(`${names[0]} is not on PATH: run ./geckodriver-setup`);
  return path;
}

export const chromiumPath = () => findProgram("chromium", "chromium-browser", "google-chrome");
export const firefoxPath = () => findProgram("firefox-esr", "firefox");

/** What makes our own Firefox send nothing by itself, as locked defaults that geckodriver's can't override. */
function offlineFirefoxEnvironment() {
  const sections = readFileSync(join(ROOT, "engines/src/backends/bidi/firefox/prefs.txt"), "utf8").split("\n\n");
  const section = sections.find((text) => text.startsWith("# No traffic"));
  if (!section) throw new Error('prefs.txt has no section "No traffic"');
  const lines = [...section.split("\n").slice(1), "browser.newtabpage.enabled false", "browser.newtab.preload false"];
  return {
    MOZ_DEFAULT_PREFS: lines.map((line) => line.replace(/(\S+) (.*)/, 'pref("$1",$2,locked);')).join(""),
    MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
    MOZ_CRASHREPORTER_DISABLE: "1",
  };
}

/**
 * Telemetry and update checks off, and a proxy that refuses whatever ignores that.
 * @param {import("./site.js").Site} site
 */
export const quietEnvironment = (site) => ({
  AGENT_BROWSER_NO_VERSION_CHECK: "1",
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1",
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1",
  DO_NOT_TRACK: "1",
  NO_UPDATE_NOTIFIER: "1",
  SE_AVOID_STATS: "true",
  SE_OFFLINE: "true",
  HTTP_PROXY: site.origin,
  HTTPS_PROXY: site.origin,
  NO_PROXY: "127.0.0.1,localhost",
});

/**
 * @param {string} name
 * @param {string} [variant]
 */
export const packageLabel = (name, variant = "") =>
  `${name} ${JSON.parse(readFileSync(join(MODULES, name, "package.json"), "utf8")).version} ${variant}`.trim();

/**
 * @param {string} program
 * @param {string[]} args
 * @param {import("./site.js").Site} site
 */
const nodeLaunch = (program, args, site) => ({
  command: process.execPath,
  args: [join(MODULES, ".bin", program), ...args],
  env: quietEnvironment(site),
});

/**
 * For servers whose actions don't show the page: a call, and then a look.
 * @param {Call} call
 * @param {() => Promise<string>} look
 * @returns {Call}
 */
const thenLook = (call, look) => async (tool, input) => `${await call(tool, input)}\n${await look()}`;

/**
 * @param {"chromium" | "firefox" | "webkit"} engine
 * @returns {Contender}
 */
const ours = (engine) => ({
  id: `ours-${engine}`,
  side: "ours",
  engine,
  label: () => `browser-mcp on ${{ chromium: "Chromium", firefox: "Firefox", webkit: "WebKit" }[engine]}`,
  ref: REF,
  sendsChanges: true,
  launch({ binary, uncapped }) {
    const args = ["--headless", "--browser", engine, "--viewport", VIEWPORT];
    if (uncapped) args.push("--snapshot-max-chars", "100000000");
    if (engine !== "webkit") args.push("--executable-path", engine === "firefox" ? firefoxPath() : OFFLINE_CHROMIUM);
    return { command: binary, args };
  },
  actions: (call) => ({
    open: (url) => call("browser_navigate", { url }),
    click: (ref) => call("browser_click", { ref }),
    type: (ref, text, submit) => call("browser_type", { ref, text, submit }),
    press: (key) => call("browser_press_key", { key }),
    waitFor: (text) => call("browser_wait_for", { text }),
    snapshot: () => call("browser_snapshot"),
  }),
});

/**
 * @param {string} id
 * @param {string[]} flags
 * @returns {Contender}
 */
const playwright = (id, flags) => ({
  id,
  side: "peer",
  engine: "chromium",
  label: () => packageLabel("@playwright/mcp", flags.join(" ")),
  ref: REF,
  launch({ site }) {
    // An action's own snapshot goes to a file that the model doesn't see, so it is spared that work.
    const args = ["--headless", "--isolated", "--snapshot-mode", "none", "--viewport-size", VIEWPORT, ...flags];
    args.push("--codegen", "none", "--timeout-action", String(WAIT_MS));
    return nodeLaunch("playwright-mcp", [...args, "--executable-path", OFFLINE_CHROMIUM], site);
  },
  actions(call) {
    const snapshot = () => call("browser_snapshot");
    const act = thenLook(call, snapshot);
    return {
      open: (url) => act("browser_navigate", { url }),
      click: (target) => act("browser_click", { target }),
      type: (target, text, submit) => act("browser_type", { target, text, submit }),
      press: (key) => act("browser_press_key", { key }),
      waitFor: (text) => act("browser_wait_for", { text }),
      snapshot,
    };
  },
});

/** @type {Contender} */
const chromeDevtools = {
  id: "chrome-devtools",
  side: "peer",
  engine: "chromium",
  label: () => packageLabel("chrome-devtools-mcp"),
  ref: UID,
  launch({ site }) {
    const args = ["--headless", "--isolated", "--no-usage-statistics", "--no-performance-crux", "--viewport", VIEWPORT];
    return nodeLaunch("chrome-devtools-mcp", [...args, "--executablePath", OFFLINE_CHROMIUM], site);
  },
  actions(call) {
    const pageId = 1;
    const snapshot = () => call("take_snapshot", { pageId });
    /** @param {string} key */
    const press = (key) => call("press_key", { pageId, key, includeSnapshot: true });
    return {
      open: (url) => thenLook(call, snapshot)("navigate_page", { pageId, url }),
      click: (uid) => call("click", { pageId, uid, includeSnapshot: true }),
      type: async (uid, value, submit) =>
        (await call("fill", { pageId, uid, value, includeSnapshot: !submit })) + (submit ? await press("Enter") : ""),
      press,
      waitFor: (text) => call("wait_for", { pageId, text: [text], timeout: WAIT_MS }),
      snapshot,
    };
  },
};

/**
 * The native program, as a global install links it, without the Node script in front.
 * @param {string} home
 * @param {import("./site.js").Site} site
 */
export function agentBrowserProgram(home, site) {
  const command = join(MODULES, `agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
  chmodSync(command, 0o755);
  const env = {
    ...quietEnvironment(site),
    AGENT_BROWSER_EXECUTABLE_PATH: OFFLINE_CHROMIUM,
    AGENT_BROWSER_IDLE_TIMEOUT_MS: "60000",
    AGENT_BROWSER_SOCKET_DIR: home,
  };
  return { command, env };
}

/**
 * @param {boolean} delta whether it is asked for changes only, which it offers but doesn't do unasked
 * @returns {Contender}
 */
const agentBrowser = (delta) => ({
  id: delta ? "agent-browser-delta" : "agent-browser",
  side: delta ? "aside" : "peer",
  engine: "chromium",
  label: () => packageLabel("agent-browser", delta ? "with delta snapshots" : ""),
  ref: REF,
  launch({ home, site }) {
    return { ...agentBrowserProgram(home, site), args: ["mcp"] };
  },
  sendsChanges: delta,
  daemonPidFile: "default.pid",
  actions(call) {
    const snapshot = () => call("agent_browser_snapshot", { interactive: false });
    const act = thenLook(call, () => call("agent_browser_snapshot", { interactive: false, compact: true, delta }));
    return {
      open: (url) => act("agent_browser_open", { url }),
      click: (ref) => act("agent_browser_click", { selector: `@${ref}` }),
      async type(ref, text, submit) {
        const filled = await (submit ? call : act)("agent_browser_fill", { selector: `@${ref}`, text });
        return submit ? filled + (await act("agent_browser_press", { key: "Enter" })) : filled;
      },
      press: (key) => act("agent_browser_press", { key }),
      waitFor: (text) => act("agent_browser_wait_for_text", { text }),
      snapshot,
      quit: () => call("agent_browser_close"),
    };
  },
});

/** @type {Contender} */
const firefoxDevtools = {
  id: "firefox-devtools",
  side: "peer",
  engine: "firefox",
  label: () => packageLabel("@mozilla/firefox-devtools-mcp"),
  ref: UID,
  launch({ site }) {
    findProgram("geckodriver");
    const preferences = [
      "proxy.type=1",
      "proxy.failover_direct=false",
      "proxy.allow_bypass=false",
      ...["http", "ssl"].flatMap((scheme) => [`proxy.${scheme}=127.0.0.1`, `proxy.${scheme}_port=${site.port}`]),
    ].flatMap((preference) => ["--pref", `network.${preference}`]);
    const args = ["--headless", "--viewport", VIEWPORT, "--firefoxPath", firefoxPath(), ...preferences];
    const launch = nodeLaunch("firefox-devtools-mcp", args, site);
    return { ...launch, env: { ...launch.env, ...offlineFirefoxEnvironment() } };
  },
  actions(call) {
    // The most that it gives. It fails during a navigation, and the step then waits and looks again.
    const snapshot = () => call("take_snapshot", { maxLines: 500 }).catch((error) => error.message);
    const act = thenLook(call, snapshot);
    return {
      open: (url) => act("navigate_page", { url }),
      click: (uid) => act("click_by_uid", { uid }),
      async type(uid, value, submit) {
        const filled = await (submit ? call : act)("fill_by_uid", { uid, value });
        return submit ? filled + (await act("press_key", { key: "Enter" })) : filled;
      },
      press: (key) => act("press_key", { key }),
      // It has no tool that waits, and its snapshot may not reach the text, so the script returns that.
      async waitFor(text) {
        const script = `async () => {
          const text = ${JSON.stringify(text)};
          const values = () => [...document.querySelectorAll("input, textarea")].map((field) => field.value);
          const shown = () => [document.body?.innerText, ...values()].join();
          while (!shown().includes(text)) await new Promise((go) => setTimeout(go, 10));
          return text;
        }`;
        const wait = () => act("evaluate_script", { function: script, timeout: WAIT_MS });
        // A navigation ends the script.
        return wait().catch(wait);
      },
      lookAt: (selector) => call("take_snapshot", { selector }),
      snapshot,
      quit: () => call("close_firefox_session"),
    };
  },
};

export const CONTENDERS = [
  ours("chromium"),
  ours("firefox"),
  ours("webkit"),
  playwright("playwright", []),
  playwright("playwright-unsettled", ["--timeout-settle", "0"]),
  chromeDevtools,
  agentBrowser(false),
  agentBrowser(true),
  firefoxDevtools,
];
