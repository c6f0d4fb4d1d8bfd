import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { PM_ERR } from '../../../src/model/errors.js';
import { withAccounts } from '../../support/accounts.js';
import { clientOf } from '../../support/pipe-client.js';
import { isRoot, start, tempFolder } from '../../support/programs.js';
import { alwaysOnHost } from './always-on-host.js';

const textOf = (records) =>
  records.flatMap(({ parameters = [] }) => parameters.slice(0, 1).map(({ value }) => `${value}`));

/** Each call gives all the lines that the client has been sent so far. */
function collector(client, name) {
  const lines = [];
  return async () => (lines.push(...textOf(await client.events(name))), lines);
}

test('pmval tails a followed file with no store', async () => {
  const host = await alwaysOnHost((log) => ({ app: { follow: log, allow: 'everyone' } }));
  const pmval = start(['pmval', '-h', host.host, '-t', '0.02', '-i', 'app', 'pipe.firehose']);
  await expect.poll(() => (host.append('hello\n'), pmval.output())).toContain('pipe.line "hello"');
  pmval.child.kill();
  await pmval.done;
});

test("under a flood, fetches are answered, and a slow reader's lines plus missed are all the lines", async () => {
  const [cwd, produced] = [tempFolder(), 1_000_000];
  const run = `until test -e go; do sleep 0.02; done; yes | head -n ${produced}; exec sleep 600`;
  const flood = { run, cwd, start: 'always', allow: 'everyone', metrics: { lines: { type: 'count' } } };
  const client = await clientOf(await alwaysOnHost(() => ({ flood }), { flags: ['-m', '64k'] }));
  await client.events('flood');
  writeFileSync(join(cwd, 'go'), '');

  const totalsSeen = new Set();
  let [lines, missed] = [0, 0];
  const fetch = async () => {
    totalsSeen.add(await client.value('metrics.flood.lines'));
    const records = await client.events('flood');
    lines += textOf(records).length;
    missed += records.reduce((sum, record) => sum + (record.missed ?? 0), 0);
    return [lines + missed, Math.max(...totalsSeen)];
  };
  await expect.poll(fetch, { timeout: 100_000 }).toEqual([produced, produced]);
  expect(missed).toBeGreaterThan(0);
  expect([...totalsSeen].filter((total) => total > 0 && total < produced)).not.toEqual([]);
  expect(await client.value('command.missed', 'flood')).toBe(missed);
});

describe.skipIf(!isRoot)('with other accounts', () => {
  const app = (log, users) => ({
    app: { follow: log, allow: { users }, metrics: { lines: { type: 'count' } } },
  });
  function sharedHost(commandsFor) {
    const folder = makeHostFolder(true);
    return alwaysOnHost(commandsFor, { folder, wrapper: withAccounts(folder) });
  }

  test('a permitted reader gets lines from its first fetch on; a refused one only the metrics', async () => {
    const host = await sharedHost((log) => app(log, ['jane']));
    const [jane, bob] = [await clientOf(host, 'jane'), await clientOf(host, 'bob')];
    const [janes, bobs] = [collector(jane, 'app'), collector(bob, 'app')];
    host.append('before\n');
    await expect.poll(() => bob.value('metrics.app.lines')).toBe(1);
    expect([await janes(), await bobs()]).toEqual([[], []]);
    host.append('after\n');
    await expect.poll(janes).toEqual(['after']);
    expect(await bobs()).toEqual([]);
    await expect(bob.start('app')).rejects.toMatchObject({ code: PM_ERR.PERMISSION });
  });

  test('a reload cuts off the reader who lost permission, and no other', async () => {
    const host = await sharedHost((log) => app(log, ['jane', 'bob']));
    const [jane, bob] = [await clientOf(host, 'jane'), await clientOf(host, 'bob')];
    const [janes, bobs] = [collector(jane, 'app'), collector(bob, 'app')];
    await Promise.all([janes(), bobs()]);
    host.append('shared\n');
    await expect.poll(bobs).toEqual(['shared']);

    host.configure(app(host.logPath, ['jane']));
    await expect.poll(() => jane.value('config.loads')).toBe(2);
    host.append('secret\n');
    await expect.poll(janes).toEqual(['shared', 'secret']);
    expect(await bobs()).toEqual(['shared']);
    expect(await bob.value('run.state', 'app')).toBe('refused');
    expect(host.startsOf('app')).toHaveLength(1);
  });

  test("a file is followed with its user's rights, and the agent keeps its own", async () => {
    const lines = { metrics: { lines: { type: 'count' } }, from: 'start' };
    const secret = join(tempFolder(), 'secret.log');
    writeFileSync(secret, 'secret\n');
    const host = await sharedHost((log) => ({
      open: { ...lines, follow: log, user: 'bob' },
      closed: { ...lines, follow: secret, user: 'bob' },
      roots: { ...lines, follow: secret },
    }));
    host.append('public\n');
    await expect.poll(host.values).toEqual({ 'open.lines': 1, 'closed.lines': 0, 'roots.lines': 1 });
    expect(host.log().filter(({ level }) => level !== 'info')).toMatchObject([
      { command: 'closed', msg: expect.stringContaining('EACCES') },
    ]);
  });
});
