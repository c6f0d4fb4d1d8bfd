import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runLive } from '../../src/cli/trying/live.js';
import { SAMPLES, examplePath } from '../extract/samples.js';
import { ME } from '../support/pipe-client.js';
import { CLI, SHARED_DATA, hasSharedData, isRoot, pcpPipe, start, tempFolder } from '../support/programs.js';

function configWith(command) {
  const path = join(tempFolder(), 'draft.yaml');
  writeFileSync(path, JSON.stringify({ commands: { web: { user: ME, follow: '/none.log', ...command } } }));
  return path;
}

const tryInput = (rules, input, ...flags) =>
  pcpPipe(['try', 'web', '-c', configWith(rules), '--input', '-', ...flags], { input });

function valuesIn({ stdout, stderr }) {
  expect(stderr).toBe('');
  return Object.fromEntries(
    JSON.parse(stdout).metrics.map(({ name, labels, value }) => [
      [name, ...Object.values(labels)].join(' '),
      value,
    ]),
  );
}

test.skipIf(!hasSharedData).each(Object.keys(SAMPLES))(
  'gives the known values of the %s sample',
  async (name) => {
    const { file, rules, values } = SAMPLES[name];
    const args = ['try', 'web', '-c', configWith(rules), '--input', join(SHARED_DATA, file), '--json'];
    expect(valuesIn(await pcpPipe(args))).toEqual(values);
  },
);

test('--json has the documented shape, with 64-bit integers in full', async () => {
  const metrics = { n: { type: 'sum', value: 'n', integer: true, by: ['k'] } };
  const { stdout } = await tryInput(
    { format: 'logfmt', metrics },
    'k="a \\"b" n=9007199254740993\n?\n',
    '--json',
  );
  expect(stdout).toBe(
    '{"metrics":[{"name":"n","labels":{"k":"a \\"b"},"value":9007199254740993}],"lines":2,"unmatched":1}\n',
  );
});

test('shows bars, skipped values, idle metrics and where a regex stopped fitting', async () => {
  const metrics = {
    time: { type: 'histogram', value: 'ms', buckets: [1, 10] },
    writes: { type: 'count', when: { op: 'put' } },
  };
  const input = 'get took 1\nget took 5\nget took 5\nget took -\nget \x1b[2J\x01failed\n';
  const { stdout } = await tryInput({ match: '^(?<op>\\w+) took (?<ms>\\S+)', metrics }, input);
  expect(stdout).toMatch(/le=1 .* 1 │ █{15} .*\n.*le=10 .* 3 │ █{30} /);
  expect(stdout.slice(stdout.indexOf('5 lines')).split('\n')).toEqual([
    '5 lines, 2 unmatched, 1 skipped',
    '',
    'Rows that fed each metric, and why others did not:',
    '  time: 3 rows',
    '  writes: 0 rows',
    '    not 4, from line 1: when wants op to be put',
    '',
    'Skipped values:',
    '  time: 1, such as "-" on line 4',
    '',
    'Records and rows that reached no metric:',
    '  1, from line 5: it does not fit match',
    '',
    'Sample lines that fed no metric:',
    '  line 4: get took -',
    '    time: "-" is not a number that it can hold',
    '    writes: when wants op to be put',
    '  line 5: get \\x01failed',
    "    it does not fit match: after 'get ' it wants 'took (?<ms>\\S+)'",
    '',
  ]);
});

test("runs beside a broken command, and prints its own command's warnings", async () => {
  const path = join(tempFolder(), 'draft.yaml');
  const command = (label) =>
    `{ user: ${ME}, follow: /none, format: logfmt, metrics: { n: { type: count, by: [${label}] } } }`;
  writeFileSync(
    path,
    `commands:\n  web: ${command('agent')}\n  other: ${command('userid')}\n  broken: { user: [] }\n`,
  );
  const { status, stdout, stderr } = await pcpPipe(['try', 'web', '-c', path, '--input', '-'], {
    input: 'agent=a\nb=1\n',
  });
  expect([status, stderr.match(/\d: warning: the label "\w+"/g)]).toEqual([
    0,
    ['2: warning: the label "agent"'],
  ]);
  expect(stdout).toContain('n: 1 row\n    not 1, from line 2: the row has no field "agent"');
});

test('shows the fields of the first records when there are no metrics yet', async () => {
  const { status, stdout } = await tryInput(
    { multiline: { start: '^\\S' }, match: ' (?<b>.+)' },
    'a\n 1\na\n 2\n',
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining('A row from line 3:\n  b: 2\n')]);
});

test('a regex that never ends is reported, not waited for', async () => {
  const { stdout } = await tryInput(
    { match: '(a+)+$', metrics: { n: { type: 'count' } } },
    `${'a'.repeat(99)}!\n`,
  );
  expect(stdout).toContain('a regex or an expression took too long on it');
});

test.each([
  [{}, ['wbe', '--input', '-'], 'no command is named "wbe"; did you mean "web"?'],
  [{ metrics: undefined }, ['web', '--input', '-', '--json'], '"web" has no metrics'],
  [{ match: '(' }, ['web', '--input', '-'], 'draft.yaml:1: '],
  [{}, ['web', '--input', '/no/such.log'], 'cannot read /no/such.log: no such file'],
  [{}, ['web', '--input', '-'], 'cannot read -: its gzip data is damaged'],
])('fails in words: %j %j', async (rules, args, message) => {
  const config = configWith({ metrics: { n: { type: 'count' } }, ...rules });
  const result = await pcpPipe(['try', ...args, '-c', config], { input: gzipSync('line\n').subarray(0, 12) });
  expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
});

describe('--input', () => {
  const rules = { format: 'logfmt', metrics: { v: { type: 'sum', value: 'v' } } };
  const tryFile = (contents) => {
    const log = join(tempFolder(), 'app.log');
    writeFileSync(log, contents);
    return pcpPipe(['try', 'web', '-c', configWith(rules), '--input', log, '--json']);
  };
  // Random padding keeps it several chunks long when compressed too.
  const long = Array.from({ length: 30_000 }, (_, v) => `v=${v} id=${randomUUID()}\n`).join('');

  test.each([
    ['plain', long],
    ['gzip', gzipSync(long)],
  ])('reads a long %s file to its end', async (_, contents) => {
    expect(valuesIn(await tryFile(contents))).toEqual({ v: (29_999 * 30_000) / 2 });
  });

  test.each([
    ['short', 'v=1\rv=2\r'],
    ['long', long.replaceAll('\n', '\r')],
  ])('refuses a %s log whose lines end with CR alone', async (_, contents) => {
    expect(await tryFile(contents)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('app.log: its lines end with CR alone'),
    });
  });

  test.each(['v=3\r', 'a\rb v=1\nc\rd v=2'])('takes other CRs as text: %j', async (contents) => {
    expect(valuesIn(await tryFile(contents))).toEqual({ v: 3 });
  });
});

describe('without --input', () => {
  const rules = { format: 'logfmt', follow: undefined, metrics: { v: { type: 'gauge', value: 'v' } } };
  const argsFor = (command) => ['try', 'web', '--json', '-c', configWith({ ...rules, ...command })];

  test.each([{ every: '1h' }, { cron: '0 0 1 1 *' }, 'always'])(
    'runs %j at once, and once',
    async (start) => {
      const result = await pcpPipe([...argsFor({ run: 'echo v=$V', env: { V: '7' }, start }), '--for', '1h']);
      expect(valuesIn(result)).toEqual({ v: 7 });
      expect(result.status).toBe(0);
    },
  );

  test('keeps the values of a run that fails, and shows its stderr and status', async () => {
    const result = await pcpPipe(argsFor({ run: 'echo v=7; echo oops >&2; exit 3', start: { every: '1h' } }));
    expect(result).toMatchObject({ status: 1, stderr: 'oops\npcp-pipe: the command exited with status 3\n' });
    expect(result.stdout).toContain('"value":7');
  });

  test('Ctrl-C shows the values so far and ends the command', async () => {
    const config = argsFor({
      run: 'echo v=$$; head -c 999999 /dev/zero; echo ready >&2; exec sleep 600',
      start: 'always',
    });
    const { child, done } = start([process.execPath, CLI, ...config, '--for', '1h']);
    child.stderr.once('data', () => child.kill('SIGINT'));
    const { status, stdout } = await done;
    expect(status).toBe(0);
    expect(existsSync(`/proc/${JSON.parse(stdout).metrics[0].value}`)).toBe(false);
  });

  test('follows a file from its end for the given time, and points to --input if nothing comes', async () => {
    const follow = join(tempFolder(), 'app.log');
    writeFileSync(follow, 'v=7\n');
    const { stdout, stderr } = await pcpPipe([...argsFor({ follow }), '--for', '200ms']);
    expect(JSON.parse(stdout)).toEqual({ metrics: [], lines: 0, unmatched: 0 });
    expect(stderr).toContain('use --input');
  });

  test.skipIf(!isRoot)('the df example measures this machine', async () => {
    const { stdout } = await pcpPipe(['try', 'filesystems', '-c', examplePath('df.yaml'), '--json']);
    expect(JSON.parse(stdout).metrics).toContainEqual({
      name: 'used',
      labels: { mount: '/dev' },
      value: expect.any(Number),
    });
  });
});

describe('the shipped example', () => {
  const example = async (file, name, lines) =>
    valuesIn(
      await pcpPipe(['try', name, '-c', examplePath(file), '--input', '-', '--json'], {
        input: lines.join('\n'),
      }),
    );

  test('for access logs reads the common and combined formats, with or without a request time', async () => {
    const start = '192.0.2.1 - - [17/May/2015:10:05:03 +0000]';
    const values = await example('access-log.yaml', 'web', [
      `${start} "GET /a\\" 500 1 HTTP/1.1" 200 100`,
      `${start} "GET / HTTP/1.1" 304 - "-" "curl/8.0"`,
      `${start} "POST / HTTP/2.0" 502 20 "-" "curl/8.0" 0.100`,
    ]);
    expect(values).toMatchObject({ 'requests GET 200': 1, 'requests GET 503': 0, errors: 1, sent: 120 });
    expect(values).toMatchObject({ 'latency.bucket 0.025': 0, 'latency.bucket 0.1': 1, 'latency.count': 1 });
  });

  test('for access logs counts requests that are not HTTP', async () => {
    const requests = ['GET / HTTP/1.1', '', '-', String.raw`\x16\x03\x01`, 'M-SEARCH * HTTP/1.1', 'GET /a b'];
    const lines = requests.map((request) => `192.0.2.1 - - [17/May/2015:10:05:03 +0000] "${request}" 400 1`);
    expect(await example('access-log.yaml', 'web', lines)).toMatchObject({
      'requests GET 400': 2,
      'requests - 400': 3,
      'requests M-SEARCH 400': 1,
      sent: 6,
    });
  });

  test("for sshd reads both of syslog's stamps, and is not fooled by a user name", async () => {
    const values = await example('sshd.yaml', 'sshd', [
      'Mar  1 12:00:00 web1 sshd[812]: Failed password for root from 192.0.2.9 port 4022 ssh2',
      '2025-03-01T12:00:01.120+00:00 web1 sshd-session[9]: Failed password for invalid user x from 192.0.2.9 port 1 ssh2',
      'Mar 11 12:00:02 web1 sshd[812]: message repeated 5 times: [ Failed password for root from 192.0.2.9 port 1 ssh2]',
      'Mar 11 12:00:02 web1 sshd[812]: Invalid user sshd[1]: Accepted password from 192.0.2.9 port 4022',
      'Mar 11 12:00:03 web1 sshd[813]: Accepted publickey for ops from 192.0.2.7 port 4100 ssh2',
    ]);
    expect(values).toEqual({
      'messages sshd': 8,
      'messages sshd-session': 1,
      'failures password': 7,
      'failures publickey': 0,
      'logins publickey': 1,
      invalid_users: 1,
    });
  });

  test('for JSON reads the line in its own comment', async () => {
    const line =
      '{"time":"2025-03-01T12:00:00Z","level":"info","request":{"route":"/cart","ms":12.5},"queue":3}';
    expect(await example('json-log.yaml', 'app', [line])).toMatchObject({
      'messages info': 1,
      'latency.bucket /cart 0.01': 0,
      'latency.bucket /cart 0.05': 1,
      'latency.sum /cart': 0.0125,
      queue: 3,
    });
  });

  test('for iostat passes over the first table and the processor rows', async () => {
    const table = (read) => [
      'avg-cpu: %user',
      ' 3.80',
      '',
      'Device rkB/s wkB/s %util',
      `vda ${read} 2.5 1.4`,
      '',
    ];
    const values = await example('iostat.yaml', 'disks', [
      ...table(999),
      ...table(7),
      ...table(8).slice(0, 2),
    ]);
    expect(values).toEqual({ 'read vda': 7, 'written vda': 2.5, 'busy vda': 1.4 });
  });
});

test("without root, another user's source is refused before anything runs", async () => {
  const geteuid = vi.spyOn(process, 'geteuid').mockReturnValue(61001);
  onTestFinished(() => geteuid.mockRestore());
  await expect(runLive({ name: 'web', user: 'root' }, {})).rejects.toThrow(
    'web runs as root; use sudo, or give its lines with --input',
  );
});
