import type { MetricSpec } from '../metric-spec.js';
import { count } from './count.js';
import { counter } from './counter.js';
import { gauge } from './gauge.js';
import { histogram } from './histogram.js';
import type { Kind, OwnKeys } from './kind.js';
import { sum } from './sum.js';

const KINDS: Record<MetricSpec['type'], (spec: MetricSpec) => Kind> = {
  count,
  sum,
  counter,
  gauge,
  histogram,
};

export const OWN_KEYS: OwnKeys = { buckets: 'histogram' };

export function kindOf(spec: MetricSpec): Kind {
  return KINDS[spec.type](spec);
}
