import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GCProfiler, getHeapStatistics } from 'node:v8';
import { Counter as PromCounter } from 'prom-client';
import {
  counter,
  gauge,
  MMV_SEM_COUNTER,
  MMV_TYPE_U64,
  mmv_stats_inc,
  mmv_stats_init,
  openMmv,
} from '../src/mmv/index.js';
import { pcpSetting } from '../src/os/pcp-conf.js';
import { median, report, type Comparison } from './measure.js';

const ROUNDS = 5;
const FAST_UPDATES = 20_000_000;
const SLOW_UPDATES = 1_000_000;
const NAMES = Array.from({ length: 100 }, (_, item) => `metric${item}`);

const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
process.once('exit', () => rmSync(folder, { recursive: true }));

interface Cost {
  readonly ns: number;
  readonly bytes: number;
}

const output = (program: string, ...args: (string | number)[]): string =>
  execFileSync(program, args.map(String), { encoding: 'utf8' });
const peerSource = (name: string): string => fileURLToPath(new URL(`peers/${name}`, import.meta.url));

/** PCP's own reader confirms that every update reached the file. */
function checkTotal(file: string, metric: string, expected: number): void {
  const dump = output(join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/mmvdump'), join(folder, file));
  assert.equal(
    new RegExp(`\\] ${metric} = (\\d+)`).exec(dump)?.[1],
    String(expected),
    `${metric} in ${file}`,
  );
}

/** The median over rounds of a loop's CPU time and heap allocation, for each update. */
function measure(updates: number, loop: (updates: number) => void): Cost {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const collections = new GCProfiler();
    collections.start();
    const heapBefore = getHeapStatistics().used_heap_size;
    const cpuBefore = process.cpuUsage();
    loop(updates);
    const { user, system } = process.cpuUsage(cpuBefore);
    const grown = getHeapStatistics().used_heap_size - heapBefore;
    const freed = collections
      .stop()
      .statistics.map(
        ({ beforeGC, afterGC }) => beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize,
      );
    return { ns: (user + system) * 1000, bytes: freed.reduce((sum, bytes) => sum + bytes, grown) };
  });
  return {
    ns: median(rounds.map(({ ns }) => ns)) / updates,
    bytes: median(rounds.map(({ bytes }) => bytes)) / updates,
  };
}

function measureC(): { handle: number; name: number } {
  const program = join(folder, '.peer');
  output('cc', '-O2', '-o', program, peerSource('mmv.c'), '-lpcp_mmv', '-lpcp');
  const named = SLOW_UPDATES / 5;
  const rounds = Array.from({ length: ROUNDS }, () =>
    output(program, join(folder, 'c'), FAST_UPDATES, named).split(' '),
  );
  checkTotal('c', 'metric0', FAST_UPDATES);
  checkTotal('c', 'metric99', named);
  return {
    handle: median(rounds.map(([ns]) => Number(ns))),
    name: median(rounds.map(([, ns]) => Number(ns))),
  };
}

function measurePerl(): number {
  const rounds = Array.from({ length: ROUNDS }, () =>
    output('perl', peerSource('mmv.pl'), join(folder, 'perl'), SLOW_UPDATES),
  );
  checkTotal('perl', 'metric0', SLOW_UPDATES);
  return median(rounds.map(Number));
}

async function measurePromClient(): Promise<{ labelled: Cost; child: Cost }> {
  const orders = new PromCounter({ name: 'orders', help: 'Orders', labelNames: ['channel'] });
  const web = orders.labels('web');
  const labelled = measure(SLOW_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) orders.inc({ channel: 'web' });
  });
  const child = measure(SLOW_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) web.inc();
  });
  assert.equal((await orders.get()).values[0]?.value, 2 * ROUNDS * SLOW_UPDATES);
  return { labelled, child };
}

function measureHandles(): Record<'handle' | 'amount' | 'shared', Cost> {
  const metrics = {
    hits: counter({ item: 0 }),
    sent: counter({ item: 1 }),
    cost: counter({ item: 2, type: 'double' }),
    load: gauge({ item: 3 }),
  };
  const { hits, sent, cost, load } = openMmv('plain', { cluster: 3, folder, metrics }).metrics;
  const sharedHits = openMmv('shared', { cluster: 4, folder, metrics, shared: true }).metrics.hits;
  // A real program has several kinds of metric, and the compiler must allow for them all.
  for (let turn = 0; turn < 10_000; turn++) [cost, load].forEach((other) => other.add(0.5));
  const handle = measure(FAST_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) hits.add();
  });
  const amount = measure(FAST_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) sent.add(1000 + (turn & 1));
  });
  const shared = measure(FAST_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) sharedHits.add();
  });
  checkTotal('plain', 'hits', ROUNDS * FAST_UPDATES);
  checkTotal('plain', 'sent', ROUNDS * FAST_UPDATES * 1000.5);
  checkTotal('shared', 'hits', ROUNDS * FAST_UPDATES);
  return { handle, amount, shared };
}

/** Two names take turns, so that the lookup cannot be lifted out of the loop. */
function measureByName(): { perlNames: Cost; instance: Cost } {
  const last = NAMES.slice(-2);
  const metrics = NAMES.map((name, item) => [name, item, MMV_TYPE_U64, 0, 0, MMV_SEM_COUNTER] as const);
  const handle = mmv_stats_init(join(folder, 'named'), 5, 0, metrics);
  const perlNames = measure(SLOW_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) mmv_stats_inc(handle, last[turn & 1]!, '');
  });
  checkTotal('named', 'metric99', (ROUNDS * SLOW_UPDATES) / 2);

  const { hits } = openMmv('family', {
    cluster: 6,
    folder,
    metrics: { hits: counter({ item: 0, instances: NAMES }) },
  }).metrics;
  const instance = measure(SLOW_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) hits.instance(last[turn & 1]!).add();
  });
  checkTotal('family', 'hits\\[99 or "metric99"\\]', (ROUNDS * SLOW_UPDATES) / 2);
  return { perlNames, instance };
}

const { handle, amount, shared } = measureHandles();
const { perlNames, instance } = measureByName();
const c = measureC();
const prom = await measurePromClient();

const time = (
  measure: string,
  { ns }: Cost,
  peerName: string,
  peer: number,
  target?: number,
): Comparison => ({ measure, unit: 'ns', ours: ns, peerName, peer, target });
// The measuring itself allocates a little, which comes to less than this.
const heap = (measure: string, { bytes }: Cost): Comparison => ({
  measure,
  unit: 'B',
  ours: bytes,
  peerName: 'C',
  peer: 0,
  by: 'difference',
  target: 0.01,
});

report('MMV: CPU time and heap for one update', [
  time('Handle', handle, 'C mmv_inc', c.handle, 0.5),
  time('Handle', handle, 'Perl mmv_inc_value', measurePerl(), 0.1),
  time('Handle', handle, 'prom-client inc(labels)', prom.labelled.ns, 0.1),
  time('Handle', handle, 'prom-client child inc', prom.child.ns),
  time('Handle, any amount', amount, 'C mmv_inc', c.handle),
  time('Shared handle', shared, 'C mmv_inc (not atomic)', c.handle),
  time('Last of 100 metrics by name', perlNames, 'C mmv_stats_inc', c.name, 0.2),
  time('Last of 100 instances by name', instance, 'C mmv_stats_inc', c.name, 0.2),
  heap('Heap: handle', handle),
  heap('Heap: any amount', amount),
  heap('Heap: shared handle', shared),
  heap('Heap: metric by name', perlNames),
  heap('Heap: instance by name', instance),
]);
