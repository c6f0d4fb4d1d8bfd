import { join } from 'node:path';
import { expect, test } from 'vitest';
import { counter, gauge, histogram, instanceDomain, openMmv, text } from '../../src/mmv/index.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { run } from '../support/programs.js';
import { useMmvHost } from './host.js';

const host = useMmvHost();
const open = (metrics) => openMmv('app', { cluster: 7, metrics });
const hitsOver = (domain) =>
  open({ hits: counter({ item: 1, help: 'Hits', instances: instanceDomain({ serial: 1, ...domain }) }) })
    .metrics.hits;

test.each(['declared', 'added'])('2,000 instances, %s', async (how) => {
  const names = Array.from({ length: 2000 }, (_, index) => `n${index}`);
  const hits = hitsOver(how === 'declared' ? { names } : { names: [], max: 2000 });
  names.forEach((name, index) => hits.addInstance(name).add(index));
  expect(await host.values('mmv.app.hits')).toEqual(
    Object.fromEntries(names.map((name, index) => [name, `${index}`])),
  );
});

test('a later instance keeps totals and handles, and joins every metric of its domain', async () => {
  const instances = instanceDomain({ serial: 1, names: ['web'], max: 3 });
  const { metrics, path } = open({
    orders: counter({ item: 1, instances }),
    state: text({ item: 2, instances }),
    wait: histogram({ item: 3, instances, buckets: [1] }),
  });
  const web = metrics.orders.instance('web');
  web.add(5);
  metrics.state.instance('web').set('open');
  expect(await host.values('mmv.app.orders')).toEqual({ web: '5' });

  const kiosk = `kiosk ${'é'.repeat(97)}`;
  metrics.orders.addInstance(kiosk).add(2);
  metrics.state.addInstance(kiosk).set('new');
  metrics.wait.addInstance(kiosk).observe(3);
  web.add();
  expect(metrics.orders.addInstance('web')).toBe(web);
  expect(await host.values('mmv.app.orders')).toEqual({ web: '6', [kiosk]: '2' });
  expect(await host.values('mmv.app.state')).toEqual({ web: '"open"', [kiosk]: '"new"' });
  expect(await host.values('mmv.app.wait.bucket')).toEqual({
    'web::1': '0',
    'web::inf': '0',
    'kiosk::1': '0',
    'kiosk::inf': '1',
  });
  expect(await host.pminfo('-l', 'mmv.app.wait.bucket')).toMatch(/"kiosk::inf"\] labels .*"le":"\+Inf"/);
  const dump = await run([join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/mmvdump'), path]);
  const id = (await host.ids('mmv.app.orders'))[kiosk];
  expect(dump).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`orders[${id} or "${kiosk}"] = 2`),
  });
});

test('a metric with no instances yet has help, and no values', async () => {
  hitsOver({ names: [], max: 1 });
  expect(await host.pminfo('-ft', 'mmv.app.hits')).toContain('[Hits]\nNo value(s) available');
});

const BAD_NAMES = [
  ['', 'is empty'],
  [' x', 'starts with a space'],
  ['x'.repeat(256), 'is 256 bytes long'],
  ['a\0b', 'contains a NUL'],
  ['\x1b[2J', '"\\x1b[2J" contains a control'],
  ['\ud800', 'broken character'],
  ['GET /b', 'is the same as "GET /a" to PCP'],
  [undefined, 'is not a string'],
];

test.each(BAD_NAMES)('the name %j is refused, at first or later', (name, reason) => {
  expect(() => hitsOver({ names: ['GET /a', name] })).toThrow(reason);
  expect(() => hitsOver({ names: ['GET /a'], max: 2 }).addInstance(name)).toThrow(reason);
});

test('the fallback takes bad names, and all past the max', async () => {
  const hits = hitsOver({ names: ['other', 'GET /a'], max: 3, fallback: 'other' });
  for (const name of [...BAD_NAMES.map(([bad]) => bad), 'last', 'late', 'late', 'last'])
    hits.addInstance(name).add();
  expect(await host.values('mmv.app.hits')).toEqual({
    other: String(BAD_NAMES.length + 2),
    'GET /a': '0',
    last: '2',
  });
});

test('without a fallback, an instance that is unknown or has no room throws', () => {
  const { level } = open({ level: gauge({ item: 1, instances: ['a'] }) }).metrics;
  expect(() => level.instance('b')).toThrow('the metric "level" has no instance "b"');
  expect(() => level.addInstance('b')).toThrow('give an instanceDomain a higher max');
});

test("a later name must leave room for its histogram's buckets", async () => {
  const instances = instanceDomain({ serial: 1, names: [], max: 2 });
  const { wait } = open({ wait: histogram({ item: 1, instances, buckets: [] }) }).metrics;
  expect(() => wait.addInstance('x'.repeat(251))).toThrow('too long to name its buckets');
  wait.addInstance('x'.repeat(250)).observe(1);
  expect(await host.values('mmv.app.wait.bucket')).toEqual({ [`${'x'.repeat(250)}::inf`]: '1' });
});

test('a removed instance leaves every metric of its domain, and a declared one stays', async () => {
  const instances = instanceDomain({ serial: 1, names: ['web'], max: 3 });
  const { orders, wait } = open({
    orders: counter({ item: 1, instances }),
    wait: histogram({ item: 2, instances, buckets: [] }),
  }).metrics;
  orders.addInstance('a').add(1);
  orders.addInstance('b').add(2);
  wait.addInstance('a').observe(1);
  expect([orders.removeInstance('a'), wait.removeInstance('a')]).toEqual([true, false]);
  expect(() => orders.removeInstance('web')).toThrow('only added ones can be removed');
  expect(() => wait.instance('a')).toThrow('has no instance "a"');
  wait.addInstance('c');
  expect(await host.values('mmv.app.orders')).toEqual({ web: '0', b: '2', c: '0' });
  expect(await host.values('mmv.app.wait.bucket')).toEqual({ 'web::inf': '0', 'b::inf': '0', 'c::inf': '0' });
});

test("a histogram's domain may have room for more buckets than the file has labels", async () => {
  const instances = instanceDomain({ serial: 1, names: [], max: 200 });
  const { wait } = open({ wait: histogram({ item: 1, instances, buckets: [1] }) }).metrics;
  for (let index = 0; index < 200; index++) wait.addInstance(`n${index}`);
  const labels = Object.values(await host.labels('mmv.app.wait.bucket'));
  expect([labels.length, labels.filter(({ le }) => le).length]).toEqual([400, 254]);
});
