// The samples are built here, so their totals are known by construction.
import { describe, expect, test } from 'vitest';
import { compileLogTime } from '../../src/extract/fields/log-time.js';
import { tryOn } from '../../src/init/trial.js';
import { fixture, init, times, valuesOf } from './support.js';

const stamp = (at) => `2026-03-01T12:00:${String(at).padStart(2, '0')}Z`;
const LEVELS = ['info', 'info', 'Warn', 'ERROR'];
const event = (at) => ({
  ts: stamp(at),
  level: LEVELS[at % 4],
  status: at % 2 ? 500 : 200,
  bytes: 100 * at,
  took_ms: 10,
  pid: 7,
});
const EVENTS = {
  records: { info: 10, Warn: 5, ERROR: 5 },
  by_status: { 200: 10, 500: 10 },
  bytes: 19000,
  'bytes_each.sum': 19000,
  'bytes_each.count': 20,
  'took.sum': 0.2,
  'took.count': 20,
};
const json = times(20, (at) => JSON.stringify(event(at)));
const logfmt = times(20, (at) =>
  Object.entries(event(at))
    .map((pair) => pair.join('='))
    .join(' '),
);
const csv = (separator) =>
  `${Object.keys(event(0)).join(separator)}\n${times(20, (at) => Object.values(event(at)).join(separator))}`;
const eachLine = (text, change) => text.replace(/.+/g, change);

describe('a log of events', () => {
  test.each([
    ['JSON', json],
    ['logfmt', logfmt],
    ['CSV', csv(',')],
    ['CSV with semicolons, CRLF and a byte order mark', `\ufeff${csv(';').replaceAll('\n', '\r\n')}`],
    ['CSV with tabs', csv('\t')],
    ['CSV below a title', `Requests of the day,,,,,\n\n${csv(',')}`],
    ['CSV in quotes', csv(',').replace(/[^,\n]+/g, '"$&"')],
    ['coloured logfmt', logfmt.replaceAll('level', '\x1b[31mlevel\x1b[0m')],
    ['JSON after a time', eachLine(json, (line) => `2026/03/01 12:00:00 ${line}`)],
    ['logfmt after a time', eachLine(logfmt, (line) => `2026/03/01 12:00:00 done ${line}`)],
    [
      'JSON from Docker',
      eachLine(json, (line) => JSON.stringify({ log: `${line}\n`, stream: 'stdout', time: stamp(0) })),
    ],
    [
      'logfmt from CRI, cut in two',
      eachLine(
        logfmt,
        (line) => `${stamp(0)} stdout P ${line.slice(0, 30)}\n${stamp(0)} stdout F ${line.slice(30)}`,
      ),
    ],
  ])('in %s', (_, sample) => {
    const { values, keys, isState } = init(sample);
    expect([values, isState, keys.metrics.bytes.unit, keys.metrics.took.unit]).toEqual([
      EVENTS,
      false,
      'byte',
      'sec',
    ]);
    expect(keys.time).toBeDefined();
  });

  test('counts a record that has no level, and finds a level under a dotted key', () => {
    const sample = times(10, (at) => JSON.stringify(at < 7 ? { 'log.level': 'audit' } : { msg: 'x' }));
    expect(init(sample).values).toEqual({ records: { audit: 7, none: 3 } });
  });

  test('takes units from values, passes over dashes, and owns up to a guess', () => {
    const { values, yaml, totals } = init(
      times(4, (at) => `level=info wait=${at ? '1m30s' : '250ms'} size=${at ? '1KiB' : '-'} duration=20`),
    );
    expect(values).toMatchObject({ 'wait.sum': 270.25, size: 3072, 'duration.sum': 0.08 });
    expect([totals.counts.skipped, yaml.match(/#.*takes it for milliseconds.*\n +(\w+)/)[1]]).toEqual([
      0,
      'duration',
    ]);
  });

  test('keeps a column of numbers that has a word in it', () => {
    expect(init('level,bytes\ninfo,5\ninfo,#REF!\ninfo,7\n').values.bytes).toBe(12);
  });

  test('does not add up running totals, or the memory in use', () => {
    const { keys } = init(
      times(12, (at) => JSON.stringify({ net: { bytes: at * at, spare_bytes: 5 }, heap_bytes: at })),
    );
    expect(keys.metrics).toMatchObject({
      net_bytes: { type: 'counter' },
      net_spare_bytes: { type: 'gauge' },
      heap_bytes: { type: 'gauge' },
    });
  });

  test("gets an example, or the wrapper's own, inside a container", () => {
    const inCri = (text) => eachLine(text, (line) => `${stamp(0)} stdout F ${line}`);
    expect(
      init(inCri(fixture('java.log').toString())).values.exceptions['java.lang.ArithmeticException'],
    ).toBe(2);
    expect(init(inCri('hello\nworld\n')).values).toEqual({ messages: { 'stdout none': 2 } });
  });
});

describe('free text', () => {
  test.each([
    ['2026-03-01 12:00:05,250 LEVEL shop: done', '05.250'],
    ['2026-03-01  12:00:05 0 [LEVEL] done', '05.000'],
    ['2026/03/01 12:00:05 [LEVEL] 7#7: done', '05.000'],
    ['[Sun Mar 01 12:00:05.250000 2026] [core:LEVEL] done', '05.250'],
    ['01-Mar-2026 12:00:05.250 LEVEL [main] done', '05.250'],
    ['LEVEL [main] 2026-03-01T13:00:05+01:00 done', '05.000'],
    ['Mar  1 12:00:05 host shop[7]: LEVEL done', '05.000'],
    ['Mar 01, 2026 12:00:05 PM Shop main\nLEVEL: done', '05.000'],
  ])('%j gives its level and time', (layout, seconds) => {
    const sample = times(6, (at) => layout.replace('LEVEL', at < 4 ? 'INFO' : 'ERROR'));
    const { values, keys, unfed } = init(sample);
    expect([values.records, unfed]).toEqual([{ INFO: 4, ERROR: 2 }, 0]);
    const { time } = new RegExp(keys.match).exec(sample).groups;
    const read = compileLogTime(keys.time.format, { timezone: 'UTC', year: 2026 });
    expect(new Date(read(time)).toISOString()).toBe(`2026-03-01T12:00:${seconds}Z`);
  });

  test("keeps a program's own levels, joins stack traces, and is not misled by a message", () => {
    const lines = [
      'INFO retried after ERROR',
      'INFO in 20ms',
      'AUDIT saw an ERROR',
      'ERROR failed in 1.5s\n  at a\n  WARN at b',
    ];
    const { values } = init(times(4, (at) => `${stamp(at)} ${lines[at]}`));
    expect(values).toEqual({
      records: { INFO: 2, AUDIT: 1, ERROR: 1 },
      'duration.sum': 1.52,
      'duration.count': 2,
    });
  });

  test('needs only a level, or only a time', () => {
    expect(init('INFO:root:started\nWARNING:root:slow\n').values).toEqual({
      records: { INFO: 1, WARNING: 1 },
    });
    expect(init('I0301 12:00:05.250000 7 main.go:1] up\n').values).toEqual({ records: { I: 1 } });
    expect(init(times(3, (at) => `Mar  1 12:00:05 host ${at ? 'cron[7]' : 'kernel'}: x`)).values).toEqual({
      records: 3,
      by_program: { cron: 2, kernel: 1 },
    });
  });

  test.each([
    [
      'a letter for a level',
      `${stamp(0)} relay[7] N up\n${stamp(1)} relay[7] E down\n`,
      { records: { N: 1, E: 1 } },
    ],
    ['seconds since 1970', '[1772366400] WARN a\n[1772366401] INFO b\n', { records: { WARN: 1, INFO: 1 } }],
    ['marks before some times', `--${stamp(0)}-- a\nb\n\n${stamp(1)} c\n`, { records: 2 }],
    ['blank lines between records', `${stamp(0)} a\n\n${stamp(1)} b\n\n`, { records: 2 }],
    [
      'no level, but words that say what happened',
      `${stamp(0)} install a\n${stamp(1)} remove /etc/install\n${stamp(2)} ops: cannot install b\n`,
      { records: 3, events: { install: 2, remove: 1 }, problems: 1 },
    ],
    [
      'a time only where a long entry begins',
      times(2, (at) => `Began: ${stamp(at)}\n${times(9, () => 'a b')}Ended: ${stamp(9)}`),
      { records: 2 },
    ],
    [
      'a banner above its first time',
      `shop 1.2\nready\n260301 12:00:00 a\n${times(30, () => '  b')}`,
      { records: 2 },
    ],
    [
      'requests without quotes',
      '1772366400.5 HIT/200 512 GET /a\n',
      { records: 1, requests: { 'GET 200': 1 } },
    ],
    [
      'short levels after a process id',
      `${stamp(0)} [7] [INF] a\n${stamp(1)} [7] [WRN] b\n`,
      { records: { INF: 1, WRN: 1 } },
    ],
    ['a banner, and levels', `shop is up\n${stamp(0)} INFO a\n`, { records: { INFO: 1, none: 1 } }],
    [
      'dates of an unknown form',
      '26|03|01 12:00:00 WARN a\n26|03|01 12:00:01 INFO b c\n',
      { records: { WARN: 1, INFO: 1 } },
    ],
    ['only a tag in brackets', '[7:5 0] up\n[7:4 0] cannot read it\n', { records: 2, problems: 1 }],
    [
      'a program where syslog has a host',
      times(2, () => 'Mar  1 12:00:05 imap: Info: a'),
      { records: { Info: 2 } },
    ],
    [
      'a letter before the time',
      `[W ${stamp(0)}] ERROR a\n[I ${stamp(1)}] INFO b\n`,
      { records: { W: 1, I: 1 } },
    ],
    [
      'the layout of RFC 5424',
      `<12>1 ${stamp(0)} host cron 7 - - a\n`,
      { records: 1, by_program: { cron: 1 } },
    ],
    [
      'only requests',
      'GET / 200 1.5 ms\nGET /a 404 0.5 ms\n',
      {
        records: 2,
        by_kind: { GET: 2 },
        requests: { 'GET 200': 1, 'GET 404': 1 },
        'duration.sum': 0.002,
        'duration.count': 2,
      },
    ],
    [
      'pairs after an id',
      '6b.1 0x7f conn=1 op=0 read\n6b.2 0x7f conn=1 op=1 failed\n6b.3 0x7f up\n',
      { records: 3, events: { read: 1, failed: 1 }, problems: 1 },
    ],
    ['a level with a number', 'debug1: a\ndebug2: b\nplain\n', { records: { debug: 2, none: 1 } }],
    [
      'neither time nor level',
      'cache: skipping a\ncache: cleaning b\n  and c\ncache: failed\n',
      { records: 3, events: { skipping: 1, cleaning: 1, failed: 1 }, problems: 1 },
    ],
  ])('may have %s', (_, sample, expected) => {
    const { values, unfed, isState } = init(sample);
    expect([values, unfed, isState]).toEqual([expected, 0, false]);
  });

  test('gets no time if day and month could be either way round', () => {
    expect(init('01/02/2026 12:00:05 INFO x\n').keys.time).toBeUndefined();
    expect(init('01/22/2026 12:00:05 INFO x\n').keys.time.format).toBe('MM/dd/yyyy HH:mm:ss');
  });
});

describe("a command's readings", () => {
  test.each([
    [
      'a header of two words, and a mount point with an id',
      'Filesystem  Size Use% Mounted on\ntmpfs        1.5G  10% /run\ntmpfs           0    - /mnt/my disk\noverlay        2K   5% /var/lib/docker/3f9a1c27e0b4\n',
      { size: { '/run': 1.5 * 2 ** 30 }, use_percent: { '/run': 10 }, rows: 3 },
    ],
    [
      'a column with no name',
      '       total  used\nMem:      10     4\nSwap:      2     1\n',
      { total: { 'Mem:': 10, 'Swap:': 2 }, used: { 'Mem:': 4, 'Swap:': 1 }, rows: 2 },
    ],
    [
      'rows that nothing names',
      'USER  PID  RSS STAT\nroot    1   10 S\nbin     2    5 S\nroot    3    1 R\n',
      { rss: 16, rows: { S: 2, R: 1 } },
    ],
    [
      'a title, and a clock in the header',
      'Linux 6.1 (host)\n\n12:00:00 CPU %usr\n12:00:01 all 1.5\n12:00:02 all 2.5\n',
      { percent_usr: { all: 2.5 } },
    ],
    [
      'a blank line below the header',
      'blocks name\n\n  8 vda\n  4 vdb\n',
      { blocks: { vda: 8, vdb: 4 }, rows: 2 },
    ],
    ['no header', '12\t/etc\n30\t/var\n', { value: { '/etc': 12, '/var': 30 }, rows: 2 }],
    ['one number', '42\n', { value: 42 }],
    [
      'keys and values',
      'Name: shop\nPid: 7\nMemFree:  12 kB\nCPU(s): 2\nlag = 250ms\n',
      { mem_free: 12, cpus: 2, lag: 0.25 },
    ],
    [
      'numbers among words',
      ' 12:00:00 up 57 min,  1 user,  load average: 0.50, 0.25, 0.10\n',
      { users: 1, load_average: 0.5, load_average_2: 0.25, load_average_3: 0.1 },
    ],
    [
      'a JSON array',
      '[{"ifname":"lo","rx":{"bytes":5}},{"ifname":"eth0","rx":{"bytes":7}}]',
      { rx_bytes: { lo: 5, eth0: 7 }, rows: 2 },
    ],
    [
      'an array within JSON',
      '{\n "pools": [\n{"name":"a","free":1},\n{"name":"b","free":2}\n]}',
      { free: { a: 1, b: 2 }, rows: 2 },
    ],
    ['a JSON object', '{"name":"shop","queue":{"depth":3}}\n', { queue_depth: 3 }],
  ])('with %s', (_, sample, expected) => {
    const { values, isState, totals } = init(sample, 'run');
    expect([values, isState, totals.counts.skipped]).toEqual([expected, true, 0]);
  });

  test("have the kernel's kB in 1,024s, and df's blocks", () => {
    expect(init('MemFree: 12 kB\n', 'run').keys.metrics.mem_free.unit).toBe('Kbyte');
    expect(init('Filesystem Type 1K-blocks Used\n/dev/vda ext4 10 4\n', 'run').keys.metrics).toMatchObject({
      size: { unit: 'Kbyte' },
      used: { unit: 'Kbyte' },
    });
    expect(init('Filesystem 1M-blocks Used\n/dev/vda 10 4\n', 'run').keys.metrics.used.unit).toBe('Mbyte');
  });

  test('become one labelled metric when there are many keys', () => {
    expect(
      init(
        times(100, (at) => `pages_${at} ${at}`),
        'run',
      ).values.value,
    ).toMatchObject({ pages_1: 1, pages_99: 99 });
  });

  test('show the latest of a table that never ends', () => {
    const table = (free) => `procs ---memory---\n r  free sy id\n 1  10    1 99\n 2  ${free}    3 97\n`;
    const { yaml, isState } = init(table(20), 'stream');
    const later = tryOn(yaml, Buffer.from(table(20) + table(30)));
    const values = valuesOf(later);
    expect(later.totals.counts.skipped).toBe(0);
    expect([values, isState]).toEqual([{ r: 2, free: 30, sy: 3, idle: 97 }, false]);
  });
});

test.each([
  ['', 'is empty'],
  [' \n\n', 'is empty'],
  [Buffer.from(Array.from({ length: 4000 }, (_, at) => (at * 37 + 11) % 256)), 'is binary'],
  [Buffer.alloc(100), 'is binary'],
  [Buffer.from('\ufefflevel=info a=1\n', 'utf16le'), 'is UTF-16'],
  ['a,b\r1,2\r', 'CR alone'],
  ['It was late, and the road was long.\nNobody came.\nThe 2 of them, tired, went home.\n', 'has no shape'],
  ['Routes\nDestination   Gateway   Metric\n', 'no rows'],
  ['time,level,bytes\n', 'no rows'],
  ['apple\npear\nplum\n', 'has no shape'],
])('unusable sample %# gets a message that says why', (sample, message) => {
  for (const kind of ['file', 'run']) expect(() => init(sample, kind)).toThrow(message);
});
