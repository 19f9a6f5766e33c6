// Lists and calls a document's tools for the server, whether the browser, the page or we supply the API.
import { attribute, wellFormed } from "../dom.js";
import { listen } from "../wire.js";
import { toolForms } from "./forms.js";
import { supplyModelContext } from "./polyfill.js";

const { parse, stringify } = JSON;
const LONGEST_ANSWER = 5_000_000;

/** Of the latest call. @type {AbortController | undefined} */
let lastCall;

/** @returns {any} */
const modelContext = () => /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;

/** A browser also lists the tools of other frames, which the server asks by themselves. */
async function ownTools() {
  const context = modelContext();
  /** @type {any[]} */
  const tools = (await (context?.getTools ? context.getTools() : context?.listTools?.())) ?? [];
  return tools.filter((tool) => (tool.source ?? tool.window ?? window) === window);
}

/** @param {string} name */
const waitsForSubmit = (name) =>
  toolForms().some((form) => attribute(form, "toolname") === name && attribute(form, "toolautosubmit") === null);

/** @type {Record<string, (params: any) => Promise<unknown>>} */
const TOOL_OPERATIONS = {
  async list() {
    const tools = (await ownTools()).map(({ name, title, description, inputSchema, annotations }) => ({
      name: `${name}`,
      title: title || undefined,
      description,
      inputSchema: (typeof inputSchema === "string" ? parse(inputSchema) : inputSchema) ?? undefined,
      annotations: annotations ?? undefined,
    }));
    return { isAvailable: !!modelContext(), tools };
  },

  async call({ name, input }) {
    const [context, tool] = [modelContext(), (await ownTools()).find((each) => each.name === name)];
    if (!tool) throw new RangeError("the page has just withdrawn it");
    if (!context.executeTool) return { result: stringify(await context.callTool({ name, arguments: input })) };
    // Some versions take an object and others its JSON, which is what they get on turning this one into a string.
    const json = stringify(input);
    Object.defineProperty(input, Symbol.toPrimitive, { value: () => json });
    const { signal } = (lastCall = new AbortController());
    const filled = new Promise((resolve) => {
      if (!waitsForSubmit(name)) return;
      // A page's wrapper around the API may not pass the event on.
      const targets = [Reflect.get(Document.prototype, "modelContext", document), window].filter(Boolean);
      for (const target of targets) listen(target, "toolactivated", () => resolve({ waits: true }), { once: true });
    });
    const ended = context.executeTool(tool, input, { signal });
    const written = (/** @type {unknown} */ value) => ({ result: typeof value === "string" ? value : stringify(value) });
    return Promise.race([filled, Promise.resolve(ended).then(written)]);
  },

  abort: async () => (lastCall?.abort(), null),
};

/** @param {string} request */
async function answerAboutTools(request) {
  const write = (/** @type {object} */ answer) => stringify(answer, wellFormed);
  try {
    const params = parse(request);
    const answer = write({ Ok: await TOOL_OPERATIONS[params.operation](params) });
    if (answer.length <= LONGEST_ANSWER) return answer;
    // The tool has had its effect, and an error would have it called again.
    if (params.operation === "call") return write({ Ok: { isTooLong: true } });
    throw new RangeError(`the answer is over ${LONGEST_ANSWER} characters`);
  } catch (/** @type {any} */ thrown) {
    const described = typeof thrown?.message === "string" ? `${thrown.name ?? "Error"}: ${thrown.message}` : stringify(thrown);
    return write({ Err: `${described}` });
  }
}

if (!(`${KEY}tools` in window)) {
  Object.defineProperty(window, `${KEY}tools`, { value: answerAboutTools });
  supplyModelContext();
}
