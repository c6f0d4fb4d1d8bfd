import { expect, onTestFinished, test, vi } from 'vitest';
import { pmLogWriteMark } from '../../src/archive/index.js';
import { EINVAL } from '../../src/archive/refusal.js';
import { T0, at, newArchive, readBack, refusal } from './read-back.js';

const ms = (seconds) => (T0 + seconds) * 1000;

test('every call that takes a time takes milliseconds and a Date, and disposing closes', async () => {
  const { base, archive, hits } = newArchive();
  archive.write(ms(0) + 250, [[hits, 1]]);
  archive.mark(ms(1));
  expect(pmLogWriteMark(archive, new Date(ms(2)))).toBe(0);
  expect(pmLogWriteMark(archive, new Date(ms(2)), { sec: 1, nsec: 0 })).toBe(0);
  expect(pmLogWriteMark(archive, ms(4))).toBe(0);
  archive.write(ms(5), [[hits, 2]]);
  archive[Symbol.dispose]();
  expect(await readBack(base)).toEqual([
    { ...at(0, 250e6), values: { 'web.hits': '1' } },
    ...[1, 2, 3, 4].map((seconds) => ({ ...at(seconds), mark: true })),
    { ...at(5), values: { 'web.hits': '2' } },
  ]);
  expect(() => archive.flush()).toThrow('is closed');
});

test.each([
  [T0, 'looks like seconds'],
  ['2023-11-14', "'2023-11-14' is not a time: give a Date, milliseconds or { sec, nsec }"],
  [new Date(NaN), 'Invalid Date is not a time'],
  [undefined, 'undefined is not a time'],
  [null, 'null is not a time'],
])('the time %s is refused in words', (time, words) => {
  const { archive, hits } = newArchive();
  expect(() => archive.write(time, [[hits, 1]])).toThrow(refusal(EINVAL, words));
  expect(pmLogWriteMark(archive, time)).toBe(EINVAL);
});

test('unknown options are warned of', () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { archive } = newArchive({ append: true });
  archive.metric({ name: 'size', type: 'u32', unit: 'byte' });
  archive.instanceDomain('disks', { hlep: 'Disks' });
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    expect.stringContaining('createArchive ignores the unknown option "append"; the options are version,'),
    'the metric size ignores the unknown option "unit"; did you mean "units"?',
    'the instance domain disks ignores the unknown option "hlep"; did you mean "help"?',
  ]);
});
