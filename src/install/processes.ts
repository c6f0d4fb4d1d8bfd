import { readFileSync, readdirSync, statSync } from 'node:fs';
import { errnoOf } from '../model/errors.js';
import { waitUntil } from './wait.js';

export interface ProcessInfo {
  readonly pid: number;
  readonly parent: number;
  readonly name: string;
  /** With the pid, this tells a process from a later one that got its number. */
  readonly started: string;
  readonly argv: readonly string[];
}

const GRACE_SECONDS = 10;

/** Undefined once it has exited. */
export function readProcess(pid: number): ProcessInfo | undefined {
  try {
    const [, name = '', rest = ''] = /\((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
    const fields = rest.split(' ');
    if (fields[0] === 'Z') return undefined;
    const argv = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
    return { pid, name, argv, parent: Number(fields[1]), started: fields[19] ?? '' };
  } catch {
    return undefined;
  }
}

export function listProcesses(): ProcessInfo[] {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => readProcess(Number(pid)) ?? []);
}

/** The effective ids of a process. The owner of its folder in /proc would not do, as that can be root. */
export function idsOf(pid: number): { uid: number; gid: number } {
  const [, uid, gid] =
    /^Uid:\t\d+\t(\d+).*\nGid:\t\d+\t(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8')) ?? [];
  return { uid: Number(uid), gid: Number(gid) };
}

/** Whether a process has another root folder, as those of the host have to an image that is being built. */
export function isOutside(pid: number): boolean {
  try {
    const [theirs, ours] = [statSync(`/proc/${pid}/root`), statSync('/')];
    return theirs.dev !== ours.dev || theirs.ino !== ours.ino;
  } catch {
    return false;
  }
}

/** The agents of this pmcd that have a word for which `isProgram` holds. */
export function agentProcesses(pmcd: number, isProgram: (word: string) => boolean): ProcessInfo[] {
  const all = listProcesses();
  const launchers = [
    pmcd,
    ...all.filter(({ parent, name }) => parent === pmcd && name === 'pmdaroot').map(({ pid }) => pid),
  ];
  return all.filter(({ parent, argv }) => launchers.includes(parent) && argv.some(isProgram));
}

/** These processes, with everything that they started. */
export function withDescendants(processes: readonly ProcessInfo[]): ProcessInfo[] {
  const all = listProcesses();
  const family = (member: ProcessInfo): ProcessInfo[] => [
    member,
    ...all.filter(({ parent }) => parent === member.pid).flatMap(family),
  ];
  return processes.flatMap(family);
}

/** Gives these processes time to end by themselves, then kills the rest. */
export async function awaitExit(processes: readonly ProcessInfo[]): Promise<void> {
  const living = (): ProcessInfo[] =>
    processes.filter(({ pid, started }) => readProcess(pid)?.started === started);
  // One that was suspended must run again to save its state.
  for (const signal of ['SIGCONT', 'SIGKILL']) {
    for (const { pid } of living()) {
      try {
        process.kill(pid, signal);
      } catch (error) {
        if (errnoOf(error) !== 'ESRCH') throw error;
      }
    }
    if (await waitUntil(GRACE_SECONDS, () => living().length === 0)) return;
  }
}
