import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isRoot } from '../../support/programs.js';
import { alwaysOnHost } from './always-on-host.js';

const failuresOf = async (host, name) =>
  new RegExp(`"${name}"\\] value (\\d+)`).exec(await host.pminfo('-f', 'pipe.command.failures'))?.[1];

test('a path that matches nothing is logged, and is no failure', async () => {
  const host = await alwaysOnHost((log) => ({ typo: { follow: `${log}x` } }));
  await expect.poll(() => JSON.stringify(host.log())).toContain(`no file matches ${host.logPath}x`);
  expect(await failuresOf(host, 'typo')).toBe('0');
});

test.skipIf(!isRoot)('a file that the user may not read is a failure', async () => {
  const host = await alwaysOnHost((log) => {
    chmodSync(log, 0o600);
    return { closed: { follow: log, user: 'nobody' }, open: { follow: log } };
  });
  await expect.poll(() => failuresOf(host, 'closed')).toBe('1');
  expect(await failuresOf(host, 'open')).toBe('0');
});
