import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createArchive } from '../../src/archive/index.js';
import { tempFolder } from '../support/programs.js';
import { T0, readBack } from './read-back.js';

const NAMES = ['sda', 'café', '日本 語', '🙂', 'GET::200', 'x'.repeat(300)];
const extremes = (min, max) => fc.oneof(fc.bigInt({ min, max }), fc.constantFrom(min, max));
const text = fc.string({ unit: 'grapheme', maxLength: 8 });

// A generator for each type, and how pmdumplog prints its values.
const TYPES = {
  i32: [fc.integer(), String],
  u32: [extremes(0n, 2n ** 32n - 1n).map(Number), String],
  i64: [fc.oneof(extremes(-(2n ** 63n), 2n ** 63n - 1n), fc.maxSafeInteger()), String],
  u64: [fc.oneof(extremes(0n, 2n ** 64n - 1n), fc.maxSafeNat()), String],
  float: [fc.integer({ min: -99_999, max: 99_999 }).map((n) => n / 4), String],
  double: [fc.integer().map((n) => n / 8), String],
  string: [text, (value) => `"${value}"`],
};

const entry = fc.constantFrom(...Object.keys(TYPES)).chain((type) => {
  const [value] = TYPES[type];
  const pairs = fc.uniqueArray(fc.tuple(fc.constantFrom(...NAMES), value), {
    minLength: 1,
    selector: ([name]) => name,
  });
  return fc.oneof(
    fc.record({ type: fc.constant(type), name: fc.constant(`one.${type}`), reading: value }),
    fc.record({ type: fc.constant(type), name: fc.constant(`many.${type}`), reading: pairs }),
  );
});

const step = fc.record({
  advance: fc.nat(2),
  marked: fc.boolean(),
  flushed: fc.boolean(),
  entries: fc.uniqueArray(entry, { minLength: 1, maxLength: 5, selector: ({ name }) => name }),
});

const plan = fc.record({
  version: fc.constantFrom(2, 3),
  nsec: fc.nat(999_999_999),
  volumeBytes: fc.integer({ min: 1, max: 3000 }),
  steps: fc.array(step, { minLength: 1 }),
});

function printed({ type, name, reading }) {
  const [, print] = TYPES[type];
  if (!Array.isArray(reading)) return [[name, print(reading)]];
  return reading.map(([instance, value]) => [`${name}[${instance}]`, print(value)]);
}

test('generated archives read back equal', async () => {
  const folder = tempFolder();
  let count = 0;
  const roundTrip = async ({ version, nsec, volumeBytes, steps }) => {
    const base = join(folder, `${count++}/generated`);
    const archive = createArchive(base, { version, volumeBytes });
    const domain = archive.instanceDomain('things');
    let sec = T0;
    const expected = steps.flatMap(({ advance, marked, flushed, entries }) => {
      sec += advance;
      const many = entries.filter(({ reading }) => Array.isArray(reading));
      domain.replace(many.flatMap(({ reading }) => reading.map(([name]) => ({ name, labels: { name } }))));
      const sample = entries.map(({ name, type, reading }) => [
        archive.metric({ name, type, instances: Array.isArray(reading) ? domain : undefined }),
        reading,
      ]);
      archive.write({ sec, nsec }, sample);
      if (marked) archive.mark({ sec, nsec });
      if (flushed) archive.flush();
      const stamp = { sec, nsec: version === 2 ? nsec - (nsec % 1000) : nsec };
      const record = { ...stamp, values: Object.fromEntries(entries.flatMap(printed)) };
      return marked ? [record, { ...stamp, mark: true }] : [record];
    });
    archive.close();
    expect(await readBack(base)).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(plan, roundTrip));
});
