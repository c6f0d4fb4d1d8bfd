import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Slicer } from '../../src/extract/deadline.js';
import { Diagnosis } from '../../src/extract/diagnosis.js';
import * as grid from '../../src/extract/fast/grid.js';
import { Patience } from '../../src/extract/fast/patience.js';
import { regexLayout } from '../../src/extract/fast/regex-layout.js';
import { Shortcut } from '../../src/extract/fast/shortcut.js';
import { RecordReader } from '../../src/extract/reader.js';
import { extractorFor, feed, totals } from './support.js';

const { prepare } = Shortcut.prototype;
/** Has each shortcut believe that so many bytes wait, however short the log. */
const pretend = (bytes) =>
  vi.spyOn(Shortcut.prototype, 'prepare').mockImplementation(function () {
    prepare.call(this, bytes);
  });

beforeEach(() => {
  pretend(Infinity);
  // So many odd lines would make it rest.
  vi.spyOn(Patience.prototype, 'noteOdd').mockReturnValue();
});
afterEach(() => vi.restoreAllMocks());

/** There is no deadline then, since a line that it cuts off is read twice. */
function countReads() {
  vi.spyOn(Slicer.prototype, 'run').mockImplementation((task) => (task(), 'go on'));
  return vi.spyOn(RecordReader.prototype, 'read');
}

const metricsOf = (b = 'b') => ({
  rows: { type: 'count' },
  labelled: { type: 'count', by: { a: 'a', b } },
  chosen: { type: 'count', by: { b }, when: { a: 'x|1' }, unless: { c: '0' } },
  sum: { type: 'sum', value: 'c', by: ['a'] },
  scaled: { type: 'gauge', value: b, scale: 0.001, unit: 'sec' },
  exact: { type: 'sum', value: 'c', integer: true },
  // Rows that differ in `c` share a series, and so do those past the limit.
  latest: { type: 'gauge', value: 'c', by: ['a'], unless: { [b]: 'y' }, maxSeries: 2 },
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
  const inspect = new Diagnosis(spec);
  const extractor = extractorFor(spec, { inspect, now: () => 0 });
  const input = extractor.parser.open();
  // Twice, so that what was learnt must outlive a delta.
  for (let turn = 0; turn < 2; turn++) {
    feed(input, log);
    extractor.apply(extractor.parser.takeDelta());
  }
  return {
    totals: totals(extractor),
    counts: extractor.counts,
    bytes: input.countedBytes,
    findings: inspect.findings(),
  };
}

function expectAsReader(spec, log) {
  const quick = resultOf(spec, log);
  pretend(0);
  const plain = resultOf(spec, log);
  pretend(Infinity);
  expect(quick).toEqual(plain);
}

const fill = (text) => (a, b, c) => text.replace(/[ABC]/g, (mark) => ({ A: a, B: b, C: c })[mark]);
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
  [{ template: '[$t] "$a $x" $y $c', fields: { b: '$x + String($y)' } }, ['[t] "A B" A C']],
  [{ template: '$a,$b,$c', fields: { b: '$b.length % 2 ? $b[0] : null', c: 'number($c) * 2' } }, ['A,B,C']],
  [
    { format: 'logfmt', fields: { n: 'JSON.parse($b)', b: 'typeof $n + $n' }, if: '$c != 0' },
    ['a=A b="B" c=C', 'a=A c=C b=B', 'a=A'],
  ],
  [
    { match: '^(?<a>\\S*) (?<b>\\S*)(?: (?<c>.*))?', fields: { a: '$a == "x" ? [] : $a + "\\n"' } },
    ['A B C'],
  ],
  [{ format: 'csv' }, ['A,B,C', '"A","B",C', 'A,B', 'A,B,C,'], 'b', 'a,b,c\n'],
  [
    { match: String.raw`"(?<a>[^" ]*) (?<b>\S+) .*" (?<c>\d+(?:\.\d+)?|-)$` },
    ['- "A B x" y" C.5', '"A B " C.0', '"A B " C'],
  ],
  [
    { match: String.raw`(?i)^K=(?<a>\w{1,3}).*?b=(?<b>.+?);(?<c>[^;]*)` },
    ['k=A b=B;C', 'K=Ax y b=B;C;A', 'k=A b b=B;C'],
  ],
  [{ match: 'took (?<a>\\S*) for (?<b>\\S*) (?<c>.*)' }, ['took A for B C', 'A took B', 'for A B C']],
  [{ format: 'csv', separator: '\t', columns: ['a', 'b', 'c'] }, ['A\tB\tC', 'A\t"B"\tC\tA']],
];

test.each(CASES)('gives what the reader alone does, for %j', (keys, patterns, b = 'b', header = '') => {
  const spec = {
    ...keys,
    metrics: { ...metricsOf(b), ...(keys.fields && { iffy: { type: 'count', if: '$c > 0.5' } }) },
  };
  fc.assert(
    fc.property(logsOf(patterns.map(fill)), (log) => expectAsReader(spec, header + log)),
    process.env.FUZZ_SECONDS ? {} : { numRuns: 40 },
  );
});

test.each(CASES.filter(([, , b]) => b !== 'n.length'))(
  'spares the reader the usual lines, for %j',
  (keys, patterns, b = 'b', header = '') => {
    const read = countReads();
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

test('spares the reader the lines that a regex cannot match, once it has its samples', () => {
  const read = countReads();
  const metrics = {
    failures: { type: 'count', match: 'Failed (?<method>\\w+)', by: ['method'] },
    sent: { type: 'sum', match: 'sent (?<size>\\d+)', value: 'size' },
  };
  const log = 'sshd: Failed password\ncron: ran\nsshd: sent 2\nsshd: left\n'.repeat(500);
  const { totals, counts, findings } = resultOf({ match: '^sshd: ', metrics }, log);
  expect([totals.sent, counts.unmatched, findings.samples.length]).toEqual([2000, 2000, 6]);
  expect(read.mock.calls.length).toBeLessThan(40);
  expectAsReader({ match: '^sshd: ', metrics }, log);
});

test('rests on a log that does not suit it, and comes back when that changes', () => {
  vi.restoreAllMocks();
  const [start, read] = [vi.spyOn(grid, 'startGrid'), countReads()];
  const input = extractorFor({ template: '$a,$b,$c', metrics: metricsOf() }).open();
  feed(input, 'x,1,2\nodd\n'.repeat(10_000));
  expect(start.mock.calls.length).toBeLessThan(500);
  read.mockClear();
  feed(input, 'x,1,2\n'.repeat(100_000));
  expect(read.mock.calls.length).toBeLessThan(17_000);
});

test('spares the reader the lines of a file that is opened midway', () => {
  const read = countReads();
  const extractor = extractorFor({ format: 'json', metrics: metricsOf() });
  feed(extractor.open({ midway: true }), '{"a":"x","b":1,"c":2}\n'.repeat(100));
  expect([totals(extractor).rows, read.mock.calls.length]).toEqual([100, 2]);
});

test('values whose hashes collide are told apart, and so are more of them than a metric keeps', () => {
  // There are more values than the grouping has slots, and they differ in every position.
  const line = (number) => `${(number * 7919).toString(36).padStart(number % 23, 'x')},1,${number}\n`;
  const few = Array.from({ length: 6000 }, (_, at) => line(at % 700));
  const many = Array.from({ length: 5000 }, (_, at) => line(at).repeat(5));
  const metrics = { sum: { type: 'sum', value: 'c', by: ['a'], maxSeries: 10_000 } };
  expectAsReader({ template: '$a,$b,$c', metrics }, [...few, ...many].join(''));
});

test('a sum is rounded as the reader would, whichever layouts its lines have', () => {
  const lines = Array.from(
    { length: 3000 },
    (_, at) => `{${at % 3 ? '' : '"z":1,'}"c":${(at % 997) / 1000}}\n`,
  );
  expectAsReader({ format: 'json', metrics: { sum: { type: 'sum', value: 'c' } } }, lines.join(''));
});

test('a regex gives the same groups by its layout as by itself', () => {
  const characters = ['a', 'b', ' ', '1', '\\.', '.', '\\d', '\\S', '[ab]', '[^a]', '\\s', 'é'];
  const counts = ['', '', '', '*', '+', '?', '{2}', '{1,2}', '*?', '+?'];
  const run = fc
    .tuple(fc.constantFrom(...characters), fc.constantFrom(...counts))
    .map((parts) => parts.join(''));
  const runs = fc.array(run, { maxLength: 2 }).map((parts) => parts.join(''));
  const shapes = [
    'A(?<a>B)C(?<b>D)',
    '^A(?<a>B(?<b>C))D$',
    '(?<a>A|B)(?:C(?<b>D))?',
    '(?i)(?<a>A)(?:B|(?<b>C))D',
    '^(?<a>A)B|(?<b>C)D',
  ];
  const regex = fc
    .tuple(fc.constantFrom(...shapes), runs, runs, runs, runs)
    .map(([shape, ...parts]) => shape.replace(/[A-D]/g, (mark) => parts['ABCD'.indexOf(mark)]))
    .filter((match) => regexLayout(match) !== undefined);
  const line = fc.string({ unit: fc.constantFrom(...'aaabbA 11.\té\r'), maxLength: 6 });
  const metrics = { a: { type: 'count', by: ['a'] }, b: { type: 'count', by: ['b'] } };
  fc.assert(
    fc.property(regex, regex, fc.array(line, { minLength: 6, maxLength: 6 }), (match, other, lines) => {
      const log = `${lines.join('\n')}\n`.repeat(2);
      const own = { type: 'count', match: other, by: ['b'] };
      expectAsReader({ match, metrics }, log);
      expectAsReader({ match, metrics: { ...metrics, own } }, log);
      expectAsReader({ metrics: { own, more: { ...own, match, by: ['a', 'b'] } } }, log);
    }),
    process.env.FUZZ_SECONDS ? {} : { numRuns: 200 },
  );
});

test('an expression that never ends costs one line among many usual ones', () => {
  const fields = { b: '(() => { while ($a == "stuck"); return $a; })()' };
  const usual = 'x,1\n'.repeat(3000);
  const result = resultOf({ template: '$a,$c', fields, metrics: metricsOf() }, `${usual}stuck,1\n${usual}`);
  expect([result.totals.rows, result.counts.lines]).toEqual([12_000, 12_002]);
});

test('an expression that is not decided by its fields is run for every line', () => {
  const metrics = { half: { type: 'count', if: 'Math.random() < 0.5' }, last: { type: 'sum', value: 'n' } };
  const { totals } = resultOf(
    { template: '$a,$c', fields: { n: 'line.length' }, metrics },
    'x,1\nx,22\n'.repeat(500),
  );
  expect(totals.last).toBe(7000);
  expect(Math.abs(totals.half - 1000)).toBeLessThan(200);
});

test('no line is abandoned for the time that compiling takes', () => {
  const stall = () => {
    for (const end = performance.now() + 500; performance.now() < end;);
  };
  vi.spyOn(grid, 'compile').mockImplementationOnce(stall);
  // The reader is owed a second chance too.
  vi.spyOn(RecordReader.prototype, 'read').mockImplementationOnce(stall);
  const { totals, counts } = resultOf({ template: '$a,$b,$c', metrics: metricsOf() }, 'x,1,2\n'.repeat(50));
  expect([totals.rows, counts.skipped]).toEqual([100, 0]);
});

test('nothing is compiled for a few lines, and many spare the reader', () => {
  vi.restoreAllMocks();
  const [compile, read] = [vi.spyOn(grid, 'compile'), countReads()];
  const spec = { template: '$a,$b,$c', metrics: metricsOf() };
  resultOf(spec, 'x,1,2\n'.repeat(100));
  expect([compile.mock.calls.length, read.mock.calls.length]).toEqual([0, 200]);
  read.mockClear();
  expect(resultOf(spec, 'x,1,2\n'.repeat(10_000)).totals.rows).toBe(20_000);
  expect(read.mock.calls.length).toBeLessThan(30);
});

test('a field that is -0 is not taken for 0 by the next expression', () => {
  const fields = { rounded: 'Math.round($c)', inverse: '1 / $rounded' };
  const metrics = { rows: { type: 'count', by: ['inverse'] } };
  const { totals } = resultOf({ template: '$a,$c', fields, metrics }, 'x,0.2\nx,-0.2\n'.repeat(50));
  expect(totals.rows).toEqual({ Infinity: 100, '-Infinity': 100 });
});
