import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../config/support.js';
import { compiled } from '../support/compiled.js';
import { pcpPipe, run } from '../support/programs.js';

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

/** The checkout may be closed to other users, so root is given up only once the code is loaded. */
const unprivileged = (words) => `
  const { buildProgram } = await import(${JSON.stringify(compiled('cli/program.ts'))});
  const program = await buildProgram();
  if (process.geteuid() === 0) process.setuid('nobody');
  await program.parseAsync(${JSON.stringify(words)}, { from: 'user' }).catch(({ message }) => console.error(message));`;

test.each([
  ['can root trace', 'a.conf'],
  ['can root date', 'b.yaml'],
  ['can root trace', 'more'],
  ['check', 'a.conf'],
])('%s gives no answer to someone who may not read %s', async (words, closed) => {
  const yaml = 'commands: { date: { user: root, run: [date] } }';
  const folder = folderWith({ ...FILES, 'b.yaml': yaml, 'more/c.conf': '' });
  chmodSync(folder, 0o755);
  chmodSync(join(folder, closed), 0);
  const script = unprivileged([...words.split(' '), '-c', '.']);
  const outcome = await run([process.execPath, '--input-type=module', '-e', script], { cwd: folder });
  chmodSync(join(folder, closed), 0o700);
  expect(outcome).toMatchObject({
    stdout: '',
    stderr: `you may not read ${closed}, so there is no answer; run this again with sudo\n`,
  });
});
