import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PM_ERR, createArchive, pmErrStr, pmLogWriteMark } from '../../src/archive/index.js';
import { tempFolder } from '../support/programs.js';
import { at, newArchive, pmvalColumn, readBack, refusal, tool } from './read-back.js';

const MARK_BYTES = {
  2: '00000014 6553f104 000003e8 00000000 00000014',
  3: '00000018 6553f104 00000000 000f4240 00000000 00000018',
};
const mark = (stamp) => ({ ...stamp, mark: true });

describe.each([2, 3])('version %i', (version) => {
  const markBytes = MARK_BYTES[version].replaceAll(' ', '');
  const tailOf = (file) => readFileSync(file).toString('hex').slice(-markBytes.length);

  test.each([
    ['mark()', (archive) => archive.mark()],
    ['pmLogWriteMark', (archive) => expect(pmLogWriteMark(archive, at(4), { sec: 0, nsec: 1e6 })).toBe(0)],
  ])("%s appends PCP's own bytes, and touches no other file", async (_, writeMark) => {
    const { base, archive, hits } = newArchive({ version });
    const others = () => [readFileSync(`${base}.meta`), readFileSync(`${base}.index`)];
    archive.write(at(4), [[hits, 1]]);
    archive.flush();
    const before = others();
    writeMark(archive);
    expect(tailOf(`${base}.0`)).toBe(markBytes);
    expect(others()).toEqual(before);
    archive.close();
    expect((await readBack(base)).at(-1)).toEqual(mark(at(4, 1e6)));
  });

  test('a null increment adds nothing, and nanoseconds carry into seconds', async () => {
    const { base, archive, hits } = newArchive({ version });
    const last = Object.freeze(at(0, 999_999_000));
    archive.write(last, [[hits, 1]]);
    expect(pmLogWriteMark(archive, last, null)).toBe(0);
    expect(pmLogWriteMark(archive, last, { sec: 1, nsec: 3500 })).toBe(0);
    archive.close();
    expect((await readBack(base)).slice(1)).toEqual([mark(last), mark(at(2, version === 2 ? 2000 : 2500))]);
  });

  test('a mark goes to the current volume', async () => {
    const { base, archive, hits } = newArchive({ version, volumeBytes: { 2: 132, 3: 808 }[version] + 100 });
    archive.write(at(3), [[hits, 1]]);
    archive.write(at(4), [[hits, 2]]);
    archive.mark();
    archive.close();
    expect(tailOf(`${base}.1`)).toBe(markBytes);
    expect((await readBack(base)).map((record) => 'mark' in record)).toEqual([false, false, true]);
  });

  test('a mark can start an archive or a volume', async () => {
    const { base, archive, hits } = newArchive({ version, volumeBytes: 1 });
    expect(pmLogWriteMark(archive, at(0), null)).toBe(0);
    archive.write(at(4), [[hits, 2]]);
    archive.mark();
    archive.close();
    expect(tailOf(`${base}.2`)).toBe(markBytes);
    expect((await readBack(base)).map((record) => 'mark' in record)).toEqual([true, false, true]);
  });

  test('a closed archive and a time in the past give codes below 0', async () => {
    const { base, archive, hits } = newArchive({ version });
    archive.write(at(4), [[hits, 1]]);
    expect(pmErrStr(pmLogWriteMark(archive, at(3), null))).toBe('invalid argument');
    archive.close();
    expect(pmErrStr(pmLogWriteMark(archive, at(4), null))).toBe('the archive or connection is closed');
    expect(() => archive.mark()).toThrow(refusal(PM_ERR.NOCONTEXT, 'is closed'));
    expect(await readBack(base)).toHaveLength(1);
  });

  test('no rate is computed across a mark', async () => {
    const ratesOf = async (marked) => {
      const { base, archive, hits } = newArchive({ version });
      for (const second of [0, 1, 2]) archive.write(at(second), [[hits, 10 * second]]);
      if (marked) archive.mark();
      for (const second of [6, 7, 8]) archive.write(at(second), [[hits, 4000 + 10 * second]]);
      archive.close();
      const average = parseFloat((await tool('pmlogsummary', base, 'web.hits')).replace(/^\D+/, ''));
      return { rates: new Set(await pmvalColumn('-a', base, '-t', '1', 'web.hits')), average };
    };
    expect(await ratesOf(true)).toEqual({ rates: new Set([null, 10]), average: 10 });
    expect((await ratesOf(false)).rates).toContain(1010);
  });

  test('discrete values are written again after a mark, but not events or instances that left', async () => {
    const { base, archive, hits } = newArchive({ version });
    const disks = archive.instanceDomain('disks');
    const discrete = (name, more) => archive.metric({ name, type: 'u32', semantics: 'discrete', ...more });
    const [cpus, size] = [discrete('cpus'), discrete('size', { instances: disks })];
    const [key, events] = [discrete('key', { type: 'bytes' }), discrete('events', { type: 'event' })];
    const reused = Buffer.from('abc');
    disks.replace(['sda', 'sdb']);
    archive.write(at(0), [
      [cpus, 8],
      [size, Object.entries({ sda: 1, sdb: 2 })],
      [key, reused],
      [events, []],
    ]);
    reused.fill(0);
    archive.mark();
    disks.remove('sda');
    for (const second of [2, 3]) archive.write(at(second), [[hits, 1]]);
    archive.close();
    expect((await readBack(base)).slice(2).map(({ values }) => values)).toEqual([
      { 'web.hits': '1', cpus: '8', 'size[sdb]': '2', key: '"abc" [616263]' },
      { 'web.hits': '1' },
    ]);
    expect(await pmvalColumn('-a', base, '-t', '1', '-S', '3', 'cpus')).toEqual([8]);
  });

  test('a sample within the millisecond that mark() added follows the mark', async () => {
    const { base, archive, hits } = newArchive({ version });
    archive.mark();
    archive.write(at(0), [[hits, 1]]);
    archive.mark();
    archive.mark();
    archive.write(at(0, 5000), [[hits, 2]]);
    expect(() => archive.write(at(0, 4000), [[hits, 3]])).toThrow('backwards');
    archive.close();
    expect((await readBack(base)).map(({ nsec }) => nsec)).toEqual([0, 1e6, 1e6]);
  });
});

test('a mark cannot make an archive with no metrics, which PCP could not open', () => {
  expect(pmLogWriteMark(createArchive(join(tempFolder(), 'web')), at(0), null)).toBe(PM_ERR.TOOSMALL);
});
