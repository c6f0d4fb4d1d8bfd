import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { tempFolder } from '../support/programs.js';
import { follow } from './following.js';

// As on NFS: once another host has removed a file, every call on its descriptor fails.
vi.mock('node:fs', async (original) => {
  const real = await original();
  const stale = Object.assign(new Error('ESTALE: stale file handle'), { code: 'ESTALE', errno: -116 });
  const guarded =
    (call) =>
    (fd, ...rest) => {
      if (real.fstatSync(fd).nlink === 0) throw stale;
      return call(fd, ...rest);
    };
  return { ...real, readSync: guarded(real.readSync), fstatSync: guarded(real.fstatSync) };
});

async function followed(before) {
  const log = join(tempFolder(), 'app.log');
  writeFileSync(log, before);
  const tail = await follow(log, { timing: { removedMs: 50, renamedMs: 50 } });
  await tail.settle();
  return { log, tail };
}

test.each(['', 'old\n'])('a log of %j that another host replaces is followed on', async (before) => {
  const { log, tail } = await followed(before);
  rmSync(log);
  writeFileSync(log, 'new\n');
  await tail.gives(['new']);
});

test.each(['', 'old\n'])('a log of %j that another host extends and packs loses no line', async (before) => {
  const { log, tail } = await followed(before);
  appendFileSync(log, 'last\n');
  writeFileSync(`${log}.1.gz`, gzipSync(`${before}last\n`));
  rmSync(log);
  writeFileSync(log, 'new\n');
  // The copy may be read only after the removed file has been given up.
  await expect.poll(() => tail.lines().length).toBe(2);
  await tail.settle();
  expect(tail.lines().sort()).toEqual(['last', 'new']);
});
