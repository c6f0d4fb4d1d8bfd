import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { statePath } from '../../src/sources/state-format.js';
import { Workers } from '../../src/sources/workers.js';
import { damaged } from '../support/damaged-json.js';
import { tempFolder } from '../support/programs.js';
import { runSource } from './running-source.js';

test('each name has a file of its own, inside the folder', () => {
  const pieces = fc.constantFrom('.', '..', '/', '%', '%2e', '\0', 'é', 'a', '.json', 'x'.repeat(199));
  const names = fc.array(pieces, { minLength: 1, maxLength: 4 }).map((list) => list.join(''));
  fc.assert(
    fc.property(names, (name) => {
      const inside = relative('/state/sources', statePath('/state', name));
      expect(inside).toMatch(/^([\w%-]{200}\/)*[\w%-]{1,200}\.json$/);
      expect(decodeURIComponent(inside.slice(0, -5).replaceAll('/', ''))).toBe(name);
    }),
  );
});

test('whatever the state file holds, the source starts and counts new lines', async () => {
  const folder = tempFolder();
  const log = join(folder, 'app.log');
  fs.writeFileSync(log, '');
  const fixture = fs.readFileSync(join(import.meta.dirname, 'fixtures/source-v1.json'), 'utf8');
  const saved = JSON.parse(
    fixture.replaceAll('/var/log/app.log', log).replace('1234567', fs.statSync(log).ino),
  );
  const metrics = { requests: { type: 'count', by: ['method'] } };
  // Another source keeps the worker up between the cases.
  const workers = new Workers(expect.fail);
  await runSource({ follow: `${log}x` }, undefined, workers).started();
  await fc.assert(
    fc.asyncProperty(damaged(saved), async (text) => {
      const state = fs.mkdtempSync(join(folder, 'state-'));
      fs.mkdirSync(dirname(statePath(state, 'test')), { mode: 0o700 });
      fs.writeFileSync(statePath(state, 'test'), text, { mode: 0o600 });
      fs.writeFileSync(log, 'GET\nGET\nPUT\nNEW\n');
      const job = runSource(
        { follow: log, from: 'start', match: '(?<method>\\w+)', metrics },
        state,
        workers,
      );
      await expect.poll(() => job.stdout, { interval: 1 }).toMatch(/NEW\n$/);
      await job.stop();
      expect(job.warnings.filter((warning) => !/set aside|may be lost/.test(warning))).toEqual([]);
      fs.rmSync(state, { recursive: true });
    }),
  );
});
