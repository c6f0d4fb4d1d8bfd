import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { startPipeHost } from '../../../scripts/pipe-host.js';
import { CLI, start } from '../../support/programs.js';

export const ME = userInfo().username;

/** A YAML file of commands that run as us, for anyone. A string stands for `run`. */
export function commandsFile(commands) {
  const complete = (command) => ({
    user: ME,
    allow: 'everyone',
    ...(typeof command === 'string' ? { run: command } : command),
  });
  const entries = Object.entries(commands).map(([name, command]) => [name, complete(command)]);
  return stringify({ commands: Object.fromEntries(entries) });
}

export const hostWith = (commands, { files, ...options } = {}) =>
  startPipeHost({ files: { 'commands.yaml': commandsFile(commands), ...files }, ...options });

/** A host that goes when the current test ends. */
export async function ownHost(commands, options) {
  const host = await hostWith(commands, options);
  onTestFinished(() => host.stop());
  return host;
}

export const runArgv = (host, ...args) => [process.execPath, CLI, 'run', '-h', host.host, ...args];

/** Starts `pcp-pipe run`, which is killed if it outlives the test. */
export function startRun(host, ...args) {
  const started = start(runArgv(host, ...args));
  onTestFinished(() => void started.child.kill('SIGKILL'));
  return started;
}

/** Whether the process exists, and is more than a zombie. */
export function isAlive(pid) {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');
