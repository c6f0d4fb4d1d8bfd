import { describe, expect, test } from 'vitest';
import { encodeLabels } from '../../src/wire/labels.js';
import { extract, instancesOf, totals } from './support.js';

const line = (metric) => ({ match: '^(?<v>.*)$', metrics: { m: { value: 'v', ...metric } } });
const gaugeOf = (text, metric) => totals(extract(line({ type: 'gauge', ...metric }), `${text}\n`)).m;

describe('numbers', () => {
  test.each([
    ['45%', 45],
    ['1e3', 1000],
    ['-2.5E-1', -0.25],
    ['+7', 7],
    ['.5', 0.5],
    ['5.', 5],
    ['007', 7],
    [' 12 ', 12],
    ['12\r', 12],
    ['\ufeff12', 12],
    ['0.1234567890123456789', 0.12345678901234568],
  ])('%j is %d', (text, value) => expect(gaugeOf(text)).toBe(value));

  test.each(['-', 'NaN', 'Inf', 'Infinity', '', '.', '%', '1e999', '0x', '1,5', '1.2.3', '12ms'])(
    '%j is skipped for that metric alone',
    (text) => {
      const spec = { match: '^(?<v>.*)$', metrics: { n: { type: 'count' }, m: { type: 'sum', value: 'v' } } };
      const extractor = extract(spec, `1\n${text}\n2\n`);
      expect(totals(extractor)).toEqual({ n: 3, m: 3 });
      expect(extractor.counts).toEqual({ lines: 3, unmatched: 0, skipped: 1 });
    },
  );

  test.each([
    ['9223372036854775807', 2n ** 63n - 1n],
    ['-9223372036854775808', -(2n ** 63n)],
    ['9223372036854775808', undefined],
    ['1e3', 1000n],
    ['45%', 45n],
    ['12.0', 12n],
    ['12.5', undefined],
  ])('the integer %j is %s', (text, value) => expect(gaugeOf(text, { integer: true })).toBe(value));

  test('an integer total is exact, takes no negative value and wraps at 64 bits', () => {
    const sum = (input) => totals(extract(line({ type: 'sum', integer: true, scale: 2 }), input)).m;
    expect(sum('4503599627370497\n1\n-1\n')).toBe(9007199254740996n);
    expect(sum('9223372036854775807\n2\n')).toBe(2n);
  });

  test('a sum stays finite', () => {
    expect(totals(extract(line({ type: 'sum' }), '1e308\n1e308\n')).m).toBe(1e308);
  });

  test('a counter publishes the latest total, even after a reset', () => {
    const extractor = extract(line({ type: 'counter' }), '900\n5\n');
    expect(extractor.metrics).toMatchObject([{ semantics: 'counter', type: 'double' }]);
    expect(totals(extractor).m).toBe(5);
  });
});

describe('histograms', () => {
  test('a value on an edge is in that bucket, and a bucket may be at 0', () => {
    const extractor = extract(
      line({ type: 'histogram', buckets: [0, 0.1, 1] }),
      '0\n-1\n0.1\n0.11\n1\n2\n-\n',
    );
    expect(totals(extractor)).toEqual({
      'm.bucket': { 0: 2, 0.1: 3, 1: 5, '+Inf': 6 },
      'm.sum': expect.closeTo(2.21),
      'm.count': 6,
    });
  });

  test('a scaled value still lands on its edge', () => {
    const extractor = extract(line({ type: 'histogram', scale: 0.001, buckets: [0.009] }), '9\n');
    expect(totals(extractor)['m.bucket']).toEqual({ 0.009: 1, '+Inf': 1 });
  });

  test('buckets differ only in le, as Prometheus needs', () => {
    const metrics = { t: { type: 'histogram', value: 't', unit: 'sec', by: ['op'], buckets: [1] } };
    const extractor = extract({ format: 'logfmt', metrics }, 'op=get t=2\nop=put t=1\n');
    const labels = (op, le) => ({ op, le, instid: '', instname: '' });
    expect(instancesOf(extractor, 't.bucket')).toEqual([
      { id: 0, name: 'get::1', labels: labels('get', '1'), value: 0 },
      { id: 1, name: 'get::+Inf', labels: labels('get', '+Inf'), value: 1 },
      { id: 2, name: 'put::1', labels: labels('put', '1'), value: 1 },
      { id: 3, name: 'put::+Inf', labels: labels('put', '+Inf'), value: 1 },
    ]);
    expect(extractor.metrics.map(({ name, type, units }) => [name, type, units])).toEqual([
      ['t.bucket', 'u64', 'count'],
      ['t.sum', 'double', 'sec'],
      ['t.count', 'u64', 'count'],
    ]);
  });
});

describe('labels', () => {
  const byA = { format: 'json', metrics: { n: { type: 'count', by: ['a'] } } };
  const jsonLines = (records) => records.map((record) => JSON.stringify(record)).join('\n');

  test.each([
    ['two words', 'two%20words'],
    ['say "hi"', 'say%20"hi"'],
    ['C:\\temp', 'C%3A\\temp'],
    ['50%', '50%25'],
    ['a\tb\n\0', 'a%09b%0A%00'],
    ['é', 'é'],
    ['', '%'],
    ['overflow', '%6Fverflow'],
  ])('%j stays as it is in the label, and is named %s', (a, name) => {
    expect(instancesOf(extract(byA, jsonLines([{ a }])), 'n')).toEqual([
      { id: 0, name, labels: { a }, value: 1 },
    ]);
  });

  test('values that would join into the same text stay apart', () => {
    const spec = { format: 'json', metrics: { n: { type: 'count', by: { x: 'a', y: 'b' } } } };
    const input = jsonLines([
      { a: 'p::q', b: 'r' },
      { a: 'p', b: 'q::r' },
      { a: 'p', b: '::qr' },
    ]);
    expect(Object.keys(totals(extract(spec, input)).n)).toEqual([
      'p%3A%3Aq::r',
      'p::q%3A%3Ar',
      'p::%3A%3Aqr',
    ]);
  });

  test('invalid UTF-8 and lone surrogates become U+FFFD, in one series', () => {
    const input = Buffer.from('{"a":"x\xff"}\n{"a":"x\xfe"}\n{"a":"x\\ud800"}\n{"a":"x\\udc00"}\n', 'latin1');
    expect(totals(extract(byA, input)).n).toEqual({ 'x\ufffd': 4 });
  });

  test('a value is cut after 255 characters', () => {
    const input = jsonLines([254, 255, 256, 50_000].map((length) => ({ a: 'x'.repeat(length) })));
    expect(totals(extract(byA, input)).n).toEqual({ ['x'.repeat(254)]: 1, ['x'.repeat(255)]: 3 });
  });

  test('the most labels with the longest names and values fit in a label set', () => {
    const by = Object.fromEntries([...'abcdefghijklmnop'].map((letter) => [letter.repeat(255), 'a']));
    const extractor = extract(
      { format: 'json', metrics: { n: { type: 'count', by } } },
      jsonLines([{ a: '\x01'.repeat(999) }]),
    );
    expect(encodeLabels(instancesOf(extractor, 'n')[0].labels, 'instances').count).toBe(16);
  });
});
