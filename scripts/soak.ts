// Usage: npm run soak [MINUTES]. Clients come and go, files reload and a log rotates throughout.
// pmcd restarts during the first third; after that one agent and its worker run on, so that a leak has time to show.
import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { median, memoryMiB, workersOf } from '../bench/measure.js';
import { connectPipeClient, type PipeClient } from './pipe-client.js';
import { startPipeHost } from './pipe-host.js';
import { makeHostFolder } from './private-pmcd.js';

const RESTARTS = 10;
const MAX_GROWTH_MIB = 4;
/** Rotated files stay open for a minute, so their number varies a little. A leak would add dozens. */
const DESCRIPTOR_SLACK = 2;

const durationMs = Number(process.argv[2] ?? 15) * 60_000;
assert(durationMs >= 180_000, 'give a number of minutes, at least 3');
const user = userInfo().username;
const folder = makeHostFolder();
const logPath = join(folder, 'app.log');
const totals = {
  runs: 0,
  abandoned: 0,
  lines: 0,
  reloads: 0,
  rotations: 0,
  restarts: 0,
  logLines: 0,
  logSum: 0,
};

const follower = (extraMetric: boolean): string => `
commands:
  app:
    user: ${user}
    follow: ${logPath}
    from: start
    allow: everyone
    match: '^n=(?<n>\\d+)$'
    metrics:
      lines: { type: count }
      sum: { type: sum, value: n, integer: true }
      ${extraMetric ? 'latest: { type: gauge, value: n }' : ''}
`;
writeFileSync(logPath, '');
const host = await startPipeHost({
  folder,
  files: { 'runs.conf': `count ${user} seq $1\nflood ${user} yes\n`, 'app.yaml': follower(false) },
});

let running = true;
/** Odd while pmcd is restarting. */
let epoch = 0;

async function repeat(everyMs: number, step: () => void | Promise<void>): Promise<void> {
  while (running) {
    await step();
    await delay(everyMs);
  }
}

/** A failure is excused only if pmcd restarted meanwhile, and wrong output never is. */
async function withClient(use: (client: PipeClient) => Promise<void>): Promise<void> {
  const began = epoch;
  let client: PipeClient | undefined;
  try {
    await use((client = await connectPipeClient(host.host)));
  } catch (error) {
    if (error instanceof assert.AssertionError || (began === epoch && epoch % 2 === 0)) throw error;
  } finally {
    client?.close();
  }
}

async function runToTheEnd(client: PipeClient): Promise<void> {
  const count = 1 + ((totals.runs * 7919) % 40_000);
  const { bytes } = await client.run('count', String(count));
  const expected = Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');
  assert(bytes.toString() === expected, `seq ${count} came back changed`);
  totals.runs++;
  totals.lines += count;
}

async function leaveEarly(client: PipeClient): Promise<void> {
  await client.start('flood');
  await client.events('app');
  await delay(100);
  await client.events('flood');
  totals.abandoned++;
}

function growLog(): void {
  const numbers = Array.from({ length: 200 }, () => ++totals.logLines);
  totals.logSum += numbers.reduce((sum, n) => sum + n);
  appendFileSync(logPath, numbers.map((n) => `n=${n}\n`).join(''));
  if (totals.logLines % 40_000 === 0) renameSync(logPath, `${logPath}.${++totals.rotations}`);
}

type Samples = Record<'agentMiB' | 'workerMiB' | 'descriptors', number[]>;

async function restartThenSample(): Promise<Samples> {
  for (; totals.restarts < RESTARTS; totals.restarts++) {
    await delay(durationMs / 3 / RESTARTS);
    epoch++;
    await host.restart();
    epoch++;
  }
  const pid = host.agentPid();
  const samples: Samples = { agentMiB: [], workerMiB: [], descriptors: [] };
  for (let second = 0; second < (durationMs * 2) / 3 / 1000; second++) {
    await delay(1000);
    const [worker = 0] = workersOf(pid);
    samples.agentMiB.push(memoryMiB(pid));
    samples.workerMiB.push(memoryMiB(worker));
    samples.descriptors.push([pid, worker].flatMap((one) => readdirSync(`/proc/${one}/fd`)).length);
  }
  running = false;
  return samples;
}

/** The first quarter is warm-up. */
function quarters(samples: number[]): [second: number[], last: number[]] {
  const quarter = Math.floor(samples.length / 4);
  return [samples.slice(quarter, 2 * quarter), samples.slice(-quarter)];
}

try {
  const [samples] = await Promise.all([
    restartThenSample(),
    repeat(100, () => withClient(runToTheEnd)),
    repeat(150, () => withClient(runToTheEnd)),
    repeat(200, () => withClient(leaveEarly)),
    repeat(50, growLog),
    repeat(3000, () => host.writeConfig('app.yaml', follower(++totals.reloads % 2 === 1))),
  ]);
  const [agentEarly = NaN, agentLate = NaN] = quarters(samples.agentMiB).map(median);
  const [workerEarly = NaN, workerLate = NaN] = quarters(samples.workerMiB).map(median);
  const [fdsEarly = NaN, fdsLate = NaN] = quarters(samples.descriptors).map((counts) => Math.min(...counts));
  console.table({ ...totals, agentEarly, agentLate, workerEarly, workerLate, fdsEarly, fdsLate });
  await withClient(async (client) => {
    const counted = async (): Promise<unknown[]> => [
      await client.value('metrics.app.lines'),
      await client.value('metrics.app.sum'),
    ];
    for (let tries = 0; tries < 100 && (await counted())[0] !== totals.logLines; tries++) await delay(100);
    assert.deepEqual(await counted(), [totals.logLines, totals.logSum], "the totals differ from the log's");
  });
  assert(agentLate - agentEarly <= MAX_GROWTH_MIB, "the agent's memory grew");
  assert(workerLate - workerEarly <= MAX_GROWTH_MIB, "the worker's memory grew");
  assert(fdsLate <= fdsEarly + DESCRIPTOR_SLACK, 'descriptors leaked');
  console.log('No line was lost, and nothing grew.');
} finally {
  running = false;
  await host.stop();
}
