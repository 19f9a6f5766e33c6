// Playwright's side of the storage-state format, so that tests can pass a login both ways.
//
//   node tests/sdk/playwright-state.mjs save FILE URL [SCRIPT]   visits URL, then writes the state to FILE
//   node tests/sdk/playwright-state.mjs load FILE URL [SCRIPT]   loads FILE, then visits URL
//
// Both run SCRIPT in the page, and print one line of JSON:
// {"cookies": {NAME: VALUE}, "localStorage": {KEY: VALUE}, "result": WHAT SCRIPT GAVE}

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [action, path, url, script = "null"] = process.argv.slice(2);
assert(url && ["save", "load"].includes(action), "usage: playwright-state.mjs save|load FILE URL [SCRIPT]");

const browser = await chromium.launch({ executablePath: join(import.meta.dirname, "offline-chromium") });
try {
  const context = await browser.newContext(action === "load" ? { storageState: path } : {});
  const page = await context.newPage();
  await page.goto(url);
  const result = await page.evaluate(script);
  if (action === "save") await context.storageState({ path, indexedDB: true });
  const cookies = Object.fromEntries((await context.cookies(url)).map(({ name, value }) => [name, value]));
  console.log(JSON.stringify({ cookies, localStorage: await page.evaluate(() => ({ ...localStorage })), result }));
} finally {
  await browser.close();
}
