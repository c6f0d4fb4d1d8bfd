import { chmodSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as mmv from '../../src/mmv/index.js';
import { isRoot, run, tempFolder } from '../support/programs.js';
import { fixture, useMmvHost } from './host.js';

const { counter, gauge, histogram, instanceDomain, openMmv, timer } = mmv;
const host = useMmvHost();
const hits = counter({ item: 1 });
const open = (metrics, options, name = 'app') => openMmv(name, { cluster: 7, metrics, ...options });
const many = (length, entry) => Object.fromEntries(Array.from({ length }, (_, index) => entry(index)));
const counters = (length) => many(length, (item) => [`m${item}`, counter({ item })]);
const labels = (length) => many(length, (index) => [`l${index}`, index]);
const over = (domain, item = 1) =>
  counter({ item, instances: instanceDomain({ serial: 1, names: ['a'], ...domain }) });

test.each([
  ['"mmv.my-app.hits" is not a metric name', () => open({ hits }, {}, 'my-app')],
  ['"mmv.app.cache-hits" is not a metric name', () => open({ 'cache-hits': hits })],
  ['"mmv.app.a..b" is not a metric name', () => open({ 'a..b': hits })],
  ['the file name ".app"', () => open({ hits }, { noPrefix: true }, '.app')],
  ['the file name "a/b"', () => open({ hits }, { noPrefix: true }, 'a/b')],
  ['is 256 bytes long', () => open({ ['m'.repeat(256)]: hits })],
  ['item 1 is used by "a" and "b"', () => open({ a: hits, b: hits })],
  [
    'item 3 is used by "a.bucket" and "b"',
    () => open({ a: histogram({ item: 1, buckets: [] }), b: gauge({ item: 3 }) }),
  ],
  ['from 0 to 1023, not 1024', () => open({ a: counter({ item: 1024 }) })],
  ['from 0 to 1023, not undefined', () => open({ a: counter({}) })],
  ['from 0 to 1021, not 1022', () => open({ a: histogram({ item: 1022, buckets: [] }) })],
  [
    '"a" cannot be both a metric and the start of "a.b.c"',
    () => open({ 'a.b.c': hits, a: gauge({ item: 2 }) }),
  ],
  ['two metrics are named "a.sum"', () => open({ 'a.sum': hits, a: histogram({ item: 2, buckets: [] }) })],
  ['the number of metrics must be a whole number from 1 to 1023, not 1024', () => open(counters(1024))],
  ['the number of metrics must be a whole number from 1 to 1023, not 0', () => open({})],
  ['unknown type "event"', () => gauge({ item: 1, type: 'event' })],
  ['unknown unit "furlong"', () => gauge({ item: 1, units: 'furlong' })],
  ['unknown semantics', () => open({ a: gauge({ item: 1, semantics: 'rate' }) })],
  ['the cluster must be a whole number from 1 to 4095, not 0', () => open({ hits }, { cluster: 0 })],
  ['the cluster must be a whole number from 1 to 4095, not 4096', () => open({ hits }, { cluster: 4096 })],
  ['the cluster of a file with instances', () => open({ a: over({}) }, { cluster: 2048 })],
  ['the help of metric "a" is 256 bytes', () => open({ a: counter({ item: 1, help: 'é'.repeat(128) }) })],
  ['256 labels', () => open({ hits }, { labels: labels(256) })],
  [
    'leLabels: false',
    () => open({ a: histogram({ item: 1, buckets: [1], instances: Object.keys(labels(128)) }) }),
  ],
  [
    '201 labels apply to "a"',
    () => open({ a: over({ instanceLabels: { a: { b: 1 } } }) }, { labels: labels(200) }),
  ],
  ['the label name "a-b"', () => open({ hits }, { labels: { 'a-b': 1 } })],
  ['the label "a" must be', () => open({ hits }, { labels: { a: NaN } })],
  ['is 244 bytes long', () => open({ hits }, { labels: { a: 'x'.repeat(236) } })],
  ['50001 values would stall pmcd', () => open({ a: over({ max: 50_001 }) })],
  ['1000000000000 values would stall pmcd', () => open({ a: over({ max: 1e12 }) })],
  ['the max of instance domain 1', () => open({ a: over({ names: ['a', 'b'], max: 1 }) })],
  ['from 1 to 1023, not 0', () => open({ a: over({ serial: 0 }) })],
  ['two instance domains have serial 1', () => open({ a: over({}), b: over({}, 2) })],
  ['"b" is not among the names', () => open({ a: over({ fallback: 'b' }) })],
  ['"c" is not among the names', () => open({ a: over({ instanceLabels: { c: {} } }) })],
  ['an empty list of instances', () => open({ a: counter({ item: 1, instances: [] }) })],
  ['must be a list of names', () => open({ a: counter({ item: 1, instances: 'web' }) })],
  ['has both by and instances', () => open({ a: counter({ item: 1, by: ['a'], instances: ['a'] }) })],
  ['must be a list of label names', () => open({ a: counter({ item: 1, by: 'route' }) })],
  ['must be a list of label names', () => open({ a: counter({ item: 1, by: [] }) })],
  ['the label name "a-b" of "a"', () => open({ a: counter({ item: 1, by: ['a-b'] }) })],
  ['is by "b" twice', () => open({ a: counter({ item: 1, by: ['b', 'b'] }) })],
  ['cannot be by "le"', () => histogram({ item: 1, buckets: [], by: ['le'] })],
  ['the max of "a" must be', () => open({ a: counter({ item: 1, by: ['b'], max: 0 }) })],
  ['50001 values would stall pmcd', () => open({ a: counter({ item: 1, by: ['b'], max: 50_000 }) })],
  ['for a list of names, use by', () => open({ a: counter({ item: 1, labels: ['route'] }) })],
  ['must be finite and rising', () => histogram({ item: 1, buckets: [1, 1] })],
  ['would read as no value', () => open({ a: gauge({ item: 1, type: 'i64' }) }, { sentinel: true })],
  ['cannot be in a shared file', () => open({ a: timer({ item: 1, live: true }) }, { shared: true })],
  ['belongs to the mmv agent', () => open({ reload: hits }, {}, 'control')],
])('refused, with nothing written: %s', (reason, declare) => {
  expect(declare).toThrow(reason);
  expect(readdirSync(host.folder)).toEqual([]);
});

describe('the agent exports what is just within the limits', () => {
  test('1,023 metrics, item 1023 and cluster 4095', async () => {
    open({ ...counters(1022), last: counter({ item: 1023 }) }, { cluster: 4095 });
    expect(await host.names()).toHaveLength(1023);
    expect(await host.pminfo('-mf', 'mmv.app.last')).toContain('PMID: 70.4095.1023\n    value 0');
  });

  test('255 labels, 200 of the longest on one value, and instances in cluster 2047', async () => {
    const longest = many(200, (index) => [`l${100 + index}`, 'x'.repeat(232)]);
    const hits = counter({ item: 1023, instances: ['a'], labels: longest });
    open({ hits, rest: counter({ item: 1, labels: labels(55) }) }, { cluster: 2047 });
    const printed = /"a"\] labels (.*)/.exec(await host.pminfo('-l', 'mmv.app.hits'));
    expect(JSON.parse(printed[1])).toMatchObject(longest);
    expect(await host.values('mmv.app.hits')).toEqual({ a: '0' });
  });

  test('50,000 values', async () => {
    open({ hits: over({ max: 50_000 }) });
    expect(await host.values('mmv.app.hits')).toEqual({ a: '0' });
  });
});

describe('beside another file', () => {
  test.each([
    ['cluster 7, item 1 is already "hits" in the file "app"', () => open({ hits }, {}, 'other')],
    [
      '"mmv.app.hits" clashes with "mmv.app.hits"',
      () => open({ 'app.hits': hits }, { cluster: 8, noPrefix: true }, 'x'),
    ],
    ['"mmv.app.hits.a" clashes with "mmv.app.hits"', () => open({ a: hits }, { cluster: 8 }, 'app.hits')],
    ['"mmv.app" clashes with "mmv.app.', () => open({ app: hits }, { cluster: 8, noPrefix: true }, 'x')],
    ['instance domain 1 already has the id', () => open({ a: over({ names: ['z'] }, 3) }, {}, 'other')],
  ])('refused: %s', (reason, declare) => {
    open({ hits, sizes: over({}, 2) }, { labels: { format: 3 } });
    expect(declare).toThrow(reason);
    expect(readdirSync(host.folder)).toEqual(['app']);
  });

  test('the cluster that the agent chose for a file is taken', async () => {
    mmv.mmv_stats_init('any', 0, 0, [['hits', 1, mmv.MMV_TYPE_U32, 0, 0, mmv.MMV_SEM_COUNTER]], []);
    expect(await host.pminfo('-m', 'mmv.any.hits')).toContain('70.1.1');
    expect(() => open({ hits }, { cluster: 1 })).toThrow(
      'cluster 1, item 1 is already "hits" in the file "any"',
    );
  });

  test('a cluster can be shared with other items, and other things in the folder do no harm', async () => {
    writeFileSync(join(host.folder, 'notes'), 'MMV\0 but no more');
    mkdirSync(join(host.folder, 'folder'));
    symlinkSync('nowhere', join(host.folder, 'link'));
    await run(['mkfifo', join(host.folder, 'fifo')]);
    open({ hits }).metrics.hits.add(1);
    open({ hits: counter({ item: 2 }) }, {}, 'other').metrics.hits.add(2);
    expect([await host.values('mmv.app.hits'), await host.values('mmv.other.hits')]).toEqual(['1', '2']);
  });
});

test('an unwritable folder says how to get access', async () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'mmv'));
  chmodSync(join(folder, 'mmv'), 0o555);
  // Without this capability, modes bind root too.
  const plainUser = isRoot ? ['setpriv', '--bounding-set=-dac_override'] : [];
  const env = { ...process.env, PCP_TMP_DIR: folder };
  const { stderr } = await run([...plainUser, process.execPath, fixture('shop.js')], { env });
  expect(stderr).toMatch(/cannot publish metrics in .*EACCES.*usermod -aG pcp/);
});

test('a missing folder says where it comes from', () => {
  expect(() => open({ hits }, { folder: join(tempFolder(), 'absent') })).toThrow("install PCP's mmv agent");
});
