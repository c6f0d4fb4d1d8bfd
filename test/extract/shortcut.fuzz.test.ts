import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { bounds } from '../../src/extract/fast/layout.js';
import { Memo, mix } from '../../src/extract/fast/memo.js';
import * as shortcuts from '../../src/extract/fast/shortcut.js';
import { RecordReader } from '../../src/extract/reader.js';
import { extractorFor, feed, totals } from './support.js';

afterEach(() => vi.restoreAllMocks());

const metricsOf = (b = 'b') => ({
  rows: { type: 'count' },
  labelled: { type: 'count', by: { a: 'a', b } },
  chosen: { type: 'count', by: { b }, when: { a: 'x|1' }, unless: { c: '0' } },
  sum: { type: 'sum', value: 'c', by: ['a'] },
  scaled: { type: 'gauge', value: b, scale: 0.001, unit: 'sec' },
  exact: { type: 'sum', value: 'c', integer: true },
  different: { type: 'distinct', value: 'a' },
});

const usual = fc.constantFrom('x', 'x', '1', '200', '0.25', '0');
// prettier-ignore
const unusual = fc.constantFrom(
  '', '-', 'y', '1.0', '01', '1.', '.5', '-0', '-3', '1e3', '250ms', '9007199254740993', '18446744073709551615', '0x1f',
  'true', 'null', 'false', 'é', '日本', '\u00a0', 'x ', ' x', 'x y', 'x"y', '\\', '\\"', '\\\\', '\\n', '\\u0041', '\\u12', '\\x22',
  '0.1, 0.2', '0.1 : 0.2', '""', ']', ';', 'a', 'b=2', '\t', '\x1b[31mx', 'long'.repeat(200),
);
const value = fc.oneof({ arbitrary: usual, weight: 4 }, unusual);
const noise = fc.constantFrom(...'"\\ ,:;=[]{}\t\r\n\0x1\ufeff', '');

/** Lines of three values each, some of them damaged, twice over so that each can be met as a known one. */
function logsOf(writers) {
  const damage = fc.option(fc.tuple(fc.nat(60), fc.nat(1), noise), { freq: 2 });
  const line = fc
    .tuple(fc.constantFrom(...writers), value, value, value, damage, fc.boolean())
    .map(([write, a, b, c, harm, spare]) => {
      const text = write(a, b, c);
      if (!harm || spare) return text;
      const at = harm[0] % (text.length + 1);
      return text.slice(0, at) + harm[2] + text.slice(at + harm[1]);
    });
  const warm = writers.map((write) => write('x', '1', '1'));
  return fc
    .tuple(fc.array(line, { maxLength: 40, size: 'max' }), fc.constantFrom('\n', '\r\n'))
    .map(([lines, end]) =>
      [...lines, ...lines].flatMap((text, at) => [warm[at % warm.length], text]).join(end),
    );
}

function resultOf(spec, log) {
  const misses = [];
  const inspect = {
    explains: true,
    receive: (slice) => slice.eachMiss(0, slice.records, (_, ...miss) => misses.push(miss)),
  };
  const extractor = extractorFor(spec, { inspect, now: () => 0 });
  const input = extractor.parser.open();
  // Twice, so that what was learnt must outlive a delta.
  for (let turn = 0; turn < 2; turn++) {
    feed(input, log);
    extractor.apply(extractor.parser.takeDelta());
  }
  return { totals: totals(extractor), counts: extractor.counts, bytes: input.countedBytes, misses };
}

const fill = (text) => (a, b, c) => text.replace(/[ABC]/g, (mark) => ({ A: a, B: b, C: c })[mark]);
const COMPUTED = {
  template: '[$t] "$a $x" $y $c',
  fields: { b: '$x + field(`y`)' },
};
const CASES = [
  [{ template: '$u - [$t] "$a $b $p" $c "$r"' }, ['u - [1 2] "A B H" C "r"', 'u - [A] "A B C" C "A" B']],
  [{ template: '<$a>\t"$b"$upstream_x $c' }, ['<A>\t"B"1 C', '<A>\t"B"A C']],
  [{ template: '[$a "$b" $u]: $upstream_t, $c' }, ['[A "B" u]: 1, C']],
  [
    { format: 'json' },
    [
      '{"a":"A","n":{"b":B},"c":C}',
      '{"a":A,"c":"C","n":{"b":"B"},"z":"A"}',
      ' { "c" : 1, "a":["A"], "c":C, "n":{"\\u0062":B}, "n.b":2 } ',
    ],
    'n.b',
  ],
  [{ format: 'json' }, ['{"a":"A","n":[1,B],"c":C}'], 'n.length'],
  [{ format: 'logfmt' }, ['a=A b="B" c=C', 'c=C a="A"  z=B ', 'a=1 b=B a=A c="C"']],
  [{ format: 'columns', columns: ['a', 'c', 'b'] }, ['A C B', '  A   C B and more', 'A C']],
  [{ format: 'columns', columns: ['a', 'b', 'c'], skip: { rows: 2 } }, ['A B C']],
  [{ format: 'csv' }, ['A,B,C', '"A","B",C', 'A,B', 'A,B,C,'], 'b', 'a,b,c\n'],
  [{ format: 'csv', separator: '\t', columns: ['a', 'b', 'c'] }, ['A\tB\tC', 'A\t"B"\tC\tA']],
];

test.each([
  ...CASES,
  [COMPUTED, ['[t] "A B" A C']],
  [{ ...COMPUTED, fields: { b: '$x?.[0]' } }, ['[t] "A B" A C']],
])('gives what the reader alone does, for %j', (keys, patterns, b = 'b', header = '') => {
  const spec = { ...keys, metrics: metricsOf(b) };
  fc.assert(
    fc.property(logsOf(patterns.map(fill)), (log) => {
      const quick = resultOf(spec, header + log);
      const off = vi.spyOn(shortcuts, 'shortcutFor').mockReturnValue(undefined);
      const plain = resultOf(spec, header + log);
      off.mockRestore();
      expect(quick).toEqual(plain);
    }),
    process.env.FUZZ_SECONDS ? {} : { numRuns: 40 },
  );
});

test.each(CASES.filter(([, , b]) => b !== 'n.length'))(
  'spares the reader the usual lines, for %j',
  (keys, patterns, b = 'b', header = '') => {
    const read = vi.spyOn(RecordReader.prototype, 'read');
    const lines = patterns
      .slice(0, 2)
      .map((pattern) => `${fill(pattern)('7', '1', '2')}\n`)
      .join('');
    const { rows, labelled, sum } = metricsOf(b);
    expect(
      resultOf({ ...keys, metrics: { rows, labelled, sum } }, header + lines.repeat(200)).totals.rows,
    ).toBeGreaterThan(390);
    expect(read.mock.calls.length).toBeLessThan(30);
  },
);

test('spares the reader the lines of a file that is opened midway', () => {
  const read = vi.spyOn(RecordReader.prototype, 'read');
  const extractor = extractorFor({ format: 'json', metrics: metricsOf() });
  feed(extractor.open({ midway: true }), '{"a":"x","b":1,"c":2}\n'.repeat(100));
  expect([totals(extractor).rows, read.mock.calls.length]).toEqual([100, 2]);
});

test('values whose hashes collide are told apart', () => {
  const first = [0x61616161, 0x62626262];
  const second = [0x63636363, mix(8, first[0]) ^ first[1] ^ mix(8, 0x63636363)];
  expect(second.reduce((hash, word) => mix(hash, word), 8)).toBe(
    first.reduce((hash, word) => mix(hash, word), 8),
  );
  const [one, other] = [first, second].map((words) => new DataView(Int32Array.from(words).buffer));
  bounds.set([0, 8]);
  const memo = new Memo([0]);
  memo.set(one, 'one');
  expect([memo.get(one), memo.get(other)]).toEqual(['one', undefined]);
});
