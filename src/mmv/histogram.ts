import { SEMANTICS_CODES } from '../model/metric.js';
import { parseUnits, type UnitsName } from '../model/units.js';
import { cellAt, type Cell } from './cells.js';
import { refuse } from './check.js';
import type { Declaration, Instances, Metric, MetricOptions, Place } from './declaration.js';

export interface Histogram {
  /** Counts a value, which must be finite and not negative. */
  observe(value: number): void;
}

export interface HistogramOptions<Given extends Instances> extends MetricOptions<Given> {
  /** Upper bounds, rising. A last bucket, `inf`, counts everything. */
  readonly buckets: readonly number[];
  /** Of the observed values. */
  readonly units?: UnitsName;
  /** `false` leaves out each bucket's `le` label, as a file holds only 255 labels. */
  readonly leLabels?: boolean;
}

/** A distribution, as the metrics `.count`, `.sum` and `.bucket`. They take `item` and the two items after it. */
export function histogram<const Given extends Instances = undefined>(
  options: HistogramOptions<Given>,
): Declaration<Metric<Histogram, Given>> {
  const { units = 'none', leLabels = true } = options;
  if (
    !options.buckets.every(
      (bound, index, all) => Number.isFinite(bound) && bound > (all[index - 1] ?? -Infinity),
    )
  ) {
    refuse(`a histogram's buckets must be finite and rising, not ${options.buckets.join(', ')}`);
  }
  const bounds = [...options.buckets, Infinity];
  const buckets = bounds.map((bound) => {
    const [name, le] = bound === Infinity ? ['inf', '+Inf'] : [String(bound), String(bound)];
    return { name, labels: leLabels ? { le } : undefined };
  });
  const count = { type: 'u64', semantics: SEMANTICS_CODES.counter, units: parseUnits('count') } as const;
  return {
    options,
    parts: [
      { ...count, suffix: '.count' },
      { ...count, suffix: '.sum', type: 'double', units: parseUnits(units) },
      { ...count, suffix: '.bucket', buckets },
    ],
    bind: (place) => new HistogramHandle(place, bounds),
  };
}

class HistogramHandle implements Histogram {
  private readonly count: Cell;
  private readonly sum: Cell;
  private readonly buckets: readonly Cell[];

  constructor(
    { memory, slots: [count, sum, ...buckets], shared }: Place,
    private readonly bounds: readonly number[],
  ) {
    this.count = cellAt(memory, count.at, 'u64', shared);
    this.sum = cellAt(memory, sum!.at, 'double', shared);
    this.buckets = buckets.map(({ at }) => cellAt(memory, at, 'u64', shared));
  }

  observe(value: number): void {
    if (!Number.isFinite(value) || value < 0)
      refuse(`cannot observe ${value}: a histogram's sum is a counter`);
    // The agent reads from the lowest bucket up, so this order never shows one above the next.
    for (let index = this.bounds.length - 1; index >= 0 && value <= this.bounds[index]!; index--) {
      this.buckets[index]!.add(1);
    }
    this.sum.add(value);
    this.count.add(1);
  }
}
