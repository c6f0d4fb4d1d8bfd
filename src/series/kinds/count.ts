import type { MetricSpec } from '../metric-spec.js';
import type { Kind } from './kind.js';
import { sum, type Sum } from './sum.js';

/** A sum to which each row gives 1. */
export function count(spec: MetricSpec): Kind<Sum> {
  return {
    ...sum({ ...spec, unit: spec.unit ?? 'count' }, 'u64'),
    reads: 'nothing',
    subject: 'Number of lines',
  };
}
