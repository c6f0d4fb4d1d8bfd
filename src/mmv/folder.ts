import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchmodSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { warn } from './check.js';
import { decodeClaims, type Claims } from './decode.js';
import { FLAGS } from './format.js';
import { pause } from './lock.js';

/** Longer than a tick of any kernel's clock. */
const MAX_TICK_MS = 20;

export const defaultFolder = (): string => join(pcpSetting('PCP_TMP_DIR'), 'mmv');

export interface FolderOptions {
  /** By default `$PCP_TMP_DIR/mmv`, where the agent looks. */
  readonly folder?: string;
  /** Where PCP is not installed, or its folder cannot be written, publishes nothing rather than throwing. */
  readonly optional?: boolean;
}

/** Runs `work` on the folder. Undefined if that is optional, and the folder is missing or closed to us. */
export function inFolder<Result>(
  { folder, optional }: FolderOptions,
  work: (folder: string) => Result,
): Result | undefined {
  try {
    return work((folder ??= defaultFolder()));
  } catch (error) {
    if (!optional) throw error;
    // A machine without PCP is expected. One where it cannot be used is worth a word.
    if (folder === undefined || (errnoOf(error) && !existsSync(folder))) return undefined;
    if (!errnoOf(error)) throw error;
    warn(messageOf(error));
    return undefined;
  }
}

/**
 * Puts a file that all can read in place of any other, whole and in one step, once `finish` has seen it. The agent
 * never looks again at a file that it found empty or unreadable, so the draft has a name that it skips.
 */
export function replaceFile(path: string, content: string | Buffer, finish?: (fd: number) => void): void {
  const draft = join(dirname(path), `.${randomUUID()}`);
  const fd = openSync(draft, 'wx+', 0o600);
  try {
    writeFileSync(fd, content);
    fchmodSync(fd, 0o644);
    finish?.(fd);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** The files that the agent exports from a folder, other than the one named. */
export function liveNeighbours(folder: string, name: string): Claims[] {
  return readdirSync(folder)
    .filter((other) => other !== name && !other.startsWith('.'))
    .flatMap((other) => readClaims(folder, other) ?? [])
    .filter(({ flags, pid }) => !(flags & FLAGS.process) || isRunning(pid));
}

/** Whether the process that published this file is still there, as far as this process can see. */
export function isPublisherRunning(folder: string, name: string): boolean {
  return isRunning(readClaims(folder, name)?.pid ?? 0);
}

function readClaims(folder: string, name: string): Claims | undefined {
  const path = join(folder, name);
  try {
    return statSync(path).isFile() ? decodeClaims(name, readFileSync(path)) : undefined;
  } catch (error) {
    // Another program's file may vanish, or be closed to us.
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

function isRunning(pid: number): boolean {
  try {
    return pid === 0 || (pid > 0 && process.kill(pid, 0));
  } catch (error) {
    return errnoOf(error) === 'EPERM';
  }
}

/**
 * The agent looks for files only when the folder's time has changed, and that clock ticks every few milliseconds.
 * If it looked earlier in this tick it would never see our change, so this makes another in the next.
 */
export function announceChange(folder: string): void {
  const changedAt = (): bigint => statSync(folder, { bigint: true }).mtimeNs;
  const before = changedAt();
  for (let waited = 0; waited < MAX_TICK_MS && changedAt() === before; waited++) {
    pause(1);
    rmdirSync(mkdtempSync(join(folder, '.tick')));
  }
}

/** Adds what to do about a failure to write in the folder. */
export function explainFolderError(folder: string, cause: unknown): unknown {
  const code = errnoOf(cause);
  if (!code) return cause;
  const advice: Partial<Record<string, string>> = {
    EACCES: `add this user to the group that owns the folder (usually: sudo usermod -aG pcp USER, then log in again)`,
    EPERM: 'another user owns a file of this name; choose another name, or have that file removed',
    EROFS: `make the folder writable (in a systemd unit: ReadWritePaths=${folder})`,
    ENOENT: `install PCP's mmv agent, which creates the folder, or set PCP_TMP_DIR to the one that pmcd uses`,
  };
  const message = [`cannot publish metrics in ${folder} (${messageOf(cause)})`, advice[code] ?? []]
    .flat()
    .join('; ');
  return Object.assign(new Error(message, { cause }), { code });
}
