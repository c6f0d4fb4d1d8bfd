import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GCProfiler, getHeapStatistics } from 'node:v8';
import { Counter as PromCounter, Histogram as PromHistogram } from 'prom-client';
import {
  counter,
  gauge,
  histogram,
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
  execFileSync(program, args.map(String), { encoding: 'utf8', maxBuffer: Infinity });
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

type Labelled = Record<'counter' | 'overflow' | 'histogram', { ours: Cost; peer: Cost }>;

/** 500 routes take turns, and each update builds its labels, as a request's handler does. */
async function measureLabels(): Promise<Labelled> {
  const by = ['method', 'route'] as const;
  const routes = Array.from({ length: 500 }, (_, index) => `/route${index}`);
  const labelsOf = (turn: number): Record<'method' | 'route', string> => ({
    method: 'GET',
    route: routes[turn % 500]!,
  });
  const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
  const { calls, full, wait } = openMmv('labelled', {
    cluster: 7,
    folder,
    metrics: {
      calls: counter({ item: 0, by, max: 500 }),
      full: counter({ item: 1, by, max: 1 }),
      wait: histogram({ item: 2, by, max: 500, buckets }),
    },
  }).metrics;
  const peerCalls = new PromCounter({ name: 'calls', help: 'Calls', labelNames: by });
  const peerWait = new PromHistogram({ name: 'wait', help: 'Wait', labelNames: by, buckets });
  const peer = measure(SLOW_UPDATES, (updates) => {
    for (let turn = 0; turn < updates; turn++) peerCalls.inc(labelsOf(turn));
  });
  const results = {
    counter: {
      ours: measure(SLOW_UPDATES, (updates) => {
        for (let turn = 0; turn < updates; turn++) calls.labels(labelsOf(turn)).add();
      }),
      peer,
    },
    overflow: {
      ours: measure(SLOW_UPDATES, (updates) => {
        for (let turn = 0; turn < updates; turn++) full.labels(labelsOf(turn)).add();
      }),
      peer,
    },
    histogram: {
      ours: measure(SLOW_UPDATES, (updates) => {
        for (let turn = 0; turn < updates; turn++) wait.labels(labelsOf(turn)).observe(0.04);
      }),
      peer: measure(SLOW_UPDATES, (updates) => {
        for (let turn = 0; turn < updates; turn++) peerWait.observe(labelsOf(turn), 0.04);
      }),
    },
  };
  const each = (ROUNDS * SLOW_UPDATES) / 500;
  checkTotal('labelled', 'calls\\[\\d+ or "GET::/route499"\\]', each);
  checkTotal('labelled', 'full\\[\\d+ or "overflow"\\]', each * 499);
  checkTotal('labelled', 'wait.count\\[\\d+ or "GET::/route499"\\]', each);
  assert.equal((await peerCalls.get()).values.at(-1)?.value, each);
  assert.equal((await peerWait.get()).values.at(-1)?.value, each);
  return results;
}

const { handle, amount, shared } = measureHandles();
const { perlNames, instance } = measureByName();
const labelled = await measureLabels();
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
  time(
    'labels().add(), 500 routes',
    labelled.counter.ours,
    'prom-client inc(labels)',
    labelled.counter.peer.ns,
    1 / 3,
  ),
  time('The same, past max', labelled.overflow.ours, 'prom-client inc(labels)', labelled.overflow.peer.ns),
  time(
    'labels().observe(), 11 buckets',
    labelled.histogram.ours,
    'prom-client observe',
    labelled.histogram.peer.ns,
  ),
  heap('Heap: handle', handle),
  heap('Heap: any amount', amount),
  heap('Heap: shared handle', shared),
  heap('Heap: metric by name', perlNames),
  heap('Heap: instance by name', instance),
]);
