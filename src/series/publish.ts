import { NO_INSTANCE } from '../model/ids.js';
import type { Semantics } from '../model/metric.js';
import type { SeriesKey } from '../model/series-key.js';
import type { UnitsName } from '../model/units.js';
import type { Amount, AmountType } from './amount.js';
import { SeriesInstance } from './instance.js';
import type { Part, Total } from './kinds/kind.js';
import { Series, type SeriesSet } from './series-set.js';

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

export class PublishedValue extends SeriesInstance {
  constructor(
    { set, key, id, slot }: SeriesInstance,
    readonly value: Amount,
  ) {
    super(set, key, id, slot);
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
  const all = [...set.live.values()];
  if (!slotted)
    return set.labels.length > 0 ? all : all.map(({ key }) => new SeriesInstance(set, key, NO_INSTANCE));
  const instances: SeriesInstance[] = [];
  for (const { key, id } of all) {
    for (let slot = 0; slot < set.width; slot++)
      instances.push(new SeriesInstance(set, key, id + slot, slot));
  }
  return instances;
}

function readerOf(set: SeriesSet, part: Part, now: number): ReturnType<PublishedMetric['reader']> {
  // A series' slots are asked for one after another, and are worked out together.
  let last: SeriesKey | undefined;
  let values: readonly Amount[] | undefined;
  return (instance) => {
    if (instance.set === set && instance instanceof Series) return part.read(instance.total as Total, now)[0];
    if (instance.key !== last) {
      const own = set.live.get((last = instance.key));
      values = own && part.read(own.total, now);
    }
    return values?.[instance.slot ?? 0];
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
