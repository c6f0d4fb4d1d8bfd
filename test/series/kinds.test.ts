import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkRuleKeys } from '../../src/config/yaml/rules.js';
import { DeltaBuilder } from '../../src/series/delta.js';
import { kindOf } from '../../src/series/kinds/index.js';
import { extract, extractorFor, feed, instancesOf, saved, totals } from '../extract/support.js';

const logfmt = (metrics) => ({ format: 'logfmt', metrics });
const linesOf = (values) => values.map((value) => `v=${value}\n`).join('');
const overTheWire = (kind, total) => kind.load(JSON.parse(JSON.stringify(total.save())));
function seeded(seed) {
  return () => (seed = (seed * 48_271) % 0x7fffffff) / 0x7fffffff;
}

/** What a kind publishes for values that reach it in several deltas, a second apart. */
function answer(spec, values, deltas = 7) {
  const kind = kindOf({ value: 'v', ...spec });
  const kept = kind.empty();
  for (let delta = 0; delta < Math.min(deltas, values.length); delta++) {
    const total = kind.empty();
    for (let at = delta; at < values.length; at += deltas)
      total.add(kind.amountOf?.(values[at]) ?? values[at]);
    kept.merge(overTheWire(kind, total), delta * 1000);
  }
  return kind.parts[0].read(kept, deltas * 1000);
}

test('a histogram of any size counts each value in every bucket that it does not exceed', () => {
  const numbers = fc.integer({ min: 0, max: 100 });
  const bounds = fc.uniqueArray(numbers, { minLength: 1, maxLength: 70, size: 'max' });
  const property = fc.property(bounds, fc.array(numbers), fc.boolean(), (buckets, values, integer) => {
    buckets.sort((a, b) => a - b);
    const expected = [...buckets, Infinity].map((bound) => values.filter((value) => value <= bound).length);
    const amounts = integer ? values.map(BigInt) : values;
    expect(answer({ type: 'histogram', buckets, integer }, amounts)).toEqual(expected);
  });
  fc.assert(property, { seed: 1 });
});

describe('quantile', () => {
  const quantiles = [0, 0.01, 0.07, 0.5, 0.95, 0.99, 0.999, 1];
  function expectWithinOnePercent(values) {
    const sorted = values.toSorted((a, b) => a - b);
    const found = answer({ type: 'quantile', quantiles }, values);
    quantiles.forEach((share, at) => {
      const exact = sorted[Math.max(0, Math.ceil((Math.round(share * 1000) * values.length) / 1000) - 1)];
      expect(Math.abs(found[at] - exact)).toBeLessThanOrEqual(0.01 * Math.abs(exact));
    });
  }

  test.each([
    ['uniform', (random) => random()],
    ['spread over 12 powers of ten', (random) => 10 ** (12 * random() - 6)],
    ['long-tailed', (random) => random() ** -2],
    ['on both sides of zero', (random) => Math.round(2000 * random() - 1000)],
    ['in two heaps', (random) => (random() < 0.95 ? 0.002 : 30) * (1 + random())],
  ])('values that are %s are within 1 percent', (_, draw) => {
    const random = seeded(7);
    expectWithinOnePercent(Array.from({ length: 50_000 }, () => draw(random)));
  });

  test('is within 1% on any doubles', () => {
    const value = fc
      .double({ noNaN: true, noDefaultInfinity: true })
      .filter((v) => v === 0 || Math.abs(v) > 1e-300);
    fc.assert(fc.property(fc.array(value, { minLength: 1, maxLength: 100 }), expectWithinOnePercent));
  });

  test('stays small on values of every size, and keeps the high quantiles right', () => {
    const values = Array.from({ length: 60_000 }, (_, at) => 10 ** (at / 100 - 300));
    const total = kindOf({ type: 'quantile' }).empty();
    for (const value of values) total.add(value);
    expect(JSON.stringify(total.save()).length).toBeLessThan(16_000);
    expect(answer({ type: 'quantile', quantiles: [0.99] }, values)[0] / values[59_399]).toBeCloseTo(1, 1.6);
  });

  test('names its instances as a histogram does', () => {
    const spec = logfmt({ q: { type: 'quantile', value: 'v', by: ['k'] } });
    const instances = instancesOf(extract(spec, 'k=a v=0.25\n'), 'q');
    expect(instances.map(({ name, labels, value }) => [name, labels.quantile, value])).toEqual([
      ['a::0.5', '0.5', 0.25],
      ['a::0.95', '0.95', 0.25],
      ['a::0.99', '0.99', 0.25],
    ]);
  });
});

describe('distinct', () => {
  const spellings = [
    (n) => String(n),
    (n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`,
    (n) => `üser-${n}@example.org`,
  ];
  test.each([1, 30, 512, 513, 3000, 20_000, 41_000, 80_000, 200_000])(
    '%i values are counted within 3 percent',
    (count) => {
      for (const spell of spellings) {
        const values = Array.from({ length: count + 1000 }, (_, at) => spell(at % count));
        const [found] = answer({ type: 'distinct' }, values);
        expect(Math.abs(found - count)).toBeLessThanOrEqual(count <= 512 ? 0 : 0.03 * count);
      }
    },
  );
});

describe('a window', () => {
  const spec = logfmt({
    d: { type: 'distinct', value: 'v', window: 60_000 },
    q: { type: 'quantile', value: 'v', quantiles: [0], window: 60_000 },
  });

  test('lets go of values as they grow old', () => {
    let now = 0;
    const extractor = extractorFor(spec, { now: () => now });
    expect(totals(extractor)).toEqual({ d: 0, q: {} });
    for (; now < 100_000; now += 1000) feed(extractor.open(), linesOf([now / 1000]));
    expect(totals(extractor)).toEqual({ d: 60, q: { 0: 40 } });
    now += 60_000;
    expect(totals(extractor)).toEqual({ d: 0, q: {} });
  });

  test('of full sketches reaches back at most a third further', () => {
    const kind = kindOf(spec.metrics.d);
    const kept = kind.empty();
    for (let second = 0; second < 200; second++) {
      const total = kind.empty();
      for (let at = 0; at < 1000; at++) total.add(kind.amountOf(`${second} ${at}`));
      kept.merge(total, second * 1000);
      if (second < 60 || second % 7) continue;
      const [found] = kind.parts[0].read(kept, second * 1000);
      expect(found).toBeGreaterThan(0.97 * 61_000);
      expect(found).toBeLessThan(1.34 * 61_000);
    }
  });

  test('saves ids but no value, and starts empty', () => {
    const labelled = logfmt({ d: { type: 'distinct', value: 'v', by: ['k'] } });
    const snapshot = saved(extract(labelled, 'k=a v=1\nk=b v=2\n'));
    expect(snapshot.metrics[0].series).toEqual([
      { id: 0, by: ['a'] },
      { id: 1, by: ['b'] },
    ]);
    const restarted = extract(labelled, 'k=b v=3\n', { saved: snapshot });
    expect(instancesOf(restarted, 'd')).toMatchObject([{ id: 1, name: 'b', value: 1 }]);
  });

  test.each(['d', 'q'])('fills a delta by the time that it is large (%s)', (name) => {
    const delta = new DeltaBuilder({ [name]: { ...spec.metrics[name], by: ['k'] } });
    const random = seeded(3);
    for (let row = 0; !delta.isFull; row++)
      delta.add(delta.changeFor(0, [String(row % 40)]), Math.floor(2 ** (31 * random())));
    const size = JSON.stringify(delta.take().changes.map(({ total }) => total.save())).length;
    expect(size).toBeLessThan(768 * 1024);
  });

  test.each([
    ['quantile', { value: '1 2', counts: new Array(5000).fill(1) }],
    ['quantile', { value: '1 2', counts: [5, 1, 0, 1] }],
    ['quantile', { value: '1 2', counts: [5] }],
    ['quantile', { value: '1 2', counts: [1e9, 1] }],
    ['quantile', { value: '2 1', counts: [5, 1] }],
    ['quantile', { value: '1 Infinity', counts: [5, 1] }],
    ['distinct', { value: '', counts: new Array(513).fill(1) }],
    ['distinct', { value: Buffer.alloc(20_000).toString('base64') }],
    ['distinct', { value: Buffer.alloc(16_384, 99).toString('base64') }],
  ])('refuses a %s that it could not have saved (%#)', (type, total) => {
    expect(() => kindOf({ type }).load(total)).toThrow('has a bad sketch');
  });
});

describe('aggregate', () => {
  const gauge = (aggregate, more) => ({ type: 'gauge', value: 'v', aggregate, ...more });
  const spec = logfmt({
    sum: gauge('sum', { by: ['k'], integer: true }),
    min: gauge('min'),
    max: gauge('max'),
    rows: gauge('count', { value: undefined }),
    named: gauge('count', { value: 'k' }),
  });

  test('covers one run at a time, across its deltas', () => {
    const extractor = extractorFor(spec, { origin: 'schedule' });
    const run = (...parts) => {
      for (const part of parts) feed(extractor.open(), part);
      extractor.endRun('exited');
      return totals(extractor);
    };
    expect(totals(extractor)).toEqual({ sum: {} });
    expect(run('k=a v=5\nk=b v=3\n', 'k=a v=-7\nv=9\n')).toEqual({
      sum: { a: -2n, b: 3n },
      min: -7,
      max: 9,
      rows: 4,
      named: 3,
    });
    expect(run('k=b v=4\n')).toEqual({ sum: { b: 4n }, min: 4, max: 4, rows: 1, named: 1 });
    expect(run()).toEqual({ sum: {}, rows: 0, named: 0 });
  });
});

test.each([
  [{ type: 'gauge', value: 'v', aggregate: 'sum' }, 'aggregate needs a scheduled command'],
  [{ type: 'sum', value: 'v', aggregate: 'sum' }, 'a sum has no aggregate'],
  [{ type: 'count', window: 1000 }, 'a count has no window'],
  [{ type: 'distinct' }, 'a distinct needs a value'],
  [{ type: 'distinct', value: 'v', scale: 2 }, 'scale is for numbers, and this metric counts'],
  [{ type: 'distinct', value: 'v', by: ['k'], max_series: 1001 }, 'this metric cannot have 1001 series'],
  [{ type: 'quantile', value: 'v', quantiles: [50] }, 'the quantile 50 is not from 0 to 1'],
  [{ type: 'quantile', value: 'v', quantiles: [0.5, 0.5] }, '0.5 is listed twice'],
  [
    { type: 'quantile', value: 'v', by: ['quantile'] },
    'the label "quantile" is reserved for pmproxy and Prometheus',
  ],
])('check refuses %j', (metric, message) => {
  expect([...checkRuleKeys(logfmt({ m: metric }))].map((finding) => finding.message)).toEqual([message]);
});
