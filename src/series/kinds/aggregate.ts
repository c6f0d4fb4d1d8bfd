import { addAmounts, loadAmount, zeroOf, type Amount } from '../amount.js';
import type { MetricSpec } from '../metric-spec.js';
import type { Kind, SavedTotal, Total } from './kind.js';

type Combine = (a: Amount, b: Amount) => Amount;

const addSigned: Combine = (a, b) => {
  const sum = addAmounts(a, b);
  return typeof sum === 'bigint' ? BigInt.asIntN(64, sum) : sum;
};

const WAYS = {
  sum: { word: 'Sum of', combine: addSigned },
  count: { word: 'Number of', combine: addSigned },
  min: { word: 'Least', combine: (a, b) => (b < a ? b : a) },
  max: { word: 'Greatest', combine: (a, b) => (b > a ? b : a) },
} satisfies Record<string, { word: string; combine: Combine }>;

class Aggregate implements Total {
  constructor(
    private readonly combine: Combine,
    public value: Amount,
    private isEmpty: boolean,
  ) {}

  add(value: Amount): void {
    this.value = this.isEmpty ? value : this.combine(this.value, value);
    this.isEmpty = false;
  }

  merge(later: Aggregate): void {
    if (!later.isEmpty) this.add(later.value);
  }

  save(): SavedTotal {
    return { value: String(this.value) };
  }
}

/** A gauge that is made of all the rows of a run, rather than the last. */
export function aggregate(spec: MetricSpec, way: keyof typeof WAYS): Kind<Aggregate> {
  const { word, combine } = WAYS[way];
  const counts = way === 'count';
  const type = counts ? 'u64' : spec.integer ? 'i64' : 'double';
  const units = spec.unit ?? (counts ? 'count' : 'none');
  const counted = spec.value === undefined ? 'nothing' : 'text';
  return {
    reads: counts ? counted : 'amount',
    amountOf: counts ? () => 1 : undefined,
    amountType: type,
    subject: `${word} ${counts ? 'rows' : spec.value} in the latest run`,
    addsUp: false,
    startsAtZero: counts || way === 'sum',
    isState: true,
    overflows: true,
    parts: [{ type, semantics: 'instant', units, read: ({ value }) => [value] }],
    empty: () => new Aggregate(combine, zeroOf(spec), true),
    load: ({ value }) => new Aggregate(combine, loadAmount(value, spec, type), false),
  };
}
