import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { isRoot, run, start, tempFolder } from '../support/programs.js';
import { readBack, tool } from './read-back.js';

const script = (text, ...args) => [
  process.execPath,
  '--input-type=module',
  '--eval',
  `import { createArchive, pmLogWriteMark, pmErrStr } from '${PACKAGE_ROOT}dist/archive/index.js';
   import fs from 'node:fs';
   const at = (n) => ({ sec: 1700000000 + n, nsec: 0 });
   ${text}`,
  ...args.map(String),
];

// Marks until one fails, then tries a sample with new metadata; then makes room, and goes on.
const FILL_UP = `
  const [, base, version, ballast] = process.argv;
  const archive = createArchive(base, { version: Number(version) });
  const hits = archive.metric({ name: 'hits', type: 'u32' });
  archive.write(at(0), [[hits, 0]]);
  let marks = 0, code;
  while ((code = pmLogWriteMark(archive, at(0), null)) === 0) marks++;
  const late = archive.metric({ name: 'late', type: 'string', longHelp: 'x'.repeat(5000) });
  archive.write(at(1), [[late, 'kept']]);
  const failure = (step) => { try { step(); } catch (error) { return error.name + ' ' + pmErrStr(error.code); } };
  const flush = failure(() => archive.flush());
  if (ballast) fs.rmSync(ballast);
  console.log(JSON.stringify({ marks, mark: pmErrStr(code), flush, close: failure(() => archive.close()) }));`;

describe.each([2, 3])('version %i', (version) => {
  test('past a file size limit, calls fail with its code and the archive stays valid', async () => {
    const base = join(tempFolder(), 'web');
    const { stdout } = await run(['prlimit', '--fsize=10001', ...script(FILL_UP, base, version)]);
    const { marks, ...errors } = JSON.parse(stdout);
    const thrown = 'PcpError file too large';
    expect(errors).toEqual({ mark: 'file too large', flush: thrown, close: thrown });
    expect(await readBack(base)).toHaveLength(1 + marks);
  });

  test.skipIf(!isRoot)(
    'on a full disk, calls fail with ENOSPC, and work again once there is room',
    async () => {
      const [disk, copy] = [tempFolder(), tempFolder()];
      const onSmallDisk = `mount -t tmpfs -o size=64k none "$0" && head -c 49152 /dev/zero >"$0/ballast" &&
      "$@" && cp "$0"/* "$COPY"`;
      const writer = script(FILL_UP, join(disk, 'web'), version, join(disk, 'ballast'));
      const env = { ...process.env, COPY: copy };
      const { stdout } = await run(['unshare', '--mount', 'sh', '-c', onSmallDisk, disk, ...writer], { env });
      const { marks, ...errors } = JSON.parse(stdout);
      expect(errors).toEqual({ mark: 'no space left on device', flush: 'PcpError no space left on device' });
      expect(readdirSync(copy)).toEqual(['web.0', 'web.index', 'web.meta']);
      const records = await readBack(join(copy, 'web'));
      expect(records).toHaveLength(1 + marks + 1);
      expect(records.at(-1).values).toEqual({ late: '"kept"' });
    },
  );
});

// Most of its time goes on large appends to .meta, where a torn record would lose the whole archive.
const WRITE_UNTIL_KILLED = `
  const archive = createArchive(process.argv[1], { volumeBytes: 1200 });
  const count = archive.metric({ name: 'count', type: 'u32' });
  const longHelp = 'x'.repeat(500_000);
  fs.writeSync(1, 'ready\\n');
  for (let n = 0; n < 200; n++) {
    archive.metric({ name: 'm' + n, type: 'u32', longHelp });
    archive.write(at(n), [[count, n]]);
    archive.flush();
    fs.writeSync(1, n + '\\n');
  }`;

test('after SIGKILL at 20 random moments, each archive that exists opens and holds all that was flushed', async () => {
  for (const [round, delayMs] of fc.sample(fc.noBias(fc.nat(20)), 20).entries()) {
    const base = join(tempFolder(), 'web');
    const { child, done, output } = start(script(WRITE_UNTIL_KILLED, base));
    onTestFinished(() => child.kill('SIGKILL'));
    // Some rounds aim at the files' creation; the others wait until there is something to lose.
    await expect.poll(output, { interval: 1 }).toContain(round % 4 === 0 ? 'ready' : '0\n');
    await setTimeout(delayMs);
    child.kill('SIGKILL');
    const flushed = (await done).stdout.split('\n').slice(1, -1);
    if (flushed.length === 0 && !existsSync(`${base}.meta`)) continue;
    await tool('pminfo', '-a', base, 'count');
    const { stdout } = await run(['pmdumplog', base, 'count']);
    expect(stdout.match(/(?<=value )\d+/g).slice(0, flushed.length)).toEqual(flushed);
  }
});
