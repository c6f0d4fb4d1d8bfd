import { expect, test } from 'vitest';
import { folderWith } from '../config/support.js';
import { pcpPipe } from '../support/programs.js';

const FILES = { 'a.conf': 'trace root true\n[access]\nallow group root : *' };
const can = (words, files = FILES) =>
  pcpPipe(['can', ...words.split(' '), '-c', '.'], { cwd: folderWith(files) });

test.each([
  ['root trace', 0, 'root may run trace: allowed by "allow group root : *" at a.conf:3\n', ''],
  ['0 trace', 0, '0 may run trace: allowed by "allow group root : *" at a.conf:3\n', ''],
  ['nobody trace', 1, expect.stringMatching(/^nobody may not run trace: refused because no allow rule/), ''],
  ['root tarce', 1, '', 'pcp-pipe: no command is named "tarce"; did you mean "trace"?\n'],
  ['no-such-user trace', 1, '', 'pcp-pipe: no user is named "no-such-user"\n'],
])('can %s exits %i', async (words, status, stdout, stderr) => {
  expect(await can(words)).toMatchObject({ status, stdout, stderr });
});

test('--json names the deciding rule', async () => {
  expect(JSON.parse((await can('root trace --json')).stdout)).toEqual({
    user: 'root',
    command: 'trace',
    allowed: true,
    because: 'rule',
    rule: { text: 'allow group root : *', file: 'a.conf', line: 3 },
    message: 'allowed by "allow group root : *" at a.conf:3',
  });
});

test('a broken classic file refuses, and its error is shown', async () => {
  expect(await can('root trace', { ...FILES, b: '[access]\ndisallow' })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('access rules are unknown (b)'),
    stderr: expect.stringContaining('b:2: malformed rule'),
  });
});
