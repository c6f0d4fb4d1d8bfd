import { closeSync, mkdirSync, openSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createArchive } from '../../src/archive/index.js';
import { EEXIST } from '../../src/archive/refusal.js';
import { tempFolder } from '../support/programs.js';
import { at, newArchive, readBack, refusal } from './read-back.js';

test('there are no files until there is a record', () => {
  const { base, archive } = newArchive();
  archive.flush();
  archive.mark();
  archive.close();
  archive.close();
  expect(readdirSync(dirname(base))).toEqual([]);
});

test('a missing folder is made, every file gets the mode, and flushed records can be read', async () => {
  const { base, archive, hits } = newArchive({ mode: 0o600, volumeBytes: 1 }, join(tempFolder(), 'a/b/web'));
  for (const second of [0, 1]) {
    archive.metric({ name: `m${second}`, type: 'u32', longHelp: 'x'.repeat(5000) });
    archive.write(at(second), [[hits, 1]]);
  }
  archive.flush();
  expect(await readBack(base)).toHaveLength(2);
  const modes = readdirSync(dirname(base)).map((name) => statSync(join(dirname(base), name)).mode & 0o777);
  expect(new Set(modes)).toEqual(new Set([0o600]));
  archive.close();
  expect(readdirSync(dirname(base))).toEqual(['web.0', 'web.1', 'web.index', 'web.meta']);
});

test.each(['web.meta', 'web.index', 'web.0', 'web.17', 'web.0.xz', 'web.meta.zst'])(
  '%s takes the name',
  (name) => {
    const folder = tempFolder();
    writeFileSync(join(folder, name), 'old');
    expect(() => createArchive(join(folder, 'web'))).toThrow(refusal(EEXIST, `${name} already exists`));
    expect(() => createArchive(join(folder, 'we'))).not.toThrow();
  },
);

test.each(['web.meta', 'web.index', 'web.0'])('%s is not overwritten if it appears later', (name) => {
  const { base, archive, hits } = newArchive();
  archive.write(at(0), [[hits, 1]]);
  writeFileSync(join(dirname(base), name), 'old');
  expect(() => archive.close()).toThrow(refusal(EEXIST, 'already exists'));
  expect(readdirSync(dirname(base))).toEqual([name]);
  expect(readFileSync(join(dirname(base), name), 'utf8')).toBe('old');
});

test('a base that cannot be written is refused at once', () => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'file'), '');
  mkdirSync(join(folder, 'folder'));
  expect(() => createArchive(join(folder, 'file/web'))).toThrow('not a directory');
  expect(() => createArchive(join(folder, 'folder'))).toThrow('is a folder');
  expect(() => createArchive(join(folder, 'new/'))).toThrow('needs a base name');
  expect(() => createArchive(join(folder, 'x'.repeat(250)))).toThrow('name too long');
  expect(() => createArchive('/proc/self/web')).toThrow('cannot write the archive /proc/self/web');
  expect(() => createArchive('/proc/self/missing/web')).toThrow('cannot write the archive');
});

test('a reader that has .meta open sees all that is added', () => {
  const { base, archive, hits } = newArchive();
  const readers = [3000, 3000, 10, 9000, 10].map((bytes, second) => {
    archive.metric({ name: `m${second}`, type: 'u32', longHelp: 'x'.repeat(bytes) });
    archive.write(at(second), [[hits, 1]]);
    archive.flush();
    return openSync(`${base}.meta`, 'r');
  });
  archive.close();
  for (const fd of readers) {
    expect(readFileSync(fd).equals(readFileSync(`${base}.meta`))).toBe(true);
    closeSync(fd);
  }
});
