import { describe, expect, test } from 'vitest';
import { count, extract, extractorFor, feed, instancesOf, totals } from './support.js';

const fieldOf = (format, field, line) =>
  instancesOf(extract({ format, metrics: { n: count({ by: { v: field } }) } }, line), 'n')[0]?.labels.v;

describe('match', () => {
  test("a metric's groups are its own, and hide the command's", () => {
    const metrics = {
      inner: count({ match: 'to (?<who>\\w+)', by: ['who'] }),
      outer: count({ by: ['who'] }),
    };
    const extractor = extract({ match: '^(?<who>\\w+):', metrics }, 'ann: to bob\nann: hello\n-\n');
    expect(totals(extractor)).toEqual({ inner: { bob: 1 }, outer: { ann: 2 } });
    expect(extractor.counts).toEqual({ lines: 3, unmatched: 1, skipped: 0 });
  });

  test.each([
    ['(a)(?:b)(?<v>c)', 'abc', 'c'],
    ['[(\\]](?<v>c)', '(c', 'c'],
    ['\\((?<=\\()(?<!x)(?<v>c)', '(c', 'c'],
    ['(?<q>["\'])(?<v>.*?)\\k<q>', "'a\"b'", 'a"b'],
    ['(?<v>é.)', 'é\u2028', 'é\u2028'],
  ])('%s finds its group', (match, line, value) => {
    const extractor = extract({ match, metrics: { n: count({ by: ['v'] }) } }, line);
    expect(instancesOf(extractor, 'n')[0].labels.v).toBe(value);
  });

  test('when and unless take the whole value, and a missing field fits neither', () => {
    const metrics = { errors: count({ when: { s: '5..|429' } }), others: count({ unless: { s: '5..' } }) };
    const extractor = extract({ format: 'logfmt', metrics }, 's=500\ns=1500\ns=4290\ns=429\nx=1\n');
    expect(totals(extractor)).toEqual({ errors: 2, others: 4 });
  });
});

describe('json', () => {
  test.each([
    ['a.b', '{"a":{"b":"x"}}', 'x'],
    ['/a.b', '{"a.b":true}', 'true'],
    ['/a/1/x~1y~0', '{"a":[0,{"x/y~":null}]}', 'null'],
    ['a', ' {"a":1.50}\r', '1.5'],
    ['a', '{"a":{}}', undefined],
    ['constructor.name', '{}', undefined],
    ['a', '{"s":"\\" 12345678901234567890","a":12345678901234567891}', '12345678901234567891'],
  ])('%s of %s is %s', (field, line, value) => expect(fieldOf('json', field, line)).toBe(value));

  test('an integer above 2^53 is exact', () => {
    const spec = { format: 'json', metrics: { n: { type: 'counter', value: 'a.n', integer: true } } };
    expect(totals(extract(spec, '{"a":{"n":9007199254740993}}')).n).toBe(9007199254740993n);
  });

  test('a broken line is unmatched and the next is read', () => {
    const extractor = extract({ format: 'json', metrics: { n: count() } }, '{"a":1}\n{"a":\nplain\n7\n{}\n');
    expect(totals(extractor).n).toBe(2);
    expect(extractor.counts).toEqual({ lines: 5, unmatched: 3, skipped: 0 });
  });
});

describe('logfmt', () => {
  test.each([
    ['msg="a=b c" a=1', '1'],
    ['a=1 msg="x a=2"', '1'],
    ['a="x=y"', 'x=y'],
    ['a=x=y', 'x=y'],
    ['a="say \\"hi\\" \\\\ \\u00e9\\n\\q"', 'say "hi" \\ é\n\\q'],
    ['a= b=2', ''],
    ['b=2 a', ''],
    ['a=1 is a word', '1'],
    ['a=1 "prose a=2"', '1'],
    ['a=1\ta=2', '2'],
    ['a="never closed', 'never closed'],
    ['aa=1', undefined],
    ['a plain line', undefined],
  ])('a in %j is %j', (line, value) => expect(fieldOf('logfmt', 'a', line)).toBe(value));
});

describe('columns', () => {
  const sum = { metrics: { n: { type: 'sum', value: 'n' } }, format: 'columns' };
  const TABLES = 'title\n\nid n\na 1\nb 2\n\nstray 1000\nn id\n10 a\nid n\na 100\n';
  const header = '^(id|n) ';

  test('the last takes the rest, and a short row lacks the later fields', () => {
    const spec = { format: 'columns', columns: ['a', 'b'], metrics: { n: count({ by: ['b'] }) } };
    const extractor = extract(spec, ' 1\tmy  disk \r\n2\n');
    expect(instancesOf(extractor, 'n').map(({ labels }) => labels)).toEqual([{ b: 'my  disk' }]);
    expect(extractor.counts.unmatched).toBe(1);
  });

  test.each([
    [undefined, 113],
    [{ rows: 1 }, 112],
    [{ rows: 3 }, 100],
    [{ tables: 1 }, 110],
    [{ tables: 2 }, 100],
    [{ tables: 1, rows: 1 }, 100],
  ])('each header names its own table, and skip %j leaves %d', (skip, total) => {
    expect(totals(extract({ ...sum, header, skip }, TABLES)).n).toBe(total);
  });

  test('without a header, blank lines part the tables', () => {
    const spec = { ...sum, columns: ['n'], skip: { tables: 1 } };
    expect(totals(extract(spec, '\n\n1\n2\n\n\n10\n\n20\n')).n).toBe(30);
  });

  test('skip applies to each run', () => {
    const extractor = extract({ match: '(?<n>.+)', skip: { rows: 1 }, metrics: sum.metrics }, '\n100\n1\n');
    feed(extractor.open(), '100\n2\n');
    expect(totals(extractor).n).toBe(3);
  });

  test('files that feed one command keep their own tables', () => {
    const extractor = extractorFor({ ...sum, header });
    const [first, second] = [feed(extractor.open(), 'id n\n'), feed(extractor.open(), 'n id\n')];
    feed(first, '7 1\n');
    feed(second, '10 7\n');
    expect(totals(extractor).n).toBe(11);
  });

  test('a resumed file keeps its header and skips nothing again', () => {
    const extractor = extractorFor({ ...sum, header, skip: { rows: 1 } });
    const { state } = feed(extractor.open(), 'id n\na 100\n');
    feed(extractor.open({ midway: true, state: JSON.parse(JSON.stringify(state)) }), 'a 1\n');
    feed(extractor.open({ midway: true, state: { columns: 7 } }), 'a 100\nid n\na 2\n');
    expect(totals(extractor).n).toBe(3);
  });
});

test('no-break spaces in a header shift no column', () => {
  const spec = { format: 'columns', header: '^a', metrics: { c: { type: 'gauge', value: 'c' } } };
  expect(totals(extract(spec, 'a\u00a0b c\n1 2 3\n'))).toEqual({ c: 3 });
});
