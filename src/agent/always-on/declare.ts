import type { PublishedMetric, PublishedValue } from '../../extract/extractor.js';
import type { Metric } from '../../pmda/index.js';
import type { Assignment } from './metric-ids.js';

/** An extracted metric, under its full name, as the agent library takes it. */
export function declareMetric(metric: PublishedMetric, { cluster, item, serial }: Assignment): Metric {
  const { name, type, semantics, units } = metric;
  const longHelp = metric.help.trim();
  const [help = ''] = longHelp.split('\n');
  const common = { name, id: { cluster, item }, type, semantics, units, help, longHelp };
  if (!metric.hasInstances) return { ...common, read: () => metric.values()[0]?.value };
  const withInstances: Metric<typeof type, PublishedValue> = {
    ...common,
    instances: { serial, help: `Instances of ${name}`, list: () => metric.values() },
    read: (_client, { value }) => value,
  };
  return withInstances;
}
