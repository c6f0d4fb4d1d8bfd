import type { Archive, Labels, Metric } from '../../archive/index.js';
import { ConnectionError } from '../../client/channel.js';
import type { PmcdClient } from '../../client/connection.js';
import { NO_INDOM } from '../../model/ids.js';
import type { LabelLevel } from '../../model/labels.js';
import type { Descriptor } from '../../model/metric.js';

/** For what an agent need not have, such as help or labels. Only a lost connection is an error. */
export function optional<Result>(answer: Promise<Result>): Promise<Result | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof ConnectionError) throw error;
    return undefined;
  });
}

export async function labelsOf(client: PmcdClient, level: LabelLevel, id: number): Promise<Labels> {
  return (await optional(client.labels(level, id)))?.[0]?.labels ?? {};
}

/** Declares a live metric in the archive under its own ids, so that the archive merges with pmlogger's. */
export async function copyMetric(
  client: PmcdClient,
  archive: Archive,
  name: string,
  { indom, ...descriptor }: Descriptor,
  extraLabels?: Labels,
): Promise<Metric> {
  // No long help: asking a linux agent inside pmcd 6.0.3 for both kinds can crash pmcd.
  const [help, labels] = await Promise.all([
    optional(client.help(descriptor.pmid)),
    labelsOf(client, 'item', descriptor.pmid),
  ]);
  const instances = indom === NO_INDOM ? undefined : archive.instanceDomain(indom);
  return archive.metric({
    ...descriptor,
    name,
    instances,
    help,
    labels: { ...labels, ...extraLabels },
  });
}

/** Brings the archive's copy of an instance domain up to date, and returns the ids that are now in it. */
export async function copyInstances(
  client: PmcdClient,
  archive: Archive,
  indom: number,
): Promise<Set<number>> {
  const [instances = [], labelSets = []] = await Promise.all([
    optional(client.instances(indom)),
    optional(client.labels('instances', indom)),
  ]);
  const labels = new Map(labelSets.map((set) => [set.instance, set.labels]));
  // An archive cannot hold a negative id, an empty name or one name twice, though an agent may offer them.
  const fit = new Map(
    instances.filter(({ id, name }) => id >= 0 && name !== '').map((each) => [each.name, each]),
  );
  const members = [...fit.values()].map((each) => ({ ...each, labels: labels.get(each.id) }));
  archive.instanceDomain(indom).replace(members);
  return new Set(members.map(({ id }) => id));
}
