#!/usr/bin/env node
// Runs the binary of this platform's package as if it had been started directly, and never leaves it behind.

import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
/** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
const own = require('./package.json');

const IS_WINDOWS = process.platform === 'win32';
/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const NPX_POLL_MS = 500;
/** As for a `check` that could not run. 1 would say that the site has a fault. */
const COULD_NOT_RUN = 2;
const FROM_SOURCE = 'Build it from its source instead, with `cargo install --locked --path .`';
const NEEDS_GLIBC = `the Linux binary needs glibc, and this system has another C library, such as musl. ${FROM_SOURCE}`;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`browser-mcp: ${message}`);
  process.exit(COULD_NOT_RUN);
}

/** Slow, so it only explains failures. */
function lacksGlibc() {
  const report = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  return process.platform === 'linux' && !report.header.glibcVersionRuntime;
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `${own.name}-${platform}`;
  if (!(name in own.optionalDependencies)) {
    const known = Object.keys(own.optionalDependencies).map(other => other.slice(own.name.length + 1));
    fail(`there is no binary for ${platform}, only for ${known.join(', ')}. ${FROM_SOURCE}`);
  }
  const fix = `Install ${name}-${own.version}.tgz together with ${own.name}-${own.version}.tgz.`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    if (lacksGlibc()) fail(NEEDS_GLIBC);
    fail(
      `the package ${name}, which holds the binary, is not installed. npm leaves it out with --omit=optional, ` +
        `and so does a node_modules folder copied from another platform. ${fix}`,
    );
  }
  const { version } = require(manifest);
  if (version !== own.version) fail(`${own.name} is version ${own.version}, but ${name} is ${version}. ${fix}`);
  return join(dirname(manifest), 'bin', IS_WINDOWS ? 'browser-mcp.exe' : 'browser-mcp');
}

/**
 * SIGKILL can't be passed on, so a shell waits for the end of a pipe that only this process holds.
 * Windows needs none: there, Node's children end with it.
 * @param {number} pid
 */
function startWatchdog(pid) {
  const script = 'read -r line; kill -TERM "$1"';
  return spawn('/bin/sh', ['-c', script, 'watchdog', `${pid}`], { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
}

/** The parent's id, and its parent's if it is only the shell that npm runs a command in. */
function lineToNpx() {
  const parent = process.ppid;
  try {
    if (readFileSync(`/proc/${parent}/cmdline`, 'utf8').split('\0')[1] === '-c') {
      return `${parent} ${readFileSync(`/proc/${parent}/status`, 'utf8').match(/^PPid:\s*(\d+)/m)?.[1]}`;
    }
  } catch {
    // The parent has just ended, or this is macOS, whose shell replaces itself with the command.
  }
  return `${parent}`;
}

/**
 * A client that stops npx means to stop the server, but npm's signals reach only its shell.
 * Started in any other way, the server may outlive its parent, as `--http` in the background does.
 * @param {() => void} stop
 */
function whenNpxEnds(stop) {
  const { npm_lifecycle_event: event, npm_lifecycle_script: command = '' } = process.env;
  // A client that npx started hands down the same variables, with its own name in them.
  if (event !== 'npx' || !/^["']?browser-mcp["']?(\s|$)/.test(command)) return;
  const line = lineToNpx();
  setInterval(() => lineToNpx() === line || stop(), NPX_POLL_MS).unref();
}

const binary = findBinary();
const server = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
const watchdog = server.pid && !IS_WINDOWS ? startWatchdog(server.pid) : undefined;

// Windows gives Ctrl+C to the server too, and `kill` would end it there before it has saved its logins.
for (const signal of STOP_SIGNALS) process.on(signal, () => IS_WINDOWS || server.kill(signal));
whenNpxEnds(() => server.killed || server.kill());

server.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
  // For a file that exists, ENOENT is about the loader that it names.
  if (error.code === 'ENOENT' && existsSync(binary)) {
    fail(lacksGlibc() ? NEEDS_GLIBC : `this system lacks the loader that ${binary} needs. ${FROM_SOURCE}`);
  }
  fail(`cannot run ${binary} (${error.code}). Install the package again, on a file system that lets programs run.`);
});

server.on('exit', (code, signal) => {
  watchdog?.kill('SIGKILL');
  if (!signal) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  // Reached only for a signal that Node ignores.
  process.exit(128 + constants.signals[signal]);
});
