// Finds an element's ref in a reply, in any server's format.

/**
 * @typedef {object} Target
 * @property {keyof typeof ROLES} role
 * @property {RegExp} [name] tested on each quoted string of a line, and on its text
 * @property {boolean} [last] the last match of a reply instead of the first
 * @property {string} [css] for a server whose snapshot doesn't reach the element unless it is narrowed to it
 */

// One server gives tags instead of roles.
const ROLES = {
  any: /./,
  button: /^button$/,
  control: /^(button|checkbox|input|textbox)$/,
  field: /^(input|searchbox|textarea|textbox)$/,
  link: /^(a|link)$/,
  menuitem: /^menuitem$/,
  tab: /^tab$/,
};

/** @type {(role: Target["role"]) => (name: RegExp | undefined, css: string) => Target} */
const withRole = (role) => (name, css) => ({ role, name, css });
export const button = withRole("button");
export const field = withRole("field");
export const link = withRole("link");
export const menuitem = withRole("menuitem");
export const tab = withRole("tab");

/**
 * Some replies hold the page inside a JSON string.
 * @param {string} text
 */
export const unescaped = (text) => text.replace(/\\+n/g, "\n").replace(/\\+"/g, '"');

/**
 * @param {string} reply
 * @param {Target} target
 * @param {RegExp} refPattern
 */
export function refIn(reply, { role, name, last }, refPattern) {
  const refs = unescaped(reply)
    .split("\n")
    .flatMap((line) => {
      const [, kind, rest] = line.match(/^[\s"]*(?:- '?|uid=\S+ )([\w-]+)(.*)/) ?? [];
      if (!kind || !ROLES[role].test(kind)) return [];
      const words = [...rest.matchAll(/"([^"]*)"|\]: (.*?)(?:",?)?$/g)].map((match) => (match[1] ?? match[2]).trim());
      return (!name || words.some((each) => name.test(each)) ? line.match(refPattern)?.[1] : undefined) ?? [];
    });
  return refs.at(last ? -1 : 0);
}
