import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findGroupId, findRecentUser, findUser, findUserById, findUserId } from '../../src/os/accounts.js';
import { withAccounts } from '../support/accounts.js';
import { compiled } from '../support/compiled.js';
import { isRoot, run, tempFolder } from '../support/programs.js';

const output = (...argv) => execFileSync(argv[0], argv.slice(1), { encoding: 'utf8' }).trim();

test.each(['root', 'nobody'])('%s is as getent and id say', async (name) => {
  const [, , uid, gid, , home, shell] = output('getent', 'passwd', name).split(':');
  const groups = output('id', '-G', name).split(' ').map(Number);
  const account = { name, uid: Number(uid), gid: Number(gid), groups, home, shell };
  expect(await findUser(name)).toEqual(account);
  expect(await findUserById(account.uid)).toEqual(account);
  expect(await findUserId(name)).toBe(account.uid);
  expect(await findGroupId(output('id', '-gn', name))).toBe(account.gid);
});

test.each(['no-such-account', '', 'root\0x'])('%j is nobody', async (name) => {
  expect(await Promise.all([findUser(name), findUserId(name), findGroupId(name)])).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a thousand different lookups at once are all answered', async () => {
  const uids = Array.from({ length: 1000 }, (_, index) => index * 100_000);
  const found = await Promise.all(uids.map(findUserById));
  expect(found.filter(Boolean).map(({ name }) => name)).toEqual(['root']);
});

test.skipIf(!isRoot)('a user in 300 groups, and a group of 20,000 members, are read whole', async () => {
  const folder = tempFolder();
  const prefix = withAccounts(folder);
  const many = Array.from({ length: 300 }, (_, index) => `many${index}:x:${62000 + index}:bob\n`);
  const crowd = Array.from({ length: 20_000 }, (_, index) => `member${index}`);
  appendFileSync(join(folder, 'group'), `${many.join('')}crowd:x:63000:${crowd}\n`);
  const script = `const { findUser, findGroupId } = await import(process.argv[1]);
    console.log(JSON.stringify([(await findUser('bob')).groups.length, await findGroupId('crowd')]))`;
  const module = compiled('os/accounts.ts');
  const { stdout } = await run([...prefix, process.execPath, '--input-type=module', '-e', script, module]);
  expect(JSON.parse(stdout)).toEqual([301, 63000]);
});

test('sources share a recent answer, while a store gets a fresh one', async () => {
  const recent = await findRecentUser('root');
  expect(await findRecentUser('root')).toBe(recent);
  const fresh = await findUser('root');
  expect(fresh).toEqual(recent);
  expect(fresh).not.toBe(recent);
});
