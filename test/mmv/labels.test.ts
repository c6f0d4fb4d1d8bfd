import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { counter, gauge, histogram, openMmv, text, timer } from '../../src/mmv/index.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { run } from '../support/programs.js';
import { catchWarnings, closing, useMmvHost } from './host.js';

const host = useMmvHost();
const open = (metrics, options) => closing(openMmv('app', { cluster: 7, metrics, ...options }));
const hitsBy = (by, max) => open({ hits: counter({ item: 1, by, max }) }).metrics.hits;

const KINDS = [
  ['counter', counter, {}, (handle, n) => handle.add(n), '', String, 0n],
  ['double counter', counter, { type: 'double' }, (handle, n) => handle.add(n), '', String, 0],
  ['gauge', gauge, {}, (handle, n) => handle.add(n), '', String, undefined],
  ['text', text, {}, (handle, n) => handle.set(handle.get() + n), '', (n) => `"${n}"`, ''],
  ['timer', timer, {}, (handle, n) => handle.add(n), '', (n) => `${n}000`, 0n],
  ['live timer', timer, { live: true }, (handle, n) => handle.add(n), '', (n) => `${n}000`, 0n],
  ['histogram', histogram, { buckets: [1] }, (handle, n) => handle.observe(n), '.sum', String, undefined],
];

test.each(KINDS)('a %s has labels, overflows, and starts afresh in a freed place', async (...row) => {
  const [, kind, options, update, suffix, shown, nothing] = row;
  const { m } = open({ m: kind({ item: 1, by: ['method', 'status'], max: 2, ...options }) }).metrics;
  const read = () => host.values(`mmv.app.m${suffix}`);
  const first = m.labels({ method: 'GET', status: 200 });
  expect(m.labels({ status: '200', method: 'GET' })).toBe(first);
  update(first, 1);
  update(m.labels({ method: 'PUT', status: 200 }), 2);
  update(m.labels({ method: 'GET', status: 404 }), 3);
  expect(await read()).toEqual({ 'GET::200': shown(1), 'PUT::200': shown(2), overflow: shown(3) });

  const remove = (method, status) => m.remove({ method, status });
  expect([remove('GET', 200), remove('GET', 200)]).toEqual([true, false]);
  expect(first.get?.()).toBe(nothing);
  update(m.labels({ method: 'GET', status: 404 }), 4);
  expect(await read()).toEqual({ 'GET::404': shown(4), 'PUT::200': shown(2), overflow: shown(3) });

  remove('PUT', 200);
  update(first, 5);
  expect(await read()).toEqual({ 'GET::404': shown(4), 'GET::200': shown(5), overflow: shown(3) });
  expect(await host.labels(`mmv.app.m${suffix}`)).toEqual({
    'GET::404': { method: 'GET', status: '404' },
    'GET::200': { method: 'GET', status: '200' },
    overflow: { method: 'overflow', status: 'overflow' },
  });
});

test('with sentinel, a gauge in a freed place has no value until it is set', async () => {
  const { m } = open({ m: gauge({ item: 1, type: 'u32', by: ['a'], max: 1 }) }, { sentinel: true }).metrics;
  for (const a of [1, 2]) m.labels({ a }).set(a);
  m.remove({ a: 1 });
  expect(m.labels({ a: 3 }).get()).toBeUndefined();
  expect(await host.values('mmv.app.m')).toEqual({ overflow: '2' });
});

test('labels alone brings a removed instance back, at zero', async () => {
  const hits = hitsBy(['n']);
  hits.labels({ n: 1 }).add(5);
  hits.remove({ n: 1 });
  hits.labels({ n: 1 });
  expect(await host.values('mmv.app.hits')).toEqual({ 1: '0' });
});

test('max is 100 unless it is given', async () => {
  const hits = hitsBy(['n']);
  for (let n = 0; n < 150; n++) hits.labels({ n }).add();
  const values = await host.values('mmv.app.hits');
  expect([Object.keys(values).length, values[99], values.overflow]).toEqual([101, '1', '50']);
});

test('any text is a value, and arrives whole as a label', async () => {
  const hits = hitsBy(['v']);
  const names = {
    'GET /a': 'GET%20/a',
    'GET /b': 'GET%20/b',
    'a::b%': 'a%3A%3Ab%25',
    '': '%',
    overflow: '%6Fverflow',
    '\x1b[2J\n\0': '%1B[2J%0A%00',
    'é\\"%s': 'é\\"%25s',
    constructor: 'constructor',
    ['__proto__']: '__proto__',
  };
  for (const v of Object.keys(names)) hits.labels({ v }).add();
  expect(await host.labels('mmv.app.hits')).toEqual(
    Object.fromEntries(Object.entries(names).map(([v, name]) => [name, { v }])),
  );
});

test('a value that makes no name overflows, and one too long for a label has only its name', async () => {
  const hits = hitsBy(['v']);
  const long = 'x'.repeat(250);
  for (const v of ['x'.repeat(256), '\ud800', long, undefined, null, ['a'], ['a']]) hits.labels({ v }).add();
  expect(await host.values('mmv.app.hits')).toEqual({ overflow: '2', [long]: '1', '%': '2', a: '2' });
  expect((await host.labels('mmv.app.hits'))[long]).toEqual({});
});

test('a missing label throws, and an unknown one is a warning', () => {
  const warnings = catchWarnings();
  const hits = hitsBy(['route']);
  expect(() => hits.labels({})).toThrow('"hits" needs the label "route"');
  hits.labels({ route: '/', routes: 1 }).add();
  expect(warnings).toEqual([expect.stringMatching(/hits.labels\(\) .*"routes"; did you mean "route"/)]);
});

test("500 routes with prom-client's buckets, of which the first have labels", async () => {
  const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
  const { metrics, path } = open({
    wait: histogram({ item: 1, buckets, by: ['method', 'route'], max: 500 }),
  });
  const expected = {};
  for (let n = 0; n < 500; n++) {
    metrics.wait.labels({ method: 'GET', route: `/r${n}` }).observe(n / 40);
    for (const bound of buckets) expected[`GET::/r${n}::${bound}`] = n / 40 <= bound ? '1' : '0';
    expected[`GET::/r${n}::+Inf`] = '1';
  }
  expect(await host.values('mmv.app.wait.bucket')).toEqual(expected);

  // A series takes 2 labels, and 3 for each of its 12 buckets, so 6 fit in 255.
  const labelled = async () =>
    Object.entries(await host.labels('mmv.app.wait.bucket')).filter(([, { le }]) => le);
  const before = await labelled();
  expect(before).toHaveLength(6 * 12);
  expect(before.at(-1)).toEqual(['GET::/r5::+Inf', { method: 'GET', route: '/r5', le: '+Inf' }]);
  metrics.wait.remove({ method: 'GET', route: '/r0' });
  metrics.wait.labels({ method: 'PUT', route: '/' });
  const after = await labelled();
  expect(after).toHaveLength(6 * 12);
  expect(after.at(-1)).toEqual(['PUT::/::+Inf', { method: 'PUT', route: '/', le: '+Inf' }]);
  expect((await run([join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/mmvdump'), path])).status).toBe(0);
});

test('after any updates and removals, through kept handles too, pmcd has what a plain map has', async () => {
  const step = fc.tuple(fc.constantFrom('labels', 'kept', 'remove'), fc.nat(14));
  for (const steps of fc.sample(fc.array(step, { minLength: 200, maxLength: 400 }), 6)) {
    const { wait } = open({ wait: histogram({ item: 1, buckets: [1], by: ['n'], max: 4 }) }).metrics;
    const counts = new Map();
    const kept = new Map();
    for (const [action, n] of steps) {
      if (action === 'remove') {
        expect(wait.remove({ n })).toBe(counts.delete(n));
        continue;
      }
      const name = counts.has(n) || counts.size - counts.has('overflow') < 4 ? n : 'overflow';
      const handle = (action === 'kept' && kept.get(n)) || wait.labels({ n });
      if (name === n) kept.set(n, handle);
      handle.observe(2);
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    const buckets = [...counts].flatMap(([name, count]) => [
      [`${name}::1`, '0'],
      [`${name}::+Inf`, String(count)],
    ]);
    expect(await host.values('mmv.app.wait.bucket')).toEqual(Object.fromEntries(buckets));
  }
});

test('after close, labels and remove are harmless', async () => {
  const app = open({ hits: counter({ item: 1, by: ['n'], max: 2 }) });
  const { hits } = app.metrics;
  hits.labels({ n: 0 }).add();
  app.close();
  for (let n = 0; n < 20; n++) hits.labels({ n }).add();
  expect(hits.remove({ n: 0 })).toBe(false);
  expect(await host.values('mmv.app.hits')).toEqual({ 0: '1' });
});
