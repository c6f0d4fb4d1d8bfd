import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitsType } from '../../src/model/values.js';
import { extract, extractorFor, feed, plain, saved } from '../extract/support.js';

const by = { by: ['k', 'j'], maxSeries: 3, expireMs: 10 };
const SPEC = {
  format: 'logfmt',
  metrics: {
    n: { type: 'count', ...by, series: [{ k: 'a', j: '' }] },
    s: { type: 'sum', value: 'v', integer: true },
    g: { type: 'gauge', value: 'v', ...by },
    h: { type: 'histogram', value: 'v', buckets: [0, 5], ...by },
  },
};
const label = fc.constantFrom('a', 'b', '', 'overflow', '"\\ud800"');
const line = fc
  .tuple(label, label, fc.oneof(fc.integer(), fc.double()))
  .map(([k, j, v]) => `k=${k} j=${j} v=${v}\n`);
const view = ({ metrics }) =>
  metrics.map((metric) =>
    metric
      .values()
      .map(plain)
      .sort((a, b) => a.id - b.id),
  );

test('restarting after any line changes no total, and an id never names two series', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(line, fc.nat(6))), (steps) => {
      let clock = 0;
      const now = () => clock;
      const steady = extractorFor(SPEC, { now });
      let restarted = extractorFor(SPEC, { now });
      const names = new Map();
      for (const [text, elapsed] of steps) {
        clock += elapsed;
        for (const extractor of [steady, restarted]) feed(extractor.open(), text);
        restarted = extractorFor(SPEC, { now, saved: saved(restarted) });
        expect(view(restarted)).toEqual(view(steady));
        for (const { name: metric, values } of restarted.metrics) {
          for (const { id, name } of values()) {
            expect(names.get(`${metric} ${id}`) ?? name).toBe(name);
            names.set(`${metric} ${id}`, name);
          }
        }
      }
    }),
  );
});

/** Each object and key in a JSON value. */
function placesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

test('a damaged snapshot is refused in words, or gives values that PCP can hold', () => {
  const now = () => 0;
  const good = saved(extract(SPEC, 'k=a j=1 v=1\nk=b j=1 v=7\nk=c j=1 v=2\nk=d j=1 v=2\n', { now }));
  const junk = fc.oneof(fc.jsonValue(), fc.nat(20), fc.constantFrom('-1', '1.5', 'NaN', 2 ** 31, undefined));
  fc.assert(
    fc.property(fc.nat(), junk, (place, value) => {
      const snapshot = structuredClone(good);
      const places = placesIn(snapshot);
      const [owner, key] = places[place % places.length];
      owner[key] = value;
      let extractor;
      try {
        extractor = extractorFor(SPEC, { now, saved: JSON.parse(JSON.stringify(snapshot)) });
      } catch (error) {
        return void expect(error.message).toMatch(/^the saved totals are /);
      }
      feed(extractor.open(), 'k=a j=1 v=1\nk=new j=1 v=1\n');
      for (const { type, values } of extractor.metrics) {
        expect(values().filter(({ id, value }) => !fitsType(type, value) || !fitsType('i32', id))).toEqual(
          [],
        );
        expect(new Set(values().map(({ id }) => id)).size).toBe(values().length);
      }
    }),
  );
});
