import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';

export const isRoot = process.getuid() === 0;
export const SHARED_DATA = join(PACKAGE_ROOT, '../shared/data');
export const hasSharedData = existsSync(SHARED_DATA);
export const CLI = join(PACKAGE_ROOT, 'dist/cli/main.js');

export const hasProgram = (name) =>
  process.env.PATH.split(':').some((folder) => existsSync(join(folder, name)));

/** A folder that goes when the current test ends. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Starts a program. `output()` is its stdout so far; `done` never rejects for an exit status. */
export function start([program, ...args], { input, ...options } = {}) {
  const child = spawn(program, args, options);
  const stdout = [];
  const stderr = [];
  child.stdout.on('data', (chunk) => stdout.push(chunk));
  child.stderr.on('data', (chunk) => stderr.push(chunk));
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => {
      const bytes = Buffer.concat(stdout);
      resolve({ status, signal, bytes, stdout: bytes.toString(), stderr: Buffer.concat(stderr).toString() });
    });
  });
  return { child, done, output: () => Buffer.concat(stdout).toString() };
}

export const run = (argv, options) => start(argv, options).done;

export const pcpPipe = (args, options) => run([process.execPath, CLI, ...args], options);
