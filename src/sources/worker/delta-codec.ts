import * as z from 'zod/mini';
import { keyOf, valuesOf } from '../../model/series-key.js';
import { listOf } from '../../model/shape.js';
import { Change, type Delta } from '../../series/delta.js';
import { kindOf } from '../../series/kinds/index.js';
import { labelNames, type MetricSpecs } from '../../series/metric-spec.js';

/** Enough for a sketch's hashes, and far too little to push a total past what a double counts exactly. */
const count = z.int().check(z.gte(0), z.lte(2 ** 32));
/** A delta is full long before, but its last record may have many rows. */
export const MAX_CHANGES = 120_000;
const savedTotal = z.object({ value: z.string(), counts: z.optional(z.array(count)) });

export const encodedDelta = z.object({
  counts: z.object({ lines: count, unmatched: count, skipped: count }),
  /** Each has its metric's position, its label values or null for `overflow`, `rows`, `lastRow` and its total. */
  changes: listOf(
    z.tuple([count, z.nullable(listOf(z.string(), 16)), count, count, savedTotal]),
    MAX_CHANGES,
  ),
  remembered: listOf(z.tuple([z.string(), z.nullable(z.string())]), MAX_CHANGES),
});

type EncodedDelta = z.infer<typeof encodedDelta>;

export interface DeltaCodec {
  encode(delta: Delta): EncodedDelta;
  /** Throws for one that these metrics could not have given. */
  decode(encoded: EncodedDelta): Delta;
}

export function deltaCodec(specs: MetricSpecs): DeltaCodec {
  const metrics = Object.values(specs).map((spec) => ({
    kind: kindOf(spec),
    labels: labelNames(spec).length,
  }));
  return {
    encode: ({ counts, changes, remembered }) => ({
      counts,
      changes: changes.map(({ metric, key, rows, lastRow, total }) => {
        const values = key === null ? null : valuesOf(key, metrics[metric]?.labels ?? 0);
        return [metric, values, rows, lastRow, total.save()];
      }),
      remembered: [...remembered],
    }),
    decode: ({ counts, changes, remembered }) => ({
      counts,
      changes: changes.map(([metric, values, rows, lastRow, saved]) => {
        const { kind, labels } = metrics[metric] ?? {};
        if (!kind || (values ? values.length !== labels : labels === 0))
          throw new Error('a series belongs to no metric');
        return Object.assign(new Change(metric, values && keyOf(values), kind.load(saved)), {
          rows,
          lastRow,
        });
      }),
      remembered: new Map(remembered),
    }),
  };
}
