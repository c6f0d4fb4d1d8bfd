import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractorFor, feed, saved } from '../extract/support.js';

const by = ['a', 'b'];
const spec = {
  template: '$a,$b,$c',
  metrics: {
    rows: { type: 'count', by, maxSeries: 3 },
    brief: { type: 'sum', value: 'c', by: ['a'], maxSeries: 2, expireMs: 1000 },
    latest: { type: 'gauge', value: 'c', by: ['b'], maxSeries: 2 },
    spread: { type: 'histogram', value: 'c', by, buckets: [3], maxSeries: 1 },
  },
};
// The last is cut in the middle of a character.
const label = fc.constantFrom('', 'x', 'y', 'z', 'overflow', 'é', `${'a'.repeat(254)}😀`);
const line = fc.tuple(label, label, fc.nat(9)).map((values) => `${values.join()}\n`);
const step = fc.record({
  lines: fc.array(line, { maxLength: 30, size: 'max' }),
  waitMs: fc.constantFrom(0, 5, 400, 1000),
  isKilled: fc.boolean(),
});

test.each(['file', 'process', 'schedule'])('rosters change no total of a %s', (origin) => {
  let rosters = 0;
  fc.assert(
    fc.property(fc.array(step, { minLength: 5, maxLength: 12 }), (steps) => {
      let time = 0;
      const [told, plain] = [0, 1].map(() => extractorFor(spec, { origin, now: () => time }));
      for (const { lines, waitMs, isKilled } of steps) {
        time += waitMs;
        for (const extractor of [told, plain]) {
          // One delta for each step: where deltas end decides the ids, and must not hang on the clock.
          feed(extractor.parser.open(), lines.join(''));
          extractor.apply(extractor.parser.takeDelta());
          if (origin !== 'file') extractor.endRun(isKilled ? 'killed' : 'exited');
        }
        for (const roster of told.takeRosters()) {
          told.parser.keepTo(roster);
          rosters++;
        }
        expect(saved(told)).toEqual(saved(plain));
      }
    }),
  );
  expect(rosters).toBeGreaterThan(20);
});
