import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { declaredMetrics } from '../../scripts/declared-metrics.js';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { PM_ERR } from '../../src/model/errors.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { helpText } from '../../src/pmda/index.js';
import { classic, clientOf, hostForTest, linesOf, pmval } from '../support/pipe-client.js';
import { SHARED_DATA, hasSharedData, run, tempFolder } from '../support/programs.js';

const files = {
  'a.conf': classic({
    trace: 'echo $1 /dev/$2; echo second',
    one: 'echo 1',
    quiet: 'true',
    nap: 'sleep 600',
  }),
};
const pminfo = async (host, ...args) => (await run(['pminfo', '-h', host.host, ...args])).stdout;
const agent = (...args) =>
  run([join(PACKAGE_ROOT, 'pmdas/pipe/pmdapipe'), ...args], {
    env: { ...process.env, PCP_PIPE_NODE: process.execPath },
  });

describe('with PCP tools', () => {
  test('pmval prints the lines and returns to the prompt by itself', async () => {
    const result = await pmval(await hostForTest({ files }), 'trace', '5 sda');
    expect(linesOf(result)).toEqual(['5 /dev/sda', 'second']);
    expect(result).toMatchObject({ status: 0, stderr: '' });
  });

  test.skipIf(!hasSharedData)('the nine stock metrics have the stock descriptors', async () => {
    const expected = readFileSync(join(SHARED_DATA, 'stock-descriptors.txt'), 'utf8');
    const names = expected.match(/^pipe\S+/gm);
    expect(names).toHaveLength(9);
    expect(await pminfo(await hostForTest({ files }), '-dm', ...names)).toBe(expected);
  });

  test('every declared metric has a name, help and the agent label', async () => {
    const host = await hostForTest({ files });
    const listed = (await pminfo(host, '-t', 'pipe')).trim().split('\n');
    expect(listed.sort()).toEqual(
      declaredMetrics()
        .map(({ name, help }) => `${name} [${help}]`)
        .sort(),
    );
    expect(await pminfo(host, '-T', 'pipe.firehose')).toContain("pmval -i NAME -x 'PARAMETERS'");
    expect(await pminfo(host, '-l', 'pipe.commands')).toContain('"agent":"pipe"');
    expect(await pminfo(host, '-f', 'pipe.commands')).toContain(
      'inst [0 or "trace"] value "echo $1 /dev/$2; echo second"',
    );
    expect((await run(['pminfo', '-h', host.host, 'pipe.nothing'])).stderr).toContain('Unknown metric name');
  });

  test('a store without -i names every command, and is refused', async () => {
    const host = await hostForTest({ files });
    const result = await run(['pmval', '-h', host.host, '-x', '1', 'pipe.firehose']);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('Bad input') });
    expect(host.log().filter(({ event }) => event === 'start')).toEqual([]);
  });

  test('an anonymous fetch of every metric starts nothing and logs nothing', async () => {
    const host = await hostForTest({
      files: { ...files, 'b.conf': '[access]\nallow user root : one\n' },
      tcp: true,
    });
    const before = host.log();
    const output = await pminfo({ host: `127.0.0.1:${host.port}` }, '-f', 'pipe');
    expect(output).toMatch(/pipe.firehose\nNo value\(s\) available!/);
    expect(output).toMatch(/pipe.command.starts\n( +inst .* value 0\n){4}/);
    expect(host.log()).toEqual(before);
  });

  test('the help file is current', () => {
    expect(readFileSync(join(PACKAGE_ROOT, 'help'), 'utf8')).toBe(helpText(declaredMetrics()));
  });
});

describe('events', () => {
  const finish = async (client, name, parameters) => {
    await client.start(name, parameters);
    await expect.poll(() => client.value('run.state', name)).toBe('exited');
  };

  test('a finished run has START first and END last, then the client is told to go', async () => {
    const client = await clientOf(await hostForTest({ files }));
    expect(await client.events('one')).toEqual([]);
    expect(await client.value('queue.count', 'trace')).toBeUndefined();
    const before = Math.floor(Date.now() / 1000);
    await finish(client, 'one');
    const [record, ...others] = await client.events('one');
    expect([record.flags, record.parameters.length, others]).toEqual([6, 1, []]);
    expect(record.stamp.sec).toBeGreaterThanOrEqual(before);
    await expect(client.events('one')).rejects.toMatchObject({ code: PM_ERR.NOTCONN });

    await finish(client, 'trace', 'a b');
    expect(await client.value('queue.memused', 'trace')).toBeGreaterThan(0);
    expect((await client.drain('trace')).flags).toEqual([2, 4]);
    const queue = ['count', 'bytes', 'memused', 'numclients'].map((name) =>
      client.value(`queue.${name}`, 'trace'),
    );
    expect(await Promise.all(queue)).toEqual([2, 'a /dev/b\nsecond\n'.length, 0, 1]);

    await finish(client, 'quiet');
    expect(await client.events('quiet')).toMatchObject([{ flags: 6, parameters: [] }]);
  });

  test('a second store is refused while the run is going, and runs it again afterwards', async () => {
    const client = await clientOf(await hostForTest({ files }));
    await client.start('nap');
    await expect(client.start('nap')).rejects.toMatchObject({ code: PM_ERR.ISCONN });
    expect(await client.value('run.state', 'nap')).toBe('running');

    await finish(client, 'trace', 'first x');
    await finish(client, 'trace', 'again y');
    const { bytes, flags } = await client.drain('trace');
    expect([bytes.toString(), flags]).toEqual(['first /dev/x\nsecond\nagain /dev/y\nsecond\n', [2, 4, 2, 4]]);
  });

  test('a profile that leaves a run out keeps its records for later', async () => {
    const client = await clientOf(await hostForTest({ files }));
    await finish(client, 'one');
    expect(await client.events('trace')).toEqual([]);
    expect((await client.drain('one')).bytes.toString()).toBe('1\n');
  });
});

describe('instance ids', () => {
  const idsOf = async (host) =>
    Object.fromEntries(
      [...(await pminfo(host, '-f', 'pipe.commands')).matchAll(/\[(\d+) or "(\w+)"/g)].map(([, id, name]) => [
        name,
        Number(id),
      ]),
    );

  test('are inherited from the stock agent, kept across restarts, and never reused', async () => {
    const folder = makeHostFolder();
    mkdirSync(join(folder, 'var/config/pmda'), { recursive: true });
    writeFileSync(
      join(folder, 'var/config/pmda/128.0'),
      '2 0 2147483647\n0 1700000000 gone\n7 1700000000 b\n7 1 c\n99999999999 1 a\n',
    );
    const host = await hostForTest({
      folder,
      files: { 'a.conf': classic({ a: 'true', b: 'true', c: 'true' }) },
    });
    expect(await idsOf(host)).toEqual({ a: 1, b: 7, c: 2 });
    host.writeConfig('a.conf', classic({ d: 'true', c: 'true', b: 'true' }));
    await host.restart();
    expect(await idsOf(host)).toEqual({ b: 7, c: 2, d: 3 });
    expect(statSync(host.stateFolder).mode & 0o777).toBe(0o700);
  });

  test('saved as version 1 still load', async () => {
    const state = tempFolder();
    writeFileSync(
      join(state, 'commands.json'),
      readFileSync(new URL('fixtures/commands-v1.json', import.meta.url)),
      { mode: 0o600 },
    );
    const host = await hostForTest({ files, flags: ['--state', state] });
    expect(await idsOf(host)).toEqual({ trace: 12, one: 3, quiet: 0, nap: 1 });
  });
});

describe('flags', () => {
  test.each([
    ['4096', 4096],
    ['5000b', 5000],
    ['8K', 8192],
    ['3m', 3 << 20],
    ['4g', 2 ** 32],
  ])('-m %s', async (text, bytes) => {
    const client = await clientOf(await hostForTest({ flags: ['-m', text] }));
    expect(await client.value('maxmemory')).toBe(bytes);
  });

  test.each([
    ['-m', '4095'],
    ['-m', '2x'],
    ['-m', '1e9'],
    ['-m', ''],
    ['-d', '511'],
    ['-d', 'pipe'],
    ['--stall-limit', 'soon'],
  ])('%s %s is refused', async (flag, value) => {
    expect(await agent(flag, value)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('is invalid'),
    });
  });

  test('each debug option adds its own lines, and others draw a note', async () => {
    const messages = async (debug) => {
      const host = await hostForTest({ files, flags: ['-D', debug] });
      await pminfo(host, '-f', 'pipe.command.permitted');
      return host
        .log()
        .map(({ msg }) => msg)
        .join('\n');
    };
    const signs = [/a client arrived/, /allowed because/, /^configured/m, /"pdu" does nothing/];
    for (const [index, debug] of ['appl0', 'appl1', 'APPL2', 'pdu'].entries()) {
      const text = await messages(debug);
      expect(signs.map((sign) => sign.test(text))).toEqual(signs.map((_, which) => which === index));
    }
  });

  test('the agent exits when its stdin closes, and logs to stderr rather than through a planted link', async () => {
    const folder = tempFolder();
    symlinkSync(join(folder, 'victim'), join(folder, 'pipe.log'));
    writeFileSync(join(folder, 'empty.conf'), '', { mode: 0o644 });
    const result = await agent(
      '-l',
      join(folder, 'pipe.log'),
      '-c',
      join(folder, 'empty.conf'),
      '--state',
      folder,
    );
    expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('the log goes to stderr') });
    expect(result.bytes.toString('hex')).toBe('000000140000700c000000000000000101020004');
    expect(existsSync(join(folder, 'victim'))).toBe(false);
  });
});
