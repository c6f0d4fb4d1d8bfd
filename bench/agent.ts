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

const FETCH_EVERY_MS = 20;
const ROUNDS = 5;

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
    `paced ${user} ${process.execPath} ${folder}/paced.mjs $1 $2`,
    `first ${user} /bin/sh ${folder}/first.sh`,
    `dropped nobody /bin/sh ${folder}/first.sh`,
    `flood ${user} yes ${'x'.repeat(77)}`,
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
async function receive(
  host: PipeHost,
  { prefix }: Contender,
  bursts: number,
  lines: number,
): Promise<number> {
  const client = await connectPipeClient(host.host, prefix);
  await client.start('paced', `${bursts} ${lines}`);
  let delivered = 0;
  for (let quiet = 0; delivered < bursts * lines && (delivered === 0 || quiet < 25);) {
    await delay(FETCH_EVERY_MS);
    const count = await fetchCount(client, 'paced');
    if (count === 'ended') break;
    quiet = count > 0 ? 0 : quiet + 1;
    delivered += count;
  }
  client.close();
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

async function memoryRows(host: PipeHost, { pid }: Contender): Promise<Comparison[]> {
  const bare = await bareNodeMiB();
  const idle = memoryMiB(pid);
  const stalled: PipeClient[] = [];
  while (stalled.length < 16) stalled.push(await connectPipeClient(host.host));
  for (const client of stalled) await client.start('flood');
  await delay(3000);
  const peak = memoryMiB(pid, 'VmHWM');
  for (const client of stalled) client.close();
  const row = { unit: 'MiB', by: 'difference' } as const;
  return [
    { ...row, measure: 'Idle memory', ours: idle, peerName: 'bare Node', peer: bare, target: 15 },
    {
      ...row,
      measure: 'Peak, 16 stalled endless clients',
      ours: peak,
      peerName: 'idle',
      peer: idle,
      target: 25,
    },
  ];
}

const { host, ours, stock } = await startBoth();
try {
  const rows = await memoryRows(host, ours);
  const add = (
    measure: string,
    unit: string,
    peerName: string,
    [a, b]: [number, number],
    target?: number,
  ): void => {
    rows.push({ measure, unit, ours: a, peerName, peer: b, target });
  };
  for (const [bursts, lines] of [
    [1000, 800],
    [1000, 50],
  ] as const) {
    const paced = (agent: Contender) => () => nsPerLine(agent, () => receive(host, agent, bursts, lines));
    add(`CPU per line, ${lines} every 2 ms`, 'ns', 'stock', await alternate(paced(ours), paced(stock)), 0.5);
  }
  const latencies = {
    first: 'Store to first line',
    ...(process.getuid?.() === 0 && { dropped: 'The same, as another user' }),
  };
  for (const [command, measure] of Object.entries(latencies)) {
    const latency = (agent: Contender) => () => storeToFirstLineMs(host, agent, command);
    add(measure, 'ms', 'stock', await alternate(latency(ours), latency(stock), 61), 2);
  }
  const flood = (clients: number, lines: number) => () =>
    nsPerLine(ours, () => floodClients(host, clients, lines));
  add('CPU per line, 20M lines', 'ns', '2M lines', await alternate(flood(1, 2e7), flood(1, 2e6), 3), 1.2);
  add('CPU per line, 20 clients', 'ns', '2 clients', await alternate(flood(20, 2e7), flood(2, 2e6), 3), 1.2);
  add(
    'CPU per line, 200 clients',
    'ns',
    '20 clients',
    await alternate(flood(200, 2e7), flood(20, 2e6), 3),
    1.2,
  );
  report('The agent', rows);
} finally {
  await host.stop();
}
