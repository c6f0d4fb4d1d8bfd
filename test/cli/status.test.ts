import { appendFileSync, chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { valuesBelow } from '../../scripts/pminfo-values.js';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { checkFindings } from '../../src/cli/status/findings.js';
import { isRoot, pcpPipe, run } from '../support/programs.js';
import { ME, hostWith } from './running/host.js';

const COUNT = { metrics: { n: { type: 'count' } } };
const RULES = {
  from: 'start',
  match: '^(?<method>GET|PUT)(?: (?<size>\\S+))?',
  metrics: { n: { type: 'count' }, sent: { type: 'sum', value: 'size' } },
};
const FAILS = { run: 'printf "%s%s trouble\\n" SEC RET >&2; exit 2', start: { every: '1h' } };
const CLOSED = { allow: { users: [ME] }, disallow: { users: [ME] } };

let host, path;
const cli = (...args) => pcpPipe([...args, '-h', host.host]);
const statusOf = async (name) => JSON.parse((await cli('status', '--json', name)).stdout)[0];
async function fetched(metric) {
  const { stdout } = await run(['pminfo', '-h', host.host, '-f', `pipe.command.${metric}`]);
  return Object.fromEntries(
    valuesBelow('pipe.command', stdout).map(({ instance, value }) => [instance, value]),
  );
}

beforeAll(async () => {
  const folder = makeHostFolder();
  chmodSync(folder, 0o755);
  path = (name) => join(folder, name);
  writeFileSync(path('good.log'), 'GET 5\nPUT\nGET 1,234\nSECRET \x07\u009b\n');
  writeFileSync(path('other.log'), 'SECRET\n');
  writeFileSync(path('locked.log'), 'GET 1\n', { mode: 0 });
  const commands = {
    good: { follow: path('good.log'), ...RULES },
    misfit: { follow: path('other.log'), ...RULES },
    unreadable: { follow: path('locked.log'), ...RULES, user: isRoot ? 'nobody' : ME },
    mistyped: { follow: path('goood.log'), ...COUNT },
    crashing: { run: 'echo up; sleep 0.2; kill -SEGV $$', start: 'always', ...COUNT },
    buffering: { run: '(echo a; sleep 600) | grep a | cat', start: 'always', ...COUNT },
    cron: FAILS,
    hushed: { ...FAILS, stderr: false },
    closed_log: { follow: path('good.log'), ...RULES, ...CLOSED },
    closed_cron: { ...FAILS, ...CLOSED },
    plain: { run: 'echo a; sleep 600', start: 'always' },
    asked: 'true',
  };
  host = await hostWith(commands, { folder });
  await vi.waitFor(
    async () =>
      expect(await fetched('health')).toEqual({
        ...{ good: 0, closed_log: 0, plain: 0, mistyped: 1, buffering: 1, misfit: 2 },
        ...{ unreadable: 4, crashing: 4, cron: 4, hushed: 4, closed_cron: 4 },
      }),
    { timeout: 20_000 },
  );
});
afterAll(() => host.stop());

test('each broken source is told apart, in status and in list', async () => {
  const { status, stdout } = await cli('status');
  expect(status).toBe(1);
  expect(stdout).toMatch(/^unreadable +failing +Its user may not read a file/m);
  expect(stdout).toMatch(/^mistyped +waiting +No file matches its path/m);
  expect(stdout).toMatch(/^crashing +failing +Its last run was killed by a signal/m);
  expect(stdout).toMatch(/^buffering +waiting +.*buffers its output.*--line-buffered\.$/m);
  expect(stdout).toMatch(/^misfit +idle +/m);
  expect(stdout).not.toContain('asked');

  const listed = JSON.parse((await cli('list', '--json')).stdout);
  expect(Object.fromEntries(listed.map(({ name, state }) => [name, state]))).toMatchObject({
    ...{ unreadable: 'failing', mistyped: 'waiting', crashing: 'failing', buffering: 'waiting' },
    ...{ good: 'ok', asked: undefined },
  });
  expect((await cli('list')).stdout).toMatch(
    /unreadable .*\n.* failing .*\n.*\n.*"pcp-pipe status" says why/,
  );
});

test('one source shows what fed each metric and why the rest did not, and cannot drive a terminal', async () => {
  const { status, stdout } = await cli('status', 'good');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Files +\/.*good\.log\nUnread +0 bytes\nLast line +\d{4}-.* ago\)$/m);
  expect(stdout).toMatch(
    /^4 records since .*\n {2}n: fed by 3 rows\n {2}sent: fed by 1 row\n +not by 1 row: .*size/m,
  );
  expect(stdout).toContain('skipped 1 value, such as "1,234"');
  expect(stdout).toContain('SECRET \\x07\\x9b');
  const json = (await cli('status', 'good', '--json')).stdout;
  expect(json).not.toMatch(/[^\n -~]/);
  expect(JSON.parse(json)[0].findings.samples[0].text).toBe('SECRET \x07\u009b');
});

test("a failed run's stderr is shown, and under stderr: false to root alone", async () => {
  expect(await cli('status', 'cron')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/exited with status 2\nStderr +SECRET trouble\n/),
  });
  expect((await statusOf('hushed')).lastRun.stderr).toBe(isRoot ? 'SECRET trouble\n' : undefined);
  const pmval = [...(isRoot ? ['setpriv', '--reuid=nobody'] : []), 'pmval', '-h', host.host, '-s', '1'];
  const details = async (name) => (await run([...pmval, '-i', name, 'pipe.source.details'])).stdout;
  expect(await details('cron')).toContain('SECRET trouble');
  const hushed = await details('hushed');
  expect(hushed).toContain('exited with status 2');
  expect(hushed).not.toContain('SECRET');
});

test('whoever may not read a source gets its state and counts, and none of its text', async () => {
  const [log, cron] = [await statusOf('closed_log'), await statusOf('closed_cron')];
  expect(log).toMatchObject({ permitted: false, counts: { records: 4, metrics: [{ fed: 3 }, { fed: 1 }] } });
  expect(cron).toMatchObject({ state: 'failing', lastRun: { status: 2 } });
  expect(JSON.stringify([log, cron])).not.toMatch(/SECRET|1,234|files|findings|message/);
  expect((await cli('status', 'closed_log')).stdout).toContain('only to those who may read');
  const { stdout } = await run(['pminfo', '-h', host.host, '-f', 'pipe.command', 'pipe.source']);
  expect(stdout).toContain('pipe.source.details');
  expect(stdout).not.toMatch(/SECRET|locked\.log/);
});

test('backlog and last_line are there for alerts, for sources alone', async () => {
  const [backlog, lastLine] = [await fetched('backlog'), await fetched('last_line')];
  expect([backlog.good, backlog.asked, lastLine.buffering]).toEqual([0, undefined, undefined]);
  for (const name of ['good', 'plain'])
    expect(Math.abs(Date.now() / 1000 - lastLine[name])).toBeLessThan(300);
});

test('a source is ok again once it is mended', async () => {
  chmodSync(path('locked.log'), 0o644);
  writeFileSync(path('goood.log'), 'a\n');
  appendFileSync(path('other.log'), 'GET 1\n');
  await expect.poll(() => fetched('health')).toMatchObject({ unreadable: 0, mistyped: 0, misfit: 0 });
});

test('a name that is no source, and an archive, are refused', async () => {
  expect((await cli('status', 'godo')).stderr).toContain('did you mean "good"?');
  expect((await cli('status', 'asked')).stderr).toContain('runs on request');
  for (const args of [['list'], ['status'], ['watch', 'good']]) {
    const env = { ...process.env, PCP_ARCHIVE: 'yesterday' };
    expect(await pcpPipe([...args, '-h', host.host], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('needs a live pmcd'),
    });
  }
});

test.each(['{', 'null', '{"metrics":[7]}'])('findings of %s are not shown', (json) => {
  expect(checkFindings(json)).toBeUndefined();
});
