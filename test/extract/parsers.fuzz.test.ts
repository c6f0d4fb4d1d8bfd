import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonParser } from '../../src/extract/formats/json.js';
import { logfmtParser } from '../../src/extract/formats/logfmt.js';
import { amountParser } from '../../src/extract/fields/numbers.js';
import { compileMatcher, compilePattern } from '../../src/extract/fields/pattern.js';
import { instanceName, keyOf, valuesOf } from '../../src/model/series-key.js';
import { columnParser } from '../../src/extract/formats/table.js';
import { LineSplitter } from '../../src/lines/splitter.js';
import { extract, extractorFor, totals } from './support.js';

const madeOf = (units, options) => fc.string({ unit: fc.constantFrom(...units), ...options });
const blanks = madeOf(' \t', { minLength: 1, maxLength: 3 });
const word = madeOf('ab=é"\\1', { minLength: 1 });

test('logfmt gives back the pairs that were written', () => {
  const pairs = fc.dictionary(madeOf('abc._', { minLength: 1 }), madeOf('a =é"\\\n\t\x01u0'), { minKeys: 1 });
  fc.assert(
    fc.property(pairs, blanks, (record, gap) => {
      const write = ([key, value]) => `${key}=${/^[\w=]*$/.test(value) ? value : JSON.stringify(value)}`;
      const line = Object.entries(record).map(write).join(gap);
      expect(logfmtParser(Object.keys(record))(line)).toEqual(Object.values(record));
    }),
  );
});

test('columns give back the words that were written', () => {
  fc.assert(
    fc.property(fc.array(word), blanks, fc.shuffledSubarray([0, 1, 2, 3]), (words, gap, wanted) => {
      const row = [words[0], words[1], words[2], words.slice(3).join(gap) || undefined];
      const fields = columnParser(wanted.map(String))(gap + words.join(gap) + gap, ['0', '1', '2', '3']);
      expect(fields).toEqual(wanted.map((column) => row[column]));
    }),
  );
});

test('a JSON integer keeps its digits, whatever lies around it', () => {
  fc.assert(
    fc.property(fc.json(), fc.bigInt(), (other, n) => {
      expect(jsonParser(['n'])(`{"other":${other},"n":${n}}`).map(String)).toEqual([String(n)]);
    }),
  );
});

test.each([
  { type: 'sum' },
  { type: 'sum', integer: true },
  { type: 'gauge', scale: 0.001, unit: 'sec' },
  { type: 'gauge', scale: 1e300, unit: 'byte' },
  { type: 'counter' },
  { type: 'histogram', buckets: [0, 0.5] },
  { type: 'distinct' },
])('a JSON number counts as its text would: %j', (metric) => {
  const spec = { format: 'json', metrics: { m: { ...metric, value: 'n', by: { n: 'n' } } } };
  const safe = { min: -Number.MAX_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER, noNaN: true };
  const written = fc.oneof(fc.double(safe), fc.integer(), fc.constantFrom('-0', '1.50', '1E2', '2e-7'));
  const outcome = (value) => {
    const extractor = extract(spec, `{"n":${value}}\n`);
    return [totals(extractor), extractor.counts];
  };
  fc.assert(fc.property(written, (n) => void expect(outcome(n)).toEqual(outcome(`"${Number(n)}"`))));
});

test('labels that share their length and ends are told apart', () => {
  const label = fc.constantFrom('', 'a-z', 'a+z', 'a=z', 'az');
  fc.assert(
    fc.property(fc.array(fc.tuple(label, label, label), { size: 'medium' }), (rows) => {
      const metrics = { m: { type: 'count', by: { a: '0', b: '1', c: '2' } } };
      const { m } = totals(
        extract({ format: 'json', metrics }, rows.map((row) => JSON.stringify(row)).join('\n')),
      );
      const expected = {};
      for (const name of rows.map(instanceName)) expected[name] = (expected[name] ?? 0) + 1;
      expect(m).toEqual(expected);
    }),
  );
});

test('a number is what Number makes of it, or is skipped', () => {
  const parse = amountParser({ type: 'gauge' });
  const text = fc.oneof(
    madeOf('0123456789.', { minLength: 1, maxLength: 20 }),
    madeOf('12.e+-', { minLength: 1 }),
  );
  fc.assert(fc.property(text, (t) => void expect(parse(t)).toBe(Number.isFinite(+t) ? +t : undefined)));
});

test('numbering the groups of a regex changes nothing that it captures', () => {
  const atom = fc.constantFrom(
    'a',
    '\\(',
    '[(]',
    '[\\](]',
    '\\\\',
    '(a)',
    '(?:a)',
    '(?<!b)',
    '(?<N>.)',
    '(?<N>(a)|b)',
    '\\1',
  );
  fc.assert(
    fc.property(fc.array(atom, { maxLength: 4 }), madeOf('ab(\\', { size: 'medium' }), (atoms, line) => {
      const source = atoms.map((text, index) => text.replace('N', `g${index}`)).join('');
      const { regex, names } = compileMatcher(source);
      const [expected, found] = [new RegExp(source).exec(line), regex.exec(line)];
      expect(found?.slice()).toEqual(expected?.slice());
      for (const [name, text] of Object.entries(expected?.groups ?? {}))
        expect(found[names.indexOf(name)]).toBe(text);
    }),
  );
});

test('a regex finds the same when its .* and .+ are sped up', () => {
  const atom = fc.constantFrom(
    ...String.raw`.* .+ .*? .+? (.*) (.+) (.+)? (?:.*b){2} (?<=(.*)a) (?=(.+)b) (?!.*c) \.* [.*] \\.* a b c | ^ $ \1`.split(
      ' ',
    ),
  );
  const line = fc.string({ unit: fc.constantFrom(...'aaaabbc.*\\\r\u2028😀'), maxLength: 24, size: 'max' });
  fc.assert(
    fc.property(
      fc.array(atom, { minLength: 1, maxLength: 5 }),
      fc.array(line, { minLength: 10 }),
      (atoms, lines) => {
        const source = atoms.join('');
        const find = (regex) =>
          lines.map((text) => regex.exec(text)).map((found) => found && [found.index, ...found]);
        expect(find(compilePattern(source))).toEqual(find(new RegExp(source, 's')));
      },
    ),
  );
});

test('label values can be recovered from a key and from an instance name', () => {
  fc.assert(
    fc.property(fc.array(madeOf('a: %\0\n\x85é'), { minLength: 2 }), (values) => {
      expect(valuesOf(keyOf(values), values.length)).toEqual(values);
      expect(instanceName(values).split('::').map(decodeURIComponent)).toEqual(values);
    }),
  );
});

test.each([
  { format: 'logfmt' },
  { format: 'json' },
  { format: 'columns', header: '^k', skip: { tables: 1, rows: 1 } },
])('%j takes any bytes, cut anywhere, and counts each line once', (format) => {
  const spec = { ...format, metrics: { m: { type: 'sum', value: 'v', by: ['k'] } } };
  const units = [...'kv= "\\{}:,1\n\r\0\xff\xc3\xa9', 'k v\n', 'a 1\n', 'k=a v=1\n', '{"k":"a","v":1}\n'];
  fc.assert(
    fc.property(fc.array(madeOf(units), { size: 'medium' }), (chunks) => {
      const text = chunks.join('');
      const extractor = extractorFor(spec);
      const stream = extractor.open();
      const splitter = new LineSplitter(stream.push);
      for (const chunk of chunks) splitter.push(Buffer.from(chunk, 'latin1'));
      splitter.end();
      while (stream.work());
      expect(totals(extractor)).toEqual(totals(extract(spec, Buffer.from(text, 'latin1'))));
      expect(extractor.counts.lines).toBe(text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0);
      expect(stream.countedBytes).toBe(text.length);
    }),
  );
});
