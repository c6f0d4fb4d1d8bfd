import { chmodSync, chownSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findUser } from '../../src/os/accounts.js';
import { unreadableBy } from '../../src/process/readable.js';
import { put } from '../config/support.js';
import { isRoot, pcpPipe, tempFolder } from '../support/programs.js';

const GROUP = 61100;

function logs() {
  const folder = tempFolder();
  chmodSync(folder, 0o755);
  for (const [name, mode] of Object.entries({ closed: 0o700, unlisted: 0o711 }))
    mkdirSync(join(folder, name), { mode });
  const modes = {
    'open.log': 0o644,
    'a $(b) "c".log': 0o600,
    'group.log': 0o640,
    'own.log': 0o600,
    'closed/a.log': 0o644,
    'unlisted/a.log': 0o644,
  };
  for (const [name, mode] of Object.entries(modes)) writeFileSync(join(folder, name), '', { mode });
  chownSync(join(folder, 'group.log'), 0, GROUP);
  chownSync(join(folder, 'own.log'), 65534, 65534);
  return { folder, paths: Object.keys(modes).map((name) => join(folder, name)) };
}

describe.skipIf(!isRoot)('reading as another user', () => {
  test.each([
    ['nobody', [], ['a $(b) "c".log', 'group.log', 'closed/a.log']],
    ['nobody', [GROUP], ['a $(b) "c".log', 'closed/a.log']],
    ['root', [], ['own.log']],
  ])('%s with the groups %j cannot read %j', async (user, groups, names) => {
    const { folder, paths } = logs();
    const expected = names.map((name) => join(folder, name));
    expect(await unreadableBy({ ...(await findUser(user)), groups }, paths)).toEqual(expected);
  });

  test('each of many paths gets its own answer', async () => {
    const paths = Array.from({ length: 600 }, (_, index) => (index % 299 ? '/' : `/no-such-file-${index}`));
    expect(await unreadableBy(await findUser('nobody'), paths)).toEqual(
      [0, 299, 598].map((n) => `/no-such-file-${n}`),
    );
  });

  test('check warns of what a followed source would miss, and of nothing else', async () => {
    const { folder } = logs();
    const patterns = ['open.log', 'unlisted/a.log', 'closed/a.log', 'unlisted/*.log', '*.log'];
    const lines = patterns.map((pattern, n) => `  c${n}: { user: nobody, follow: '${folder}/${pattern}' }`);
    const { status, stdout } = await pcpPipe([
      'check',
      '--json',
      '-c',
      put(folder, 'a.yaml', ['commands:', ...lines].join('\n')),
    ]);
    const warnings = JSON.parse(stdout).problems.filter(({ file }) => file.startsWith(folder));
    expect(status).toBe(0);
    expect(warnings).toMatchObject([
      { line: 4, severity: 'warning', message: `user nobody cannot read "${folder}/closed/a.log"` },
      { line: 5, message: `user nobody cannot read "${folder}/unlisted"` },
      { line: 6, message: expect.stringMatching(/^user nobody cannot read ".*\.log", nor 1 more$/) },
    ]);
  });
});
