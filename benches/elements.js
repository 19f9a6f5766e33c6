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

/** @param {string} line */
function parseLine(line) {
  const [, indent, role, rest] = line.match(/^([\s"]*)(?:- '?|uid=\S+ )([\w-]+)(.*)/) ?? [];
  if (!role) return [];
  const found = [...rest.matchAll(/"([^"]*)"|(?:^|\]): (.*?)(?:",?)?$/g)];
  const words = found.map(([, name, text]) => (name ?? text).trim());
  return [{ line, depth: indent.length, role, words }];
}

/**
 * @param {ReturnType<typeof parseLine>} nodes
 * @param {number} parent
 */
function descendants(nodes, parent) {
  const end = nodes.findIndex(({ depth }, index) => index > parent && depth <= nodes[parent].depth);
  return nodes.slice(parent + 1, end < 0 ? undefined : end);
}

/**
 * @param {string} reply
 * @param {Target} target
 * @param {RegExp} refPattern
 */
export function refIn(reply, { role, name, last }, refPattern) {
  const nodes = unescaped(reply).split("\n").flatMap(parseLine);
  const matches = nodes.filter((node, index) => {
    if (!ROLES[role].test(node.role) || !refPattern.test(node.line)) return false;
    // A server may leave out a name that the children spell.
    const speakers = node.words.length || role === "any" ? [node] : descendants(nodes, index);
    return !name || speakers.some(({ words }) => words.some((each) => name.test(each)));
  });
  return matches.at(last ? -1 : 0)?.line.match(refPattern)?.[1];
}

/**
 * Our replies fold what an earlier one showed, and list the refs that are new in it as `"Save" e9` or `e3→e9`.
 * This puts the earlier lines in the fold's place, with their new refs.
 * @param {string} reply
 * @param {string[]} earlier newest first
 */
export const unfolded = (reply, earlier) =>
  reply.replace(/^( *)….* with new refs: (.*)/gm, (_, indent, list) => {
    const lines = earlier.flatMap((text) => text.split("\n")).filter((line) => line.includes("[ref="));
    return [...list.matchAll(/(?:"((?:[^"\\]|\\.)*)" |(\w+)→)(\w+)/g)]
      .flatMap(([, name, old, ref]) => {
        const line = lines.find((each) =>
          old ? each.includes(`[ref=${old}]`) : parseLine(each)[0]?.words.includes(name),
        );
        return line ? indent + line.trim().replace(/\[ref=\w+/, `[ref=${ref}`) : [];
      })
      .join("\n");
  });
