import type { PublishedMetric, PublishedValue } from '../../series/publish.js';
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
    return { ...common, instances, read: (_client, { id }) => instances.read(metric, id) };
  });
}

interface Moment {
  readonly members: readonly PublishedValue[];
  readonly values: ReadonlyMap<PublishedMetric, ReadonlyMap<number, PublishedValue>>;
}

/** One instance domain for several metrics: every series that any of them has. */
class SharedInstances implements InstanceDomain {
  readonly help = "The series of one command's metrics that have the same labels";
  readonly metrics: PublishedMetric[] = [];
  #moment: Moment | undefined;

  constructor(readonly serial: number) {}

  list(): readonly PublishedValue[] {
    return this.#now().members;
  }

  read(metric: PublishedMetric, id: number): PublishedValue['value'] | undefined {
    return this.#now().values.get(metric)?.get(id)?.value;
  }

  /** Read once for each request, however many of the metrics it names. */
  #now(): Moment {
    if (this.#moment) return this.#moment;
    const byId = (values: readonly PublishedValue[]): Map<number, PublishedValue> =>
      new Map(values.map((value) => [value.id, value]));
    const values = new Map(this.metrics.map((metric) => [metric, byId(metric.values())]));
    const members = [...byId([...values.values()].flatMap((ofMetric) => [...ofMetric.values()])).values()];
    process.nextTick(() => (this.#moment = undefined));
    return (this.#moment = { members, values });
  }
}
