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
  /** The same array for as long as no series comes or goes, since a fetch may want 100,000. */
  instances(): readonly SeriesInstance[];
  /** A function that gives its value now for an instance of its domain, which may come from another metric's list. */
  reader(): (instance: SeriesInstance) => Amount | undefined;
  /** The instances that have values now. Empty for a gauge that has none. */
  values(): PublishedValue[];
}

/** A series, or one slot of it. A fetch needs no names or labels, so they are made only on demand. */
export class SeriesInstance {
  /** `NO_INSTANCE`, with an empty name and no labels, for a metric without instances. */
  readonly id: number;

  constructor(
    readonly series: Series,
    readonly slot: number | undefined,
  ) {
    this.id = slot === undefined && series.set.labels.length === 0 ? NO_INSTANCE : series.id + (slot ?? 0);
  }

  get name(): string {
    const { labelValues } = this.series;
    const own = labelValues ? (labelValues.length > 0 ? instanceName(labelValues) : '') : OVERFLOW;
    return [own, this.slotValue].filter(Boolean).join('::');
  }

  get labels(): Record<string, string> {
    if (this.id === NO_INSTANCE) return {};
    const { set, labelValues } = this.series;
    const labels = Object.fromEntries(set.labels.map((label, at) => [label, labelValues?.[at] ?? OVERFLOW]));
    const { slots } = set.kind;
    if (!slots) return labels;
    if (this.slotValue) labels[slots.label] = this.slotValue;
    // pmproxy labels each instance with its own name and id, which would leave every bucket a histogram by itself.
    // These replace them, and Prometheus drops empty labels. `overflow` must still differ from a value spelt so.
    return { ...labels, instid: '', instname: labelValues ? '' : OVERFLOW };
  }

  private get slotValue(): string | undefined {
    return this.slot === undefined ? undefined : this.series.set.kind.slots?.values[this.slot];
  }
}

export class PublishedValue extends SeriesInstance {
  constructor(
    { series, slot }: SeriesInstance,
    readonly value: Amount,
  ) {
    super(series, slot);
  }
}

export function publish(set: SeriesSet, now: () => number): PublishedMetric[] {
  const { name, spec, kind, labels, shape } = set;
  const help = spec.help ?? (labels.length > 0 ? `${kind.subject}, by ${labels.join(', ')}` : kind.subject);
  const seriesDomain = labels.length > 0 ? shape : undefined;
  return kind.parts.map((part) => {
    let listed = { version: -1, instances: [] as SeriesInstance[] };
    const instances = (): SeriesInstance[] => {
      set.expire(now());
      if (listed.version !== set.version)
        listed = { version: set.version, instances: instancesOf(set, part) };
      return listed.instances;
    };
    const reader: PublishedMetric['reader'] = () => readerOf(set, part, now());
    return {
      name: part.suffix ? `${name}.${part.suffix}` : name,
      help: part.note ? `${help} (${part.note})` : help,
      type: part.type,
      semantics: part.semantics,
      units: part.units as UnitsName,
      addsUp: kind.addsUp,
      instanceDomain: part.slotted ? `${shape} ${kind.slots?.key}` : seriesDomain,
      instances,
      reader,
      values: () => valuesOf(instances(), reader()),
    };
  });
}

function instancesOf(set: SeriesSet, { slotted }: Part): SeriesInstance[] {
  const instances: SeriesInstance[] = [];
  for (const series of set.live.values()) {
    if (!slotted) instances.push(new SeriesInstance(series, undefined));
    else for (let slot = 0; slot < set.width; slot++) instances.push(new SeriesInstance(series, slot));
  }
  return instances;
}

function readerOf(set: SeriesSet, part: Part, now: number): ReturnType<PublishedMetric['reader']> {
  // A series' slots are asked for one after another, and are worked out together.
  let last: Series | undefined;
  let values: readonly Amount[] | undefined;
  return ({ series, slot = 0 }) => {
    if (series !== last) {
      const own = series.set === set ? series : set.live.get(series.key);
      values = own && part.read(own.total, now);
      last = series;
    }
    return values?.[slot];
  };
}

function valuesOf(
  instances: readonly SeriesInstance[],
  read: ReturnType<PublishedMetric['reader']>,
): PublishedValue[] {
  const values: PublishedValue[] = [];
  for (const instance of instances) {
    const value = read(instance);
    if (value !== undefined) values.push(new PublishedValue(instance, value));
  }
  return values;
}
