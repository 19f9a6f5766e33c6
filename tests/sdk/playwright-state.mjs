// Playwright's side of the storage-state format, so that tests can pass a login both ways.
//
//   node tests/sdk/playwright-state.mjs save FILE URL   visits URL, then writes the state to FILE
//   node tests/sdk/playwright-state.mjs load FILE URL   loads FILE, visits URL, and prints one line of JSON:
//                                                       {"cookies": {NAME: VALUE}, "localStorage": {KEY: VALUE}}

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [action, path, url] = process.argv.slice(2);
assert(url && ["save", "load"].includes(action), "usage: playwright-state.mjs save|load FILE URL");

const browser = await chromium.launch({ executablePath: join(import.meta.dirname, "offline-chromium") });
try {
  const context = await browser.newContext(action === "load" ? { storageState: path } : {});
  const page = await context.newPage();
  await page.goto(url);
  if (action === "save") {
    await context.storageState({ path });
  } else {
    const cookies = Object.fromEntries((await context.cookies(url)).map(({ name, value }) => [name, value]));
    console.log(JSON.stringify({ cookies, localStorage: await page.evaluate(() => ({ ...localStorage })) }));
  }
} finally {
  await browser.close();
}
