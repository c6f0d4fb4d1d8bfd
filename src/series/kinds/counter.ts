import { loadAmount, zeroOf } from '../amount.js';
import type { MetricSpec } from '../metric-spec.js';
import { Latest } from './gauge.js';
import type { Kind } from './kind.js';

/** The latest value, which is already a total. */
export function counter(spec: MetricSpec): Kind<Latest> {
  const type = spec.integer ? 'u64' : 'double';
  return {
    reads: 'amount',
    amountType: type,
    subject: `Total that ${spec.value} reports`,
    addsUp: false,
    isState: false,
    // The latest of unrelated totals would jump up and down, which reads as a huge rate.
    overflows: false,
    parts: [{ type, semantics: 'counter', units: spec.unit ?? 'none', read: ({ value }) => [value] }],
    empty: () => new Latest(zeroOf(spec)),
    load: ({ value }) => new Latest(loadAmount(value, spec, type)),
  };
}
