import { NO_INSTANCE } from '../model/ids.js';
import { OVERFLOW, instanceName, valuesOf, type SeriesKey } from '../model/series-key.js';
import type { Kind } from './kinds/kind.js';

/** What the series of one metric have in common. */
interface Family {
  readonly labels: readonly string[];
  readonly kind: Pick<Kind, 'slots'>;
}

/** A series, or one slot of it, as PCP sees it. A fetch needs no names or labels, so they are made only on demand. */
export class SeriesInstance<Set extends Family = Family> {
  constructor(
    readonly set: Set,
    readonly key: SeriesKey,
    /** `NO_INSTANCE`, with an empty name and no labels, for a metric without instances. */
    readonly id: number,
    readonly slot?: number,
  ) {}

  /** Null for `overflow`. */
  get labelValues(): string[] | null {
    return this.key === null ? null : valuesOf(this.key, this.set.labels.length);
  }

  get name(): string {
    const { labelValues, slotValue = '' } = this;
    const own = labelValues ? (labelValues.length > 0 ? instanceName(labelValues) : '') : OVERFLOW;
    return own && slotValue ? `${own}::${slotValue}` : own || slotValue;
  }

  get labels(): Record<string, string> {
    if (this.id === NO_INSTANCE) return {};
    const { set, labelValues } = this;
    const labels = Object.fromEntries(set.labels.map((label, at) => [label, labelValues?.[at] ?? OVERFLOW]));
    const { slots } = set.kind;
    if (!slots) return labels;
    if (this.slotValue) labels[slots.label] = this.slotValue;
    // pmproxy labels each instance with its own name and id, which would leave every bucket a histogram by itself.
    // These replace them, and Prometheus drops empty labels. `overflow` must still differ from a value spelt so.
    return { ...labels, instid: '', instname: labelValues ? '' : OVERFLOW };
  }

  private get slotValue(): string | undefined {
    return this.slot === undefined ? undefined : this.set.kind.slots?.values[this.slot];
  }
}
