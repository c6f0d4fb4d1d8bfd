import type { MetricSpec } from '../metric-spec.js';
import { aggregate } from './aggregate.js';
import { count } from './count.js';
import { counter } from './counter.js';
import { distinct } from './distinct.js';
import { gauge } from './gauge.js';
import { histogram } from './histogram.js';
import type { Kind, OwnKeys } from './kind.js';
import { quantile } from './quantile.js';
import { sum } from './sum.js';

const KINDS: Record<MetricSpec['type'], (spec: MetricSpec) => Kind> = {
  count,
  sum,
  counter,
  gauge: (spec) => (spec.aggregate ? aggregate(spec, spec.aggregate) : gauge(spec)),
  histogram,
  quantile,
  distinct,
};

export const OWN_KEYS: OwnKeys = {
  buckets: ['histogram'],
  quantiles: ['quantile'],
  window: ['quantile', 'distinct'],
  aggregate: ['gauge'],
};

export function kindOf(spec: MetricSpec): Kind {
  return KINDS[spec.type](spec);
}
