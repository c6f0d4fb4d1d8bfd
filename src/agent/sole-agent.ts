import { constants, openSync } from 'node:fs';
import { constants as os } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { listProcesses, readProcess } from '../install/processes.js';
import { messageOf } from '../model/errors.js';
import { lastErrno, libc, systemError } from '../os/libc.js';
import { makePrivateFolder } from '../os/state-file.js';
import { GRACE_MS } from '../process/watchdog.js';
import type { Log } from './log.js';

const [F_GETLK, F_SETLK, F_WRLCK] = [5, 6, 1];
/** The words of a 64-bit `struct flock`, and the place of its pid among them. */
const [LOCK_WORDS, L_PID] = [8, 6];
/** An agent that pmcd has just let go of may still be saving. */
const PATIENCE_MS = 500;
const WARN_AT_TRY = 4;
const POLL_MS = 20;

const fcntl = libc<(fd: number, command: number, lock: Int16Array | Int32Array) => number>(
  'int fcntl(int, int, void *)',
);
const kill = libc<(pid: number, signal: number) => number>('int kill(int, int)');

/**
 * Makes this the only agent of its state folder. pmcd does not end an agent that it has dropped, and that one would
 * go on running every command, and save its older totals over ours.
 */
export async function becomeSoleAgent(stateFolder: string, log: Log): Promise<void> {
  try {
    makePrivateFolder(stateFolder);
    // It stays open: the lock lasts as long as this process, and no child inherits it.
    const fd = openSync(
      join(stateFolder, 'agent.lock'),
      constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW,
      0o600,
    );
    for (let tries = 1; !(await within(PATIENCE_MS, () => tryLock(fd))); tries++) {
      if (tries === WARN_AT_TRY)
        log.config.error(`another agent has ${stateFolder} and cannot be ended; waiting for it`);
      await end(holderOf(fd), log);
    }
  } catch (error) {
    // Going on is safe: in a folder where we cannot lock, we cannot save over another agent's state either.
    log.config.warn(`cannot lock ${stateFolder}: ${messageOf(error)}`);
  }
}

function wholeFile(): Int32Array {
  const lock = new Int32Array(LOCK_WORDS);
  new Int16Array(lock.buffer)[0] = F_WRLCK;
  return lock;
}

function tryLock(fd: number): boolean {
  if (fcntl(fd, F_SETLK, wholeFile()) === 0) return true;
  if (lastErrno() === os.errno.EAGAIN || lastErrno() === os.errno.EACCES) return false;
  throw systemError('fcntl');
}

/** 0 if it has just gone, or is in another namespace. */
function holderOf(fd: number): number {
  const lock = wholeFile();
  fcntl(fd, F_GETLK, lock);
  return lock[L_PID] ?? 0;
}

/** Killing the old agent loses nothing: its totals are already saved, and its watchdog ends its commands and workers. */
async function end(pid: number, log: Log): Promise<void> {
  if (pid <= 0 || !readProcess(pid)) return;
  log.runs.warn('an earlier agent still has the state folder, and is being ended', { pid });
  const children = listProcesses().filter(
    ({ parent, argv }) => parent === pid && !argv.includes('pcp-pipe-watchdog'),
  );
  // It fails only if the agent has just gone by itself.
  kill(pid, os.signals.SIGKILL);
  await within(GRACE_MS + 1000, () =>
    children.every(({ pid, started }) => readProcess(pid)?.started !== started),
  );
}

async function within(ms: number, condition: () => boolean): Promise<boolean> {
  for (const deadline = performance.now() + ms; !condition(); await delay(POLL_MS)) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}
