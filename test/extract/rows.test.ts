import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compileLogTime } from '../../src/extract/fields/log-time.js';
import { SHARED_DATA, hasSharedData } from '../support/programs.js';
import { count, diagnose, extract, extractorFor, feed, instancesOf, sum, totals } from './support.js';

const gauge = (value, more) => ({ type: 'gauge', value, ...more });

/** The text of the field that an expression gives for one line of logfmt. */
function valueOf(expression, line = 'a=1', options = {}) {
  const spec = { format: 'logfmt', fields: { v: expression }, metrics: { n: count({ by: ['v'] }) } };
  return instancesOf(extract(spec, line, options), 'n')[0]?.labels.v;
}

describe('fields', () => {
  test('fold paths into one route', () => {
    const spec = {
      match: '(?<path>.+)',
      fields: { path: "$path.replace(/\\d+/g, ':id')" },
      metrics: { n: count({ by: ['path'] }) },
    };
    expect(instancesOf(extract(spec, '/users/1/cart\n/users/22/cart\n'), 'n')).toMatchObject([
      { labels: { path: '/users/:id/cart' }, value: 2 },
    ]);
  });

  test("give an optional group a default, on a metric's own match", () => {
    const n = count({ match: '^/a(?:/(?<sub>.+))?', fields: { sub: "$sub ?? 'none'" }, by: ['sub'] });
    expect(totals(extract({ metrics: { n } }, '/a\n/a\n/a/b\n')).n).toEqual({ none: 2, b: 1 });
  });

  test("add up nginx's upstream times", () => {
    const spec = { fields: { t: 'sum(numbers(line))' }, metrics: { t: sum('t') } };
    const extractor = extract(spec, '0.250\n1.000, 0.500\n0.125 : 0.125\n-\n');
    expect([totals(extractor).t, extractor.counts]).toEqual([2, { lines: 4, unmatched: 1, skipped: 0 }]);
  });

  test.each([
    ['$a * 2 // a comment', 'a=21', '42'],
    ['$a == 1', 'a=1', 'true'],
    ["field('%util')", '%util=7', '7'],
    ["field('x' + $a)", 'a=2 x1=no x2=yes', 'yes'],
    ['2n ** 63n + 1n', 'a=1', '9223372036854775809'],
    ['[number($a), number($b), number($c)].join()', 'a=2m b=2M c=0x10', '120,2097152,16'],
    ['numbers($a).join()', 'a="250ms, -1 3-4 1.5K 7th"', '0.25,-1,3,4,1536,7'],
    ['numbers($a).join()', 'a="250 ms, 1.5 s, 2 KiB, 4 sent, 9 min 3 s=1"', '0.25,1.5,2048,4,9,3,1'],
    ["matches($a, /(?<k>\\w):(?<v>\\d)/).map(({ k, v }) => v + k).join('')", 'a=x:1,y:2', '1x2y'],
    ["matches($a, '(?i)(?P<k>X)').length", 'a=xX', '2'],
    ["time($a, ['clf', 'iso8601'])", 'a=1970-01-02T00:00:01.5Z', '86401.5'],
  ])('%s of %j is %s', (expression, line, value) => expect(valueOf(expression, line)).toBe(value));

  test.each([
    '$none.length',
    'null',
    'undefined',
    '$none * 2',
    '[1]',
    '({})',
    '(function f() { f() })()',
    'globalThis.process',
  ])('%s is missing', (expression) => expect(valueOf(expression)).toBeUndefined());

  test("see the clock, the zone and the file's path", () => {
    expect(valueOf('now', 'a=1', { now: () => 5000 })).toBe('5');
    expect(valueOf("time($a, 'yyyy/MM/dd')", 'a=1970/01/02', { timezone: '+01:00' })).toBe('82800');
    const extractor = extractorFor({ fields: { f: 'file' }, metrics: { n: count({ by: ['f'] }) } });
    for (const file of ['/a', '/b', '/a']) feed(extractor.open({ file }), 'x\n');
    expect(totals(extractor).n).toEqual({ '/a': 2, '/b': 1 });
  });

  test("keep JSON's types", () => {
    const spec = {
      format: 'json',
      if: '$ok === true',
      fields: { v: '$a.b + record.c[0]' },
      metrics: { v: sum('v') },
    };
    expect(
      totals(extract(spec, '{"ok":true,"a":{"b":1},"c":[2]}\n{"ok":"true","a":{"b":9},"c":[9]}\n')).v,
    ).toBe(3);
  });

  test('that loop for ever cost their own record and nothing else', () => {
    const spec = {
      match: '(?<k>\\w) (?<v>\\d)?(?<loop>!)?',
      remember: { key: 'k', fields: ['v'] },
      metrics: { v: sum('v'), n: count({ if: '(() => { while ($loop); return true })()' }) },
    };
    const extractor = extract(spec, 'a 1\na 5!\na \n');
    expect([totals(extractor), extractor.counts]).toEqual([
      { v: 2, n: 2 },
      { lines: 3, unmatched: 0, skipped: 1 },
    ]);
  });
});

describe('each', () => {
  test("makes an instance of each of lsblk's devices", () => {
    const spec = {
      multiline: 'all',
      format: 'json',
      each: '$blockdevices',
      metrics: { size: gauge('size', { unit: 'Mbyte', by: ['name'] }) },
    };
    const output = JSON.stringify(
      {
        name: 'hidden',
        blockdevices: [
          { name: 'vda', size: '1.5G' },
          { name: 'vdb', size: '512M' },
        ],
      },
      null,
      2,
    );
    expect(totals(extract(spec, output)).size).toEqual({ vda: 1536, vdb: 512 });
  });

  test("takes an object, nests within a metric, and leaves the record's other fields in sight", () => {
    const n = sum('item', {
      each: '$codes',
      fields: { code: 'key' },
      if: "key != 'total'",
      by: ['host', 'zone', 'code'],
    });
    const spec = {
      format: 'json',
      each: '$zones',
      fields: { zone: 'key' },
      metrics: { n, zones: count({ by: ['key'] }) },
    };
    const line = '{"host":"h","zones":{"a":{"codes":{"2xx":5,"total":5}},"b":{"codes":{"5xx":1}}}}';
    expect(totals(extract(spec, line))).toEqual({
      n: { 'h::a::2xx': 5, 'h::b::5xx': 1 },
      zones: { a: 1, b: 1 },
    });
  });

  test('reads integers that one double would not tell apart', () => {
    const metrics = {
      rx: sum('s.rx', { integer: true, by: ['id'] }),
      all: sum('item', { each: '$l', integer: true }),
    };
    const line =
      '[{"id":9007199254740992,"s":{"rx":9007199254740993},"l":[9007199254740995]},{"id":9007199254740993,"s":{"rx":9007199254740992}}]';
    expect(totals(extract({ format: 'json', each: 'record', metrics }, line))).toEqual({
      rx: { '9007199254740992': 9007199254740993n, '9007199254740993': 9007199254740992n },
      all: 9007199254740995n,
    });
  });

  test('takes 100,000 rows from a record, and none from one that has more', () => {
    const extractor = extract({ each: 'Array(+line).fill(1)', metrics: { n: count() } }, '100001\n100000\n');
    expect([totals(extractor).n, extractor.counts.skipped]).toEqual([100_000, 1]);
  });

  test('takes none from a record whose series would not fit in one commit', () => {
    const spec = {
      each: 'Array(+line)',
      fields: { label: "String(key).padEnd(255, '\\x01')" },
      metrics: { n: count({ by: { a: 'label', b: 'label', c: 'label', d: 'label' } }) },
    };
    const { metrics, unread } = diagnose(spec, '3000\n200\n');
    expect([metrics[0].fed, unread]).toEqual([
      200,
      [{ reason: 'its rows make too many series', count: 1, line: 1 }],
    ]);
  });

  test('gives up on a record whose last row never ends', () => {
    const spec = {
      each: 'Array(+line)',
      metrics: { n: count({ if: '(() => { while (key == 4999); return true })()' }) },
    };
    const extractor = extract(spec, '5000\n7\n');
    expect([totals(extractor).n, extractor.counts.skipped]).toEqual([7, 1]);
  });

  test('says so when it is given text', () => {
    expect(diagnose({ each: 'line', metrics: { n: count() } }, 'ab\n').errors).toEqual([
      { where: 'each', count: 1, line: 1, message: 'it gave a String, not an array or an object' },
    ]);
  });
});

describe('remember', () => {
  const spec = (remember) => ({
    format: 'logfmt',
    remember: { key: 'k', fields: ['v'], ...remember },
    metrics: { n: sum('v', { when: { get: '' } }) },
  });

  test.skipIf(!hasSharedData)("times rsyncd's connections", () => {
    const rules = {
      match: String.raw`^(?<date>\S+ \S+) \[(?<pid>\d+)\] (?<event>\w+)(?: (?<sent>\d+) bytes +received (?<received>\d+))?`,
      fields: {
        at: "time($date, 'yyyy/MM/dd HH:mm:ss')",
        began: "$event == 'connect' ? $at : undefined",
        took: '$at - $began',
      },
      remember: { key: 'pid', fields: ['began'], forMs: 86_400_000 },
      metrics: {
        connected: sum('took', { unit: 'sec', when: { event: 'sent' } }),
        bytes: sum('n', { each: "[{ way: 'out', n: $sent }, { way: 'in', n: $received }]", by: ['way'] }),
      },
    };
    const log = readFileSync(join(SHARED_DATA, 'logs/mtail-rsyncd.log'));
    expect(totals(extract(rules, log, { timezone: 'UTC' }))).toEqual({
      connected: 1181011,
      bytes: { out: 62793673, in: 975017 },
    });
  });

  test('keeps each field of a key apart, and nothing of a row without the key', () => {
    const rules = { ...spec({ fields: ['v', 'w'] }), metrics: { n: count({ by: ['v', 'w'] }) } };
    expect(totals(extract(rules, 'k=a v=1\nk=b v=2\nv=9\nk=a w=3\nk=a v=4\nk=b\nw=9\n')).n).toEqual({
      '1::3': 1,
      '4::3': 1,
    });
  });

  test('without a key, keeps each run to itself', () => {
    const extractor = extract(spec({ key: undefined }), 'v=1\nget=\n');
    feed(extractor.open(), 'get=\nv=10\nget=\n');
    expect(totals(extractor).n).toBe(11);
  });

  test("forgets a key after its time, by the log's clock if there is one", () => {
    const rules = { ...spec({ forMs: 60_000 }), time: { field: 't', format: 'unix' } };
    const log = 't=0 k=a v=1\nt=60 k=a get\nt=61 k=a get\nt=62 k=b v=5\n';
    const extractor = extract(rules, log, { readTime: compileLogTime('unix') });
    expect([totals(extractor).n, [...extractor.remembered.keys()]]).toEqual([1, ['b']]);
  });

  test('holds the 10,000 keys that were stored last', () => {
    const stores = Array.from({ length: 10_000 }, (_, k) => `k=${k} v=${k + 1}\n`).join('');
    const extractor = extract(spec(), `${stores}k=0 v=1\nk=new v=0\nk=0 get\nk=1 get\nk=2 get\n`);
    const keys = [...extractor.remembered.keys()];
    expect([totals(extractor).n, keys.length, keys[0], keys.slice(-2)]).toEqual([
      1 + 3,
      10_000,
      '2',
      ['0', 'new'],
    ]);
  });

  test('bounds the size of a key, and of them all', () => {
    const lines = Array.from({ length: 1000 }, (_, k) => `k=${k} v=${'0'.repeat(4000)}\n`).join('');
    const extractor = extract(spec(), `${lines}k=a v=1\nk=a v=${'0'.repeat(5000)}\nk=a get\n`);
    expect([...extractor.remembered].flat().join('').length).toBeLessThanOrEqual(2 * 2 ** 20);
    expect(totals(extractor).n).toBe(0);
  });
});

test("an expression's split gives what JavaScript's does", () => {
  const texts = ['', 'a', ',', 'a,b', ',a,,b,', 'a::b:::c', 'aaa'];
  const calls = ["','", "'::'", "'aa'", "''", '/[,:]/', "',', 2", ''];
  const fields = Object.fromEntries(calls.map((call, at) => [`s${at}`, `JSON.stringify($t.split(${call}))`]));
  const metrics = { rows: { type: 'count', by: Object.keys(fields) } };
  const {
    metrics: [rows],
  } = extract({ match: '^(?<t>.*)$', fields, metrics }, `${texts.join('\n')}\n`);
  const wanted = texts.map((text) =>
    calls.map((call) => JSON.stringify(new Function('t', `return t.split(${call})`)(text))),
  );
  expect(rows.values().map(({ labels }) => Object.values(labels))).toEqual(wanted);
});
