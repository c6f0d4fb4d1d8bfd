import { describe, expect, test } from 'vitest';
import { count, diagnose, extract, extractorFor, feed, instancesOf, sum, totals } from './support.js';

describe('csv', () => {
  const spec = { format: 'csv', metrics: { n: sum('n', { by: ['who'] }) } };
  const sums = (extractor) =>
    Object.fromEntries(instancesOf(extractor, 'n').map(({ labels, value }) => [labels.who, value]));

  test('an empty cell keeps its place, where columns loses it and warns', () => {
    const rules = { columns: ['id', 'who', 'n', 'm'], metrics: { n: sum('n') } };
    const rows = 'a\tamy\t100\t7\nb\t\t200\t9\n';
    expect(totals(extract({ ...rules, format: 'csv', separator: '\t' }, rows)).n).toBe(300);
    expect(diagnose({ ...rules, format: 'columns' }, rows).warnings).toEqual([
      { line: 2, message: expect.stringContaining('rows differ in their number of columns, from 4 to 3') },
    ]);
    expect(diagnose({ ...rules, format: 'columns' }, 'a b 1 sleep\na b 1 sleep 10\n').warnings).toEqual([]);
  });

  test.each([
    ['quotes', {}, 'who,n\n"a,""b""\nc",1\n3.5" disk,"2"\n', { 'a,"b"\nc': 1, '3.5" disk': 2 }],
    ["a spreadsheet's habits", {}, '\ufeff"who", n\r\n\r\n a , 1,\r\n,\r\nwho,n\r\na,2', { a: 3 }],
    ['a title', { header: '^who', separator: ';' }, 'Report\n\nwho;n\na;1\n\na;2\n', { a: 3 }],
    ['a later header in another order', {}, 'who,n,m\na,1,50\nwho,m,n\na,50,1\n', { a: 2 }],
    ['a later header with a column more', {}, 'who,n\na,1\nwho,n,m\na,1,50\n', { a: 2 }],
    ['a later header with a column less', {}, 'who,m,n\na,50,1\nwho,n\na,1\n', { a: 2 }],
    ['a row that begins as the header does', {}, 'who,n,m\nwho,1,m\nwho,2,\n', { who: 3 }],
    ['given names', { columns: ['who', 'n'] }, 'a,1,more\n', { a: 1 }],
    ['a row of units', { skip: { rows: 1 } }, 'who,n\ntext,9\na,1\n', { a: 1 }],
    ['a separator that is not quoted', {}, 'who,n\na,1,234\na,1\n', { a: 1 }],
    ['a quote that is never closed', {}, 'who,n\na,1\n"a,2\na,3\n', { a: 1 }],
  ])('reads %s', (_, keys, text, expected) =>
    expect(sums(extract({ ...spec, ...keys }, text))).toEqual(expected),
  );

  test('another separator or letter case is named as a cause', () => {
    expect(diagnose(spec, 'who;n\na;1\n').warnings[0].message).toContain('set separator');
    expect(diagnose(spec, 'Who,n\na,1\n').warnings[0].message).toContain('has "Who", and not "who"');
  });

  test('a file that is followed from its end takes its names from its start', () => {
    const extractor = extractorFor({ ...spec, header: '^n' });
    feed(extractor.open({ midway: true, firstBytes: () => Buffer.from('Title\nn,who\n9,a\n9,') }), '1,a\n');
    expect(sums(extractor)).toEqual({ a: 1 });
  });

  test.each(['a,1\n', 'n,who\n1,a\n', 'x,y,z,n,who\n,,,1,a\n'])(
    'the file after a rotation may be %j',
    (text) => {
      const extractor = extractorFor(spec);
      feed(extractor.open({ state: feed(extractor.open(), 'who,n\n').state }), text);
      expect(sums(extractor)).toEqual({ a: 1 });
    },
  );
});

describe('nagios', () => {
  const gauges = (value, output, keys = {}, more = {}) =>
    totals(
      extract(
        { format: 'nagios', ...keys, metrics: { g: { type: 'gauge', value, by: ['label'], ...more } } },
        output,
      ),
    ).g;

  test('gives all three loads', () => {
    const line =
      'LOAD OK - total load average: 0.52, 0.40, 0.31|load1=0.520;5.000;10.000;0; load5=0.400;4.000;6.000;0; load15=0.310;;4.000;0; \n';
    expect(gauges('value', line)).toEqual({ load1: 0.52, load5: 0.4, load15: 0.31 });
    expect(gauges('warning', line)).toEqual({ load1: 5, load5: 4 });
  });

  test.each([{}, { multiline: 'all' }])(
    'finds data on later lines, and none in the text, with %j',
    (keys) => {
      const output = "OK | a=1%\nthreads=9\nmore | 'b ''x''=y'=2c;1:5\nc=3 d=U\n";
      expect(gauges('value', output, keys)).toEqual({ a: 1, "b%20'x'=y": 2, c: 3 });
    },
  );

  test('converts units', () => {
    const fields = { max: '$max?.concat($unit)' };
    expect(gauges('max', 'OK|a=1MB;;;0;5 b=1MB', {}, { unit: 'byte', fields })).toEqual({ a: 5e6 });
    expect(gauges('value', 'OK|time=0.25s;;;0 size=2KB', {}, { unit: 'msec' })).toEqual({ time: 250 });
  });
});

test.each([
  [{ format: 'json' }, '{"n":2}'],
  [{ format: 'csv', columns: ['m', 'n'] }, '1,2'],
])('parse applies %j to a field', (keys, body) => {
  const spec = {
    ...keys,
    match: '^(?<app>\\w+): (?<rest>.*)',
    parse: 'rest',
    metrics: { n: sum('n', { by: ['app'] }) },
  };
  expect(totals(extract(spec, `web: ${body}\nweb: "\nweb: ${body}\n`)).n).toEqual({ web: 4 });
});

describe('a number', () => {
  const valueOf = (text, more) =>
    totals(extract({ match: '(?<v>.*)', metrics: { g: { type: 'gauge', value: 'v', ...more } } }, text)).g;

  test('adds up across units', () => {
    expect(
      totals(extract({ match: '(?<v>.*)', metrics: { t: sum('v', { unit: 'sec' }) } }, '250ms\n1.5s\n2m\n'))
        .t,
    ).toBe(121.75);
  });

  test.each([
    ['0x1f', undefined, 31],
    ['true', undefined, 1],
    ['False', undefined, 0],
    ['1.1s', 'msec', 1100],
    ['1m30s', 'min', 1.5],
    ['-1h 30min', 'hour', -1.5],
    ['12µs', 'nsec', 12_000],
    ['01:02:03', 'sec', 3723],
    ['2-00:00:00.5', 'sec', 172_800.5],
    ['02:03', 'sec', undefined],
    ['1m30', 'sec', undefined],
    ['1.5G', 'Mbyte', 1536],
    ['2m', 'Kbyte', 2048],
    ['512 KiB', 'byte', 524_288],
    ['1KB', 'byte', 1024],
    ['1kB', 'byte', 1000],
    ['10MB', 'byte', 1e7],
    ['300B', 'byte', 300],
    ['2MiB/s', 'Kbyte/sec', 2048],
    ['10Mb', 'byte', undefined],
    ['1s', 'byte', undefined],
    ['1G', 'sec', undefined],
    ['1,234', 'byte', undefined],
  ])('%s in %s is %s', (text, unit, value) => expect(valueOf(text, { unit })).toBe(value));

  test('with a unit is not scaled, and is rounded for an integer', () => {
    expect(['250', '250ms'].map((text) => valueOf(text, { unit: 'sec', scale: 0.001 }))).toEqual([
      0.25, 0.25,
    ]);
    expect(valueOf('1.1K', { unit: 'byte', integer: true })).toBe(1126n);
    expect(valueOf('0x7fffffffffffffff', { integer: true })).toBe(2n ** 63n - 1n);
  });
});

test.each([
  ['(?i)error', 'An ERROR', 'err'],
  ['^[[:digit:]]+$', '123', 'd]'],
  ['^[^[:alpha:][:space:]-]+$', '1_2', '1-2'],
  ['\\Aerror\\z', 'error', 'Aerrorz'],
  ['^(?P<a>.)(?P=a)$', 'xx', 'xy'],
  ['^\\p{L}+\\-\\"{\\pN]$', 'Bär-"{1]', 'p{L}-"{1]'],
  ['^[\\p{Greek}\\w-]+$', 'α-b', 'я'],
  ['^\\\\A\\(?P<$', '\\AP<', 'P<'],
])('%s matches %j and not %j', (regex, good, bad) => {
  const metrics = {
    match: count({ match: regex, by: ['v'] }),
    when: count({ when: { v: regex.replace('error', '.*error') }, by: ['v'] }),
  };
  const extractor = extract({ match: '(?<v>.*)', metrics }, `${good}\n${bad}\n`);
  for (const name of ['match', 'when'])
    expect(instancesOf(extractor, name).map(({ labels }) => labels.v)).toEqual([good]);
});
