import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { PM_ERR } from '../../src/model/errors.js';
import { USERS, withAccounts } from '../support/accounts.js';
import { ME, classic, clientOf, hostForTest } from '../support/pipe-client.js';
import { descriptorCount, liveMembers, processes } from '../support/processes.js';
import { hasProgram, isRoot, run } from '../support/programs.js';

const text = async (client, name, parameters) => (await client.run(name, parameters)).bytes.toString();
const outcome = async (client, name) => ({
  state: await client.value('run.state', name),
  status: await client.value('run.status', name),
  message: await client.value('run.message', name),
});

describe('every process ends', () => {
  const shapes = {
    plain: 'echo up; exec sleep 600',
    pipeline: '(echo up; sleep 600) | cat',
    background: 'sleep 600 & sleep 600 & echo up; wait',
    stubborn: "trap '' TERM; sleep 600 & echo up; while :; do sleep 1; done",
    frozen: '(sleep 0.1; echo up) & kill -STOP $$$$',
  };
  async function startAll() {
    const host = await hostForTest({ files: { 'a.conf': classic(shapes) } });
    const client = await clientOf(host);
    for (const name of Object.keys(shapes)) await client.start(name);
    for (const name of Object.keys(shapes))
      await expect.poll(() => client.value('queue.count', name)).toBe(1);
    const groups = host.log().flatMap(({ event, pid }) => (event === 'start' ? [pid] : []));
    expect(new Set(liveMembers(groups).map(({ group }) => group)).size).toBe(5);
    const watchdog = () =>
      processes().find(
        ({ parent, pid, state }) => parent === host.agentPid() && !groups.includes(pid) && state !== 'Z',
      )?.pid;
    return { host, client, groups, watchdog };
  }

  test('when its client leaves, and the agent answers meanwhile', async () => {
    const { host, client, groups } = await startAll();
    const other = await clientOf(host);
    client.close();
    await expect.poll(() => other.value('command.running', 'plain')).toBe(0);
    await expect.poll(() => liveMembers(groups)).toEqual([]);
    await expect.poll(() => other.value('command.running', 'stubborn')).toBe(0);
    expect(host.log().find(({ event, command }) => event === 'end' && command === 'stubborn')).toMatchObject({
      state: 'stopped',
      status: 137,
      msg: 'the client left',
    });
  });

  test('when the agent is killed, and the watchdog then goes too', async () => {
    const { host, groups, watchdog } = await startAll();
    const all = [...groups, watchdog()];
    process.kill(host.agentPid(), 'SIGKILL');
    await expect.poll(() => liveMembers(all)).toEqual([]);
  });

  test('when the agent is killed after its watchdog was', async () => {
    const { host, client, groups, watchdog } = await startAll();
    const first = watchdog();
    process.kill(first, 'SIGKILL');
    await expect.poll(() => watchdog() ?? first).not.toBe(first);
    await client.value('numclients');
    process.kill(host.agentPid(), 'SIGKILL');
    await expect.poll(() => liveMembers(groups)).toEqual([]);
  });

  test('when pmcd stops', async () => {
    const { host, groups } = await startAll();
    await host.halt();
    await expect.poll(() => liveMembers(groups)).toEqual([]);
  });

  test('when the command has exited and left a silent child behind', async () => {
    const host = await hostForTest({
      files: { 'a.conf': classic({ leaves: "trap '' TERM; sleep 600 >/dev/null & echo $$$$" }) },
    });
    const group = Number(await text(await clientOf(host), 'leaves'));
    expect(group).toBeGreaterThan(1);
    await expect.poll(() => liveMembers([group])).toEqual([]);
  });

  test('after a store to pipe.run.stop, whose last words arrive, and which stops nobody else', async () => {
    const host = await hostForTest({
      files: {
        'a.conf': classic({
          polite: "trap 'echo goodbye; exit 5' TERM; echo up; while :; do sleep 0.1; done",
        }),
      },
    });
    const [client, other] = [await clientOf(host), await clientOf(host)];
    for (const one of [client, other]) await one.start('polite');
    await expect.poll(() => client.value('queue.count', 'polite')).toBe(1);
    await client.stop('polite');
    expect((await client.drain('polite')).bytes.toString()).toBe('up\ngoodbye\n');
    expect(await outcome(client, 'polite')).toMatchObject({ state: 'stopped', status: 5 });
    expect(await other.value('run.state', 'polite')).toBe('running');
  });

  test('and a run ends even if a process that left the group keeps its output open', async () => {
    const host = await hostForTest({
      files: { 'a.conf': classic({ escapes: "setsid sh -c 'echo $$$$; exec sleep 600' & wait" }) },
    });
    const client = await clientOf(host);
    await client.start('escapes');
    await expect.poll(() => client.value('queue.count', 'escapes')).toBe(1);
    await client.stop('escapes');
    process.kill(Number((await client.drain('escapes')).bytes));
    expect(await client.value('run.state', 'escapes')).toBe('stopped');
  });
});

test('1,000 runs leave no zombie and no descriptor', async () => {
  const host = await hostForTest({ files: { 'a.conf': classic({ quick: 'echo $1' }) } });
  const clients = await Promise.all(Array.from({ length: 8 }, () => clientOf(host)));
  const children = () => processes().filter(({ parent }) => parent === host.agentPid());
  await clients[0].run('quick', 'warm');
  const descriptors = descriptorCount(host.agentPid());
  await Promise.all(
    clients.map(async (client) => {
      for (let index = 0; index < 125; index++)
        expect(await text(client, 'quick', `n${index}`)).toBe(`n${index}\n`);
    }),
  );
  expect(await clients[0].value('command.starts', 'quick')).toBe(1001);
  await expect.poll(() => descriptorCount(host.agentPid())).toBeLessThanOrEqual(descriptors);
  expect(children().map(({ state }) => state === 'Z')).toEqual([false]); // The watchdog.
});

test('a command gets a clean process', async () => {
  const probe =
    'ls /proc/self/fd; umask; pwd; readlink /proc/self/fd/0; test -p /dev/stdout && echo pipe; grep -E "SigBlk|SigIgn" /proc/self/status; env | cut -d= -f1 | sort';
  const host = await hostForTest({
    files: { 'a.conf': classic({ probe }) },
    prelude: "exec 7</dev/null; umask 077; trap '' HUP; export SECRET=1",
  });
  const lines = (await text(await clientOf(host), 'probe')).trim().split('\n');
  const zeros = '0'.repeat(16);
  // Descriptor 3 is the folder that ls is reading. Some shells add SHLVL and _.
  expect(lines.filter((line) => !/^(SHLVL|_)$/.test(line))).toEqual([
    '0',
    '1',
    '2',
    '3',
    '0022',
    host.folder,
    '/dev/null',
    'pipe',
    `SigBlk:\t${zeros}`,
    `SigIgn:\t${zeros}`,
    'HOME',
    'LOGNAME',
    'PATH',
    'PWD',
    'SHELL',
    'USER',
  ]);
});

test('endings are reported to the client, in the totals and in the log', async () => {
  const host = await hostForTest({
    files: {
      'a.conf': classic({
        code: 'echo private >&2; exit $1',
        killed: 'kill -USR1 $$$$',
        missing: '/no/such/program',
      }),
    },
  });
  const client = await clientOf(host);
  expect(await text(client, 'code', '3')).toBe('');
  expect(await outcome(client, 'code')).toEqual({
    state: 'exited',
    status: 3,
    message: 'the command exited with status 3',
  });
  expect(await client.value('command.last_success', 'code')).toBeUndefined();
  await client.run('code', '0');
  const totals = ['starts', 'failures', 'running', 'last_status'].map((name) =>
    client.value(`command.${name}`, 'code'),
  );
  expect(await Promise.all(totals)).toEqual([2, 1, 0, 0]);
  expect(await client.value('command.last_success', 'code')).toBeCloseTo(Date.now() / 1000, -3);
  expect(host.log().filter(({ event }) => event)).toMatchObject([
    {
      event: 'start',
      command: 'code',
      user: ME,
      caller: { uid: process.getuid() },
      parameters: { 1: '3' },
      access: expect.stringContaining('allowed'),
    },
    { event: 'end', state: 'exited', status: 3, stderr: 'private\n' },
    { event: 'start' },
    { event: 'end', status: 0 },
  ]);
  expect(host.log().at(-1)).not.toHaveProperty('stderr');

  await client.run('killed');
  expect(await outcome(client, 'killed')).toEqual({
    state: 'signalled',
    status: 138,
    message: 'the command was killed by SIGUSR1',
  });
  await client.run('missing');
  expect(await outcome(client, 'missing')).toMatchObject({
    status: 127,
    message: expect.stringContaining('not found'),
  });
});

test('past the run limits a store is refused, until a run has been fetched to its end', async () => {
  const flags = ['--max-runs', '3', '--max-runs-per-caller', '2'];
  const host = await hostForTest({ files: { 'a.conf': classic({ nap: 'sleep 600' }) }, flags, tcp: true });
  const anonymous = () => clientOf(`127.0.0.1:${host.port}`);
  const [a, b, c, x, y] = await Promise.all([
    clientOf(host),
    clientOf(host),
    clientOf(host),
    anonymous(),
    anonymous(),
  ]);
  for (const client of [a, b]) await client.start('nap');
  await expect(c.start('nap')).rejects.toMatchObject({ code: PM_ERR.AGAIN });
  expect(await outcome(c, 'nap')).toMatchObject({
    state: 'refused',
    message: expect.stringContaining('2 runs at once for one caller'),
  });
  await x.start('nap');
  await expect(y.start('nap')).rejects.toMatchObject({ code: PM_ERR.AGAIN });
  expect(await y.value('run.message', 'nap')).toContain('3 runs at once on this host');
  await a.stop('nap');
  await a.drain('nap');
  await c.start('nap');
  expect([await c.value('command.running', 'nap'), await c.value('command.refused', 'nap')]).toEqual([3, 2]);
});

describe('trouble affects only the run that meets it', () => {
  const fine = classic({ fine: 'echo fine', nap: 'sleep 600' });

  test('a missing user', async () => {
    const client = await clientOf(
      await hostForTest({ files: { 'a.conf': `${fine}ghost no_such_user true\n` } }),
    );
    await expect(client.start('ghost')).rejects.toMatchObject({ code: PM_ERR.PERMISSION });
    expect(await outcome(client, 'ghost')).toMatchObject({
      state: 'failed',
      message: expect.stringContaining('no_such_user, has no account'),
    });
    expect(await client.value('command.failures', 'ghost')).toBe(1);
    expect(await text(client, 'fine')).toBe('fine\n');
  });

  test('running out of descriptors', async () => {
    const host = await hostForTest({ files: { 'a.conf': fine } });
    const [earlier, client] = [await clientOf(host), await clientOf(host)];
    await earlier.start('nap');
    const pid = host.agentPid();
    const open = descriptorCount(pid);
    const limit = (count) => run(['prlimit', `--pid=${pid}`, `--nofile=${count}:`]);
    const fds = readdirSync(`/proc/${pid}/fd`).map(Number);
    const free = Array.from({ length: 200 }, (_, fd) => fd).filter((fd) => !fds.includes(fd));
    // Each limit lets the launch get one step further.
    for (const spare of [1, 3, 5]) {
      await limit(free[spare]);
      await expect(client.start('fine')).rejects.toThrow();
      expect(await outcome(client, 'fine')).toMatchObject({
        state: 'failed',
        message: expect.stringContaining('EMFILE'),
      });
    }
    await limit(1024);
    await expect.poll(() => descriptorCount(pid)).toBe(open);
    expect(await text(client, 'fine')).toBe('fine\n');
    expect([await client.value('command.failures', 'fine'), await earlier.value('run.state', 'nap')]).toEqual(
      [3, 'running'],
    );
  });

  test('a full log disk', async () => {
    const client = await clientOf(
      await hostForTest({ files: { 'a.conf': fine }, flags: ['-l', '/dev/full'] }),
    );
    expect(await text(client, 'fine')).toBe('fine\n');
    expect(await outcome(client, 'fine')).toMatchObject({
      status: 0,
      message: expect.stringContaining('log could not be written'),
    });
  });

  test.skipIf(!isRoot)(
    'a user who is out of processes, for whom the drop fails and nothing runs',
    async () => {
      const folder = makeHostFolder(true);
      const files = { 'a.conf': `${fine}busy outsider echo up; exec sleep 600\n` };
      const host = await hostForTest({ folder, files, wrapper: withAccounts(folder) });
      const [first, client] = [await clientOf(host), await clientOf(host)];
      await first.start('busy');
      await expect.poll(() => first.value('queue.count', 'busy')).toBe(1);
      await run(['prlimit', `--pid=${host.agentPid()}`, '--nproc=0:']);
      expect(await text(client, 'busy')).toBe('');
      expect(await outcome(client, 'busy')).toMatchObject({ state: 'failed', status: 125 });
      expect(await text(client, 'fine')).toBe('fine\n');
    },
  );

  test.skipIf(!isRoot || !hasProgram('gcc'))('a slow name service', async () => {
    const folder = makeHostFolder(true);
    const shim = join(folder, 'slow.so');
    await run([
      'gcc',
      '-shared',
      '-fPIC',
      '-o',
      shim,
      fileURLToPath(new URL('fixtures/slow-name-service.c', import.meta.url)),
    ]);
    const files = { 'a.conf': `${fine}slow jane id -u\n` };
    const prelude = `export LD_PRELOAD=${shim}`;
    const host = await hostForTest({ folder, files, prelude, wrapper: withAccounts(folder) });
    const client = await clientOf(host);
    writeFileSync(join(folder, 'hang'), '');
    for (let tries = 0; tries < 2; tries++)
      await expect(client.start('slow')).rejects.toMatchObject({ code: PM_ERR.AGAIN });
    expect(await outcome(client, 'slow')).toMatchObject({
      state: 'refused',
      message: expect.stringContaining('took over 1 s'),
    });
    expect(await text(client, 'fine')).toBe('fine\n');
    rmSync(join(folder, 'hang'));
    expect(await text(client, 'slow')).toBe(`${USERS.jane.uid}\n`);
    // The late answers to the refused stores started nothing.
    expect(await client.value('command.starts', 'slow')).toBe(1);
  });
});
