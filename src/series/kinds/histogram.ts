import { addAmounts, loadAmount, zeroOf, type Amount } from '../amount.js';
import type { MetricSpec, SpecProblem } from '../metric-spec.js';
import type { Kind, SavedTotal, Total } from './kind.js';

class Histogram implements Total {
  /** `counts` has how many values fell in each bucket alone, and last how many were above them all. */
  constructor(
    private readonly bounds: readonly number[],
    public sum: Amount,
    private readonly counts: number[],
  ) {}

  add(value: Amount): void {
    const { bounds, counts } = this;
    let bucket = 0;
    // A binary search by arithmetic, as the processor would often guess a branch wrong.
    for (let left = counts.length; left > 1; left -= left >> 1)
      bucket += (left >> 1) * +(value > (bounds[bucket + (left >> 1) - 1] as number));
    counts[bucket] = (counts[bucket] as number) + 1;
    this.sum = addAmounts(this.sum, value);
  }

  merge(later: Histogram): void {
    later.counts.forEach((count, bucket) => (this.counts[bucket] = (this.counts[bucket] as number) + count));
    this.sum = addAmounts(this.sum, later.sum);
  }

  save(): SavedTotal {
    return { value: String(this.sum), counts: [...this.counts] };
  }

  /** How many values were at most each bound. */
  cumulative(): number[] {
    let below = 0;
    return this.counts.map((count) => (below += count));
  }
}

export function histogram(spec: MetricSpec): Kind<Histogram> {
  const { buckets = [], unit = 'none' } = spec;
  const type = spec.integer ? 'u64' : 'double';
  const howMany = { type: 'u64', semantics: 'counter', units: 'count' } as const;
  return {
    reads: 'amount',
    amountType: type,
    subject: `Distribution of ${spec.value}`,
    addsUp: true,
    isState: false,
    overflows: true,
    slots: { key: 'buckets', label: 'le', values: [...buckets.map(String), '+Inf'], shape: buckets },
    parts: [
      {
        ...howMany,
        suffix: 'bucket',
        note: 'how many were at most each bound',
        slotted: true,
        read: (total) => total.cumulative(),
      },
      { suffix: 'sum', note: 'sum', type, semantics: 'counter', units: unit, read: ({ sum }) => [sum] },
      { ...howMany, suffix: 'count', note: 'how many', read: (total) => total.cumulative().slice(-1) },
    ],
    problems: [...checkBuckets(buckets)],
    empty: () => new Histogram(buckets, zeroOf(spec), new Array<number>(buckets.length + 1).fill(0)),
    load({ value, counts = [] }) {
      if (counts.length !== buckets.length + 1) throw new Error('has the wrong number of buckets');
      return new Histogram(buckets, loadAmount(value, spec, type), [...counts]);
    },
  };
}

function* checkBuckets(buckets: readonly number[]): Generator<SpecProblem> {
  const hint = 'list rising upper bounds, such as buckets: [0.01, 0.1, 1]; the one for +Inf is added';
  if (buckets.length === 0) yield { path: ['type'], message: 'a histogram needs buckets', hint };
  for (const [index, bound] of buckets.entries()) {
    const before = buckets[index - 1] ?? -Infinity;
    if (Number.isFinite(bound) && bound > before) continue;
    const fault = Number.isFinite(bound) ? `is not above ${before}` : 'is not finite';
    yield { path: ['buckets', index], message: `the bucket ${bound} ${fault}`, hint };
  }
}
