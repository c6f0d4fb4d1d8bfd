import type { SeriesInstance } from '../../series/instance.js';
import type { PublishedMetric } from '../../series/publish.js';
import type { InstanceDomain, Metric } from '../../pmda/index.js';
import type { Assignment } from './metric-ids.js';

/** Extracted metrics, under their full names, as the agent library takes them. */
export function declareMetrics(assigned: readonly [PublishedMetric, Assignment][]): Metric[] {
  const domains = new Map<number, SharedInstances>();
  return assigned.map(([metric, { cluster, item, serial }]): Metric => {
    const { name, type, semantics, units } = metric;
    const longHelp = metric.help.trim();
    const [help = ''] = longHelp.split('\n');
    const common = { name, id: { cluster, item }, type, semantics, units, help, longHelp };
    if (metric.instanceDomain === undefined) return { ...common, read: () => metric.values()[0]?.value };
    const instances = domains.get(serial) ?? new SharedInstances(serial);
    domains.set(serial, instances);
    instances.metrics.push(metric);
    return { ...common, instances, read: readingOf(metric) };
  });
}

/** All the reads of one request see one moment. */
function readingOf(metric: PublishedMetric): Metric<PublishedMetric['type'], SeriesInstance>['read'] {
  let read: ReturnType<PublishedMetric['reader']> | undefined;
  return (_client, instance) => {
    if (!read) process.nextTick(() => (read = undefined));
    return (read ??= metric.reader())(instance);
  };
}

/** One instance domain for several metrics: every series that any of them has. */
class SharedInstances implements InstanceDomain<SeriesInstance> {
  readonly help = "The series of one command's metrics that have the same labels";
  readonly metrics: PublishedMetric[] = [];
  #lists: readonly (readonly SeriesInstance[])[] = [];
  /** Frozen, which spares each fetch a copy. */
  #union: readonly SeriesInstance[] = [];

  constructor(readonly serial: number) {}

  list(): readonly SeriesInstance[] {
    const lists = this.metrics.map((metric) => metric.instances());
    if (lists.some((list, at) => list !== this.#lists[at])) this.#union = Object.freeze(unionOf(lists));
    this.#lists = lists;
    return this.#union;
  }
}

function unionOf([first = [], ...others]: readonly (readonly SeriesInstance[])[]): readonly SeriesInstance[] {
  if (others.length === 0) return first;
  const ids = new Set(first.map(({ id }) => id));
  return first.concat(...others.map((list) => list.filter(({ id }) => !ids.has(id) && ids.add(id))));
}
