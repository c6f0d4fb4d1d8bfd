import { loadAmount, zeroOf, type Amount } from '../amount.js';
import type { MetricSpec } from '../metric-spec.js';
import type { Kind, SavedTotal, Total } from './kind.js';

export class Latest implements Total {
  constructor(public value: Amount) {}

  add(value: Amount): void {
    this.value = value;
  }

  merge(later: Latest): void {
    this.add(later.value);
  }

  save(): SavedTotal {
    return { value: String(this.value) };
  }
}

export function gauge(spec: MetricSpec): Kind<Latest> {
  const type = spec.integer ? 'i64' : 'double';
  return {
    reads: 'amount',
    amountType: type,
    subject: `Latest ${spec.value}`,
    addsUp: false,
    isState: true,
    overflows: true,
    parts: [{ type, semantics: 'instant', units: spec.unit ?? 'none', read: ({ value }) => [value] }],
    empty: () => new Latest(zeroOf(spec)),
    load: ({ value }) => new Latest(loadAmount(value, spec, type)),
  };
}
