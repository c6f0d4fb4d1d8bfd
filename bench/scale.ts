// The agent with many sources and with many series, each at one size and at ten times that.
// Arguments choose among its parts: followed, scheduled and series.
import { strictEqual } from 'node:assert';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient, type PipeClient } from '../scripts/pipe-client.js';
import { startPipeHost, type PipeHost } from '../scripts/pipe-host.js';
import { makeHostFolder } from '../scripts/private-pmcd.js';
import { cpuNs, familyCpuNs, median, memoryMiB, report, type Comparison } from './measure.js';

const SOURCES = 2000;
const SERIES = 100_000;
const TRICKLE_SECONDS = 20;
/** Long enough for V8 to finish tidying up after a burst of work. */
const SETTLE_MS = 15_000;
const FETCHES = 7;

const user = process.getuid?.() === 0 ? 'nobody' : userInfo().username;
const yamlOf = (commands: object): string => JSON.stringify({ commands });

function connectWhenUp(host: PipeHost): Promise<PipeClient> {
  return connectPipeClient(host.host).catch(() => delay(5).then(() => connectWhenUp(host)));
}

/** Fetches again and again until `name` has this value, and gives the time of the slowest fetch. */
async function slowestUntil(host: PipeHost, name: string, value: number): Promise<number> {
  const [probe, waiter] = [await connectWhenUp(host), await connectWhenUp(host)];
  let slowest = 0;
  const timed = async <Result>(fetch: Promise<Result>): Promise<Result> => {
    const start = performance.now();
    const result = await fetch;
    slowest = Math.max(slowest, performance.now() - start);
    return result;
  };
  for (let done = false; !done; await delay(10)) {
    await timed(probe.value('numclients'));
    done = (await timed(waiter.value(name).catch(() => undefined))) === value;
  }
  probe.close();
  waiter.close();
  return slowest;
}

interface SourcesCost {
  readonly loadCpuMs: number;
  readonly slowestMs: Record<'load' | 'reload' | 'restart', number>;
}

/** Each step ends when the last source has counted a line under it. */
async function manySources(kind: 'followed' | 'scheduled', count: number): Promise<SourcesCost> {
  const folder = makeHostFolder(true);
  mkdirSync(join(folder, 'logs'));
  const logs = Array.from({ length: count }, (_, index) => join(folder, 'logs', `${index}.log`));
  const addLine = (): void => logs.forEach((log) => appendFileSync(log, 'x\n', { mode: 0o644 }));
  const configuration = (metric: string, word: string): string => {
    const origin = (follow: string): object =>
      kind === 'followed' ? { follow, from: 'start' } : { run: ['echo', word], start: { every: '1h' } };
    const metrics = { [metric]: { type: 'count' } };
    return yamlOf(Object.fromEntries(logs.map((log, at) => [`s${at}`, { user, ...origin(log), metrics }])));
  };
  const last = (metric: string): string => `metrics.s${count - 1}.${metric}`;
  addLine();
  const host = await startPipeHost({ folder });
  try {
    const before = familyCpuNs(host.agentPid());
    host.writeConfig('a.yaml', configuration('first', 'a'));
    const load = await slowestUntil(host, last('first'), 1);
    const loadCpuMs = (familyCpuNs(host.agentPid()) - before) / 1e6;

    host.writeConfig('a.yaml', configuration('second', 'b'));
    let reload = kind === 'followed' ? await slowestUntil(host, last('second'), 0) : 0;
    addLine();
    reload = Math.max(reload, await slowestUntil(host, last('second'), 1));

    await host.halt();
    addLine();
    const [restart] = await Promise.all([slowestUntil(host, last('second'), 2), host.restart()]);
    return { loadCpuMs, slowestMs: { load, reload, restart } };
  } finally {
    await host.stop();
  }
}

async function sourceRows(kind: 'followed' | 'scheduled'): Promise<Comparison[]> {
  const [few, many] = [await manySources(kind, SOURCES / 10), await manySources(kind, SOURCES)];
  const peerName = `${SOURCES / 10} sources`;
  const fetchRow = (step: keyof SourcesCost['slowestMs']): Comparison => ({
    measure: `  Slowest fetch in a ${step}`,
    unit: 'ms',
    ours: many.slowestMs[step],
    peerName,
    peer: few.slowestMs[step],
    by: 'size',
    target: 250,
  });
  return [
    {
      measure: `CPU to load ${SOURCES} ${kind} sources`,
      unit: 'ms',
      ours: many.loadCpuMs,
      peerName,
      peer: few.loadCpuMs,
      target: 10,
    },
    ...(['load', 'reload', 'restart'] as const).map(fetchRow),
  ];
}

type SeriesCost = Record<'percent' | 'writtenKB' | 'firstFetchMs' | 'fetchMs' | 'fetchMiB', number>;

const bytesWritten = (pid: number): number =>
  Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1]);

async function fetchCosts(
  pid: number,
  client: PipeClient,
  count: number,
): Promise<Pick<SeriesCost, 'firstFetchMs' | 'fetchMs' | 'fetchMiB'>> {
  const pmids = await client.pmcd.lookup(['pipe.metrics.app.lines']);
  // This sets the peak back to what is resident now.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const resident = memoryMiB(pid);
  const times: number[] = [];
  for (let fetch = 0; fetch < FETCHES; fetch++) {
    const before = cpuNs(pid);
    strictEqual((await client.pmcd.fetch(pmids)).sets[0]?.values.length, count);
    await delay(1000);
    times.push((cpuNs(pid) - before) / 1e6);
  }
  return {
    firstFetchMs: times[0] ?? NaN,
    fetchMs: median(times),
    fetchMiB: memoryMiB(pid, 'VmHWM') - resident,
  };
}

async function manySeries(count: number): Promise<SeriesCost> {
  const folder = makeHostFolder(true);
  const follow = join(folder, 'app.txt');
  writeFileSync(follow, Array.from({ length: count }, (_, key) => `key=customer-${key}\n`).join(''), {
    mode: 0o644,
  });
  const metrics = { lines: { type: 'count', by: ['key'], max_series: count } };
  const host = await startPipeHost({
    folder,
    files: { 'a.yaml': yamlOf({ app: { user, follow, from: 'start', format: 'logfmt', metrics } }) },
  });
  const client = await connectPipeClient(host.host);
  const pid = host.agentPid();
  try {
    while ((await client.value('command.lines', 'app')) !== count) await delay(100);
    appendFileSync(follow, 'key=customer-0\n');
    await delay(SETTLE_MS);
    const [cpu, written] = [familyCpuNs(pid), bytesWritten(pid)];
    for (let second = 1; second <= TRICKLE_SECONDS; second++) {
      appendFileSync(follow, `key=customer-${second}\n`);
      await delay(1000);
    }
    const percent = (familyCpuNs(pid) - cpu) / (TRICKLE_SECONDS * 1e7);
    const writtenKB = (bytesWritten(pid) - written) / (TRICKLE_SECONDS * 1000);
    strictEqual(await client.value('command.lines', 'app'), count + 1 + TRICKLE_SECONDS);
    return { percent, writtenKB, ...(await fetchCosts(pid, client, count)) };
  } finally {
    client.close();
    await host.stop();
  }
}

async function seriesRows(): Promise<Comparison[]> {
  const [few, many] = await Promise.all([manySeries(SERIES / 10), manySeries(SERIES)]);
  const row = (key: keyof SeriesCost, measure: string, unit: string, target: number): Comparison => {
    return {
      measure,
      unit,
      ours: many[key],
      peerName: `${SERIES / 10} series`,
      peer: few[key],
      by: 'size',
      target,
    };
  };
  return [
    row('percent', `CPU of agent and worker, ${SERIES} series, a line a second`, '% of a core', 2),
    row('writtenKB', '  Written meanwhile', 'kB/s', 50),
    row('fetchMs', "The agent's CPU for a fetch of them all", 'ms', 100),
    row('firstFetchMs', '  For the first such fetch', 'ms', 100),
    row('fetchMiB', `  Its memory's growth over ${FETCHES} fetches`, 'MiB', 50),
  ];
}

const PARTS = {
  followed: () => sourceRows('followed'),
  scheduled: () => sourceRows('scheduled'),
  series: seriesRows,
};
const asked = process.argv.slice(2);
for (const [name, rows] of Object.entries(PARTS)) {
  if (asked.length === 0 || asked.includes(name)) report(`Scale: ${name}`, await rows());
}
