import { describe, expect, test } from 'vitest';
import { countReading } from '../../src/extract/slice.js';
import { DeltaBuilder } from '../../src/series/delta.js';
import { checkSnapshot, patchSnapshot } from '../../src/series/snapshot.js';
import { DEPARTED_LIFE_MS } from '../../src/series/store.js';
import { MAX_ID } from '../../src/series/series-set.js';
import { extract, extractorFor, feed, instancesOf, plain, saved, totals } from '../extract/support.js';

const specOf = (metrics) => ({ format: 'logfmt', metrics });
const count = (more) => ({ type: 'count', by: ['k'], ...more });
const gauge = (more) => ({ type: 'gauge', value: 'v', by: ['k'], ...more });
const idsOf = (extractor, name) =>
  Object.fromEntries(instancesOf(extractor, name).map(({ name, id }) => [name, id]));

test('totals and declared series start at zero, and gauges with no value', () => {
  const metrics = {
    all: { type: 'count' },
    n: count({ series: [{ k: 'a' }] }),
    g: { type: 'gauge', value: 'v' },
  };
  expect(totals(extractorFor(specOf(metrics)))).toEqual({ all: 0, n: { a: 0 }, g: undefined });
});

test('past max_series, lines count under overflow', () => {
  const extractor = extract(specOf({ n: count({ maxSeries: 2 }) }), 'k=a\nk=overflow\nk=c\nk=d\nk=a\n');
  expect(totals(extractor).n).toEqual({ a: 2, '%6Fverflow': 1, overflow: 2 });
});

test('past max_series, a gauge overflows to the latest value, and a counter skips it', () => {
  const metrics = { g: gauge({ maxSeries: 1 }), c: gauge({ type: 'counter', maxSeries: 1 }) };
  const extractor = extract(specOf(metrics), 'k=a v=1\nk=b v=1000\nk=c v=5\nk=b v=1001\n');
  expect(totals(extractor)).toEqual({ g: { a: 1, overflow: 1001 }, c: { a: 1 } });
  expect(extractor.counts).toEqual({ lines: 4, unmatched: 0, skipped: 3 });
});

describe('a metric that leaves', () => {
  const both = { n: count(), s: { type: 'sum', value: 'v', by: ['k'] } };
  const awayFor = (ms, meanwhile) => {
    let now = 0;
    const extractor = extract(specOf(both), 'k=a v=5\nk=b v=7\n', { now: () => now });
    extractor.redefine({ metrics: meanwhile, origin: 'file' });
    const snapshot = saved(extractor);
    now = ms;
    extractor.redefine({ metrics: both, origin: 'file' });
    const restarted = extractorFor(specOf(both), { now: () => now, saved: snapshot });
    expect(totals(restarted)).toEqual(totals(extractor));
    return extractor;
  };

  test.each([
    ['is missing', { n: both.n }],
    ['has only its first keys', { n: both.n, s: { type: 'sum', value: 'v' } }],
    ['is redefined', { n: both.n, s: { ...both.s, scale: 2 } }],
  ])('has its totals again within a week, if meanwhile it %s', (_, meanwhile) => {
    const extractor = awayFor(DEPARTED_LIFE_MS - 1, meanwhile);
    expect(totals(extractor)).toEqual({ n: { a: 1, b: 1 }, s: { a: 5, b: 7 } });
    expect(idsOf(extractor, 's')).toEqual(idsOf(extractor, 'n'));
  });

  test('starts from zero after a week', () => {
    expect(totals(awayFor(DEPARTED_LIFE_MS, { n: both.n }))).toEqual({ n: { a: 1, b: 1 }, s: {} });
  });
});

test('a snapshot and its patches hold what a later snapshot does, and a patch only what changed', () => {
  let now = 0;
  const spec = specOf({ n: count({ expireMs: 10, maxSeries: 2 }) });
  const extractor = extract(spec, 'k=a\nk=b\n', { now: () => now });
  const first = checkSnapshot(saved(extractor));
  extractor.takePatch();
  const patches = ['k=b\n', 'k=c\n', 'k=c\n'].map((text) => {
    now += 6;
    feed(extractor.open(), text);
    return JSON.parse(JSON.stringify(extractor.takePatch()));
  });
  expect(patches[0].series).toEqual([[{ id: 1, by: ['b'], value: '2', seenAt: 6 }]]);
  const restored = extractorFor(spec, { now: () => now, saved: patchSnapshot(first, patches) });
  expect([instancesOf(restored, 'n'), restored.counts]).toEqual([
    instancesOf(extractor, 'n'),
    extractor.counts,
  ]);
});

test('an idle series expires, makes room, and comes back with its id', () => {
  let now = 0;
  const spec = specOf({ n: count({ expireMs: 1000, maxSeries: 3, series: [{ k: 'kept' }] }) });
  const extractor = extract(spec, 'k=a\nk=b\n', { now: () => now });
  const ids = idsOf(extractor, 'n');
  now = 999;
  feed(extractor.open(), 'k=b\n');
  expect(totals(extractor).n).toEqual({ kept: 0, a: 1, b: 2 });
  now = 1010;
  feed(extractor.open(), 'k=c\n');
  expect(idsOf(extractor, 'n')).toEqual({ kept: ids.kept, b: ids.b, c: 3 });
  now = 5000;
  expect(totals(extractor).n).toEqual({ kept: 0 });
  feed(extractor.open(), 'k=a\n');
  expect(instancesOf(extractor, 'n')[1]).toMatchObject({ id: ids.a, name: 'a', value: 1 });
});

test('readings can be applied later and out of order', () => {
  const extractor = extractorFor({ ...specOf({ g: gauge() }), time: { field: 't', format: 'unix' } });
  const readings = [];
  feed(
    extractor.parser.openForReading((reading) => readings.push(reading)),
    't=2 k=a v=20\nt=1 k=a v=10\n',
  );
  expect(readings.map(({ time }) => time)).toEqual(['2', '1']);
  expect(extractor.counts.lines).toBe(0);
  const delta = new DeltaBuilder({ g: gauge() });
  for (const reading of readings.reverse()) countReading(reading, delta);
  extractor.apply(delta.take());
  expect(totals(extractor).g).toEqual({ a: 20 });
});

describe('a scheduled command', () => {
  const start = (more) =>
    extractorFor(specOf({ g: gauge(more), n: { type: 'count' } }), { origin: 'schedule' });
  const run = (extractor, input, outcome = 'exited') => {
    feed(extractor.open(), input);
    extractor.endRun(outcome);
    return totals(extractor);
  };

  test('changes its gauges together, and drops those that it no longer prints', () => {
    const extractor = start();
    run(extractor, 'k=a v=1\nk=b v=2\n');
    feed(extractor.open(), 'k=a v=3\n');
    expect(totals(extractor)).toEqual({ g: { a: 1, b: 2 }, n: 3 });
    extractor.endRun('exited');
    expect(totals(extractor).g).toEqual({ a: 3 });
  });

  test('has no gauges after a killed run, and the same ids after the next', () => {
    const extractor = start();
    run(extractor, 'k=a v=1\nk=b v=2\n');
    const ids = idsOf(extractor, 'g');
    expect(run(extractor, 'k=c v=9\n', 'killed')).toEqual({ g: {}, n: 3 });
    run(extractor, 'k=b v=1\nk=a v=2\n');
    expect(idsOf(extractor, 'g')).toEqual(ids);
  });

  test('shows a declared gauge that it did not print as zero, within max_series', () => {
    const extractor = start({ series: [{ k: 'a' }], maxSeries: 2 });
    expect(run(extractor, 'k=b v=2\nk=c v=3\nk=a v=1\n').g).toEqual({ a: 1, b: 2, overflow: 3 });
    expect(run(extractor, 'k=c v=4\n').g).toEqual({ a: 0, c: 4 });
  });
});

describe('a snapshot', () => {
  const metrics = {
    n: count(),
    g: gauge(),
    big: { type: 'sum', value: 'v', integer: true },
    h: { type: 'histogram', value: 'v', by: ['k'], buckets: [1] },
  };
  const before = () => extract(specOf(metrics), 'k=a v=1\nk=b v=9007199254740993\nk=b v=-\nnothing\n');
  const restored = (changed, options) =>
    extractorFor(specOf(changed), { saved: saved(before()), ...options });

  test('restores every value, id and count', () => {
    const all = (extractor) => [
      extractor.counts,
      extractor.metrics.map((metric) => metric.values().map(plain)),
    ];
    expect(all(restored(metrics))).toEqual(all(before()));
  });

  test('keeps a total while other metrics, its help or its limits change', () => {
    const extractor = restored({ added: count(), n: count({ help: 'New', maxSeries: 5 }) });
    expect(totals(extractor)).toEqual({ added: {}, n: { a: 1, b: 2 } });
  });

  test('starts a redefined metric from zero, with its old ids', () => {
    const extractor = restored({ n: count({ when: { k: 'b' } }) });
    feed(extractor.open(), 'k=b\n');
    expect(instancesOf(extractor, 'n')).toMatchObject([{ id: idsOf(before(), 'n').b, value: 1 }]);
  });

  test('gives new buckets new ids', () => {
    const extractor = restored({ h: { ...metrics.h, buckets: [2] } });
    feed(extractor.open(), 'k=a v=1\n');
    const used = Object.values(idsOf(before(), 'h.bucket'));
    expect(Math.min(...Object.values(idsOf(extractor, 'h.bucket')))).toBeGreaterThan(Math.max(...used));
  });

  test('folds series into overflow when max_series is lowered', () => {
    expect(totals(restored({ n: count({ maxSeries: 1 }) })).n).toEqual({ a: 1, overflow: 2 });
  });

  test.each(['process', 'schedule'])("does not bring back a %s's stale gauges", (origin) => {
    expect(totals(restored({ g: gauge(), n: count() }, { origin }))).toEqual({ g: {}, n: { a: 1, b: 2 } });
  });

  test('counts new series under overflow once ids run out', () => {
    const extractor = restored({ n: count() }, { saved: { ...saved(before()), nextId: MAX_ID - 1 } });
    feed(extractor.open(), 'k=c\nk=d\n');
    expect(totals(extractor).n).toEqual({ a: 1, b: 2, c: 1, overflow: 1 });
  });

  test.each([
    ['version 2, not 1', (snapshot) => (snapshot.version = 2)],
    ['bad counts', (snapshot) => (snapshot.counts.lines = -1)],
    ['bad ids', (snapshot) => (snapshot.nextId = 0)],
    ['twice', ({ metrics: [n] }) => (n.series[1].id = n.series[0].id)],
    ['number of labels', ({ metrics: [n] }) => n.series[0].by.push('x')],
    ['bad value', ({ metrics: [n] }) => (n.series[0].value = '1.5')],
    ['number of buckets', ({ metrics }) => metrics[3].series[0].counts.pop()],
  ])('is refused with "%s"', (message, damage) => {
    const snapshot = saved(before());
    damage(snapshot);
    expect(() => extractorFor(specOf(metrics), { saved: snapshot })).toThrow(message);
  });
});

test('label values that look alike keep their own series, over many slices', () => {
  const pairs = Array.from({ length: 900 }, (_, at) => [`${at % 30}`, 'x'.repeat(1 + Math.floor(at / 30))]);
  const input = pairs.map(([a, b], at) => `a=${a} b=${b} v=${at}\n`).join('');
  const spec = { format: 'logfmt', metrics: { v: { type: 'sum', value: 'v', by: ['a', 'b'] } } };
  expect(totals(extract(spec, input.repeat(20))).v).toEqual(
    Object.fromEntries(pairs.map((pair, at) => [pair.join('::'), 20 * at])),
  );
});
