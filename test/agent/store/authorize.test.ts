import { beforeEach, expect, test, vi } from 'vitest';
import { authorize } from '../../../src/agent/store/authorize.js';
import { loadConfiguration } from '../../../src/config/check.js';
import { findGroupId, findUserById, findUserId } from '../../../src/os/accounts.js';
import { folderWith } from '../../config/support.js';

// A directory that ignores case, in which bob is also called robert. The real one is used in access-end-to-end.
vi.mock('../../../src/os/accounts.js', () => ({
  findUserById: vi.fn(async (uid) => (uid === 1 ? { uid, groups: [10, 11] } : undefined)),
  findUserId: vi.fn(async (name) => ({ bob: 1, robert: 1 })[name.toLowerCase()]),
  findGroupId: vi.fn(async (name) => ({ perf: 11, setgid: 12 })[name]),
}));
beforeEach(() => void vi.clearAllMocks());

async function decide(rules, caller = { uid: 1, gid: 10 }) {
  const configuration = await loadConfiguration(folderWith({ 'a.conf': `c root true\n[access]\n${rules}` }));
  const { allowed, because } = await authorize(configuration, caller, 'c');
  return `${allowed} ${because}`;
}

test('a command that no rule covers costs no lookup', async () => {
  expect(await decide('allow user bob : other')).toBe('true no-rules');
  for (const lookup of [findUserById, findUserId, findGroupId]) expect(lookup).not.toHaveBeenCalled();
});

test.each(['robert', 'BOB'])('a ban on %s holds for the same uid', async (name) => {
  expect(await decide(`disallow user ${name} : c`)).toBe('false rule');
});

test("groups are the account's own, and the gid that pmcd reports", async () => {
  expect(await decide('allow group perf : c')).toBe('true rule');
  expect(await decide('allow group setgid : c')).toBe('false no-match');
  expect(await decide('allow group setgid : c', { uid: 1, gid: 12 })).toBe('true rule');
});

test('a rule for an unknown account still covers its command', async () => {
  expect(await decide('allow user ghost : c')).toBe('false no-match');
});

test('a uid with no account is refused', async () => {
  expect(await decide('allow user * : c', { uid: 2, gid: 2 })).toBe('false unknown-caller');
});

test.each([[findUserById], [findUserId], [findGroupId]])('a failed lookup refuses (%#)', async (lookup) => {
  lookup.mockRejectedValueOnce(new Error('EIO'));
  expect(await decide('allow user bob : c\ndisallow group ghost : c')).toBe('false lookup-failed');
});
