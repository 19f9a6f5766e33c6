// What is measured in one run. Each figure is appended to the contender's samples under its name.

import { setTimeout as delay } from "node:timers/promises";
import { Agent } from "./agent.js";
import { unescaped } from "./elements.js";
import { megabytesOf } from "./processes.js";
import { BIG_PAGE, bigArticle } from "./site.js";

/** @typedef {(figure: string, value: number) => void} Recorder */

const CLICKS = 10;
const SMALL_CHANGES = 5;
const SAVE_MS = 300;

/**
 * @param {import("./contenders.js").Contender} contender
 * @param {import("./agent.js").Bench} bench
 * @param {(agent: Agent) => Promise<void>} work
 */
export async function withAgent(contender, bench, work) {
  const agent = new Agent(contender, bench);
  try {
    await work(agent);
  } finally {
    await agent.close();
  }
}

/**
 * @param {Agent} agent
 * @param {Recorder} record
 */
export async function measureSteps(agent, record) {
  record("toolsCharacters", (await agent.listTools()).length);
  await agent.open("/shop.html", "Cart holds 0");
  record("startMs", performance.now() - agent.startedAt);
  record("shopCharacters", (await agent.snapshot("Product 60")).characters);

  for (let item = 1; item <= CLICKS; item++) {
    const click = await agent.click(`Add Item ${item}`, `Cart holds ${item}`);
    record("clickMs", click.ms);
    record("clickCharacters", click.characters);
  }
  record("serverMegabytes", serverMegabytesOf(agent));

  await measureTask(agent, record);

  await agent.open(BIG_PAGE, "Built-in Types");
  const big = await agent.snapshot("Built-in Types");
  record("bigMs", big.ms);
  record("bigCharacters", big.characters);
  record("bigCoverage", shareOfWordsIn(big.text));
}

/**
 * Ten steps, from the shop to a placed order.
 * @param {Agent} agent
 * @param {Recorder} record
 */
async function measureTask(agent, record) {
  const shopping = [
    await agent.open("/shop.html?task", "Cart holds 0"),
    await agent.click("Add Item 3", "Cart holds 1"),
    await agent.click("Add Item 27", "Cart holds 2"),
    await agent.click("Add Item 55", "Cart holds 3"),
  ];
  const stock = await agent.click("Check stock", "Stock confirmed");
  const steps = [
    ...shopping,
    stock,
    await agent.open("/checkout.html", "Place order"),
    await agent.type("Recipient", "Kim", "For Kim in"),
    await agent.type("City", "Busan", "For Kim in Busan"),
    await agent.click("Accept terms", "Busan, agreed"),
    await agent.click("Place order", "Ordered for Kim in Busan"),
  ];
  record("stockSeen", stock.late ? 0 : 1);
  record(
    "taskMs",
    steps.reduce((sum, step) => sum + step.ms, 0),
  );
  record(
    "taskCharacters",
    steps.reduce((sum, step) => sum + step.characters, 0),
  );
}

/**
 * The big page's article, `times` over, in a server that has seen nothing bigger than the shop.
 * @param {Agent} agent
 * @param {number} times
 * @param {Recorder} record
 */
export async function measureScale(agent, times, record) {
  await agent.listTools();
  await agent.open("/shop.html", "Cart holds 0");
  const before = megabytesOf(agent.processes());
  await agent.open(`/scaled.html?times=${times}`, "End of the copies");
  record(`snapshotMs×${times}`, (await agent.snapshot("End of the copies")).ms);
  record(`snapshotMegabytes×${times}`, megabytesOf(agent.processes()) - before);
  const diff = await agent.click("Revise", "Revision 1");
  if (!diff.text.includes("Edited.")) throw new Error("the reply to Revise lacks the edits");
  record(`diffMs×${times}`, diff.ms);
  record(`diffMegabytes×${times}`, megabytesOf(agent.processes()) - before);
  record(`serverMegabytes×${times}`, serverMegabytesOf(agent));
}

/**
 * Clicks that change one line of the big page's article, `times` over.
 * @param {Agent} agent
 * @param {number} times
 * @param {Recorder} record
 */
export async function measureSmallChange(agent, times, record) {
  await agent.listTools();
  await agent.open(`/scaled.html?times=${times}`, "Counted 0");
  for (let count = 1; count <= SMALL_CHANGES; count++) {
    record(`lineMs×${times}`, (await agent.click("Count", `Counted ${count}`)).ms);
  }
}

/**
 * An application's task. Its totals are recorded only if the application then holds the results.
 * @param {Agent} agent
 * @param {import("./apps/launcher.js").PreparedApp} app
 * @param {Recorder} record
 */
export async function measureApp(agent, { id, task, place, verify }, record) {
  // The start of the browser is a figure of its own.
  await agent.listTools();
  await agent.open("/checkout.html", "Place order");
  const total = { ms: 0, characters: 0, late: 0 };
  for (const [index, step] of task.entries()) {
    const title = `step ${index + 1} (${Object.keys(step)[0]}, to see "${step.effect}")`;
    agent.transcript += `=== ${title}\n`;
    const attempt = () => agent.do(step, place.origin);
    // A model would try again, as when a menu was still sliding open.
    const { ms, characters, late } = await (agent.isPeer ? attempt().catch(attempt) : attempt()).catch((error) => {
      throw new Error(`${title}: ${error.message}`);
    });
    record(`${id}.step${index + 1}.ms`, ms);
    record(`${id}.step${index + 1}.characters`, characters);
    total.ms += ms;
    total.characters += characters;
    total.late += Number(late);
  }
  // A save may still be on its way when the page reports another.
  await delay(SAVE_MS);
  await verify(place).catch((error) => {
    throw new Error(`wrong result: ${error.message.replace(/\s+/g, " ")}`);
  });
  for (const [figure, value] of Object.entries(total)) record(`${id}.${figure}`, value);
}

/** @param {Agent} agent */
const serverMegabytesOf = (agent) => megabytesOf(agent.processes().filter((each) => !each.inBrowser));

/**
 * How many of the words of the big page's article a snapshot holds, repeats counted, from 0 to 1.
 * @param {string} snapshot
 */
function shareOfWordsIn(snapshot) {
  /** @type {Map<string, number>} */
  const shown = new Map();
  for (const word of unescaped(snapshot).match(/[a-z]+/gi) ?? []) shown.set(word, (shown.get(word) ?? 0) + 1);
  // A word that a tag runs through may rightly be shown whole or in parts, so it is left out.
  const text = unescaped(
    bigArticle()
      .replace(/<[^>]*>/g, "§")
      .replace(/&#?\w+;/g, " "),
  );
  const words = text.match(/(?<![a-z]§*)[a-z]{3,}(?!§*[a-z])/gi) ?? [];
  const found = words.filter((word) => {
    const left = shown.get(word) ?? 0;
    shown.set(word, left - 1);
    return left > 0;
  });
  return found.length / words.length;
}
