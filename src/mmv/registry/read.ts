import type { Labels } from '../../model/labels.js';
import { instanceName } from '../../model/series-key.js';
import type { UnitsName } from '../../model/units.js';
import { bucketName } from '../instances/names.js';

type SampleLabels = Readonly<Partial<Record<string, string | number>>>;

interface Collected {
  readonly name: string;
  readonly help: string;
  /** A word such as `counter`, although prom-client's types say otherwise. */
  readonly type: unknown;
  readonly values: readonly { value: number; labels?: SampleLabels; metricName?: string }[];
}

/** As much of prom-client's `Registry` as is used. */
export interface Registry {
  getMetricsAsJSON(): Promise<readonly Collected[]>;
  getMetricsAsArray?(): readonly { name: string; labelNames?: readonly string[] }[];
  readonly contentType?: string;
}

export interface Sample {
  /** Empty if the metric has one value. */
  readonly instance: string;
  /** The same for all the buckets or quantiles of one combination of labels, and for their sum and count. */
  readonly series: string;
  readonly labels: Labels;
  readonly value: number;
}

/** All the samples of one Prometheus name, which make one PCP metric. */
export interface Reading {
  readonly name: string;
  readonly help: string;
  readonly semantics: 'counter' | 'instant';
  readonly units: UnitsName;
  readonly hasInstances: boolean;
  readonly samples: readonly Sample[];
}

export interface Snapshot {
  /** For each of the registry's metrics its readings, of which a histogram or a summary has three. */
  readonly families: readonly { readonly name: string; readonly readings: readonly Reading[] }[];
  /** The registry's default labels. */
  readonly labels: Labels;
}

interface Kind {
  readonly suffix: string;
  readonly semantics: Reading['semantics'];
  /** The label that divides each series. */
  readonly divider?: string;
  readonly units?: UnitsName;
}

const GAUGE: Kind = { suffix: '', semantics: 'instant' };
const SUM: Kind = { suffix: '_sum', semantics: 'counter' };
const COUNT: Kind = { suffix: '_count', semantics: 'counter', units: 'count' };
const KINDS = new Map<unknown, readonly Kind[]>([
  ['counter', [{ suffix: '', semantics: 'counter' }]],
  ['histogram', [{ ...COUNT, suffix: '_bucket', divider: 'le' }, SUM, COUNT]],
  ['summary', [{ ...GAUGE, divider: 'quantile' }, SUM, COUNT]],
]);

/** Collects the registry's metrics, as a scrape does. */
export async function readRegistry(registry: Registry): Promise<Snapshot> {
  const collected = await registry.getMetricsAsJSON();
  const declared = new Map(registry.getMetricsAsArray?.().map(({ name, labelNames }) => [name, labelNames]));
  const labels: Record<string, string> = {};
  const families = collected.map((metric) => {
    const kinds = KINDS.get(metric.type) ?? [GAUGE];
    const isOwn = (label: string): boolean => label !== kinds[0]?.divider;
    const by = declared.get(metric.name) ?? labelNamesOf(metric).filter(isOwn);
    for (const [label, value] of Object.entries(metric.values[0]?.labels ?? {})) {
      if (isOwn(label) && !by.includes(label)) labels[label] = String(value);
    }
    const name = scrapedName(registry, metric);
    return { name, readings: kinds.map((kind) => readingOf(name, metric, kind, by)) };
  });
  return { families, labels };
}

/** For a metric that does not say which labels it has, such as one that was aggregated. */
const labelNamesOf = ({ values }: Collected): string[] =>
  [...new Set(values.flatMap(({ labels = {} }) => Object.keys(labels)))].sort();

/** An OpenMetrics registry adds `_total` to its counters' samples, and takes it off their names at the first scrape. */
function scrapedName({ contentType }: Registry, { name, type }: Collected): string {
  return type === 'counter' && contentType?.includes('openmetrics')
    ? name.replace(/(_total)?$/, '_total')
    : name;
}

function unitsOf(name: string, type: unknown): UnitsName {
  if (/_seconds(_total)?$/.test(name)) return 'sec';
  if (/_bytes(_total)?$/.test(name)) return 'byte';
  return type === 'counter' ? 'count' : 'none';
}

function readingOf(name: string, metric: Collected, kind: Kind, by: readonly string[]): Reading {
  const { suffix, semantics, divider, units = unitsOf(name, metric.type) } = kind;
  let last = { texts: [] as string[], series: '' };
  const samples = metric.values
    .filter(({ metricName = metric.name }) => metricName === metric.name + suffix)
    .map(({ value, labels: given = {} }) => {
      const labels: Record<string, string> = {};
      const texts = by.map((label) => (labels[label] = String(given[label] ?? '')));
      // The buckets of a series come together, and making its name is most of the work.
      if (texts.some((text, index) => text !== last.texts[index]))
        last = { texts, series: instanceName(texts) };
      const { series } = last;
      const instance = divider
        ? bucketName(series || undefined, (labels[divider] = String(given[divider])))
        : series;
      return { instance, series, labels, value };
    });
  const hasInstances = by.length > 0 || divider !== undefined;
  return { name: name + suffix, help: metric.help, semantics, units, hasInstances, samples };
}
