import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { pcpPipe } from '../support/programs.js';

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  expect(await pcpPipe(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test.each([
  'list',
  'status',
  'watch',
  'run',
  'replay',
  'init',
  'check',
  'can',
  'try',
  'import',
  'install',
  'remove',
])('%s --help gives an example', async (name) => {
  expect(await pcpPipe([name, '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(new RegExp(`^Examples?:\\n.*pipe ${name}\\b`, 'm')),
  });
});

test('a mistyped subcommand draws a suggestion', async () => {
  expect(await pcpPipe(['lsit'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/did you mean list/i),
  });
});
