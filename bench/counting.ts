// Times how `try`, `import` and the agent count one log, in this checkout or another.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, linkSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connectPipeClient } from '../scripts/pipe-client.js';
import { startPipeHost } from '../scripts/pipe-host.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { shellQuote } from '../src/os/shell-quote.js';
import { cpuNs, memoryMiB, workersOf } from './measure.js';

/** For tuning: `LOG_LINES=200000 ROUNDS=1 FORMATS=json,csv npm run bench extract`. */
export const LINES = Number(process.env.LOG_LINES ?? 1_000_000);
/** The programs take turns, so that a slow spell of the machine falls on them all. */
export const ROUNDS = Number(process.env.ROUNDS ?? 3);
export const isChosen = ({ key }: { key: string }): boolean =>
  process.env.FORMATS?.split(',').includes(key) ?? true;

const SETTLE_MS = 1000;
/** V8 tidies up once, about 8 s after a start. That and the first line would be much of a quiet log's cost. */
const TIDIED_MS = 12_000;
const POLL_MS = 250;
const PACED_MS = 30_000;
const AGENT_LIMIT_MS = 120_000;

export interface Timed {
  readonly output: string;
  /** User and system seconds, over all threads. */
  readonly cpu: number;
}

/** `output` is pminfo's, and `cpu` is that of the agent and its workers from when the log appears. */
export interface TimedAgent extends Timed {
  readonly cpuBefore: number;
  readonly ownShare: number;
  /** The agent's own memory at the end. */
  readonly mib: number;
  readonly workersMiB: number;
}

/** The CPU seconds of a process's children that have ended, from its `stat` in /proc. */
function endedChildSeconds(stat: string): number {
  const [user, system] = stat.split(') ').at(-1)?.split(' ').slice(13) ?? [];
  return (Number(user) + Number(system)) / 100;
}

/** The CPU seconds of a process and all below it, living or not. */
function familySeconds(pid: number): number {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.reduce(
    (sum, child) => sum + familySeconds(Number(child)),
    cpuNs(pid) / 1e9 + endedChildSeconds(readFileSync(`/proc/${pid}/stat`, 'utf8')),
  );
}

export async function timed(program: string, args: readonly string[]): Promise<Timed> {
  // None gets the caller's settings, such as extra certificates for Node to load.
  const env = { PATH: process.env.PATH };
  const script = '"$@" && cat /proc/$$/stat >&2';
  const { stdout, stderr } = await promisify(execFile)('sh', ['-c', script, 'sh', program, ...args], { env });
  return { output: stdout, cpu: endedChildSeconds(stderr) };
}

function configFor(follow: string, rules: object, { byCommand }: Arrival = {}): string {
  const source = byCommand ? { run: ['tail', '-n', '+1', '-F', follow], start: 'always' } : { follow };
  return JSON.stringify({ commands: { web: { user: userInfo().username, ...source, ...rules } } });
}

function timeCli(
  [name, ...flags]: [string, ...string[]],
  log: string,
  rules: object,
  root: string,
): Promise<Timed> {
  const config = `${log}.${randomUUID()}.yaml`;
  writeFileSync(config, configFor(log, rules));
  const program = join(root, 'dist/cli/main.js');
  return timed(process.execPath, [program, name, 'web', '-c', config, '--input', log, ...flags]);
}

export function timeTry(log: string, rules: object, root = PACKAGE_ROOT): Promise<Timed> {
  return timeCli(['try', '--json'], log, rules, root);
}

/** `output` is a summary of the archive. */
export async function timeImport(log: string, rules: object, root = PACKAGE_ROOT): Promise<Timed> {
  const archive = `${log}.${randomUUID()}`;
  const { cpu } = await timeCli(['import', '--archive', archive], log, rules, root);
  const { output } = await timed('pmlogsummary', ['-M', archive]);
  return { output, cpu };
}

/** How a log reaches the agent. */
export interface Arrival {
  /** Through `tail`, whose CPU then counts too. */
  readonly byCommand?: boolean;
  /** It is kept up for `PACED_MS`. Without one, the whole log is there at once. */
  readonly pace?: { readonly lines: number; readonly everyMs: number };
}

/** Returns how many lines it wrote. */
async function arrive(log: string, followed: string, { pace }: Arrival): Promise<number> {
  if (!pace) return (linkSync(log, followed), LINES);
  const lines = readFileSync(log, 'utf8').split('\n', (PACED_MS / pace.everyMs) * pace.lines);
  for (let at = 0; at < lines.length; at += pace.lines) {
    appendFileSync(followed, `${lines.slice(at, at + pace.lines).join('\n')}\n`);
    await delay(pace.everyMs);
  }
  return lines.length;
}

export async function timeAgent(
  log: string,
  rules: object,
  root = PACKAGE_ROOT,
  arrival: Arrival = {},
): Promise<TimedAgent> {
  const followed = `${log}.${randomUUID()}`;
  // If its file is missing at the start, `tail` looks only once a second, whatever the pace.
  if (arrival.pace) writeFileSync(followed, '');
  const prelude = `exec ${shellQuote(join(root, 'pmdas/pipe/pmdapipe'))} "$@"`;
  const host = await startPipeHost({ files: { 'web.yaml': configFor(followed, rules, arrival) }, prelude });
  const client = await connectPipeClient(host.host);
  const counted = async (): Promise<number> => Number(await client.value('command.lines', 'web'));
  try {
    const signal = AbortSignal.timeout(AGENT_LIMIT_MS);
    while (!host.log().some(({ event }) => event === 'start')) await delay(POLL_MS, undefined, { signal });
    if (arrival.pace) appendFileSync(followed, `${readFileSync(log, 'utf8').split('\n', 1).join()}\n`);
    await delay(arrival.pace ? TIDIED_MS : SETTLE_MS);
    const pid = host.agentPid();
    const [cpuBefore, ownBefore] = [familySeconds(pid), cpuNs(pid)];
    const lines = Number(arrival.pace !== undefined) + (await arrive(log, followed, arrival));
    while ((await counted()) < lines) await delay(POLL_MS, undefined, { signal });
    const cpu = familySeconds(pid) - cpuBefore;
    const ownShare = (cpuNs(pid) - ownBefore) / 1e9 / cpu;
    const mib = memoryMiB(pid);
    const workersMiB = workersOf(pid).reduce((sum, worker) => sum + memoryMiB(worker), 0);
    const { output } = await timed('pminfo', ['-h', host.host, '-f', 'pipe.metrics.web']);
    return { output, cpu, cpuBefore, ownShare, mib, workersMiB };
  } finally {
    client.close();
    await host.stop();
    rmSync(followed, { force: true });
  }
}
