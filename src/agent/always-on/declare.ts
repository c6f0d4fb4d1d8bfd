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
    return {
      ...common,
      instances,
      read: (_client, member: PublishedValue) => instances.read(metric, member),
    };
  });
}

interface Moment {
  readonly members: readonly PublishedValue[];
  /** Absent where there is one metric, whose values are then the members themselves. */
  readonly values?: ReadonlyMap<PublishedMetric, ReadonlyMap<number, PublishedValue>>;
}

/** One instance domain for several metrics: every series that any of them has. */
class SharedInstances implements InstanceDomain<PublishedValue> {
  readonly help = "The series of one command's metrics that have the same labels";
  readonly metrics: PublishedMetric[] = [];
  #moment: Moment | undefined;

  constructor(readonly serial: number) {}

  list(): readonly PublishedValue[] {
    return this.#now().members;
  }

  read(metric: PublishedMetric, member: PublishedValue): PublishedValue['value'] | undefined {
    const { values } = this.#now();
    return (values ? values.get(metric)?.get(member.id) : member)?.value;
  }

  /** Read once for each request, however many of the metrics it names. */
  #now(): Moment {
    if (!this.#moment) process.nextTick(() => (this.#moment = undefined));
    return (this.#moment ??= momentOf(this.metrics));
  }
}

function momentOf(metrics: readonly PublishedMetric[]): Moment {
  if (metrics.length === 1) return { members: metrics[0]?.values() ?? [] };
  const values = new Map<PublishedMetric, Map<number, PublishedValue>>();
  const members: PublishedValue[] = [];
  for (const metric of metrics) {
    const [earlier, own] = [[...values.values()], new Map<number, PublishedValue>()];
    for (const value of metric.values()) {
      own.set(value.id, value);
      if (!earlier.some((other) => other.has(value.id))) members.push(value);
    }
    values.set(metric, own);
  }
  return { members, values };
}
