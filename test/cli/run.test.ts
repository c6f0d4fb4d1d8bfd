import { once } from 'node:events';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { memoryMiB } from '../../bench/measure.js';
import { makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { PMCD_AGENT } from '../client/pmcd-agent.js';
import { pcpPipe, run, tempFolder } from '../support/programs.js';
import { ME, commandsFile, hostWith, isAlive, numbers, ownHost, runArgv, startRun } from './running/host.js';

const ANYTHING = { pattern: '.*' };
const FOREVER = 'echo $$; while :; do sleep 0.05; done';
const TICKER = { run: 'while :; do echo tick; sleep 0.05; done', start: 'always' };
const COMMANDS = {
  cat: { run: ['cat', '$file'], params: { file: ANYTHING } },
  both: 'echo out; echo err >&2; printf tail; exit 3',
  silent: { run: ['true'] },
  killed: 'echo dying; kill -9 $$',
  slow: { run: 'echo begun; sleep 600', timeout: '1s' },
  forever: FOREVER,
  flood: 'echo $$; exec yes',
  // It prints on until it is killed, and so more than any buffer holds.
  stubborn: `trap '' TERM; echo $$; exec yes ${'y'.repeat(1000)}`,
  farewell: 'trap "echo bye; exit 7" TERM; echo ready; while :; do sleep 0.05 & wait; done',
  show: {
    run: ['printf', '[%s]\\n', '$text', '$count'],
    params: { text: ANYTHING, count: { type: 'integer', min: 1, max: 60, default: 5 } },
  },
  showsh: { run: 'printf "[%s]\\n" "$text"', params: { text: ANYTHING } },
  count: { run: 'seq 1000000; : >"$flag"', params: { flag: ANYTHING } },
  dropping: { run: 'seq 1000000; : >"$flag"', params: { flag: ANYTHING }, overflow: 'drop' },
  closed: { run: 'echo secret', disallow: { users: [ME] } },
  nowhere: { run: 'echo never', user: 'no-such-user-here' },
};

let host;
beforeAll(async () => {
  host = await hostWith(COMMANDS, { tcp: true, files: { 'classic.conf': `pair ${ME} echo $2-$1\n` } });
});
afterAll(() => host.stop());

const runOn = (...args) => run(runArgv(host, ...args));
const inShell = (script, ...args) => run(['bash', '-c', script, 'bash', ...runArgv(host, ...args)]);

function expectOwnFailure({ status, stderr }, words) {
  expect(stderr).toMatch(words);
  expect(stderr).toMatch(/^pcp-pipe: [^\n]+\n$/);
  expect(status).toBe(125);
}

describe('the target', () => {
  test('two hosts are refused, though -h still overrides the environment', async () => {
    const twice = await runOn('-h', 'unix:/nowhere', 'both');
    expect(twice).toMatchObject({
      status: 125,
      stdout: '',
      stderr: expect.stringContaining('Give one host'),
    });
    const env = { ...process.env, PCP_HOST: 'unix:/nowhere' };
    expect((await run(runArgv(host, 'silent'), { env })).status).toBe(0);
  });

  test('an archive is refused, and nothing runs', async () => {
    const flag = join(tempFolder(), 'ran');
    const env = { ...process.env, PCP_ARCHIVE: 'yesterday' };
    expectOwnFailure(await run(runArgv(host, 'count', flag), { env }), /not an archive.*replay/);
    expect(existsSync(flag)).toBe(false);
  });
});

test("--help with a name shows that command's parameters, and runs nothing", async () => {
  expect(await runOn('show', 'x', '--help')).toMatchObject({
    status: 0,
    stdout: `Usage: pcp-pipe run [options] show <text> [count]

Parameters, by position or as name=VALUE:
  text   text matching .*
  count  an integer from 1 to 60 (default: 5)

"pcp-pipe run --help" shows the options.
`,
  });
  expect((await runOn('--help', 'pair')).stdout).toMatch(/pair <1> <2>\n\nIts values go by position/);
  expectOwnFailure(await runOn('shw', '--help'), /did you mean "show"/);
});

describe('like the command itself', () => {
  test('stdout comes byte for byte, whatever the lines', async () => {
    const everyByte = Buffer.from(Array.from({ length: 256 }, (_, index) => index));
    const lengths = [0, 0, 1, 2, 3, 4, 5, 127, 128, 129, 256 * 1024, 256 * 1024 + 1, 700_000];
    const lines = lengths.map((length) => `${'abcdefg'.repeat(length).slice(0, length)}\n`).join('');
    const bytes = Buffer.concat([everyByte, Buffer.from(`\r\né\n${lines}no newline`)]);
    const file = join(tempFolder(), 'bytes');
    writeFileSync(file, bytes);
    const result = await runOn('cat', file);
    expect(result).toMatchObject({ status: 0, stderr: '' });
    expect(result.bytes.equals(bytes)).toBe(true);
  });

  test.each([
    ['both', { status: 3, stdout: 'out\ntail', stderr: 'err\n' }],
    ['silent', { status: 0, stdout: '', stderr: '' }],
    ['killed', { status: 137, stdout: 'dying\n', stderr: '' }],
    ['slow', { status: 124, stdout: 'begun\n', stderr: expect.stringMatching(/^pcp-pipe: .*1s.*\n$/) }],
  ])('the streams and status of %s are ours', async (name, expected) => {
    expect(await runOn(name)).toMatchObject(expected);
  });

  test('over TCP, and to the host that "pcp -h" passes on', async () => {
    const env = { ...process.env, PCP_HOST: `127.0.0.1:${host.port}` };
    expect(await pcpPipe(['run', 'both'], { env })).toMatchObject({ status: 3, stdout: 'out\ntail' });
  });

  test('--json gives each line and the ending', async () => {
    const { status, stdout, stderr } = await runOn('both', '--json');
    const records = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const time = expect.stringMatching(/^\d{4}-.*Z$/);
    expect(records.pop()).toEqual({ state: 'exited', status: 3 });
    expect(records.toSorted((a, b) => a.line.localeCompare(b.line))).toEqual([
      { time, stream: 'stderr', line: 'err' },
      { time, stream: 'stdout', line: 'out' },
      { time, stream: 'stdout', line: 'tail', partial: true },
    ]);
    expect({ status, stderr }).toEqual({ status: 3, stderr: '' });
  });

  test('head stops the command quietly', async () => {
    const result = await inShell('"$@" | head -1; exit ${PIPESTATUS[0]}', 'flood');
    expect(result).toMatchObject({ status: 141, stdout: expect.stringMatching(/^\d+\n$/), stderr: '' });
    await expect.poll(() => isAlive(parseInt(result.stdout))).toBe(false);
  });

  test('a full disk under stdout stops the command, and is our failure', async () => {
    expectOwnFailure(await inShell('"$@" >/dev/full', 'flood'), /cannot write the output.*no space/);
  });

  test.each(['SIGINT', 'SIGTERM'])('%s stops the command, and shows its last words', async (signal) => {
    const { child, output, done } = startRun(host, 'farewell');
    await expect.poll(output).toBe('ready\n');
    child.kill(signal);
    expect(await done).toMatchObject({ status: 7, stdout: 'ready\nbye\n' });
  });

  test('a later Ctrl-C ends a run whose reader is stuck', async () => {
    const { child, output } = startRun(host, 'stubborn');
    await once(child.stdout, 'data');
    child.stdout.pause();
    await expect.poll(() => (child.kill('SIGINT'), child.signalCode), { interval: 200 }).toBe('SIGINT');
    await expect.poll(() => isAlive(parseInt(output()))).toBe(false);
  });
});

describe('a slow reader', () => {
  test('holds the command back past the stall limit, in steady memory, and loses nothing', async () => {
    const strict = await ownHost({ count: COMMANDS.count }, { flags: ['--stall-limit', '2s'] });
    const flag = join(tempFolder(), 'finished');
    const { child, done } = startRun(strict, 'count', flag);
    child.stdout.pause();
    await expect.poll(() => child.stdout.readableLength).toBeGreaterThan(0);
    await delay(2000);
    const before = memoryMiB(child.pid);
    await delay(3000);
    expect(memoryMiB(child.pid) - before).toBeLessThan(5);
    expect(existsSync(flag)).toBe(false);
    child.stdout.resume();
    const { status, stdout, stderr } = await done;
    expect({ status, stderr, whole: stdout === numbers(1e6) }).toEqual({
      status: 0,
      stderr: '',
      whole: true,
    });
  });

  test('never holds back a command with overflow: drop, and is told exactly what it lost', async () => {
    const flag = join(tempFolder(), 'finished');
    const { child, done } = startRun(host, 'dropping', flag);
    child.stdout.pause();
    await expect.poll(() => existsSync(flag)).toBe(true);
    child.stdout.resume();
    const { status, stdout, stderr } = await done;
    const lost = [...stderr.matchAll(/^pcp-pipe: (\d+) lines? w\w+ lost/gm)].map(([, count]) =>
      Number(count),
    );
    expect(lost.length).toBeGreaterThan(0);
    expect(lost.reduce((sum, count) => sum + count, stdout.split('\n').length - 1)).toBe(1e6);
    expect([status, stdout.slice(-9)]).toEqual([0, '\n1000000\n']);
  });
});

describe('parameters', () => {
  const TEXTS = [
    'dm-0',
    '/var/log/x.log',
    'a b',
    '50%',
    '; id',
    '$(id)',
    '`id`',
    `"it's"`,
    'a,b',
    '_PID=1',
    '{}',
    'é',
  ];

  test.each(TEXTS)('%s arrives as it is, in both forms of run', async (text) => {
    const results = await Promise.all([runOn('show', text), runOn('showsh', `text=${text}`)]);
    expect(results.map(({ stdout }) => stdout)).toEqual([`[${text}]\n[5]\n`, `[${text}]\n`]);
  });

  test('a path passes only if it stays in its folder', async () => {
    const folder = tempFolder();
    writeFileSync(join(folder, 'x.log'), 'inside\n');
    symlinkSync(process.execPath, join(folder, 'link'));
    const own = await ownHost({
      cat: { run: ['cat', '$file'], params: { file: { type: 'path', under: folder } } },
    });
    const [inside, ...outside] = await Promise.all(
      ['x.log', '..', 'link'].map((name) => run(runArgv(own, 'cat', `${folder}/${name}`))),
    );
    expect(inside).toMatchObject({ status: 0, stdout: 'inside\n' });
    for (const result of outside) expectOwnFailure(result, /"file".* under /);
  });

  test('names and positions mix, and a classic command takes positions', async () => {
    expect((await runOn('show', 'count=9', 'x')).stdout).toBe('[x]\n[9]\n');
    expect((await runOn('pair', 'a', '2')).stdout).toBe('2-a\n');
  });
});

describe('our own failures exit 125 with one sentence', () => {
  test.each([
    [['forevr'], /no command is named "forevr"; did you mean "forever"\?/],
    [['\x1b[2Jzzzzzzzz'], /named "\\x1b\[2Jzzzzzzzz"; "pcp-pipe list"/],
    [['closed'], /refused by "disallow user/],
    [['nowhere'], /no-such-user-here/],
    [['show'], /text/],
    [['show', 'x', '61'], /count.*1.*60/],
    [['show', 'x', 'cuont=2'], /did you mean "count"/],
    [['show', '--', '-rf'], /text/],
    [['show', 'a\nb'], /text/],
    [['show', 'x'.repeat(4097)], /text/],
    [['show', 'x'.repeat(70_000)], /limit of 64 KiB/],
    [['pair', 'a'], /2/],
    [['pair', 'a', 'b-c'], /letters and digits/],
    [['silent', '--with', 'pmcd'], /need --record/],
  ])('case %#', async (args, words) => {
    const result = await runOn(...args);
    expectOwnFailure(result, words);
    expect(result.stdout).toBe('');
  });

  test('bad usage is ours too, though --help is no failure', async () => {
    expect(await runOn('silent', '--jsno')).toMatchObject({
      status: 125,
      stderr: expect.stringContaining('--json'),
    });
    expect(await runOn('--help')).toMatchObject({ status: 0, stdout: expect.stringContaining('Examples:') });
  });

  test('pmcd is down', async () => {
    expectOwnFailure(await run(runArgv({ host: `unix:${tempFolder()}/socket` }, 'x')), /is pmcd running/);
  });

  test('a suspended caller lets the command stall', async () => {
    const strict = await ownHost({ flood: COMMANDS.flood }, { flags: ['--stall-limit', '1s'] });
    const { child, output, done } = startRun(strict, 'flood');
    await expect.poll(output).toMatch(/^\d+\n/);
    child.kill('SIGSTOP');
    await expect.poll(() => isAlive(parseInt(output()))).toBe(false);
    child.kill('SIGCONT');
    expectOwnFailure(await done, /fetched nothing for 1s/);
  });

  test('the agent is not installed', async () => {
    const bare = await startPmcd({ folder: makeHostFolder(), ...PMCD_AGENT });
    onTestFinished(() => bare.stop());
    expectOwnFailure(await run(runArgv(bare, 'x')), /agent is not installed/);
  });

  test("pmcd has only the stock agent's names", async () => {
    const namespace = ['pipe\n}', 'pipe {\nline 128:0:3\nfirehose 128:0:4'];
    const stock = await startPmcd({ folder: makeHostFolder(), agents: PMCD_AGENT.agents, namespace });
    onTestFinished(() => stock.stop());
    expectOwnFailure(await run(runArgv(stock, 'x')), /stock pipe agent/);
  });

  test("pmcd's own rules forbid a store", async () => {
    const guarded = await ownHost(
      { silent: 'true' },
      { tcp: true, agents: ['[access]', 'disallow "127.*" : store;'] },
    );
    expectOwnFailure(await run(runArgv({ host: `127.0.0.1:${guarded.port}` }, 'silent')), /access rules/);
  });

  test.each([
    ['the agent is killed', (own) => process.kill(own.agentPid(), 'SIGKILL')],
    ['the agent is told to stop', (own) => process.kill(own.agentPid(), 'SIGTERM')],
    ['pmcd stops', (own) => own.halt()],
  ])('%s mid-run', async (_, strike) => {
    const own = await ownHost({ obliging: `trap "exit 0" TERM; ${FOREVER} 2>/dev/null` });
    const { output, done } = startRun(own, 'obliging');
    await expect.poll(output).toMatch(/\n/);
    await strike(own);
    expectOwnFailure(await done, /obliging|agent/);
  });

  test.each([
    ['a run', FOREVER],
    ['a tail', TICKER],
  ])('the agent is restarted between two fetches of %s', async (_, forever) => {
    const own = await ownHost({ forever });
    const { child, output, done } = startRun(own, 'forever');
    await expect.poll(output).toMatch(/\n/);
    child.kill('SIGSTOP');
    const first = own.agentPid();
    process.kill(first, 'SIGKILL');
    await expect
      .poll(
        async () => {
          const { stdout } = await run(['pminfo', '-h', own.host, '-f', 'pipe.commands']);
          if (!stdout.includes('forever')) process.kill(own.pid, 'SIGHUP');
          return own.agentPid() !== first && stdout.includes('forever');
        },
        { interval: 250 },
      )
      .toBe(true);
    child.kill('SIGCONT');
    expectOwnFailure(await done, /forever was cut off/);
  });
});

describe('an always-on source', () => {
  test('is tailed until Ctrl-C, which leaves it running', async () => {
    const own = await ownHost({ ticker: TICKER });
    const [leaver, stayer] = [startRun(own, 'ticker'), startRun(own, 'ticker')];
    await expect.poll(leaver.output).toMatch(/^tick\ntick\n/);
    leaver.child.kill('SIGINT');
    expect(await leaver.done).toMatchObject({ status: 0, stderr: '' });
    const seen = stayer.output().length;
    await expect.poll(() => stayer.output().length).toBeGreaterThan(seen + 20);
  });

  test.each([
    [
      'its reader loses permission',
      (own) =>
        own.writeConfig('commands.yaml', commandsFile({ ticker: { ...TICKER, disallow: { users: [ME] } } })),
    ],
    ['it is removed', (own) => own.writeConfig('commands.yaml', commandsFile({ other: 'true' }))],
    ['the agent dies', (own) => process.kill(own.agentPid(), 'SIGKILL')],
  ])('ends in failure when %s', async (_, strike) => {
    const own = await ownHost({ ticker: TICKER });
    const { output, done } = startRun(own, 'ticker');
    await expect.poll(output).toMatch(/^tick\n/);
    strike(own);
    expectOwnFailure(await done, /ticker/);
  });
});
