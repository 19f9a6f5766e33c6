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

/** The refs in a list such as `e1-e3, e7`. @param {string} list */
const refsAmong = (list) =>
  [...list.matchAll(/e(\d+)(?:-e(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: +last - +first + 1 }, (_, step) => `e${+first + step}`),
  );

/**
 * Our replies fold what an earlier one showed. A fold lists the refs that stay, and those that are new in it as
 * `"Save" e9`, `e3→e9` or `e3-e5→e9-e11`. This puts the earlier lines in the fold's place, with their present refs.
 * @param {string} reply
 * @param {string[]} earlier newest first
 */
export function unfolded(reply, earlier) {
  if (!/^ *….* as /m.test(reply)) return reply;
  const lines = earlier.flatMap((text) => text.split("\n")).filter((line) => line.includes("[ref="));
  /** @type {(old: string, ref: string) => [string | undefined, string]} */
  const byRef = (old, ref) => [lines.find((line) => line.includes(`[ref=${old}]`)), ref];
  return reply.replace(/^( *)….* as \S.*/gm, (fold, indent) => {
    const [head, renewed = ""] = fold.split(", with new refs: ");
    const found = refsAmong(head.match(/\(([^(]*)\)(, except:)?$/)?.[1] ?? "").map((ref) => byRef(ref, ref));
    for (const [, name, olds, news] of renewed.matchAll(/(?:"((?:[^"\\]|\\.)*)" |([\w-]+)→)([\w-]+)/g)) {
      if (olds) found.push(...refsAmong(olds).map((old, index) => byRef(old, refsAmong(news)[index])));
      else found.push([lines.find((line) => parseLine(line)[0]?.words.includes(name)), news]);
    }
    return found.flatMap(([line, ref]) => (line ? indent + line.trim().replace(/\[ref=\w+/, `[ref=${ref}`) : [])).join("\n");
  });
}
