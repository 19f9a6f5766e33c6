// Packs a binary of this platform for release: two npm packages, an archive and their checksums.
// Usage: node packaging/pack.js BINARY FOLDER

import { execFileSync, execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const LICENCES = ['LICENSE-APACHE', 'LICENSE-MIT'];
const AXE_CORE = join(ROOT, 'node_modules/axe-core');
const PLATFORM = `${process.platform}-${process.arch}`;
const PROGRAM = process.platform === 'win32' ? 'browser-mcp.exe' : 'browser-mcp';

const version = readFileSync(join(ROOT, 'Cargo.toml'), 'utf8').match(/^version = "(.+)"/m)?.[1];
/** Its `private` keeps it from being published without a version. */
const template = JSON.parse(readFileSync(join(ROOT, 'packaging/npm/package.json'), 'utf8'));
const platformPackage = `${template.name}-${PLATFORM}`;

/** @param {string} folder @param {string[]} files Relative to the repository. */
function fill(folder, files) {
  for (const file of [...LICENCES, ...files]) cpSync(join(ROOT, file), join(folder, file), { recursive: true });
}

/** @param {string} from @param {string} to */
function copyProgram(from, to) {
  cpSync(from, to, { dereference: true });
  chmodSync(to, 0o755);
}

/** Where `src/tools/axe_core.rs` looks for it. @param {string} folder */
function addAxeCore(folder) {
  for (const file of ['axe.min.js', 'LICENSE', 'LICENSE-3RD-PARTY.txt']) {
    cpSync(join(AXE_CORE, file), join(folder, 'share/browser-mcp/axe-core', file));
  }
}

/** @param {string} folder @param {object} manifest */
function writeManifest(folder, manifest) {
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** @param {string} folder */
function stageLauncher(folder) {
  fill(folder, ['README.md']);
  copyProgram(join(ROOT, 'packaging/npm/launcher.js'), join(folder, 'launcher.js'));
  const optionalDependencies = Object.fromEntries(Object.keys(template.optionalDependencies).map(name => [name, version]));
  writeManifest(folder, { name: template.name, version, ...template, private: undefined, optionalDependencies });
}

/** @param {string} folder @param {string} binary */
function stagePlatform(folder, binary) {
  fill(folder, []);
  copyProgram(binary, join(folder, 'bin', PROGRAM));
  addAxeCore(folder);
  writeManifest(folder, {
    name: platformPackage,
    version,
    description: `The ${PLATFORM} binary of ${template.name}`,
    license: `(${template.license.replace(/[()]/g, '')}) AND MPL-2.0`,
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === 'linux' ? ['glibc'] : undefined,
    // Yarn would keep it in a zip file, where it can't run.
    preferUnplugged: true,
  });
}

/** @param {string} folder @param {string} binary */
function stageArchive(folder, binary) {
  fill(folder, ['README.md', 'CHANGELOG.md', 'docs', 'geckodriver-setup']);
  copyProgram(binary, join(folder, 'bin', PROGRAM));
  addAxeCore(folder);
  mkdirSync(join(folder, 'completions'));
  for (const shell of ['bash', 'zsh', 'fish', 'powershell']) {
    writeFileSync(join(folder, 'completions', `browser-mcp.${shell}`), execFileSync(binary, ['completions', shell]));
  }
}

/** @param {string} staging @param {string} output */
function deliver(staging, output) {
  /** @param {string} folder */
  const packedIn = folder => readdirSync(folder).filter(name => /browser-mcp-.*\.(tgz|tar\.gz)$/.test(name)).sort();
  mkdirSync(output, { recursive: true });
  // `npm install *.tgz` must not meet an earlier version.
  for (const name of packedIn(output)) rmSync(join(output, name));
  const sums = packedIn(staging).map(name => {
    const content = readFileSync(join(staging, name));
    writeFileSync(join(output, name), content);
    return `${createHash('sha256').update(content).digest('hex')}  ${name}\n`;
  });
  writeFileSync(join(output, 'SHA256SUMS'), sums.join(''));
  process.stdout.write(sums.join(''));
}

/** @param {string} binary @param {string} output */
function pack(binary, output) {
  if (!(platformPackage in template.optionalDependencies)) {
    throw new Error(`packaging/npm/package.json does not list ${platformPackage}`);
  }
  if (!existsSync(AXE_CORE)) throw new Error('The packages carry axe-core, which is missing. Run: npm ci --omit=dev');
  const reported = execFileSync(binary, ['--version'], { encoding: 'utf8' }).trim();
  if (reported !== `browser-mcp ${version}`) throw new Error(`${binary} is ${reported}, but Cargo.toml says ${version}`);

  const staging = mkdtempSync(join(tmpdir(), 'pack-'));
  try {
    const archive = `browser-mcp-${version}-${PLATFORM}`;
    stageLauncher(join(staging, 'launcher'));
    stagePlatform(join(staging, 'platform'), binary);
    stageArchive(join(staging, archive), binary);
    // Through a shell, since npm is a batch file on Windows.
    execSync('npm pack --offline --loglevel=warn ./launcher ./platform', { cwd: staging });
    execFileSync('tar', ['-czf', `${archive}.tar.gz`, archive], { cwd: staging });
    deliver(staging, output);
  } finally {
    rmSync(staging, { recursive: true });
  }
}

try {
  if (process.argv.length !== 4) throw new Error('Usage: node packaging/pack.js BINARY FOLDER');
  pack(resolve(process.argv[2]), process.argv[3]);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
