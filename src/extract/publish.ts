import { NO_INSTANCE } from '../model/ids.js';
import type { Semantics } from '../model/metric.js';
import type { UnitsName } from '../model/units.js';
import { amountType, type Amount } from './numbers.js';
import { OVERFLOW, instanceName, valuesOf, type SeriesKey } from './series-key.js';
import type { Series, SeriesSet } from './series.js';
import { labelFields, type MetricSpec } from './spec.js';

export interface PublishedValue {
  /** `NO_INSTANCE`, with an empty name and no labels, for a metric without instances. */
  readonly id: number;
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  /** A 64-bit integer is a bigint under `integer: true`; a count is a number. */
  readonly value: Amount;
}

/** A metric as PCP sees it. A histogram is three of these. */
export interface PublishedMetric {
  /** Without `pipe.metrics.<command>.`, such as `requests` or `latency.bucket`. */
  readonly name: string;
  readonly type: 'u64' | 'i64' | 'double';
  readonly semantics: Semantics;
  readonly units: UnitsName;
  readonly help: string;
  /** Undefined for a metric without instances. A command's metrics that agree in this share their instances' ids. */
  readonly instanceDomain: string | undefined;
  /** The instances and their values now. Empty for a gauge that has no value. */
  values(): PublishedValue[];
}

type Identity = Omit<PublishedValue, 'value'>;

const SINGULAR: Identity = { id: NO_INSTANCE, name: '', labels: {} };

/** `refresh` is called before values are read. */
export function publish(set: SeriesSet, refresh: () => void): PublishedMetric[] {
  const { name, spec } = set;
  const help = spec.help ?? defaultHelp(spec);
  const instanceDomain = set.labelCount > 0 ? set.shape : undefined;
  const identify = remembered((key, series) => identityOf(spec, key, series));
  const flatten =
    (valuesFor: (key: SeriesKey, series: Series) => PublishedValue | PublishedValue[]) => () => {
      refresh();
      return [...set.live].flatMap(([key, series]) => valuesFor(key, series));
    };
  const whole: PublishedMetric = {
    name,
    help,
    instanceDomain,
    type: amountType(spec),
    semantics: spec.type === 'gauge' ? 'instant' : 'counter',
    units: (spec.unit ?? (spec.type === 'count' ? 'count' : 'none')) as UnitsName,
    values: flatten((key, series) => valued(identify(key, series), series.value)),
  };
  if (!spec.buckets) return [whole];

  const counter = { type: 'u64', semantics: 'counter', units: 'count' } as const;
  const identifyBuckets = remembered((key, series) => bucketsOf(spec, identify(key, series), series));
  const bucketValues = flatten((key, series) => {
    let below = 0;
    return identifyBuckets(key, series).map((bucket, at) =>
      valued(bucket, (below += series.counts[at] ?? 0)),
    );
  });
  const countValues = flatten((key, series) => valued(identify(key, series), total(series.counts)));
  return [
    {
      ...counter,
      name: `${name}.bucket`,
      help: `${help} (how many were at most each bound)`,
      instanceDomain: `${set.shape} buckets`,
      values: bucketValues,
    },
    { ...whole, name: `${name}.sum`, help: `${help} (sum)` },
    { ...counter, name: `${name}.count`, help: `${help} (how many)`, instanceDomain, values: countValues },
  ];
}

const total = (counts: readonly number[]): number => counts.reduce((sum, count) => sum + count, 0);
const valued = ({ id, name, labels }: Identity, value: Amount): PublishedValue => ({
  id,
  name,
  labels,
  value,
});

/** Names and labels are built once for each series, not on every fetch. */
function remembered<Built>(build: (key: SeriesKey, series: Series) => Built): typeof build {
  const built = new WeakMap<Series, Built>();
  return (key, series) => {
    if (!built.has(series)) built.set(series, build(key, series));
    return built.get(series) as Built;
  };
}

function identityOf(spec: MetricSpec, key: SeriesKey, { id }: Series): Identity {
  const names = labelFields(spec).map(([label]) => label);
  if (names.length === 0) return SINGULAR;
  const values = key === null ? [] : valuesOf(key, names.length);
  const labels = Object.fromEntries(names.map((label, index) => [label, values[index] ?? OVERFLOW]));
  const name = key === null ? OVERFLOW : instanceName(values);
  return { id, name, labels: spec.buckets ? { ...labels, ...histogramLabels(name) } : labels };
}

/**
 * pmproxy labels each instance with its own name and id, which would leave every bucket a histogram by itself.
 * These replace them, and Prometheus drops empty labels. `overflow` must still differ from a value spelt so.
 */
function histogramLabels(seriesName: string): Record<string, string> {
  return { instid: '', instname: seriesName === OVERFLOW ? OVERFLOW : '' };
}

function bucketsOf({ buckets = [] }: MetricSpec, { name, labels }: Identity, { id }: Series): Identity[] {
  return [...buckets.map(String), '+Inf'].map((le, index) => ({
    id: id + index,
    name: name ? `${name}::${le}` : le,
    labels: { ...labels, le, ...histogramLabels(name) },
  }));
}

function defaultHelp(spec: MetricSpec): string {
  const subject = {
    count: 'Number of lines',
    sum: `Sum of ${spec.value}`,
    counter: `Total that ${spec.value} reports`,
    gauge: `Latest ${spec.value}`,
    histogram: `Distribution of ${spec.value}`,
  }[spec.type];
  const labels = labelFields(spec).map(([label]) => label);
  return labels.length > 0 ? `${subject}, by ${labels.join(', ')}` : subject;
}
