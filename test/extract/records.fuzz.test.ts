import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toNative } from '../../src/extract/fields/dialects.js';
import { parseNumber } from '../../src/extract/fields/numbers.js';
import { endsInQuotes, splitCells } from '../../src/extract/formats/csv.js';
import { performanceItems } from '../../src/extract/formats/nagios.js';
import { checkSpec } from '../../src/extract/spec/check-spec.js';
import { LineSplitter } from '../../src/lines/splitter.js';
import { count, extract, extractorFor, feed, saved, sum, totals } from './support.js';

const madeOf = (units, options) => fc.string({ unit: fc.constantFrom(...units), ...options });
const TEXTS = { fields: { text: 'line' }, metrics: { n: count({ by: ['text'] }) } };
const PAIRS = ['k=a v=1\n', 'k=b v=2\n', 'k=a\n', 'k=b\n', ' v=4\n', ' \n'];
const REMEMBERS = { format: 'logfmt', metrics: { v: sum('v', { by: ['k'] }) } };
const cri = ['stdout', 'stderr'].flatMap((stream) =>
  ['F a', 'F  b', 'P \xc3', 'P a', 'F \xa9'].map((rest) => `t ${stream} ${rest}\n`),
);
const docker = ['stdout', 'stderr'].flatMap((stream) =>
  ['a\n', 'b', ' c\n'].map((log) => `${JSON.stringify({ log, stream })}\n`),
);

test.each([
  [{ ...TEXTS, multiline: { start: '^a' } }, ['a\n', 'b\n']],
  [{ ...TEXTS, multiline: 'all' }, ['a\n']],
  [{ ...TEXTS, unwrap: 'cri', multiline: { continues: '^ ' } }, cri],
  [{ ...TEXTS, unwrap: 'docker' }, docker],
  [{ ...REMEMBERS, remember: { key: 'k', fields: ['v'] }, multiline: { start: '^k' } }, PAIRS],
  [{ ...REMEMBERS, remember: { fields: ['k', 'v'] } }, PAIRS],
  [
    { format: 'csv', skip: { rows: 1 }, metrics: REMEMBERS.metrics },
    ['k,v\n', 'k,v\n', 'a,1\n', '"b\n', 'c",2\n'],
  ],
  [{ format: 'nagios', metrics: { v: sum('value', { by: ['label'] }) } }, ['OK|a=1\n', 'b=2\n', "'c d'=3;"]],
])('%j counts any bytes alike, wherever it is restarted', (spec, units) => {
  const unit = fc.oneof(
    { arbitrary: fc.constantFrom(...units), weight: 6 },
    fc.constantFrom(...'\n\r"\xff\x1b'),
  );
  const turn = fc.record({
    bytes: fc.nat(40),
    paces: fc.array(fc.constantFrom('one', 'many'), { maxLength: 3 }),
    restarts: fc.boolean(),
  });
  fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 16, size: 'max' }),
      fc.array(turn, { maxLength: 8 }),
      (text, turns) => {
        const log = Buffer.from(text, 'latin1');
        let extractor = extractorFor(spec);
        let input = extractor.open();
        let splitter = new LineSplitter(input.push);
        let [start, read] = [0, 0];
        for (const { bytes, paces, restarts } of turns) {
          splitter.push(log.subarray(read, (read += bytes)));
          for (const pace of paces) input.work(pace);
          if (!restarts) continue;
          read = start += input.countedBytes;
          extractor = extractorFor(spec, { saved: saved(extractor) });
          input = extractor.open({ midway: true, state: JSON.parse(JSON.stringify(input.state)) });
          splitter = new LineSplitter(input.push);
        }
        splitter.push(log.subarray(read));
        splitter.end();
        feed(input, '');
        const whole = extract(spec, log);
        expect([totals(extractor), extractor.counts]).toEqual([totals(whole), whole.counts]);
        expect([start + input.countedBytes, whole.counts.lines]).toEqual([
          log.length,
          text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0,
        ]);
      },
    ),
  );
});

test('CSV gives back the cells that were written, and finds where their row ends', () => {
  const cell = fc.tuple(madeOf('a,;\t" \n'), fc.boolean());
  fc.assert(
    fc.property(fc.array(cell, { minLength: 1 }), fc.constantFrom(...',;\t '), (cells, separator) => {
      const write = ([text, quoted]) =>
        quoted || /[^a]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
      const row = cells.map(write).join(separator);
      expect(splitCells(row, separator)).toEqual(cells.map(([text]) => text));
      row
        .split('\n')
        .forEach((line, at, { length }) =>
          expect(endsInQuotes(line, at > 0, separator)).toBe(at < length - 1),
        );
    }),
  );
});

test('Nagios gives back the items that were written', () => {
  const item = fc.record({
    label: madeOf("a '=;", { minLength: 1 }),
    value: fc.integer().map(String),
    max: fc.nat().map(String),
  });
  fc.assert(
    fc.property(fc.array(item), (items) => {
      const data = items.map(
        ({ label, value, max }) => `'${label.replaceAll("'", "''")}'=${value};;;;${max}`,
      );
      expect(performanceItems(`OK a=1 | ${data.join(' ')}`, false)).toMatchObject(items);
    }),
  );
});

test('any text is a finite number or none, and a time is the sum of its parts', () => {
  fc.assert(fc.property(madeOf('019.:-xe msKiB'), (text) => Number.isFinite(parseNumber(text) ?? 0)));
  fc.assert(
    fc.property(
      fc.nat(99),
      fc.nat(59),
      fc.nat(59),
      (h, m, s) => parseNumber(`${h}h${m}m${s}s`) === 3600 * h + 60 * m + s,
    ),
  );
});

test("a regex without another dialect's spellings is left as it is", () => {
  const source = madeOf([...'a[]^(){}?:<P-1,|', '\\\\', '\\[', '\\]', '\\d', 'A', 'z', 'p'], {
    size: 'medium',
  });
  fc.assert(fc.property(source, (text) => /\(\?P|\[:/.test(text) || toNative(text).source === text));
});

test('whatever check accepts as an expression or a regex can be run', () => {
  const words = [
    '$a',
    '$',
    'line',
    'field',
    'x',
    '=>',
    '"a"',
    '1',
    'eval',
    'Math',
    '//',
    '/*',
    '*/',
    '\n',
    '\\p{L}',
    '[:word:]',
    '\\A',
    ...'()[]{},;.`+=/\\-',
  ];
  fc.assert(
    fc.property(madeOf(words, { maxLength: 5 }), fc.constantFrom('if', 'each', 'match'), (source, key) => {
      const spec = { format: 'logfmt', [key]: source, metrics: { n: count() } };
      if (checkSpec(spec).every(({ severity }) => severity))
        expect(extract(spec, 'a=1\n').counts.lines).toBe(1);
    }),
  );
});
