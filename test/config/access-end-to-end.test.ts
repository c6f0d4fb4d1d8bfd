import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asUser, GROUPS, USERS } from '../support/accounts.js';
import { compiled } from '../support/compiled.js';
import { clientOf, linesOf, pmval } from '../support/pipe-client.js';
import { isRoot, run } from '../support/programs.js';
import { attempt, hostWithAccounts, REFUSED, runnable } from './host.js';

const commands = (...names) => names.map((name) => `${name} root echo ${name}\n`).join('');
const ROOT = undefined;

describe.skipIf(!isRoot)('access through a real pmcd', () => {
  test.each([';', ''])("the manual's example, with %j after each rule", async (end) => {
    const names = ['rw_syscalls', 'bdev_trace'];
    const rules = ['allow user bob : *', 'allow user jane : bdev_trace', 'allow group perf : rw_syscalls'];
    const host = await hostWithAccounts({
      'a.conf': `${commands(...names)}\n[access]\n${rules.map((rule) => `${rule}${end}\n`).join('')}`,
    });
    expect(await runnable(host, 'bob', names)).toEqual(names);
    expect(await runnable(host, 'jane', names)).toEqual(['bdev_trace']);
    expect(await runnable(host, 'profiler', names)).toEqual(['rw_syscalls']);
    expect(await runnable(host, 'outsider', names)).toEqual([]);
    expect(await runnable(host, ROOT, names)).toEqual([]);

    expect(linesOf(await pmval(host, 'bdev_trace', '5 sda', asUser('jane')))).toEqual(['bdev_trace']);
    expect((await pmval(host, 'rw_syscalls', '5', asUser('jane'))).stderr).toContain('No permission');
  });

  test('a disallow hits only its own command, and a ban by name outranks any group', async () => {
    const names = ['one', 'two', 'open'];
    const host = await hostWithAccounts({
      'commands.conf': commands(...names),
      'rules/more.conf': `[ ACCESS ] # note
        disallow user jane : one
        allow group perf : two
        allow user jane : two
        disallow user profiler : *`,
    });
    expect(await runnable(host, 'jane', names)).toEqual(['two', 'open']);
    expect(await runnable(host, 'responder', names)).toEqual(names);
    expect(await runnable(host, 'profiler', names)).toEqual([]);
    expect(await runnable(host, 'bob', names)).toEqual(['one', 'open']);
  });

  test('* covers a command that no rule names, but opens no YAML command', async () => {
    const names = ['classic', 'closed', 'opened'];
    const host = await hostWithAccounts({
      'a.conf': `${commands('classic')}[access]\nallow user bob : *\nallow user jane : opened`,
      'b.yaml': 'commands: { closed: &c { user: root, run: [echo] }, opened: *c }',
    });
    expect(await runnable(host, 'bob', names)).toEqual(['classic']);
    expect(await runnable(host, 'jane', names)).toEqual(['opened']);
    expect(await runnable(host, ROOT, names)).toEqual(['closed', 'opened']);
  });

  test('200 commands each have their own rule, beside rules that name 500 accounts', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
    const own = names.map((name, index) => `allow user ${index % 2 ? 'jane' : 'bob'} : ${name}\n`);
    const crowd = Array.from({ length: 500 }, (_, index) => `disallow user gone${index} : c199\n`);
    const host = await hostWithAccounts({
      'a.conf': `${commands(...names)}[access]\n${own.join('')}${crowd.join('')}`,
    });
    expect(await runnable(host, 'jane', names)).toEqual(names.filter((_, index) => index % 2));
  });

  test('a TCP caller gets only what no rule covers, or what is open to everyone without exception', async () => {
    const host = await hostWithAccounts(
      {
        'a.conf': `${commands('open', 'any_user', 'one_ban')}[access]\nallow user * : any_user\ndisallow user bob : one_ban`,
        'b.yaml': `commands:
          closed: &c { user: root, run: [echo] }
          everyone: { <<: *c, allow: everyone }
          nearly: { <<: *c, allow: everyone, disallow: { users: [bob] } }`,
      },
      { tcp: true },
    );
    const names = ['open', 'any_user', 'one_ban', 'closed', 'everyone', 'nearly'];
    expect(await runnable(`127.0.0.1:${host.port}`, undefined, names)).toEqual(['open', 'everyone']);
  });

  test('accounts are read at each store, and a second name for a uid is the same user', async () => {
    const host = await hostWithAccounts({
      'a.conf': `${commands('c')}[access]\nallow group late : c\ndisallow user robert : c`,
    });
    const bob = await clientOf(host, 'bob');
    expect(await attempt(bob, 'c')).toBe(REFUSED);
    appendFileSync(join(host.folder, 'group'), 'late:x:61200:bob\n');
    expect(await attempt(bob, 'c')).toBe('c\n');
    appendFileSync(join(host.folder, 'passwd'), `robert:x:${USERS.bob.uid}:1::/:/bin/sh\n`);
    expect(await attempt(bob, 'c')).toBe(REFUSED);
    expect(await bob.value('run.message', 'c')).toMatch(/"disallow user robert : c" at .*a\.conf:4$/);
  });

  const names = ['c0', 'c1', 'c2', 'c3', 'y0', 'y1'];
  const users = Object.keys(USERS);
  const subjects = [
    ...users.map((name) => `user ${name}`),
    ...Object.keys(GROUPS).map((name) => `group ${name}`),
    'user *',
    'group *',
  ];
  const rule = fc.tuple(
    fc.constantFrom('allow', 'disallow'),
    fc.constantFrom(...subjects),
    fc.constant(':'),
    fc.constantFrom('*', ...names),
  );
  const ruleSets = fc
    .sample(fc.array(rule, { minLength: 6, maxLength: 16 }), 4)
    .map((rules) => rules.map((words) => words.join(' ')).join('\n'));

  test.each(ruleSets)('can agrees with the agent on generated rule set %#', async (rules) => {
    const host = await hostWithAccounts({
      'a.conf': `${commands(...names.slice(0, 4))}[access]\n${rules}`,
      'b.yaml': 'commands: { y0: &c { user: root, run: [echo] }, y1: { <<: *c, allow: { groups: [perf] } } }',
    });
    const script = fileURLToPath(new URL('fixtures/can-many.mjs', import.meta.url));
    const { stdout } = await run([
      ...host.wrapper,
      process.execPath,
      script,
      compiled('cli/can.ts'),
      host.configFolder,
      users.join(),
      names.join(),
    ]);
    const verdicts = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(verdicts).toHaveLength(users.length * names.length);
    for (const user of users) {
      const allowed = verdicts.filter((verdict) => verdict.user === user && verdict.allowed);
      expect(await runnable(host, user, names), `${user} under\n${rules}`).toEqual(
        allowed.map(({ command }) => command),
      );
    }
  });
});
