import { NO_INSTANCE } from '../model/ids.js';
import type { Semantics } from '../model/metric.js';
import { OVERFLOW, instanceName } from '../model/series-key.js';
import type { UnitsName } from '../model/units.js';
import type { Amount, AmountType } from './amount.js';
import type { Part } from './kinds/kind.js';
import type { Series, SeriesSet } from './series-set.js';

/** A metric as PCP sees it. A histogram is three of these. */
export interface PublishedMetric {
  /** Without `pipe.metrics.<command>.`, such as `requests` or `latency.bucket`. */
  readonly name: string;
  readonly type: AmountType;
  readonly semantics: Semantics;
  readonly units: UnitsName;
  readonly help: string;
  /** Whether its values add up from zero. */
  readonly addsUp: boolean;
  /** Undefined for a metric without instances. A command's metrics that agree in this share their instances' ids. */
  readonly instanceDomain: string | undefined;
  /** The instances and their values now. Empty for a gauge that has no value. */
  values(): PublishedValue[];
}

/** One instance's value. A fetch needs no names or labels, so they are made only on demand. */
export class PublishedValue {
  /** `NO_INSTANCE`, with an empty name and no labels, for a metric without instances. */
  readonly id: number;
  readonly #series: Series;
  readonly #slot: number | undefined;

  constructor(
    series: Series,
    slot: number | undefined,
    readonly value: Amount,
  ) {
    this.id = slot === undefined && series.set.labels.length === 0 ? NO_INSTANCE : series.id + (slot ?? 0);
    this.#series = series;
    this.#slot = slot;
  }

  get name(): string {
    return [this.#seriesName(), this.#slotValue()].filter(Boolean).join('::');
  }

  get labels(): Record<string, string> {
    if (this.id === NO_INSTANCE) return {};
    const { set, labelValues } = this.#series;
    const labels = Object.fromEntries(set.labels.map((label, at) => [label, labelValues?.[at] ?? OVERFLOW]));
    const { slots } = set.kind;
    if (!slots) return labels;
    const slotValue = this.#slotValue();
    if (slotValue) labels[slots.label] = slotValue;
    // pmproxy labels each instance with its own name and id, which would leave every bucket a histogram by itself.
    // These replace them, and Prometheus drops empty labels. `overflow` must still differ from a value spelt so.
    return { ...labels, instid: '', instname: labelValues ? '' : OVERFLOW };
  }

  #seriesName(): string {
    const { labelValues } = this.#series;
    if (!labelValues) return OVERFLOW;
    return labelValues.length > 0 ? instanceName(labelValues) : '';
  }

  #slotValue(): string | undefined {
    return this.#slot === undefined ? undefined : this.#series.set.kind.slots?.values[this.#slot];
  }
}

export function publish(set: SeriesSet, now: () => number): PublishedMetric[] {
  const { name, spec, kind, labels, shape } = set;
  const help = spec.help ?? (labels.length > 0 ? `${kind.subject}, by ${labels.join(', ')}` : kind.subject);
  const seriesDomain = labels.length > 0 ? shape : undefined;
  return kind.parts.map((part) => ({
    name: part.suffix ? `${name}.${part.suffix}` : name,
    help: part.note ? `${help} (${part.note})` : help,
    type: part.type,
    semantics: part.semantics,
    units: part.units as UnitsName,
    addsUp: kind.addsUp,
    instanceDomain: part.slotted ? `${shape} ${kind.slots?.key}` : seriesDomain,
    values: () => valuesOf(set, part, now()),
  }));
}

function valuesOf(set: SeriesSet, part: Part, now: number): PublishedValue[] {
  set.expire(now);
  const values: PublishedValue[] = [];
  for (const series of set.live.values()) {
    let slot = 0;
    for (const value of part.read(series.total, now))
      values.push(new PublishedValue(series, part.slotted ? slot++ : undefined, value));
  }
  return values;
}
