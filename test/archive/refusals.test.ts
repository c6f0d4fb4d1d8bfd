import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PM_ERR, createArchive } from '../../src/archive/index.js';
import { EINVAL } from '../../src/archive/refusal.js';
import { tempFolder } from '../support/programs.js';
import { at, expectValid, newArchive, readBack, refusal } from './read-back.js';

const event = (stamp, parameters = []) => ({ stamp, flags: 1, parameters });

describe.each([2, 3])('version %i', (version) => {
  test('what PCP could not read is refused, and the archive stays valid', async () => {
    const { base, archive, hits } = newArchive({ version });
    const disks = archive.instanceDomain('disks');
    const id = disks.add('sda');
    const size = archive.metric({ name: 'size', type: 'u32', instances: disks });
    const write = (sample) => () => archive.write(at(9), sample);
    const writeOne = (metric, reading) => write([[metric, reading]]);
    const writeAs = (type, value) => writeOne(archive.metric({ name: `a_${type}`, type }), value);
    const declare = (options) => () => archive.metric({ name: 'web.hits', type: 'u64', ...options });
    const twice = (first, second) => [first, second].map((key) => [key, 1]);
    const other = newArchive();
    archive.write(at(5), [[hits, 1]]);

    const cases = [
      [
        () => archive.write(at(4, 999_999_000), [[hits, 2]]),
        EINVAL,
        'backwards, from 2023-11-14T22:13:25Z to',
      ],
      [() => archive.write(at(9, 1e9), [[hits, 2]]), EINVAL, 'is not a time'],
      [() => archive.write(at(9.5), [[hits, 2]]), EINVAL, 'is not a time'],
      [() => archive.write({ sec: 1.7e12, nsec: 0 }, [[hits, 2]]), EINVAL, 'is not a time'],
      [() => archive.write(new Date(NaN), [[hits, 2]]), EINVAL, 'is not a time'],
      [write([]), PM_ERR.TOOSMALL, 'cannot be empty'],
      [write(twice(hits, hits)), EINVAL, 'web.hits is in the sample twice'],
      [writeOne(other.hits, 1), PM_ERR.PMID, 'from this archive'],
      [writeOne(size, [['sdb', 1]]), PM_ERR.INST, 'size has no instance "sdb"'],
      [writeOne(size, twice('sda', id)), PM_ERR.INST, 'two values for instance "sda"'],
      [writeOne(size, 1), PM_ERR.INST, 'pairs'],
      [writeOne(size, ['sda', 1]), PM_ERR.INST, 'pairs'],
      [writeOne(hits, { error: 1 }), EINVAL, 'below 0'],
      [writeOne(hits, -1), PM_ERR.CONV, 'web.hits: -1 does not fit type u64'],
      [writeOne(hits, 2n ** 64n), PM_ERR.CONV, 'does not fit'],
      [writeOne(hits, 0.5), PM_ERR.CONV, 'does not fit'],
      [writeOne(hits, '1'), PM_ERR.CONV, 'does not fit'],
      [writeOne(hits, undefined), PM_ERR.CONV, 'does not fit'],
      [writeAs('i64', -(2n ** 63n) - 1n), PM_ERR.CONV, 'does not fit'],
      [writeAs('i32', 2 ** 31), PM_ERR.CONV, 'does not fit'],
      [writeAs('u32', 2 ** 32), PM_ERR.CONV, 'does not fit'],
      [writeAs('float', 1e39), PM_ERR.CONV, 'does not fit'],
      [writeAs('string', 'a\0b'), PM_ERR.CONV, 'does not fit'],
      [writeAs('bytes', Buffer.alloc(2 ** 24 - 4)), PM_ERR.TOOBIG, 'a_bytes: a value of 16777216 bytes'],
      [writeAs('event', Buffer.alloc(3)), PM_ERR.CONV, 'event records'],
      [writeAs('event', [event({ sec: 2 ** 31, nsec: 0 })]), PM_ERR.TOOBIG, 'needs type highres_event'],
      [
        writeAs('event', [event(at(0), [{ pmid: 1, type: 'u32', value: 1 }])]),
        PM_ERR.PMID,
        'must be declared',
      ],
      [
        declare({ type: 'double' }),
        PM_ERR.LOGCHANGETYPE,
        'web.hits cannot change its type from u64 to double',
      ],
      [
        declare({ name: 'alias', type: 'u32', pmid: hits.pmid }),
        PM_ERR.LOGCHANGETYPE,
        'cannot change its type',
      ],
      [declare({ semantics: 'instant' }), PM_ERR.PMID, 'cannot change its semantics'],
      [declare({ name: 'web' }), PM_ERR.NONLEAF, 'both a metric and a subtree'],
      [declare({ name: 'web.hits.more' }), PM_ERR.NONLEAF, 'both a metric and a subtree'],
      [declare({ instances: other.archive.instanceDomain('disks') }), PM_ERR.INDOM, 'from this archive'],
      [declare({ name: 'b', pmid: 1, instances: disks }), PM_ERR.INDOM, 'domain 245'],
      [() => disks.add({ name: 'sdb', id }), PM_ERR.INST, 'clashes with'],
    ];
    for (const [attempt, code, words] of cases) expect(attempt, words).toThrow(refusal(code, words));

    archive.write(at(6), [[hits, 2]]);
    archive.close();
    expect(await readBack(base)).toEqual([
      { ...at(5), values: { 'web.hits': '1' } },
      { ...at(6), values: { 'web.hits': '2' } },
    ]);
  });
});

test('the largest value is taken', async () => {
  const { base, archive } = newArchive();
  archive.write(at(0), [[archive.metric({ name: 'big', type: 'bytes' }), Buffer.alloc(2 ** 24 - 5)]]);
  archive.close();
  await expectValid(base);
});

test.each([
  [{ name: 'web-hits' }, 'must be dotted words'],
  [{ type: 'int' }, 'must be one of i32, u32'],
  [{ semantics: 'gauge' }, 'must be one of counter'],
  [{ units: 'parsec' }, 'unknown unit'],
  [{ pmid: 511 << 22 }, 'not a packed id'],
  [{ help: 'a\0' }, 'NUL'],
  [{ labels: { 'a-b': 1 } }, 'label name'],
])('the declaration %j is refused, and leaves its name free', (options, words) => {
  const { archive } = newArchive();
  expect(() => archive.metric({ name: 'a', type: 'u32', ...options })).toThrow(words);
  expect(archive.metric({ name: 'a', type: 'double' }).type).toBe('double');
});

test.each([
  [{ name: 'a', id: -1 }, 'must be from 0'],
  [{ name: 'a', id: 2 ** 31 }, 'must be from 0'],
  ['', 'cannot be empty'],
  ['a\0', 'NUL'],
])('the instance %j is refused', (instance, words) => {
  expect(() => newArchive().archive.instanceDomain('disks').add(instance)).toThrow(words);
});

test.each([
  [{ version: 4 }, 'must be 2 or 3'],
  [{ version: 2, host: 'h'.repeat(64) }, 'host must be 1 to 63 bytes'],
  [{ host: 'é'.repeat(128) }, 'host must be 1 to 255 bytes'],
  [{ timezone: '' }, 'timezone must be'],
  [{ volumeBytes: 2 ** 31 }, 'volumeBytes must be'],
  [{ labels: { 1: 1 } }, 'label name'],
])('bad options are refused: %#', (options, words) => {
  expect(() => createArchive(join(tempFolder(), 'web'), options)).toThrow(words);
});
