import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AggregatorRegistry, Counter, Gauge, Histogram, Registry, Summary } from 'prom-client';
import { expect, test } from 'vitest';
import { publishRegistry } from '../../src/mmv/index.js';
import { PMCD_AGENT } from '../client/pmcd-agent.js';
import { startPmlogger } from '../support/consumers.js';
import { run, tempFolder } from '../support/programs.js';
import { catchWarnings, closing, fixture, useMmvHost } from './host.js';

const host = useMmvHost(PMCD_AGENT);
const read = (metric) => host.values(`mmv.web.${metric}`);

function service(registry = new Registry()) {
  return {
    registry,
    make: (Kind, name, options) =>
      new Kind({ name, help: `About ${name}`, registers: [registry], ...options }),
    publish: async (options) =>
      closing(await publishRegistry(registry, { name: 'web', cluster: 8, interval: 20, ...options })),
  };
}

test("one line publishes Node's runtime metrics, and lets the program end", async () => {
  expect(await run([process.execPath, fixture('prom-client.js')])).toMatchObject({ status: 0, stderr: '' });
  expect(Number(await read('process_resident_memory_bytes'))).toBeGreaterThan(1e7);
  expect(Number((await read('nodejs_heap_space_size_used_bytes')).old)).toBeGreaterThan(1e5);
  expect(Object.values(await host.labels('mmv.web.nodejs_version_info'))).toMatchObject([
    { version: process.version },
  ]);
  expect(await host.names()).toContain('mmv.web.nodejs_gc_duration_seconds_bucket');
});

test('each kind arrives with its values, labels, help, units and semantics', async () => {
  const { registry, make, publish } = service();
  registry.setDefaultLabels({ app: 'shop' });
  const jobs = make(Counter, 'jobs_total', { labelNames: ['queue', 'result'] });
  jobs.inc({ result: 'ok', queue: 'a b' }, 1.5);
  jobs.inc({ queue: 'c' });
  make(Gauge, 'job:heap_bytes', { help: 'é'.repeat(200) }).set(-7);
  make(Histogram, 'wait_seconds', { labelNames: ['route'], buckets: [1] }).observe({ route: '/' }, 2);
  make(Summary, 'size', { percentiles: [0.5] }).observe(3);
  await publish();

  const found = (await host.pminfo('-d', 'mmv.web')).matchAll(
    /web\.(\w+)\n.*\n +Semantics: (\w+) +Units: (.*)/g,
  );
  const described = await Promise.all(
    [...found].map(async ([, name, ...rest]) => [name, [...rest, await read(name)]]),
  );
  expect(Object.fromEntries(described)).toEqual({
    jobs_total: ['counter', 'count', { 'a%20b::ok': '1.5', 'c::': '1' }],
    job_heap_bytes: ['instant', 'byte', '-7'],
    wait_seconds_bucket: ['counter', 'count', { '/::1': '0', '/::+Inf': '1' }],
    wait_seconds_sum: ['counter', 'sec', { '/': '2' }],
    wait_seconds_count: ['counter', 'count', { '/': '1' }],
    size: ['instant', 'none', { 0.5: '3' }],
    size_sum: ['counter', 'none', '3'],
    size_count: ['counter', 'count', '1'],
  });
  expect((await host.labels('mmv.web.wait_seconds_bucket'))['/::+Inf']).toEqual({
    app: 'shop',
    route: '/',
    le: '+Inf',
  });
  expect(await host.pminfo('-t', 'mmv.web.jobs_total')).toContain('[About jobs_total]');
});

test('later metrics, labels, values and removals are picked up, and only a new shape makes a new file', async () => {
  const { make, publish } = service();
  const { path, close } = await publish({ process: true });
  const jobs = make(Counter, 'jobs_total', { labelNames: ['queue'] });
  await expect.poll(() => host.pminfo('-f', 'mmv.web.jobs_total')).toContain('No value(s) available');
  jobs.inc({ queue: 'a' });
  await expect.poll(() => read('jobs_total')).toEqual({ a: '1' });
  const { birthtimeMs, ino } = statSync(path);
  jobs.inc({ queue: 'a' });
  await expect.poll(() => read('jobs_total')).toEqual({ a: '2' });
  expect(statSync(path)).toMatchObject({ birthtimeMs, ino });
  jobs.remove({ queue: 'a' });
  jobs.inc({ queue: 'b' }, 5);
  await expect.poll(() => read('jobs_total')).toEqual({ b: '5' });
  rmSync(path);
  await expect.poll(() => read('jobs_total')).toEqual({ b: '5' });
  close();
  expect(await host.names()).toEqual([]);
});

test('through a deploy that registers in another order, pmlogger keeps every name and value together', async () => {
  const warnings = catchWarnings();
  async function deploy(metrics) {
    const { make, publish } = service();
    for (const [name, amounts] of Object.entries(metrics)) {
      const metric = make(Gauge, name, { labelNames: ['key'] });
      for (const [key, amount] of Object.entries(amounts)) metric.set({ key }, amount);
    }
    await publish();
    return make;
  }
  const archive = join(tempFolder(), 'web');
  const recorded = async () => {
    const { stdout } = await run(['pmdumplog', archive]);
    const found = [...stdout.matchAll(/\(mmv\.web\.(\w+)\):((?:\s+inst .*)+)/g)].flatMap(([, name, values]) =>
      [...values.matchAll(/ or (.*)\] value (\d+)/g)].map(
        ([, key, value]) => `${name}.${JSON.parse(key)}=${value}`,
      ),
    );
    return [...new Set(found)].sort().join(' ');
  };
  const makeInOld = await deploy({ x: { A: 1, B: 2 }, y: { A: 3, C: 4 } });
  startPmlogger(host.pmcd, 'log mandatory on default { mmv.web }\n', archive);
  await expect.poll(recorded).toBe('x.A=1 x.B=2 y.A=3 y.C=4');
  await deploy({ z: { E: 9 }, y: { D: 5, A: 6 }, x: { B: 7, A: 8 } });
  // The old process is still running, and must not take the name back.
  makeInOld(Gauge, 'late');
  await expect.poll(() => warnings).toEqual([expect.stringContaining('another process has taken this name')]);
  await expect.poll(recorded).toBe('x.A=1 x.A=8 x.B=2 x.B=7 y.A=3 y.A=6 y.C=4 y.D=5 z.E=9');
});

test('the name is taken back from a process that has ended', async () => {
  catchWarnings();
  const { make, publish } = service();
  make(Gauge, 'level').set(4);
  await publish();
  expect((await run([process.execPath, fixture('prom-client.js')])).status).toBe(0);
  await expect.poll(host.names).toEqual(['mmv.web.level']);
});

test('a metric that changes its kind gets another item', async () => {
  const pmids = [];
  for (const Kind of [Gauge, Counter, Gauge]) {
    const { make, publish } = service();
    make(Kind, 'jobs');
    (await publish()).close();
    pmids.push(/PMID: (.*)/.exec(await host.pminfo('-m', 'mmv.web.jobs'))[1]);
  }
  expect(pmids).toEqual(['70.8.0', '70.8.1', '70.8.0']);
});

test('500 routes fit, and a series that has labels keeps them', async () => {
  const { make, publish } = service();
  const wait = make(Histogram, 'wait_seconds', { labelNames: ['route'] });
  for (let n = 0; n < 500; n++) wait.observe({ route: `/r${n}` }, 1);
  await publish({ interval: 200 });
  expect(Object.keys(await read('wait_seconds_bucket'))).toHaveLength(6000);
  const before = await host.labels('mmv.web.wait_seconds_count');
  expect([before['/r8'], before['/r9']]).toEqual([{ route: '/r8' }, {}]);
  const jobs = make(Counter, 'jobs_total', { labelNames: ['n'] });
  for (let n = 0; n < 100; n++) jobs.inc({ n });
  await expect.poll(() => read('jobs_total')).toMatchObject({ 99: '1' });
  expect(await host.labels('mmv.web.wait_seconds_count')).toEqual(before);
});

test('what a file cannot hold is left out with a warning, and the rest is published', async () => {
  const warnings = catchWarnings();
  const { make, publish } = service();
  const wild = make(Gauge, 'wild', { labelNames: ['id'] });
  for (let id = 0; id < 50_000; id++) wild.set({ id }, 1);
  const paths = make(Gauge, 'paths', { labelNames: ['_path'] });
  for (const _path of ['x'.repeat(300), '/']) paths.set({ _path }, 2);
  make(Gauge, 'a_b').set(3);
  make(Gauge, 'a:b').set(4);
  await publish({ interval: 60_000 });
  expect(await host.names()).toHaveLength(2);
  expect([await read('paths'), await read('a_b')]).toEqual([{ '/': '2' }, '3']);
  expect(warnings).toEqual([
    expect.stringContaining('"a:b" is left out: another metric is named "a_b"'),
    expect.stringContaining('a series of "paths" is left out'),
    expect.stringContaining('"wild" is left out: a file holds at most 50000 values'),
  ]);
});

test('a collector that fails rejects at first, and is later one warning', async () => {
  const warnings = catchWarnings();
  const { make, publish } = service();
  let level;
  let calls = 0;
  make(Gauge, 'level', {
    async collect() {
      calls++;
      if (level === undefined) throw new Error('no database');
      this.set(level);
    },
  });
  await expect(publish()).rejects.toThrow('no database');
  level = 1;
  await publish();
  [level, calls] = [undefined, 0];
  await expect.poll(() => calls).toBeGreaterThan(2);
  expect([await read('level'), warnings]).toEqual(['1', [expect.stringContaining('no database')]]);
  level = 2;
  await expect.poll(() => read('level')).toBe('2');
});

test("an OpenMetrics registry's counter keeps its name through a scrape", async () => {
  const { registry, make, publish } = service(new Registry(Registry.OPENMETRICS_CONTENT_TYPE));
  const jobs = make(Counter, 'jobs_total');
  await publish();
  await registry.metrics();
  jobs.inc();
  await expect.poll(() => read('jobs_total')).toBe('1');
});

test('an aggregated registry, whose metrics do not name their labels', async () => {
  const { registry, make } = service();
  make(Histogram, 'wait', { labelNames: ['route'], buckets: [] }).observe({ route: '/' }, 1);
  const metrics = await registry.getMetricsAsJSON();
  await service(AggregatorRegistry.aggregate([metrics, metrics])).publish();
  expect(await read('wait_bucket')).toEqual({ '/::+Inf': '2' });
});

test.each([
  ["one of prom-client's registries", {}, {}],
  ['needs a name', new Registry(), { name: undefined }],
  ['"mmv.my-web" is not a metric name', new Registry(), { name: 'my-web' }],
  ['from 1 to 2047, not 2048', new Registry(), { cluster: 2048 }],
  ['the interval', new Registry(), { interval: '1s' }],
])('refused: %s', async (reason, registry, options) => {
  await expect(service(registry).publish(options)).rejects.toThrow(reason);
});
