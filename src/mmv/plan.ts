import { MAX_CLUSTER, MAX_ITEM } from '../model/ids.js';
import type { Labels } from '../model/labels.js';
import { isMetricName } from '../model/metric.js';
import { checkValueCount, checkWhole, refuse } from './check.js';
import type { Declaration, InstanceDomain, Part } from './declaration.js';
import { exportedName, FLAGS, type FileSpec, type IndomSpec, type MetricSpec } from './format.js';
import { bucketName, InstanceNames } from './instance-names.js';

export type Declarations = Readonly<Record<string, Declaration>>;

export interface MmvOptions<Declared extends Declarations = Declarations> {
  /** The file's id among the host's MMV files: from 1 to 4095, or to 2047 if it has instances. */
  readonly cluster: number;
  readonly metrics: Declared;
  readonly labels?: Labels;
  /** Names metrics `mmv.METRIC`, not `mmv.FILE.METRIC`. */
  readonly noPrefix?: boolean;
  /** The metrics go when this process ends or closes the file. By default their last values stay. */
  readonly process?: boolean;
  /** Gauges and texts have no value until they are set, and can be cleared. */
  readonly sentinel?: boolean;
  /** Makes updates atomic, and lets other threads and processes call `joinMmv`. */
  readonly shared?: boolean;
  /** By default `$PCP_TMP_DIR/mmv`, where the agent looks. */
  readonly folder?: string;
}

/** A declaration with all of its ids worked out. */
export interface PlannedMetric {
  readonly name: string;
  readonly declaration: Declaration;
  readonly domain: InstanceDomain | undefined;
  readonly parts: readonly (Part & MetricSpec)[];
}

/** Serials from here on come from items, and so stay the same when other metrics come and go. */
const FIRST_IMPLIED_SERIAL = MAX_ITEM + 1;

export const capacityOf = (domain: InstanceDomain): number => domain.max ?? domain.names.length;

/** Turns typed declarations into the file that holds them. */
export function planFile(name: string, options: MmvOptions): { spec: FileSpec; planned: PlannedMetric[] } {
  const { cluster, labels } = options;
  // With 0 the agent would pick another cluster whenever files come and go.
  checkWhole('the cluster', cluster, 1, MAX_CLUSTER);
  const flags = Object.entries(FLAGS).reduce(
    (all, [flag, bit]) => (options[flag as keyof typeof FLAGS] ? all | bit : all),
    0,
  );
  const planned = Object.entries(options.metrics).map(([key, declaration]) =>
    planMetric(key, declaration, options),
  );
  const metrics = planned.flatMap(({ parts }) => parts);
  for (const metric of metrics) checkName(exportedName({ name, flags }, metric.name));
  const domains = new Set(planned.flatMap(({ domain }) => domain ?? []));
  domains.forEach(checkDomain);
  // Before room is made for them.
  checkValueCount(planned.reduce((sum, metric) => sum + valuesOf(metric), 0));
  const indoms = [...[...domains].map(indomOfDomain), ...planned.flatMap(indomsOfBuckets)];
  return { spec: { name, cluster, flags, labels, metrics, indoms }, planned };
}

function checkName(name: string): void {
  if (isMetricName(name)) return;
  refuse(`"mmv.${name}" is not a metric name: each word must be a letter, then letters, digits or "_"`);
}

function planMetric(name: string, declaration: Declaration, { shared, sentinel }: MmvOptions): PlannedMetric {
  const { item, help, description = help, labels } = declaration.options;
  checkWhole(`the item of metric "${name}"`, item, 0, MAX_ITEM + 1 - declaration.parts.length);
  if (shared && declaration.exclusive) refuse(`the live timer "${name}" cannot be in a shared file`);
  const domain = domainOf(name, declaration);
  const parts = declaration.parts.map((part, index) => {
    const startsEmpty = sentinel && part.clearable;
    if (startsEmpty && part.type === 'i64')
      refuse(`with sentinel: true, -1 in the i64 gauge "${name}" would read as no value`);
    const serial = part.buckets ? FIRST_IMPLIED_SERIAL + item + index : (domain?.serial ?? 0);
    return {
      ...part,
      name: name + (part.suffix ?? ''),
      item: item + index,
      serial,
      startsEmpty,
      help,
      description,
      labels,
    };
  });
  return { name, declaration, domain, parts };
}

function domainOf(name: string, { options: { item, instances } }: Declaration): InstanceDomain | undefined {
  if (instances === undefined) return undefined;
  if (Array.isArray(instances)) return { serial: FIRST_IMPLIED_SERIAL + item, names: instances };
  const domain = instances as InstanceDomain;
  if (!Array.isArray(domain.names))
    refuse(`the instances of "${name}" must be a list of names or an instanceDomain`);
  checkWhole(`the serial of the instances of "${name}"`, domain.serial, 1, FIRST_IMPLIED_SERIAL - 1);
  return domain;
}

function checkDomain(domain: InstanceDomain): void {
  const { names, serial, fallback, instanceLabels = {} } = domain;
  const capacity = capacityOf(domain);
  if (capacity === 0)
    refuse('a metric has an empty list of instances; to add them later, give an instanceDomain with a max');
  checkWhole(`the max of instance domain ${serial}`, capacity, names.length, Infinity);
  const known = new InstanceNames();
  for (const name of names) {
    const fault = known.fault(name);
    if (fault) refuse(`the instance name "${name}" ${fault}`);
    known.add(name);
  }
  const stranger = [fallback ?? [], Object.keys(instanceLabels)]
    .flat()
    .find((name) => !known.positions.has(name));
  if (stranger !== undefined) refuse(`"${stranger}" is not among the names of instance domain ${serial}`);
}

function valuesOf({ domain, parts }: PlannedMetric): number {
  return (
    parts.reduce((sum, { buckets }) => sum + (buckets?.length ?? 1), 0) * (domain ? capacityOf(domain) : 1)
  );
}

function indomOfDomain(domain: InstanceDomain): IndomSpec {
  const { serial, names, help, description, labels } = domain;
  const labelsByName = new Map(Object.entries(domain.instanceLabels ?? {}));
  const instances = Array.from({ length: capacityOf(domain) }, (_, id) => {
    const name = names[id] ?? '';
    return { id, name, labels: labelsByName.get(name) };
  });
  return { serial, help, description, labels, instances, named: names.length };
}

function indomsOfBuckets({ domain, parts }: PlannedMetric): IndomSpec[] {
  return parts.flatMap(({ serial, buckets }) => {
    if (!buckets) return [];
    const parents = domain ? indomOfDomain(domain).instances : [undefined];
    const instances = parents.flatMap((parent, position) =>
      buckets.map((bucket, index) => ({
        id: position * buckets.length + index,
        name: parent?.name === '' ? '' : bucketName(parent?.name, bucket.name),
        labels: { ...parent?.labels, ...bucket.labels },
      })),
    );
    return { serial, labels: domain?.labels, instances, named: (domain?.names.length ?? 1) * buckets.length };
  });
}
