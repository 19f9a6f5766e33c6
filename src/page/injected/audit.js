// Runs axe-core in this document. Each frame gives a partial result, and the first frame's copy joins them.
import { describeElement } from "./describe.js";
import { doc, wellFormed } from "./dom.js";
import { isDrawn } from "./drawn.js";
import { oneLine, Refusal } from "./outcome.js";
import { elementOf, handleOf } from "./refs.js";
import { outlineAround, startIssuingRefs } from "./stale-refs.js";

/** Kept from the first frame's run until the results are joined. @type {any} */
let joiningAxe = null;

/** @typedef {(setTimeout: Function) => void} Load Runs axe-core's source. */

/**
 * axe-core goes from rule to rule by timers of no length, and none fires in a frame whose sandbox forbids scripts.
 * @param {() => void} callback
 * @param {number} [delay]
 */
const axeTimeout = (callback, delay) => (delay ? setTimeout(callback, delay) : void Promise.resolve().then(callback));

/**
 * Takes axe-core out of the globals that it sets, which may be the page's own.
 * @param {Load} load
 */
function loadAxe(load) {
  const owners = /** @type {any[]} */ ([window, document]);
  const known = owners.map((owner) => new Set(Object.getOwnPropertyNames(owner)));
  const pagesOwn = Object.getOwnPropertyDescriptor(window, "axe");
  load(axeTimeout);
  const { axe } = owners[0];
  for (const [index, owner] of owners.entries())
    for (const name of Object.getOwnPropertyNames(owner)) if (!known[index].has(name)) Reflect.deleteProperty(owner, name);
  if (pagesOwn) Object.defineProperty(window, "axe", pagesOwn);
  if (!axe?.utils?.nodeSerializer) throw new RangeError("the file is not axe-core 4.8 or later");
  // Ends its listener for messages from other frames.
  axe.frameMessenger({ open() {}, post() {} });
  return axe;
}

/** @typedef {{tags: string[], rules: string[]}} Choice */

/**
 * @param {any} axe
 * @param {Choice} choice
 */
function axeOptions(axe, { tags, rules }) {
  const all = axe.getRules();
  const knownTags = new Set(all.flatMap((/** @type {any} */ rule) => rule.tags));
  const knownRules = all.map((/** @type {any} */ rule) => rule.ruleId);
  // axe-core takes an unknown tag for one that no rule has, and would find nothing.
  const [tag, rule] = [tags.find((it) => !knownTags.has(it)), rules.find((it) => !knownRules.includes(it))];
  const usualTags = [...knownTags].filter((it) => /^(wcag2\d?a+|cat\..*|[a-z-]+|section508)$/.test(it)).sort();
  if (tag !== undefined) throw new RangeError(`it has no tag "${tag}". Among its tags are ${usualTags.join(", ")}`);
  if (rule !== undefined) throw new RangeError(`it has no rule "${rule}". Its rules are ${knownRules.join(", ")}`);
  // To preload is to request the page's style sheets and media again.
  const options = { reporter: "raw", preload: false };
  if (!tags.length) return rules.length ? { ...options, runOnly: { type: "rule", values: rules } } : options;
  const added = Object.fromEntries(rules.map((id) => [id, { enabled: true }]));
  return { ...options, runOnly: { type: "tag", values: tags }, rules: added };
}

/**
 * @param {Choice & {index: number, scope: number | null, context: object | null}} request `index` numbers the frame.
 * @param {Load} load
 */
async function auditDocument(request, load) {
  const axe = loadAxe(load);
  const options = axeOptions(axe, request);
  if (request.index === 0) joiningAxe = axe;
  // A handle still means its element after the page has changed, and costs far less than axe-core's selectors.
  axe.utils.nodeSerializer.update({
    toSpec(/** @type {any} */ { element, ancestry, nodeIndexes }) {
      const place = { frame: request.index, handle: handleOf(element), path: ancestry.flat().join(" ") };
      return { selector: ancestry, ancestry, xpath: [], nodeIndexes, place };
    },
  });
  const context = request.context ?? (request.scope === null ? document : elementOf({ handle: request.scope }));
  const frames = axe.utils.getFrameContexts(context, options).map((/** @type {any} */ { frameSelector, frameContext }) => {
    const owner = axe.utils.shadowSelect(frameSelector);
    return { owner: owner && handleOf(owner), context: frameContext };
  });
  return { frames, partial: JSON.stringify(await axe.runPartial(context, options)) };
}

/** What is wrong with one element. Any one of the `any` checks would do to mend it. @param {any} result */
function findingOf({ node, any, all, none, impact }) {
  const messagesOf = (/** @type {any[]} */ checks) => checks.map(({ message }) => oneLine(`${message}`).replace(/\.$/, ""));
  const reasons = [...messagesOf([...all, ...none]), messagesOf(any).join("; ")];
  return { ...node.place, impact, reason: reasons.filter(Boolean).join(". ") };
}

/** @param {Choice & {partials: (string | null)[]}} request */
async function joinAudits(request) {
  const axe = joiningAxe;
  joiningAxe = null;
  const partials = request.partials.map((partial) => partial && JSON.parse(partial));
  const results = await axe.finishRun(partials, axeOptions(axe, request));
  const rules = results.map((/** @type {any} */ { id, help, helpUrl, violations, incomplete, passes }) => ({
    id,
    help,
    url: helpUrl.split("?")[0],
    violations: violations.map(findingOf),
    incomplete: incomplete.map(findingOf),
    passes: passes.length,
  }));
  return { version: axe.version, rules };
}

/**
 * @param {string} request
 * @param {Load} [load] Without it, the request is to join the results.
 */
export async function runAudit(request, load) {
  let answer;
  try {
    answer = { Ok: await (load ? auditDocument(JSON.parse(request), load) : joinAudits(JSON.parse(request))) };
  } catch (thrown) {
    answer = { Err: `${/** @type {any} */ (thrown)?.message ?? thrown}` };
  }
  return JSON.stringify(answer, wellFormed);
}

/**
 * Each element in words, and its ref if it is one that can be seen. `null` for one that has been removed.
 * @param {{handles: number[]}} params
 */
export function describeFindings({ handles }) {
  const elements = handles.map((handle) => {
    try {
      return elementOf({ handle });
    } catch (thrown) {
      if (thrown instanceof Refusal) return null;
      throw thrown;
    }
  });
  const refFor = startIssuingRefs(() => outlineAround(doc.documentElement));
  return elements.map((element) => {
    if (!element) return null;
    if (element === doc.documentElement) return { what: "the document" };
    return { what: describeElement(element), ref: isDrawn(element) ? refFor(element) : null };
  });
}
