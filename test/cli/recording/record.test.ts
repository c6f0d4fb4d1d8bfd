import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pcpSetting } from '../../../src/os/pcp-conf.js';
import { PMCD_AGENT } from '../../client/pmcd-agent.js';
import { pcpPipe, run, start, tempFolder } from '../../support/programs.js';
import { ME, commandsFile, hostWith, isAlive, numbers, ownHost, runArgv, startRun } from '../running/host.js';

const COMMANDS = {
  report: {
    run: 'echo "of $disk"; echo warning >&2; sleep 0.3; printf "\\377\\r\\nend"; exit 3',
    params: { disk: {} },
  },
  three: 'for word in one two three; do echo $word; sleep 0.1; done',
  counting: 'n=0; while :; do seq $((n + 1)) $((n += 500)); sleep 0.02; done',
  farewell: 'trap "echo bye; exit 7" TERM; echo ready; while :; do sleep 0.05 & wait; done',
  slow: { run: 'echo begun; sleep 600', timeout: '500ms' },
  touch: { run: ['touch', '$file'], params: { file: { pattern: '.*' } } },
  flood: 'echo $$; exec yes',
};

let host;
beforeAll(async () => {
  host = await hostWith(COMMANDS, PMCD_AGENT);
});
afterAll(() => host.stop());

const newBase = () => join(tempFolder(), 'incident');
const record = (base, ...args) => run(runArgv(host, ...args, '--record', base));
const replay = (...args) => pcpPipe(['replay', ...args]);
const dump = async (...args) => (await run(['pmdumplog', ...args])).stdout;
const marksIn = async (base) => (await dump(base)).split('<mark>').length - 1;
const sameRun = ({ status, bytes, stderr }) => ({ status, bytes, stderr });

async function expectSound(base) {
  expect(await run(['pmlogcheck', base])).toMatchObject({ status: 0, stdout: '', stderr: '' });
}

async function linesByPmval(base) {
  const { stdout } = await run(['pmval', '-a', base, 'pipe.firehose']);
  return [...stdout.matchAll(/^ {4}pipe\.line "(.*)"$/gm)].map(([, line]) => line);
}

describe('a recorded run', () => {
  test('is private and sound, says who ran what, and replays as it ran', async () => {
    const base = newBase();
    const live = await record(base, 'report', 'dm-0');
    expect(sameRun(live)).toEqual({
      status: 3,
      bytes: Buffer.from('of dm-0\n\xff\r\nend', 'latin1'),
      stderr: 'warning\n',
    });
    await expectSound(base);
    for (const suffix of ['0', 'index', 'meta'])
      expect(statSync(`${base}.${suffix}`).mode & 0o777).toBe(0o600);
    expect(sameRun(await replay(base))).toEqual(sameRun(live));
    expect(sameRun(await replay(`${base}.meta`))).toEqual(sameRun(live));
    expect((await replay(base, '--times')).stdout).toMatch(
      /^\d{4}-\S+Z of dm-0\n\d{4}-\S+Z .\r\n\d{4}-\S+Z end$/,
    );
    expect(await dump(base, 'pipe.run.status')).toMatch(/"report"\] value 3\n/);
    const { stdout } = await run(['pminfo', '-a', base, '-l', 'pipe.firehose']);
    expect(JSON.parse(/labels (.*)/.exec(stdout)[1])).toMatchObject({
      command: 'report',
      parameters: '{"disk":"dm-0"}',
      caller: ME,
    });
  });

  test('replays the same JSON, and the complaint of a timeout', async () => {
    const base = newBase();
    const live = await record(base, 'slow', '--json');
    expect(live.status).toBe(124);
    expect(sameRun(await replay(base, '--json'))).toEqual(sameRun(live));
    expect(await replay(base)).toMatchObject({
      status: 124,
      stdout: 'begun\n',
      stderr: expect.stringContaining('500ms'),
    });
  });

  test('holds other metrics and subtrees, with their help and changing instances', async () => {
    const base = newBase();
    const more = ['--with', 'pmcd', 'pmcd.pid', '--with', 'pipe', '--interval', '50ms'];
    const { child, output, done } = startRun(host, 'farewell', '--record', base, ...more);
    await expect.poll(output).toBe('ready\n');
    // Each client of pmcd is an instance of this metric.
    const clients = async () =>
      new Set((await dump(base, 'pmcd.client.start_date')).match(/inst \[\d+ or "\d+"\]/g)).size;
    await expect.poll(clients).toBeGreaterThan(0);
    const before = await clients();
    await expect.poll(startRun(host, 'farewell').output).toBe('ready\n');
    await expect.poll(clients).toBeGreaterThan(before);
    child.kill('SIGINT');
    expect(await done).toMatchObject({ status: 7, stdout: 'ready\nbye\n', stderr: '' });
    await expectSound(base);
    expect(await dump(base)).not.toContain('???');
    expect(await dump(base, 'pmcd.pid')).toContain(`value ${host.pid}\n`);
    const help = (...source) => run(['pminfo', ...source, '-dt', 'pmcd.pdu_in.fetch']);
    expect((await help('-a', base)).stdout).toBe((await help('-h', host.host)).stdout);
    expect(await replay(base)).toMatchObject({ status: 7, stdout: 'ready\nbye\n', stderr: '' });
  });

  test('is replayed by pmval, and merged with a pmlogger archive by pmlogextract', async () => {
    const [base, logged, merged] = [newBase(), newBase(), newBase()];
    writeFileSync(`${logged}.config`, 'log mandatory on 100 msec { pmcd.pdu_in.fetch pipe.commands }\n');
    const pmlogger = join(pcpSetting('PCP_BINADM_DIR'), 'pmlogger');
    const logger = start(
      [pmlogger, '-h', host.host, '-c', `${logged}.config`, '-l', `${logged}.log`, '-s', '8', logged],
      {
        env: { ...process.env, PCP_TMP_DIR: tempFolder(), PCP_RUN_DIR: tempFolder(), PMLOGGER_LOCAL: '1' },
      },
    );
    await record(base, 'three', '--with', 'pmcd.numagents');
    expect((await logger.done).status).toBe(0);
    expect(await linesByPmval(base)).toEqual(['one', 'two', 'three']);

    expect(await run(['pmlogextract', logged, base, merged])).toMatchObject({ status: 0, stderr: '' });
    await expectSound(merged);
    expect(await linesByPmval(merged)).toEqual(['one', 'two', 'three']);
    expect(await dump(merged, 'pmcd.pdu_in.fetch')).toMatch(/value \d+/);
    expect(await replay(merged)).toMatchObject({ status: 0, stdout: 'one\ntwo\nthree\n' });
  });

  const moments = fc.sample(fc.noBias(fc.nat(120)), 20);
  test.each(moments)('killed after %i ms, opens and holds all that was shown', async (wait) => {
    const base = newBase();
    const { child, output, done } = startRun(
      host,
      'counting',
      '--record',
      base,
      '--with',
      'pmcd',
      '--interval',
      '5ms',
    );
    // A quarter of the kills come as the archive appears, whatever the machine's speed.
    const atCreation = wait % 4 === 0;
    await expect
      .poll(() => (atCreation ? existsSync(`${base}.meta`) : output() !== ''), { interval: 1 })
      .toBe(true);
    if (!atCreation) await delay(wait);
    child.kill('SIGKILL');
    const { stdout: shown } = await done;
    const [{ status, stdout, stderr }, byPmval, names] = await Promise.all([
      replay(base),
      linesByPmval(base),
      run(['pminfo', '-a', base, 'pipe.firehose']),
    ]);
    expect(names).toMatchObject({ status: 0, stdout: 'pipe.firehose\n' });
    expect([stdout.startsWith(shown), stdout === numbers(byPmval.length)]).toEqual([true, true]);
    expect([status, stderr]).toEqual([
      125,
      `pcp-pipe: the recording ${base} stops before the end of its run\n`,
    ]);
  });

  test('cut off by the death of the agent, is closed and replays as a failure', async () => {
    const own = await ownHost({ farewell: COMMANDS.farewell });
    const base = newBase();
    const { output, done } = startRun(own, 'farewell', '--record', base);
    await expect.poll(output).toBe('ready\n');
    process.kill(own.agentPid(), 'SIGKILL');
    const live = await done;
    expect(live.status).toBe(125);
    await expectSound(base);
    expect(sameRun(await replay(base))).toEqual(sameRun(live));
  });

  test('that can no longer be written stops the command, and stays sound', async () => {
    const base = newBase();
    const limited = [
      'bash',
      '-c',
      'ulimit -f 8192; exec "$@"',
      'bash',
      ...runArgv(host, 'flood', '--record', base),
    ];
    const { status, stdout, stderr } = await run(limited);
    expect([status, stderr]).toEqual([
      125,
      expect.stringMatching(/^pcp-pipe: cannot record: .*too large.*\n$/),
    ]);
    expect(isAlive(parseInt(stdout))).toBe(false);
    await expectSound(base);
  });
});

describe('nothing runs and nothing is written', () => {
  test.each([
    [
      'an unknown metric',
      ['--with', 'pmcd.nosuch'],
      /no metric or subtree named "pmcd.nosuch"; .*after the command's own values/,
    ],
    ['an event metric', ['--with', 'pipe.firehose'], /only event metrics/],
    ['a bad interval', ['--interval', 'soon'], /"soon" is not a time/],
    ['a name that is taken', [], /never overwritten/, ['incident.0']],
  ])('for %s', async (_, args, words, existing = []) => {
    const folder = tempFolder();
    for (const name of existing) writeFileSync(join(folder, name), 'mine');
    const result = await record(join(folder, 'incident'), 'touch', join(folder, 'ran'), ...args);
    expect(result).toMatchObject({ status: 125, stderr: expect.stringMatching(words) });
    expect(readdirSync(folder)).toEqual(existing);
  });

  test('for a refused run', async () => {
    const folder = tempFolder();
    expect((await record(join(folder, 'incident'), 'report', 'a;b')).status).toBe(125);
    expect(readdirSync(folder)).toEqual([]);
  });
});

test('replay fails in words on a recording that is torn, damaged or missing', async () => {
  const base = newBase();
  await record(base, 'three');
  const failure = (stdout, words) => ({ status: 125, stdout, stderr: expect.stringMatching(words) });
  const whole = readFileSync(`${base}.0`);
  truncateSync(`${base}.0`, whole.length - 5);
  expect(await replay(base)).toMatchObject(failure('one\ntwo\nthree\n', /stops before the end/));
  appendFileSync(`${base}.0`, 'wrong');
  expect(await replay(base)).toMatchObject(failure('one\ntwo\nthree\n', /is damaged/));
  writeFileSync(`${base}.meta`, 'not an archive');
  expect(await replay(base)).toMatchObject(failure('', /does not start as a PCP archive/));
  expect(await replay(`${base}x`)).toMatchObject(failure('', /cannot read the recording.*no such file/));
  writeFileSync(`${base}x.meta.xz`, '');
  expect(await replay(`${base}x`)).toMatchObject(failure('', /uncompress \S+x\.meta\.xz first/));
});

describe('a recording of an always-on source', () => {
  const TICKER = { run: 'while :; do echo $$; sleep 0.05; done', start: 'always' };

  async function startTail() {
    const own = await ownHost({ ticker: TICKER }, PMCD_AGENT);
    const base = newBase();
    const tail = startRun(
      own,
      'ticker',
      '--record',
      base,
      '--with',
      'pmcd.pdu_in.fetch',
      '--interval',
      '100ms',
    );
    await expect.poll(tail.output).toMatch(/\n/);
    return { own, base, ...tail };
  }

  async function expectGapAfterCtrlC({ base, child, done }, expectedStatus = 0) {
    child.kill('SIGINT');
    const { status, stdout } = await done;
    expect(status).toBe(expectedStatus);
    await expectSound(base);
    expect(await marksIn(base)).toBeGreaterThanOrEqual(1);
    expect(await replay(base)).toMatchObject({
      status,
      stdout,
      stderr: expect.stringContaining('has a gap'),
    });
  }

  test('rides out a restart of pmcd with a mark', async () => {
    const tail = await startTail();
    await tail.own.restart();
    await expect.poll(() => new Set(tail.output().match(/\d+\n/g)).size).toBe(2);
    await expectGapAfterCtrlC(tail);
  });

  test('rides out a suspend with a mark', async () => {
    const tail = await startTail();
    tail.child.kill('SIGSTOP');
    await delay(3500);
    const seen = tail.output().length;
    tail.child.kill('SIGCONT');
    await expect.poll(() => tail.output().length).toBeGreaterThan(seen);
    await expectGapAfterCtrlC(tail);
  });

  test('closes cleanly on Ctrl-C while pmcd is away', async () => {
    const tail = await startTail();
    await tail.own.halt();
    await expect.poll(() => marksIn(tail.base)).toBeGreaterThan(0);
    await expectGapAfterCtrlC(tail, 130);
  });

  test('fails if its caller is refused when pmcd is back', async () => {
    const { own, base, done } = await startTail();
    await own.halt();
    own.writeConfig('commands.yaml', commandsFile({ ticker: { ...TICKER, disallow: { users: [ME] } } }));
    await own.restart();
    expect((await done).status).toBe(125);
    await expectSound(base);
  });
});
