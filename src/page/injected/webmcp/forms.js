// The declarative part of WebMCP: a form with `toolname` and `tooldescription` is a tool.
import { attribute, doc, matches, unclobbered } from "../dom.js";
import { listen } from "../wire.js";
import { fillForm, formSchema } from "./form-schema.js";

/** What to do with the next submission of a form that an agent has filled. @type {WeakMap<object, (event: Event) => void>} */
const awaitingSubmit = new WeakMap();
/** The submissions that an agent brought about, and the page's answers. @type {WeakMap<Event, {response?: unknown}>} */
const agentSubmits = new WeakMap();

export const toolForms = () =>
  /** @type {HTMLFormElement[]} */ ([...doc.querySelectorAll("form[toolname][tooldescription]")]);

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} input
 * @param {AbortSignal} signal
 */
function runForm(form, input, signal) {
  fillForm(form, input);
  const view = unclobbered(form);
  const fields = /** @type {HTMLInputElement[]} */ ([...view.elements]);
  const button = fields.find((field) => field.type === "submit");
  const submitsItself = attribute(form, "toolautosubmit") !== null;
  const isChecked = submitsItself && !view.noValidate && !button?.formNoValidate;
  const invalid = isChecked ? fields.filter((field) => field.willValidate && !field.validity.valid) : [];
  if (invalid.length) throw new TypeError(invalid.map((it) => `${it.name}: ${it.validationMessage}`).join(" "));
  if (submitsItself && button && matches(button, ":disabled")) throw new TypeError("The form's submit button is disabled");
  return new Promise((resolve, reject) => {
    awaitingSubmit.set(form, (event) => {
      const submit = /** @type {{response?: unknown}} */ ({});
      agentSubmits.set(event, submit);
      // By then the page's listeners have run.
      setTimeout(() => resolve(submit.response ?? null));
    });
    listen(signal, "abort", () => (awaitingSubmit.delete(form), reject(signal.reason)));
    const toolName = attribute(form, "toolname");
    for (const target of [/** @type {any} */ (document).modelContext, window])
      target?.dispatchEvent?.(Object.assign(new Event("toolactivated"), { toolName }));
    if (submitsItself) view.requestSubmit(button);
    else button?.focus();
  });
}

export const formTools = () =>
  toolForms().map((form) => ({
    name: attribute(form, "toolname") ?? "",
    title: attribute(form, "tooltitle") ?? "",
    description: attribute(form, "tooldescription") ?? "",
    schema: JSON.stringify(formSchema(form)),
    execute: (/** @type {any} */ input, /** @type {{signal: AbortSignal}} */ { signal }) => runForm(form, input, signal),
  }));

export function supportToolForms() {
  /** @param {Event & {target: object}} event */
  const takeSubmit = (event) => {
    if (event.type === "submit") awaitingSubmit.get(event.target)?.(event);
    awaitingSubmit.delete(event.target);
  };
  for (const type of ["submit", "reset"]) listen(window, type, takeSubmit, true);
  const additions = {
    get agentInvoked() {
      return agentSubmits.has(/** @type {any} */ (this));
    },
    /** @param {unknown} response */
    respondWith(response) {
      const submit = agentSubmits.get(/** @type {any} */ (this));
      if (!submit) throw new DOMException("No agent submitted this form", "InvalidStateError");
      submit.response = response;
    },
  };
  Object.defineProperties(SubmitEvent.prototype, Object.getOwnPropertyDescriptors(additions));
}
