import { MAX_CLUSTER, MAX_ITEM } from '../model/ids.js';
import { isLabelName, type Labels } from '../model/labels.js';
import { isMetricName } from '../model/metric.js';
import { warnOfUnknownOptions } from '../model/options.js';
import { checkValueCount, checkWhole, refuse } from './check.js';
import type { Declaration, InstanceDomain, MetricOptions, Part } from './declaration.js';
import type { Image, Slot } from './encode.js';
import type { FolderOptions } from './folder.js';
import { exportedName, FLAGS, MAX_LABELS, type FileSpec, type IndomSpec, type MetricSpec } from './format.js';
import { bucketName, InstanceNames } from './instances/names.js';
import { labelEntries } from './labels.js';
import type { Slots } from './site.js';

export type Declarations = Readonly<Record<string, Declaration>>;

export interface MmvOptions<Declared extends Declarations = Declarations> extends FolderOptions {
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
}

const OPTIONS = ['cluster', 'metrics', 'labels', ...Object.keys(FLAGS), 'shared', 'folder', 'optional'];
const DOMAIN_OPTIONS = [
  'serial',
  'names',
  'max',
  'fallback',
  'help',
  'description',
  'labels',
  'instanceLabels',
];
const DEFAULT_MAX = 100;

export interface Plan {
  readonly spec: FileSpec;
  readonly metrics: readonly PlannedMetric[];
  readonly shared: boolean;
  readonly sentinel: boolean;
}

/** A declaration with all of its ids worked out. */
export interface PlannedMetric {
  readonly name: string;
  readonly declaration: Declaration;
  readonly domain: InstanceDomain | undefined;
  /** The labels that its instances are named for. Its domain then keeps its last place for `overflow`. */
  readonly by: readonly string[] | undefined;
  readonly parts: readonly (Part & MetricSpec)[];
}

/** Serials from here on come from items, and so stay the same when other metrics come and go. */
export const FIRST_IMPLIED_SERIAL = MAX_ITEM + 1;

export const capacityOf = (domain: InstanceDomain): number => domain.max ?? domain.names.length;

const roomOf = (domain: InstanceDomain): number => capacityOf(domain) - domain.names.length;

/** The values of one instance: for each part in turn one, or one for each bucket. */
export function slotsOf(slots: Image['slots'], { parts }: PlannedMetric, position: number): Slots {
  return parts.flatMap(({ item, buckets }) => {
    const each = buckets?.length ?? 1;
    return slots.get(item)!.slice(position * each, (position + 1) * each);
  }) as [Slot, ...Slot[]];
}

/** Turns typed declarations into the file that holds them. `caller` is the function that was given them. */
export function planFile(caller: string, name: string, options: MmvOptions): Plan {
  warnOfUnknownOptions(`${caller}("${name}")`, options, OPTIONS);
  const { cluster, labels, shared = false, sentinel = false } = options;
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
  const spec = { name, cluster, flags, labels, metrics, indoms };
  const wanted = planned.reduce((sum, metric) => sum + laterLabelsOf(metric), 0);
  const labelRoom = Math.max(0, Math.min(wanted, MAX_LABELS - labelEntries(spec).length));
  return { spec: { ...spec, labelRoom }, metrics: planned, shared, sentinel };
}

export function checkName(name: string): void {
  if (isMetricName(name)) return;
  refuse(`"mmv.${name}" is not a metric name: each word must be a letter, then letters, digits or "_"`);
}

function planMetric(name: string, declaration: Declaration, { shared, sentinel }: MmvOptions): PlannedMetric {
  const { item, help, description = help, labels, by } = declaration.options;
  checkWhole(`the item of metric "${name}"`, item, 0, MAX_ITEM + 1 - declaration.parts.length);
  if (shared && declaration.exclusive) refuse(`the live timer "${name}" cannot be in a shared file`);
  if (Array.isArray(labels)) refuse(`the labels of "${name}" must have values; for a list of names, use by`);
  const domain =
    by === undefined ? domainOf(name, declaration.options) : domainOfLabels(name, declaration.options);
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
  return { name, declaration, domain, by, parts };
}

function domainOf(name: string, { item, instances }: MetricOptions): InstanceDomain | undefined {
  if (instances === undefined) return undefined;
  if (Array.isArray(instances)) return { serial: FIRST_IMPLIED_SERIAL + item, names: instances };
  const domain = instances as InstanceDomain;
  if (!Array.isArray(domain.names))
    refuse(`the instances of "${name}" must be a list of names or an instanceDomain`);
  checkWhole(`the serial of the instances of "${name}"`, domain.serial, 1, FIRST_IMPLIED_SERIAL - 1);
  return domain;
}

function domainOfLabels(
  name: string,
  { item, instances, by, max = DEFAULT_MAX }: MetricOptions,
): InstanceDomain {
  if (instances !== undefined) refuse(`"${name}" has both by and instances; give only one`);
  if (!Array.isArray(by) || by.length === 0) refuse(`the by of "${name}" must be a list of label names`);
  (by as unknown[]).forEach((label, index, all) => {
    if (typeof label !== 'string' || !isLabelName(label))
      refuse(`the label name "${String(label)}" of "${name}" must be a letter, then letters, digits or "_"`);
    if (all.indexOf(label) < index) refuse(`"${name}" is by "${label}" twice`);
  });
  checkWhole(`the max of "${name}"`, max, 1, Infinity);
  return { serial: FIRST_IMPLIED_SERIAL + item, names: [], max: max + 1 };
}

function checkDomain(domain: InstanceDomain): void {
  warnOfUnknownOptions(`instanceDomain({ serial: ${domain.serial} })`, domain, DOMAIN_OPTIONS);
  const { names, serial, fallback, instanceLabels = {} } = domain;
  const capacity = capacityOf(domain);
  if (capacity === 0)
    refuse('a metric has an empty list of instances; to add them later, give an instanceDomain with a max');
  checkWhole(`the max of instance domain ${serial}`, capacity, names.length, Infinity);
  const known = new InstanceNames();
  for (const name of names) {
    const fault = known.fault(name);
    if (fault) refuse(`the instance name "${name}" ${fault}`);
    known.add(name, known.size);
  }
  const stranger = [fallback ?? [], Object.keys(instanceLabels)].flat().find((name) => !known.has(name));
  if (stranger !== undefined) refuse(`"${stranger}" is not among the names of instance domain ${serial}`);
}

function valuesOf({ domain, parts }: PlannedMetric): number {
  return (
    parts.reduce((sum, { buckets }) => sum + (buckets?.length ?? 1), 0) * (domain ? capacityOf(domain) : 1)
  );
}

/** How many labels the instances that are added later could have in all. */
function laterLabelsOf({ domain, by = [], parts }: PlannedMetric): number {
  const buckets = parts.flatMap((part) => part.buckets ?? []);
  const each = buckets.reduce((sum, { labels }) => sum + by.length + (labels ? 1 : 0), by.length);
  return domain ? each * roomOf(domain) : 0;
}

function indomOfDomain(domain: InstanceDomain): IndomSpec {
  const { serial, names, help, description, labels } = domain;
  const labelsByName = new Map(Object.entries(domain.instanceLabels ?? {}));
  const instances = names.map((name, id) => ({ id, name, labels: labelsByName.get(name) }));
  return { serial, help, description, labels, instances, room: roomOf(domain) };
}

function indomsOfBuckets({ domain, parts }: PlannedMetric): IndomSpec[] {
  return parts.flatMap(({ serial, buckets }) => {
    if (!buckets) return [];
    const parents = domain ? indomOfDomain(domain).instances : [undefined];
    const instances = parents.flatMap((parent, position) =>
      buckets.map((bucket, index) => ({
        id: position * buckets.length + index,
        name: bucketName(parent?.name, bucket.name),
        labels: { ...parent?.labels, ...bucket.labels },
      })),
    );
    return { serial, labels: domain?.labels, instances, room: domain && roomOf(domain) * buckets.length };
  });
}
