import { AGGREGATES, type MetricSpec } from '../../series/metric-spec.js';
import type { Finding } from './findings.js';
import { duration, listOf, number, oneOf } from './scalars.js';

/** A metric's keys that only some types take. */
export const kindKeys = {
  buckets: listOf(number).describe("A histogram's upper bounds, rising"),
  quantiles: listOf(number).describe('Each from 0 to 1; by default 0.5, 0.95 and 0.99'),
  window: duration.describe('How far back a quantile or a distinct count looks; by default 1m'),
  aggregate: oneOf(AGGREGATES).describe("What a scheduled command's gauge makes of the rows of one run"),
};

interface Command {
  readonly start?: unknown;
  readonly metrics?: Readonly<Record<string, Pick<MetricSpec, 'type' | 'aggregate'>>>;
}

/** Only a schedule has runs that end, and without an end the rows would add up for ever. */
export function* checkAggregates({ start, metrics = {} }: Command): Generator<Finding> {
  if (typeof start === 'object') return;
  for (const [name, { type, aggregate }] of Object.entries(metrics)) {
    if (type !== 'gauge' || !aggregate) continue;
    const hint = 'add start: { every: 1m }, or use type: sum or count for a running total';
    yield { path: ['metrics', name, 'aggregate'], message: 'aggregate needs a scheduled command', hint };
  }
}
