import { SEMANTICS_CODES } from '../model/metric.js';
import { parseUnits, type UnitsName } from '../model/units.js';
import { cellAt, type Cell } from './cells.js';
import { refuse } from './check.js';
import {
  warnOfUnknownMetricOptions,
  type Declaration,
  type Instances,
  type LabelNames,
  type Metric,
  type MetricOptions,
} from './declaration.js';
import { Tracked, type Site } from './site.js';

export interface Histogram {
  /** Counts a value, which must be finite and not negative. */
  observe(value: number): void;
}

export interface HistogramOptions<Given extends Instances, By extends LabelNames> extends MetricOptions<
  Given,
  By
> {
  /** Upper bounds, rising. A last bucket counts everything. */
  readonly buckets: readonly number[];
  /** Of the observed values. */
  readonly units?: UnitsName;
  /** `false` leaves out each bucket's `le` label, as a file holds only 255 labels. */
  readonly leLabels?: boolean;
}

/** A distribution, as the metrics `.count`, `.sum` and `.bucket`. They take `item` and the two items after it. */
export function histogram<const Given extends Instances = undefined, const By extends LabelNames = undefined>(
  options: HistogramOptions<Given, By>,
): Declaration<Metric<Histogram, Given, By>> {
  warnOfUnknownMetricOptions('histogram', options, ['buckets', 'units', 'leLabels']);
  if (options.by?.includes('le')) refuse('a histogram cannot be by "le", which is the label of its buckets');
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
    const le = bound === Infinity ? '+Inf' : String(bound);
    // With `by`, instances are named as the pipe agent names them.
    const name = bound === Infinity && !options.by ? 'inf' : le;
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
    bind: (site) => new HistogramHandle(site, bounds),
  };
}

class HistogramHandle implements Histogram {
  private readonly cells: Tracked<{ count: Cell; sum: Cell; buckets: readonly Cell[] }>;

  constructor(
    site: Site,
    private readonly bounds: readonly number[],
  ) {
    const { shared } = site;
    this.cells = new Tracked(site, (memory, [count, sum, ...buckets]) => ({
      count: cellAt(memory, count.at, 'u64', shared),
      sum: cellAt(memory, sum!.at, 'double', shared),
      buckets: buckets.map(({ at }) => cellAt(memory, at, 'u64', shared)),
    }));
  }

  observe(value: number): void {
    if (!Number.isFinite(value) || value < 0)
      refuse(`cannot observe ${value}: a histogram's sum is a counter`);
    const { count, sum, buckets } = this.cells.get();
    // The agent reads from the lowest bucket up, so this order never shows one above the next.
    for (let index = this.bounds.length - 1; index >= 0 && value <= this.bounds[index]!; index--) {
      buckets[index]!.add(1);
    }
    sum.add(value);
    count.add(1);
  }
}
