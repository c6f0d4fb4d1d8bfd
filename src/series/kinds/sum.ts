import { addAmounts, loadAmount, zeroOf, type Amount } from '../amount.js';
import type { MetricSpec } from '../metric-spec.js';
import type { Kind, SavedTotal, Total } from './kind.js';

export class Sum implements Total {
  constructor(public value: Amount) {}

  add(value: Amount): void {
    this.value = addAmounts(this.value, value);
  }

  merge(later: Sum): void {
    this.add(later.value);
  }

  save(): SavedTotal {
    return { value: String(this.value) };
  }
}

export function sum(spec: MetricSpec, type: Kind['amountType'] = spec.integer ? 'u64' : 'double'): Kind<Sum> {
  return {
    reads: 'amount',
    amountType: type,
    subject: `Sum of ${spec.value}`,
    addsUp: true,
    isState: false,
    overflows: true,
    parts: [{ type, semantics: 'counter', units: spec.unit ?? 'none', read: ({ value }) => [value] }],
    empty: () => new Sum(zeroOf(spec)),
    load: ({ value }) => new Sum(loadAmount(value, spec, type)),
  };
}
