// Checks that imports run downward: in the order of the layers in docs/architecture.md, and in no circle.
// An import counts for the file that defines the name, however many `pub use` lines it passes through.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const CRATES = ['src', 'engines/src'];
const NOT_CODE = /\/\/.*|r(#*)"[^]*?"\1|'(?:\\.|[^\\'])'|"(?:\\[^]|[^\\"])*"/g;
const TEST_MODULE = /^#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+(?:;| \{[^]*?^\})/gm;
const USE = /(pub(?:\(\w+\))? )?\buse ([^;]+);/g;

/** `a::{b, c as d}` gives the paths `a::b` and `a::c`, each with the name that it gets. */
function flatten(tree) {
  const [leaves, stack] = [[], [[]]];
  let path = [];
  for (const token of `${tree},`.match(/\w+ as \w+|\w+|[{},*]/g)) {
    if (token === '{') stack.push([...stack.at(-1), ...path]);
    else if (token !== ',' && token !== '}') {
      path.push(token);
      continue;
    } else if (path.length) {
      const [last, alias] = path.pop().split(' as ');
      const whole = [...stack.at(-1), ...path, ...(last === 'self' ? [] : [last])];
      leaves.push({ path: whole, name: alias ?? whole.at(-1) });
    }
    if (token === '}') stack.pop();
    path = [];
  }
  return leaves;
}

function readModule(file, folder, parent) {
  const code = readFileSync(file, 'utf8').replace(NOT_CODE, '').replace(TEST_MODULE, '');
  const module = { file, parent, children: new Map() };
  module.root = parent?.root ?? module;
  module.uses = [...code.matchAll(USE)].flatMap(([, isPublic, tree]) => flatten(tree).map(use => ({ ...use, isPublic })));
  const body = code.replace(USE, '');
  module.paths = [...body.matchAll(/\b\w+(?:::\w+)+/g)].map(([path]) => path.split('::'));
  const items = /\b(?:fn|struct|enum|trait|type|const|static|macro_rules!) (\w+)/g;
  module.items = new Set([...body.matchAll(items)].map(([, name]) => name));
  for (const [, name] of body.matchAll(/\bmod (\w+);/g)) {
    const child = [`${name}.rs`, `${name}/mod.rs`].map(end => join(folder, end)).find(existsSync);
    if (child) module.children.set(name, readModule(child, join(folder, name), module));
  }
  return module;
}

/** The module that `path` names, as `{ module }`, or the one that defines its item, as `{ module, isItem }`. */
function resolve(module, [name, ...rest], isInside = false) {
  if (name === undefined || name === '*') return { module };
  const next = { crate: module.root, super: module.parent, self: module }[name] ?? module.children.get(name);
  if (next?.file) return resolve(next, rest, true);
  const use = module.uses.find(use => use.name === name && use.path.length > 1 && use.path[0] !== name);
  if (use) return resolve(module, [...use.path, ...rest]);
  if (!isInside) return undefined;
  const globs = module.items.has(name) ? [] : module.uses.filter(use => use.isPublic && use.name === '*');
  const owner = globs.map(glob => module.children.get(glob.path[0])).find(child => child?.items.has(name));
  return { module: owner ?? module, isItem: true };
}

/** For each file, the files that it imports from, each with one name as an example. */
const imports = new Map();

function noteRust(module) {
  const paths = [...module.uses.filter(use => !use.isPublic).map(use => use.path), ...module.paths];
  const targets = paths.map(path => [resolve(module, path), path]).filter(([to, path]) => to?.isItem || (to && path.at(-1) === '*'));
  imports.set(module.file, new Map(targets.map(([to, path]) => [to.module.file, path.at(-1)])));
  module.children.forEach(noteRust);
}

for (const crate of CRATES) {
  noteRust(readModule(join(crate, 'lib.rs'), crate));
  for (const name of readdirSync(crate, { recursive: true }).filter(name => name.endsWith('.js'))) {
    const file = join(crate, name);
    const lines = [...readFileSync(file, 'utf8').matchAll(/^import \{\s*(\w+)[^}]*\} from "(.+)"/gm)];
    imports.set(file, new Map(lines.map(([, name, from]) => [join(dirname(file), from), name])));
  }
}

// An import is an edge between the two entries, files or folders, of the deepest folder that holds both its ends.
const edges = new Map();
for (const [from, targets] of imports) {
  for (const [to, name] of targets) {
    const [a, b] = [from.split('/'), to.split('/')];
    const depth = a.findIndex((part, index) => part !== b[index]);
    if (depth < 0) continue;
    const [source, target] = [a, b].map(parts => parts.slice(0, depth + 1).join('/'));
    edges.set(source, (edges.get(source) ?? new Map()).set(target, `${from} takes ${name} from ${to}`));
  }
}

function reach(from, seen = new Set()) {
  for (const next of edges.get(from)?.keys() ?? []) if (!seen.has(next)) reach(next, seen.add(next));
  return seen;
}

const circleOf = entry => [...reach(entry)].filter(other => reach(other).has(entry)).sort();
const circles = new Set([...edges.keys()].map(entry => circleOf(entry).join(' ')).filter(Boolean));
for (const circle of circles) {
  const members = circle.split(' ');
  console.error(`An import circle runs through ${members.join(', ')}:`);
  for (const member of members) {
    for (const [target, example] of edges.get(member)) if (members.includes(target)) console.error(`  ${example}`);
  }
}

const layers = [...readFileSync('docs/architecture.md', 'utf8').matchAll(/^\| `(src\/\w+)` \|/gm)].map(([, folder]) => folder);
const upward = layers.flatMap((layer, index) => layers.slice(0, index).map(above => edges.get(layer)?.get(above))).filter(Boolean);
upward.forEach(example => console.error(`An import runs upward: ${example}`));
process.exitCode = circles.size || upward.length ? 1 : 0;
