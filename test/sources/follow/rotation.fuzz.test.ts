import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FileSet } from '../../../src/sources/follow/file-set.js';
import { tempFolder } from '../../support/programs.js';

const STEPS = ['write', 'write', 'write', 'rename', 'copytruncate', 'read', 'read', 'save', 'crash'];

/** Reads as a follower does, and can fall back to what it last saved. */
function reader(pattern) {
  let saved = { text: '', bookmark: undefined };
  let text, files;
  const close = () => files?.open.forEach((file) => file.close());
  const crash = () => {
    close();
    text = saved.text;
    const openSink = () => ({ push: (bytes) => (text += bytes), pendingBytes: 0 });
    files = new FileSet({ pattern, from: 'end', bookmark: saved.bookmark, openSink, complain: expect.fail });
  };
  const read = () => {
    files.scan();
    for (const file of files.open.values()) {
      let outcome;
      while ((outcome = file.read()) === 'read');
      if (outcome === 'truncated') return (files.restart(file), read());
    }
  };
  const save = () => (saved = { text, bookmark: JSON.parse(JSON.stringify(files.bookmark)) });
  crash();
  return { read, save, crash, close, lines: () => text.split('\n').slice(0, -1) };
}

test('every line is met once, whatever the order of writes, rotations, saves and crashes', async () => {
  const root = tempFolder();
  const steps = fc.array(fc.constantFrom(...STEPS), { maxLength: 30, size: 'max' });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom('app.log', 'app.log*'), steps, async (name, plan) => {
      const folder = fs.mkdtempSync(join(root, 'run-'));
      const log = join(folder, 'app.log');
      const written = [];
      let generations = 0;
      const makeRoom = () => {
        for (let n = generations++; n > 0; n--) fs.renameSync(`${log}.${n}`, `${log}.${n + 1}`);
      };
      fs.writeFileSync(log, '');
      const tail = reader(join(folder, name));
      const actions = {
        ...tail,
        write: () => fs.appendFileSync(log, `${written[written.push(`line ${written.length}`) - 1]}\n`),
        rename: () => (makeRoom(), fs.renameSync(log, `${log}.1`), fs.writeFileSync(log, '')),
        copytruncate: () => (makeRoom(), fs.copyFileSync(log, `${log}.1`), fs.truncateSync(log)),
      };
      tail.read();
      tail.save();
      // File times lag the clock by up to a tick, so a file made at once would look older than the first scan.
      for (const start = Date.now(); fs.statSync(log).mtimeMs < start + 1;) fs.truncateSync(log);

      for (const step of [...plan, 'read', 'read', 'close']) actions[step]();
      fs.rmSync(folder, { recursive: true });
      expect(tail.lines().sort()).toEqual(written.sort());
    }),
  );
});
