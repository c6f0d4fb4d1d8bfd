// What always-on sources cost the agent and its worker: memory and CPU while files lie idle, and the time to answer under a flood.
import { deepStrictEqual } from 'node:assert';
import { appendFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient, type PipeClient } from '../scripts/pipe-client.js';
import { startPipeHost, type PipeHost } from '../scripts/pipe-host.js';
import { makeHostFolder } from '../scripts/private-pmcd.js';
import { bareNodeMiB, familyCpuNs, memoryMiB, report, workersOf, type Comparison } from './measure.js';

const FILES = 50;
/** Long enough for V8 to finish tidying up after the start. */
const SETTLE_MS = 30_000;
/** Long enough to hold one of the full scans that idle files still get. */
const IDLE_MS = 31_000;
const FETCHES = 200;
/** More than the agent gets through while it is being fetched from. */
const BACKLOG_BYTES = 400 * 2 ** 20;

const metrics = { lines: { type: 'count' } };
const user = process.getuid?.() === 0 ? 'nobody' : userInfo().username;

type Commands = Record<string, object>;

async function withAgent<Result>(
  commandsFor: (logs: string[]) => Commands,
  measure: (host: PipeHost, client: PipeClient, logs: string[]) => Promise<Result>,
): Promise<Result> {
  const folder = makeHostFolder(true);
  const logs = Array.from({ length: FILES }, (_, index) => join(folder, `app${index}.txt`));
  for (const log of logs) writeFileSync(log, 'old\n', { mode: 0o644 });
  const files = { 'bench.yaml': JSON.stringify({ commands: commandsFor(logs) }) };
  const host = await startPipeHost({ folder, files });
  const client = await connectPipeClient(host.host);
  try {
    return await measure(host, client, logs);
  } finally {
    client.close();
    await host.stop();
  }
}

function idlePercent(commandsFor: (logs: string[]) => Commands, expectedLines: number): Promise<number> {
  return withAgent(commandsFor, async (host, client, logs) => {
    await delay(SETTLE_MS);
    const before = familyCpuNs(host.agentPid());
    await delay(IDLE_MS);
    const percent = (familyCpuNs(host.agentPid()) - before) / (IDLE_MS * 1e4);

    // Idle must not mean deaf.
    for (const log of logs) appendFileSync(log, 'new\n');
    await delay(2000);
    let lines = 0;
    for (const name of Object.keys(commandsFor(logs)))
      lines += Number(await client.value('command.lines', name));
    deepStrictEqual(lines, expectedLines);
    return percent;
  });
}

type Fetch = (client: PipeClient) => Promise<unknown>;

/** `commandsFor` must define `source`, which is what `fetchOnce` asks about. */
function slowestFetchMs(commandsFor: (logs: string[]) => Commands, fetchOnce: Fetch): Promise<number> {
  return withAgent(commandsFor, async (_host, client) => {
    // The first one also looks up names, which takes several round trips.
    await fetchOnce(client);
    await delay(2000);
    let slowest = 0;
    for (let fetch = 0; fetch < FETCHES; fetch++) {
      const start = performance.now();
      await fetchOnce(client);
      slowest = Math.max(slowest, performance.now() - start);
      await delay(5);
    }
    return slowest;
  });
}

const [none, separate, glob] = await Promise.all([
  idlePercent(() => ({ unused: { user, run: ['true'] } }), 0),
  idlePercent(
    (logs) => Object.fromEntries(logs.map((follow, at) => [`app${at}`, { user, follow, metrics }])),
    FILES,
  ),
  idlePercent(
    ([first = '']) => ({ apps: { user, follow: first.replace(/0\.txt$/, '*.txt'), metrics } }),
    FILES,
  ),
]);
const idle = (measure: string, ours: number): Comparison => ({
  measure,
  ours,
  unit: '% of a core',
  peerName: 'no files',
  peer: none,
  by: 'difference',
  target: 0.5,
});
const [agentMiB = NaN, workerMiB = NaN] = await withAgent(
  ([follow]) => ({ app: { user, follow, metrics } }),
  (host) =>
    delay(1000).then(() => [host.agentPid(), ...workersOf(host.agentPid())].map((pid) => memoryMiB(pid))),
);
const besideNode = {
  unit: 'MiB',
  peerName: 'bare Node',
  peer: await bareNodeMiB(),
  by: 'difference',
  target: 15,
} as const;
const open = { user, allow: 'everyone', metrics };
const running = (run: string[]) => () => ({ source: { ...open, run, start: 'always' } });
const backlog = ([follow = '']: string[]): Commands => {
  writeFileSync(follow, Buffer.alloc(BACKLOG_BYTES, 'y\n'));
  return { source: { ...open, follow, from: 'start' } };
};
const flooded = async (what: string, fetchOnce: Fetch): Promise<Comparison[]> => {
  const peer = await slowestFetchMs(running(['sleep', '600']), fetchOnce);
  const row = { unit: 'ms', peerName: 'quiet', peer, by: 'difference', target: 100 } as const;
  return [
    {
      ...row,
      measure: `Slowest of ${FETCHES} fetches of ${what} under yes`,
      ours: await slowestFetchMs(running(['yes']), fetchOnce),
    },
    {
      ...row,
      measure: '  with its output in a followed file',
      ours: await slowestFetchMs(backlog, fetchOnce),
    },
  ];
};
report('Always-on sources', [
  { ...besideNode, measure: "The agent's idle memory, one followed file", ours: agentMiB },
  { ...besideNode, measure: "Its worker's", ours: workerMiB },
  idle(`${FILES} idle files, a command each`, separate),
  idle(`${FILES} idle files, one glob`, glob),
  ...(await flooded('a metric', (client) => client.value('metrics.source.lines'))),
  ...(await flooded('the lines', (client) => client.eventArray('source'))),
]);
