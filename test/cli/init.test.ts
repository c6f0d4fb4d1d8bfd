import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { initCommand, initFile } from '../../src/cli/initialising/initialise.js';
import { findUser } from '../../src/os/accounts.js';
import { times } from '../init/support.js';
import { hasProgram, isRoot, pcpPipe, run, tempFolder } from '../support/programs.js';

const LOG = times(20, (at) => `time=2026-03-01T12:${10 + at}:00Z level=info bytes=10 user=u${at}`);

function logAt(name, text = LOG) {
  const folder = tempFolder();
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, name), text);
  chmodSync(join(folder, name), 0o644);
  return join(folder, name);
}

const commandsOf = async (making) => parse((await making).yaml).commands;

test('what it prints passes check, and serves try and import; it writes no file', async () => {
  const log = logAt('Shop-2.log');
  const folder = join(log, '..');
  const made = await pcpPipe(['init', 'Shop-2.log'], { cwd: folder });
  expect(made).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/logfmt[^]*level=info[^]*no metric uses: user\./),
  });
  expect([readdirSync(folder), parse(made.stdout).commands.shop_2.follow]).toEqual([['Shop-2.log'], log]);

  const config = logAt('rules.yaml', made.stdout);
  const archive = join(folder, 'archive');
  const [checked, tried, imported] = await Promise.all([
    pcpPipe(['check', '-c', config]),
    pcpPipe(['try', 'shop_2', '-c', config, '--input', log, '--json']),
    pcpPipe(['import', 'shop_2', '-c', config, '--input', log, '--archive', archive]),
  ]);
  expect([checked.status, imported.status]).toEqual([0, 0]);
  expect(JSON.parse(tried.stdout)).toMatchObject({
    unmatched: 0,
    metrics: expect.arrayContaining([{ name: 'bytes', labels: {}, value: 200 }]),
  });
  if (hasProgram('pmlogcheck'))
    expect(await run(['pmlogcheck', archive])).toMatchObject({ status: 0, stderr: '' });
});

test('two dashes make the rest a command, with its own flags', async () => {
  const { status, stdout } = await pcpPipe(['init', '--name', 'jobs', '--', 'echo', '-e', 'waiting: 3']);
  expect([status, parse(stdout).commands.jobs]).toMatchObject([
    0,
    { run: ['echo', '-e', 'waiting: 3'], start: { every: '30s' } },
  ]);
  expect(await pcpPipe(['init', 'df', 'x'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('-- before a command'),
  });
});

describe('a file', () => {
  test('may be a pattern, an old log, or have a wildcard in its name', async () => {
    const old = logAt('app.log.2.gz', gzipSync(LOG));
    expect((await commandsOf(initFile(old))).app.follow).toBe(old.replace('.2.gz', ''));
    const odd = logAt('a[1].log');
    expect((await commandsOf(initFile(odd, { name: 'odd' }))).odd.follow).toBe(odd.replace('[', '\\['));
    writeFileSync(join(odd, '../0.log'), '');
    const pattern = join(odd, '../*.log');
    expect((await commandsOf(initFile(pattern, { name: 'all' }))).all).toMatchObject({
      follow: pattern,
      format: 'logfmt',
    });
  });

  test("is read on a schedule if it is the kernel's", async () => {
    expect((await commandsOf(initFile('/proc/meminfo'))).meminfo).toMatchObject({
      run: ['cat', '/proc/meminfo'],
      metrics: { mem_total: { type: 'gauge', unit: 'Kbyte' } },
    });
  });

  test('is sampled by whole lines when it is large', async () => {
    const { report } = await initFile(logAt('big.log', `level=info note=${'x'.repeat(983)}\n`.repeat(3000)));
    expect(report).toContain('2097 lines, 0 unmatched');
  });

  test('is named in each refusal', async () => {
    const empty = logAt('empty.log', '');
    await expect(initFile(empty)).rejects.toThrow(`${empty} is empty`);
    await expect(initFile(`${empty}x`)).rejects.toThrow(`there is no file ${empty}x`);
    await expect(initFile(tempFolder())).rejects.toThrow('is not a regular file');
    await expect(initFile(empty, { name: 'a-b' })).rejects.toThrow('"a-b" cannot name a command');
  });

  test.skipIf(!isRoot)('gets the least user that can read it', async () => {
    const { uid, gid } = await findUser('daemon');
    const userFor = async (owner, group, mode) => {
      const log = logAt('a.log');
      chownSync(log, owner, group);
      chmodSync(log, mode);
      const { yaml, report } = await initFile(log);
      return report.includes('No account can read') ? undefined : parse(yaml).commands.a.user;
    };
    expect(await userFor(0, 0, 0o644)).toBe('nobody');
    expect(await userFor(uid, 0, 0o600)).toBe('daemon');
    expect(await userFor(0, gid, 0o640)).toBe('daemon');
    expect(await userFor(0, 0, 0o600)).toBe('root');
    expect(await userFor(0, 0, 0o000)).toBe(undefined);
  });
});

describe('a command', () => {
  test('that does not end is kept running by the rules, but not by init', async () => {
    const pidFile = join(tempFolder(), 'pid');
    const script = `sleep 100 & echo $! >${pidFile}; printf 'level=info a=1\\nlevel=in'; wait`;
    const { yaml, report } = await initCommand([script], { name: 'feed' }, 1500);
    expect(parse(yaml).commands.feed).toMatchObject({ run: script, start: 'always' });
    expect(report).toContain('1 line, 0 unmatched');
    const stat = `/proc/${Number(readFileSync(pidFile, 'utf8'))}/stat`;
    await expect.poll(() => (existsSync(stat) ? readFileSync(stat, 'utf8') : ') Z')).toContain(') Z');
  });

  test('is found again by the agent, with its files', async () => {
    const folder = join(logAt('counts', 'waiting: 3\n'), '..');
    mkdirSync(join(folder, 'bin'));
    writeFileSync(join(folder, 'bin/show'), '#!/bin/sh\ncat "$1"\n', { mode: 0o755 });
    const env = { ...process.env, PATH: `${folder}/bin:${process.env.PATH}` };
    const { stdout } = await pcpPipe(['init', '--', 'show', 'counts'], { cwd: folder, env });
    expect(parse(stdout).commands.show).toMatchObject({ run: [`${folder}/bin/show`, 'counts'], cwd: folder });
  });

  test('may be a plugin that exits with a warning', async () => {
    const { echo } = await commandsOf(initCommand(['echo "LOAD WARNING | load1=9;5;20"; exit 1']));
    expect(echo.format).toBe('nagios');
  });

  test('that gives nothing says why', async () => {
    await expect(initCommand(['echo oops >&2; exit 3'])).rejects.toThrow(
      /is empty[^]*status 3[^]*stderr[^]*oops/,
    );
    await expect(initCommand(['sleep', '100'], {}, 50)).rejects.toThrow(/is empty[^]*stdbuf/);
    await expect(initCommand(['no-such-program'])).rejects.toThrow('there is no program no-such-program');
  });
});
