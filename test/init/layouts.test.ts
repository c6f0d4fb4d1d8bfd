// Outputs that hold more than one plain table. Every row must feed a metric, and no other line may.
import { describe, expect, test } from 'vitest';
import { tryOn } from '../../src/init/trial.js';
import { init, times, valuesOf } from './support.js';

const lines = (...all) => `${all.join('\n')}\n`;

function givesFor(_, sample, expected, rows) {
  const { values, fed, unfed, totals } = init(sample, 'run');
  expect({ values, fed, unfed, skipped: totals.counts.skipped }).toEqual({
    values: expected,
    fed: rows,
    unfed: 0,
    skipped: 0,
  });
}

describe('a table', () => {
  test.each([
    [
      'a title, rulers and a total',
      lines('Disks of host1', 'NAME KB', '---- --', 'vda   1', 'vdb   2', '---- --', '2 in all 3'),
      { kb: { vda: 1, vdb: 2 }, rows: 2 },
      2,
    ],
    [
      'a ruler below its header, and rows that could pass for headers',
      lines(
        'Name   Version   Kind   About',
        '======-=========-======-=====',
        'ant    1~b       all    a tool',
        'bee    2.1-1     all    a tool',
      ),
      { rows: { all: 2 } },
      2,
    ],
    ...[
      ['|', '`-'],
      ['│', '└─'],
    ].map(([trunk, twig]) => [
      `a tree that is drawn with ${trunk}`,
      lines(
        'TARGET       KB USED',
        '/             1    4',
        `${trunk} ${twig}/a        2    5`,
        `${trunk}   ${twig}/a/b    3    6`,
      ),
      {
        kb: { '/': 1, [`${trunk} ${twig}/a`]: 2, [`${trunk}   ${twig}/a/b`]: 3 },
        used: { '/': 4, [`${trunk} ${twig}/a`]: 5, [`${trunk}   ${twig}/a/b`]: 6 },
        rows: 3,
      },
      3,
    ]),
    [
      'a key before each line, and a single column',
      lines('Ip: In Out', 'Ip: 1 2', 'Msg: Type3', 'Msg: 4', 'Udp: Got Sent', 'Udp: 5 6'),
      { ip_in: 1, ip_out: 2, msg_type3: 4, udp_got: 5, udp_sent: 6 },
      3,
    ],
    [
      'a total that would be added twice',
      lines('PID RSS', '7 10', '8 20', 'total 30'),
      { rss: 30, rows: 2 },
      2,
    ],
    [
      'a title and no header',
      lines('total 8', '- 3 Mar 1 2026 x', '- 5 Mar 2 2025 y'),
      { column2: { x: 3, y: 5 }, rows: 2 },
      2,
    ],
    [
      'a banner that tells its columns apart',
      lines('     ---reads--- ---writes---', '      ops    kb    ops    kb', 'vda     1     2      3     4'),
      { reads_ops: { vda: 1 }, reads_kb: { vda: 2 }, writes_ops: { vda: 3 }, writes_kb: { vda: 4 } },
      1,
    ],
    [
      'a number in its header',
      lines('   load      memory', '  1 min  free a b c d e f g h', '   0.50    2m 0 0 0 0 0 0 0 0'),
      { value_1_min: 0.5, free: 2 * 2 ** 20 },
      1,
    ],
    [
      'blanks within cells, and empty cells',
      lines(
        'Limit           Soft Limit  Errors  Hard',
        'Max open files  10                  20',
        'Max threads     unlimited   3       40',
      ),
      {
        soft_limit: { 'Max open files': 10 },
        errors: { 'Max threads': 3 },
        hard: { 'Max open files': 20, 'Max threads': 40 },
        rows: 2,
      },
      2,
    ],
    [
      'words after its last column',
      lines('      CPU0 CPU1', ' 24:     1    2  timer, edge', 'NMI:     3    4  not masked'),
      { cpu0: { '24:': 1, 'NMI:': 3 }, cpu1: { '24:': 2, 'NMI:': 4 }, rows: 2 },
      2,
    ],
    [
      'several processes of one command',
      lines('PID PR RSS COMMAND', '1 20 5 sh', '2 20 7 sh', '3 20 1 sh', '4 20 2 top'),
      { rss: { sh: 13, top: 2 }, rows: 4 },
      4,
    ],
    [
      'bars, as from a database',
      lines(
        '+------+---+',
        '| pool | n |',
        '+------+---+',
        '| a    | 1 |',
        '| b    | 2 |',
        '+------+---+',
        '(2 rows)',
      ),
      { n: { a: 1, b: 2 }, rows: 2 },
      2,
    ],
    [
      'no header or number, but a kind',
      lines('a on /x type ext4', 'b on /y type tmpfs', 'c on /z type tmpfs'),
      { rows: { ext4: 1, tmpfs: 2 } },
      3,
    ],
    [
      'a date above each reading',
      times(2, (at) => `S${at ? 'un' : 'at'} Mar  ${at + 7} 12:00:00 UTC 2026\nDISK KB\nvda ${at + 1}`),
      { kb: { vda: 2 } },
      2,
    ],
    [
      'a state, and more words in some rows',
      lines('lo UP 127.0.0.1/8', 'eth0 DOWN', 'eth1 DOWN'),
      { rows: { UP: 1, DOWN: 2 } },
      3,
    ],
    [
      'a name of two words that stands left of its cells',
      lines('Send-Q Local Address', '5              a:80', '6              b:81'),
      { send_q: 11, rows: 2 },
      2,
    ],
    [
      'a second table, whose header has a word to spare',
      lines(
        'Linux 6.1 (host)',
        '',
        'avg-cpu:  %user %idle',
        '           1.5  98.5',
        '',
        'Device tps',
        'vda 7',
      ),
      { avg_cpu_percent_user: 1.5, avg_cpu_percent_idle: 98.5, tps: { vda: 7 } },
      2,
    ],
    [
      'a second table that has a column of the same name',
      lines(
        'Inet sockets',
        'Proto Queue Lost',
        'tcp 1 2',
        'Local sockets in use',
        'Proto Refs Queue Peers',
        'unix 3 4 5',
      ),
      { queue: { tcp: 1 }, lost: { tcp: 2 }, refs: { unix: 3 }, queue_2: { unix: 4 }, peers: { unix: 5 } },
      2,
    ],
    [
      'a second table, and rulers',
      lines(
        'DISK KB',
        '-------',
        'vda   1',
        '',
        'POOL FREE',
        '---- ----',
        'a       2',
        '---- ----',
        'total   2',
      ),
      { kb: { vda: 1 }, free: { a: 2 } },
      2,
    ],
    [
      'a word that begins every row',
      times(10, (at) => `STAT n${at} ${at ? 0 : 4}`),
      { value: { n0: 4 }, rows: 10 },
      10,
    ],
    [
      'commas, and a title',
      lines('# Sizes of', '# all disks', 'disk,kb', 'vda,1', 'vdb,2'),
      { kb: { vda: 1, vdb: 2 }, rows: 2 },
      2,
    ],
    [
      'words alone',
      lines(
        'Monitor 5.1',
        'Service Name  Status',
        'web           OK',
        'mail          Not running',
        'shop          OK',
      ),
      { rows: { OK: 2, 'Not running': 1 } },
      3,
    ],
    [
      'a title as wide as its rows',
      lines('total 12', '4 /a', '8 /b'),
      { value: { '/a': 4, '/b': 8 }, rows: 2 },
      2,
    ],
    [
      'details below each row',
      lines('State Recv-Q Peer', 'ESTAB 1 [::]:*', '\t mem:(r0)', 'ESTAB 2 [::]:*', '\t mem:(r0)'),
      { recv_q: 3, rows: { ESTAB: 2 } },
      2,
    ],
    [
      'a description after each row',
      lines('hits 4 Requests served', 'misses 2 Requests that went on', 'drops 1 Lost'),
      { value: { hits: 4, misses: 2, drops: 1 }, rows: 3 },
      3,
    ],
    [
      'a total of numbers alone',
      lines('DISK KB', 'vda   1', 'vdb   2', '-------', '2     3'),
      { kb: { vda: 1, vdb: 2 }, rows: 2 },
      2,
    ],
    [
      'a second table that begins with the same names',
      lines('UID PID %wait CMD', '0 1 50 sh', '', 'UID PID RSS CMD', '0 1 7 sh'),
      { percent_wait: { sh: 50 }, rss: { sh: 7 } },
      2,
    ],
    [
      'a time at the end of each reading',
      lines('r free UTC', '1 5 2026-03-01 12:00:00', '2 6 2026-03-01 12:00:01'),
      { r: 2, free: 6 },
      2,
    ],
    ['commands, and no numbers', lines('PID CMD', '1 sh', '2 sh', '3 top'), { rows: { sh: 2, top: 1 } }, 3],
    [
      'a summary above it',
      lines(
        'top - 12:00:00',
        'Task(s):3 total, 1 running',
        'Swap: 9 total, 0 used',
        '',
        'RES COMMAND',
        '4 sh',
        '5 top',
      ),
      { tasks_total: 3, tasks_running: 1, swap_total: 9, res: { sh: 4, top: 5 }, rows: 2 },
      4,
    ],
  ])('with %s', givesFor);

  test('is read up to the line that ends it', () => {
    expect(init('mail 1\t0\nresize 2\t0\n.\n', 'run').values).toEqual({
      column2: { mail: 1, resize: 2 },
      rows: 2,
    });
  });

  test('gives no number that a blank has cut from its unit', () => {
    expect(init('/a 1 3 MB 7\n/b 2 4 kB 8\n', 'run').values).toEqual({
      column2: { '/a': 1, '/b': 2 },
      column5: { '/a': 7, '/b': 8 },
      rows: 2,
    });
  });

  test('in a log, beside one that comes only once, is followed', () => {
    const disks = 'DISK KB\nvda 1\nvdb 2\n\n';
    const { isState, values } = init(`${disks}PID RSS\n7 1\n8 2\n\n${disks}`);
    expect([isState, values.kb]).toEqual([false, { vda: 1, vdb: 2 }]);
  });

  test("passes over the next run's title and total, whose numbers differ", () => {
    const run = (pid, size) =>
      lines(`${pid}: shop`, 'Kbytes Mode', `${size} rw`, `${size} ro`, `${2 * size} total`);
    const later = tryOn(init(run(7, 4), 'run').yaml, Buffer.from(run(81, 50)));
    expect([valuesOf(later).kbytes, later.unfed]).toEqual([{ rw: 50, ro: 50 }, 0]);
  });
});

describe('a report', () => {
  test.each([
    [
      'sections that use the same words',
      lines('Tcp:', '    5 packets sent', 'Udp:', '    7 packets sent', '    2 bad packets received.'),
      { tcp_packets_sent: 5, udp_packets_sent: 7, udp_bad_packets_received: 2 },
      1,
    ],
    [
      'lists, units and percentages',
      lines(
        'on Sat Mar 7 12:00:00 UTC 2026',
        '3 sent, 10% loss',
        'rtt min/max = 1.5/2.5 ms',
        'read 2048 bytes (2.0 KiB)',
      ),
      { sent: 3, loss: 10, rtt_min_ms: 1.5, rtt_max_ms: 2.5, read: 2048 },
      1,
    ],
    ['commas between thousands', lines('Files: 7', 'Read: 1,234,567 bytes'), { files: 7, read: 1234567 }, 1],
    [
      'units in brackets',
      lines('Time per request: 1.5 [ms] (mean)', 'Failed: 2'),
      { time_per_request_ms: 1.5, failed: 2 },
      1,
    ],
    [
      'padding for a colon',
      lines('open files   (-n) 20', 'stack size   (kbytes, -s) 8'),
      { open_files: 20, stack_size_kbytes: 8 },
      1,
    ],
    [
      'a number before each name',
      lines(
        '2 disks',
        '3 partitions',
        ...times(7, (at) => `0 reads ${'abcdefg'[at]}x`)
          .trim()
          .split('\n'),
      ),
      { disks: 2, partitions: 3 },
      1,
    ],
    [
      'times among its lines',
      lines(
        'File: a',
        'Size: 9  Blocks: 8',
        ...['Access', 'Modify', 'Change'].map((key) => `${key}: 2026-03-01 12:00:00`),
      ),
      { size: 9, blocks: 8 },
      1,
    ],
    [
      'the same keys on lines that have names',
      lines('get:calls=2,lost=1', 'set:calls=3,lost=0'),
      { get_calls: 2, get_lost: 1, set_calls: 3 },
      1,
    ],
    [
      'a title above its parts',
      lines('Links', 'lo: up', '  sent 1', 'eth0: up', '  sent 2'),
      { sent: { lo: 1, eth0: 2 } },
      2,
    ],
    ['a colon after other numbers', lines('4 files, 30 bytes packed: 46%'), { files: 4, packed: 30 }, 1],
    ['lines that are alike', lines('TCP: inuse 1', 'UDP: inuse 2'), { tcp_inuse: 1, udp_inuse: 2 }, 1],
    [
      'keys under a header, some of them with text',
      lines('Variable_name\tValue', 'Threads\t4', 'Compression\tOFF', 'Engine\tnone at all'),
      { threads: 4 },
      1,
    ],
    [
      'an indented part for each thing',
      times(
        2,
        (at) =>
          `${at + 1}: eth${at}: <UP> mtu 1500\n    RX: bytes errors\n    ${at + 5} 1\n    TX packets ${at + 8}`,
      ),
      {
        mtu: { eth0: 1500, eth1: 1500 },
        rx_bytes: { eth0: 5, eth1: 6 },
        rx_errors: { eth0: 1, eth1: 1 },
        tx_packets: { eth0: 8, eth1: 9 },
      },
      2,
    ],
    [
      'the same keys for each thing',
      times(2, (at) => `processor : ${at}\nMHz : ${at + 5}\n`),
      { mhz: { 0: 5, 1: 6 } },
      2,
    ],
    ['the same keys for each person', times(2, (at) => `user: u${at}\njobs: ${at + 5}`), { jobs: 11 }, 2],
  ])('with %s', givesFor);

  test('that has commas reads a number which has since gained one', () => {
    const { yaml } = init('Files: 7\nRead: 1,000\n', 'run');
    expect(valuesOf(tryOn(yaml, Buffer.from('Files: 1,007\n')))).toEqual({ files: 1007 });
  });

  test('is not made of a table of people', () => {
    expect(init(`USER JOBS\n${times(9, (at) => `u${at} 2`)}`, 'run').values).toEqual({ jobs: 18, rows: 9 });
  });
});
