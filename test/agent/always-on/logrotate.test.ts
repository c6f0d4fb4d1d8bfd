import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasProgram, run, tempFolder } from '../../support/programs.js';
import { alwaysOnHost } from './always-on-host.js';

const LOGROTATE = ['/usr/sbin/logrotate', '/sbin/logrotate', '/usr/bin/logrotate'].find((path) =>
  fs.existsSync(path),
);
const ROUNDS = 3;
const LINES = 50;
const CLOCK_LAG_MS = 100;

/** Every directive of logrotate's manual that changes what becomes of a file. `lossy` ones leave nothing readable. */
const MODES = {
  create: 'create',
  nocreate: 'nocreate',
  copy: 'copy',
  copytruncate: 'copytruncate',
  renamecopy: 'renamecopy',
  compress: 'create\ncompress',
  delaycompress: 'create\ncompress\ndelaycompress',
  copy_compress: 'copy\ncompress',
  copytruncate_compress: 'copytruncate\ncompress',
  copytruncate_delaycompress: 'copytruncate\ncompress\ndelaycompress',
  renamecopy_compress: 'renamecopy\ncompress',
  dateext: 'create\ndateext\ndateformat -%Y%m%d-%s',
  dateyesterday: 'create\ncompress\ndateext\ndateyesterday\ndateformat .%Y-%m-%d-%s',
  datehourago: 'copytruncate\ndateext\ndatehourago\ndateformat -%s',
  extension: 'create\ncompress\nextension .log',
  addextension: 'create\naddextension .old',
  start: 'create\nstart 0',
  shred_compress: 'create\ncompress\nshred',
  lossy_olddir: 'create\nolddir old\ncreateolddir',
  lossy_shred: 'create\nrotate 0\nshred',
  lossy_removed: 'create\nrotate 0',
  ...(hasProgram('xz') && { lossy_xz: 'create\ncompress\ncompresscmd xz\ncompressext .xz' }),
};

// One pmcd follows a log of each mode, by its path and by a glob, and each run of logrotate rotates them all.
test.skipIf(!LOGROTATE).each(['up', 'down', 'killed'])(
  'every mode of logrotate, with the agent %s',
  async (agent) => {
    const root = tempFolder();
    const logs = Object.keys(MODES).map((mode) => ({ mode, path: join(root, mode, 'app.log') }));
    for (const { mode, path } of logs) {
      fs.mkdirSync(join(root, mode));
      fs.writeFileSync(path, '');
    }
    const settings = logs.map(({ mode, path }) => `"${path}" {\nrotate 9\n${MODES[mode]}\n}\n`);
    fs.writeFileSync(join(root, 'logrotate.conf'), settings.join(''), { mode: 0o644 });
    const rules = {
      format: 'columns',
      header: '^NUMBER$',
      metrics: { n: { type: 'count' }, sum: { type: 'sum', value: 'NUMBER' } },
    };
    const sources = logs.flatMap(({ mode, path }) => [
      [mode, { follow: path, ...rules }],
      [`${mode}_glob`, { follow: path.replace('.log', '*'), ...rules }],
    ]);
    const host = await alwaysOnHost(() => Object.fromEntries(sources));

    let written = 0;
    const write = () => {
      // Only the first file has a header, as its writer never starts again.
      const text = `${written === 0 ? 'NUMBER\n' : ''}${Array.from({ length: LINES }, () => `${++written}\n`).join('')}`;
      for (const { path } of logs) fs.appendFileSync(path, text);
    };
    const exact = (names) =>
      Object.fromEntries(
        names.flatMap(([name]) => [
          [`${name}.n`, written],
          [`${name}.sum`, (written * (written + 1)) / 2],
        ]),
      );
    const kept = sources.filter(([name]) => !name.startsWith('lossy'));
    write();
    await expect.poll(host.values).toEqual(exact(sources));
    if (agent === 'down') await host.halt();
    if (agent === 'killed') await host.killAgent();

    for (let round = 0, second = 0; round < ROUNDS; round++) {
      write();
      if (agent === 'up') await expect.poll(host.values).toEqual(exact(sources));
      // The dated names differ only by the second, on a coarse clock that may be some milliseconds behind.
      await expect.poll(() => Math.floor((Date.now() - CLOCK_LAG_MS) / 1000)).toBeGreaterThan(second);
      const rotated = await run([
        LOGROTATE,
        '--force',
        '--state',
        join(root, 'status'),
        join(root, 'logrotate.conf'),
      ]);
      expect(rotated, rotated.stderr).toMatchObject({ status: 0 });
      second = Math.floor(Date.now() / 1000);
    }
    write();
    if (agent !== 'up') await host.restart();
    await expect.poll(host.values).toMatchObject(exact(agent === 'up' ? sources : kept));

    // Nothing comes again after a restart, and a failure is counted exactly where lines are missing.
    const failures = await host.ofCommands('failures');
    await host.restart();
    write();
    await expect.poll(host.values).toMatchObject(exact(agent === 'up' ? sources : kept));
    const values = await host.values();
    const lossy = sources.map(([name]) => name).filter((name) => values[`${name}.n`] !== written);
    expect(
      Object.keys(failures)
        .filter((name) => failures[name] > 0)
        .sort(),
    ).toEqual(lossy.sort());
    for (const name of lossy) {
      expect(values[`${name}.n`]).toBe(3 * LINES);
      expect(host.warningsOf(name)).toContainEqual(expect.stringContaining('may be lost'));
    }
  },
);
