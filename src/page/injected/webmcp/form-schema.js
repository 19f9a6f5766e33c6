// A form's fields as the arguments of a tool: their JSON Schema, and how values are put in.
import { attribute, matches, unclobbered } from "../dom.js";

/** @typedef {HTMLInputElement & HTMLSelectElement} Field */

const NO_PARAMETER = /^(hidden|file|submit|reset|button|image)$/;
/** @type {Record<string, string>} */
const TEXT_FORMATS = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  color: "#rrggbb",
};

/**
 * The fields that a person could fill, by name.
 * @param {HTMLFormElement} form
 */
function parametersOf(form) {
  /** @type {Map<string, Field[]>} */
  const parameters = new Map();
  for (const field of /** @type {Iterable<Field>} */ (unclobbered(form).elements)) {
    if (!field.name || NO_PARAMETER.test(field.type) || field.readOnly) continue;
    if (matches(field, ":is(input, select, textarea):enabled"))
      parameters.set(field.name, [...(parameters.get(field.name) ?? []), field]);
  }
  return parameters;
}

/** @param {HTMLLabelElement} label */
function labelText(label) {
  const isInField = (/** @type {Node} */ node) => node.parentElement?.closest("select, textarea, button");
  const texts = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
  let text = "";
  while (texts.nextNode()) if (!isInField(texts.currentNode)) text += texts.currentNode.nodeValue;
  return text.trim();
}

/** @param {Field[]} fields */
function valueSchema(fields) {
  const [field] = fields;
  const type = /** @type {string} */ (field.type);
  if (type === "checkbox" && fields.length === 1) return { type: "boolean" };
  if (/^(checkbox|radio|select)/.test(type)) {
    const choices = field.options
      ? [...field.options].filter((it) => !matches(it, ":disabled")).map((it) => [it.value, it.label])
      : fields.map((it) => [it.value, [...(it.labels ?? [])].map(labelText).join(" ")]);
    const anyOf = choices.map(([value, title]) => ({ const: value, title: title || undefined }));
    const items = { type: "string", enum: choices.map(([value]) => value), anyOf };
    return type === "checkbox" || field.multiple ? { type: "array", items, uniqueItems: true } : items;
  }
  if (type === "number" || type === "range") {
    const bound = (/** @type {string} */ text) => (text === "" ? undefined : Number(text));
    return { type: "number", minimum: bound(field.min), maximum: bound(field.max) };
  }
  return { type: "string", pattern: field.pattern || undefined };
}

/** @param {Field[]} fields */
function parameterDescription(fields) {
  const [field] = fields;
  const owner = fields.length > 1 ? field.closest("fieldset") : field;
  const label = fields.length > 1 ? "" : [...(field.labels ?? [])].map(labelText).join(" ");
  const text = owner && (attribute(owner, "toolparamdescription") || label || attribute(owner, "aria-description"));
  return [text, TEXT_FORMATS[field.type] && `(${TEXT_FORMATS[field.type]})`].filter(Boolean).join(" ") || undefined;
}

/** @param {HTMLFormElement} form */
export function formSchema(form) {
  const parameters = [...parametersOf(form)];
  const schemas = parameters.map(([name, all]) => [name, { ...valueSchema(all), description: parameterDescription(all) }]);
  const required = parameters.filter(([, fields]) => fields.some((field) => field.required)).map(([name]) => name);
  return { type: "object", properties: Object.fromEntries(schemas), required };
}

/**
 * @param {any} schema
 * @param {unknown} value
 * @returns {boolean}
 */
function fitsSchema(schema, value) {
  if (schema.items) return Array.isArray(value) && value.every((item) => fitsSchema(schema.items, item));
  if (schema.type === "boolean") return typeof value === "boolean";
  if (typeof value !== "string" && typeof value !== "number") return false;
  return schema.enum?.includes(`${value}`) ?? true;
}

/**
 * Goes past a setter that a framework has put on the element, which would take the value for its own.
 * @param {Element} element
 * @param {string} property
 * @param {unknown} value
 */
const setNatively = (element, property, value) => Reflect.set(Object.getPrototypeOf(element), property, value, element);

/**
 * Whether the browser would keep a value, and not blank or change it as it does with a wrong date.
 * @param {Field} field
 * @param {string} text
 */
function keepsValue(field, text) {
  const type = /** @type {string} */ (field.type);
  if (!text || !(type in TEXT_FORMATS || type === "number" || type === "range")) return true;
  const copy = /** @type {Field} */ (field.cloneNode());
  copy.value = text;
  return /^(color|range)$/.test(type) ? copy.value === text.toLowerCase() : copy.value !== "";
}

/**
 * Changes nothing unless every value fits.
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} input
 */
export function fillForm(form, input) {
  const parameters = parametersOf(form);
  const changes = Object.entries(input).map(([name, value]) => {
    const fields = parameters.get(name);
    if (!fields) throw new TypeError(`The form has no field ${name}`);
    if (!fitsSchema(valueSchema(fields), value) || !keepsValue(fields[0], `${value}`))
      throw new TypeError(`The value for ${name} does not fit its field`);
    return { fields, value };
  });
  for (const { fields, value } of changes) {
    const isChosen = (/** @type {{value: string}} */ choice) => [value].flat().map(String).includes(choice.value);
    const isToggle = /^(checkbox|radio)$/.test(fields[0].type);
    for (const field of isToggle ? fields : fields.slice(0, 1)) {
      if (isToggle) {
        const isWanted = typeof value === "boolean" ? value : isChosen(field);
        // Frameworks listen for the click. A radio button is unchecked by the one that is chosen.
        if (field.checked !== isWanted && (isWanted || matches(field, "[type=checkbox]"))) field.click();
        continue;
      }
      if (field.options) for (const option of field.options) option.selected = isChosen(option);
      else setNatively(field, "value", `${value}`);
      for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    }
  }
}
