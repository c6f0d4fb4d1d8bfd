import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellAt } from '../../src/mmv/cells.js';
import { decodeClaims } from '../../src/mmv/decode.js';
import { encodeFile } from '../../src/mmv/encode.js';
import { MMV_TYPES } from '../../src/mmv/format.js';

const name = fc.oneof(
  { weight: 9, arbitrary: fc.stringMatching(/^[a-zé]{1,20}$/) },
  fc.stringMatching(/^[a-z]{60,255}$/),
);
const help = fc.option(name, { nil: undefined });
const file = fc
  .record({
    cluster: fc.nat(2047),
    flags: fc.nat(7),
    labels: fc.constantFrom(undefined, { a: 1 }),
    indoms: fc.array(
      fc.record({ help, instances: fc.array(fc.record({ id: fc.nat(), name }), { maxLength: 3 }) }),
      { maxLength: 2 },
    ),
    metrics: fc.array(
      fc.record({ name, help, type: fc.constantFrom(...Object.keys(MMV_TYPES)), serial: fc.nat(2) }),
      { minLength: 1, maxLength: 4 },
    ),
  })
  .map(({ indoms, metrics, ...rest }) => ({
    ...rest,
    name: 'app',
    indoms: indoms.map((indom, index) => ({ ...indom, serial: index + 1 })),
    metrics: metrics.map((metric, item) => ({
      ...metric,
      item,
      serial: metric.serial % (indoms.length + 1),
      semantics: 1,
      units: 0,
    })),
  }));

test('what is encoded is read back', () => {
  fc.assert(
    fc.property(file, (spec) => {
      expect(decodeClaims('app', encodeFile(spec).bytes)).toMatchObject({
        cluster: spec.cluster,
        flags: spec.flags,
        metrics: spec.metrics.map(({ name, item, type, serial }) => ({
          name,
          item,
          type: MMV_TYPES[type],
          serial,
        })),
        indoms: spec.indoms.map(({ serial, instances }) => ({ serial, instances })),
      });
    }),
  );
});

test('a damaged file never throws, nor claims more than it could hold', () => {
  const damage = fc.array(fc.tuple(fc.nat(100), fc.oneof(fc.integer(), fc.nat(300))));
  fc.assert(
    fc.property(
      file,
      damage,
      fc.option(fc.nat(2000), { nil: undefined, freq: 2 }),
      (spec, changes, length) => {
        const { bytes } = encodeFile(spec);
        for (const [index, word] of changes) new Int32Array(bytes.buffer)[index] = word;
        const { metrics = [], indoms = [] } = decodeClaims('app', bytes.subarray(0, length)) ?? {};
        expect(metrics.length + indoms.flatMap(({ instances }) => instances).length).toBeLessThan(
          bytes.length / 24,
        );
      },
    ),
  );
});

test('integer cells agree with exact arithmetic that wraps', () => {
  const amount = fc.oneof(
    fc.integer(),
    fc.maxSafeInteger(),
    fc.constantFrom(2 ** 32, 2 ** 32 - 1, 1, -1, 2 ** 63),
    fc.bigInt(),
  );
  const steps = fc.array(fc.tuple(fc.constantFrom('add', 'set'), amount));
  fc.assert(
    fc.property(fc.constantFrom('i32', 'u32', 'i64', 'u64'), fc.boolean(), steps, (type, atomic, changes) => {
      const cell = cellAt(new ArrayBuffer(8), 0, type, atomic);
      const wrap = type[0] === 'i' ? BigInt.asIntN : BigInt.asUintN;
      let exact = 0n;
      for (const [operation, value] of changes) {
        cell[operation](value);
        exact = (operation === 'add' ? exact : 0n) + BigInt(value);
        expect(BigInt(cell.get())).toBe(wrap(Number(type.slice(1)), exact));
      }
    }),
  );
});
