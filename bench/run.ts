import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { startPipeHost } from '../scripts/pipe-host.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { cpuNs, median, memoryMiB, report } from './measure.js';

const LINES = 2_000_000;
const LINE = 'sda 12.00 345.00 0.00 0.00 0.45 28.75 6.00 112.00 1.00 14.29 0.83';
const ROUNDS = 3;
const START_ROUNDS = 21;

interface Cost {
  readonly ms: number;
  readonly cpuMs: number;
  readonly peakMiB: number;
}

/** Runs a program to its end with stdout on a pipe, and checks that it printed at least that much. */
async function measure([program = '', ...args]: readonly string[], leastBytes: number): Promise<Cost> {
  const began = performance.now();
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  let bytes = 0;
  let usage = { cpuMs: 0, peakMiB: 0 };
  const watch = setInterval(() => {
    try {
      const now = { cpuMs: cpuNs(child.pid ?? 0) / 1e6, peakMiB: memoryMiB(child.pid ?? 0, 'VmHWM') };
      if (now.peakMiB > 0) usage = now;
    } catch {
      // It has just exited, and the last reading stands.
    }
  }, 10);
  child.stdout.on('data', (chunk: Buffer) => (bytes += chunk.length));
  const [status] = (await once(child, 'close')) as [number];
  clearInterval(watch);
  if (status !== 0 || bytes < leastBytes) throw new Error(`${program} exited ${status} after ${bytes} bytes`);
  return { ms: performance.now() - began, ...usage };
}

/** The medians of programs that take turns, so that each meets the same machine. */
async function compare(rounds: number, ...programs: (() => Promise<Cost>)[]): Promise<(Cost | undefined)[]> {
  const samples = programs.map((): Cost[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, program] of programs.entries()) samples[index]?.push(await program());
  }
  return samples.map((costs) => {
    const of = (key: keyof Cost): number => median(costs.map((cost) => cost[key]));
    return { ms: of('ms'), cpuMs: of('cpuMs'), peakMiB: of('peakMiB') };
  });
}

const { username } = userInfo();
const files = { 'bench.conf': `stream ${username} yes '${LINE}' | head -n $1\none ${username} echo hello\n` };
const host = await startPipeHost({ files });
// pmval's cost for a line grows with the size of a fetch, so it gets the small queue that suits it.
const pmvalHost = await startPipeHost({ files, flags: ['-m', '64k'] });
try {
  const run = [process.execPath, join(PACKAGE_ROOT, 'dist/cli/main.js'), 'run', '-h', host.host];
  const pmval = [
    'pmval',
    '-h',
    pmvalHost.host,
    '-t',
    '0.0001',
    '-i',
    'stream',
    '-x',
    String(LINES),
    'pipe.firehose',
  ];
  const stream = (lines: number): Promise<Cost> =>
    measure([...run, 'stream', String(lines)], lines * (LINE.length + 1));

  const [ours] = await compare(ROUNDS, () => stream(LINES));
  const theirs = await measure(pmval, LINES * LINE.length);
  const tenfold = await stream(10 * LINES);
  const [oneLine, bare] = await compare(
    START_ROUNDS,
    () => measure([...run, 'one'], 'hello\n'.length),
    () => measure([process.execPath, '-e', ''], 0),
  );
  if (!ours || !oneLine || !bare) throw new Error('a program was not measured');

  report(`pcp-pipe run, on ${LINES.toLocaleString('en')} lines of ${LINE.length + 1} bytes`, [
    {
      measure: 'Time, start included',
      unit: 'ms',
      ours: ours.ms,
      peerName: 'pmval, -m 64k',
      peer: theirs.ms,
      target: 1 / 3,
    },
    {
      measure: 'Time, start included',
      unit: 'ms',
      ours: ours.ms,
      peerName: '1,000,000 lines/s',
      peer: LINES / 1000,
      target: 1,
    },
    {
      measure: "The client's CPU time",
      unit: 'ms',
      ours: ours.cpuMs,
      peerName: 'pmval, -m 64k',
      peer: theirs.cpuMs,
    },
    {
      measure: 'Peak memory at 10 x the lines',
      unit: 'MiB',
      ours: tenfold.peakMiB,
      peerName: 'at 1 x',
      peer: ours.peakMiB,
      target: 1.25,
    },
    {
      measure: 'A one-line command',
      unit: 'ms',
      ours: oneLine.ms,
      peerName: 'bare Node',
      peer: bare.ms,
      by: 'difference',
      target: 100,
    },
  ]);
} finally {
  await Promise.all([host.stop(), pmvalHost.stop()]);
}
