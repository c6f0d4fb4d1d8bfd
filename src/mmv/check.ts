import { MAX_CLUSTER, MAX_ITEM } from '../model/ids.js';
import { isLabelName } from '../model/labels.js';
import { nameOfCode, prefixesOf, SEMANTICS_CODES } from '../model/metric.js';
import { printable } from '../model/text.js';
import {
  exportedName,
  FLAGS,
  indomOf,
  LABEL_JSON_BYTES,
  MAX_LABELS,
  MAX_METRICS,
  MAX_VALUES,
  MMV_TYPES,
  STRING_BYTES,
  valueCount,
  type Described,
  type FileSpec,
  type IndomSpec,
  type MetricSpec,
} from './format.js';
import { labelEntries, labelJson, type LabelEntry } from './labels.js';

/** Readers drop all of a value's labels past 255, and the host's own count too. */
const MAX_LABELS_OF_VALUE = 200;
/** An instance domain's id has eleven bits for the cluster and eleven for the serial. */
export const MAX_INDOM_PART = 2047;

export function refuse(reason: string): never {
  throw new RangeError(printable(reason));
}

/** For trouble that must not stop a running service. */
export function warn(message: string): void {
  process.emitWarning(printable(message), { code: 'PCP_MMV' });
}

export function checkWhole(what: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  refuse(`${what} must be a whole number from ${min} to ${max}, not ${value}`);
}

export function checkValueCount(count: number): void {
  if (count > MAX_VALUES) refuse(`${count} values would stall pmcd; a file holds at most ${MAX_VALUES}`);
}

/** Why text cannot be stored whole, if it cannot. */
export function textFault(text: string, size = STRING_BYTES): string | undefined {
  if (typeof text !== 'string') return 'is not a string';
  if (text.includes('\0')) return 'contains a NUL';
  const length = Buffer.byteLength(text);
  return length < size ? undefined : `is ${length} bytes long; at most ${size - 1} fit`;
}

function checkText(what: string, text: string, size?: number): void {
  const fault = textFault(text, size);
  if (fault) refuse(`${what} ${fault}`);
}

function checkUnique<Key>(keys: readonly Key[], reason: (key: Key) => string): void {
  const seen = new Set<Key>();
  for (const key of keys) {
    if (seen.has(key)) refuse(reason(key));
    seen.add(key);
  }
}

/** Throws for anything that would make the agent hide metrics, mix them up or crash: it checks little itself. */
export function checkFile(file: FileSpec): void {
  const { name, cluster, flags, metrics, indoms } = file;
  if (!/^[^./\0][^/\0]*$/.test(name))
    refuse(`the file name "${name}" must not be empty, start with "." or contain "/"`);
  checkWhole('flags', flags, 0, FLAGS.noPrefix | FLAGS.process | FLAGS.sentinel);
  if (indoms.length === 0) checkWhole('the cluster', cluster, 0, MAX_CLUSTER);
  else checkWhole('the cluster of a file with instances', cluster, 0, MAX_INDOM_PART);
  checkWhole('the number of metrics', metrics.length, 1, MAX_METRICS);
  indoms.forEach(checkIndom);
  checkUnique(
    indoms.map(({ serial }) => serial),
    (serial) => `two instance domains have serial ${serial}`,
  );
  for (const metric of metrics) checkMetric(file, metric);
  checkTogether(metrics);
  checkValueCount(metrics.reduce((sum, metric) => sum + valueCount(file, metric), 0));
  checkLabels(labelEntries(file));
  for (const metric of metrics) checkLabelsOfValues(file, metric);
}

function checkHelp(owner: string, { help = '', description = '' }: Described): void {
  checkText(`the help of ${owner}`, help);
  checkText(`the description of ${owner}`, description);
}

function checkIndom(indom: IndomSpec): void {
  const owner = `instance domain ${indom.serial}`;
  checkWhole('the serial of an instance domain', indom.serial, 1, MAX_INDOM_PART);
  checkHelp(owner, indom);
  const { instances } = indom;
  for (const { id, name } of instances) {
    checkText(`the instance name "${name}"`, name);
    if (name === '') refuse(`${owner} has an instance with an empty name`);
    checkWhole(`the id of instance "${name}"`, id, 0, 2 ** 31 - 1);
  }
  checkUnique(
    instances.map(({ id }) => id),
    (id) => `${owner} has the id ${id} twice`,
  );
  checkUnique(
    instances.map(({ name }) => name),
    (name) => `${owner} has the instance "${name}" twice`,
  );
}

function checkMetric(file: FileSpec, metric: MetricSpec): void {
  const owner = `metric "${metric.name}"`;
  checkText(`the name of ${owner}`, metric.name);
  const exported = exportedName(file, metric.name);
  if (!/^\w+(\.\w+)*$/.test(exported)) {
    refuse(
      `"mmv.${exported}" is not a metric name: use letters, digits and "_", with single dots between words`,
    );
  }
  checkWhole(`the item of ${owner}`, metric.item, 0, MAX_ITEM);
  if (!Object.hasOwn(MMV_TYPES, metric.type)) refuse(`${owner} has the unknown type ${metric.type}`);
  // The agent reads 0 as a counter.
  if (metric.semantics !== 0 && !nameOfCode(SEMANTICS_CODES, metric.semantics))
    refuse(`${owner} has unknown semantics`);
  if (metric.serial !== 0 && !indomOf(file, metric)) {
    refuse(`${owner} uses instance domain ${metric.serial}, which is not declared`);
  }
  checkHelp(owner, metric);
}

function checkTogether(metrics: readonly MetricSpec[]): void {
  const names = metrics.map(({ name }) => name);
  checkUnique(names, (name) => `two metrics are named "${name}"`);
  checkUnique(
    metrics.map(({ item }) => item),
    (item) =>
      `item ${item} is used by "${names.filter((_, index) => metrics[index]?.item === item).join('" and "')}"`,
  );
  const leaves = new Set(names);
  for (const name of names) {
    const leaf = prefixesOf(name).find((prefix) => leaves.has(prefix));
    if (leaf) refuse(`"${leaf}" cannot be both a metric and the start of "${name}"`);
  }
}

function checkLabels(labels: readonly LabelEntry[]): void {
  if (labels.length > MAX_LABELS) {
    const hint = labels.some(({ name }) => name === 'le')
      ? '; leLabels: false saves one per histogram bucket'
      : '';
    refuse(`the file has ${labels.length} labels, and the agent drops them all past ${MAX_LABELS}${hint}`);
  }
  for (const { name, value } of labels) {
    if (!isLabelName(name)) refuse(`the label name "${name}" must be a letter, then letters, digits or "_"`);
    if (!(
      value === null ||
      typeof value === 'string' ||
      typeof value === 'boolean' ||
      Number.isFinite(value)
    )) {
      refuse(`the label "${name}" must be a string, a finite number, a boolean or null`);
    }
    checkText(`the label "${name}", as JSON,`, labelJson(name, value), LABEL_JSON_BYTES);
  }
}

function checkLabelsOfValues(file: FileSpec, metric: MetricSpec): void {
  const countOf = ({ labels = {} }: Described = {}): number => Object.keys(labels).length;
  const indom = indomOf(file, metric);
  const ofInstance = indom?.instances.reduce((most, instance) => Math.max(most, countOf(instance)), 0) ?? 0;
  const count = countOf(file) + countOf(metric) + countOf(indom) + ofInstance;
  if (count > MAX_LABELS_OF_VALUE)
    refuse(`${count} labels apply to "${metric.name}"; at most ${MAX_LABELS_OF_VALUE} may`);
}
