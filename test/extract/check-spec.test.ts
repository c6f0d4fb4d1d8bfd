import { expect, test } from 'vitest';
import { checkSpec } from '../../src/extract/spec/check-spec.js';

const problemsOf = (spec) =>
  checkSpec(spec).map(({ path, message, hint }) => `${path.join('.')}: ${message}; ${hint}`);
const count = (more) => ({ type: 'count', ...more });
const sum = (more) => ({ type: 'sum', value: 'a', ...more });
const histogram = (more) => sum({ type: 'histogram', buckets: [1], ...more });
const labels = (length) => Object.fromEntries(Array.from({ length }, (_, index) => [`l${index}`, 'a']));

test.each([
  [count({ match: '(' }), 'match: bad regex: unterminated group'],
  [sum({ match: '(?>a)(?<v>.)', value: 'v' }), 'match: bad regex: invalid group; there are no atomic groups'],
  [count({ when: { a: 'x)(y' } }), 'when.a: bad regex'],
  [count({ unless: { c: 'x' } }), 'unless.c: nothing provides the field "c"; the fields are a, le'],
  [count({ value: 'a' }), 'value: a count takes no value'],
  [{ type: 'gauge' }, 'type: a gauge needs a value'],
  [sum({ scale: 0 }), 'scale: cannot scale by 0'],
  [sum({ scale: 0.5, integer: true }), 'scale: an integer cannot be scaled'],
  [sum({ unit: 'furlong' }), 'unit: unknown unit "furlong"; use none, one of byte'],
  [sum({ buckets: [1] }), 'buckets: a sum has no buckets'],
  [histogram({ buckets: [] }), 'type: a histogram needs buckets'],
  [histogram({ buckets: [1, 1] }), 'buckets.1: the bucket 1 is not above 1'],
  [histogram({ buckets: [1, Infinity] }), 'buckets.1: the bucket Infinity is not finite'],
  [histogram({ by: ['le'] }), 'by.0: the label "le" is reserved'],
  [count({ by: { hostname: 'a' } }), 'by.hostname: the label "hostname" is reserved'],
  [count({ by: { 'a-b': 'a' } }), 'by.a-b: the label "a-b" must be a letter'],
  [count({ by: ['a', 'a'] }), 'by.1: "a" is listed twice'],
  [count({ by: labels(17) }), 'by: 17 labels are more than 16'],
  [count({ series: [{ a: 'x' }] }), 'series: series needs by'],
  [count({ by: ['a'], series: [{ b: 'x' }] }), 'series.0: a series must give each label'],
  [count({ by: ['a'], series: [{ a: 'x' }, { a: 'y' }], maxSeries: 1 }), 'series: 2 series are more than'],
  [count({ by: ['a'], maxSeries: 100_001 }), 'max_series: this metric cannot have 100001 series'],
  [histogram({ by: ['a'], maxSeries: 50_001 }), 'max_series: this metric cannot have 50001 series'],
])('the metric %j has one problem', (m, problem) => {
  expect(problemsOf({ match: '(?<a>.)(?<le>.)', metrics: { m } })).toEqual([
    expect.stringContaining(`metrics.m.${problem}`),
  ]);
});

test.each([
  [{ metrics: {} }, 'metrics: metrics is empty'],
  [{ metrics: { 'a-b': count() } }, 'metrics.a-b: "a-b" is not a metric name'],
  [{ metrics: { 'a.b': count(), a: count() } }, 'metrics.a.b: "a.b" clashes with "a"'],
  [{ format: 'json', metrics: { a: histogram(), a_sum: count() } }, '"a_sum" clashes with "a"'],
  [{ metrics: { m: sum() } }, 'add a group (?<a>...) to match, or set format'],
  [{ format: 'columns' }, 'format: nothing names the columns'],
  [{ header: 'x' }, 'header: header is only for tables'],
  [{ skip: { tables: 1 } }, 'skip.tables: skip.tables is only for tables'],
  [{ encoding: 'utf-16' }, 'encoding: lines cannot be found in UTF-16; pipe it through iconv'],
  [{ encoding: 'latin' }, 'encoding: unknown encoding "latin"'],
  [{ multiline: {} }, 'multiline: multiline takes either start or continues'],
  [{ multiline: { start: '(' } }, 'multiline.start: bad regex'],
  [{ multiline: 'all', unwrap: 'cri' }, 'multiline: multiline: all cannot join'],
  [{ multiline: 'all', format: 'csv' }, 'multiline: CSV finds the ends of its own rows'],
  [{ format: 'csv', separator: '\\t' }, 'a tab is "\\t", in double quotes'],
  [{ separator: ';' }, 'separator: separator is only for CSV'],
  [{ format: 'json', parse: 'body' }, 'parse: nothing provides the field "body"'],
  [{ format: 'csv', match: '(?<a>.*)', parse: 'a' }, 'parse: a field holds one row'],
  [{ remember: { fields: ['a'] } }, 'remember.fields.0: nothing provides'],
  [{ fields: { a: '$b', b: '1' } }, 'fields.a: nothing provides the field "b"'],
  [{ if: "field('%b')" }, 'if: nothing provides the field "%b"'],
  [{ fields: Object.fromEntries(Object.keys(labels(201)).map((name) => [name, '1'])) }, 'over 200 fields'],
  [{ if: '1 +' }, 'if: bad expression: it ends too soon'],
  [{ if: '1) + (2' }, 'if: bad expression: unexpected token at ") + (2"'],
  [{ if: 'line and file' }, 'write && for "and"'],
  [{ if: 'status > 1' }, 'unknown name "status"; write $status for a field'],
  [{ if: 'process.exit()' }, 'unknown name "process"'],
  [{ if: "import('fs')" }, 'cannot import or wait'],
  [{ format: 'json', if: '$a = 1' }, 'to compare, write =='],
  [{ each: 'record' }, 'each: record is the parsed JSON, and there is none'],
  [{ each: 'item' }, 'each: item has a meaning only after each'],
  [{ if: "time(line, 'YYYY')" }, 'if: the time format "YYYY"'],
  [{ format: 'json', time: { field: 't', format: ['clf', 'x'] } }, 'time.format.1: the time format "x"'],
  [{ skip: { rows: -1 } }, 'skip.rows: cannot skip -1 rows'],
  [{ format: 'columns', columns: ['a', 'a'] }, 'columns.1: two columns are named "a"'],
  [{ time: { field: 't', format: 'clf' } }, 'time.field: nothing provides'],
  [{ format: 'json', time: { field: 't', format: '%Y-%m-%d' } }, 'time.format: the time format "%Y-%m-%d"'],
])('the command %j has one problem', (spec, problem) => {
  expect(problemsOf({ metrics: { n: count() }, ...spec })).toEqual([expect.stringContaining(problem)]);
});

test.each([
  [{ if: '$a + $b' }, 'joins text, and does not add; write number($a) + number($b)'],
  [{ if: '$a > $b' }, 'compares text'],
  [{ if: '$a in [500, 502]' }, 'write [500, 502].includes(number($a))'],
  [{ if: "$a in ['GET']" }, "write ['GET'].includes($a)"],
  [{ if: '[500, 502].includes($a)' }, 'write [500, 502].includes(number($a))'],
  [{ if: '200 <= $a < 300' }, 'write 200 <= $a && $a < 300'],
  [{ if: '$a === true' }, 'write number($a) == true'],
  [
    { format: 'nagios', metrics: { n: { type: 'gauge', value: 'max', unit: 'byte' } } },
    'add fields: { max: "$max?.concat($unit)" }',
  ],
  [{ if: '$a === 200' }, 'compares text with a number'],
  [{ time: { field: 't', format: 'yyyy-mm-dd HH:MM:ss' } }, 'month and minute are swapped'],
  [{ if: "time($t, 'dd/mm/yy HH:MM')" }, 'write dd/MM/yy HH:mm'],
  ...['agent', 'userid', 'groupid'].map((label) => [
    { metrics: { n: count({ by: [label] }) } },
    "hides pmcd's label",
  ]),
  [{ metrics: { n: count({ when: { a: '>0.25' } }) } }, 'write if: $a > 0.25'],
  [{ match: '\\Qa.b\\E' }, 'put a backslash before'],
  [{ match: 'a[\\h]' }, 'write [ \\t]'],
  [{ match: '\\e' }, 'write \\x1b'],
  [{ match: '[^]]' }, 'write [^\\]]'],
  [{ match: '[:digit:]' }, 'write [[:digit:]]'],
  [{ match: '%{IP:client} x' }, 'is a grok pattern, which is taken as plain text; use template'],
  [{ match: '/error/i' }, 'begin with (?i)'],
  [{ match: '/^error/' }, 'has slashes around it'],
])('the command %j gets one warning', (keys, words) => {
  const spec = { format: 'logfmt', metrics: { n: count() }, ...keys };
  expect(problemsOf(spec)).toEqual([expect.stringContaining(words)]);
  expect(checkSpec(spec)[0].severity).toBe('warning');
});

test.each([
  { format: 'json', if: '$a + $b > 1' },
  { format: 'logfmt', fields: { n: 'number($a)' }, if: "$n + $n > 1 && $a + '/' + $b" },
  { if: "[[1]].map(([{ x = Math.PI }], ...rest) => x + rest.length + '$1').length" },
  { format: 'json', if: '[500].includes($a) && $b == true && $a in $c' },
  { format: 'nagios', metrics: { n: { type: 'gauge', value: 'max' } } },
  {
    format: 'nagios',
    fields: { max: '$max?.concat($unit)' },
    metrics: { n: { type: 'gauge', value: 'max', unit: 'byte' } },
  },
  { match: '/api/' },
  { match: '/users/\\d+/' },
  { match: '/api/v1/items' },
  { unwrap: 'docker', time: { field: 'time', format: ['unix_us', 'yyyyMMddHHmmss'] } },
])('the command %j is sound', (keys) => expect(problemsOf({ metrics: { n: count() }, ...keys })).toEqual([]));

test('a metric may be at each limit', () => {
  const metrics = {
    a: count({ by: labels(16), maxSeries: 100_000 }),
    b: histogram({ by: ['a'], maxSeries: 50_000 }),
  };
  expect(problemsOf({ format: 'json', metrics })).toEqual([]);
});
