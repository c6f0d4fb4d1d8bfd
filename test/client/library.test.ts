import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionError, PM_ERR, connect } from '../../src/client/index.js';
import { ME, hostWith, isAlive, ownHost } from '../cli/running/host.js';
import { tempFolder } from '../support/programs.js';
import { PMCD_AGENT } from './pmcd-agent.js';

const ANYTHING = { pattern: '.*' };
const FOREVER = 'echo $$; while :; do sleep 0.05; done';
const COUNT = { run: 'seq 500000; : >"$flag"', params: { flag: ANYTHING } };
const COMMANDS = {
  both: 'echo é; sleep 0.05; echo err >&2; sleep 0.05; printf tail; exit 3',
  show: {
    run: ['printf', '[%s]\\n', '$text', '$count'],
    params: { text: ANYTHING, count: { type: 'integer', min: 1, max: 60, default: 5 } },
  },
  slow: { run: 'sleep 600', timeout: '100ms' },
  forever: FOREVER,
  flood: 'echo $$; exec yes',
  farewell: 'trap "echo bye; exit 7" TERM; echo ready; while :; do sleep 0.05 & wait; done',
  count: COUNT,
  dropping: { ...COUNT, run: 'seq 1000000; : >"$flag"', overflow: 'drop' },
  closed: { run: 'echo secret', disallow: { users: [ME] } },
};

let host, pmcd;
beforeAll(async () => {
  host = await hostWith(COMMANDS, { ...PMCD_AGENT, files: { 'classic.conf': `pair ${ME} echo $2-$1\n` } });
  pmcd = await connect(host.host);
});
afterAll(async () => {
  pmcd.close();
  await host.stop();
});

async function all(run) {
  const lines = [];
  for await (const line of run) lines.push(line);
  return lines;
}
const textOf = async (...args) => (await all(await pmcd.run(...args))).map(({ line }) => line);
const firstLine = async (run) => (await run[Symbol.asyncIterator]().next()).value.line;
const expectGone = (pid) => expect.poll(() => isAlive(pid), { timeout: 10_000 }).toBe(false);

describe('fetch', () => {
  test('gives an entry for each instance, of metrics and subtrees', async () => {
    expect(await pmcd.fetch(['pmcd.pid', 'pmcd.agent'])).toEqual([
      { name: 'pmcd.pid', instance: undefined, value: BigInt(host.pid) },
      { name: 'pmcd.agent.status', instance: 'pmcd', value: 0 },
      { name: 'pmcd.agent.status', instance: 'pipe', value: 0 },
    ]);
    expect(await pmcd.fetch([])).toEqual([]);
  });

  test('names the metric that fails, unless it only lies in a subtree', async () => {
    await expect(pmcd.fetch(['pmcd.pid', 'pmcd.nosuch'])).rejects.toMatchObject({
      code: PM_ERR.NAME,
      message: 'cannot fetch pmcd.nosuch: no such metric name',
    });
    await expect(pmcd.fetch(['pipe.firehose'])).rejects.toMatchObject({ code: PM_ERR.TYPE });
    await expect(pmcd.fetch('pmcd.pid')).rejects.toThrow('a list of names, such as ["pmcd.pid"]');
    const names = (await pmcd.fetch(['pipe'])).map(({ name }) => name);
    expect(names).toContain('pipe.command.usage');
    expect(names).not.toContain('pipe.firehose');
  });
});

describe('run', () => {
  test('gives each line with its stream, then the ending', async () => {
    const run = await pmcd.run('both');
    const lines = await all(run);
    expect(lines).toMatchObject([
      { stream: 'stdout', line: 'é', partial: false, missed: 0 },
      { stream: 'stderr', line: 'err', partial: false },
      { stream: 'stdout', line: 'tail', partial: true },
    ]);
    expect(Math.abs(lines[0].time.getTime() - Date.now())).toBeLessThan(60_000);
    expect(await run.ended).toEqual({ state: 'exited', status: 3 });
  });

  test('takes values by name or position, in runs of one command side by side', async () => {
    expect(
      await Promise.all([
        textOf('show', { text: 'a b', count: 7 }),
        textOf('show', { text: '', count: undefined }),
        textOf('show', ['count=1', 2]),
        textOf('pair', ['a', 1]),
      ]),
    ).toEqual([['[a b]', '[7]'], ['[]', '[5]'], ['[count=1]', '[2]'], ['1-a']]);
  });

  test.each([
    [['closed'], /cannot run closed: .*disallow/],
    [['show', { text: 'a', count: 61 }], /cannot run show: .*count/],
    [['show', { txet: 'a' }], /txet/],
    [['show', { text: null }], 'parameter "text" of show must be text'],
    [['show', 'a'], 'as an object or a list'],
    [['pair', { a: 1 }], 'by position'],
    [['shwo'], 'did you mean "show"?'],
  ])('rejects %j with the reason', async (args, words) => {
    await expect(pmcd.run(...args)).rejects.toThrow(words);
  });

  test('ends without a loop, and keeps the output for a later one', async () => {
    const run = await pmcd.run('both');
    expect(await run.ended).toMatchObject({ status: 3 });
    expect(await all(run)).toHaveLength(3);
    expect(await (await pmcd.run('slow')).ended).toMatchObject({
      state: 'timeout',
      status: 124,
      message: expect.stringContaining('slow: '),
    });
  });

  test('makes the command wait for the loop, and loses nothing', async () => {
    const flag = join(tempFolder(), 'done');
    const run = await pmcd.run('count', { flag });
    await delay(700);
    expect(existsSync(flag)).toBe(false);
    let count = 0;
    for await (const { line } of run) if (Number(line) === count + 1) count++;
    expect(count).toBe(500_000);
  });

  test('counts the lines that a dropping command lost', async () => {
    const flag = join(tempFolder(), 'done');
    const run = await pmcd.run('dropping', { flag });
    await expect.poll(() => existsSync(flag), { timeout: 20_000 }).toBe(true);
    let [got, lost] = [0, 0];
    for await (const { missed } of run) [got, lost] = [got + 1, lost + missed];
    expect(lost).toBeGreaterThan(0);
    expect(got + lost).toBe(1_000_000);
  });
});

describe('stopping', () => {
  test.each(['forever', 'flood'])('leaving the loop stops %s', async (name) => {
    const run = await pmcd.run(name);
    let pid;
    for await ({ line: pid } of run) break;
    expect(await run.ended).toEqual({ state: 'stopped', status: 143 });
    await expectGone(pid);
  });

  test('stop() lets the last output come', async () => {
    const run = await pmcd.run('farewell');
    const lines = [];
    for await (const { stream, line } of run) {
      if (stream === 'stdout') lines.push(line);
      run.stop();
    }
    expect(lines).toEqual(['ready', 'bye']);
    expect(await run.ended).toEqual({ state: 'stopped', status: 7 });
  });

  test.each(['forever', 'flood'])('a signal stops %s, and its loop throws the reason', async (name) => {
    const abort = new AbortController();
    const run = await pmcd.run(name, {}, { signal: abort.signal });
    const pid = await firstLine(run);
    abort.abort(new Error('enough'));
    expect(await run.ended).toMatchObject({ state: 'stopped' });
    await expect(all(run)).rejects.toThrow('enough');
    await expectGone(pid);
  });

  test('a signal ends the wait for a pmcd that hangs, and spares the connection', async () => {
    process.kill(host.pid, 'SIGSTOP');
    try {
      const options = { signal: AbortSignal.timeout(50) };
      const calls = [
        connect(host.host, options),
        pmcd.fetch(['pmcd.pid'], options),
        pmcd.run('both', {}, options),
      ];
      const reasons = (await Promise.allSettled(calls)).map(({ reason }) => reason.name);
      expect(reasons).toEqual(['TimeoutError', 'TimeoutError', 'TimeoutError']);
    } finally {
      process.kill(host.pid, 'SIGCONT');
    }
    expect(await pmcd.fetch(['pmcd.numagents'])).toMatchObject([{ value: 2 }]);
  });

  test('closing ends every run, and refuses later calls', async () => {
    const own = await connect(host.host);
    const run = await own.run('forever');
    const pid = await firstLine(run);
    own[Symbol.dispose]();
    expect(await run.ended).toMatchObject({ state: 'lost' });
    await expectGone(pid);
    await expect(own.fetch(['pmcd.pid'])).rejects.toBeInstanceOf(ConnectionError);
    await expect(own.run('both')).rejects.toBeInstanceOf(ConnectionError);
  });

  test('a run whose agent dies ends as lost', async () => {
    const doomed = await ownHost({ forever: FOREVER });
    const own = await connect(doomed.host);
    onTestFinished(() => own.close());
    const run = await own.run('forever');
    await firstLine(run);
    process.kill(doomed.agentPid(), 'SIGKILL');
    expect(await all(run)).toEqual([]);
    expect(await run.ended).toMatchObject({
      state: 'lost',
      status: 125,
      message: expect.stringContaining('cut off'),
    });
  });
});

test('an unknown option is warned of', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await pmcd.fetch(['pmcd.pid'], { singal: undefined });
  expect(warn.mock.calls[0][0]).toMatch(/fetch.*"singal"; did you mean "signal"/);
  await expect(connect({ host: 'db1' })).rejects.toThrow('connect takes a host');
});
