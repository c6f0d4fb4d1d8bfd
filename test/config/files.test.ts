import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, lchownSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadConfiguration } from '../../src/config/check.js';
import { formatProblem } from '../../src/config/problem.js';
import { isRoot, tempFolder } from '../support/programs.js';
import { folderWith, put } from './support.js';

afterEach(() => void vi.unstubAllEnvs());

async function load(path) {
  const { commands, problems, lockedBy } = await loadConfiguration(path);
  return { names: [...commands.keys()], problems: problems.map(formatProblem), locked: lockedBy.length > 0 };
}

function loadDefaults(folder) {
  vi.stubEnv('PCP_PMDAS_DIR', folder).stubEnv('PCP_SYSCONF_DIR', folder);
  return load();
}

const fine = (...names) => ({ names, problems: [], locked: false });
const saying = (text) => [expect.stringContaining(text)];

test('pipe.conf loads first, then all below pipe.conf.d in name order', async () => {
  const folder = folderWith({
    'pipe/pipe.conf': 'z root true',
    'pipe.conf.d/b/c.YML': 'commands: { c: { user: root, run: a } }',
    'pipe.conf.d/d': 'd root true',
    'pipe.conf.d/a.conf': 'a root true',
  });
  expect(await loadDefaults(folder)).toEqual(fine('z', 'a', 'c', 'd'));
});

test('the default files may be missing, but a named one may not', async () => {
  const folder = tempFolder();
  expect(await loadDefaults(folder)).toEqual(fine());
  expect((await load(join(folder, 'gone'))).problems).toEqual(saying('gone: no such file'));
});

test('leftovers are skipped, unless named', async () => {
  const names = [
    '.a',
    '.git/config',
    '#a#',
    'a~',
    'a.bak',
    'a.rpmnew',
    'a.dpkg-old',
    'a.ucf-dist',
    'a.yaml.orig',
    'a.swp',
  ];
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, 'a root true'])));
  expect(await load(folder)).toEqual(fine());
  expect(await load(join(folder, 'a.bak'))).toEqual(fine('a'));
});

test('symlinks are followed, and what they lead back to is read once', async () => {
  const folder = folderWith({ 'a.conf': 'a root true' });
  symlinkSync('a.conf', join(folder, 'again'));
  symlinkSync('.', join(folder, 'circle'));
  symlinkSync(folderWith({ b: 'b root true' }), join(folder, 'elsewhere'));
  expect(await load(folder)).toEqual(fine('a', 'b'));
});

test.each([
  ['nowhere', 'ENOENT'],
  ['link', 'loop'],
])('a symlink to %s leaves its rules unknown', async (target, reason) => {
  const folder = tempFolder();
  symlinkSync(target, join(folder, 'link'));
  expect(await load(folder)).toEqual({ names: [], problems: saying(reason), locked: true });
});

test('a FIFO is passed over without being opened', async () => {
  const folder = folderWith({ b: 'b root true' });
  execFileSync('mkfifo', [join(folder, 'a')]);
  expect(await load(folder)).toEqual({ ...fine('b'), problems: saying('warning: not a regular file') });
});

test('Latin-1 in a comment is harmless, and UTF-16 is named', async () => {
  expect(await load(folderWith({ a: Buffer.from('a root true # café', 'latin1') }))).toEqual(fine('a'));
  const utf16 = await load(folderWith({ a: Buffer.from('\ufeffa root true', 'utf16le') }));
  expect(utf16).toMatchObject({ problems: saying('not UTF-16'), locked: true });
});

test('a file may hold 1 MiB and no more', async () => {
  const ofSize = (size) => folderWith({ a: 'a root true #'.padEnd(size, 'x') });
  expect(await load(ofSize(1 << 20))).toEqual(fine('a'));
  expect((await load(ofSize((1 << 20) + 1))).problems).toEqual(saying('a:1: the file is over 1 MiB'));
});

test('there may be 2,000 files and no more', async () => {
  const folder = tempFolder();
  for (let index = 0; index < 2000; index++) writeFileSync(join(folder, `f${index}`), '', { mode: 0o644 });
  expect(await load(folder)).toEqual(fine());
  put(folder, 'one-more', '');
  expect(await load(folder)).toMatchObject({ problems: saying('over 2000 files'), locked: true });
});

describe.skipIf(!isRoot)('to root, what others can write', () => {
  const file = 'pipe.conf.d/a';
  test.each([
    ['a group-writable file', (at) => chmodSync(at(file), 0o664)],
    ["someone else's file", (at) => chownSync(at(file), 1, 0)],
    ['a sticky folder of files', (at) => chmodSync(at('pipe.conf.d'), 0o1777)],
    ['a folder above', (at) => chmodSync(at('.'), 0o777)],
    [
      'a folder that a symlink passes through',
      (at) => {
        chownSync(join(put(at('.'), 'theirs/b', ''), '..'), 1, 1);
        symlinkSync('../theirs/b', at('pipe.conf.d/b'));
      },
    ],
    [
      "someone else's symlink in a sticky folder",
      (at) => {
        mkdirSync(at('real'), 0o755);
        put(at('real'), 'pipe.conf', '');
        chmodSync(at('.'), 0o1777);
        symlinkSync('real', at('pipe'));
        lchownSync(at('pipe'), 1, 1);
      },
    ],
  ])('is an error: %s', async (_, loosen) => {
    const folder = folderWith({ [file]: 'a root true' });
    loosen((name) => join(folder, name));
    expect(await loadDefaults(folder)).toMatchObject({
      problems: saying('is writable by others than root'),
      locked: true,
    });
  });

  test('is only a warning for a named path', async () => {
    const folder = folderWith({ a: 'a root true' });
    chmodSync(join(folder, 'a'), 0o666);
    expect(await load(folder)).toEqual({ ...fine('a'), problems: saying('a:1: warning: ') });
  });
});
