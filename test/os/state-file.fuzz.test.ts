import { chmodSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { COMMAND_IDS_FORMAT } from '../../src/agent/commands/command-ids.js';
import { StateFile, UnreadableState } from '../../src/os/state-file.js';
import { tempFolder } from '../support/programs.js';

function stateIn(folder) {
  const warnings = [];
  const path = join(folder, 'state.json');
  return {
    path,
    warnings,
    file: new StateFile(path, COMMAND_IDS_FORMAT, (message) => warnings.push(message)),
  };
}
const state = (id) => ({ commands: [['a', id]] });

test('the last save wins, whichever way it was made', async () => {
  const { file, warnings } = stateIn(join(tempFolder(), 'new'));
  expect(file.load()).toBeUndefined();
  await file.save(state(2));
  expect(file.load()).toEqual(state(2));
  const slow = file.save(state(3));
  await Promise.resolve();
  file.saveNow(state(4), { flush: false });
  await slow;
  expect([file.load(), warnings]).toEqual([state(4), []]);
});

test('a symlink is not followed, and a folder that others can write is not used', async () => {
  const folder = tempFolder();
  const { file, path } = stateIn(folder);
  const victim = join(folder, 'victim');
  writeFileSync(victim, '{"version":1,"commands":[]}', { mode: 0o600 });
  for (const planted of [path, `${path}.new`]) symlinkSync(victim, planted);
  expect(() => file.load()).toThrow(UnreadableState);
  await file.save(state(1));
  expect([file.load(), readFileSync(victim, 'utf8')]).toEqual([state(1), '{"version":1,"commands":[]}']);
  chmodSync(folder, 0o775);
  expect(() => file.load()).toThrow('another user can write');
});

test('any file either loads as unique ids, or is set aside whole with a message', () => {
  const folder = tempFolder();
  const pairs = fc.array(
    fc.tuple(fc.constantFrom('a', 'b', 7), fc.constantFrom(0, 1, -1, 0.5, 2 ** 31, '1')),
    { maxLength: 2 },
  );
  const shaped = fc.record({
    version: fc.constantFrom(1, 1, 2, '1'),
    commands: fc.oneof(pairs, fc.jsonValue()),
  });
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string(),
        fc.json(),
        shaped.map((saved) => JSON.stringify(saved)),
      ),
      (text) => {
        const { file, path, warnings } = stateIn(folder);
        writeFileSync(path, text, { mode: 0o600 });
        const loaded = file.load();
        const [name] = readdirSync(folder);
        expect(readFileSync(join(folder, name), 'utf8')).toBe(text);
        expect([name.includes('damaged'), warnings.length]).toEqual(loaded ? [false, 0] : [true, 1]);
        for (const [, id] of loaded?.commands ?? []) expect([0, 1]).toContain(id);
        rmSync(join(folder, name));
      },
    ),
  );
});
