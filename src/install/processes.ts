import { readFileSync, readdirSync } from 'node:fs';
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

/** The agents of this pmcd that `isProgram` picks out, with everything that they started. */
export function agentProcesses(pmcd: number, isProgram: (word: string) => boolean): ProcessInfo[] {
  const all = listProcesses();
  const childrenOf = (pid: number): ProcessInfo[] => all.filter(({ parent }) => parent === pid);
  const family = (member: ProcessInfo): ProcessInfo[] => [member, ...childrenOf(member.pid).flatMap(family)];
  const agents = childrenOf(pmcd).flatMap((child) =>
    child.name === 'pmdaroot' ? childrenOf(child.pid) : child,
  );
  return agents.filter(({ argv }) => argv.some(isProgram)).flatMap(family);
}

/** Gives these processes time to end by themselves, then kills the rest. */
export async function awaitExit(processes: readonly ProcessInfo[]): Promise<void> {
  const living = (): ProcessInfo[] =>
    processes.filter(({ pid, started }) => readProcess(pid)?.started === started);
  if (await waitUntil(GRACE_SECONDS, () => living().length === 0)) return;
  for (const { pid } of living()) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (errnoOf(error) !== 'ESRCH') throw error;
    }
  }
  await waitUntil(GRACE_SECONDS, () => living().length === 0);
}
