import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { T0, pmvalColumn, tool } from '../../archive/read-back.js';
import { SAMPLES } from '../../extract/samples.js';
import { SHARED_DATA, hasSharedData, pcpPipe } from '../../support/programs.js';
import { COUNT, imported, logAt, prepare } from './support.js';

const sharedLog = (name) => readFileSync(join(SHARED_DATA, SAMPLES[name].file), 'utf8');
const knownValues = (name) =>
  Object.fromEntries(
    Object.entries(SAMPLES[name].values).map(([key, value]) => [key.replace(/ (.*)/, '[$1]'), value]),
  );
const totals = (samples) =>
  samples.map((sample) => (sample === 'mark' ? sample : `${sample[0]}:${sample[1].n}`));

test.skipIf(!hasSharedData)(
  'the Apache sample ends on its totals, with 12 marks and each line in its interval',
  async () => {
    const log = sharedLog('apache');
    const { samples, stdout } = await imported(
      { ...SAMPLES.apache.rules, time: { field: 'time', format: 'clf' } },
      [log],
    );
    expect(samples.at(-1)[1]).toEqual(knownValues('apache'));
    expect(samples.filter((sample) => sample === 'mark')).toHaveLength(12);
    expect(stdout).toBe(
      'Wrote out: 91 samples and 12 marks, from 2015-05-17T10:05:00Z to 2015-05-17T22:06:00Z\n' +
        '1500 lines, 0 unmatched, 56 skipped\n',
    );
    const times = [...log.matchAll(/\[17\/May\/2015:(\S+)/g)].map(([, clock]) =>
      Date.parse(`2015-05-17T${clock}Z`),
    );
    for (const [seconds, values] of samples.filter((sample) => sample !== 'mark')) {
      const requests = Object.keys(values).filter((key) => key.startsWith('requests'));
      const before = times.filter((ms) => ms < (T0 + seconds) * 1000);
      expect(requests.reduce((sum, key) => sum + values[key], 0)).toBe(before.length);
    }
  },
);

test.skipIf(!hasSharedData)('the rsyncd sample imports with a time pattern', async () => {
  const time = { field: 'time', format: 'yyyy/MM/dd HH:mm:ss' };
  const rules = { ...SAMPLES.rsyncd.rules, match: '^(?<time>\\S+ \\S+)', time };
  const { samples, stdout } = await imported(rules, [sharedLog('rsyncd')], '--timezone', 'Australia/Sydney');
  // Some of the daemon's processes logged in another zone, eight hours ahead.
  expect(stdout).toMatch(/102 lines came too far out of order.*\n.*up to 8h behind/);
  expect(T0 + samples[0][0]).toBe(Date.parse('2011-02-22T21:50:30+11:00') / 1000);
  expect(samples.at(-1)[1]).toEqual(knownValues('rsyncd'));
});

test('samples fall on each multiple of the interval, from the one before the first line', async () => {
  const { samples, base } = await imported(COUNT, [logAt(3, 9, 10, 35)]);
  expect(totals(samples)).toEqual(['0:0', '10:2', '20:3', '30:3', '40:4']);
  expect(await pmvalColumn('-a', base, '-t', '10', 'pipe.metrics.web.n')).toEqual([0.2, 0.1, 0, 0.1]);
});

test('only a silence longer than --gap gets a mark', async () => {
  const { samples } = await imported(COUNT, [logAt(0, 10, 21, 95)], '--gap', '10s');
  expect(totals(samples)).toEqual(['0:0', '10:1', '20:2', 'mark', '20:2', '30:3', 'mark', '90:3', '100:4']);
});

test('an interval longer than the default gap needs no --gap', async () => {
  const { samples } = await imported(COUNT, [logAt(0, 3700)], '--interval', '1h');
  expect(totals(samples)).toEqual(['-800:0', '2800:1', '6400:2']);
});

test("gauges and the log's own counters do not cross a gap", async () => {
  const metrics = {
    n: { type: 'count' },
    level: { type: 'gauge', value: 'v' },
    total: { type: 'counter', value: 'v', by: ['k'], series: [{ k: 'a' }] },
  };
  const { samples } = await imported({ ...COUNT, metrics }, [logAt('0 v=5 k=a', '4000 v=900 k=a')]);
  expect(samples).toEqual([
    [0, { n: 0 }],
    [10, { n: 1, level: 5, 'total[a]': 5 }],
    'mark',
    [4000, { n: 1 }],
    [4010, { n: 2, level: 900, 'total[a]': 900 }],
  ]);
});

test("a new series starts from zero, and expires by the log's clock", async () => {
  const metrics = { n: { type: 'count', by: ['k'], expire: '15s' } };
  const { samples } = await imported({ ...COUNT, metrics }, [logAt('1 k=a', '12 k=b', '25 k=b')]);
  expect(samples).toEqual([
    [0, { 'n[a]': 0 }],
    [10, { 'n[a]': 1, 'n[b]': 0 }],
    [20, { 'n[b]': 1 }],
    [30, { 'n[b]': 2 }],
  ]);
});

test('a series expires by the time of its own last line, not by the end of that interval', async () => {
  const metrics = { n: { type: 'count', by: ['k'], expire: '15s' } };
  const { samples } = await imported({ ...COUNT, metrics }, [logAt('1 k=a', '9 k=b', '12 k=c')]);
  expect(samples.at(-1)).toEqual([20, { 'n[b]': 1, 'n[c]': 1 }]);
});

test('series expire and overflow alike, whether lines are applied in batches or moment by moment', async () => {
  const metrics = {
    n: { type: 'count', by: ['k'], expire: '7s', max_series: 4 },
    slow: { type: 'count', by: ['k'], expire: '25s', max_series: 9 },
    last: { type: 'gauge', value: 'v', by: ['k'], expire: '13s', max_series: 5 },
  };
  let second = 0;
  const steps = fc.sample(fc.tuple(fc.nat(2), fc.nat(11)), 3000);
  const log = logAt(...steps.map(([step, key], at) => `${(second += step)} k=k${key} v=${at}`));
  // Totals that return start from zero, which pmlogcheck calls a wrap, so the dumps are compared.
  const names = Object.keys(metrics).map((name) => `pipe.metrics.web.${name}`);
  const dumpWith = async (more) => {
    const { cwd, args, base } = prepare({ ...COUNT, metrics: { ...metrics, ...more } }, [log]);
    expect(await pcpPipe(args, { cwd })).toMatchObject({ status: 0, stderr: '' });
    return (await tool('pmdumplog', base, ...names)).replace(/ \d+ metrics?$/gm, '');
  };
  const batched = await dumpWith({});
  // A window makes the import go moment by moment.
  expect(batched).toBe(await dumpWith({ keys: { type: 'distinct', value: 'k', window: '1m' } }));
  expect(batched.match(/overflow/g).length).toBeGreaterThan(100);
});

test("metrics have the agent's names, help, units and labels", async () => {
  const metrics = {
    took: { type: 'histogram', help: 'Latency', value: 'v', unit: 'sec', buckets: [1], by: ['k'] },
  };
  const { base, samples } = await imported(
    { ...COUNT, metrics },
    [logAt('0 v=2 k="é x"')],
    '--hostname',
    'web7',
  );
  expect(samples.at(-1)[1]).toEqual({
    'took.bucket[é%20x::1]': 0,
    'took.bucket[é%20x::+Inf]': 1,
    'took.sum[é%20x]': 2,
    'took.count[é%20x]': 1,
  });
  expect(await tool('pminfo', '-a', base, '-dlt', 'pipe.metrics.web.took.sum')).toMatch(
    /\[Latency \(sum\)\].*Semantics: counter +Units: sec.*"k":"é x"/s,
  );
  expect(await tool('pmdumplog', '-l', base)).toContain('from host web7');
});

test('a line within --reorder lands in its own interval; a later one reaches the totals, but no gauge', async () => {
  const metrics = { n: { type: 'count' }, level: { type: 'gauge', value: 'v' } };
  const log = logAt('25 v=1', '5 v=2', '4 v=3');
  const { samples, stdout } = await imported({ ...COUNT, metrics }, [log], '--reorder', '20s');
  expect(totals(samples)).toEqual(['0:0', '10:1', '20:1', '30:3']);
  expect(samples.map(([, { level }]) => level)).toEqual([undefined, 2, 2, 1]);
  expect(stdout).toMatch(/^1 line came too far out of order.* 0\.log:3 \("1700000004"\)$/m);
});

test('one line with a date far ahead does not make the others late', async () => {
  const { samples, stdout } = await imported(COUNT, [logAt(0, 900_000_000, 11, 22)], '--json');
  expect(totals(samples)).toEqual(['0:0', '10:1', '20:3', '30:4']);
  expect(JSON.parse(stdout).misplaced).toMatchObject({ count: 1, first: { line: 2 } });
});

test('one line 23 hours ahead moves no other, and gets no hint about order', async () => {
  const seconds = Array.from({ length: 20_000 }, (_, line) =>
    line === 100 ? 82_800 : Math.floor(line / 500),
  );
  const { samples, stdout } = await imported(COUNT, [logAt(...seconds)]);
  expect(totals(samples)).toEqual(['0:0', '10:5000', '20:10000', '30:15000', '40:20000']);
  expect(stdout).toMatch(/1 line came too far out of order.* 0\.log:101 \S+\n$/);
});

test('lines that are further behind than --reorder can reach get the hint to sort the log', async () => {
  const { stdout } = await imported(COUNT, [logAt(0, 1, 2, -30 * 86_400 + 5, 3)]);
  expect(stdout).toContain('up to 30d behind; give the oldest file first, or sort the log by time');
});

test("a window follows the log's clock", async () => {
  const metrics = {
    users: { type: 'distinct', value: 'u', window: '20s' },
    took: { type: 'quantile', value: 's', quantiles: [1], window: '20s' },
  };
  const { samples } = await imported({ ...COUNT, metrics }, [
    logAt('0 u=a s=9', '5 u=b s=1', '12 u=a s=2', '45 u=c s=3'),
  ]);
  expect(samples.map(([, values]) => [values.users, values['took[1]']])).toEqual([
    [0, undefined],
    [2, 9],
    [2, 9],
    [1, 2],
    [0, undefined],
    [1, 3],
  ]);
});

test('for aggregate, the lines that share a time are one run', async () => {
  const metrics = { n: { type: 'gauge', value: 'v', aggregate: 'sum' } };
  const rules = { ...COUNT, follow: undefined, run: ['/bin/true'], start: { every: '10s' }, metrics };
  const { samples } = await imported(rules, [logAt('1 v=1', '1 v=2', '11 v=4', '11 v=5')]);
  expect(totals(samples)).toEqual(['0:undefined', '10:3', '20:9']);
});

test('lines with no readable time reach the totals, and are reported', async () => {
  const { samples, stdout } = await imported(COUNT, [logAt('t=soon', 0, 'a=b', 15, 't=-', 'junk')], '--json');
  expect(totals(samples)).toEqual(['0:0', '10:3', '20:5']);
  expect(JSON.parse(stdout)).toEqual({
    archive: 'out',
    samples: 3,
    marks: 0,
    from: '2023-11-14T22:13:20Z',
    to: '2023-11-14T22:13:40Z',
    lines: 6,
    unmatched: 1,
    skipped: 0,
    untimed: { count: 3, first: { file: '0.log', line: 1, time: 'soon' } },
    misplaced: { count: 0 },
  });
});

test('several files, gzip or saved on Windows, import as one log', async () => {
  const windows = `\ufeff${logAt(12, 8).replaceAll('\n', '\r\n').trimEnd()}`;
  const logs = [Buffer.concat([gzipSync(logAt(1)), gzipSync(logAt(2))]), windows, '', logAt(21)];
  expect(totals((await imported(COUNT, logs)).samples)).toEqual(['0:0', '10:3', '20:4', '30:5']);
});

test('--year and --timezone complete a syslog that crosses New Year, here into a version 2 archive', async () => {
  const rules = { match: '^(?<t>.{15})', time: { field: 't', format: 'syslog' }, metrics: COUNT.metrics };
  const flags = ['--year', '2021', '--timezone', '+09:00', '--archive-version', '2'];
  const { base, stdout } = await imported(rules, ['Dec 31 23:59:55 a\nJan  1 00:00:05 b\n'], ...flags);
  expect(stdout).toContain('from 2021-12-31T14:59:50Z to 2021-12-31T15:00:10Z');
  expect(await tool('pmdumplog', '-z', '-l', base)).toMatch(/Version 2.*commencing Fri Dec 31 23:59:50/s);
});
