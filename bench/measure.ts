import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import Table from 'cli-table3';
import { listProcesses, type ProcessInfo } from '../src/install/processes.js';
import { libc } from '../src/os/libc.js';

export interface Comparison {
  readonly measure: string;
  readonly unit: string;
  readonly ours: number;
  readonly peerName: string;
  readonly peer: number;
  /** `ratio` is ours over the peer's; `difference` is ours less the peer's; `size` is ours alone. */
  readonly by?: 'ratio' | 'difference' | 'size';
  /** The most that this may be. */
  readonly target?: number;
}

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? NaN;
}

const getCpuClock = libc<(pid: number, clock: Int32Array) => number>('int clock_getcpuclockid(int, void *)');
const getTime = libc<(clock: number, time: BigInt64Array) => number>('int clock_gettime(int, void *)');

/** Nanoseconds that a live process has run, with those of its threads that have ended. */
export function cpuNs(pid: number): number {
  const [clock, time] = [new Int32Array(1), new BigInt64Array(2)];
  if (getCpuClock(pid, clock) !== 0 || getTime(clock[0] ?? 0, time) !== 0)
    throw new Error(`no process ${pid}`);
  return Number(time[0]) * 1e9 + Number(time[1]);
}

/** The agent's workers. */
export function workersOf(agent: number): number[] {
  const isWorker = ({ parent, argv }: ProcessInfo): boolean =>
    parent === agent && argv.some((word) => word.endsWith('/worker/main.js'));
  return listProcesses()
    .filter(isWorker)
    .map(({ pid }) => pid);
}

/** Of the agent, its workers, and its children that have ended. */
export function familyCpuNs(agent: number): number {
  const [userTicks = 0, systemTicks = 0] = readFileSync(`/proc/${agent}/stat`, 'utf8')
    .split(' ')
    .slice(15)
    .map(Number);
  return [agent, ...workersOf(agent)].reduce((sum, pid) => sum + cpuNs(pid), (userTicks + systemTicks) * 1e7);
}

/** A live process's resident memory, now or at its peak. */
export function memoryMiB(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return (
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
  );
}

export async function bareNodeMiB(): Promise<number> {
  const node = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
  await delay(1000);
  const resident = memoryMiB(node.pid ?? 0);
  node.kill();
  await once(node, 'exit');
  return resident;
}

export function report(title: string, rows: readonly Comparison[]): void {
  const round = (value: number): number => Number(value.toPrecision(3));
  const head = ['Measure', 'Ours', 'Beside', 'Result', 'Target'];
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const { measure, unit, ours, peerName, peer, by = 'ratio', target } of rows) {
    const result = { ratio: ours / peer, difference: ours - peer, size: ours }[by];
    const show = (value: number): string =>
      by === 'ratio'
        ? `${round(value)} x`
        : `${value < 0 || by === 'size' ? '' : '+'}${round(value)} ${unit}`;
    const verdict = target === undefined ? '' : `${show(target)}: ${result <= target ? 'met' : 'MISSED'}`;
    table.push([
      measure,
      `${round(ours)} ${unit}`,
      `${peerName} ${round(peer)} ${unit}`,
      show(result),
      verdict,
    ]);
  }
  console.log(`\n${title}\n${table.toString()}`);
}
