import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { counter, gauge, histogram, instanceDomain, openMmv, text, timer } from '../../src/mmv/index.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { run } from '../support/programs.js';
import { fixture, startScript, useMmvHost } from './host.js';

const host = useMmvHost();
const open = (metrics, options) => openMmv('app', { cluster: 7, metrics, ...options });

test('a program publishes through the package name', async () => {
  expect(await run([process.execPath, fixture('shop.js')])).toMatchObject({ status: 0, stderr: '' });
  expect(await host.values('mmv.shop.orders')).toEqual({ web: '1', phone: '0' });
  expect(await host.pminfo('-mt', 'mmv.shop.orders')).toBe('mmv.shop.orders PMID: 70.321.1 [Orders taken]\n');
});

describe.each([false, true])('numbers, with shared: %s', (shared) => {
  test.each([
    ['i32', '32-bit int', -(2 ** 31), 5, '-2147483643'],
    ['u32', '32-bit unsigned int', 2 ** 32 - 1, -1n, '4294967294'],
    ['i64', '64-bit int', 3, -5, '-2'],
    ['i64', '64-bit int', -(2n ** 63n), 1, '-9223372036854775807'],
    ['u64', '64-bit unsigned int', 2 ** 32, -1, '4294967295'],
    ['u64', '64-bit unsigned int', 2n ** 64n - 2n, 1, '18446744073709551615'],
    ['float', 'float', 1.5, 0.25, '1.75'],
    ['double', 'double', -1e100, -1e100, '-2e+100'],
  ])('a gauge of type %s (%s) at %s, plus %s', async (type, described, value, amount, expected) => {
    const { level } = open({ level: gauge({ item: 0, type }) }, { shared }).metrics;
    level.set(value);
    level.add(amount);
    expect(await host.pminfo('-d', 'mmv.app.level')).toContain(`Data Type: ${described} `);
    expect(await host.values('mmv.app.level')).toBe(expected);
    expect(String(level.get())).toBe(expected);
  });

  test('a counter is exact past 2^32 and 2^53', async () => {
    const { bytes } = open({ bytes: counter({ item: 1 }) }, { shared }).metrics;
    bytes.add(2 ** 32 - 1);
    bytes.add();
    expect(await host.values('mmv.app.bytes')).toBe('4294967296');
    bytes.add(2 ** 53 - 2 ** 32);
    bytes.add();
    bytes.add(2n);
    expect(await host.values('mmv.app.bytes')).toBe('9007199254740995');
  });
});

test('a bad update is refused, and changes nothing', async () => {
  const { hits, cost, level, spent, size } = open({
    hits: counter({ item: 1 }),
    cost: counter({ item: 2, type: 'double' }),
    level: gauge({ item: 3, type: 'u32' }),
    spent: timer({ item: 4 }),
    size: histogram({ item: 5, buckets: [1] }),
  }).metrics;
  expect(() => hits.add(-1)).toThrow('a counter never falls');
  expect(() => hits.add(-1n)).toThrow('a counter never falls');
  expect(() => hits.add(0.5)).toThrow("declare type: 'double'");
  expect(() => hits.add('1')).toThrow('not a finite number');
  expect(() => cost.add(NaN)).toThrow('not a finite number');
  expect(() => level.set(2 ** 32)).toThrow('does not fit a gauge of type u32');
  expect(() => level.add(Infinity)).toThrow('not a finite number');
  expect(() => level.clear()).toThrow('sentinel: true');
  expect(() => spent.add(-1)).toThrow('cannot add -1 ms');
  expect(() => size.observe(NaN)).toThrow('cannot observe NaN');
  expect(new Set((await host.pminfo('-f', 'mmv.app')).match(/value .*/g))).toEqual(new Set(['value 0']));
});

test('units and semantics arrive', async () => {
  const printed = { nsec: 'nanosec', usec: 'microsec', msec: 'millisec', 'Kbyte/sec': 'Kbyte / sec' };
  const units = [
    ...'none count byte Kbyte Mbyte Gbyte Tbyte sec min hour'.split(' '),
    ...Object.keys(printed),
  ];
  open({
    ...Object.fromEntries(units.map((name, item) => [`unit${item}`, gauge({ item, units: name })])),
    hits: counter({ item: 100 }),
    limit: gauge({ item: 101, semantics: 'discrete' }),
    version: text({ item: 102, semantics: 'discrete' }),
    spent: timer({ item: 103 }),
  });
  const found = (await host.pminfo('-d', 'mmv.app')).matchAll(
    /mmv\.app\.(\w+)\n.*\n +Semantics: (\w+) +Units: (.*)/g,
  );
  expect(Object.fromEntries([...found].map(([, name, ...rest]) => [name, rest]))).toEqual({
    ...Object.fromEntries(units.map((name, item) => [`unit${item}`, ['instant', printed[name] ?? name]])),
    hits: ['counter', 'count'],
    limit: ['discrete', 'none'],
    version: ['discrete', 'none'],
    spent: ['counter', 'microsec'],
  });
});

test('help and labels arrive at every level', async () => {
  const instances = instanceDomain({
    serial: 3,
    names: ['web', 'phone'],
    help: 'Ways to order',
    labels: { kind: 'channel' },
    instanceLabels: { web: { online: true, note: null } },
  });
  const description = 'é'.repeat(127) + '.';
  const { path } = open(
    { orders: counter({ item: 1, help: 'Orders', description, labels: { tier: 2 }, instances }) },
    { labels: { team: 'the "shop"', region: 'Zürich' } },
  );
  expect(await host.pminfo('-tT', 'mmv.app.orders')).toContain(`[Orders]\nHelp:\n${description}`);
  const [web, phone] = (await host.pminfo('-l', 'mmv.app.orders'))
    .match(/(?<=\] labels ).*/g)
    .map((json) => JSON.parse(json));
  const common = { team: 'the "shop"', region: 'Zürich', tier: 2, kind: 'channel' };
  expect(web).toMatchObject({ ...common, online: true, note: null });
  expect(phone).toMatchObject(common);
  expect(phone).not.toHaveProperty('online');
  // This agent does not serve an instance domain's help.
  const dump = await run([join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/mmvdump'), path]);
  expect(dump).toMatchObject({ status: 0, stdout: expect.stringContaining('shorttext=Ways to order') });
});

test.each([
  [1, 'm'.repeat(63), 'i'.repeat(63), undefined],
  [2, 'm'.repeat(64), 'i', undefined],
  [2, 'm', 'é'.repeat(32), undefined],
  [2, 'm'.repeat(200), 'i'.repeat(200), undefined],
  [2, 'm'.repeat(255), 'i'.repeat(255), undefined],
  [3, 'm', 'i', { a: 1 }],
])('format %i is the lowest that fits case %#', async (version, name, instance, labels) => {
  const { metrics, path } = open({ [name]: counter({ item: 1, instances: [instance] }) }, { labels });
  metrics[name].instance(instance).add(3);
  expect(await host.values(`mmv.app.${name}`)).toEqual({ [instance]: '3' });
  expect(new Int32Array(new Uint8Array(readFileSync(path)).buffer)[1]).toBe(version);
});

test('text keeps the whole characters that fit', async () => {
  const { state } = open({ state: text({ item: 1 }) }).metrics;
  const cases = [
    ['é'.repeat(200), 'é'.repeat(127)],
    ['x'.repeat(256), 'x'.repeat(255)],
    ['a\0b', 'a'],
    ['', ''],
  ];
  for (const [given, kept] of cases) {
    for (let turn = 0; turn < 40; turn++) state.set('y'.repeat(255));
    state.set(given);
    expect(await host.values('mmv.app.state')).toBe(`"${kept}"`);
    expect(state.get()).toBe(kept);
  }
});

test('a histogram counts each value in every bucket that holds it', async () => {
  const { wait } = open({ wait: histogram({ item: 1, units: 'sec', buckets: [0.5, 2] }) }).metrics;
  for (const value of [0, 0.5, 0.75, 9]) wait.observe(value);
  expect(await host.values('mmv.app.wait.bucket')).toEqual({ 0.5: '2', 2: '3', inf: '4' });
  expect(await host.values('mmv.app.wait.sum')).toBe('10.25');
  expect(await host.values('mmv.app.wait.count')).toBe('4');
  expect((await host.pminfo('-l', 'mmv.app.wait.bucket')).match(/(?<="le":")[^"]*/g)).toEqual([
    '0.5',
    '2',
    '+Inf',
  ]);
});

describe('timers', () => {
  function stepClock() {
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    return (ms) => (now += ms);
  }

  test.each([false, true])('overlapping intervals each count in full, with live: %s', async (live) => {
    const { spent } = open({ spent: timer({ item: 1, live }) }).metrics;
    const pass = stepClock();
    const first = spent.start();
    pass(10);
    const second = spent.start();
    pass(20);
    first.stop();
    first.stop();
    pass(40);
    second[Symbol.dispose]();
    for (let count = 0; count < 8; count++) spent.add(1 / 8000);
    expect(await host.values('mmv.app.spent')).toBe('90001');
  });

  test('time() covers a return, a throw and a promise of either outcome', async () => {
    const { spent } = open({ spent: timer({ item: 1 }) }).metrics;
    const pass = stepClock();
    const fail = (ms) => {
      throw new Error(`at ${pass(ms)}`);
    };
    expect(spent.time(() => pass(1))).toBe(1);
    expect(() => spent.time(() => fail(2))).toThrow('at 3');
    await expect(spent.time(() => Promise.resolve(4).then(pass))).resolves.toBe(7);
    await expect(spent.time(() => Promise.resolve(8).then(fail))).rejects.toThrow('at 15');
    expect(spent.get()).toBe(15_000n);
  });

  test('a live interval grows between fetches, until it stops', async () => {
    const { spent } = open({ spent: timer({ item: 1, live: true }) }).metrics;
    const read = async () => Number(await host.values('mmv.app.spent'));
    const began = performance.now();
    const running = spent.start();
    const [first, second] = [await read(), await read()];
    running.stop();
    const total = await read();
    expect([0 < first, first < second, second < total]).toEqual([true, true, true]);
    expect(total).toBeLessThan((performance.now() - began) * 1000);
    expect(await read()).toBe(total);
  });
});

describe('flags', () => {
  test('noPrefix leaves the file name out, and so allows a dash in it', async () => {
    openMmv('my-app', { cluster: 7, noPrefix: true, metrics: { 'web.hits': counter({ item: 1 }) } });
    expect(await host.names()).toEqual(['mmv.web.hits']);
  });

  test.each([
    ['i32', -1],
    ['u32', 2 ** 32 - 1],
    ['u64', 5],
  ])('with sentinel, a %s gauge can have no value', async (type, value) => {
    const { level } = open({ level: gauge({ item: 1, type }) }, { sentinel: true }).metrics;
    expect(await host.pminfo('-f', 'mmv.app.level')).toContain('No value(s) available');
    level.set(value);
    expect(await host.values('mmv.app.level')).toBe(String(value));
    level.clear();
    expect(level.get()).toBeUndefined();
    expect(await host.pminfo('-f', 'mmv.app.level')).toContain('No value(s) available');
    level.add(2);
    expect(await host.values('mmv.app.level')).toBe('2');
  });

  test('with sentinel, empty text has no value, a counter starts at 0 and a double counts from 0', async () => {
    const metrics = { state: text({ item: 1 }), hits: counter({ item: 2 }), load: gauge({ item: 3 }) };
    open(metrics, { sentinel: true }).metrics.load.add(0.5);
    expect(await host.pminfo('-f', 'mmv.app.state')).toContain('No value(s) available');
    expect([await host.values('mmv.app.hits'), await host.values('mmv.app.load')]).toEqual(['0', '0.5']);
  });

  test('with process, the metrics go when the process does, and free their ids', async () => {
    const { child, done } = await startScript(fixture('hot-loop.js'));
    expect(await host.names()).toContain('mmv.hot.total');
    child.kill('SIGKILL');
    await done;
    expect(await host.names()).toEqual([]);
    open({ hits: counter({ item: 1 }) });
    expect(await host.values('mmv.app.hits')).toBe('0');
  });
});

describe('the file', () => {
  test('is readable by all whatever the umask, and leaves no draft', () => {
    const umask = process.umask(0o077);
    onTestFinished(() => void process.umask(umask));
    expect(statSync(open({ hits: counter({ item: 1 }) }).path).mode & 0o777).toBe(0o644);
    expect(readdirSync(host.folder)).toEqual(['app']);
  });

  test("moves the folder's time past its own arrival, so that an agent that looked just before looks again", () => {
    const { path } = open({ hits: counter({ item: 1 }) });
    const [file, folder] = [path, host.folder].map((each) => statSync(each, { bigint: true }));
    expect(folder.mtimeNs).toBeGreaterThan(file.ctimeNs);
  });

  test('keeps its last values after close, when handles are harmless', async () => {
    const instances = instanceDomain({ serial: 1, names: ['a'], max: 2 });
    const app = open(
      { hits: counter({ item: 1, instances }), state: text({ item: 2 }), spent: timer({ item: 3 }) },
      { shared: true },
    );
    const hits = app.metrics.hits.instance('a');
    hits.add(5);
    const before = readFileSync(app.path);
    app.close();
    app.close();
    hits.add();
    app.metrics.hits.addInstance('b').add();
    app.metrics.state.set('late');
    app.metrics.spent.start().stop();
    expect(readFileSync(app.path)).toEqual(before);
    expect(readFileSync('/proc/self/maps', 'utf8')).not.toContain(`${app.path}\n`);
    expect(await host.values('mmv.app.hits')).toEqual({ a: '5' });
  });

  test('with process, goes when disposed, unless a successor has its name', async () => {
    const declare = () => open({ hits: counter({ item: 1 }) }, { process: true });
    const old = declare();
    expect(await host.values('mmv.app.hits')).toBe('0');
    const successor = declare();
    successor.metrics.hits.add(2);
    old.metrics.hits.add(9);
    old.close();
    expect(await host.values('mmv.app.hits')).toBe('2');
    successor[Symbol.dispose]();
    expect(existsSync(successor.path)).toBe(false);
    expect(await host.names()).toEqual([]);
  });
});
