// Limits on what the agent keeps or encodes, which no setting brings within a user's easy reach.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CommandIds } from '../../src/agent/commands/command-ids.js';
import { ByteWriter } from '../../src/wire/byte-writer.js';
import { encodeLabels } from '../../src/wire/labels.js';
import { tempFolder } from '../support/programs.js';

test('a set may have 254 labels', () => {
  const labels = (length) => Object.fromEntries(Array.from({ length }, (_, index) => [`l${index}`, index]));
  expect(encodeLabels(labels(254), 'item').count).toBe(254);
  expect(() => encodeLabels(labels(255), 'item')).toThrow('more than 254');
});

test.each([
  [2 ** 20, 7],
  [2 ** 20 + 1, 0],
])('a stock id that ends at byte %i gives the id %i', (end, id) => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'stock'), '\n7 1700000000 a\n'.padStart(end));
  const ids = new CommandIds(join(folder, 'state/ids.json'), join(folder, 'stock'), () => {});
  expect(ids.idsFor(['a']).get('a')).toBe(id);
});

test('a record is refused in words as it passes 2 GiB, before memory is taken for it', () => {
  const out = new ByteWriter().word(0);
  expect(() => out.claim(2 ** 31 - 4)).toThrow('the record is over 2 GiB');
  expect(out.length).toBe(4);
});
