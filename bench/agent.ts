// Usage: agent.ts [WORDS]. With WORDS, it measures only the rows whose titles hold them.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient, type PipeClient } from '../scripts/pipe-client.js';
import { startPipeHost, type PipeHost } from '../scripts/pipe-host.js';
import { makeHostFolder } from '../scripts/private-pmcd.js';
import { PM_ERR, PcpError } from '../src/model/errors.js';
import { pcpSetting } from '../src/os/pcp-conf.js';
import { bareNodeMiB, cpuNs, median, memoryMiB, report, type Comparison } from './measure.js';

const ROUNDS = 5;
/** Lines that have not come after this long never will. */
const QUIET_MS = 500;

interface Pace {
  readonly bursts: number;
  readonly lines: number;
  readonly gapMs: number;
  readonly fetchEveryMs: number;
  readonly target?: number;
}

const PACES: readonly Pace[] = [
  { bursts: 1000, lines: 800, gapMs: 2, fetchEveryMs: 20 },
  // Bursts of 48 KiB: about a million lines a second.
  { bursts: 2000, lines: 630, gapMs: 0.5, fetchEveryMs: 5, target: 0.7 },
  { bursts: 1000, lines: 50, gapMs: 2, fetchEveryMs: 20, target: 1.2 },
];

interface Contender {
  readonly prefix: string;
  readonly pid: number;
}

/** Both agents on one pmcd, with the same commands. The stock one has domain 129. */
async function startBoth(): Promise<{ host: PipeHost; ours: Contender; stock: Contender }> {
  const folder = makeHostFolder(true);
  const user = userInfo().username;
  copyFileSync(new URL('paced-lines.js', import.meta.url), join(folder, 'paced.mjs'));
  const commands = [
    `paced ${user} ${process.execPath} ${folder}/paced.mjs $1 $2 $3`,
    `first ${user} /bin/sh ${folder}/first.sh`,
    `dropped nobody /bin/sh ${folder}/first.sh`,
    `flood ${user} yes ${'x'.repeat(77)}`,
    `zeros ${user} cat /dev/zero`,
    '',
  ].join('\n');
  writeFileSync(join(folder, 'first.sh'), 'echo first; exec sleep 0.02\n');
  mkdirSync(join(folder, 'stock/config/pmda'), { recursive: true });
  const stockAgent = join(pcpSetting('PCP_PMDASADM_DIR'), 'pipe/pmdapipe');
  const launcher = `echo $$ >stock.pid; PCP_VAR_DIR=$PWD/stock exec ${stockAgent} -d 129 -l stock.log -c etc/pipe.conf.d/a.conf`;
  writeFileSync(join(folder, 'pmdastock'), `#!/bin/sh\n${launcher}\n`, { mode: 0o755 });
  const host = await startPipeHost({
    folder,
    files: { 'a.conf': commands },
    agents: ['stock 129 pipe binary ./pmdastock'],
    namespace: ['stock_firehose 129:0:4', 'stock_line 129:0:3'],
  });
  const stock = { prefix: 'stock_', pid: Number(readFileSync(join(folder, 'stock.pid'), 'utf8')) };
  return { host, ours: { prefix: 'pipe.', pid: host.agentPid() }, stock };
}

async function fetchCount(client: PipeClient, command: string): Promise<number | 'ended'> {
  try {
    return (await client.eventArray(command))?.readInt32BE() ?? 0;
  } catch (error) {
    if (error instanceof PcpError && error.code === PM_ERR.NOTCONN) return 'ended';
    throw error;
  }
}

/** Fetches at a steady pace until all lines have come or they stop coming, and returns how many did. */
async function receive(host: PipeHost, { prefix }: Contender, pace: Pace): Promise<number> {
  const { bursts, lines, gapMs, fetchEveryMs } = pace;
  const client = await connectPipeClient(host.host, prefix);
  await client.start('paced', `${bursts} ${lines} ${gapMs * 1000}`);
  let delivered = 0;
  for (let quiet = 0; delivered < bursts * lines && (delivered === 0 || quiet < QUIET_MS);) {
    await delay(fetchEveryMs);
    const count = await fetchCount(client, 'paced');
    if (count === 'ended') break;
    quiet = count > 0 ? 0 : quiet + fetchEveryMs;
    delivered += count;
  }
  client.close();
  // An agent that falls behind drops lines, and the rest then look costly.
  if (delivered < 0.95 * bursts * lines)
    console.log(`${prefix}firehose delivered only ${delivered} of ${bursts * lines} lines`);
  return delivered;
}

async function nsPerLine(agent: Contender, work: () => Promise<number>): Promise<number> {
  const before = cpuNs(agent.pid);
  const lines = await work();
  return (cpuNs(agent.pid) - before) / lines;
}

/** The medians of rounds that take turns, after one of each to warm up. */
async function alternate(
  first: () => Promise<number>,
  second: () => Promise<number>,
  rounds = ROUNDS,
): Promise<[number, number]> {
  const samples: [number[], number[]] = [[], []];
  for (let round = 0; round <= rounds; round++) {
    samples[0].push(await first());
    samples[1].push(await second());
  }
  return [median(samples[0].slice(1)), median(samples[1].slice(1))];
}

async function storeToFirstLineMs(host: PipeHost, { prefix }: Contender, command: string): Promise<number> {
  const client = await connectPipeClient(host.host, prefix);
  await fetchCount(client, command);
  const began = performance.now();
  await client.start(command);
  while ((await fetchCount(client, command)) === 0 && performance.now() - began < 1000);
  const ms = performance.now() - began;
  await delay(50);
  client.close();
  return ms;
}

/** Clients that each fetch their share of the lines from an endless command, as fast as they can. */
async function floodClients(host: PipeHost, count: number, totalLines: number): Promise<number> {
  const clients: PipeClient[] = [];
  while (clients.length < count) clients.push(await connectPipeClient(host.host));
  const counts = await Promise.all(
    clients.map(async (client) => {
      await client.start('flood');
      let lines = 0;
      while (lines < totalLines / count) lines += Number(await fetchCount(client, 'flood'));
      client.close();
      return lines;
    }),
  );
  return counts.reduce((sum, lines) => sum + lines);
}

/** The peak and idle memory of a fresh agent, whose clients start an endless command and never fetch. */
async function stalledMiB(command: string, count: number): Promise<[number, number]> {
  const { host, ours } = await startBoth();
  const stalled: PipeClient[] = [];
  try {
    const idle = memoryMiB(ours.pid);
    while (stalled.length < count) stalled.push(await connectPipeClient(host.host));
    for (const client of stalled) await client.start(command);
    await delay(3000);
    return [memoryMiB(ours.pid, 'VmHWM'), idle];
  } finally {
    for (const client of stalled) client.close();
    await host.stop();
  }
}

const rows: Comparison[] = [];

async function add(
  row: Omit<Comparison, 'ours' | 'peer'>,
  measureBoth: () => Promise<[number, number]>,
): Promise<void> {
  if (!row.measure.includes(process.argv[2] ?? '')) return;
  const [ours, peer] = await measureBoth();
  rows.push({ ...row, ours, peer });
}

const { host, ours, stock } = await startBoth();
try {
  const memory = { unit: 'MiB', by: 'difference' } as const;
  await add({ ...memory, measure: 'Idle memory', peerName: 'bare Node', target: 15 }, async () => {
    const bare = await bareNodeMiB();
    return [memoryMiB(ours.pid), bare];
  });
  const peak = { ...memory, peerName: 'idle', target: 25 };
  await add({ ...peak, measure: 'Peak, 16 stalled clients of yes' }, () => stalledMiB('flood', 16));
  await add({ ...peak, measure: 'Peak, 8 stalled clients of cat /dev/zero' }, () => stalledMiB('zeros', 8));

  for (const pace of PACES) {
    const measure = `CPU per line, ${pace.lines} every ${pace.gapMs} ms, fetched every ${pace.fetchEveryMs}`;
    const paced = (agent: Contender) => () => nsPerLine(agent, () => receive(host, agent, pace));
    await add({ measure, unit: 'ns', peerName: 'stock', target: pace.target }, () =>
      alternate(paced(ours), paced(stock)),
    );
  }

  const latencies = {
    first: 'Store to first line',
    ...(process.getuid?.() === 0 && { dropped: 'Store to first line, as another user' }),
  };
  for (const [command, measure] of Object.entries(latencies)) {
    const latency = (agent: Contender) => () => storeToFirstLineMs(host, agent, command);
    await add({ measure, unit: 'ms', peerName: 'stock', target: 2 }, () =>
      alternate(latency(ours), latency(stock), 61),
    );
  }

  const flood = (clients: number, lines: number) => () =>
    nsPerLine(ours, () => floodClients(host, clients, lines));
  for (const [larger, smaller, many, few] of [
    ['20M lines', '2M lines', 1, 1],
    ['20 clients', '2 clients', 20, 2],
    ['200 clients', '20 clients', 200, 20],
  ] as const) {
    await add({ measure: `CPU per line of yes, ${larger}`, unit: 'ns', peerName: smaller, target: 1.2 }, () =>
      alternate(flood(many, 2e7), flood(few, 2e6), 3),
    );
  }
  report('The agent', rows);
} finally {
  await host.stop();
}
