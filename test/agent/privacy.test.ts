import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { PM_ERR } from '../../src/model/errors.js';
import { USERS, asUser, withAccounts } from '../support/accounts.js';
import { ME, clientOf, hostForTest, linesOf, pmval } from '../support/pipe-client.js';
import { isRoot } from '../support/programs.js';

describe.skipIf(!isRoot)('with real accounts', () => {
  const hostWith = (config, options = {}) => {
    const folder = makeHostFolder(true);
    return hostForTest({ folder, files: { 'a.conf': config }, wrapper: withAccounts(folder), ...options });
  };

  test('a command has its user, all their groups, their home, and no capability', async () => {
    const host = await hostWith(
      'who responder id -un; id -Gn; echo $HOME $USER $LOGNAME $SHELL; grep -E "^(Uid|CapPrm)" /proc/self/status >/dev/stdout\n',
    );
    const { uid } = USERS.responder;
    expect(linesOf(await pmval(host, 'who', '', asUser('bob')))).toEqual([
      'responder',
      'responder perf oncall',
      '/home/responder responder responder /bin/sh',
      `Uid:\t${uid}\t${uid}\t${uid}\t${uid}`,
      'CapPrm:\t0000000000000000',
    ]);
  });

  test('two users of one command each see only their own output, and a third none', async () => {
    const host = await hostWith('say root echo $1; exec sleep 600\n');
    const [bob, jane, outsider] = [
      await clientOf(host, 'bob'),
      await clientOf(host, 'jane'),
      await clientOf(host, 'outsider'),
    ];
    expect(await outsider.events('say')).toEqual([]);
    await bob.start('say', 'bobs');
    await jane.start('say', 'janes');
    await expect.poll(() => outsider.value('command.lines', 'say')).toBe(2);
    await outsider.stop('say');
    expect(await outsider.events('say')).toEqual([]);
    for (const metric of ['queue.count', 'run.state', 'run.message'])
      expect(await outsider.value(metric, 'say')).toBeUndefined();
    for (const [client, own] of [
      [bob, 'bobs\n'],
      [jane, 'janes\n'],
    ]) {
      expect(await client.value('run.state', 'say')).toBe('running');
      await client.stop('say');
      expect((await client.drain('say')).bytes.toString()).toBe(own);
    }
  });

  test('a reused context number inherits neither output nor identity', async () => {
    const host = await hostWith('secret root echo secret\n[access]\nallow user bob : secret\n', {
      tcp: true,
    });
    const watcher = await clientOf(host);
    for (const next of [() => clientOf(`127.0.0.1:${host.port}`), () => clientOf(host, 'jane')]) {
      const bob = await clientOf(host, 'bob');
      await bob.start('secret');
      await expect.poll(() => bob.value('run.state', 'secret')).toBe('exited');
      bob.close();
      // pmcd gives the lowest free number to the next client, and only the watcher's is now taken.
      await expect.poll(() => watcher.value('numclients')).toBe(1);
      const heir = await next();
      expect(await heir.events('secret')).toEqual([]);
      expect(await heir.value('run.state', 'secret')).toBeUndefined();
      await expect(heir.start('secret')).rejects.toMatchObject({ code: PM_ERR.PERMISSION });
      heir.close();
      await expect.poll(() => watcher.value('numclients')).toBe(1);
    }
  });
});

test("a caller's text stays text in the log", async () => {
  const host = await hostForTest({ files: { 'a.conf': `say ${ME} echo $1\n` } });
  const client = await clientOf(host);
  const hostile = '\n{"event":"start"}\u001b[2J\u009b\u202e';
  await expect(client.start('say', hostile + 'x'.repeat(30_000))).rejects.toMatchObject({
    code: PM_ERR.BADSTORE,
  });
  expect(host.log().filter(({ event }) => event)).toMatchObject([
    { event: 'refused', stored: expect.stringContaining(hostile) },
  ]);
  const raw = readFileSync(join(host.folder, 'pipe.log'), 'utf8');
  expect(raw).toMatch(/^[\n -~]{1,2000}$/);
  expect(statSync(join(host.folder, 'pipe.log')).mode & 0o777).toBe(0o600);
});
